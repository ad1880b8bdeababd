"""Says whether the limits on a record's raw metadata lose anything that a user might want."""

import re

from docbarge.formats.api import Reading
from docbarge.model.documents import MAX_META_KEY, MAX_META_KEYS, MAX_META_VALUE

_WORD = re.compile(r"\w+")
# Base64 or hex, as in a thumbnail or a signature: long lines and a shorter last one, or one very long line.
_BYTES_OR_WORD = re.compile(r"[A-Za-z0-9+/_-]{200,}+|(?>(?:[A-Za-z0-9+/]{32,}+ ?)+)[A-Za-z0-9+/]*+|(\w+)")
_NUMBERS = re.compile(r"[\d .e+-]+")
_START_OF_TEXT = 1 << 20  # a reader that repeats metadata in the text puts it first


def metadata_loss(reading: Reading) -> str:
    """Returns what `bounded_meta` will lose of a reading, or ""."""
    if len(reading.meta) > MAX_META_KEYS:
        return f"the metadata is cut at {MAX_META_KEYS:,} keys"
    kept: set[str] | None = None
    for key, values in reading.meta.items():
        if len(key) > MAX_META_KEY:
            return f"a metadata key is cut at {MAX_META_KEY} characters"
        for value in [values] if isinstance(values, str) else values:
            if len(value) > MAX_META_VALUE and not (key.startswith("exif:") and _NUMBERS.fullmatch(value)):
                kept = _words_elsewhere(reading) if kept is None else kept
                cut = (found[1] for found in _BYTES_OR_WORD.finditer(value) if found.end() > MAX_META_VALUE)
                if not kept.issuperset(filter(None, cut)):
                    return f"the metadata {key} is cut at {MAX_META_VALUE:,} characters"
    return ""


def _words_elsewhere(reading: Reading) -> set[str]:
    """Returns the words that the record also has outside its raw metadata, such as a mail's recipients."""
    texts = reading.text[:_START_OF_TEXT], reading.author, reading.description, *reading.keywords
    return {word for text in texts for word in _WORD.findall(text)}
