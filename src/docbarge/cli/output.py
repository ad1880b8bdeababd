"""Printing. Names and text come from untrusted files, so terminal control characters are escaped."""

import json
import shlex
import sys
from collections.abc import Iterable
from dataclasses import asdict, is_dataclass
from typing import Any

import click

from docbarge.text import escaped


def safe(text: str, **style: Any) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    shown = escaped(text).encode(encoding, "backslashreplace").decode(encoding)
    return click.style(shown, **style) if style else shown


def show(lines: Iterable[str], *, err: bool = False) -> None:
    for line in lines:
        click.echo(safe(line), err=err)


def show_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2, default=_fields))


def complain(message: str) -> None:
    show(f"Error: {message}".split("\n"), err=True)


def command_line(*words: str) -> str:
    return shlex.join(["docbarge", *words])


def _fields(value: Any) -> Any:
    return asdict(value) if is_dataclass(value) and not isinstance(value, type) else list(value)
