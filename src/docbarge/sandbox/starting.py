"""Starting those of the nodes that are not running."""

from collections.abc import Mapping
from dataclasses import replace

from docbarge.errors import DocbargeError
from docbarge.jvm.java import find_java
from docbarge.report import SILENT, Reporter
from docbarge.sandbox import configure, health, launch, obtain
from docbarge.sandbox.daemon import stop_all
from docbarge.sandbox.node import LastStart, Node
from docbarge.sandbox.seats import USER, NodeSlot, alive, describe, first
from docbarge.sandbox.site import make_passable


def start(
    seats: list[NodeSlot],
    reporter: Reporter,
    settings: Mapping[str, str],
    files: Mapping[str, bytes],
    heap: str | None,
) -> Node:
    """The caller holds the sandbox's lock."""
    site = seats[0].site
    heap_mb = configure.heap_mb(heap, len(seats))
    java = find_java(site.account)
    survivors = _survivors(seats, reporter)
    absent = [seat for seat in seats if seat not in survivors]
    # Any other process has no record: its start was killed, or its data folder deleted.
    stop_all([seat.daemon for seat in first(site) if seat not in survivors], grace=5)
    site.prepare(reporter)
    for seat in absent:
        obtain.install(make_passable(seat.daemon.folder) / "server", java, reporter)
        if previous := LastStart.read(seat.record):
            previous.process.await_exit()
    configuration = configure.Configuration(USER, site.token("password"), heap_mb, settings, files)
    if len(seats) > 1:
        peers = tuple(started.transport for started in survivors.values())
        # Only while no other node has data, or a first node that lost its own would found a second cluster.
        founder = "" if any(seat.has_data() for seat in seats[1:]) else seats[0].name
        configuration = replace(configuration, discovery=configure.Discovery(peers, founder))
    try:
        with reporter.step("Starting Elasticsearch"):
            launched = launch.launch(absent, java, configuration)
            node = _await_ready(survivors | launched, reporter)
            for seat, started in launched.items():
                started.write(seat.record)
    except BaseException:
        # No grace, so that Ctrl-C returns at once. A node recovers from its translog.
        for seat in absent:
            seat.daemon.stop(grace=0)
        raise
    return node


def _survivors(seats: list[NodeSlot], reporter: Reporter) -> dict[NodeSlot, LastStart]:
    """The nodes that can go on running. One that was started alone takes no others in, so it is stopped."""
    found = alive(seats)
    if len(seats) > 1 and seats[0] in found and not found[seats[0]].transport:
        with reporter.step("Stopping the single node, to start it with the others"):
            seats[0].daemon.stop()
        del found[seats[0]]
    return found


def _await_ready(starts: Mapping[NodeSlot, LastStart], reporter: Reporter) -> Node:
    def dead() -> list[NodeSlot]:
        return [seat for seat, started in starts.items() if not seat.daemon.is_running(started.process)]

    node = describe(starts)
    if health.await_answer(node, lambda: not dead(), SILENT):
        if len(starts) > 1:
            health.await_members(node, lambda: not dead())
        health.await_indices(node, lambda: not dead(), reporter)
    if stopped := dead():
        raise DocbargeError(
            f"the sandbox's node stopped just after starting. See {stopped[0].log}, "
            "mend the cause and run `docbarge cluster start` again."
        )
    return node
