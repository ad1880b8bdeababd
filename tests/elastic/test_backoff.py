"""How long a request is retried. The clock moves only by the waits."""

from types import SimpleNamespace

import pytest

from docbarge.elastic.faults import ErrorReply
from docbarge.elastic.server import Backoff, Busy, Server
from docbarge.elastic.target import Target
from docbarge.errors import DocbargeError

OVERLOADED = Busy("queue is full", ErrorReply(429))
BAD_GATEWAY = Busy("HTTP 502", ErrorReply(502))
REFUSED = Busy("Connection refused")


@pytest.fixture
def give_up(monkeypatch):
    """Fails one request until the back-off raises. Gives the error, the number of tries and the waits."""

    def run(busy, *, answered, nodes=1, **options):
        waits = []
        monkeypatch.setattr("docbarge.elastic.server.time", SimpleNamespace(monotonic=lambda: sum(waits)))
        server = Server(Target(tuple(f"http://node{number}" for number in range(nodes))), **options)
        server.answered = answered
        backoff, tries = Backoff(server, SimpleNamespace(wait=waits.append)), 0
        with pytest.raises(DocbargeError) as raised:
            for tries in range(1, 1000):  # noqa: B007
                backoff.wait(busy)
        return str(raised.value), tries, waits

    return run


def test_waits_grow_to_ten_seconds_and_end_after_five_minutes(give_up):
    error, _, waits = give_up(OVERLOADED, answered=True)
    assert "kept failing" in error
    assert waits[0] <= 0.1
    assert all(5 <= wait <= 10 for wait in waits[20:])
    assert 300 <= sum(waits) < 310


def test_a_wrong_address_fails_at_once_after_each_node_has_been_tried(give_up):
    error, tries, waits = give_up(REFUSED, answered=False, nodes=3)
    assert (error.startswith("cannot reach"), tries, waits) == (True, 3, [])


def test_a_server_that_has_answered_is_waited_for(give_up):
    assert sum(give_up(REFUSED, answered=True)[2]) >= 300


def test_a_task_waits_for_a_server_that_it_has_never_reached(give_up):
    assert 60 <= sum(give_up(REFUSED, answered=False, first_retry_seconds=60)[2]) < 70


def test_a_gateway_with_no_server_behind_it_gets_ten_seconds(give_up):
    assert 10 <= sum(give_up(BAD_GATEWAY, answered=False)[2]) < 20


@pytest.mark.parametrize(("busy", "at_once"), [(BAD_GATEWAY, 2), (OVERLOADED, 0)])
def test_other_nodes_are_tried_at_once_unless_the_cluster_is_overloaded(give_up, busy, at_once):
    _, tries, waits = give_up(busy, answered=True, nodes=3)
    assert tries - 1 - len(waits) == at_once


@pytest.mark.parametrize(
    ("reply", "is_transient", "is_too_large"),
    [
        (ErrorReply(429, "es_rejected_execution_exception", "max_coordinating_bytes=2000"), True, False),
        (ErrorReply(429, "es_rejected_execution_exception", "max_coordinating_bytes=500"), True, True),
        (ErrorReply(429, "cluster_block_exception", "disk usage exceeded"), False, False),
        (ErrorReply(503, "cluster_block_exception", "no master"), True, False),
        (ErrorReply(413), False, True),
        (ErrorReply(400, "document_parsing_exception"), False, False),
    ],
)
def test_which_replies_are_worth_another_try(reply, is_transient, is_too_large):
    assert (reply.is_transient, reply.is_too_large(1000)) == (is_transient, is_too_large)
