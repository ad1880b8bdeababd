"""The `Store` for S3. A folder is a prefix that some key has."""

import hashlib
import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cached_property
from typing import IO, TYPE_CHECKING, Any

from docbarge.errors import DocbargeError, UsageError
from docbarge.storage.link import Link
from docbarge.storage.s3.client import Connection, NotSupported, PastTheEnd, S3Access, connection, explained
from docbarge.storage.s3.lock import S3Lock
from docbarge.storage.s3.reader import S3Reader
from docbarge.storage.s3.versions import delete_old_versions
from docbarge.storage.store import LOCK, Entry, Store

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

ONE_REQUEST_BYTES = 1 << 30  # a larger object is written in several pieces
_LINK_SECONDS = 7 * 24 * 3600  # the longest that S3 allows
_URI = re.compile(r"\w+://([\w.-]+)(?:/([^\ud800-\udfff]*))?", re.ASCII)
_HADOOP_MARKER = "_$folder$"
_FOLDER = Entry(0, True)


def open_s3(place: str, _endpoint: str | None = None) -> "S3Store":
    if not (parts := _URI.fullmatch(place)):
        raise UsageError(
            "that is no place in S3. Write s3://BUCKET/PREFIX, and give the server in AWS_ENDPOINT_URL."
        )
    return S3Store(parts[1], (parts[2] or "").rstrip("/"))


