"""The options that choose where the work runs."""

from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from docbarge.cli.options import Decorator, JobOptions, together

if TYPE_CHECKING:
    from docbarge.extract.runners.runner import Runner
    from docbarge.index.engines.engine import Engine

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
        click.option(
            "--python-bin", metavar="PATH", help="Python on the nodes. Default: python3, or Spark's setting."
        ),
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
    """Whether an option was given on the command line.

    The configuration file does not count, because it may contain options for every runner.
    """
    return click.get_current_context().get_parameter_source(name) == ParameterSource.COMMANDLINE


def runner(job: JobOptions) -> "Runner | None":
    """Returns the runner that reads the files, or None to use workers on this machine."""
    _check(job)
    if job.runner != "spark":
        return None
    from docbarge.extract.runners.spark import SparkRunner

    return SparkRunner(
        master=job.master,
        deploy_mode=job.deploy_mode,
        python_bin=job.python_bin,
        arguments=job.arguments,
        webhdfs=job.webhdfs,
        environment=job.environment,
    )


def engine(job: JobOptions) -> "Engine":
    """Returns the engine that sends the records."""
    _check(job)
    if job.runner == "hadoop":
        from docbarge.index.engines.hadoop import HadoopEngine

        return HadoopEngine(python_bin=job.python_bin, arguments=job.arguments, webhdfs=job.webhdfs)
    if job.runner == "spark":
        from docbarge.index.engines.spark import SparkEngine

        return SparkEngine(
            master=job.master,
            deploy_mode=job.deploy_mode,
            python_bin=job.python_bin,
            arguments=job.arguments,
            webhdfs=job.webhdfs,
            connector_jar=job.connector_jar,
        )
    from docbarge.index.engines.engine import LocalEngine

    return LocalEngine()


def _check(job: JobOptions) -> None:
    context, more = click.get_current_context(), job.arguments
    for name in filter(was_typed, _NOT_FOR[job.runner]):
        raise click.UsageError(f"--{name.replace('_', '-')} is not an option of -r {job.runner}.", context)
    if more and (job.runner == "local" or not more[0].startswith("-")):
        raise click.UsageError(
            f"Unexpected {more[0]!r}. Give one place at a time; only a job's options may follow --.", context
        )
