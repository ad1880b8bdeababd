"""Options that several verbs share, each declared once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import partial, wraps
from inspect import signature
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from docbarge.cli.config import load_config
from docbarge.elastic.analysis import LANGUAGES
from docbarge.elastic.destination import DEFAULT_INDEX, RESTRICTED_CHOICES, Destination
from docbarge.elastic.schema import IndexLayout
from docbarge.extract.settings.options import Limits, Settings
from docbarge.extract.summary import MAX_UNREAD
from docbarge.folder.deletions import DeletionLimit

Verb = TypeVar("Verb", bound=Callable[..., Any])
_Group = TypeVar("_Group")
Decorator = Callable[[Any], Any]

AS_JSON = "docbarge.json"  # a key of the context's `meta`, for the handler of errors
COUNT = click.IntRange(min=1)
PERCENT = click.FloatRange(0, 100)


def together(*decorators: Decorator) -> Callable[[Verb], Verb]:
    def apply(verb: Verb) -> Verb:
        for decorator in reversed(decorators):
            verb = decorator(verb)
        return verb

    return apply


@dataclass(frozen=True)
class JobOptions:
    """The options that say where the work runs. `job_options.py` builds a runner or an engine from them."""

    runner: str = "local"
    arguments: Sequence[str] = ()
    python_bin: str | None = None
    master: str | None = None
    deploy_mode: str = "client"
    connector_jar: str | None = None
    environment: str | None = None
    webhdfs: str | None = None


def grouped(verb: Callable[..., int]) -> Callable[..., int]:
    """Decorates a verb so that each parameter named in `_GROUPS` receives its options as one dataclass."""

    @wraps(verb)
    def call(**values: Any) -> int:
        names = signature(verb).parameters
        return verb(**{name: _GROUPS[name](values) if name in _GROUPS else values[name] for name in names})

    return call


def _gather(group: type[_Group], values: dict[str, Any]) -> _Group:
    """Builds a dataclass from the options named like its fields.

    An omitted option keeps the field's default.
    """
    names = (field.name for field in fields(group))  # type: ignore[arg-type]
    return group(**{name: values[name] for name in names if values.get(name) not in (None, ())})


def _destination(values: dict[str, Any]) -> Destination:
    is_named = click.get_current_context().get_parameter_source("index") != ParameterSource.DEFAULT
    index = values["index"] if is_named else DEFAULT_INDEX
    return _gather(Destination, values | {"index": index, "layout": _gather(IndexLayout, values)})


_GROUPS: dict[str, Callable[[dict[str, Any]], object]] = {
    "settings": partial(_gather, Settings),
    "limits": partial(_gather, Limits),
    "deletions": partial(_gather, DeletionLimit),
    "job": partial(_gather, JobOptions),
    "destination": _destination,
}


def valued(name: str, metavar: str, default: Any, kind: Any, text: str, *more: str) -> Decorator:
    return click.option(
        name, *more, metavar=metavar, default=default, type=kind, show_default=True, help=text
    )


def _note_json(context: click.Context, _option: click.Parameter, is_wanted: bool) -> bool:
    context.meta[AS_JSON] = is_wanted
    return is_wanted


json_output = click.option(
    "--json", "as_json", is_flag=True, callback=_note_json, help="Print one JSON object, also on failure."
)
metrics = click.option("--metrics", metavar="FILE", help="Write the last run there, for Prometheus.")
config = click.option(
    "--config",
    metavar="FILE",
    is_eager=True,
    expose_value=False,
    callback=load_config,
    help="A TOML file of option values.",
)
common = together(json_output, config)
es_url = click.option(
    "--es-url",
    "url",
    metavar="URL",
    envvar="DOCBARGE_ES_URL",
    help="The server; several nodes with commas. Default: DOCBARGE_ES_URL, else the sandbox.",
)
webhdfs = click.option(
    "--webhdfs", metavar="URL", help="The namenodes for hdfs://, with commas. Default: from HADOOP_CONF_DIR."
)
server = together(valued("--index", "NAME", DEFAULT_INDEX, str, "The index."), es_url)
servers = together(
    click.option(
        "--index",
        metavar="NAME",
        multiple=True,
        default=[DEFAULT_INDEX],
        show_default=True,
        help="The index. For several, repeat it or use commas.",
    ),
    es_url,
)
roots = click.option(
    "--root",
    "roots",
    metavar="[RECORDED=]DIR",
    multiple=True,
    help="Open originals from here too, beside the archives read on this machine. May be repeated.",
)
as_user = click.option("--as", "as_user", metavar="USER", help="Only the files that this user could open.")
restricted = click.option(
    "--restricted",
    type=click.Choice(RESTRICTED_CHOICES, case_sensitive=False),
    help="Whether the index takes files that only some users can read. It remembers the choice.",
)
writing = together(
    click.option("--rebuild", is_flag=True, help="Fill a new index, check it, and swap it in."),
    restricted,
    valued("--max-writers", "N", Destination.max_writers, COUNT, "Bulk requests at once."),
    click.option(
        "--language",
        metavar="NAME",
        type=click.Choice(LANGUAGES, case_sensitive=False),
        help="Stem words in a new index: english, german, french and 20 more.",
    ),
    click.option("--shards", metavar="N", type=COUNT, help="Shards of a new index. Default: by size."),
    click.option(
        "--replicas",
        metavar="N",
        type=click.IntRange(min=0),
        help="Replicas of a new index. Default: 1 if there is a second node.",
    ),
)
deleting = together(
    valued(
        "--max-delete",
        "PERCENT",
        DeletionLimit.percent,
        PERCENT,
        "Hold deletions back if more than this share of the files is gone.",
        "percent",
    ),
    click.option(
        "--force", is_flag=True, help="Carry out deletions that would be held back; rebuild despite refusals."
    ),
)
max_unread = valued("--max-unread", "PERCENT", MAX_UNREAD, PERCENT, "Exit 1 if more of the files are unread.")
checking = together(
    click.option("--dry-run", is_flag=True, help="List what would be done, and change nothing."),
    click.option(
        "--deep", is_flag=True, help="Trust no date or fingerprint: check contents, and fix what differs."
    ),
)
