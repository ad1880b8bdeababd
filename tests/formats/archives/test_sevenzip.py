import io
import os

import py7zr
import pytest

from docbarge.formats.api import Locked, ReadFailure
from docbarge.formats.archives.sevenzip import read_7z
from docbarge.model.records import Cause, Status
from tests.formats.opening import LOCKED, Counting, noise, opened, spoiled

FILES = {"a.txt": b"alpha " * 30_000, "b/Größe.txt": noise(100_000), "b/none.txt": b"", "c/z.txt": b"omega"}


@pytest.mark.parametrize(
    "options", ["", "-ms=off", "-m0=LZMA", "-m0=PPMd", "-m0=BZip2", "-m0=Deflate", "-m0=Copy", "-mf=BCJ"]
)
def test_each_method_gives_the_files_and_no_folder(seven, options):
    result = opened(read_7z, seven(FILES, *options.split()))
    assert (result.files, result.reading.status) == (FILES, Status.OK)


def test_an_unknown_method_has_no_reader(seven):
    assert opened(read_7z, seven(FILES, "-mf=BCJ2")).files["a.txt"] is Cause.NO_READER


def test_a_solid_archive_is_unpacked_once_even_when_members_are_skipped(seven):
    files = {f"{number:02}": noise(20_000, number) for number in range(30)}
    file = Counting(seven(files))
    result = opened(read_7z, file, wanted=lambda name: int(name) % 2)
    assert result.contents[1::2] == list(files.values())[1::2]
    assert file.taken < 1.1 * len(file.getvalue())


def test_encrypted_members_need_their_password(seven):
    data = seven(FILES, "-psecret")
    assert opened(read_7z, data, passwords=["wrong", "secret"]).files == FILES
    assert opened(read_7z, data, passwords=["wrong"]).files == {
        **dict.fromkeys(FILES, LOCKED),
        "b/none.txt": b"",
    }


def test_encrypted_names_need_their_password(seven):
    data = seven(FILES, "-psecret", "-mhe=on")
    assert opened(read_7z, data, passwords=["wrong", "secret"]).files == FILES
    with pytest.raises(Locked):
        opened(read_7z, data, passwords=["wrong"])


def test_one_bad_block_costs_only_itself(seven):
    result = opened(read_7z, spoiled(seven(FILES, "-ms=off"), 50_000))
    assert result.files == {**FILES, "b/Größe.txt": Cause.CORRUPT}


def test_a_file_cut_short_is_corrupt(seven):
    with pytest.raises(ReadFailure, match="list of members"):
        opened(read_7z, seven(FILES)[:50_000])


def test_links_are_counted_and_not_read(seven):
    result = opened(read_7z, seven({"a": "b", "b": b"beta"}, "-snl"))
    assert (result.files, result.reading.meta["links"]) == ({"b": b"beta"}, "1")


def test_a_member_has_its_date_in_utc(tmp_path, far_east):
    (path := tmp_path / "a").write_bytes(b"alpha")
    os.utime(path, (0, 1_000_000_000))
    with py7zr.SevenZipFile(file := io.BytesIO(), "w") as archive:
        archive.write(path, "a")
    assert opened(read_7z, file.getvalue()).members[0].modified == "2001-09-09T01:46:40+00:00"


def test_no_members_is_empty():
    py7zr.SevenZipFile(file := io.BytesIO(), "w").close()
    assert opened(read_7z, file.getvalue()).reading.status is Status.EMPTY


def test_it_stops_when_told(seven):
    assert len(opened(read_7z, seven(FILES), limit=2).members) == 2
