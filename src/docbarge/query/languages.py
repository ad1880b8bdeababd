"""Reads the language that a user names, by its code or its English name."""

import difflib
import re

from docbarge.model.languages import LANGUAGES

_NAMES = {name.lower(): code for code, name in LANGUAGES.items()}
_CODES = _NAMES | {code: code for code in LANGUAGES}


def language_code(typed: str) -> str:
    """Returns what to look for in the field `language`.

    An unknown value stays as it is, because another program's records may have it.
    """
    return _CODES.get(_plain(typed), typed)


def language_notices(typed: str) -> list[str]:
    """Returns one notice if the language is unknown, and otherwise none."""
    if (plain := _plain(typed)) in _CODES:
        return []
    close = [name for name in _NAMES if plain and name.startswith(plain)]
    if close := close or difflib.get_close_matches(plain, _NAMES, 1, 0.85):
        advice = (
            f'Did you mean `lang:"{close[0]}"`?' if " " in close[0] else f"Did you mean `lang:{close[0]}`?"
        )
    else:
        advice = "Write its English name or its code, as in `lang:german` or `lang:de`."
    return [f"`{typed}` is no language that docbarge detects. {advice}"]


def _plain(typed: str) -> str:
    return re.sub(r"[\s_-]+", " ", typed).strip().lower()
