"""Reading records and documents as any other program would, with none of docbarge's code."""

import getpass
import json
import os
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import hdfs
import requests

from docbarge.elastic.server import Server
from docbarge.sandbox.cluster import Hadoop

_MOST_HITS = 10_000


class Folder(Protocol):
    @property
    def where(self) -> str: ...

    @property
    def place(self) -> str: ...

    def names(self, below: str = "") -> list[str]: ...

    def read(self, name: str) -> bytes | None: ...


@dataclass(frozen=True)
class LocalFolder:
    path: Path
    where = "on disk"

    @property
    def place(self) -> str:
        return str(self.path)

    def names(self, below: str = "") -> list[str]:
        return os.listdir(self.path / below) if (self.path / below).is_dir() else []

    def read(self, name: str) -> bytes | None:
        try:
            return (self.path / name).read_bytes()
        except FileNotFoundError:
            return None


class HdfsFolder:
    where = "in HDFS"

    def __init__(self, hadoop: Hadoop, path: str) -> None:
        self.place, self._path = hadoop.hdfs_uri + path, path
        session = requests.Session()
        session.auth = "faults", hadoop.password_file.read_text()
        self._client = hdfs.InsecureClient(hadoop.webhdfs_url, getpass.getuser(), timeout=60, session=session)

    def names(self, below: str = "") -> list[str]:
        path = f"{self._path}/{below}"
        return list(self._client.list(path)) if self._client.status(path, strict=False) else []

    def read(self, name: str) -> bytes | None:
        if not self._client.status(f"{self._path}/{name}", strict=False):
            return None
        with self._client.read(f"{self._path}/{name}") as stream:
            return bytes(stream.read())


class S3Folder:
    where = "in S3"

    def __init__(self, client: Any, bucket: str, prefix: str) -> None:
        self.place, self._client, self._bucket, self._prefix = (
            f"s3://{bucket}/{prefix}",
            client,
            bucket,
            prefix,
        )

    def names(self, below: str = "") -> list[str]:
        start = os.path.join(self._prefix, below, "")
        reply = self._client.list_objects_v2(Bucket=self._bucket, Prefix=start, Delimiter="/")
        return [found["Key"].removeprefix(start) for found in reply.get("Contents", ())]

    def read(self, name: str) -> bytes | None:
        try:
            return bytes(
                self._client.get_object(Bucket=self._bucket, Key=f"{self._prefix}/{name}")["Body"].read()
            )
        except self._client.exceptions.NoSuchKey:
            return None


@dataclass(frozen=True)
class Content:
    """Records with their line ends, or documents as sorted JSON, each with its file's path."""

    entries: list[tuple[bytes, bytes]]

    def doubled(self) -> int:
        return len(self.entries) - len(dict(self.entries))

    def lost(self, fresh: "Content") -> int:
        """What a fresh load has, and this lacks or holds in another version."""
        return (Counter(fresh.entries) - Counter(self.entries)).total()

    def surplus(self, fresh: "Content") -> int:
        """Second copies, and leftovers of files that were moved or deleted."""
        return self.doubled() + len(dict(self.entries).keys() - dict(fresh.entries).keys())

    def shared_with(self, other: "Content") -> "Content":
        return Content(list(set(self.entries) & set(other.entries)))

    def equals(self, other: "Content") -> bool:
        return sorted(self.entries) == sorted(other.entries)


def records(folder: Folder) -> Content:
    return Content([(line.partition(b"\t")[0], line) for line in _lines(_parts(folder).values())])


def torn(folder: Folder, whole: Collection[bytes]) -> int:
    """Lines, staged ones too, that are not among `whole`; and parts that belie `_SUCCESS`."""
    parts = _parts(folder)
    count = sum(line not in whole for line in _lines([*parts.values(), *_parts(folder, "_staged").values()]))
    if (success := folder.read("_SUCCESS")) is not None:
        sizes = {name: len(content) for name, content in parts.items()}
        count += len(dict(sizes.items() ^ json.loads(success)["parts"].items()))
    return count


def staged_lines(folder: Folder) -> int:
    return len(_lines(_parts(folder, "_staged").values()))


def documents(server: Server, index: str) -> Content:
    server.request("POST", f"/{index}/_refresh")
    query = {"size": _MOST_HITS, "track_total_hits": True}
    found = server.request("POST", f"/{index}/_search?allow_partial_search_results=false", query)["hits"]
    if found["total"]["value"] > _MOST_HITS:
        raise RuntimeError(f"{index} holds more documents than any archive has files")
    return Content([_entry(hit) for hit in found["hits"]])


def _entry(hit: dict[str, Any]) -> tuple[bytes, bytes]:
    return hit["_source"]["path"].encode(), json.dumps([hit["_id"], hit["_source"]], sort_keys=True).encode()


def _parts(folder: Folder, below: str = "") -> dict[str, bytes]:
    """The files that Hadoop would read there."""
    names = [name for name in folder.names(below) if not name.startswith(("_", "."))]
    return {name: folder.read(os.path.join(below, name)) or b"" for name in names}


def _lines(parts: Iterable[bytes]) -> list[bytes]:
    return [line for part in parts for line in part.splitlines(keepends=True)]
