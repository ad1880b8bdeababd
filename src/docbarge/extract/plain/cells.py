"""The cells of a CSV file as separate words. The index would take `12,34` for one number."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

# Where two fit equally, the comma is more likely a decimal point.
_DELIMITERS = "\t;|,"
_SAMPLE = 16 << 10
_ANY_QUOTED = re.compile(r'"[^"]*"')
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\r?\n', re.IGNORECASE)


def spaced_cells(pieces: Iterable[str]) -> Iterator[str]:
    delimiter = ""
    for piece in pieces:
        if not delimiter and (hint := _EXCEL_HINT.match(piece)):
            delimiter, piece = hint[1], "\n" + piece[hint.end() :]
        delimiter = delimiter or _delimiter(piece[:_SAMPLE])
        yield _spaced(piece, delimiter)


def _delimiter(sample: str) -> str:
    """The one that cuts the most lines into the same number of cells."""
    lines = _ANY_QUOTED.sub("", sample).splitlines()

    def agreeing(delimiter: str) -> int:
        return max(Counter(filter(None, (line.count(delimiter) for line in lines))).values(), default=0)

    best = max(_DELIMITERS, key=agreeing)
    return best if agreeing(best) else ","


def _spaced(piece: str, delimiter: str) -> str:
    # The csv module would take all that follows a stray quote for one cell.
    inside = rf"[^{re.escape(delimiter)}\r\n]"
    parts = re.split(rf'"(?<!{inside}")((?>(?:[^"]++|"")*))"(?!{inside})', piece)
    parts[::2] = (part.replace(delimiter, " ") for part in parts[::2])
    parts[1::2] = (part.replace('""', '"') for part in parts[1::2])
    return "".join(parts) or " "
