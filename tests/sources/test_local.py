import os
import socket
import threading

import pytest

from docbarge.errors import UsageError
from docbarge.extract.settings.archive import Archive
from docbarge.extract.settings.options import Settings
from docbarge.sources.local import LocalSource


def walk(archive, *names, output=(), **settings):
    for name in names:
        (archive / name).parent.mkdir(parents=True, exist_ok=True)
        (archive / name).write_text("x")
    walker = Archive(LocalSource(str(archive)), Settings(**settings), output).walk()
    return sorted(found.relative for found in walker), dict(walker.left_out)


def test_hidden_names_are_left_out_and_counted_unless_asked_for(archive):
    names = [".a", ".git/b", "Thumbs.db", "c.pdf", "~$x.docx"]
    assert walk(archive, *names) == (["c.pdf"], {"hidden": 3, "hidden folder": 1})
    assert walk(archive, hidden=True) == (names, {})


def test_links_are_counted_and_when_followed_give_each_file_once(archive, tmp_path):
    walk(tmp_path / "outside", "far.pdf", "deep/deeper.pdf")
    walk(archive, "real/a.pdf")
    links = {
        "a-twin.pdf": "real/a.pdf",
        "dangling": "nowhere",
        "file.pdf": "../outside/far.pdf",
        "in1": "../outside/deep",
        "in2": "../outside",
        "real/loop": "..",
        "self": "self",
    }
    for name, target in links.items():
        (archive / name).symlink_to(target)
    assert walk(archive) == (["real/a.pdf"], {"symbolic link": 7})
    assert walk(archive, follow_links=True)[0] == ["file.pdf", "in1/deeper.pdf", "real/a.pdf"]


def test_pipes_and_sockets_are_counted_and_never_opened(archive, monkeypatch):
    os.mkfifo(archive / "pipe.pdf")
    monkeypatch.chdir(archive)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("socket.pdf")
        assert walk(archive, "a.pdf") == (["a.pdf"], {"pipe, socket or device": 2})


def test_the_record_folder_and_the_data_folder_are_not_taken_in(archive, monkeypatch):
    monkeypatch.setenv("DOCBARGE_HOME", str(archive / "home"))
    found = walk(archive, "a.pdf", "out/part", "home/x", output=[str(archive / "out")])
    assert found == (["a.pdf"], {"docbarge's own": 2})


NAMES = ["#1.pdf", "A.PDF", "b.txt", "cafe\u0301/c.pdf", "new\nline/d.pdf", "x/private/e.pdf"]


@pytest.mark.parametrize(
    ("settings", "left_out"),
    [
        ({"include": ["*.pdf"]}, ["b.txt"]),
        ({"exclude": ["*.pdf"]}, [name for name in NAMES if name != "b.txt"]),
        ({"exclude": ["Private/"]}, ["x/private/e.pdf"]),
        ({"exclude": ["./x/private"]}, ["x/private/e.pdf"]),
        ({"exclude": ["{archive}/x/private"]}, ["x/private/e.pdf"]),
        ({"exclude": ["caf\u00e9", "#1.pdf"]}, ["#1.pdf", "cafe\u0301/c.pdf"]),
        ({"include": ["x/", "*.txt"], "exclude": ["b.*"]}, NAMES[:-1]),
    ],
)
def test_patterns_match_as_people_type_them(archive, settings, left_out):
    settings = {key: [p.format(archive=archive) for p in patterns] for key, patterns in settings.items()}
    assert walk(archive, *NAMES, **settings)[0] == [name for name in NAMES if name not in left_out]


@pytest.mark.parametrize(
    "typed", ["archive/HR [old]", "./archive/HR [old]/", "{archive}/HR [old]", "HR [old]", "via/HR [old]"]
)
def test_a_path_as_the_shell_completes_it_is_excluded(archive, monkeypatch, typed):
    monkeypatch.chdir(archive.parent)
    (archive.parent / "via").symlink_to(archive)
    assert walk(archive, "HR [old]/a.pdf", "b.pdf", exclude=[typed.format(archive=archive)])[0] == ["b.pdf"]


def test_a_link_is_excluded_by_its_own_path(archive, tmp_path):
    walk(tmp_path / "outside", "a.pdf")
    (archive / "link").symlink_to(tmp_path / "outside")
    assert walk(archive, "b.pdf", follow_links=True, exclude=[f"{archive}/link"])[0] == ["b.pdf"]


@pytest.mark.parametrize("call", ["scandir", "lstat"])
def test_many_listings_and_stats_wait_at_once(archive, monkeypatch, call):
    names = sorted(f"folder{number}/a.pdf" for number in range(16))
    walk(archive, *names)
    real, all_waiting = getattr(os, call), threading.Barrier(16, timeout=60)

    def slow(path):
        if "folder" in str(path):
            all_waiting.wait()
        return real(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, call, slow)
        assert walk(archive)[0] == names


def test_a_broken_pattern_is_refused(archive):
    with pytest.raises(UsageError, match="pattern"):
        walk(archive, exclude=["private\\"])
