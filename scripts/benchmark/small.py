"""Small text files: `index` of their records against plain bulks, and a first `ingest` against `index`."""

from functools import partial
from pathlib import Path

from scripts.benchmark.contenders import Loads
from scripts.benchmark.measure import DOCBARGE, Measure, fresh_index, measure, own_sandbox, race
from scripts.benchmark.reruns import write_archive


def run(records: int, files: int, rounds: int) -> None:
    with own_sandbox() as (server, scratch):
        loads = Loads(server, scratch)

        def index(folder: Path, count: int) -> Measure:
            with fresh_index(server, count) as name:
                return measure([*DOCBARGE, "index", folder, "--index", name])

        _, folder = _extracted(scratch / "indexing", records)
        index(folder, records)  # warms the node
        plain = partial(loads.peer, "records", folder, records)
        race({"plain bulks": plain, "index": partial(index, folder, records)}, rounds)

        archive, folder = _extracted(scratch / "ingesting", files)
        race({"index": partial(index, folder, files), "ingest": partial(loads.docbarge, archive)}, rounds)


def _extracted(scratch: Path, count: int) -> tuple[Path, Path]:
    """Writes an archive, and returns it with its record folder."""
    write_archive(archive := scratch / "archive", count)
    measure([*DOCBARGE, "extract", archive, scratch / "records"])
    return archive, scratch / "records"
