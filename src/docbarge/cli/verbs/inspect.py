import json
from collections.abc import Iterator
from typing import Any

import click

from docbarge.cli import options
from docbarge.cli.output import show, show_json
from docbarge.extract.settings import Limits, Settings
from docbarge.records import UNREAD

_SHORT = 600


@click.command("inspect")
@click.argument("file")
@click.option("--full", is_flag=True, help="Show long values whole.")
@options.reading
@options.common
def command(file: str, full: bool, as_json: bool, **given: Any) -> int:
    """Show what would be indexed for FILE. Needs no server.

    \b
      docbarge inspect report.pdf
    """
    from docbarge.extract.inspection import inspect

    fields = inspect(file, settings=options.gather(Settings, given), limits=options.gather(Limits, given))
    if as_json:
        show_json(fields)
    else:
        show(_lines(fields, full))
    return 1 if fields["status"] in UNREAD else 0


def _lines(fields: dict[str, Any], full: bool) -> Iterator[str]:
    flat = {name: value for name, value in fields.items() if name not in ("meta", "text")}
    flat |= {f"meta.{name}": value for name, value in fields.get("meta", {}).items()}
    for name, value in (flat | {"text": fields["text"]}).items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        if len(text) > _SHORT and not full:
            text = f"{text[:_SHORT]}… ({len(text):,} characters; --full shows all)"
        yield f"{name:<18} {text}"
