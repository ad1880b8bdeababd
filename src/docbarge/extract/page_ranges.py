"""Naming pages in a record's `error`."""

from collections.abc import Iterable, Mapping
from itertools import groupby

_MAX_RANGES_NAMED = 20
ILLEGIBLE = "OCR reads little; check --ocr-language for"


def name_faults(faults: Mapping[str, Iterable[int]]) -> list[str]:
    """As in `cannot read pages 2, 5-9`, for each fault that has pages. The indices count from 0."""
    numbers = {fault: sorted(index + 1 for index in indices) for fault, indices in faults.items()}
    return [f"{fault} {_name_pages(pages)}" for fault, pages in numbers.items() if pages]


def _name_pages(numbers: list[int]) -> str:
    ranges = []
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in pairs)
        ranges.append(f"{first}-{rest[-1]}" if rest else str(first))
    if len(ranges) > _MAX_RANGES_NAMED:
        ranges[_MAX_RANGES_NAMED:] = [f"... ({len(numbers)} in all)"]
    return f"{'pages' if len(numbers) > 1 else 'page'} {', '.join(ranges)}"
