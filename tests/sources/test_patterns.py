"""Patterns that name containers and their members."""

import pytest

from docbarge.sources.patterns import Rules, as_patterns


def is_taken(container, name, **settings):
    return not Rules(**settings).leave_out_member(container, name, integral=False)


@pytest.mark.parametrize(
    ("pattern", "container"),
    [
        ("Inbox", "mail/Inbox!/message-1.eml"),
        ("/mail/Inbox", "mail/Inbox!/message-1.eml"),
        ("*.mbx", "old.mbx!/message-1.eml"),
        ("*.tbz2", "old.tbz2"),
        ("*.txz", "old.txz"),
    ],
)
def test_a_pattern_that_names_a_container_takes_all_that_is_in_it(pattern, container):
    assert is_taken(container, "minutes.pdf", include=[pattern])


def test_other_patterns_still_choose_among_members():
    include = ["Inbox", "*.pdf", "*.zip", "!*.png"]
    assert not is_taken("old.zip", "minutes.txt", include=include)
    assert not is_taken("minutes.pdf", "notes.txt", include=include)
    assert not is_taken("Inbox!/message-1.eml", "logo.png", include=include)


@pytest.mark.parametrize("start", ["", "share/", "./share/", "{tmp}/share/"])
@pytest.mark.parametrize(
    ("container", "typed", "name"),
    [
        ("old.zip", "pay.txt", "pay.txt"),
        ("old.zip", "*.txt", "pay.txt"),
        ("old [1].zip", "pay [2].txt", "pay [2].txt"),
        ("old [1].zip", "staff/", "staff/pay.txt"),
    ],
)
def test_a_members_path_excludes_it_however_it_is_typed(tmp_path, monkeypatch, start, container, typed, name):
    archive = tmp_path.resolve() / "share"
    archive.mkdir()
    (archive / container).touch()
    monkeypatch.chdir(tmp_path)
    exclude = as_patterns([f"{start.format(tmp=tmp_path)}{container}!/{typed}"], str(archive))
    assert not is_taken(container, name, exclude=exclude)
    assert is_taken(container, "minutes.pdf", exclude=exclude)
