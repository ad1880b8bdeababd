"""Write the parts of the manual that come from the code. With --check, fail if they are stale."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from docbarge.cli.commands import docbarge
from docbarge.elastic.dialect import Dialect
from docbarge.elastic.schema import mapping
from docbarge.model.fields import FIELDS

DOCS = Path(__file__).resolve().parents[1] / "docs"
CLI_HEAD = "# Command reference\n\nMade from the commands' help by `make docs`.\n"
FIELDS_HEAD = "| Field | Type | Holds |\n|---|---|---|\n"


def sections(command: click.Command, name: str, parent: click.Context | None = None) -> Iterator[str]:
    context = click.Context(command, parent, name, terminal_width=100, **command.context_settings)
    yield f"\n## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    if isinstance(command, click.Group):
        for child_name, child in command.commands.items():
            yield from sections(child, child_name, context)


def field_rows() -> Iterator[str]:
    properties = mapping(Dialect.key_value_type)["properties"]
    for field in FIELDS:
        mapped = properties[field.name]
        types = [mapped["type"] if mapped.get("index", True) else "stored only"]
        types += [f"{one['type']} as `{field.name}.{name}`" for name, one in mapped.get("fields", {}).items()]
        yield f"| `{field.name}` | {'; '.join(types)} | {field.meaning} |\n"


def pages() -> dict[Path, str]:
    records = (DOCS / "records.md").read_text("utf-8")
    table = FIELDS_HEAD + "".join(field_rows())
    return {
        DOCS / "cli.md": CLI_HEAD + "".join(sections(docbarge, "docbarge")),
        DOCS / "records.md": re.sub(re.escape(FIELDS_HEAD) + r"(\|.*\n)*", lambda _: table, records),
    }


if __name__ == "__main__":
    for page, text in pages().items():
        if "--check" not in sys.argv:
            page.write_text(text, "utf-8")
        elif page.read_text("utf-8") != text:
            sys.exit(f"docs/{page.name} is stale. Run `make docs`.")
