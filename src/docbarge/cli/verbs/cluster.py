import shlex
from typing import TYPE_CHECKING

import click

from docbarge.cli import options
from docbarge.cli.output import show, show_json
from docbarge.cli.progress import reporter
from docbarge.errors import DocbargeError

if TYPE_CHECKING:
    from docbarge.sandbox.cluster import Node


@click.group("cluster")
def command() -> None:
    """Run the sandbox: a private Elasticsearch on this machine."""


@command.command()
@options.json_output
def start(as_json: bool) -> None:
    """Start the sandbox, unless it is running. The first start downloads Elasticsearch."""
    from docbarge.sandbox import cluster

    _show(cluster.start(reporter=reporter()), as_json)


@command.command()
@options.json_output
def status(as_json: bool) -> int:
    """Say whether the sandbox is running. Exit 1 if it is not."""
    from docbarge.sandbox import cluster

    _show(node := cluster.running(), as_json)
    return 0 if node else 1


@command.command()
@options.json_output
def env(as_json: bool) -> None:
    """Print the sandbox's address and password as shell exports.

    \b
      eval "$(docbarge cluster env)"
    """
    from docbarge.sandbox import cluster

    if (node := cluster.running()) is None:
        raise DocbargeError("the sandbox is not running. Start it with `docbarge cluster start`.")
    variables = cluster.environment(node)
    if as_json:
        return show_json(variables)
    # A key that is left over from another cluster would win over the password.
    click.echo("unset DOCBARGE_ES_API_KEY DOCBARGE_ES_CA_CERT")
    return click.echo("\n".join(f"export {name}={shlex.quote(value)}" for name, value in variables.items()))


@command.command()
@click.option("--purge", is_flag=True, help="Also delete its indices. Record folders stay.")
@options.json_output
def stop(purge: bool, as_json: bool) -> None:
    """Stop the sandbox. Its indices are kept."""
    from docbarge.sandbox import cluster

    was_running = cluster.stop(reporter=reporter(), purge=purge)
    if as_json:
        return show_json({"was_running": was_running, "purged": purge})
    said = "The sandbox has stopped." if was_running else "The sandbox was not running."
    return show([said + " Its data is deleted." * purge])


def _show(node: "Node | None", as_json: bool) -> None:
    if as_json:
        public = ("url", "version", "pid", "folder", "log") if node else ()
        facts = {name: getattr(node, name) for name in public}
        show_json(
            {"running": bool(node)} | {k: v if isinstance(v, int) else str(v) for k, v in facts.items()}
        )
    elif node:
        show([f"Elasticsearch {node.version} is running at {node.url} (process {node.pid})."])
        show([f"  log: {node.log}", "  `docbarge cluster stop` stops it."])
    else:
        show(["The sandbox is not running. `docbarge cluster start` starts it."])
