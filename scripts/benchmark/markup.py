"""`extract` of a folder of HTML pages against Tika in batch mode. Nothing is indexed."""

import tempfile
from pathlib import Path

from scripts.benchmark.contenders import extraction, peer_command
from scripts.benchmark.measure import measure, race


def run(archive: Path, rounds: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        tika = peer_command("tika", archive.resolve(), "-", Path(scratch))
        extraction(archive, Path(scratch))  # warms the disk cache
        race(
            {"docbarge extract": lambda: extraction(archive, Path(scratch)), "Tika": lambda: measure(tika)},
            rounds,
        )
