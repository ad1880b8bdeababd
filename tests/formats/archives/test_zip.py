import errno
import io
import stat
import struct
import zipfile
import zlib

import pytest

from docbarge.formats.archives.zip import read_zip
from docbarge.model.records import Cause, Status
from tests.formats.opening import LOCKED, noise, opened, spoiled

FILES = {"a.txt": b"alpha " * 30_000, "folder/b.bin": noise(100_000), "z.txt": b"omega"}


class Pipe(io.BytesIO):
    """Writing to this puts the sizes behind the data, as macOS and Java do."""

    def seek(self, *_):
        raise OSError


def zipped(files, method=zipfile.ZIP_DEFLATED, comment=b"", sink=io.BytesIO):
    file = sink()
    with zipfile.ZipFile(file, "w", method) as archive:
        archive.comment = comment
        for name, content in files.items() if isinstance(files, dict) else files:
            archive.writestr(name, content)
    return file.getvalue()


def info(name, **attributes):
    entry = zipfile.ZipInfo(name, (2020, 5, 17, 10, 30, 4))
    for key, value in attributes.items():
        setattr(entry, key, value)
    return entry


def extra(tag, data):
    return struct.pack("<HH", tag, len(data)) + data


@pytest.mark.parametrize("method", ["Copy", "Deflate", "Deflate64", "BZip2", "LZMA"])
def test_each_method_gives_the_files_and_no_folder(seven, method):
    result = opened(read_zip, seven(FILES, f"-mm={method}", suffix="zip"))
    assert result.files == FILES
    assert result.reading.status is Status.OK


def test_an_unknown_method_has_no_reader(seven):
    assert opened(read_zip, seven(FILES, "-mm=PPMd", suffix="zip")).files["a.txt"] is Cause.NO_READER


@pytest.mark.parametrize("cipher", ["ZipCrypto", "AES128", "AES256"])
def test_encrypted_members_need_their_password(seven, cipher):
    data = seven(FILES, "-psecret", f"-mem={cipher}", suffix="zip")
    assert opened(read_zip, data, passwords=["wrong", "secret"]).files == FILES
    assert opened(read_zip, data).contents == [LOCKED] * 3


def test_a_wrong_password_that_passes_the_one_byte_check_is_still_wrong(seven):
    data = seven({"a.txt": b"alpha"}, "-psecret", "-mem=ZipCrypto", suffix="zip")
    wrong = [f"wrong{number}" for number in range(3000)]
    assert opened(read_zip, data, passwords=[*wrong, "secret"]).contents == [b"alpha"]


@pytest.mark.parametrize("encoding", ["cp437", "utf-8"])
def test_a_name_with_no_flag_is_decoded(encoding):
    raw = "Größe\\Übung.txt".encode(encoding)
    data = zipped({"x" * len(raw): b""}).replace(b"x" * len(raw), raw)
    assert opened(read_zip, data).names == ["Größe/Übung.txt"]


@pytest.mark.parametrize(("written_for", "name"), [(b"_.txt", "Отчёт.txt"), (b"old.txt", "_.txt")])
def test_the_unicode_path_counts_unless_it_is_stale(written_for, name):
    field = extra(0x7075, struct.pack("<BI", 1, zlib.crc32(written_for)) + "Отчёт.txt".encode())
    assert opened(read_zip, zipped([(info("_.txt", extra=field), b"")])).names == [name]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_odd_and_repeated_names_each_keep_their_content():
    files = [("../x", b"1"), ("/etc/x", b"2"), ("報告", b"3"), ("報告", b"4")]
    result = opened(read_zip, zipped(files))
    assert list(zip(result.names, result.contents, strict=True)) == files


def test_links_are_counted_and_not_read():
    link = info("link", external_attr=(stat.S_IFLNK | 0o777) << 16)
    piped = info("-", external_attr=(stat.S_IFIFO | 0o600) << 16)
    result = opened(read_zip, zipped([(link, b"target"), (piped, b"text")]))
    assert (result.files, result.reading.meta["links"]) == ({"-": b"text"}, "1")


def test_dates_do_not_depend_on_the_time_zone(far_east):
    unix = info("b", extra=extra(0x5455, struct.pack("<BI", 1, 1_000_000_000)))
    ntfs = info("c", extra=extra(0x000A, struct.pack("<IHH3Q", 0, 1, 24, 126_444_736_000_000_000, 0, 0)))
    none = info("d", date_time=(1980, 0, 0, 0, 0, 0))
    members = opened(read_zip, zipped([(entry, b"") for entry in (info("a"), unix, ntfs, none)])).members
    utc = "2001-09-09T01:46:40+00:00"
    assert [member.modified for member in members] == ["2020-05-17T10:30:04", utc, utc, ""]


def test_the_comment_is_the_text_and_a_zip_with_nothing_is_empty():
    assert opened(read_zip, zipped(FILES, comment=b"yearly\r\nreports")).reading.text == "yearly  reports"
    assert opened(read_zip, zipped({"folder/": b""})).reading.status is Status.EMPTY


def test_zip64_behind_junk_is_read_with_or_without_its_directory(monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 1000)
    data = b"junk" * 100 + zipped(FILES)
    assert opened(read_zip, data).files == opened(read_zip, data[:-30]).files == FILES


def test_one_bad_member_costs_only_itself():
    result = opened(read_zip, spoiled(zipped(FILES), 50_000))
    assert result.files == {**FILES, "folder/b.bin": Cause.CORRUPT}


@pytest.mark.parametrize("sink", [io.BytesIO, Pipe])
@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_zip_cut_short_gives_what_it_has(sink, method):
    data = zipped(FILES, method, sink=sink)
    result = opened(read_zip, data[:-50_000])
    assert result.files == {"a.txt": FILES["a.txt"], "folder/b.bin": Cause.CORRUPT}
    assert result.reading.status is Status.PARTIAL


def test_an_inner_directory_is_not_taken_for_the_lost_one():
    files = {"a.txt": b"alpha", "inner.zip": zipped({"deep.txt": b"deep"})}
    data = zipped(files, zipfile.ZIP_STORED)
    result = opened(read_zip, data[: data.rindex(b"PK\x05\x06")])
    assert (result.files, result.reading.status) == (files, Status.PARTIAL)


def test_nothing_readable_is_corrupt():
    assert opened(read_zip, b"PK\x03\x04abc").reading.error.startswith("corrupt: ")


def test_a_failing_disk_is_not_called_damage():
    class Failing(io.BytesIO):
        def read(self, size=-1):
            raise OSError(errno.EIO, "I/O error")

    with pytest.raises(OSError, match="I/O"):
        opened(read_zip, Failing(zipped(FILES)))


def test_it_stops_when_told():
    assert opened(read_zip, zipped(FILES), limit=1).names == ["a.txt"]


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
def test_a_bomb_is_never_held_whole(peak_memory, method):
    peak, total = peak_memory(read_zip, io.BytesIO(zipped({"zeros": bytes(30 << 20)}, method)))
    assert total == 30 << 20
    assert peak < 8 << 20


def test_a_damaged_length_in_the_directory_hides_no_member():
    data = bytearray(zipped(FILES))
    data[data.index(b"PK\x01\x02") + 33] = 1  # the first entry's comment grows by 256 bytes
    result = opened(read_zip, bytes(data))
    assert (result.files, result.reading.status) == (FILES, Status.PARTIAL)
