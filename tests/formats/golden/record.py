"""What the readers make of the sample files. `python -m tests.formats.golden.record` stores it.

That stores a new sample's reading, or one whose reader has a new version, and never changes any other.
"""

import hashlib
import json
import os
import tempfile
from dataclasses import asdict
from pathlib import Path

from docbarge.formats.api import OCR_VERSION, Context
from docbarge.formats.detect.content import type_of
from docbarge.formats.read import read_document, reader_version
from tests.scans import CountingTesseract

STORED = Path(__file__).with_name("readings.json")
SAMPLES = sorted(Path(__file__).with_name("files").iterdir())


def readings(sample):
    """By name: the reader's own result, and that with OCR if the file has scans."""
    first = _read(sample, may_ocr=False)
    found = {sample.name: first}
    if first["reading"].get("scans"):
        second = _read(sample, may_ocr=True)
        found[f"{sample.name} with OCR"] = second | {"version": f"{second['version']}, ocr.{OCR_VERSION}"}
    return found


def _read(sample, may_ocr):
    members = []

    def take(member):
        with member.open() as stream:
            digest = hashlib.sha256(stream.read()).hexdigest()[:16]
        members.append([member.name, digest, member.modified, member.type, member.charset, member.integral])
        return True

    with sample.open("rb") as file:
        mime = type_of(file, sample.name)
        reading = read_document(file, Context(mime, sample.name, may_ocr=may_ocr, take=take))
    values = {
        name: value for name, value in asdict(reading).items() if value and name != "cause"
    }  # the error has it
    return json.loads(json.dumps({"version": reader_version(mime), "reading": values, "members": members}))


def main():
    stored = json.loads(STORED.read_text()) if STORED.exists() else {}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PATH"] = CountingTesseract(Path(scratch, "bin")).path
        found = {name: one for sample in SAMPLES for name, one in readings(sample).items()}
    same = {name: one for name, one in stored.items() if one["version"] == found.get(name, {}).get("version")}
    lines = (
        f"{json.dumps(name)}: {json.dumps(one, ensure_ascii=False)}" for name, one in (found | same).items()
    )
    STORED.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
