"""RAR, CAB, ISO, LHA and cpio files, which are read by libarchive.

The archi package brings the library. It is called directly, because archi's own classes give no dates, cannot
seek, and do not say that a member is encrypted.
"""

import ctypes
import errno
import locale
import re
import stat
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from datetime import datetime
from functools import cache
from typing import Any, BinaryIO, NamedTuple

import archi

from docbarge.formats.api import Context, Heartbeat, Locked, Member, ReadFailure, Reading
from docbarge.formats.archives.names import name_decoder
from docbarge.formats.containers import DEVICES, LINKS, ContainerResult, unix_date
from docbarge.formats.metadata import iso_date
from docbarge.formats.registry import DISC_IMAGE
from docbarge.formats.streams import CHUNK, CUT_SHORT, DAMAGED, checked, corrupt, read_at, size_of, stream
from docbarge.model.records import Cause

_LIBRARY = ctypes.CDLL(archi.__file__)
_POINTER, _LONG = ctypes.c_void_p, ctypes.c_int64
_RESULTS: dict[str, Any] = {
    "read_new": _POINTER,
    "error_string": ctypes.c_char_p,
    "entry_pathname": ctypes.c_char_p,
    "entry_pathname_utf8": ctypes.c_char_p,
    "entry_hardlink": ctypes.c_char_p,
    "entry_filetype": ctypes.c_ushort,
    "entry_size": _LONG,
    "entry_mtime": _LONG,
}
_READ = ctypes.CFUNCTYPE(ctypes.c_ssize_t, _POINTER, _POINTER, ctypes.POINTER(_POINTER))
_SEEK = ctypes.CFUNCTYPE(_LONG, _POINTER, _POINTER, _LONG, ctypes.c_int)
_END, _WARNING, _FATAL = 1, -20, -30

_FORMATS = ("rar", "rar5", "cab", "iso9660", "lha", "cpio")
_WITH_LOCAL_TIME = (0xB0000, 0xC0000, 0xD0000)  # LHA, CAB, and RAR before version 5
_RAR_5 = b"Rar!\x1a\x07\x01"
_RAR_5_END = re.compile(rb"\x1d\x77\x56\x51\x03\x05\x04\0|\x19\xb2\x3a\x35\x03\x05\0\0")
_SECTOR = 2048
_DISC_OVERHEAD = 2 << 20


class _Entry(NamedTuple):
    name: bytes
    kind: int  # as in `stat`
    size: int | None
    modified: str
    is_hard_link: bool
    is_encrypted: bool


def read_archive(file: BinaryIO, context: Context) -> Reading:
    result, size = ContainerResult(context), 0
    is_disc = context.type == DISC_IMAGE
    descriptors = [read_at(file, _SECTOR * (16 + n) + 1, 5) for n in range(16)] if is_disc else []
    if is_disc and b"CD001" not in descriptors:
        raise ReadFailure(Cause.NO_READER, "docbarge cannot read a disc that has only a UDF file system")
    if locale.nl_langinfo(locale.CODESET) != "UTF-8":  # libarchive drops a name that the locale cannot spell
        with suppress(locale.Error):
            locale.setlocale(locale.LC_CTYPE, "C.UTF-8")
    decoder = cache(lambda: name_decoder(_all_names(file, context.beat)))
    with closing(_Archive(file, context.beat)) as archive:
        try:
            for entry in archive.entries():
                size += entry.size or 0
                if not _take(archive, entry, _name_of(entry, decoder), result):
                    return result.reading()
        except ReadFailure as failure:
            result.fault(failure.detail)
    # libarchive takes a cut between two members for the end.
    if read_at(file, 0, len(_RAR_5)) == _RAR_5 and not _RAR_5_END.search(
        read_at(file, max(0, size_of(file) - CHUNK), CHUNK)
    ):
        result.fault("the file is cut short, or continues in another")
    # Such a disc may have only a notice in its older file system.
    if {b"NSR02", b"NSR03"} & set(descriptors) and 2 * size < size_of(file) - _DISC_OVERHEAD:
        result.fault("its UDF file system is not read")
    return result.reading()


def _all_names(file: BinaryIO, beat: Heartbeat) -> Iterator[bytes]:
    """Lists an archive while it is being read."""
    position = file.tell()
    with closing(_Archive(file, beat)) as archive, suppress(ReadFailure, Locked):
        yield from (entry.name for entry in archive.entries())
    file.seek(position)


def _name_of(entry: _Entry, decoder: Callable[[], Callable[[bytes], str]]) -> str:
    try:
        name = entry.name.decode()
    except UnicodeDecodeError:
        name = decoder()(entry.name)
    return name.replace("\\", "/").removeprefix("./")


