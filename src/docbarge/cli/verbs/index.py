import sys
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from docbarge.cli import options
from docbarge.cli.dry_run import show_dry_run
from docbarge.cli.output import show, show_json
from docbarge.cli.progress import reporter
from docbarge.cli.summaries import index_lines
from docbarge.parts.deletions import DeletionLimit

if TYPE_CHECKING:
    from docbarge.index.engine import Engine

_SPARK_ONLY = ("master", "deploy_mode", "connector_jar")
_NOT_FOR = {"local": (*_SPARK_ONLY, "python_bin"), "hadoop": _SPARK_ONLY, "spark": ()}


@click.command("index")
@click.argument("place")
@click.argument("arguments", nargs=-1, metavar="[-- ENGINE_ARGUMENTS]")
@click.option(
    "-r",
    "--runner",
    type=click.Choice(list(_NOT_FOR)),
    default="local",
    show_default=True,
    help="The engine.",
)
@options.server
@options.writing
@options.deleting
@options.webhdfs
@click.option("--python-bin", metavar="PATH", help="Python on the nodes. Default: python3.")
@click.option("--master", metavar="URL", help="Spark: local[N] or yarn. Default: Spark's own, else local.")
@click.option("--deploy-mode", type=click.Choice(["client", "cluster"]), help="Spark. Default: client.")
@click.option("--connector-jar", metavar="FILE", help="Spark: elasticsearch-hadoop. Default: fetched.")
@options.checking
@options.common
def command(place: str, runner: str, as_json: bool, **given: Any) -> int:
    """Send records to the index, and check that all arrived.

    PLACE is a record folder or one file (plain or gzipped), on disk or in HDFS, or - for standard input. Only
    records that the index lacks are sent. With a record folder, its archive's documents that have no record
    are deleted. Arguments after -- go to mrjob or to spark-submit.

    \b
      docbarge index records --index legal-2019
      docbarge index hdfs:///records -r hadoop -- -D mapreduce.job.queuename=night
      docbarge index hdfs:///records -r spark --master yarn -- --num-executors 4
    """
    from docbarge.pipeline.load import index_records
    from docbarge.storage.places import open_store

    engine = _engine(runner, given)
    records = sys.stdin.buffer if place == "-" else open_store(place, given["webhdfs"])
    to = options.destination(given)
    how: dict[str, Any] = {
        "url": given["url"],
        "deletions": options.gather(DeletionLimit, given),
        "deep": given["deep"],
        "reporter": reporter(),
    }
    if given["dry_run"]:
        from docbarge.pipeline.preview import preview_index

        return show_dry_run(lambda each: preview_index(records, to, each, **how), as_json)
    summary = index_records(records, to, engine=engine, **how)
    if as_json:
        show_json(summary)
    else:
        show(index_lines(summary))
    return 0 if summary.clean() else 1


def _engine(runner: str, given: dict[str, Any]) -> "Engine":
    context = click.get_current_context()
    for name in _NOT_FOR[runner]:  # a configuration file may hold every engine's options
        if context.get_parameter_source(name) == ParameterSource.COMMANDLINE:
            raise click.UsageError(f"--{name.replace('_', '-')} is not an option of -r {runner}.", context)
    if (more := given["arguments"]) and (runner == "local" or not more[0].startswith("-")):
        raise click.UsageError(
            f"Unexpected {more[0]!r}. Give one PLACE; only -r hadoop and -r spark take options after --.",
            context,
        )
    if runner == "hadoop":
        from docbarge.index.jobs.hadoop import HadoopEngine

        return options.gather(HadoopEngine, given)
    if runner == "spark":
        from docbarge.index.jobs.spark import SparkEngine

        return options.gather(SparkEngine, given)
    from docbarge.index.engine import LocalEngine

    return LocalEngine()