class S3Store(Store):
    kind = "S3"
    listing_threads = 16

    def __init__(self, bucket: str, prefix: str, access: S3Access = S3Access()) -> None:  # noqa: B008 - frozen
        self.bucket, self.prefix, self._access = bucket, prefix, access
        self.place = f"s3://{bucket}/{prefix}" if prefix else f"s3://{bucket}"
        self._held_lock: S3Lock | None = None

    def __reduce__(self) -> tuple[object, ...]:
        return S3Store, (self.bucket, self.prefix, self._access)  # the lock stays with this process

    @cached_property
    def _connection(self) -> Connection:
        settings = tuple(sorted(item for item in os.environ.items() if item[0].startswith("AWS_")))
        with explained(f"use {self.place}"):
            return connection(self._access, settings)

    @property
    def _client(self) -> "S3Client":
        return self._connection.client

    @cached_property
    def _for_tasks(self) -> "S3Store":
        with explained(f"use {self.place}"):
            return S3Store(self.bucket, self.prefix, self._connection.access_to(self.bucket))

    @contextmanager
    def delegated(self) -> Iterator["S3Store"]:
        self.__dict__.pop("_for_tasks", None)  # the keys may have been renewed since the last job
        yield self._for_tasks

    def link(self, name: str) -> Link:
        store, where = self._for_tasks, {"Bucket": self.bucket, "Key": self._key(name)}
        url = store._client.generate_presigned_url("get_object", where, _LINK_SECONDS)
        return Link(self.locate(name), url, store._access.ca_pem.decode("latin-1"))

    def below(self, name: str) -> "S3Store":
        return S3Store(self.bucket, self._key(name), self._access)

    def entry(self, name: str = "") -> Entry | None:
        # A policy may cover only what is below the place, so that is first tried as a folder.
        if name:
            return self._as_file(name) or self._as_folder(name)
        return self._as_folder(name) or (self._as_file(name) if self.prefix else _FOLDER)

    def listing(self, folder: str = "") -> dict[str, Entry]:
        return {name: entry for page in self.pages(folder) for name, entry in page}

    def pages(self, folder: str = "") -> Iterator[list[tuple[str, Entry]]]:
        start = self._inside(folder)
        prefixes = [start]
        while prefixes:
            for reply in self._list(prefix := prefixes.pop(), folder, Delimiter="/"):
                folders = [one["Prefix"] for one in reply.get("CommonPrefixes", ())]
                # A folder with no name comes from a slash too many. What is in it keeps that slash.
                prefixes += [one for one in folders if one == f"{prefix}/"]
                page = [(one[len(start) : -1], _FOLDER) for one in folders if one != f"{prefix}/"]
                for found in reply.get("Contents", ()):
                    name, size = found["Key"][len(start) :], found["Size"]
                    is_marker = not size and (found["Key"] == prefix or name.endswith(_HADOOP_MARKER))
                    if not is_marker and (folder or name):
                        page.append((name, _file(size, found["LastModified"], found["ETag"])))
                yield page

    def open(self, name: str) -> IO[bytes]:
        reader = S3Reader(self._client, self.bucket, self._key(name), self.locate(name))
        return io.BufferedReader(reader, 1 << 16)

    def read_range(self, name: str, offset: int, length: int) -> bytes:
        with suppress(PastTheEnd), explained(f"read {self.locate(name)}"):
            wanted = f"bytes={offset}-{offset + max(1, length) - 1}"
            reply = self._client.get_object(Bucket=self.bucket, Key=self._key(name), Range=wanted)
            start = 0 if "ContentRange" in reply else offset  # Google may ignore the range
            return reply["Body"].read()[start : start + length]
        return b""

    def write(self, name: str, content: IO[bytes]) -> None:
        size, _ = content.seek(0, os.SEEK_END), content.seek(0)
        with self._changing(f"write {self.locate(name)}") as client:
            if size <= ONE_REQUEST_BYTES:
                client.put_object(Bucket=self.bucket, Key=self._key(name), Body=content)
            else:
                client.upload_fileobj(content, self.bucket, self._key(name))

    def rename(self, name: str, new_name: str) -> None:
        """Copies and then deletes, so a crash may leave the file under both names."""
        source: Any = {"Bucket": self.bucket, "Key": self._key(name)}
        if (found := self._as_file(name)) is None:
            raise DocbargeError(f"cannot rename {self.locate(name)}: it is gone. Run the same command again.")
        with self._changing(f"rename {self.locate(name)}") as client:
            if found.size <= ONE_REQUEST_BYTES:
                client.copy_object(CopySource=source, Bucket=self.bucket, Key=self._key(new_name))
            else:
                client.copy(source, self.bucket, self._key(new_name))
        self.delete(name)

    def delete(self, name: str) -> None:
        with suppress(FileNotFoundError), self._changing(f"delete {self.locate(name)}") as client:
            client.delete_object(Bucket=self.bucket, Key=self._key(name))

    def delete_old_versions(self, is_own: Callable[[str], bool]) -> None:
        if not self._has_versions():
            return
        doing = f"delete the old versions in {self.place}, which may hold erased text"
        advice = "Allow s3:ListBucketVersions and s3:DeleteObjectVersion"
        # Cloudflare gives each object a version, but keeps no old ones and cannot list them.
        with suppress(NotSupported), self._changing(doing, advice) as client:
            if refused := delete_old_versions(client, self.bucket, self._inside(""), is_own):
                more = f" (and {len(refused) - 1:,} more)" if refused[1:] else ""
                raise DocbargeError(
                    f"cannot {doing}: {refused[0]}{more}. {advice}, or wait until the object lock ends. "
                    "Later runs try again."
                )

    def remove(self) -> None:
        start = self._inside("")
        for key in [found["Key"] for reply in self._list(start, "") for found in reply.get("Contents", ())]:
            self.delete(key.removeprefix(start))
        if self.prefix:
            self.delete("")

    def make_private(self) -> None:
        """Does nothing, since the bucket's policy says who may read."""

    @contextmanager
    def lock(self) -> Iterator[None]:
        lock = S3Lock(self._client, self.bucket, self._key(LOCK), self.place)
        with lock.held():
            self._held_lock = lock
            try:
                yield
            finally:
                self._held_lock = None

    def _has_versions(self) -> bool:
        if self._held_lock and self._held_lock.has_versions:
            return True
        if not self.bucket.endswith("--x-s3"):  # a directory bucket has none, and cannot be asked
            # A bucket that has stopped making versions still keeps the old ones. Few policies allow asking.
            with suppress(DocbargeError, FileNotFoundError), explained(f"use {self.place}"):
                return "Status" in self._client.get_bucket_versioning(Bucket=self.bucket)
        return False

    def _key(self, name: str) -> str:
        return f"{self.prefix}/{name}" if self.prefix and name else self.prefix or name

    def _inside(self, folder: str) -> str:
        return f"{key}/" if (key := self._key(folder)) else ""

    def _as_file(self, name: str) -> Entry | None:
        with suppress(FileNotFoundError), explained(f"use {self.locate(name)}"):
            found = self._client.head_object(Bucket=self.bucket, Key=self._key(name))
            stored = found["ResponseMetadata"]["HTTPHeaders"].get("x-goog-stored-content-length", 0)
            return _file(
                found.get("ContentLength", int(stored)), found["LastModified"], found.get("ETag", "")
            )
        return None

    def _as_folder(self, name: str) -> Entry | None:
        for reply in self._list(self._inside(name), name, MaxKeys=1):
            if reply.get("Contents"):
                return _FOLDER
        return None

    def _list(self, prefix: str, folder: str, **options: Any) -> Iterator[Any]:
        doing = f"list {self.locate(folder)}"
        while True:
            try:
                with explained(doing):
                    reply = self._client.list_objects_v2(Bucket=self.bucket, Prefix=prefix, **options)
            except FileNotFoundError:
                reply = None
            # Another kind of web server must not look like an empty bucket.
            if not reply or "IsTruncated" not in reply:
                raise UsageError(f"cannot {doing}: the server does not answer as S3. Check AWS_ENDPOINT_URL.")
            yield reply
            if not reply["IsTruncated"]:
                return
            options["ContinuationToken"] = reply["NextContinuationToken"]

    @contextmanager
    def _changing(self, doing: str, if_denied: str = "") -> Iterator["S3Client"]:
        if self._held_lock:
            self._held_lock.check()
        with explained(doing, if_denied):
            yield self._client


def _file(size: int, modified: datetime, etag: str) -> Entry:
    """The date is in whole seconds, since only a listing may have more."""
    version = int.from_bytes(hashlib.sha256(etag.strip('"').encode()).digest()[:7])
    return Entry(size, False, modified=int(modified.timestamp()) * 10**6, version=version)
