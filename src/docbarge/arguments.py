"""Type checks for the arguments of library calls. The command line checks its own arguments."""

import os
from collections.abc import Iterable, Mapping

from docbarge.errors import UsageError


def as_text(name: str, value: object) -> str:
    """Returns the value as a string. Accepts a string or a path object."""
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str):
        raise wrong_type(name, "a string", value)
    return text


def as_list(name: str, value: object) -> list[str]:
    """Returns the value as a list of strings. A single string or path becomes a list of one item."""
    if isinstance(value, str | os.PathLike):
        return [as_text(name, value)]
    if not isinstance(value, Iterable) or isinstance(value, bytes | Mapping):
        raise wrong_type(name, "a string or a list of strings", value)
    return [as_text(f"each item of {name}", item) for item in value]


def wrong_type(name: str, wanted: str, value: object) -> UsageError:
    return UsageError(f"{name} must be {wanted}, not {type(value).__name__}.")
