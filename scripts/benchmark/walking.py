"""The walk of a slow share, where each listing and each stat takes 1 ms more, against one at a time."""

import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from docbarge.sources.local import THREADS, LocalWalk
from docbarge.sources.patterns import Rules
from scripts.benchmark.measure import Measure, race

_FILES = 5000
_SHAPES = {"20 files a folder": 20, "one folder": _FILES}


def slowed(call: Callable[[str], Any]) -> Callable[[str], Any]:
    def slow(path: str) -> Any:
        time.sleep(0.001)
        return call(path)

    return slow


def walk(archive: str, threads: int) -> Measure:
    with patch.multiple(os, scandir=slowed(os.scandir), lstat=slowed(os.lstat)):
        began = time.monotonic()
        found = sum(1 for _ in LocalWalk(archive, Rules(), (), False, threads))
    assert found == _FILES
    return Measure(time.monotonic() - began)


def run(rounds: int) -> None:
    for shape, per_folder in _SHAPES.items():
        with tempfile.TemporaryDirectory() as archive:
            for number in range(_FILES):
                folder = number // per_folder
                file = Path(archive, str(folder // 16), str(folder), f"{number}.pdf")
                file.parent.mkdir(parents=True, exist_ok=True)
                file.touch()
            print(f"\n{_FILES} files, {shape}")
            race(
                {"docbarge": partial(walk, archive, THREADS), "one at a time": partial(walk, archive, 1)},
                rounds,
            )
