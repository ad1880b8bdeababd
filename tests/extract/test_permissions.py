"""Records follow a chmod, and no file is read again for it."""

import errno
import os
import shutil

import pytest

from docbarge.api import Limits, Settings, UsageError, extract
from docbarge.extract.runners import local
from docbarge.sources import local as local_source
from tests.making import read_records, write_zip

OWN = f"uid:{os.geteuid()}" if os.geteuid() else "-"


@pytest.fixture
def archive(open_folder):
    (open_folder / "archive").mkdir()
    return open_folder / "archive"


@pytest.fixture
def loaded(archive, records):
    (archive / "hr").mkdir()
    write_zip(archive / "hr/pay.zip", {"in.txt": "salaries"})
    (archive / "news.txt").write_text("news")
    for path in (archive, *archive.rglob("*")):
        path.chmod(0o755)
    extract(archive, records)


def restricted(records):
    return sorted(name for name, one in read_records(records).items() if one.meta.get("restricted"))


@pytest.mark.usefixtures("loaded")
@pytest.mark.parametrize("path", ["hr", "hr/pay.zip"])
def test_a_chmod_reaches_files_and_members_as_a_fresh_load_does(
    archive, records, tmp_path, monkeypatch, path
):
    for mode, expected in ((0o700, ["hr/pay.zip", "hr/pay.zip!/in.txt"]), (0o755, [])):
        (archive / path).chmod(mode)
        with monkeypatch.context() as patch:
            if path == "hr":  # a file's own chmod moves its ctime, so its checksum is compared
                patch.setattr(local.LocalRunner, "read", lambda *_: pytest.fail("a file was opened"))
            summary = extract(archive, records, settings=Settings(constants=f"mode={mode}"))
            assert (summary.unchanged, summary.restamped) == (2, 2 if path == "hr" else 1)
            assert extract(archive, records).restamped == 0
        assert restricted(records) == expected
        extract(archive, fresh := tmp_path / str(mode), settings=Settings(constants=f"mode={mode}"))
        assert [one.encode() for _, one in sorted(read_records(records).items())] == [
            one.encode() for _, one in sorted(read_records(fresh).items())
        ]


@pytest.mark.usefixtures("loaded")
def test_a_file_that_is_replaced_by_one_of_another_mode_is_read(archive, records, tmp_path):
    (new := tmp_path / "new").write_text("NEWS")
    os.utime(new, ns=(0, (archive / "news.txt").stat().st_mtime_ns))
    new.chmod(0o600)
    new.replace(archive / "news.txt")
    extract(archive, records)
    record = read_records(records)["news.txt"]
    assert (record.text, record.meta["access"]) == ("NEWS", ["*", OWN])


@pytest.mark.usefixtures("loaded")
def test_old_text_gains_no_readers_before_the_new_text_is_read(archive, records):
    (archive / "news.txt").chmod(0o600)
    extract(archive, records)
    (archive / "news.txt").write_text("redacted")
    (archive / "news.txt").chmod(0o644)
    (archive / "larger.txt").write_text("read first " * 1000)
    assert extract(archive, records, limits=Limits(workers=1, time_limit=0)).pending == 1
    assert restricted(records) == ["news.txt"]
    extract(archive, records)
    assert restricted(records) == []


@pytest.mark.usefixtures("loaded")
def test_records_under_a_folder_that_shuts_docbarge_out_are_restricted_too(archive, records, monkeypatch):
    def scandir(path, real=os.scandir):  # root is never refused
        if str(path).endswith("/hr"):
            raise PermissionError(errno.EACCES, "Permission denied")
        return real(path)

    monkeypatch.setattr(local_source.os, "scandir", scandir)
    assert (extract(archive, records).restamped, restricted(records)) == (0, [])
    (archive / "hr").chmod(0o700)
    extract(archive, records)
    assert restricted(records) == ["hr/pay.zip", "hr/pay.zip!/in.txt"]


@pytest.mark.usefixtures("loaded")
def test_a_record_that_outlives_its_files_move_follows_the_new_folder(archive, records):
    (archive / "hr").chmod(0o700)
    (archive / "news.txt").rename(archive / "hr/news.txt")
    (archive / "larger.txt").write_text("read first " * 1000)
    assert extract(archive, records, limits=Limits(workers=1, time_limit=0)).pending
    assert "news.txt" in restricted(records)


@pytest.mark.usefixtures("loaded")
def test_a_record_whose_deletion_is_held_back_follows_its_folder(archive, records):
    for number in range(30):
        (archive / f"hr/{number}.txt").write_text("words")
    extract(archive, records)
    for file in (archive / "hr").iterdir():
        file.unlink()
    assert (extract(archive, records).held_back, restricted(records)) == (31, [])
    (archive / "hr").chmod(0o700)
    extract(archive, records)
    assert len(restricted(records)) == 32


def test_a_link_has_the_rules_of_its_targets_folders(archive, records):
    archive.chmod(0o755)
    (archive.parent / "private").mkdir(0o700)
    (archive.parent / "private/a.txt").write_text("words")
    (archive / "a.txt").symlink_to("../private/a.txt")
    extract(archive, records, settings=Settings(follow_links=True))
    assert read_records(records)["a.txt"].meta["access"] == ["*", OWN]


@pytest.mark.usefixtures("loaded")
def test_a_closed_folder_above_the_root_counts_unless_the_share_begins_below_it(archive, records):
    def access(**settings):
        extract(archive, records, settings=Settings(**settings))
        assert restricted(records) == []
        return {tuple(one.meta["access"]) for one in read_records(records).values()}

    archive.parent.chmod(0o700)
    assert access() == access(share_root=str(archive.parent)) == {("*", OWN)}
    assert access(share_root=str(archive)) == access() == {("*",)}
    assert access(share_root="") == {("*", OWN)}
    with pytest.raises(UsageError, match="neither the archive's folder nor one above it"):
        access(share_root=str(archive / "hr"))


@pytest.mark.usefixtures("loaded")
def test_a_closed_folder_above_the_root_leaves_a_restricted_file_restricted(archive, records):
    for path in (archive.parent, archive / "hr"):
        path.chmod(0o700)
    extract(archive, records)
    assert restricted(records) == ["hr/pay.zip", "hr/pay.zip!/in.txt"]


@pytest.mark.usefixtures("loaded")
def test_a_file_that_is_redacted_in_place_and_opened_does_not_publish_its_old_text(archive, records):
    (file := archive / "news.txt").chmod(0o600)
    extract(archive, records)
    before = file.stat()
    file.write_text("XXXX")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    file.chmod(0o644)
    extract(archive, records)
    assert (read_records(records)["news.txt"].text, restricted(records)) == ("XXXX", [])


def test_a_folder_that_is_swapped_with_one_from_outside_is_read(archive, records, monkeypatch):
    def lstat(path):  # files that are written together have one ctime, unless the clock is very fine
        return os.stat_result(os.lstat(path), {"st_mtime_ns": 10**18, "st_ctime_ns": 1})

    monkeypatch.setattr(local_source, "_lstat", lstat)
    for folder, text, mode in ((archive / "case", "name", 0o700), (archive.parent / "clean", "XXXX", 0o755)):
        folder.mkdir(mode)
        (folder / "a.txt").write_text(text)
        os.utime(folder / "a.txt", (1e9, 1e9))
    extract(archive, records)
    shutil.move(archive / "case", archive.parent / "old")
    shutil.move(archive.parent / "clean", archive / "case")
    extract(archive, records)
    assert (read_records(records)["case/a.txt"].text, restricted(records)) == ("XXXX", [])
