"""Lending this user's rights to a job's tasks, which hold no Kerberos ticket."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from docbarge.errors import DocbargeError
from docbarge.storage.hdfs.client import Client
from docbarge.storage.hdfs.namenodes import Namenodes
from docbarge.storage.hdfs.transport import HdfsIdentity

RENEW_SECONDS = 3600.0  # a token lapses after a day by default


@contextmanager
def lent_identity(namenodes: Namenodes) -> Iterator[HdfsIdentity]:
    """Ask after the namenodes have answered once: only then is it known whether they want Kerberos."""
    if not namenodes.is_secured:
        yield HdfsIdentity.own("")
        return
    token = namenodes.do(f"get a delegation token from {namenodes.uri}", Client.new_token)
    ended = threading.Event()

    def keep_alive() -> None:
        while not ended.wait(RENEW_SECONDS):
            with suppress(DocbargeError):  # the next try may work; if none does, the tasks say so
                namenodes.do("renew the delegation token", lambda client: client.renew(token))

    threading.Thread(target=keep_alive, daemon=True).start()
    try:
        yield HdfsIdentity.own(token)
    finally:
        ended.set()
        namenodes.tidy(lambda client: client.cancel(token))
