"""Adapts the hdfs library's client for one namenode: paths are literal, and errors name their cause."""

from dataclasses import dataclass
from typing import Any

import hdfs.client
import requests

from docbarge.storage.hdfs.faults import HdfsFault, from_connection_error, from_reply, origin
from docbarge.storage.store import Ownership

# The connect timeout also applies while a request body is sent, so uploads need a longer one.
_UPLOAD_FACTOR = 6


@dataclass(frozen=True)
class FileStatus:
    inode: int  # unchanged by a rename; a newer file has a higher one
    size: int
    modified: int  # milliseconds, by the namenode's clock
    mode: int
    is_folder: bool
    ownership: Ownership

    @classmethod
    def of(cls, reply: dict[str, Any]) -> "FileStatus":
        mode, is_folder = int(reply["permission"], 8) & 0o777, reply["type"] == "DIRECTORY"
        ownership = Ownership(reply.get("owner", ""), reply.get("group", ""), mode, bool(reply.get("aclBit")))
        return cls(
            reply.get("fileId", 0), reply["length"], reply["modificationTime"], mode, is_folder, ownership
        )


class Client(hdfs.client.Client):  # type: ignore[misc]
    _list_batch = hdfs.client._Request("GET").to_method("LISTSTATUS_BATCH")
    _get_token = hdfs.client._Request("GET").to_method("GETDELEGATIONTOKEN")
    _renew_token = hdfs.client._Request("PUT").to_method("RENEWDELEGATIONTOKEN")
    _cancel_token = hdfs.client._Request("PUT").to_method("CANCELDELEGATIONTOKEN")

    excluded = ""  # the addresses of datanodes that the namenode should not choose, with commas

    def resolve(self, hdfs_path: str) -> str:
        """Returns the path unchanged. The library would replace #LATEST with the name of another file."""
        return hdfs_path

    def home(self) -> str:
        return str(self._get_home_directory("/").json()["Path"])

    def new_token(self) -> str:
        return str(self._get_token("/").json()["Token"]["urlString"])

    def renew(self, token: str) -> None:
        self._renew_token("/", token=token)

    def cancel(self, token: str) -> None:
        self._cancel_token("/", token=token)

    def file_status(self, path: str) -> FileStatus:
        return FileStatus.of(self.status(path))

    def page(self, path: str, after: str) -> tuple[dict[str, FileStatus], bool]:
        """Returns the next page of a folder's entries after the name `after`, and whether more follow."""
        try:
            reply = self._list_batch(path, startafter=after or None).json()["DirectoryListing"]
        except HdfsFault as fault:
            if "LISTSTATUS_BATCH" not in str(fault):  # a router has only the call that lists all at once
                raise
            reply = {"partialListing": self._list_status(path).json(), "remainingEntries": 0}
        entries = reply["partialListing"]["FileStatuses"]["FileStatus"]
        return {entry["pathSuffix"]: FileStatus.of(entry) for entry in entries}, reply["remainingEntries"] > 0

    def download(self, path: str, offset: int, length: int) -> requests.Response:
        reply: requests.Response = self._open(path, offset=offset, length=length)
        return reply

    def replace(self, path: str, new_path: str) -> bool:
        """Renames a file over another. Returns False if a gateway ignored OVERWRITE and so did nothing."""
        reply = self._rename(path, destination=new_path, renameoptions="OVERWRITE")
        return not reply.content or bool(reply.json()["boolean"])

    def _request(self, method: str, url: str, **options: Any) -> requests.Response:
        """Every request of the library comes through here."""
        connect, read = self._timeout
        if self.excluded and options.get("params", {}).get("op") in ("OPEN", "CREATE"):
            options["params"] = options["params"] | {"excludedatanodes": self.excluded}
        if options.get("data") is not None:
            # The datanode may itself wait over a minute for another one that is silent.
            connect, read = connect * _UPLOAD_FACTOR, read * 3
            options["allow_redirects"] = False  # the body stream cannot be sent a second time
        headers = {"Content-Type": "application/octet-stream"}  # HttpFS requires this
        try:
            reply: requests.Response = self._session.request(
                method, url, headers=headers, timeout=(connect, read), **options
            )
            if reply.status_code < 300 or (reply.status_code == 307 and options.get("data") is None):
                return reply
            address = origin(reply.url)
            raise from_reply(reply, address if address != origin(self.url) else "")
        except requests.RequestException as error:
            address = origin(getattr(error.request, "url", None) or url)
            raise from_connection_error(error, address, is_datanode=address != origin(self.url)) from None
