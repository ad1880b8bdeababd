"""A first load of many one-page PDFs, and of ten times as many."""

from functools import partial

from scripts.benchmark.contenders import Loads
from scripts.benchmark.measure import own_sandbox, race
from scripts.benchmark.reruns import write_file


def run(files: int, rounds: int) -> None:
    with own_sandbox() as (server, scratch):
        archives = {count: scratch / f"archive-{count}" for count in (files, 10 * files)}
        for count, archive in archives.items():
            for number in range(count):
                write_file(archive, number, pdf_in=1)
        loads = Loads(server, scratch)
        for _ in range(3):  # warms the node
            loads.docbarge(archives[files])
        race(
            {f"{count:,} files": partial(loads.docbarge, archive) for count, archive in archives.items()},
            rounds,
        )
