"""`ask` on many passages. Their texts and vectors are made from those of a real archive."""

import base64
import random
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from docbarge.api import Settings, extract, index_records
from docbarge.model.records import Record, decode, join_pages, make_id, normalize_line
from docbarge.model.vectors import PACKED, VectorModel, pack
from scripts.benchmark.answers import labelled, timed
from scripts.benchmark.measure import own_sandbox

_PER_DOCUMENT = 20
_OF_ANOTHER = 0.5  # how much of another passage's vector is mixed in, so that no two are alike


def made_up_lines(records: Path, count: int) -> Iterator[bytes]:
    """Each document is a run of real passages, with one to a page."""
    lines = (line for part in records.glob("part-*") for line in part.read_bytes().splitlines())
    real = [(one.text, one.meta[PACKED]) for one in map(decode, map(normalize_line, lines)) if one.text]
    model = VectorModel.of(real[0][1])
    assert model
    texts = [
        text[a:b] for text, one in real for a, b in zip(one["spans"][::2], one["spans"][1::2], strict=True)
    ]
    packed = b"".join(base64.b64decode(one["vectors"]) for _, one in real)
    vectors, chance = (
        np.frombuffer(packed, np.int8).reshape(len(texts), -1).astype(np.float32),
        random.Random(1),
    )
    for number in range(count // _PER_DOCUMENT):
        first = chance.randrange(len(texts) - _PER_DOCUMENT)
        pages, others = texts[first : first + _PER_DOCUMENT], chance.sample(range(len(texts)), _PER_DOCUMENT)
        mixed = vectors[first : first + _PER_DOCUMENT] + _OF_ANOTHER * vectors[others]
        text, starts = join_pages(pages)
        spans = [(start, start + len(page)) for start, page in zip(starts, pages, strict=True)]
        own = pack(model, spans, (mixed / (1 + _OF_ANOTHER)).astype(np.int8).tobytes())
        path = f"/made-up/{number}.pdf"
        meta = {"v": 1, "id": make_id(path.encode()), "status": "ok", "page_starts": starts, PACKED: own}
        yield Record(path, f"Document {number}", text, meta).encode() + b"\n"


def run(archive: Path, passages: int, rounds: int) -> None:
    with own_sandbox() as (server, scratch):
        extract(archive, scratch / "records", settings=Settings(ocr="never", enrich="meaning"))
        with (made_up := scratch / "made-up.tsv").open("wb") as file:
            file.writelines(made_up_lines(scratch / "records", passages))
        began = time.monotonic()
        summary = index_records(made_up, "passages")
        print(
            f"{summary.sent:,} documents with {passages:,} passages: {time.monotonic() - began:.0f} s",
            flush=True,
        )
        questions = [row["question"] for row in labelled("tuning") + labelled("test")]
        print(f"The first time: {timed(server, 'passages', questions, 1)}")
        print(f"Later: {timed(server, 'passages', questions, rounds)}")
