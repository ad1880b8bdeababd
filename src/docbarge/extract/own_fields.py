"""The user's own fields: --set, --field and --capture."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from docbarge.errors import UsageError
from docbarge.formats.api import Reading
from docbarge.formats.metadata import all_of
from docbarge.text import one_line

_NAME = re.compile(r"\w[\w-]{0,63}")
_MAX_NAMES = 100


@dataclass(frozen=True)
class OwnFields:
    constants: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # For each field, the keys of raw metadata that it is copied from.
    keys: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def of(self, reading: Reading) -> dict[str, str | list[str]]:
        """Returns a reading's own fields. A name that is given several times collects all its values."""
        found: dict[str, list[str]] = {}
        for name, constants in self.constants.items():
            found.setdefault(name, []).extend(map(one_line, constants))
        for name, keys in self.keys.items():
            for key in map(str.lower, keys):
                # `inspect` and queries show keys with the prefix `meta.`, and users copy them from there.
                found.setdefault(name, []).extend(all_of(dict(reading.meta), key, key.removeprefix("meta.")))
        for name, captured in reading.captured.items():
            found.setdefault(name, []).extend(captured)
        distinct = {name: list(dict.fromkeys(filter(None, values))) for name, values in sorted(found.items())}
        return {name: values if len(values) > 1 else values[0] for name, values in distinct.items() if values}


def name_of_field(text: str) -> str:
    """Returns the lower-case name from a value such as `Project=Apollo`."""
    return text.partition("=")[0].strip().lower()


def by_name(option: str, typed: Sequence[str] | None) -> dict[str, list[str]]:
    """Parses values such as `project=Apollo`, and groups them by name."""
    found: dict[str, list[str]] = {}
    for text in filter(None, typed or ()):
        name, _, value = map(str.strip, text.partition("="))
        if not value or not _NAME.fullmatch(name):
            raise UsageError(
                f"{option} {text!r} is not NAME=VALUE. A name has up to 64 letters, digits, _ and -."
            )
        found.setdefault(name.lower(), []).append(value)
    if len(found) > _MAX_NAMES:
        raise UsageError(f"{option} takes at most {_MAX_NAMES} names.")
    return found
