"""Formatting the options that a record folder remembers, as a user would type them."""

import shlex
from collections.abc import Mapping
from typing import Any

_NAMES = {"constants": "set", "fields": "field"}
_SIZES = ("max_file_size", "max_text")


def format_options(settings: Mapping[str, Any]) -> list[str]:
    """Returns one option per value, such as `--exclude drafts/`. Omits those that are off or empty."""
    spelled = []
    for name, setting in settings.items():
        option = "--" + _NAMES.get(name, name).replace("_", "-")
        for value in filter(None, setting if isinstance(setting, list) else [setting]):
            text = f"{value}B" if name in _SIZES else str(value)
            spelled.append(option if value is True else f"{option} {shlex.quote(text)}")
    return spelled


def changed_options(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    """Describes each change between two sets of options, such as `added --exclude drafts/`."""
    old, new = format_options(before), format_options(after)
    added = [f"added {option}" for option in new if option not in old]
    return added + [f"dropped {option}" for option in old if option not in new]
