"""Queries on the command line and in a file."""

import re

import click

from docbarge.cli.config import read_text_file
from docbarge.errors import UsageError

# There are no short options, and unknown ones are passed through, so that -word reaches the query.
CONTEXT = {"ignore_unknown_options": True, "help_option_names": ["--help"]}

_SEVERAL_CELLS = re.compile(r"[^\s,;] *[,;\t][ ,;\t]*[^\s,;]")

from_file = click.option(
    "--queries", "queries_file", metavar="FILE", help="A text file with one query a line."
)


def typed(words: tuple[str, ...]) -> str:
    """Joins the arguments into a query."""
    context = click.get_current_context()
    if "-h" in words:
        click.echo(context.get_help())
        context.exit()
    for word in words:
        if re.match(r"--\w", word):
            raise click.NoSuchOption(word, ctx=context)
    if not (query := " ".join(words)).strip():
        raise UsageError("the query is empty. To find every document, write '*'.")
    return query


def read(file: str | None) -> list[str]:
    if file is None:
        return []
    text = read_text_file(file)
    if "\0" in text:
        raise UsageError(f"{file} is not plain text. Save it as text, with one query a line.")
    if not text.strip():
        raise UsageError(f"{file} holds no query. Write one a line.")
    if file.lower().endswith((".csv", ".tsv")) and _SEVERAL_CELLS.search(re.sub('"[^"]*"', "x", text)):
        raise UsageError(f"{file} has several columns. Save one as a .txt file, with one query a line.")
    return text.split("\n")
