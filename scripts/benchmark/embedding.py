"""The pass of `--enrich meaning`, against bare onnxruntime on every core with the same graph and passages."""

import json
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from docbarge.embedding.models import prepared
from docbarge.enrich.meaning import model_inputs
from docbarge.extract.settings.options import cores
from docbarge.model.records import decode, normalize_line
from docbarge.model.vectors import PACKED, VectorModel
from scripts.benchmark.measure import DOCBARGE, Measure, measure, race


def run(archive: Path, model: str | None, rounds: int) -> None:
    with tempfile.TemporaryDirectory(prefix="docbarge-benchmark-") as folder:
        plain, records, listed = (Path(folder, name) for name in ("plain", "records", "passages.json"))
        measure([*DOCBARGE, "extract", archive, plain, "--ocr", "never"], (0, 1))

        def enrich() -> Measure:
            shutil.rmtree(records, ignore_errors=True)
            shutil.copytree(plain, records)
            named = ["--model", model] if model else []
            return measure([*DOCBARGE, "extract", archive, records, "--enrich", "meaning", *named], (0, 1))

        enrich()
        lines = (line for part in records.glob("part-*") for line in part.read_bytes().splitlines())
        texts = {one.text: one for one in map(decode, map(normalize_line, lines)) if one.text}
        passages: list[str] = []
        for text, record in texts.items():
            title, edges = record.title * (record.title != record.meta["name"]), record.meta[PACKED]["spans"]
            passages += dict.fromkeys(model_inputs(text, title, zip(edges[::2], edges[1::2], strict=True)))
        listed.write_text(json.dumps(passages))
        print(f"{len(passages):,} passages")
        used = VectorModel.of(record.meta[PACKED])
        assert used
        script = Path(__file__).with_name("bare_embedding.py")
        bare = [sys.executable, "-P", str(script), str(prepared(used)), str(listed), str(cores())]
        race({"bare onnxruntime": partial(measure, bare), "docbarge extract": enrich}, rounds)
