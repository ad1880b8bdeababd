"""Tar files, and compressed files with or without a tar in them."""

import bz2
import gzip
import io
import lzma
import tarfile
from functools import partial

import pytest

from docbarge.formats.archives import tar
from docbarge.formats.archives.compressed import read_compressed, zstd
from docbarge.formats.archives.tar import read_tar
from docbarge.formats.detect.content import type_of
from docbarge.model.records import Cause, Status
from tests.formats.opening import Counting, noise, opened, spoiled

GZIP = "application/gzip"
ZSTD = "application/zstd"
PACKERS = {
    ZSTD: partial(zstd.compress, options={zstd.CompressionParameter.checksum_flag: 1}),
    GZIP: gzip.compress,
    "application/x-bzip2": bz2.compress,
    "application/x-xz": lzma.compress,
}
FILES = {"a.txt": b"alpha", "Größe/b.bin": noise(200_000), "long/" * 40 + "c.txt": b"omega"}

each_packer = pytest.mark.parametrize(("mime", "pack"), PACKERS.items())


def tarred(files, others=(), form=tarfile.PAX_FORMAT):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w", format=form) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mtime = len(content), 1_000_000_000
            archive.addfile(entry, io.BytesIO(content))
        for name, kind in others:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = kind, "a.txt"
            archive.addfile(entry)
    return file.getvalue()


@pytest.mark.parametrize("form", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT])
def test_members_have_their_names_content_and_date(far_east, form):
    result = opened(read_tar, tarred(FILES, form=form))
    assert (result.files, result.reading.status) == (FILES, Status.OK)
    assert result.members[0].modified == "2001-09-09T01:46:40+00:00"


def test_links_and_devices_are_counted_and_a_hard_link_is_named():
    others = [("d", tarfile.DIRTYPE), ("s", tarfile.SYMTYPE), ("h", tarfile.LNKTYPE), ("f", tarfile.FIFOTYPE)]
    result = opened(read_tar, tarred({"./a.txt": b"alpha"}, others))
    assert result.names == ["a.txt"]
    assert result.reading.meta == {"members": "1", "links": "2", "devices": "1", "hard-links": "h"}


@pytest.mark.parametrize("size", [512, 515, 1024, 1100, 1536, 2048, 2560, 100_000])
@pytest.mark.parametrize("wanted", [bool, lambda name: False])
def test_a_tar_cut_anywhere_is_partial(size, wanted):
    reading = opened(read_tar, tarred(FILES)[:size], wanted=wanted).reading
    assert (reading.status, reading.error) == (Status.PARTIAL, "the file is cut short")


def test_the_member_that_is_cut_is_corrupt():
    assert opened(read_tar, tarred(FILES)[:100_000]).contents == [b"alpha", Cause.CORRUPT]


@pytest.mark.parametrize("form", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT])
def test_a_bad_header_costs_only_its_member(form):
    data = tarred(FILES, form=form)
    result = opened(read_tar, spoiled(data, data.rindex(b"b.bin")))
    assert (result.contents, result.reading.status) == ([b"alpha", b"omega"], Status.PARTIAL)


def test_joined_tars_are_read_to_the_end():
    result = opened(read_tar, tarred({"a": b"1"}) + tarred({"b": b"2"}))
    assert (result.names, result.reading.status) == (["a", "b"], Status.OK)


def test_endless_blank_blocks_are_given_up(monkeypatch):
    monkeypatch.setattr(tar, "_MAX_GAP", 1 << 20)
    assert "stopped after 1 MB" in opened(read_tar, tarred(FILES) + bytes(2 << 20)).reading.error


def test_no_members_is_empty_and_junk_is_corrupt():
    assert opened(read_tar, tarred({})).reading.status is Status.EMPTY
    packed = opened(read_compressed, gzip.compress(tarred({})), type=GZIP, name="a.tgz")
    assert packed.reading.status is Status.EMPTY
    assert opened(read_tar, noise(5000)).reading.error.startswith("corrupt: ")


def test_it_stops_when_told():
    result = opened(read_compressed, gzip.compress(tarred(FILES)), type=GZIP, limit=1)
    assert (result.names, result.reading.error) == (["a.txt"], "")


def test_memory_does_not_grow_with_the_members(peak_memory):
    peak, total = peak_memory(read_tar, io.BytesIO(tarred({"a": b"1"})[:1024] * 3000))
    assert total == 3000
    assert peak < 500_000


@each_packer
def test_a_compressed_tar_is_one_container_and_is_read_once(mime, pack):
    file = Counting(pack(tarred(FILES)))
    result = opened(read_compressed, file, type=mime, wanted=lambda name: name.endswith(".txt"))
    assert (result.contents, result.reading.status) == ([b"alpha", None, b"omega"], Status.OK)
    assert file.taken == len(file.getvalue())


def test_it_beats_while_it_skips():
    data = gzip.compress(tarred({"zeros": bytes(20 << 20)}), 1)
    assert opened(read_compressed, data, type=GZIP, wanted=lambda name: False).beats > 200


def test_a_compressed_tar_with_a_wrong_checksum_is_partial():
    data = gzip.compress(tarred(FILES))
    assert opened(read_compressed, spoiled(data, 100_000), type=GZIP).reading.status is Status.PARTIAL


@pytest.mark.parametrize(("name", "inner"), [("a.txt.GZ", "a.txt"), ("a.svgz", "a.svg"), ("a.txt", "a.txt")])
def test_another_compressed_file_has_one_integral_member(name, inner):
    result = opened(read_compressed, gzip.compress(b"alpha"), type=GZIP, name=name)
    assert (result.files, result.members[0].integral) == ({inner: b"alpha"}, True)


@each_packer
def test_every_stream_is_read_and_a_damaged_later_one_is_noticed(mime, pack):
    first, second = pack(b"alpha " * 200), pack(b"omega")
    result = opened(read_compressed, first + bytes(4) + second, type=mime)
    assert (result.contents, result.reading.status) == ([b"alpha " * 200 + b"omega"], Status.OK)
    for position in (0, 12):
        assert (
            opened(read_compressed, first + spoiled(second, position), type=mime).reading.status
            is Status.PARTIAL
        )


def test_zstd_frames_that_hold_no_data_are_passed_over():
    size = b"\x50\x2a\x4d\x18\x04\0\0\0abcd"
    data = size + zstd.compress(b"high ") + size + zstd.compress(b"water") + size
    result = opened(read_compressed, data, type=type_of(io.BytesIO(data), "a"), name="a.txt.zst")
    assert (result.reading.status, result.files) == ("ok", {"a.txt": b"high water"})


def test_a_truncated_gzip_says_so():
    data = gzip.compress(noise(100_000))
    result = opened(read_compressed, data[:50_000], type=GZIP)
    assert (result.contents, result.reading.status) == ([Cause.CORRUPT], Status.PARTIAL)
    assert opened(read_compressed, data[:8], type=GZIP).reading.error == "corrupt: the file is cut short"
