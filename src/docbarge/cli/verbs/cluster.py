import shlex
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from docbarge.cli import options
from docbarge.cli.output import show, show_json
from docbarge.cli.progress import reporter
from docbarge.errors import DocbargeError

if TYPE_CHECKING:
    from docbarge.sandbox.cluster import Hadoop, Node


@click.group("cluster")
def command() -> None:
    """Run the sandbox: a private Elasticsearch, HDFS and YARN on this machine."""


@command.command()
@click.option("--hadoop", is_flag=True, help="Also start HDFS and YARN.")
@click.option(
    "--nodes",
    type=int,
    metavar="N",
    help="Run N Elasticsearch nodes, up to 5, as one cluster. It is remembered, and can only grow.",
)
@options.json_output
def start(hadoop: bool, nodes: int | None, as_json: bool) -> None:
    """Start the sandbox, unless it is running. The first start downloads what it runs."""
    from docbarge.sandbox import cluster

    if hadoop:
        _show(*cluster.start_all(reporter=reporter(), nodes=nodes), as_json)
    else:
        _show(cluster.start(reporter=reporter(), nodes=nodes), cluster.running_hadoop(), as_json)


@command.command()
@options.json_output
def status(as_json: bool) -> int:
    """Say what of the sandbox is running. Exit 1 if its Elasticsearch is not."""
    from docbarge.sandbox import cluster

    _name_dead_daemons()
    _show(node := cluster.running(), cluster.running_hadoop(), as_json)
    return 0 if node else 1


@command.command()
@options.json_output
def env(as_json: bool) -> None:
    """Print the sandbox's address and password, and Hadoop's variables, as shell exports.

    \b
      eval "$(docbarge cluster env)"
    """
    from docbarge.sandbox import cluster

    _name_dead_daemons()
    node, hadoop = cluster.running(), cluster.running_hadoop()
    if not (node or hadoop):
        raise DocbargeError("the sandbox is not running. Start it with `docbarge cluster start`.")
    variables = cluster.environment(node) if node else {}
    variables |= cluster.hadoop_environment(hadoop) if hadoop else {}
    if as_json:
        return show_json(variables)
    if node:
        # Settings that are left over from another cluster would win over the password, or send it to a proxy.
        click.echo("unset DOCBARGE_ES_API_KEY DOCBARGE_ES_CA_CERT DOCBARGE_ES_FINGERPRINT DOCBARGE_ES_PROXY")
    return click.echo("\n".join(f"export {name}={shlex.quote(value)}" for name, value in variables.items()))


@command.command()
@click.option(
    "--purge", is_flag=True, help="Also delete its indices and its HDFS. Local record folders stay."
)
@click.option("--hadoop", is_flag=True, help="Stop only HDFS and YARN.")
@options.json_output
def stop(purge: bool, hadoop: bool, as_json: bool) -> None:
    """Stop the sandbox. Its indices and its HDFS are kept."""
    from docbarge.sandbox import cluster

    was_running = cluster.stop(reporter=reporter(), purge=purge, only_hadoop=hadoop)
    abandoned = _name_abandoned() if purge else []
    if as_json:
        listed = {"abandoned": abandoned} if purge else {}
        return show_json({"was_running": was_running, "purged": purge, **listed})
    what = "The sandbox's Hadoop" if hadoop else "The sandbox"
    said = f"{what} has stopped." if was_running else f"{what} was not running."
    return show([f"{said} Its data is deleted." if purge else said])


@command.command()
@click.argument("name")
@options.json_output
def discard(name: str, as_json: bool) -> None:
    """Stop and delete a sandbox of root's whose data folder is gone. `cluster status` gives its NAME."""
    from docbarge.sandbox import cluster

    folder = cluster.discard(name, reporter())
    return show_json({"deleted": str(folder)}) if as_json else show([f"{folder} is deleted."])


def _name_abandoned() -> list[dict[str, str | None]]:
    """Tells the user of each abandoned sandbox, and returns them for the JSON output."""
    from docbarge.sandbox import cluster

    for one in (found := cluster.abandoned()):
        why = f"{one.home} is gone or has been replaced" if one.home else "is unknown"
        advice = f"If you no longer want them, run `docbarge cluster discard {one.name}`."
        show([f"{one.folder} holds the indices of a sandbox whose data folder {why}. {advice}"], err=True)
    return [
        {"name": one.name, "folder": str(one.folder), "home": str(one.home) if one.home else None}
        for one in found
    ]


def _name_dead_daemons() -> None:
    from docbarge.sandbox import cluster

    if dead := ", ".join(cluster.dead_nodes()):
        show([f"Part of Elasticsearch has died: {dead}. `docbarge cluster start` restarts it."], err=True)
    if dead := ", ".join(cluster.dead_hadoop_daemons()):
        show([f"Part of Hadoop has died: {dead}. `docbarge cluster start --hadoop` restarts it."], err=True)


def _show(node: "Node | None", hadoop: "Hadoop | None", as_json: bool) -> None:
    abandoned = _name_abandoned()
    if as_json:
        facts = _facts(node, ("url", "version", "pid", "folder", "log")) if node else {}
        about_hadoop = _facts(hadoop, vars(hadoop)) if hadoop else None
        nodes = [_facts(member, vars(member)) for member in node.members] if node else []
        return show_json(
            {"running": bool(node), **facts, "nodes": nodes, "hadoop": about_hadoop, "abandoned": abandoned}
        )
    if not (node or hadoop):
        return show(["The sandbox is not running. `docbarge cluster start` starts it."])
    lines = ["Elasticsearch is not running. `docbarge cluster start` starts it."]
    if node:
        lines = []
        for member in node.members:
            lines += [
                f"Elasticsearch {node.version} is running at {member.url} (process {member.pid}).",
                f"  log: {member.log}",
            ]
    if hadoop:
        lines += [
            f"Hadoop {hadoop.version} is running at {hadoop.hdfs_uri}.",
            f"  HDFS: {hadoop.webhdfs_url}",
            f"  YARN: {hadoop.yarn_url}",
            f"  their password, with any user name: in {hadoop.password_file}",
            f"  containers' logs: {hadoop.logs}",
            '  `eval "$(docbarge cluster env)"` points this shell at it.',
        ]
    return show([*lines, "  `docbarge cluster stop` stops it."])


def _facts(subject: object, names: Iterable[str]) -> dict[str, int | str]:
    values = {name: getattr(subject, name) for name in names}
    return {name: value if isinstance(value, int) else str(value) for name, value in values.items()}
