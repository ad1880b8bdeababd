"""Write docs/cli.md from the commands' help. With --check, fail if it is stale."""

import sys
from collections.abc import Iterator
from pathlib import Path

import click

from docbarge.cli.commands import docbarge

PAGE = Path(__file__).resolve().parents[1] / "docs" / "cli.md"
HEAD = "# Command reference\n\nMade from the commands' help by `make docs`.\n"


def sections(command: click.Command, name: str, parent: click.Context | None = None) -> Iterator[str]:
    context = click.Context(command, parent, name, terminal_width=100, **command.context_settings)
    yield f"\n## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    if isinstance(command, click.Group):
        for child_name, child in command.commands.items():
            yield from sections(child, child_name, context)


if __name__ == "__main__":
    text = HEAD + "".join(sections(docbarge, "docbarge"))
    if "--check" not in sys.argv:
        PAGE.write_text(text, "utf-8")
    elif PAGE.read_text("utf-8") != text:
        sys.exit("docs/cli.md is stale. Run `make docs`.")
