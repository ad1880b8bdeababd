"""The options that choose files and shape their records."""

import re
from typing import TYPE_CHECKING

import click

from docbarge.cli.options import COUNT, Decorator, max_unread, together, valued
from docbarge.extract.settings.options import Limits, OcrMode
from docbarge.extract.settings.own_fields import name_of_field
from docbarge.formats.api import PdfEngine

if TYPE_CHECKING:
    from docbarge.storage.places import Place


def archive(typed: str, webhdfs: str | None) -> "Place":
    from docbarge.storage.places import is_remote, open_store

    return open_store(typed, webhdfs) if is_remote(typed) else typed


def _with_configured(
    context: click.Context, option: click.Parameter, typed: tuple[str, ...]
) -> tuple[str, ...]:
    """Adds the command line's exclusions to the configuration file's, unless one of them is ''.

    If they replaced the file's, one more exclusion would let in everything that the file excludes.
    """
    configured = () if "" in typed else (context.default_map or {}).get(str(option.name), ())
    return tuple(dict.fromkeys([*configured, *typed]))


def _with_configured_names(
    context: click.Context, option: click.Parameter, typed: tuple[str, ...]
) -> tuple[str, ...]:
    """Merges NAME=VALUE options with the configuration file's. For each name, the command line wins."""
    names = {name_of_field(text) for text in typed}
    configured = () if "" in typed else (context.default_map or {}).get(str(option.name), ())
    return (*(text for text in configured if name_of_field(text) not in names), *typed)


def _seconds(text: str) -> float:
    if not (found := re.fullmatch(r"(\d+(?:\.\d+)?) ?(s|m|min|h|)", text.strip().lower())):
        raise ValueError(f"{text!r} is not a time such as 90, 30m or 6h.")
    return float(found[1]) * {"m": 60, "min": 60, "h": 3600}.get(found[2], 1)


def _bytes(text: str) -> int:
    if not (found := re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:([kmgt])(?:i?b)?|(b))?", text.strip().lower())):
        raise ValueError(f"{text!r} is not a size such as 500kB, 64MB or 2GB.")
    if not (found[2] or found[3]) and 0 < float(found[1]) < 1000:
        raise ValueError(f"{text!r} needs a unit: {text}MB or {text}B?")
    return int(float(found[1]) * 1024 ** " kmgt".index(found[2] or " "))


def _named(option: str, name: str, metavar: str, text: str) -> Decorator:
    return click.option(
        option,
        name,
        metavar=f"NAME={metavar}",
        multiple=True,
        callback=_with_configured_names,
        help=f"{text} May be repeated. NAME= clears one.",
    )


patterns = together(
    click.option(
        "--include", metavar="PATTERN", multiple=True, help="Take only files that match. May be repeated."
    ),
    click.option(
        "--exclude",
        metavar="PATTERN",
        multiple=True,
        callback=_with_configured,
        help="Leave out what matches, as in .gitignore. Adds to earlier ones; '' lifts them all.",
    ),
    click.option("--hidden/--no-hidden", default=None, help="Take dot files and system files too."),
)
reading = together(
    click.option(
        "--pdf-engine",
        type=click.Choice([engine.value for engine in PdfEngine]),
        help="Default: pdfium, which falls back on pdfminer.",
    ),
    click.option(
        "--ocr",
        type=click.Choice([mode.value for mode in OcrMode], case_sensitive=False),
        help="auto, the default, reads scans; always reads photographs and every PDF page too.",
    ),
    click.option(
        "--ocr-language",
        metavar="CODES",
        help="Tesseract's, such as deu or eng+fra. Default: found for each page.",
    ),
    click.option(
        "--charset",
        metavar="NAME",
        help="Such as cp1250, for texts that have too few letters to tell theirs.",
    ),
    click.option(
        "--enrich",
        metavar="NAME,…",
        multiple=True,
        help="Turn on `meaning` or others; no-NAME turns one off. `language` is on by default.",
    ),
    click.option("--model", metavar="NAME", help="For `meaning`: a model on huggingface.co, or its folder."),
    click.option("--passwords", metavar="FILE", help="One a line, or a path pattern, a tab and a password."),
    click.option("--metatags", metavar="A,B", multiple=True, help="Keep only these meta tags of HTML pages."),
    click.option("--select", metavar="CSS", help="Keep only these parts of HTML pages."),
    _named("--set", "constants", "VALUE", "Give every document a field."),
    _named("--field", "fields", "KEY", "Fill a field from raw metadata."),
    _named(
        "--capture", "capture", "CSS", "Fill a field from HTML elements, or with CSS@attr their attributes."
    ),
    click.option(
        "--max-file-size", metavar="SIZE", type=_bytes, help="Do not read larger files. Default: 0, no limit."
    ),
    click.option("--max-text", metavar="SIZE", type=_bytes, help="Cut a longer text. Default: 512MB."),
    valued(
        "--timeout",
        "SECONDS",
        Limits.timeout,
        click.FloatRange(min=0, min_open=True),
        "Give up on a file that makes no progress for so long.",
    ),
    valued("--max-memory", "MB", Limits.max_memory, COUNT, "Give up on a file whose worker grows larger."),
)
extracting = together(
    click.option("--path-prefix", metavar="PATH", help="Record this in place of ARCHIVE's own path."),
    click.option(
        "--share-root",
        metavar="DIR",
        help="Where the mounted share begins. The permissions of the folders above it do not count.",
    ),
    patterns,
    click.option("--drop-exclude", metavar="PATTERN", multiple=True, help="Lift one earlier exclusion."),
    click.option(
        "--manifest",
        metavar="FILE",
        help="A CSV or xlsx file with a column `path`, and one for each own field.",
    ),
    click.option("--follow-links/--no-follow-links", default=None, help="Follow symbolic links."),
    click.option("--workers", metavar="N", type=COUNT, help="Reading processes. Default: one for each core."),
    reading,
    valued(
        "--max-attempts", "N", Limits.max_attempts, COUNT, "Runs that try a file which times out or crashes."
    ),
    click.option("--retry-failed", is_flag=True, help="Read every failed file again."),
    click.option(
        "--time-limit",
        metavar="TIME",
        type=_seconds,
        help="Begin no more files after so long, such as 90, 30m or 6h. Exit 3 if any are left.",
    ),
    max_unread,
)
