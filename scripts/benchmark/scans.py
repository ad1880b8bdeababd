"""OCR of pages rendered from a folder of PDFs: the words found, and the time against Tesseract alone."""

import io
import re
import statistics
import sys
import tempfile
import unicodedata
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pypdfium2
from PIL import Image

from docbarge.extract.settings.options import cores
from docbarge.formats.api import Context
from docbarge.formats.pdf.read import read_pdf
from scripts.benchmark.measure import DOCBARGE, Measure, measure, race

_DPI = 200
_ANGLES = (0, 0, 90, 0, 0, 180, 0, 0, 270)
_MIN_WORDS = 50


@dataclass(frozen=True)
class Sample:
    file: Path
    index: int
    words: set[str]


def run(archive: Path, rounds: int, pages: int = 24, one_worker: bool = False) -> None:
    """With no rounds, only recall is measured."""
    found = list(_samples(archive))
    if not found:
        sys.exit(f"{archive} has no PDF with a page of text in unaccented Latin letters")
    samples = [found[number * len(found) // pages] for number in range(pages)]
    with tempfile.TemporaryDirectory(prefix="docbarge-benchmark-") as scratch:
        _recall(samples, Path(scratch))
        if rounds:
            _scaling(samples, Path(scratch), rounds, one_worker)


def _samples(archive: Path) -> Iterator[Sample]:
    """The pages whose letters the English model knows."""
    for file in sorted(archive.rglob("*.pdf")):
        reading = read_pdf(io.BytesIO(file.read_bytes()), Context("application/pdf"))
        for index, text in enumerate(reading.pages):
            words = _words(text)
            if len(words) >= _MIN_WORDS and all(map(str.isascii, words)):
                yield Sample(file, index, words)


def _words(text: str) -> set[str]:
    words = re.findall(r"[^\W_]{2,}", unicodedata.normalize("NFKC", text).casefold())
    return {word for word in words if not word.isdigit()}


def _recall(samples: Sequence[Sample], scratch: Path) -> None:
    (scans := scratch / "pages").mkdir()
    angles = [_ANGLES[number % len(_ANGLES)] for number in range(len(samples))]
    for number, (sample, angle) in enumerate(zip(samples, angles, strict=True)):
        _render(sample).rotate(angle, expand=True).save(scans / f"{number}.pdf", resolution=_DPI)
    measure([*DOCBARGE, "extract", scans, scratch / "records"])
    lines = (line for part in (scratch / "records").glob("part-*") for line in part.read_bytes().splitlines())
    rows = (line.decode().split("\t") for line in lines)
    found = {int(Path(path).stem): _words(text) for path, _, text, _ in rows}
    recalls = [len(sample.words & found[number]) / len(sample.words) for number, sample in enumerate(samples)]
    print("| Turned by | Pages | Mean word recall | Worst page |\n|---|---|---|---|")
    for turn in [*sorted(set(angles)), "any"]:
        scores = [
            100 * recall for recall, angle in zip(recalls, angles, strict=True) if turn in (angle, "any")
        ]
        print(f"| {turn} | {len(scores)} | {statistics.mean(scores):.1f} | {min(scores):.1f} |")


def _scaling(samples: Sequence[Sample], scratch: Path, rounds: int, one_worker: bool) -> None:
    (scans := scratch / "long").mkdir()
    first, *rest = map(_render, samples)
    first.save(scans / "scan.pdf", resolution=_DPI, save_all=True, append_images=rest)

    def extract(*options: str) -> Measure:
        return measure([*DOCBARGE, "extract", scans, scratch / uuid.uuid4().hex, *options])

    for number, picture in enumerate([first, *rest]):
        picture.save(scratch / f"{number:03}.pgm")
    each = f"OMP_THREAD_LIMIT=1 xargs -P {cores()} -I FILE tesseract FILE FILE"
    alone = ["sh", "-c", f'cd "$0" && ls *.pgm | {each}', str(scratch)]
    contenders = {"Tesseract alone, on every core": lambda: measure(alone), "docbarge": extract}
    race(contenders | ({"one worker": lambda: extract("--workers", "1")} if one_worker else {}), rounds)


def _render(sample: Sample) -> Image.Image:
    with closing(pypdfium2.PdfDocument(sample.file)) as document:
        image: Image.Image = document[sample.index].render(_DPI / 72, grayscale=True).to_pil().convert("L")
        return image