def _take(archive: "_Archive", entry: _Entry, name: str, result: ContainerResult) -> bool:
    if entry.is_hard_link and not entry.size:
        result.hard_link(name)
    elif entry.kind == stat.S_IFREG:
        if not name:
            result.fault("a member's name cannot be read")
        member = Member(
            name, lambda: stream(archive.content(entry)), entry.size, entry.modified, is_lost=not name
        )
        return result.take(member)
    elif entry.kind != stat.S_IFDIR:
        result.leave_out(LINKS if entry.kind == stat.S_IFLNK else DEVICES)
    return True


def _call(name: str, *arguments: Any) -> Any:
    function = getattr(_LIBRARY, f"archive_{name}")
    function.restype = _RESULTS.get(name, ctypes.c_int)
    return function(*arguments)


class _Archive:
    """An archive that is read from start to end. A member's content must be read before the next entry."""

    def __init__(self, file: BinaryIO, beat: Heartbeat) -> None:
        self._file, self._beat = file, beat
        self._input = ctypes.create_string_buffer(CHUNK)
        self._disk_error: BaseException | None = None
        self._failure: Exception | None = None  # after which libarchive cannot go on
        self._callbacks = _READ(self._read), _SEEK(self._seek)
        self._handle = _POINTER(_call("read_new"))
        for name in _FORMATS:
            _call(f"read_support_format_{name}", self._handle)
        _call("read_set_read_callback", self._handle, self._callbacks[0])
        _call("read_set_seek_callback", self._handle, self._callbacks[1])
        _call("read_set_callback_data", self._handle, None)

    def close(self) -> None:
        _call("read_free", self._handle)

    def entries(self) -> Iterator[_Entry]:
        self._file.seek(0)
        self._check(_call("read_open1", self._handle))
        entry = _POINTER()
        while (code := _call("read_next_header", self._handle, ctypes.byref(entry))) != _END:
            if code < _WARNING and self._failure and not self._disk_error:
                raise corrupt("the members after one that cannot be read are lost")
            self._check(0 if code == _WARNING else code)  # a warning is about the name's code page
            yield _Entry(
                _call("entry_pathname_utf8", entry) or _call("entry_pathname", entry) or b"",
                _call("entry_filetype", entry),
                _call("entry_size", entry) if _call("entry_size_is_set", entry) else None,
                self._date(_call("entry_mtime", entry)),
                bool(_call("entry_hardlink", entry)),
                bool(_call("entry_is_data_encrypted", entry)),
            )

    def content(self, entry: _Entry) -> Iterator[bytes]:
        if entry.is_encrypted:
            raise Locked
        return checked(self._blocks(), entry.size, None)

    def _blocks(self) -> Iterator[bytes]:
        start, size, offset = _POINTER(), ctypes.c_size_t(), _LONG()
        while (
            code := _call("read_data_block", self._handle, *map(ctypes.byref, (start, size, offset)))
        ) != _END:
            self._check(code)
            yield ctypes.string_at(start, size.value)

    def _date(self, seconds: int) -> str:
        # libarchive applies this machine's time zone to a date that has none, and that is undone.
        if seconds > 0 and _call("format", self._handle) in _WITH_LOCAL_TIME:
            with suppress(OverflowError, ValueError, OSError):
                return iso_date(datetime.fromtimestamp(seconds))
        return unix_date(seconds)

    def _check(self, code: int) -> None:
        if self._disk_error:
            raise self._disk_error
        if code >= 0:
            return
        message = (_call("error_string", self._handle) or b"").decode(errors="replace").lower()
        if "encrypt" in message:
            self._failure = Locked()
        elif re.search("solid archive|volume|cabinet|quantum", message):
            self._failure = ReadFailure(
                Cause.NO_READER, "docbarge cannot unpack a split or solid archive of this kind"
            )
        else:
            self._failure = corrupt(CUT_SHORT if re.search("truncated|premature", message) else DAMAGED)
        raise self._failure

    # libarchive calls these two, so they must not raise.
    def _read(self, _archive: int, _client: int, start: Any) -> int:
        try:
            self._beat()
            data = self._file.read(CHUNK)
        except BaseException as error:
            self._disk_error = error
            return _FATAL
        ctypes.memmove(self._input, data, len(data))
        start[0] = ctypes.addressof(self._input)
        return len(data)

    def _seek(self, _archive: int, _client: int, offset: int, whence: int) -> int:
        try:
            return self._file.seek(offset, whence)
        except (OSError, ValueError, OverflowError) as error:
            # A damaged archive may ask for a place that cannot exist.
            if isinstance(error, OSError) and error.errno != errno.EINVAL:
                self._disk_error = error
            return _FATAL
