"""Starting, finding and stopping the sandbox.

Every search comes through here, so what only a start needs is imported by the function that needs it.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from docbarge.errors import DocbargeError
from docbarge.home import data_folder, make_private
from docbarge.report import SILENT, Reporter
from docbarge.sandbox import seats
from docbarge.sandbox.daemon import stop_all
from docbarge.sandbox.hadoop import record, stopping
from docbarge.sandbox.hadoop.record import Hadoop
from docbarge.sandbox.node import Node, NodeProcess
from docbarge.sandbox.site import SandboxPaths

__all__ = [
    "Hadoop",
    "Node",
    "NodeProcess",
    "dead_hadoop_daemons",
    "dead_nodes",
    "ensure",
    "environment",
    "hadoop_environment",
    "running",
    "running_hadoop",
    "start",
    "start_all",
    "start_hadoop",
    "stop",
]


def start(
    home: Path | None = None,
    reporter: Reporter = SILENT,
    *,
    settings: Mapping[str, str] | None = None,
    files: Mapping[str, bytes] | None = None,
    heap: str | None = None,
    nodes: int | None = None,
) -> Node:
    """The sandbox of the data folder `home`, ready for requests. Starts any node that is not running.

    `settings` are added to elasticsearch.yml and `files` to the folder that holds it; `heap` is a size such
    as `1g`. The three last for one start, and do not change a node that is running. `nodes` is remembered,
    and can only grow.
    """
    with _site(home) as site:
        if node := _whole(site, nodes, reporter):
            return node
        make_private(site.home)
        with _turn(site, reporter):
            return _whole(site, nodes, reporter) or _start(site, nodes, reporter, settings, files, heap)


def ensure(home: Path | None = None, reporter: Reporter = SILENT) -> Node:
    """As `start`, but while most of the nodes run, it leaves the dead ones dead."""
    with _site(home) as site:
        node = _answering(site, reporter)
    return node or start(home, reporter)


def start_hadoop(home: Path | None = None, reporter: Reporter = SILENT) -> Hadoop:
    """The HDFS and YARN of the data folder `home`, ready for jobs. Starts any daemon that is not running."""
    from docbarge.sandbox.hadoop import starting

    with _site(home) as site:
        make_private(site.home)
        with _turn(site, reporter):
            return starting.start(site, reporter)


def start_all(
    home: Path | None = None, reporter: Reporter = SILENT, *, nodes: int | None = None
) -> tuple[Node, Hadoop]:
    """Do `start` and `start_hadoop` at the same time."""
    from docbarge.sandbox.hadoop import starting

    with _site(home) as site:

        def node() -> Node:
            return _whole(site, nodes, reporter) or _start(site, nodes, reporter)

        seats.wanted(site, nodes)  # a count that is refused should start nothing
        make_private(site.home)
        with _turn(site, reporter):
            hadoop = starting.start(site, reporter, meanwhile=node)
            return node(), hadoop


def running(home: Path | None = None) -> Node | None:
    """The sandbox, if most of its nodes have finished starting and are alive. Makes no request."""
    with _site(home) as site:
        return seats.running(site)


def dead_nodes(home: Path | None = None) -> list[str]:
    """Names those of the nodes that have died while others run on."""
    with _site(home) as site:
        return seats.dead_nodes(site)


def running_hadoop(home: Path | None = None) -> Hadoop | None:
    """HDFS and YARN, if they have finished starting and all their daemons are alive. Makes no request."""
    with _site(home) as site:
        return record.running(site)


def dead_hadoop_daemons(home: Path | None = None) -> list[str]:
    """Names those of Hadoop's daemons that have died while others run on."""
    with _site(home) as site:
        return record.dead_daemons(site)


def stop(home: Path | None = None, reporter: Reporter = SILENT, *, purge: bool = False) -> bool:
    """Stop everything, and say whether anything ran. `purge` also deletes indices, HDFS and password."""
    # A node can outlive its data folder, and stopping it should not bring the folder back.
    with _site(home) as site, _turn(site, reporter) if site.home.is_dir() else nullcontext():
        with reporter.step("Stopping the sandbox"):
            was_running = any([stopping.stop(site), stop_all([seat.daemon for seat in seats.first(site)])])
        if purge:
            site.purge()
        return was_running


def environment(node: Node) -> dict[str, str]:
    """The variables that point docbarge at the nodes."""
    return {
        "DOCBARGE_ES_URL": ",".join(node.urls),
        "DOCBARGE_ES_USER": node.user,
        "DOCBARGE_ES_PASSWORD": node.password,
    }


def hadoop_environment(hadoop: Hadoop) -> dict[str, str]:
    """The variables that point Hadoop's clients at the sandbox. PATH is the caller's, after the commands."""
    commands = str(hadoop.home / "bin")
    others = [folder for folder in os.get_exec_path() if folder != commands]
    return {
        "HADOOP_CONF_DIR": str(hadoop.conf_dir),
        "HADOOP_HOME": str(hadoop.home),
        "JAVA_HOME": str(hadoop.java_home),
        "PATH": os.pathsep.join([commands, *others]),
    }


@contextmanager
def _site(home: Path | None) -> Iterator[SandboxPaths]:
    home = home or data_folder()
    try:
        yield SandboxPaths.of(home)
    except BrokenPipeError:
        raise  # from the reporter, and no fault of the sandbox
    except OSError as error:
        raise DocbargeError(
            f"cannot use the sandbox of {home}: {error}. "
            "Check the permissions and the free space there, or set DOCBARGE_HOME to another folder."
        ) from error


def _turn(site: SandboxPaths, reporter: Reporter) -> AbstractContextManager[None]:
    from docbarge.jvm.locking import exclusive

    return exclusive(site.lock, reporter, "Waiting for another docbarge to start or stop the sandbox")


def _answering(site: SandboxPaths, reporter: Reporter) -> Node | None:
    from docbarge.sandbox.health import await_answer

    while node := seats.running(site):
        if await_answer(node, lambda: seats.running(site) == node, reporter):
            return node
    return None


def _whole(site: SandboxPaths, count: int | None, reporter: Reporter) -> Node | None:
    wanted = seats.wanted(site, count)
    node = _answering(site, reporter) if len(seats.alive(wanted)) == len(wanted) else None
    return node if node and len(node.members) == len(wanted) else None


def _start(
    site: SandboxPaths,
    count: int | None,
    reporter: Reporter,
    settings: Mapping[str, str] | None = None,
    files: Mapping[str, bytes] | None = None,
    heap: str | None = None,
) -> Node:
    from docbarge.sandbox import starting

    return starting.start(seats.wanted(site, count), reporter, settings or {}, files or {}, heap)
