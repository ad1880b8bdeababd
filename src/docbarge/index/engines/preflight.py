"""Checks that run before a job is submitted, because a job fails slowly and explains its failures poorly."""

import os

from docbarge.elastic.destination import Destination
from docbarge.elastic.faults import Denied, ServerError
from docbarge.elastic.server import Server
from docbarge.elastic.target import Target
from docbarge.errors import UsageError
from docbarge.index.gate import Gate


def check_privileges(server: Server, index: str, *, connector: bool = False) -> None:
    """Raises if the user cannot write to the index. `connector` also checks elasticsearch-hadoop's needs."""
    wanted = {
        "index": [{"names": [index], "privileges": ["index"]}],
        "cluster": ["monitor"] if connector else [],
    }
    try:
        reply = server.request("POST", "/_security/user/_has_privileges", wanted)
    except ServerError as error:
        if isinstance(error, Denied) and error.fault.status == 401:
            raise
        return  # it is OpenSearch, or has no security, or a proxy hides that
    lacks = f"a privilege is missing on {server.target.address}"
    if not reply["index"][index]["index"]:
        raise UsageError(f"{lacks}: the user cannot write to {index}. Add `write` to the role.")
    if not reply["has_all_requested"]:
        raise UsageError(
            f"{lacks}: elasticsearch-hadoop needs the cluster privilege `monitor`. "
            "Add it to the role, or use -r hadoop or -r local."
        )


def prepare_by_hand(
    url: str | None, destination: Destination, *, connector: bool = False
) -> tuple[Server, Gate]:
    """Checks privileges and creates the index for a job that is submitted without docbarge's driver.

    The server must be named explicitly: this never falls back to the sandbox.
    """
    from docbarge.index.restricted import check_choice, ensure_with_choice  # a task lacks what this imports

    if not (url := url or os.environ.get("DOCBARGE_ES_URL")):
        raise UsageError("no server is named. Set DOCBARGE_ES_URL or --es-url.")
    server = Server(Target.from_environment(url))
    check_privileges(server, destination.index, connector=connector)
    check_choice(server, destination)
    return server, Gate.of(ensure_with_choice(server, destination, 0))
