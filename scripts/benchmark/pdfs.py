"""`ingest` of a folder of PDFs against the floor, each until its documents can be searched."""

import sys
from pathlib import Path

from scripts.benchmark.measure import DOCBARGE, Measure, fresh_index, measure, own_sandbox, race


def run(archive: Path, rounds: int) -> None:
    files = len(list(archive.rglob("*.pdf")))
    with own_sandbox() as (server, scratch):

        def floor() -> Measure:
            with fresh_index(server, files) as index:
                # The least that can be searched: no offsets, no folding, and no refresh on the way.
                fields = {"path": {"type": "keyword"}, "title": {"type": "text"}, "text": {"type": "text"}}
                settings = {"number_of_replicas": 0, "refresh_interval": -1}
                server.request("PUT", f"/{index}", {"mappings": {"properties": fields}, "settings": settings})
                return measure([sys.executable, "-P", Path(__file__).with_name("floor.py"), archive, index])

        def ingest() -> Measure:
            with fresh_index(server, files) as index:
                options = ["--include", "*.pdf", "--index", index, "--records", str(scratch / index)]
                return measure([*DOCBARGE, "ingest", archive, *options])

        ingest()  # warms the node and the disk cache
        race({"the floor": floor, "docbarge ingest": ingest}, rounds)
    race(
        {
            "an empty Python": lambda: measure([sys.executable, "-c", ""]),
            "docbarge --help": lambda: measure([*DOCBARGE, "--help"]),
        },
        rounds,
    )
