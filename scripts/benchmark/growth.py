"""A first load of many one-page PDFs, and of ten times as many."""

from functools import partial
from pathlib import Path

from scripts.benchmark.contenders import Loads
from scripts.benchmark.measure import own_sandbox, race

_PER_FOLDER = 200
_PDF = (
    b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
    b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
    b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R"
    b"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
    b"4 0 obj<</Length %d>>stream\n%b\nendstream endobj\ntrailer<</Root 1 0 R>>\n%%%%EOF\n"
)


def write_file(archive: Path, number: int) -> None:
    page = b"BT /F 11 Tf 50 800 Td (Delivery note %d for the harbour) Tj ET" % number
    folder = archive / str(number // _PER_FOLDER)
    if number % _PER_FOLDER == 0:
        folder.mkdir(parents=True, exist_ok=True)
    content = _PDF % (len(page), page)
    (folder / f"note-{number}").write_bytes(content + b"\n" * (number * 7919 % 500))


def run(files: int, rounds: int) -> None:
    with own_sandbox() as (server, scratch):
        archives = {count: scratch / f"archive-{count}" for count in (files, 10 * files)}
        for count, archive in archives.items():
            for number in range(count):
                write_file(archive, number)
        loads = Loads(server, scratch)
        for _ in range(3):  # warms the node
            loads.docbarge(archives[files])
        race(
            {f"{count:,} files": partial(loads.docbarge, archive) for count, archive in archives.items()},
            rounds,
        )
