import errno
import io
import locale
import subprocess

import pytest

from docbarge.formats.archives.libarchive import read_archive
from docbarge.formats.detect.content import type_of
from docbarge.formats.read import read_document
from docbarge.model.records import Cause, Status
from tests.formats.archives.making import cab, rar4, rar5, rar5_pieces
from tests.formats.opening import LOCKED, noise, opened, spoiled
from tests.programs import require

FILES = {"Протоколы/Отчёт за год.txt": b"first", "empty": b"", "b.bin": noise(20_000), "last.txt": b"last"}


def read(data, **options):
    return opened(read_document, data, type=type_of(io.BytesIO(data), ""), **options)


@pytest.fixture
def iso(tmp_path):
    def pack(files, *options):
        for name, content in files.items():
            (path := tmp_path / name).parent.mkdir(exist_ok=True)
            path.write_bytes(content)
        command = [require("genisoimage"), "-input-charset", "utf-8", *options, tmp_path]
        return subprocess.run(command, capture_output=True, check=True, timeout=60).stdout

    return pack


@pytest.mark.usefixtures("far_east")
@pytest.mark.parametrize(("pack", "zone"), [(rar5, "+00:00"), (rar4, ""), (cab, "")])
def test_members_have_their_names_contents_and_dates(pack, zone):
    result = read(pack(FILES))
    assert (result.reading.status, result.files) == (Status.OK, FILES)
    assert {member.modified for member in result.members} == {f"2019-03-04T12:00:00{zone}"}


@pytest.mark.parametrize("options", [["-J"], ["-R"], ["-J", "-udf"]])
def test_a_disc_image_is_read_under_its_long_names(iso, options):
    result = read(iso(FILES, *options))
    assert (result.reading.status, result.files) == (Status.OK, FILES)


def test_names_are_judged_together_so_that_a_folder_has_one_name():
    files = dict.fromkeys(
        ["Кадры/list.txt", "Кадры/Приказ о приеме.txt", "Кадры/a_b_salaries_final.txt"], b"word"
    )
    assert read(rar4(files)).files == files


def test_names_do_not_depend_on_the_locale(iso):
    data, before = iso(files := {"Verträge/見積書.txt": b"word"}, "-J"), locale.setlocale(locale.LC_CTYPE)
    locale.setlocale(locale.LC_CTYPE, "C")
    try:
        assert read(data).files == files
    finally:
        locale.setlocale(locale.LC_CTYPE, before)


def test_a_disc_whose_files_are_only_in_udf_is_not_taken_for_read(iso):
    data = iso({"README.TXT": b"use UDF"}, "-udf") + noise(4 << 20)
    assert read(data).reading.error == "its UDF file system is not read"
    assert read(data.replace(b"CD001", b"BEA01")).reading.cause is Cause.NO_READER


@pytest.mark.parametrize("pack", [rar5, rar4, cab])
def test_members_can_be_skipped_and_reading_can_stop(pack):
    assert read(pack(FILES), wanted=lambda name: name == "last.txt").contents == [None, None, None, b"last"]
    assert len(read(pack(FILES), limit=2).members) == 2


@pytest.mark.parametrize("pack", [rar5, rar4])
def test_a_cut_archive_keeps_its_first_members(pack):
    result = read(pack(FILES)[:10_000])
    assert (result.reading.status, result.contents) == (Status.PARTIAL, [b"first", b"", Cause.CORRUPT])


def test_a_damaged_member_is_reported_and_no_other_is_lost_in_silence():
    data = cab({"a": b"harbour barge " * 1000, "b": b"last"})
    result = read(spoiled(data, len(data) - 50))
    assert result.files["a"] is Cause.CORRUPT
    assert result.files.get("b") is Cause.CORRUPT or result.reading.status is Status.PARTIAL


def test_a_cut_between_two_members_is_noticed():
    assert "cut short" in read(b"".join(list(rar5_pieces(FILES.items()))[:3])).reading.error


def test_locked_members_and_a_locked_list_are_encrypted():
    assert read(rar4({"a": b"x" * 16}, file_flags=4)).contents == [LOCKED]
    assert read(rar4(FILES, archive_flags=0x80)).reading.status is Status.ENCRYPTED


def test_a_disk_error_is_not_taken_for_damage():
    class Failing(io.BytesIO):
        def read(self, size=-1):
            if self.tell() > 100_000:
                raise OSError(errno.EIO, "Input/output error")
            return super().read(size)

    with pytest.raises(OSError, match="Input/output"):
        opened(read_archive, Failing(rar5({"a": noise(300_000)})))


def test_a_large_member_is_streamed(peak_memory):
    peak, total = peak_memory(read_archive, io.BytesIO(rar5({"a": bytes(20 << 20)})))
    assert (total, peak < 2 << 20) == (20 << 20, True)
