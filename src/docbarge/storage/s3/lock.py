"""A lock that allows only one writer at a time under a prefix in S3.

It is one object, which names its holder. It is taken, renewed and released by a conditional PUT, because some
servers ignore a condition on a DELETE. Its age is by the server's clock.
"""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.utils import formatdate, parsedate_to_datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from docbarge.errors import DocbargeError, UsageError
from docbarge.storage.holder import Holder, held_by_another, lost_lock
from docbarge.storage.s3.client import ConditionFailed, Conflict, NotSupported, explained

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

HEARTBEAT_SECONDS = 15.0
STALE_SECONDS = 60.0
_RELEASE_SECONDS = 1.5  # Ctrl-C waits for this
_FREE = "free"
_UPGRADE = "Upgrade it, or keep the records elsewhere."


class _State(NamedTuple):
    claim: str
    etag: str
    age: float


class S3Lock:
    """One run's hold on the lock, kept alive by a heartbeat thread."""

    def __init__(self, client: "S3Client", bucket: str, key: str, place: str) -> None:
        self._client, self._bucket, self._key, self._place = client, bucket, key, place
        self._claim, self._renewed = Holder.this_process().new_claim(), 0.0
        self._turn, self._released = threading.Lock(), threading.Event()
        self._wants_bare_etag = False
        self.has_versions = False  # whether the bucket gave the lock's object a version

    @contextmanager
    def held(self) -> Iterator[None]:
        heart = threading.Thread(target=self._keep_beating, name="s3-lock", daemon=True)
        self._take()
        heart.start()
        try:
            with self._turn:
                self._test_server()
            yield
        finally:
            self._released.set()
            heart.join(_RELEASE_SECONDS)

    def check(self) -> None:
        """Raises if another run has taken the lock. Otherwise, most of its time is still left."""
        with self._turn:
            # The wall clock, since the monotonic one stands still while a machine sleeps.
            is_due = not 0 <= time.time() - self._renewed < HEARTBEAT_SECONDS
            if not self._if_still_held(self._claim if is_due else None):
                raise lost_lock(self._place)

    def _take(self) -> None:
        found = self._read()
        holder = Holder.of(found.claim) if found else None
        if found and holder and found.age <= STALE_SECONDS and not holder.is_known_dead():
            raise held_by_another(self._place, holder, STALE_SECONDS)
        # A write whose reply was lost fails when boto3 repeats it, so the object itself says who has won.
        if not self._put(self._claim, found) and (now := self._claim_now()) != self._claim:
            raise held_by_another(self._place, Holder.of(now) or "it has just ended", STALE_SECONDS)

    def _test_server(self) -> None:
        """Raises unless the server renews the lock, and refuses each kind of write that must fail."""
        before = self._read()
        try:
            if not self._if_still_held(self._claim):
                raise lost_lock(self._place)
        except NotSupported:
            with explained(f"unlock {self._place}"):  # no write could ever release it
                self._client.delete_object(Bucket=self._bucket, Key=self._key)
            raise
        if self._put(self._claim, None) or self._put(self._claim, before):
            raise UsageError(
                f"cannot lock {self._place}: this server ignores conditional writes, so two runs could "
                f"damage the records. {_UPGRADE}"
            )

    def _keep_beating(self) -> None:
        while not self._released.wait(HEARTBEAT_SECONDS):
            with suppress(DocbargeError), self._turn:  # the writer learns of trouble from its own next check
                self._if_still_held(self._claim)
        with suppress(DocbargeError), self._turn:
            self._if_still_held(_FREE)

    def _if_still_held(self, new_claim: str | None) -> bool:
        """Returns whether this run has the lock. If it has, writes `new_claim`, unless that is None."""
        found = self._read()
        if not found or found.claim != self._claim:
            return False
        return new_claim is None or self._put(new_claim, found) or self._claim_now() == new_claim

    def _claim_now(self) -> str:
        return found.claim if (found := self._read()) else ""

    def _read(self) -> _State | None:
        with suppress(FileNotFoundError), explained(f"lock {self._place}"):
            reply = self._client.get_object(Bucket=self._bucket, Key=self._key)
            self.has_versions = reply.get("VersionId", "null") != "null"
            now = parsedate_to_datetime(
                reply["ResponseMetadata"]["HTTPHeaders"].get("date") or formatdate(usegmt=True)
            )
            claim = reply["Body"].read().decode(errors="replace").partition("\n")[0]
            return _State(claim, reply["ETag"], (now - reply["LastModified"]).total_seconds())
        return None

    def _put(self, claim: str, expected: _State | None) -> bool:
        """Writes the object, and returns True, only if it is as expected."""
        try:
            return self._replace(claim, expected.etag) if expected else self._write(claim, IfNoneMatch="*")
        except Conflict:
            return False
        except NotSupported:
            raise NotSupported(
                f"cannot lock {self._place}: this server refuses conditional writes. {_UPGRADE}"
            ) from None

    def _replace(self, claim: str, etag: str) -> bool:
        """Tries the ETag with and without its quotes, since Ceph takes it only without them."""
        for is_bare in (self._wants_bare_etag, not self._wants_bare_etag):
            if self._write(claim, IfMatch=etag.strip('"') if is_bare else etag):
                self._wants_bare_etag = is_bare
                return True
            if not (now := self._read()) or now.etag != etag:
                return False
        raise NotSupported

    def _write(self, claim: str, **condition: Any) -> bool:
        began = time.time()
        body = f"{claim}\n{secrets.token_hex(8)}\n".encode()  # so that each write has another ETag
        with suppress(ConditionFailed, FileNotFoundError), explained(f"lock {self._place}"):
            self._client.put_object(Bucket=self._bucket, Key=self._key, Body=body, **condition)
            self._renewed = began
            return True
        return False
