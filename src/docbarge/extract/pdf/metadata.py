"""A document's title, author and the like, from its Info dictionary."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta, timezone

from docbarge.extract.reading import Reading
from docbarge.text import one_line

_MAX_TITLE = 500
# What programs write when the author gave no title: their own name, a file name, a path or a placeholder.
_JUNK_TITLE = re.compile(
    r"""
      microsoft\ (office\ )?\w+\ -\ .*
    | .*\.(pdf|dvi|tex|e?ps|docx?|dot|rtf|txt|od[tspg]|sxw|xlsx?|pptx?|wpd|indd|qx[dp]|p65|pmd|fm|cdr|ai|psd
          |vsdx?|pub|dwg|fig|svg|png|jpe?g|tiff?|html?|xml|tmp|prn)
    | ([a-z]:[\\/]|\\\\|~?/\S+/|\w+://).*
    | \W*(untitled|unknown|unnamed|no\ title|title|none|null|unbenannt|sans\ titre|sin\ título|senza\ titolo
         |(untitled|new|scanned)[\ _-]document|do[ck]ument|slide|(powerpoint\ )?presentation|book|sheet|layout
         |print|scan|image)[\W\d_]*
    | [\W\d_]*
    | .*\ufffd.*
    """,
    re.IGNORECASE | re.VERBOSE,
)
_DATE = re.compile(
    r"(?:D:)?(\d{4})(\d\d)?(\d\d)?(\d\d)?(\d\d)?(\d\d)?(?:([Z+-])(?:(\d\d?)[':]?(?:(\d\d)'?)?)?'?)?", re.ASCII
)


def with_metadata(reading: Reading, info: Mapping[str, str]) -> Reading:
    entries = ((one_line(key).lower(), one_line(value)) for key, value in sorted(info.items()))
    meta = {key: value for key, value in entries if key and value}
    title = meta.get("title", "")
    keywords = map(str.strip, re.split("[,;]", meta.get("keywords", "")))
    return replace(
        reading,
        title="" if len(title) > _MAX_TITLE or _JUNK_TITLE.fullmatch(title) else title,
        author=meta.get("author", ""),
        description=meta.get("subject", ""),
        keywords=tuple(dict.fromkeys(filter(None, keywords))),
        created=_iso_date(meta.get("creationdate", "")),
        meta=meta,
    )


def _iso_date(value: str) -> str:
    """A date such as `D:20190304120000+01'00'` in ISO 8601, or nothing if it is no date."""
    try:
        moment = _parse_date(value)
    except ValueError:
        return ""
    offset = moment.utcoffset() or timedelta()
    # Elasticsearch refuses a whole document for an offset over 18 hours.
    if moment.year < 1000 or abs(offset) > timedelta(hours=18) or offset % timedelta(minutes=1):
        return ""
    return moment.isoformat(timespec="seconds")


def _parse_date(value: str) -> datetime:
    match = _DATE.fullmatch(value)
    if not match:
        return datetime.fromisoformat(value.removeprefix("D:"))
    year, month, day = (int(part or 1) for part in match.group(1, 2, 3))
    hour, minute, second, zone_hours, zone_minutes = (int(part or 0) for part in match.group(4, 5, 6, 8, 9))
    offset = timedelta(hours=zone_hours, minutes=zone_minutes)
    zone = timezone(-offset if match[7] == "-" else offset) if match[7] else None
    return datetime(year, month, day, hour, minute, second, tzinfo=zone)
