"""`ingest` of a folder of PDFs against its peers, each until its documents can be searched."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from scripts.benchmark.contenders import Loads
from scripts.benchmark.measure import Measure, own_sandbox, race

PEERS = {
    "floor": "the floor",
    "pdftotext-bulk": "pdftotext on every core, with bulks",
    "pdftotext": "pdftotext, one file and request at a time",
    "tika": "Tika in batch mode, with bulks",
}


def run(archive: Path, against: list[str], twice: bool, rounds: int) -> None:
    with own_sandbox() as (server, scratch):
        loads, archive = Loads(server, scratch), archive.resolve()
        contenders: dict[str, Callable[[], Measure]] = {"docbarge ingest": partial(loads.docbarge, archive)}
        contenders |= {PEERS[peer]: partial(loads.peer, peer, archive) for peer in against}
        if twice:
            for copy in "ab":
                shutil.copytree(archive, scratch / "twice" / copy)
            contenders["docbarge, the files held twice"] = partial(loads.docbarge, scratch / "twice")
        loads.docbarge(archive)  # warms the node and the disk cache
        race(contenders, rounds)
