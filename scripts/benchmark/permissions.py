"""What `--as` adds to a search, and a chmod of a top folder against sending its documents again."""

import pwd
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path

from docbarge.api import search
from docbarge.elastic.server import Server
from docbarge.model.records import decode
from scripts.benchmark.engines import made_up_texts
from scripts.benchmark.measure import DOCBARGE, Measure, drop_index, measure, own_sandbox, race
from scripts.benchmark.page import sample_queries, write_small

_RESTRICTIONS = 1000
_USER = "nobody"


def run(documents: int, files: int, rounds: int) -> None:
    with own_sandbox() as (server, scratch):
        _searches(server, scratch, documents, rounds)
        _chmod(server, scratch, files, rounds)


def _searches(server: Server, scratch: Path, documents: int, rounds: int) -> None:
    """Each document has a folder's rule and a file's. The user passes about half of the documents."""
    write_small(plain := scratch / "small.tsv", documents)
    own = f"gid:{pwd.getpwnam(_USER).pw_gid}"
    with plain.open("rb") as lines, (records := scratch / "restricted.tsv").open("wb") as output:
        for number, record in enumerate(decode(line.rstrip(b"\n")) for line in lines):
            kind = number % _RESTRICTIONS
            access = [
                "*",
                f"{own} gid:{100 + kind // 50}",
                f"uid:{2000 + kind} {own if kind % 2 else 'gid:7'}",
            ]
            output.write(replace(record, meta={**record.meta, "access": access}).encode() + b"\n")
    measure([*DOCBARGE, "index", records, "--index", "small"])
    queries = sample_queries([plain], 4)

    def searching(user: str | None) -> Measure:
        began = time.monotonic()
        for query in queries:
            search(server, query, index="small", as_user=user)
        return Measure(time.monotonic() - began)

    contenders: dict[str, Callable[[], Measure]] = {
        f"{len(queries)} searches": partial(searching, None),
        "the same with --as": partial(searching, _USER),
    }
    for warm_up in contenders.values():
        warm_up()
    race(contenders, rounds)


def _chmod(server: Server, scratch: Path, files: int, rounds: int) -> None:
    top = scratch / "archive" / "top"
    for number, text in enumerate(made_up_texts(files)):
        (folder := top / str(number // 200)).mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.txt").write_text(text)
    top.parent.chmod(0o755)
    ingest: list[str | Path] = [
        *DOCBARGE,
        "ingest",
        top.parent,
        "--index",
        "share",
        "--share-root",
        top.parent,
    ]
    modes = cycle([0o750, 0o700])
    measure(ingest)

    def sending() -> Measure:
        drop_index(server, "share")
        return measure(ingest)

    def changing() -> Measure:
        top.chmod(next(modes))
        return measure(ingest)

    race({"ingest into an emptied index": sending, "ingest after a chmod": changing}, rounds)
