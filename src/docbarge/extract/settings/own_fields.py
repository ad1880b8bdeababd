"""The user's own fields: --set, --field, --capture and the values from --manifest."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from docbarge.errors import UsageError
from docbarge.formats.api import version_of
from docbarge.formats.metadata import all_of
from docbarge.text import one_line

MAX_NAME = 64
MAX_NAMES = 100
_NAME = re.compile(rf"\w[\w-]{{0,{MAX_NAME - 1}}}")

Values = Mapping[str, Sequence[str]]  # by the name of a field


@dataclass(frozen=True)
class OwnFields:
    constants: Values = field(default_factory=dict)
    # For each field, the keys of raw metadata that it is copied from.
    keys: Values = field(default_factory=dict)

    @cached_property
    def version(self) -> str:
        """It is stored in rows, so its calculation must not change."""
        return version_of((1, sorted(self.constants.items()), sorted(self.keys.items())))

    def with_listed(self, listed: Values) -> "OwnFields":
        """Adds a file's values from the manifest. They replace the constants of the same names."""
        return replace(self, constants={**self.constants, **listed}) if listed else self

    def of(self, meta: dict[str, str | list[str]], *more: Values) -> dict[str, str | list[str]]:
        """Returns the own fields of a document with this raw metadata. `more` are values from its content.

        A name that is given several times collects all its values.
        """
        found: dict[str, list[str]] = {}
        for name, constants in self.constants.items():
            found.setdefault(name, []).extend(map(one_line, constants))
        for name, keys in self.keys.items():
            for key in map(str.lower, keys):
                # `inspect` and queries show keys with the prefix `meta.`, and users copy them from there.
                found.setdefault(name, []).extend(all_of(meta, key, key.removeprefix("meta.")))
        for name, values in (pair for one in more for pair in one.items()):
            found.setdefault(name, []).extend(values)
        distinct = {name: list(dict.fromkeys(filter(None, values))) for name, values in sorted(found.items())}
        return {name: values if len(values) > 1 else values[0] for name, values in distinct.items() if values}


def is_field_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name)) and name == name.lower()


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
    if len(found) > MAX_NAMES:
        raise UsageError(f"{option} takes at most {MAX_NAMES} names.")
    return found
