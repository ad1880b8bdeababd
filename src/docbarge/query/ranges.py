"""Parses the dates, numbers and sizes of a query into the ends of a range."""

import re
from datetime import date

Ends = tuple[tuple[str, str], ...]  # such as (("gte", "2019||/y"),), in the server's terms

DATE_FORMAT = "yyyy-MM-dd||yyyy-MM||yyyy"
BRACKETS = r"([\[{])\s*([^\s\]}]+)\s+(?i:TO)\s+([^\s\]}]+)\s*([\]}])"

_COMPARISONS = {
    "": ("gte", "lte"),
    "=": ("gte", "lte"),
    "<": ("lt",),
    "<=": ("lte",),
    ">": ("gt",),
    ">=": ("gte",),
}
_OF_BRACKET = {"[": "gte", "{": "gt", "]": "lte", "}": "lt"}
_DATE = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?", re.ASCII)
_NUMBER = re.compile(r"\d{1,18}|\d{1,3}(?:,\d{3}){1,5}", re.ASCII)
_SIZE = re.compile(r"(\d{1,12}(?:\.\d{1,6})?) ?(?:([kmgt])(i?)b?|b)", re.ASCII | re.IGNORECASE)
_LARGEST = {"integer": 2**31 - 1, "long": 2**63 - 1}


def is_ordered(kind: str) -> bool:
    return kind == "date" or kind in _LARGEST


def ends_of(text: str, kind: str, *, is_size: bool = False) -> Ends:
    """Parses `X`, `>X`, `X..Y` or `[X TO Y]`. Raises ValueError if a value is not of this kind."""
    if brackets := re.fullmatch(BRACKETS, text):
        typed = [(_OF_BRACKET[brackets[1]], brackets[2]), (_OF_BRACKET[brackets[4]], brackets[3])]
    elif ".." in text:
        typed = list(zip(("gte", "lte"), (end or "*" for end in text.split("..", 1)), strict=True))
    else:
        value = text.lstrip("<>=")
        if text.removesuffix(value) not in _COMPARISONS or value == "*":
            raise ValueError(text)
        typed = [(operator, value) for operator in _COMPARISONS[text.removesuffix(value)]]
    return tuple(
        (operator, _period(value) if kind == "date" else _number(value, kind, is_size))
        for operator, value in typed
        if value != "*"
    )


def is_backwards(ends: Ends) -> bool:
    if len(ends) < 2:
        return False
    low, high = ([int(part) for part in re.findall(r"\d+", value)] for _, value in ends)
    return low[: len(high)] > high[: len(low)]


def _period(text: str) -> str:
    """Returns a date that stands for its whole year, month or day."""
    if not (found := _DATE.fullmatch(text)):
        raise ValueError(text)
    parts = len([part for part in found.groups() if part])
    day = date(*(int(part or 1) for part in found.groups()))
    return f"{day.isoformat()[: 1 + 3 * parts]}||/{'yMd'[parts - 1]}"


def _number(text: str, kind: str, is_size: bool) -> str:
    if is_size and (size := _SIZE.fullmatch(text)):
        # The units are those in which the search page shows a size.
        number = round(
            float(size[1]) * (1024 if size[3] else 1000) ** " kmgt".index((size[2] or " ").lower())
        )
    elif _NUMBER.fullmatch(text):
        number = int(text.replace(",", ""))
    else:
        raise ValueError(text)
    return str(min(number, _LARGEST[kind]))
