"""Reads an object as a stream that resumes after a broken connection."""

import io
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from botocore.exceptions import HTTPClientError, IncompleteReadError
from urllib3.exceptions import HTTPError

from docbarge.errors import DocbargeError
from docbarge.storage.s3.client import PastTheEnd, explained

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

_CHUNK = 1 << 20
_RESUMES = 5  # in a row


class S3Reader(io.RawIOBase):
    """Returns the whole of one version of an object, or raises."""

    def __init__(self, client: "S3Client", bucket: str, key: str, place: str) -> None:
        self._client, self._bucket, self._key, self._doing = client, bucket, key, f"read {place}"
        self._body: Any = None
        with explained(self._doing):
            reply = client.get_object(Bucket=bucket, Key=key)
        self._body, self._offset = reply["Body"], 0
        # Google unpacks a gzip-encoded object as it sends it, and then gives neither of these.
        self._etag, self._size = reply.get("ETag"), reply.get("ContentLength")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        left = _CHUNK if self._size is None else self._size - self._offset
        if not (wanted := min(len(buffer), _CHUNK, left)):
            return 0
        for _ in range(_RESUMES):
            self._body = self._body or self._resume()
            with explained(self._doing):
                try:
                    chunk = self._body.read(wanted)
                except (HTTPClientError, IncompleteReadError, HTTPError, OSError):
                    self._disconnect()
                    continue
            buffer[: len(chunk)] = chunk
            self._offset += len(chunk)
            return len(chunk)
        raise DocbargeError(
            f"cannot {self._doing}: the connection keeps breaking. Run the same command again."
        )

    def readall(self) -> bytes:
        return b"".join(iter(lambda: self.read(_CHUNK), b""))

    def close(self) -> None:
        self._disconnect()
        super().close()

    def _resume(self) -> Any:
        why = "it changed while it was being read"
        with suppress(PastTheEnd, FileNotFoundError), explained(self._doing):
            reply = self._client.get_object(
                Bucket=self._bucket, Key=self._key, Range=f"bytes={self._offset}-"
            )
            if not (self._etag and "ContentRange" in reply):
                why = "the connection broke, and the server cannot resume"
            elif reply.get("ETag") == self._etag:
                return reply["Body"]
            reply["Body"].close()
        raise DocbargeError(f"cannot {self._doing}: {why}. Run the same command again.")

    def _disconnect(self) -> None:
        if self._body:
            self._body.close()
        self._body = None
