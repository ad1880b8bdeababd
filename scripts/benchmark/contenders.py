"""docbarge and its peers, each as one timed run that checks that everything was loaded."""

import os
import shutil
import sys
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from docbarge.elastic.server import Server
from docbarge.jvm.java import find_java
from docbarge.jvm.maven import fetch, read_lock
from scripts.benchmark.measure import DOCBARGE, Measure, fresh_index, measure

# The least that can be searched: no offsets, no folding, and no refresh on the way.
_BARE_INDEX = {
    "mappings": {
        "properties": {"path": {"type": "keyword"}, "title": {"type": "text"}, "text": {"type": "text"}}
    },
    "settings": {"number_of_replicas": 0, "refresh_interval": -1},
}


def count_files(archive: Path) -> int:
    return sum(len(files) for _, _, files in os.walk(archive))


def peer_command(peer: str, archive: Path, index: str, scratch: Path) -> list[str | Path]:
    command: list[str | Path] = [
        sys.executable,
        "-P",
        Path(__file__).with_name("peers.py"),
        peer,
        archive,
        index,
    ]
    if peer != "tika":
        return command
    # With only Java on its PATH, Tika finds no Tesseract, and runs no OCR.
    (path := scratch / "only-java").mkdir(exist_ok=True)
    if not (path / "java").exists():
        (path / "java").symlink_to(find_java().program)
    (jar,) = fetch(read_lock(Path(__file__).with_name("tika.lock")), "Tika")
    return [*command, "env", f"PATH={path}", "java", "-jar", jar]


def extraction(archive: Path, scratch: Path, *options: str) -> Measure:
    records = scratch / uuid.uuid4().hex
    took = measure([*DOCBARGE, "extract", archive, records, "--ocr", "never", *options])
    shutil.rmtree(records)
    return took


@dataclass(frozen=True)
class Loads:
    server: Server
    scratch: Path

    def peer(self, name: str, archive: Path, documents: int = 0) -> Measure:
        with fresh_index(self.server, documents or count_files(archive)) as index:
            self.server.request("PUT", f"/{index}", _BARE_INDEX)
            return measure(peer_command(name, archive, index, self.scratch))

    def docbarge(
        self, archive: Path, *options: str, copy: str = "", command: Sequence[str] = DOCBARGE
    ) -> Measure:
        """With `copy`, the archive is read from that place."""
        with fresh_index(self.server, count_files(archive)) as index:
            places = ["--index", index, "--records", str(self.scratch / index)]
            took = measure([*command, "ingest", copy or archive, "--ocr", "never", *places, *options])
        shutil.rmtree(self.scratch / index)
        return took
