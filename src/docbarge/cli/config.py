"""--config: option values from a TOML file."""

import difflib
import io
from pathlib import Path
from typing import Any

import click

from docbarge.charsets import decode
from docbarge.errors import UsageError

_ONLY_TYPED = (
    "config",
    "help",
    "force",
    "retry-failed",
    "rebuild",
    "dry-run",
    "drop-exclude",
    "csv",
    "jsonl",
    "files",
)


def load_config(context: click.Context, _option: click.Parameter, file: str | None) -> None:
    """Loads the file's values as the command's option defaults.

    One file serves every command: each key is a long option's name, and a command uses the keys that it has.
    """
    if file is None:
        return
    root = context.find_root().command
    assert isinstance(root, click.Group)
    known = {name for command in root.commands.values() for name in _options(command)}
    mine, defaults = _options(context.command), {}
    for key, value in _read(file).items():
        name = key.replace("_", "-").lower()
        if name not in known:
            raise UsageError(f"{file}: there is no option {key!r}. {_advice(name, known)}")
        if option := mine.get(name):
            defaults[str(option.name)] = _checked(value, option, f"{file}: {key}")
    context.default_map = defaults


def _read(file: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(read_text_file(file))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{file} is not valid TOML: {error}.") from None


def _options(command: click.Command) -> dict[str, click.Option]:
    options = (option for option in command.params if isinstance(option, click.Option))
    named = {max(option.opts, key=len).removeprefix("--"): option for option in options}
    return {name: option for name, option in named.items() if name not in _ONLY_TYPED}


def _checked(value: Any, option: click.Option, where: str) -> str | list[str]:
    """Converts a TOML value to text, so that click validates it just as it does on the command line."""
    if isinstance(value, dict) and (option.metavar or "").startswith("NAME="):
        listed = {name: given if isinstance(given, list) else [given] for name, given in value.items()}
        value = [
            one if isinstance(one, list | dict) else f"{name}={one}"
            for name in listed
            for one in listed[name]
        ]
    values = value if isinstance(value, list) and option.multiple else [value]
    if any(isinstance(one, list | dict) for one in values):
        raise UsageError(f"{where} takes {'a list of values' if option.multiple else 'one value'}.")
    if not option.multiple:
        return str(value)
    # An empty list clears a remembered list, as an empty value does on the command line. `exclude` is the
    # exception, so that exclusions are not lifted by accident.
    return [*map(str, values)] or ([] if option.name == "exclude" else [""])


def _advice(name: str, known: set[str]) -> str:
    if any(word in name for word in ("password", "key", "user", "cert")):
        return "Credentials come from the DOCBARGE_ES_* variables only; those of documents from `passwords`."
    close = difflib.get_close_matches(name, known, 1)
    return f"Did you mean {close[0]!r}?" if close else "Keys are long option names."


def read_text_file(file: str) -> str:
    """Reads a user-written text file, detecting its charset and converting all line endings to LF."""
    try:
        return io.StringIO(decode(Path(file).expanduser().read_bytes()), newline=None).read()
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}.") from None
