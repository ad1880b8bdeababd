"""The list of enrichers, and the choice among them that --enrich makes."""

import re
from collections.abc import Sequence

from docbarge.enrich.api import Enricher, EnricherOptions
from docbarge.enrich.language import Language
from docbarge.enrich.meaning import Meaning
from docbarge.enrich.ocr import Ocr
from docbarge.errors import UsageError

# They run in this order.
ENRICHERS: list[type[Enricher]] = [Ocr, Language, Meaning]

_OFF = "no-"


def merged_choice(typed: Sequence[str], remembered: Sequence[str]) -> list[str]:
    """Returns the choice to remember. `NAME` turns one on, `no-NAME` turns it off, and "" forgets all.

    The others stay as they are, since turning an enricher off throws its results away.
    """
    words = [word for text in typed for word in re.findall(r"[^\s,;]+", text.lower())]
    kept = [] if "" in typed or not typed else remembered
    chosen = {word.removeprefix(_OFF): word for word in [*kept, *words]}
    defaults = {one.name if one.is_default else _OFF + one.name for one in ENRICHERS}
    # The name of one that is not installed any more can only be turned off.
    dropped = {_OFF + name for name in kept} - {_OFF + one.name for one in ENRICHERS}
    return sorted(set(chosen.values()) - (defaults - {Ocr.name}) - dropped)


def chosen_enrichers(choice: Sequence[str], options: EnricherOptions) -> tuple[Enricher, ...]:
    names = [one.name for one in ENRICHERS if one is not Ocr]
    for name in (word.removeprefix(_OFF) for word in choice):
        if name not in names:
            advice = "OCR is set with --ocr." if name == Ocr.name else f"There are: {', '.join(names)}."
            raise UsageError(f"--enrich has no {name}. {advice}")
    off = [*choice, _OFF + Ocr.name] if options.ocr_is_off else choice
    on = (one for one in ENRICHERS if (one.is_default or one.name in choice) and _OFF + one.name not in off)
    chosen = tuple(one(options) for one in on)
    for one in chosen:
        if not re.fullmatch(r"[a-z][a-z0-9_-]*=[\w.+-]+", one.tag) or one.name.startswith(_OFF):
            raise UsageError(
                f"the enricher {one.tag!r} needs a lower-case name, and a version without spaces."
            )
    return chosen
