"""Showing what a run would do."""

from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING

from docbarge.amounts import counted
from docbarge.cli.output import show, show_json

if TYPE_CHECKING:
    from docbarge.pipeline.preview import Preview, StepListener

_NOUNS = {"read": "file", "update": "file", "remove": "record", "send": "record", "delete": "document"}


def show_dry_run(preview: Callable[["StepListener"], "Preview"], as_json: bool) -> int:
    paths: dict[str, list[str]] = defaultdict(list)
    found = preview(lambda step, path: paths[step].append(path) if as_json else show([f"{step:7}{path}"]))
    if as_json:
        options = (
            {"options": found.options, "changes": found.changes} if found.options or found.changes else {}
        )
        show_json({step: paths[step] for step in found.counts} | {"held_back": found.held_back} | options)
    else:
        steps = ", ".join(f"{step} {counted(count, _NOUNS[step])}" for step, count in found.counts.items())
        held = f" Without --force it would hold back {counted(found.held_back, 'deletion')}."
        show([f"A run would {steps}.{held if found.held_back else ''} Nothing was changed."])
    return 0
