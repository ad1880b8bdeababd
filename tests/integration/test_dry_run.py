"""A dry run names the members that a run deletes, and the deletion guard counts them."""

from collections import defaultdict

import pytest

from docbarge.api import DeletionLimit, Destination, Settings, ingest, preview_ingest
from tests.making import write_zip
from tests.running import run

pytestmark = pytest.mark.usefixtures("server")


@pytest.fixture
def loaded(archive, index):
    """60 files, and 150 members in 3 of them."""
    for number in range(57):
        (archive / f"{number}.txt").write_text(f"words {number}")
    for name in "abc":
        members = [(f"{folder}/{number}.txt", name) for folder in ("in", "out") for number in range(24)]
        write_zip(archive / f"{name}.zip", [*members, ("twice.md", "one"), ("twice.md", "two")])
    ingest(archive, Destination(index, restricted="include"))


@pytest.fixture
def as_planned(loaded, server, archive, index):
    """Checks a dry run's deletions against the run that follows, and gives their number."""

    def ids():
        server.request("POST", f"/{index}/_refresh")
        hits = server.request("GET", f"/{index}/_search?size=1000")["hits"]["hits"]
        return {hit["_id"]: hit["_source"]["path"] for hit in hits}

    def check(destination=index, **options):
        steps, before = defaultdict(list), ids()
        preview = preview_ingest(archive, destination, lambda step, path: steps[step].append(path), **options)
        ingest(archive, destination, **options)
        after = ids()
        assert steps["delete"] == sorted(path for key, path in before.items() if key not in after)
        assert {path for key, path in after.items() if key not in before} <= set(steps["send"])
        return preview.counts["delete"], preview.counts["remove"], preview.held_back

    return check


def test_a_few_containers_that_hold_most_records_are_not_deleted_unasked(as_planned, archive, index):
    for name in "ab":
        (archive / f"{name}.zip").unlink()
    assert as_planned() == (0, 0, 102)
    assert "100 more records" in run("ingest", archive, "--index", index, code=1).stdout
    assert as_planned(deletions=DeletionLimit(force=True)) == (102, 102, 0)


def test_one_large_container_does_not_hide_the_loss_of_many_files(as_planned, archive):
    for number in range(30):
        (archive / f"{number}.txt").unlink()
    assert as_planned() == (0, 0, 30)


def test_it_names_the_members_that_patterns_take_away(as_planned):
    assert as_planned(settings=Settings(exclude="out/")) == (72, 72, 0)
    assert as_planned(settings=Settings(include=["*.zip", "*.txt"])) == (0, 0, 3)
    assert as_planned(deletions=DeletionLimit(force=True)) == (6, 6, 0)


def test_it_names_the_members_of_restricted_files(as_planned, archive, index):
    (archive / "a.zip").chmod(0o600)
    assert as_planned(Destination(index, restricted="skip")) == (51, 0, 0)
    (archive / "a.zip").chmod(0o644)
    assert as_planned() == (0, 0, 0)
