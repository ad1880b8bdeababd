"""JSON's escapes, which hide a word's accents and join it to the line break before it."""

import json
import re

# A whole run, so that the halves of a surrogate pair stay together.
_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+')


def unescaped(piece: str) -> str:
    return _ESCAPES.sub(lambda run: json.loads(f'"{run[0]}"'), piece)
