"""Reads a PDF's title, author and other metadata from its Info dictionary, or else from its XMP."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta, timezone

from docbarge.formats.api import Reading
from docbarge.formats.metadata import all_of, first_of, iso_date, raw_meta, split_keywords, usable_title
from docbarge.formats.xmp import xmp_entries

_DATE = re.compile(
    r"(?:D:)?(\d{4})(\d\d)?(\d\d)?(\d\d)?(\d\d)?(\d\d)?(?:([Z+-])(?:(\d\d?)[':]?(?:(\d\d)'?)?)?'?)?", re.ASCII
)


def with_metadata(reading: Reading, info: Mapping[str, str], xmp: bytes = b"") -> Reading:
    meta = raw_meta([*sorted(info.items()), *xmp_entries(xmp)])
    return replace(
        reading,
        title=usable_title(first_of(meta, "title")) or usable_title(first_of(meta, "dc:title")),
        author="; ".join(all_of(meta, "author", "dc:creator")),
        description=first_of(meta, "subject", "dc:description"),
        keywords=split_keywords(all_of(meta, "keywords", "pdf:keywords", "dc:subject")),
        created=iso_pdf_date(first_of(meta, "creationdate"))
        or iso_pdf_date(first_of(meta, "xmp:createdate")),
        meta=meta,
    )


def iso_pdf_date(value: str) -> str:
    """Converts a date such as `D:20190304120000+01'00'` to ISO 8601. Returns "" if it is invalid."""
    try:
        return iso_date(_parse_date(value))
    except ValueError:
        return ""


def _parse_date(value: str) -> datetime:
    match = _DATE.fullmatch(value)
    if not match:
        return datetime.fromisoformat(value.removeprefix("D:"))
    year, month, day = (int(part or 1) for part in match.group(1, 2, 3))
    hour, minute, second, zone_hours, zone_minutes = (int(part or 0) for part in match.group(4, 5, 6, 8, 9))
    offset = timedelta(hours=zone_hours, minutes=zone_minutes)
    zone = timezone(-offset if match[7] == "-" else offset) if match[7] else None
    return datetime(year, month, day, hour, minute, second, tzinfo=zone)
