"""Runs an action on whichever namenode is active, and retries transient faults with back-off."""

import random
import re
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar
from urllib.parse import urlsplit

from docbarge.errors import DocbargeError
from docbarge.storage.hdfs.address import FileSystem
from docbarge.storage.hdfs.client import Client
from docbarge.storage.hdfs.faults import FaultKind, HdfsFault, not_webhdfs, origin
from docbarge.storage.hdfs.transport import HdfsIdentity, Transport

T = TypeVar("T")
_LONGEST_WAIT = 5.0
_EXCLUDED_SECONDS = 630
_NO_DATANODE = re.compile("Failed to find datanode|No active nodes contain")
# What reading an answer raises when it is not the JSON of WebHDFS.
_MALFORMED = (KeyError, TypeError, ValueError)


@dataclass(frozen=True)
class Timing:
    """Timeouts and intervals, in seconds."""

    connect: float = 5
    read: float = 60
    first_read: float = 15  # from a namenode that has not answered yet
    retry_seconds: float = 120  # for one action that keeps failing
    first_retry_seconds: float = 10  # the same, while the fault is more likely a configuration error
    cleanup: float = 1.5  # for cleaning up, which Ctrl-C waits for
    heartbeat: float = 5
    stale: float = 60


class Namenodes:
    """The namenodes of one file system, with failover between them. It is safe to share between threads."""

    def __init__(self, system: FileSystem, timing: Timing, identity: HdfsIdentity) -> None:
        self.system, self.identity = system, identity
        self.uri, self.timing = system.uri, timing
        self._urls = list(system.urls)  # the one that last worked comes first
        self._transport = Transport(system.kerberos, identity)
        self._worked = False
        self._silent: dict[str, float] = {}  # when each datanode last failed to answer, by its IP address

    def __reduce__(self) -> tuple[object, ...]:
        return _shared, (self.system, self.timing, self.identity)

    @property
    def is_secured(self) -> bool:
        return self._transport.secured or self._transport.has_password

    def do(self, doing: str, action: Callable[[Client], T]) -> T:
        """Runs `action` with retries, so it must be safe to repeat. `doing` follows "cannot" in an error."""
        began, waited, tried = time.monotonic(), 0.0, set[str]()
        while True:
            faults = []
            tried |= self._silent.keys()  # each datanode that is newly excluded earns another try
            for url in self._urls:
                try:
                    return self._attempt(url, action)
                except HdfsFault as fault:
                    if not fault.is_transient:
                        raise fault.error(doing) from None
                    faults.append(fault)
            # A datanode is reached only through the active namenode, so the others do not matter then.
            faults = [fault for fault in faults if fault.datanode or fault.kind is FaultKind.BUSY][
                :1
            ] or faults
            retry_seconds = max(map(self._retry_seconds_for, faults))
            # Retry at least once, even if one slow failure, such as a long upload, took all the retry time.
            is_late = waited and time.monotonic() - began >= retry_seconds
            if not retry_seconds or (is_late and self._silent.keys() <= tried):
                raise HdfsFault(FaultKind.FAILED, "; ".join(map(str, faults)), faults[0].advice).error(doing)
            delay = min(_LONGEST_WAIT, 0.1 + waited) * random.uniform(0.5, 1)
            time.sleep(delay)
            waited += delay

    def cleanup(self, action: Callable[[Client], object]) -> None:
        """Tries a clean-up action once, with a short timeout, and ignores any failure."""
        with suppress(HdfsFault, DocbargeError, *_MALFORMED):
            action(
                Client(self._urls[0], timeout=(self.timing.cleanup,) * 2, session=self._transport.session())
            )

    def _attempt(self, url: str, action: Callable[[Client], T]) -> T:
        read = self.timing.read if origin(url) in self._transport.answered else self.timing.first_read
        client = Client(url, timeout=(self.timing.connect, read), session=self._transport.session())
        recent = time.monotonic() - _EXCLUDED_SECONDS
        client.excluded = ",".join(address for address, when in list(self._silent.items()) if when > recent)
        try:
            result = action(client)
        except _MALFORMED:
            raise not_webhdfs(url, "gave an answer of another form") from None
        except HdfsFault as fault:
            if client.excluded and not fault.datanode and _NO_DATANODE.search(str(fault)):
                self._silent = {}  # no other one will do
                return self._attempt(url, action)
            if fault.datanode and fault.kind is FaultKind.SILENT:
                self._exclude(fault.datanode)
            if fault.kind is FaultKind.MISSING or fault.datanode:
                self._prefer(url)
            raise
        self._prefer(url)
        return result

    def _exclude(self, datanode: str) -> None:
        """A namenode goes on choosing a dead datanode for ten minutes, unless it is given its IP address."""
        with suppress(OSError):
            self._silent[socket.gethostbyname(urlsplit(datanode).hostname or "")] = time.monotonic()

    def _prefer(self, url: str) -> None:
        self._urls, self._worked = [url, *(other for other in self._urls if other != url)], True

    def _retry_seconds_for(self, fault: HdfsFault) -> float:
        timing = self.timing
        if fault.datanode and fault.datanode not in self._transport.answered:
            # Worth a few tries, since the namenode may choose another.
            return timing.first_retry_seconds / (5 if fault.kind is FaultKind.UNRESOLVED else 1)
        if self._worked or fault.kind is FaultKind.BUSY:
            return timing.retry_seconds
        return timing.first_retry_seconds if fault.kind is FaultKind.STANDBY else 0


@lru_cache(4)
def _shared(system: FileSystem, timing: Timing, identity: HdfsIdentity) -> Namenodes:
    """Returns a cached instance, so a worker keeps its connections though it unpickles a store per batch."""
    return Namenodes(system, timing, identity)
