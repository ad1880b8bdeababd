import itertools
import subprocess
import time
import tracemalloc

import pytest

from docbarge.formats.api import Context
from tests.programs import require


@pytest.fixture
def seven(tmp_path):
    """The archive that the 7z program makes of these files."""
    numbers = itertools.count()

    def pack(files, *options, suffix="7z"):
        folder = tmp_path / str(next(numbers))
        for name, content in files.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(content) if isinstance(content, str) else path.write_bytes(content)
        archive = folder.with_suffix(f".{suffix}")
        command = [require("7z"), "a", *options, archive, "."]
        subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=60)
        return archive.read_bytes()

    return pack


@pytest.fixture
def far_east(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        yield
    time.tzset()


@pytest.fixture
def peak_memory():
    """Of a reader whose members are read and dropped, and the bytes that they held."""

    def measure(reader, file, mime=""):
        total = 0

        def take(member):
            nonlocal total
            with member.open() as stream:
                total += sum(map(len, iter(lambda: stream.read(1 << 16), b"")))
            return True

        tracemalloc.start()
        try:
            reader(file, Context(mime, take=take))
            return tracemalloc.get_traced_memory()[1], total
        finally:
            tracemalloc.stop()

    return measure
