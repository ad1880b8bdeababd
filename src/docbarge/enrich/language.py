"""The main language of a text, from CLD2."""

import re
from collections.abc import Sequence
from importlib.util import find_spec

from docbarge.enrich.api import DocumentText, Enricher, Fields
from docbarge.model.languages import LANGUAGES

_EXCERPTS = 4
# The sample is this share of the text, within these bounds in bytes. CLD2's time grows with it.
_SHARE, _SMALLEST, _LARGEST = 1 / 16, 400, 8000
_FEWEST_LETTERS = 32  # in bytes. CLD2 names a language for fewer, and is then often wrong
_ENOUGH_LETTERS = 300  # if so many are in no language at all, the text is taken to have none
_LEAST_PERCENT, _CLEAR_PERCENT = 50, 90
# CLD2 calls much plain Russian unreliable, so a guess with this score counts too. Hex digits reach 330.
_LEAST_SCORE = 400
_CODES = {"iw": "he", "jw": "jv", "zh-Hant": "zh"}  # where CLD2's differ from the standard
# CLD2 refuses control characters and noncharacters.
_PLANE_ENDS = "".join(chr(plane << 16 | end) for plane in range(17) for end in (0xFFFE, 0xFFFF))
_REFUSED = re.compile(f"[\x00-\x1f\x7f-\x9f\ufdd0-\ufdef{_PLANE_ENDS}]")


class Language(Enricher):
    name, version = "language", 1
    is_default = True

    def run(self, documents: Sequence[DocumentText]) -> list[Fields]:
        return [{"language": code} if (code := _language(one)) else {} for one in documents]

    def lacks(self) -> str:
        return (
            ""
            if find_spec("pycld2")
            else "Run `pip install 'docbarge[language]'`, which needs a C++ compiler."
        )


def _language(document: DocumentText) -> str:
    """Looks at a small sample, and at a large one only if that leaves a doubt."""
    sample = int(min(max(document.size * _SHARE, _SMALLEST), _LARGEST))
    code, percent, letters = _detect(document, sample)
    is_settled = percent >= _CLEAR_PERCENT or (not percent and letters >= _ENOUGH_LETTERS)
    if not is_settled and sample < document.size:
        code, percent, letters = _detect(document, _LARGEST * 4)
    return code if code in LANGUAGES and percent >= _LEAST_PERCENT and letters >= _FEWEST_LETTERS else ""


def _detect(document: DocumentText, sample: int) -> tuple[str, int, int]:
    """Returns a sample's main language, its percentage of the sample, and the bytes of letters in that."""
    import pycld2

    if (size := document.size) <= sample:
        text = document.text
    else:
        step, length = size // _EXCERPTS, sample // _EXCERPTS
        text = " ".join([document.excerpt(n * step + (step - length) // 2, length) for n in range(_EXCERPTS)])
    text = text if text.isprintable() else _REFUSED.sub(" ", text)
    for is_guess in (False, True):
        is_reliable, letters, found = pycld2.detect(text, isPlainText=True, bestEffort=is_guess)
        _, code, percent, score = max(found, key=lambda language: language[2])
        if score >= _LEAST_SCORE if is_guess else is_reliable:
            return _CODES.get(code, code), percent, letters
    return "", 0, letters
