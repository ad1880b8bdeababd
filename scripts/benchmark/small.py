"""Small text files: `index` of their records against plain bulks, and a first `ingest` against `index`."""

from functools import partial
from pathlib import Path

from scripts.benchmark.contenders import Loads
from scripts.benchmark.measure import DOCBARGE, Measure, fresh_index, measure, own_sandbox, race
from scripts.benchmark.reruns import write_archive


def run(files: int, rounds: int) -> None:
    with own_sandbox() as (server, scratch):
        loads, archive, records = Loads(server, scratch), scratch / "archive", scratch / "records"
        write_archive(archive, files)
        measure([*DOCBARGE, "extract", archive, records])

        def index(place: Path) -> Measure:
            with fresh_index(server, files) as name:
                return measure([*DOCBARGE, "index", place, "--index", name])

        index(records)  # warms the node
        contenders = {
            "index": partial(index, records),
            "plain bulks": partial(loads.peer, "records", records, files),
            "ingest": partial(loads.docbarge, archive),
        }
        race(contenders, rounds)
