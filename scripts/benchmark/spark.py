"""`extract -r spark` on this machine's cores against a local `extract`, with equal records."""

import hashlib
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from docbarge.extract.settings.options import cores
from scripts.benchmark.measure import DOCBARGE, Measure, measure, race


def run(archive: Path, rounds: int) -> None:
    spark = ("-r", "spark", "--master", f"local[{cores()}]")
    made: dict[Path, set[bytes]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        records, tiny = Path(scratch, "records"), Path(scratch, "tiny")
        tiny.mkdir()
        (tiny / "a.txt").write_text("word")

        def extract(files: Path, *options: str) -> Measure:
            took = measure([*DOCBARGE, "extract", files, records, "--ocr", "never", *options])
            lines = (line for part in records.glob("part-*") for line in part.read_bytes().splitlines())
            digests = {hashlib.sha256(line).digest() for line in lines}
            if made.setdefault(files, digests) != digests:
                sys.exit("the records differ")
            shutil.rmtree(records)
            return took

        contenders = {
            "local": partial(extract, archive),
            "-r spark": partial(extract, archive, *spark),
            "Spark's start-up: -r spark on one word": partial(extract, tiny, *spark),
        }
        times = zip(*race(contenders, rounds).values(), strict=True)
    ratios = [(whole.seconds - start.seconds) / local.seconds for local, whole, start in times]
    print(f"Less its start-up, against local: {median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})")
