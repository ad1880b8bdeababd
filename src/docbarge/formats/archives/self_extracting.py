"""Reads the archive in a self-extracting program. The program is never run."""

from typing import BinaryIO

from docbarge.formats.api import Context, Reading
from docbarge.formats.detect.programs import find_archive
from docbarge.formats.read import reader_of
from docbarge.formats.streams import CUT_SHORT, corrupt, window


def read_self_extracting(file: BinaryIO, context: Context) -> Reading:
    if not (payload := find_archive(file)):  # it has changed since its type was detected
        raise corrupt(CUT_SHORT)
    return reader_of(payload.format)(window(file, payload.start, payload.end), context)
