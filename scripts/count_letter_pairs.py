"""Prints the table in `formats/pdf/gibberish.py`, from the translated messages on this system."""

import gettext
import math
import re
import string
import unicodedata
from collections import Counter
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

LANGUAGES = "ca cs da de en_GB es et eu fi fr ga hr hu id it lt nb nl pl pt ro sk sl sv tr vi".split()
LETTERS = " " + string.ascii_lowercase


def pairs_in(language: str) -> Counter[tuple[str, str]]:
    pairs = Counter[tuple[str, str]]()
    for catalogue in Path("/usr/share/locale", language).rglob("*.mo"):
        with catalogue.open("rb") as file, suppress(ValueError, IndexError):
            messages = vars(gettext.GNUTranslations(file))["_catalog"].values()
            plain = (
                unicodedata.normalize("NFKD", " ".join(messages).lower()).encode("ascii", "ignore").decode()
            )
            pairs.update(pairwise(" ".join(re.findall(r"(?<!\S)[a-z]{2,}\b", plain))))
    return pairs


if __name__ == "__main__":
    counts = [(pairs, pairs.total()) for pairs in map(pairs_in, LANGUAGES)]
    for first in LETTERS:
        shares = (max(pairs[first, second] / total for pairs, total in counts) for second in LETTERS)
        print("".join(str(min(9, max(0, round(-math.log2(share or 1e-9)) - 5))) for share in shares))
