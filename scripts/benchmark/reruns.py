"""`ingest` of many small text files when nothing has changed and when one has, against a bare walk."""

import itertools
import sys
from functools import partial
from pathlib import Path

from scripts.benchmark.engines import made_up_texts
from scripts.benchmark.measure import DOCBARGE, Measure, measure, own_sandbox, race

_PER_FOLDER = 200
_TEXTS = 10_000


def file_of(archive: Path, number: int) -> Path:
    return archive / str(number // _PER_FOLDER) / f"note-{number}.txt"


def write_archive(archive: Path, count: int) -> None:
    """Writes text files of about 2 kB, no two of them alike."""
    for number, text in zip(range(count), itertools.cycle(made_up_texts(_TEXTS))):
        if number % _PER_FOLDER == 0:
            file_of(archive, number).parent.mkdir(parents=True)
        file_of(archive, number).write_text(f"Note {number}. {text[number % 97 :]}")


def run(files: list[int], manifest: bool, rounds: int) -> None:
    editions = itertools.count(1)
    with own_sandbox() as (server, scratch):

        def ingest(archive: Path, count: int, *options: str | Path, change: bool = False) -> Measure:
            index = f"reruns-{archive.name}"
            if change:
                with file_of(archive, (edition := next(editions)) * 7919 % count).open("a") as file:
                    file.write(f" Edition {edition}.")
            took = measure([*DOCBARGE, "ingest", archive, "--index", index, "--max-unread", "0", *options])
            if (found := server.request("GET", f"/{index}/_count")["count"]) != count:
                sys.exit(f"{index} holds {found} documents")
            return took

        for count in files:
            write_archive(archive := scratch / str(count), count)
            first = ingest(archive, count)
            print(
                f"\n{count:,} files. The first load: {first.seconds:.0f} s, {first.largest:.0f} MB",
                flush=True,
            )
            walk = [sys.executable, "-P", str(Path(__file__).with_name("bare_walk.py")), str(archive)]
            contenders = {
                "a bare walk": partial(measure, walk),
                "none changed": partial(ingest, archive, count),
                "one changed": partial(ingest, archive, count, change=True),
            }
            if manifest:
                write_archive(listed := scratch / f"{count}-listed", count)
                rows = (f"{file_of(Path(), number)},{number // 1000},B-{number}\n" for number in range(count))
                (table := scratch / f"{count}.csv").write_text("".join(["path,box,number\n", *rows]))
                ingest(listed, count, "--manifest", table)
                contenders["one changed, with a manifest"] = partial(ingest, listed, count, change=True)
            race(contenders, rounds)
