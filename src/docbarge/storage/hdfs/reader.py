"""Reads an HDFS file as a stream that resumes after a broken connection."""

import io
from typing import Any

import requests
import urllib3

from docbarge.storage.hdfs.client import Client, FileStatus
from docbarge.storage.hdfs.faults import FaultKind, HdfsFault, from_connection_error, origin
from docbarge.storage.hdfs.namenodes import Namenodes

_CHUNK = 1 << 20


class HdfsReader(io.RawIOBase):
    """Reads a byte range of a file. It returns the whole range from one version of the file, or raises."""

    def __init__(self, namenodes: Namenodes, path: str, start: int, end: int) -> None:
        self._reply: requests.Response | None = None
        self._namenodes, self._path = namenodes, path
        self._doing = f"read {namenodes.uri}{path}"
        self._offset, self._end = start, end
        self._file = namenodes.do(self._doing, self._start)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        wanted = min(len(buffer), _CHUNK, self._left(self._file))
        if not wanted:
            return 0
        chunk = self._namenodes.do(self._doing, lambda client: self._read(client, wanted))
        buffer[: len(chunk)] = chunk
        self._offset += len(chunk)
        return len(chunk)

    def readall(self) -> bytes:
        return b"".join(iter(lambda: self.read(_CHUNK), b""))

    def close(self) -> None:
        self._disconnect()
        super().close()

    def _left(self, file: FileStatus) -> int:
        return max(0, min(self._end, file.size) - self._offset)

    def _start(self, client: Client) -> FileStatus:
        file = client.file_status(self._path)
        if file.is_folder:
            raise HdfsFault(FaultKind.USAGE, "it is a folder", "Name a file.")
        if self._left(file):
            self._connect(client, file)
        return file

    def _connect(self, client: Client, file: FileStatus) -> requests.Response:
        reply = client.download(self._path, self._offset, self._left(file))
        try:
            # The datanode opened the file by name, and another file may have replaced it in the meantime.
            if client.file_status(self._path) != file:
                raise HdfsFault(FaultKind.BUSY, "it keeps changing")
        except BaseException:
            reply.close()
            raise
        self._reply = reply
        return reply

    def _resume(self, client: Client) -> requests.Response:
        if client.file_status(self._path) != self._file:
            raise HdfsFault(
                FaultKind.FAILED, "it changed while it was being read", "Run the same command again."
            )
        return self._connect(client, self._file)

    def _read(self, client: Client, wanted: int) -> bytes:
        reply = self._reply or self._resume(client)
        try:
            chunk: bytes = reply.raw.read(wanted)
            if not chunk:
                raise EOFError
        except (urllib3.exceptions.HTTPError, OSError, EOFError) as error:
            self._disconnect()
            fault = from_connection_error(error, origin(reply.url), is_datanode=True)
            # A datanode can report a lost or corrupt block only by closing the connection.
            fault.advice = "Check the file with `hdfs fsck`, and run the same command again."
            raise fault from None
        return chunk

    def _disconnect(self) -> None:
        if self._reply is not None:
            self._reply.close()
        self._reply = None
