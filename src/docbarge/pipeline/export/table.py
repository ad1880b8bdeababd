"""The CSV export: a row for each query and document."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from docbarge.search.scope import Scope, own_fields
from docbarge.search.translate.prepared import marking_for
from docbarge.search.views.all_hits import AllHits, Found, Matches
from docbarge.spreadsheets import as_cell
from docbarge.text import UNPRINTABLE

BYTE_ORDER_MARK = "\ufeff".encode()  # without it, Excel takes the file for a local code page

_FIELDS = """
    type date author from to cc bcc subject created modified size pages
    attachments status error container checksum
""".split()
_MAX_CELL = 32_000  # Excel's limit is a little higher


@dataclass(frozen=True)
class QueryCount:
    query: str
    hits: int | None  # None if the query was refused, and the notices then say why
    notices: list[str] = field(default_factory=list)


def csv_lines(scope: Scope, hits: AllHits, counts: Sequence[QueryCount]) -> Iterator[bytes]:
    """Yields the header and the rows. A query without hits has one row, with no document."""
    own = sorted(own_fields(scope.properties))
    header = ["query", "hits", "path", "title", "matches", "match_pages", "snippet"]
    header += [*_FIELDS, *(f"fields.{name}" for name in own), "index", "id", "notice"]
    yield BYTE_ORDER_MARK + csv_line(header)
    markings = (
        (number, marking_for(scope, query)) for number, query in hits.queries.items() if counts[number].hits
    )
    rows = hits.with_matches(markings, ["path", "title", "fields", *_FIELDS])
    waiting = next(rows, None)
    for number, count in enumerate(counts):
        about = {"query": count.query, "hits": count.hits, "notice": " ".join(count.notices)}
        if not count.hits:
            yield csv_line(map(about.get, header))
        while waiting and waiting[0] == number:
            yield csv_line(map((_cells(*waiting[1:]) | about).get, header))
            waiting = next(rows, None)


def _cells(found: Found, matches: Matches) -> dict[str, object]:
    own = found.fields.get("fields")
    return {
        **found.fields,
        **({f"fields.{name}": value for name, value in own.items()} if isinstance(own, dict) else {}),
        "index": found.index,
        "id": found.id,
        "matches": f"{matches.count} or more" if matches.is_cut else matches.count,
        "match_pages": matches.pages,
        "snippet": " ".join(matches.snippet.split()),
    }


def csv_line(values: Iterable[object]) -> bytes:
    csv.writer(line := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC).writerow(map(_cell, values))
    return line.getvalue().encode()


def _cell(value: object) -> str | int:
    if type(value) is int or not value:
        return value if type(value) is int else ""
    text = UNPRINTABLE.sub(" ", _as_text(value))
    text = text if len(text) <= _MAX_CELL else f"{text[:_MAX_CELL]}…"
    return as_cell(text)


def _as_text(value: object) -> str:
    if isinstance(value, list):
        return "; ".join(map(_as_text, value))
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
