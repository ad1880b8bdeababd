"""Free ports on loopback."""

import random
import socket
from collections.abc import Iterable

LOOPBACK = "127.0.0.1"

# This is below the ephemeral range, where an outgoing connection could take a stopped daemon's port.
_RANGE = range(20000, 32768)


def free_port(preferred: int | None = None) -> int:
    """A port that is free now. Another program may still take it before the daemon does."""
    candidates = random.SystemRandom().sample(_RANGE, 100)
    for port in [preferred, *candidates] if preferred else candidates:
        with socket.socket() as probe:
            # The daemons set this too, so the last run's closed connections do not make the port look busy.
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                probe.bind((LOOPBACK, port))
            except OSError:
                continue
            return port
    raise OSError(f"no port is free on {LOOPBACK}")


def free_ports(preferred: Iterable[int | None]) -> list[int]:
    """Returns a distinct free port for each entry, using the preferred port if it is free."""
    ports: list[int] = []
    for wanted in preferred:
        port = free_port(wanted)
        while port in ports:
            port = free_port()
        ports.append(port)
    return ports
