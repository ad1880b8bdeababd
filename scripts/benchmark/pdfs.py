"""`ingest` of a folder of PDFs against its peers, each until its documents can be searched."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from scripts.benchmark.chart import draw
from scripts.benchmark.commits import commands
from scripts.benchmark.contenders import Loads, count_files
from scripts.benchmark.measure import Measure, own_sandbox, race

_TWICE = "docbarge, the files held twice"
PEERS = {
    "floor": "the floor",
    "pdftotext-bulk": "pdftotext on every core, with bulks",
    "pdftotext": "pdftotext, one file and request at a time",
    "tika": "Tika in batch mode, with bulks",
}


def run(
    archive: Path, against: list[str], twice: bool, chart: Path | None, commit: str | None, rounds: int
) -> None:
    with own_sandbox() as (server, scratch):
        loads, archive = Loads(server, scratch), archive.resolve()
        contenders: dict[str, Callable[[], Measure]] = {"docbarge ingest": partial(loads.docbarge, archive)}
        contenders |= {PEERS[peer]: partial(loads.peer, peer, archive) for peer in against}
        if commit:
            contenders[commit] = partial(loads.docbarge, archive, command=commands(commit, scratch)[commit])
        if twice:
            for copy in "ab":
                shutil.copytree(archive, scratch / "twice" / copy)
            contenders[_TWICE] = partial(loads.docbarge, scratch / "twice")
        loads.docbarge(archive)  # warms the node and the disk cache
        results = race(contenders, rounds)
    if chart:
        seconds = {name: [run.seconds for run in runs] for name, runs in results.items() if name != _TWICE}
        chart.write_text(draw(f"Time until {count_files(archive):,} PDFs can be searched", seconds))
