"""Merging a run's settings with those that the record folder remembers.

Exclusions accumulate, and own fields are merged by name.
"""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from docbarge.enrich.registry import merged_choice
from docbarge.errors import UsageError
from docbarge.extract.settings.options import Settings
from docbarge.extract.settings.own_fields import name_of_field
from docbarge.sources.patterns import as_patterns, is_among
from docbarge.storage.paths import as_listed


def effective_settings(given: Settings, remembered: Mapping[str, Any], archive: str) -> Settings:
    """Returns the effective settings. A setting that is not given keeps its remembered value."""
    earlier = Settings(**{field.name: remembered.get(field.name) for field in fields(Settings)})
    typed = replace(
        given,
        include=as_patterns(given.include, archive),
        exclude=_exclusions(given, earlier.exclude or [], archive),
        drop_exclude=None,
        passwords=given.passwords and os.path.abspath(os.path.expanduser(given.passwords)),
        manifest=given.manifest and os.path.abspath(os.path.expanduser(given.manifest)),
        share_root=given.share_root and as_listed(os.path.realpath(os.path.expanduser(given.share_root))),
        model=given.model and _model_name(given.model),
        constants=_by_name(given.constants, earlier.constants),
        fields=_by_name(given.fields, earlier.fields),
        capture=_by_name(given.capture, earlier.capture),
        enrich=None if given.enrich is None else merged_choice(given.enrich, earlier.enrich or []),
    )
    return replace(earlier, **typed.chosen())


def _model_name(typed: str) -> str:
    from docbarge.embedding.models import as_model_name

    return as_model_name(typed)


def _exclusions(given: Settings, remembered: Sequence[str], archive: str) -> list[str] | None:
    if given.exclude is None and given.drop_exclude is None:
        return None
    typed, dropped = (as_patterns(one, archive) or [] for one in (given.exclude, given.drop_exclude))
    if both := [pattern for pattern in typed if is_among(pattern, dropped)]:
        raise UsageError(
            f"--drop-exclude cannot lift {both[0]}, since --exclude or the configuration file gives it. "
            "Take it out there too."
        )
    kept = [] if "" in (given.exclude or ()) else [one for one in remembered if not is_among(one, dropped)]
    exceptions = [pattern for pattern in typed if pattern.startswith("!") and pattern not in kept]
    if not exceptions:
        # The last matching pattern wins, so existing patterns keep their order and new ones go last.
        return list(dict.fromkeys([*kept, *typed]))
    if others := [pattern for pattern in kept if pattern not in typed]:
        raise UsageError(
            f"the pattern {exceptions[0]} could lift exclusions that are in force. "
            "If it should, give them with it: "
            + shlex.join(word for pattern in [*others, *typed] for word in ("--exclude", pattern))
        )
    return typed


def _by_name(typed: Sequence[str] | None, remembered: Sequence[str] | None) -> list[str] | None:
    """Merges NAME=VALUE options. A given name's values replace its remembered ones; `NAME=` removes them."""
    if typed is None:
        return None
    names = {name_of_field(text) for text in typed}
    kept = (
        []
        if "" in typed or not typed
        else [one for one in remembered or () if name_of_field(one) not in names]
    )
    values = [text for text in typed if text and ("=" not in text or text.partition("=")[2].strip())]
    return sorted(filter(None, [*kept, *values]), key=name_of_field)
