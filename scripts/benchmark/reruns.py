"""`ingest` of many small files when nothing has changed, and when one file has."""

import itertools
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from scripts.benchmark.measure import DOCBARGE, Measure, measure, own_sandbox, race

_PER_FOLDER = 200
_PDF = (
    b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
    b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
    b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R"
    b"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
    b"4 0 obj<</Length %d>>stream\n%b\nendstream endobj\ntrailer<</Root 1 0 R>>\n%%%%EOF\n"
)


def write_file(archive: Path, number: int, edition: int = 0, pdf_in: int = 10) -> None:
    page = b"BT /F 11 Tf 50 800 Td (Delivery note %d for the harbour, edition %d) Tj ET" % (number, edition)
    folder = archive / str(number // _PER_FOLDER)
    if number % _PER_FOLDER == 0:
        folder.mkdir(parents=True, exist_ok=True)
    # A later run opens no file of any kind. That most are not documents only shortens the first load.
    content = _PDF % (len(page), page) if number % pdf_in == 0 else bytes(range(8)) * 8
    (folder / f"note-{number}").write_bytes(content + b"\n" * (number * 7919 % 500))


def run(files: list[int], rounds: int) -> None:
    editions = itertools.count(1)
    with own_sandbox() as (server, scratch):

        def ingest(count: int, *, change: bool = False) -> Measure:
            archive, index = scratch / f"archive-{count}", f"reruns-{count}"
            if change:
                write_file(archive, (edition := next(editions)) * 7910 % count, edition)
            took = measure([*DOCBARGE, "ingest", archive, "--index", index, "--max-unread", "0"])
            if (found := server.request("GET", f"/{index}/_count")["count"]) != count:
                sys.exit(f"{index} holds {found} documents")
            return took

        contenders: dict[str, Callable[[], Measure]] = {}
        for count in files:
            for number in range(count):
                write_file(scratch / f"archive-{count}", number)
            first = ingest(count)
            print(
                f"The first load of {count:,} files: {first.seconds:.0f} s, {first.largest:.0f} MB",
                flush=True,
            )
            contenders[f"{count:,} files, none changed"] = partial(ingest, count)
            contenders[f"{count:,} files, one changed"] = partial(ingest, count, change=True)
        race(contenders, rounds)
