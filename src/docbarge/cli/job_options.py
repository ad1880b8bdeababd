"""The options that choose where the work runs."""

from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from docbarge.cli.options import Decorator, gather, together

if TYPE_CHECKING:
    from docbarge.extract.jobs.runner import Runner
    from docbarge.index.jobs.engine import Engine

_SPARK_ONLY = ("master", "deploy_mode", "connector_jar", "environment")
_NOT_FOR = {"local": (*_SPARK_ONLY, "python_bin"), "hadoop": _SPARK_ONLY, "spark": ()}


def running(text: str, metavar: str | None = None) -> Decorator:
    return together(
        click.argument("arguments", nargs=-1, metavar="[-- ENGINE_ARGUMENTS]"),
        click.option(
            "-r",
            "--runner",
            type=click.Choice(list(_NOT_FOR)),
            metavar=metavar,
            default="local",
            show_default=True,
            help=text,
        ),
        click.option("--python-bin", metavar="PATH", help="Python on the nodes. Default: python3."),
        click.option(
            "--master", metavar="URL", help="Spark: local[N] or yarn. Default: Spark's own, else local."
        ),
        click.option(
            "--deploy-mode", type=click.Choice(["client", "cluster"]), help="Spark. Default: client."
        ),
    )


connector_jar = click.option(
    "--connector-jar", metavar="FILE", help="Spark: elasticsearch-hadoop. Default: fetched."
)
environment = click.option(
    "--environment", metavar="FILE.pex", help="Spark: docbarge with its libraries, for nodes that lack them."
)


def was_typed(name: str) -> bool:
    """A configuration file may hold every runner's options."""
    return click.get_current_context().get_parameter_source(name) == ParameterSource.COMMANDLINE


def runner(given: dict[str, Any]) -> "Runner | None":
    """What reads the files; None for this machine's workers."""
    if _checked(given) != "spark":
        return None
    from docbarge.extract.jobs.spark import SparkRunner

    return gather(SparkRunner, given)


def engine(given: dict[str, Any]) -> "Engine":
    """What sends the records."""
    if _checked(given) == "hadoop":
        from docbarge.index.jobs.hadoop import HadoopEngine

        return gather(HadoopEngine, given)
    if given["runner"] == "spark":
        from docbarge.index.jobs.spark import SparkEngine

        return gather(SparkEngine, given)
    from docbarge.index.jobs.engine import LocalEngine

    return LocalEngine()


def _checked(given: dict[str, Any]) -> str:
    chosen, context = str(given["runner"]), click.get_current_context()
    for name in filter(was_typed, _NOT_FOR[chosen]):
        raise click.UsageError(f"--{name.replace('_', '-')} is not an option of -r {chosen}.", context)
    if (more := given["arguments"]) and (chosen == "local" or not more[0].startswith("-")):
        raise click.UsageError(
            f"Unexpected {more[0]!r}. Give one place at a time; only a job's options may follow --.", context
        )
    return chosen
