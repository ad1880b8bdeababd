"""A reader whose output changes must get a new version, or stored readings would never be replaced."""

import json

import pytest

from docbarge.formats.registry import Format
from tests.formats.golden.record import SAMPLES, STORED, readings


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_a_reading_changes_only_with_its_readers_version(sample, tesseract):
    stored = json.loads(STORED.read_text())
    for name, found in readings(sample).items():
        assert found["version"] == stored.get(name, {}).get("version"), (
            "store the new reading: python -m tests.formats.golden.record"
        )
        assert found == stored[name], "raise the format's version in formats/registry.py, or OCR_VERSION"


def test_every_reader_has_a_sample():
    covered = {one["version"].partition(".")[0] for one in json.loads(STORED.read_text()).values()}
    assert covered == {known_format.name.lower() for known_format in Format if known_format.row.reader}
