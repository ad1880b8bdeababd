"""Read an image."""

from typing import BinaryIO

from docbarge.extract.context import Context
from docbarge.extract.reading import Reading
from docbarge.records import Status


def read_image(file: BinaryIO, context: Context) -> Reading:
    return Reading(Status.NEEDS_OCR, "scanned", scans=1)
