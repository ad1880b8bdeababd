"""Keeps each archive's last run in the index, where `status` finds it."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress

from docbarge.elastic.archive_list import note_run
from docbarge.elastic.faults import ServerError
from docbarge.elastic.indices import IndexedArchive
from docbarge.elastic.server import Server
from docbarge.errors import DocbargeError
from docbarge.model.runs import Run, RunOutcome
from docbarge.pipeline.connect import connect_briefly

_INTERRUPTED_SECONDS = 2


def keep_run(server: Server, index: str, root: str, run: Run) -> None:
    """The run's work is done, so it does not fail if this does."""
    try:
        note_run(server, index, lambda archive: archive.root == root, run)
    except DocbargeError as error:
        server.reporter.problem(f"`status` will not show this run: {error}")


def keep_start(server: Server, index: str, root: str, began: float, command: str) -> None:
    """Notes a run as unfinished, since one that is killed or loses the server can note nothing later."""
    keep_run(server, index, root, Run.since(began, command, RunOutcome.UNFINISHED))


@contextmanager
def meanwhile(request: Callable[[], object]) -> Iterator[None]:
    """Makes a request while the block runs, since it is mostly waiting for the server."""
    done = Future[object]()

    def make() -> None:
        try:
            done.set_result(request())
        except BaseException as error:
            done.set_exception(error)

    threading.Thread(target=make, daemon=True).start()
    try:
        yield
    except BaseException as error:
        wait([done], _INTERRUPTED_SECONDS if isinstance(error, KeyboardInterrupt) else None)
        raise
    done.result()


@contextmanager
def keeping_failure(
    began: float, command: str, url: str | None, index: str, is_its_archive: Callable[[IndexedArchive], bool]
) -> Iterator[None]:
    """If the block fails, notes that in the index, unless the server is the cause or cannot be reached.

    The block may fail before it has connected, as it does when a share is not mounted.
    """
    try:
        yield
    except (DocbargeError, OSError) as error:
        with suppress(DocbargeError, OSError):
            if not isinstance(error, ServerError) and (server := connect_briefly(url)):
                note_run(server, index, is_its_archive, Run.since(began, command, RunOutcome.FAILED))
        raise
