"""Helpers that turn any format's raw metadata into fields such as the title, keywords and date."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta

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


def raw_meta(entries: Iterable[tuple[str, str]]) -> dict[str, str | list[str]]:
    """Builds a metadata dictionary with lower-case keys, and drops empty values.

    A key with several distinct values maps to a list.
    """
    values: dict[str, dict[str, None]] = {}
    for key, value in entries:
        if (key := one_line(key).lower()) and (value := one_line(value)):
            values.setdefault(key, {})[value] = None
    return {key: list(found) if len(found) > 1 else next(iter(found)) for key, found in values.items()}


def all_of(meta: dict[str, str | list[str]], *keys: str) -> list[str]:
    """Returns the values of the first of these keys that is present."""
    found = next((meta[key] for key in keys if key in meta), [])
    return [found] if isinstance(found, str) else found


def first_of(meta: dict[str, str | list[str]], *keys: str) -> str:
    return next(iter(all_of(meta, *keys)), "")


def usable_title(title: str) -> str:
    """Returns the title, or "" if it is too long or looks as if a program generated it."""
    return "" if len(title) > _MAX_TITLE or _JUNK_TITLE.fullmatch(title) else title


def split_keywords(values: Iterable[str]) -> tuple[str, ...]:
    keywords = (keyword.strip() for value in values for keyword in re.split("[,;]", value))
    return tuple(dict.fromkeys(filter(None, keywords)))


def iso_date(moment: datetime | str) -> str:
    """Returns the date in ISO 8601, or "" if it is invalid or the index would not accept it."""
    try:
        moment = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    except ValueError:
        return ""
    offset = moment.utcoffset() or timedelta()
    # Elasticsearch rejects the whole document if a date's UTC offset is over 18 hours.
    if moment.year < 1000 or abs(offset) > timedelta(hours=18) or offset % timedelta(minutes=1):
        return ""
    return moment.isoformat(timespec="seconds")
