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
from docbarge.sandbox.hadoop import record, stopping
from docbarge.sandbox.hadoop.record import Hadoop
from docbarge.sandbox.node import LastStart, Node
from docbarge.sandbox.site import Site, make_passable

__all__ = [
    "Hadoop",
    "Node",
    "dead_hadoop_daemons",
    "environment",
    "hadoop_environment",
    "running",
    "running_hadoop",
    "start",
    "start_all",
    "start_hadoop",
    "stop",
]

_USER = "docbarge"
_DAEMON = "elasticsearch"
_RECORD = "elasticsearch.json"
_PASSWORD = "password"


def start(
    home: Path | None = None,
    reporter: Reporter = SILENT,
    *,
    settings: Mapping[str, str] | None = None,
    files: Mapping[str, bytes] | None = None,
    heap: str | None = None,
) -> Node:
    """The node of the data folder `home`, started if need be, and ready for requests.

    `settings` are added to elasticsearch.yml and `files` to the folder that holds it; `heap` is a size such
    as `1g`. The three last for one start, and do not change a node that is running.
    """
    with _site(home) as site:
        if node := _answering(site, reporter):
            return node
        make_private(site.home)
        with _turn(site, reporter):
            return _answering(site, reporter) or _start(site, reporter, settings or {}, files or {}, heap)


def start_hadoop(home: Path | None = None, reporter: Reporter = SILENT) -> Hadoop:
    """The HDFS and YARN of the data folder `home`, ready for jobs. Starts any daemon that is not running."""
    from docbarge.sandbox.hadoop import starting

    with _site(home) as site:
        make_private(site.home)
        with _turn(site, reporter):
            return starting.start(site, reporter)


def start_all(home: Path | None = None, reporter: Reporter = SILENT) -> tuple[Node, Hadoop]:
    """Do `start` and `start_hadoop` at the same time."""
    from docbarge.sandbox.hadoop import starting

    with _site(home) as site:

        def node() -> Node:
            return _answering(site, reporter) or _start(site, reporter, {}, {}, None)

        make_private(site.home)
        with _turn(site, reporter):
            hadoop = starting.start(site, reporter, meanwhile=node)
            return node(), hadoop


def running(home: Path | None = None) -> Node | None:
    """The node, if it has finished starting and its process is alive. Makes no request."""
    with _site(home) as site:
        return _running(site)


def running_hadoop(home: Path | None = None) -> Hadoop | None:
    """HDFS and YARN, if they have finished starting and all their daemons are alive. Makes no request."""
    with _site(home) as site:
        return record.running(site)


def dead_hadoop_daemons(home: Path | None = None) -> list[str]:
    """Names those of Hadoop's daemons that have died while others run on."""
    with _site(home) as site:
        return record.casualties(site)


def stop(home: Path | None = None, reporter: Reporter = SILENT, *, purge: bool = False) -> bool:
    """Stop everything, and say whether anything ran. `purge` also deletes indices, HDFS and password."""
    # A node can outlive its data folder, and stopping it should not bring the folder back.
    with _site(home) as site, _turn(site, reporter) if site.home.is_dir() else nullcontext():
        daemon = site.daemon(_DAEMON)
        with reporter.step("Stopping the sandbox"):
            was_running = any([stopping.stop(site), daemon.stop()])
        if purge:
            site.purge()
        return was_running


def environment(node: Node) -> dict[str, str]:
    """The variables that point docbarge at the node."""
    return {"DOCBARGE_ES_URL": node.url, "DOCBARGE_ES_USER": node.user, "DOCBARGE_ES_PASSWORD": node.password}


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
def _site(home: Path | None) -> Iterator[Site]:
    home = home or data_folder()
    try:
        yield Site.of(home)
    except BrokenPipeError:
        raise  # from the reporter, and no fault of the sandbox
    except OSError as error:
        raise DocbargeError(
            f"cannot use the sandbox of {home}: {error}. "
            "Check the permissions and the free space there, or set DOCBARGE_HOME to another folder."
        ) from error


def _turn(site: Site, reporter: Reporter) -> AbstractContextManager[None]:
    from docbarge.jvm.locking import exclusive

    return exclusive(site.lock, reporter, "Waiting for another docbarge to start or stop the sandbox")


def _node(site: Site, started: LastStart) -> Node:
    folder = site.daemon(_DAEMON).folder
    log = folder / "logs" / "elasticsearch.log"
    return Node(started.url, _USER, site.token(_PASSWORD), started.process.pid, folder, log, started.version)


def _running(site: Site) -> Node | None:
    started = LastStart.read(site.state / _RECORD)
    return _node(site, started) if started and site.daemon(_DAEMON).is_running(started.process) else None


def _answering(site: Site, reporter: Reporter) -> Node | None:
    from docbarge.sandbox.health import await_answer

    node = _running(site)
    return node if node and await_answer(node, lambda: _running(site) == node, reporter) else None


def _start(
    site: Site, reporter: Reporter, settings: Mapping[str, str], files: Mapping[str, bytes], heap: str | None
) -> Node:
    from docbarge.jvm.java import find_java
    from docbarge.sandbox import configure, health, launch, obtain

    heap_mb = configure.heap_mb(heap)
    java = find_java(site.account)
    daemon = site.daemon(_DAEMON)
    # Any process here has no record: its start was killed, or its data folder deleted.
    daemon.stop(grace=5)
    site.prepare(reporter)
    obtain.install(make_passable(daemon.folder) / "server", java, reporter)
    configuration = configure.Configuration(_USER, site.token(_PASSWORD), heap_mb, settings, files)
    if previous := LastStart.read(site.state / _RECORD):
        previous.process.await_exit()
    try:
        with reporter.step("Starting Elasticsearch"):
            process, port = launch.launch(daemon, java, configuration, previous.port if previous else None)
            started = LastStart(process, configuration.url(port), port, obtain.SERVER.version)
            node = _node(site, started)
            if health.await_answer(node, lambda: daemon.is_running(process), SILENT):
                health.await_indices(node, lambda: daemon.is_running(process), reporter)
            if not daemon.is_running(process):
                raise DocbargeError(
                    f"the sandbox's node stopped just after starting. See {node.log}, "
                    "mend the cause and run `docbarge cluster start` again."
                )
            started.write(site.state / _RECORD)
    except BaseException:
        # No grace, so that Ctrl-C returns at once. No one has written to this node yet.
        daemon.stop(grace=0)
        raise
    return node
