"""Starting, finding and stopping the sandbox.

Every search imports this module, so modules that are needed only for starting are imported lazily.
"""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path

from docbarge.errors import DocbargeError, UsageError
from docbarge.home import data_folder, make_private
from docbarge.jvm.account import create_unprivileged, unprivileged
from docbarge.report import SILENT, Reporter
from docbarge.sandbox.abandoned import AbandonedSandbox, abandoned
from docbarge.sandbox.daemon import stop_all
from docbarge.sandbox.elasticsearch.nodes import (
    Node,
    NodeProcess,
    alive_slots,
    first_slots,
    outdated_slots,
    running_node,
    stopped_nodes,
    wanted_slots,
)
from docbarge.sandbox.hadoop import daemons
from docbarge.sandbox.hadoop.daemons import Hadoop
from docbarge.sandbox.paths import SandboxPaths, remove
from docbarge.sandbox.ports import LOOPBACK
from docbarge.sandbox.upgrade import take_over

__all__ = [
    "AbandonedSandbox",
    "Hadoop",
    "Node",
    "NodeProcess",
    "abandoned",
    "dead_hadoop_daemons",
    "dead_nodes",
    "discard",
    "ensure",
    "environment",
    "hadoop_environment",
    "is_own",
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
    """Starts the stopped nodes of the sandbox in the data folder `home`, and returns it ready for requests.

    `settings` are added to elasticsearch.yml, and `files` to the folder that contains it. `heap` is a size
    such as `1g`. These three apply to this start only, and do not change a node that is already running.
    `nodes`, the number of nodes, is remembered and can only grow.
    """
    with _ready_to_start(home, reporter) as sandbox:
        if node := _fully_running(sandbox, nodes, reporter):
            return node
        make_private(sandbox.home)
        with _locked(sandbox, reporter):
            return _fully_running(sandbox, nodes, reporter) or _start(
                sandbox, nodes, reporter, settings, files, heap
            )


def ensure(home: Path | None = None, reporter: Reporter = SILENT) -> Node:
    """Like `start`, but does not restart dead nodes as long as a majority of the nodes is running."""
    with _sandbox_of(home) as sandbox:
        node = None if sandbox.needs_upgrade else _answering(sandbox, reporter)
    return node or start(home, reporter)


def start_hadoop(home: Path | None = None, reporter: Reporter = SILENT) -> Hadoop:
    """Starts any HDFS or YARN daemon of the data folder `home` that is not running, and waits until ready."""
    from docbarge.sandbox.hadoop.start import start_daemons

    with _ready_to_start(home, reporter) as sandbox:
        make_private(sandbox.home)
        with _locked(sandbox, reporter):
            return start_daemons(sandbox, reporter)


def start_all(
    home: Path | None = None, reporter: Reporter = SILENT, *, nodes: int | None = None
) -> tuple[Node, Hadoop]:
    """Do `start` and `start_hadoop` at the same time."""
    from docbarge.sandbox.hadoop.start import start_daemons

    with _ready_to_start(home, reporter) as sandbox:

        def node() -> Node:
            return _fully_running(sandbox, nodes, reporter) or _start(sandbox, nodes, reporter)

        wanted_slots(sandbox, nodes)  # reject an invalid node count before anything starts
        make_private(sandbox.home)
        with _locked(sandbox, reporter):
            hadoop = start_daemons(sandbox, reporter, meanwhile=node)
            return node(), hadoop


def running(home: Path | None = None) -> Node | None:
    """Returns the sandbox if a majority of its nodes has finished starting and is alive. Sends no request."""
    with _sandbox_of(home) as sandbox:
        return running_node(sandbox.as_last_run())


def is_own(urls: Collection[str]) -> bool:
    """Whether these addresses are those of this user's running sandbox."""
    node = running()
    return node is not None and not set(node.urls).isdisjoint(urls)


def dead_nodes(home: Path | None = None) -> list[str]:
    """Returns the names of the nodes that have died while others are still running."""
    with _sandbox_of(home) as sandbox:
        return stopped_nodes(sandbox.as_last_run())


def running_hadoop(home: Path | None = None) -> Hadoop | None:
    """HDFS and YARN, if they have finished starting and all their daemons are alive. Makes no request."""
    with _sandbox_of(home) as sandbox:
        return daemons.running(sandbox)


def dead_hadoop_daemons(home: Path | None = None) -> list[str]:
    """Returns the names of the Hadoop daemons that have died while others are still running."""
    with _sandbox_of(home) as sandbox:
        return daemons.dead_daemons(sandbox)


def stop(
    home: Path | None = None, reporter: Reporter = SILENT, *, purge: bool = False, only_hadoop: bool = False
) -> bool:
    """Stops everything, or only HDFS and YARN, and returns whether anything was running.

    `purge` also deletes the indices, the HDFS data and the password.
    """
    if purge and only_hadoop:
        raise UsageError("--purge deletes the indices too, so it does not go with --hadoop.")
    with _sandbox_of(home) as sandbox, _locked_if_present(sandbox, reporter):
        was_running = _stop(sandbox, reporter, only_hadoop=only_hadoop)
        if purge:
            sandbox.purge()
        return was_running


def discard(name: str, reporter: Reporter = SILENT) -> Path:
    """Stops and deletes one of the sandboxes that `abandoned` lists, and returns the folder that it had."""
    found = _abandoned(name)
    with ExitStack() as held:
        if found.home and (sandbox := SandboxPaths(found.home, unprivileged())).files == found.folder:
            held.enter_context(_locked_if_present(sandbox, reporter))
            _abandoned(name)  # a start may have taken the folder while this waited
            _stop(sandbox, reporter)
        remove(found.folder)
    return found.folder


def environment(node: Node) -> dict[str, str]:
    """The variables that point docbarge at the nodes."""
    return {
        "DOCBARGE_ES_URL": ",".join(node.urls),
        "DOCBARGE_ES_USER": node.user,
        "DOCBARGE_ES_PASSWORD": node.password,
    }


def hadoop_environment(hadoop: Hadoop) -> dict[str, str]:
    """Returns the variables that point Hadoop's clients at the sandbox, with its commands first on PATH."""
    commands = str(hadoop.home / "bin")
    others = [folder for folder in os.get_exec_path() if folder != commands]
    own = os.environ.get("SPARK_SUBMIT_OPTS", "").replace(hadoop.spark_options, "")
    return {
        "HADOOP_CONF_DIR": str(hadoop.conf_dir),
        "HADOOP_HOME": str(hadoop.home),
        "JAVA_HOME": str(hadoop.java_home),
        "PATH": os.pathsep.join([commands, *others]),
        # Hadoop's own commands need none of these, but spark-submit does.
        "KRB5KEYTAB": str(hadoop.keytab),
        "KRB5PRINCIPAL": hadoop.principal,
        "SPARK_LOCAL_IP": LOOPBACK,
        "SPARK_SUBMIT_OPTS": f"{own} {hadoop.spark_options}".strip(),
    }


@contextmanager
def _sandbox_of(home: Path | None) -> Iterator[SandboxPaths]:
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


@contextmanager
def _ready_to_start(home: Path | None, reporter: Reporter) -> Iterator[SandboxPaths]:
    create_unprivileged()
    with _sandbox_of(home) as sandbox:
        if sandbox.needs_upgrade:
            make_private(sandbox.home)
            with _locked(sandbox, reporter):
                take_over(sandbox, reporter)
        yield sandbox


def _locked(sandbox: SandboxPaths, reporter: Reporter) -> AbstractContextManager[None]:
    from docbarge.jvm.locking import exclusive

    return exclusive(sandbox.lock, reporter, "Waiting for another docbarge to start or stop the sandbox")


def _locked_if_present(sandbox: SandboxPaths, reporter: Reporter) -> AbstractContextManager[None]:
    """A node can outlive its data folder, and stopping it should not bring the folder back."""
    return _locked(sandbox, reporter) if sandbox.home.is_dir() else nullcontext()


def _stop(sandbox: SandboxPaths, reporter: Reporter, *, only_hadoop: bool = False) -> bool:
    with reporter.step("Stopping the sandbox"):
        had_hadoop = daemons.stop(last := sandbox.as_last_run())
        return had_hadoop | (not only_hadoop and stop_all([slot.daemon for slot in first_slots(last)]))


def _abandoned(name: str) -> AbandonedSandbox:
    if found := next((one for one in abandoned() if one.name == name), None):
        return found
    raise UsageError(
        f"there is no abandoned sandbox named '{name}'. As root, `docbarge cluster status` lists them. "
        "`docbarge cluster stop --purge` deletes the sandbox of a data folder that exists."
    )


def _answering(sandbox: SandboxPaths, reporter: Reporter) -> Node | None:
    from docbarge.sandbox.elasticsearch.health import await_answer

    while not outdated_slots(sandbox) and (node := running_node(sandbox)):
        if await_answer(node, lambda: running_node(sandbox) == node, reporter):
            return node
    return None


def _fully_running(sandbox: SandboxPaths, count: int | None, reporter: Reporter) -> Node | None:
    wanted = wanted_slots(sandbox, count)
    node = _answering(sandbox, reporter) if len(alive_slots(wanted)) == len(wanted) else None
    return node if node and len(node.members) == len(wanted) else None


def _start(
    sandbox: SandboxPaths,
    count: int | None,
    reporter: Reporter,
    settings: Mapping[str, str] | None = None,
    files: Mapping[str, bytes] | None = None,
    heap: str | None = None,
) -> Node:
    from docbarge.sandbox.elasticsearch.start import start_nodes

    return start_nodes(wanted_slots(sandbox, count), reporter, settings or {}, files or {}, heap)
