import shutil

import pytest

from docbarge.api import Limits, Settings, extract
from docbarge.enrich import registry
from docbarge.enrich.meaning import Meaning
from docbarge.model.documents import to_documents
from docbarge.model.records import BadRecord
from docbarge.model.vectors import PACKED
from tests.enrich.steps import LOG, LoggedMeaning
from tests.extract.runners.test_spark import InProcess
from tests.making import read_records, record_line, write_zip
from tests.models import MODEL
from tests.running import CHECKOUT

ON = Settings(enrich="meaning", model=MODEL)
FERRY, CRANE = "The ferry leaves at dawn.", "The crane lifts forty tons."


@pytest.fixture
def embedded(monkeypatch, tmp_path):
    """Gives the texts that have gone through the model since the last call."""
    monkeypatch.setattr(
        registry, "ENRICHERS", [LoggedMeaning if one is Meaning else one for one in registry.ENRICHERS]
    )
    monkeypatch.syspath_prepend(CHECKOUT)
    monkeypatch.setenv(LOG, str(log := tmp_path / "embedded"))

    def taken():
        lines = log.read_text().splitlines()
        log.write_text("")
        return sorted(lines)

    return taken


def vectors(records):
    return {
        name: one.meta[PACKED]["vectors"] for name, one in read_records(records).items() if PACKED in one.meta
    }


@pytest.mark.parametrize(
    "runner", [None, pytest.param(InProcess(), marks=pytest.mark.matrix)], ids=["local", "job"]
)
def test_a_text_is_embedded_once_wherever_it_goes(archive, records, embedded, runner):
    for name in ("a.txt", "copy.txt"):
        (archive / name).write_text(FERRY)
    write_zip(archive / "both.zip", {"ferry.txt": FERRY, "crane.txt": CRANE})
    extract(archive, records, settings=ON, runner=runner)
    first = vectors(records)
    assert embedded() == [CRANE, FERRY]
    assert first["a.txt"] == first["copy.txt"] == first["both.zip!/ferry.txt"] != first["both.zip!/crane.txt"]
    assert all(first["a.txt"] not in side.read_text() for side in (records / "_rows").iterdir())

    (archive / "a.txt").rename(archive / "moved.txt")
    (archive / "loose.txt").write_text(CRANE)
    shutil.copy(archive / "both.zip", archive / "again.zip")
    extract(archive, records, settings=Settings(constants="box=7"), runner=runner)
    later = vectors(records)
    assert embedded() == []
    assert later["moved.txt"] == later["copy.txt"] == first["a.txt"]
    assert later["loose.txt"] == later["again.zip!/crane.txt"] == first["both.zip!/crane.txt"]

    extract(archive, records, settings=Settings(enrich="no-meaning"))
    assert vectors(records) == {}


@pytest.mark.matrix
def test_a_run_that_is_cut_short_is_resumed(archive, records, embedded):
    for number in range(3):
        (archive / f"{number}.txt").write_text(f"Ferry {number} leaves" + " at dawn" * number)
    extract(archive, records)
    for done in (1, 2, 3):
        extract(archive, records, settings=ON, limits=Limits(workers=1, time_limit=0))
        assert (len(vectors(records)), len(embedded())) == (done, 1)


def test_other_languages_and_tables_of_numbers_get_no_vectors(archive, records):
    (archive / "de.txt").write_text(
        "Die Fähre legt jeden Morgen bei Sonnenaufgang ab und kehrt am Abend zurück."
    )
    (archive / "sums.txt").write_text("12.50 17.25 80.00\n" * 40)
    (archive / "en.txt").write_text(FERRY)
    extract(archive, records, settings=ON)
    assert {name for name, packed in vectors(records).items() if packed} == {"en.txt"}


@pytest.mark.parametrize("change", [{"vectors": "AA=="}, {"key": "a.b"}, {"dimensions": 0}, {"spans": None}])
def test_vectors_that_were_edited_by_hand_are_refused(change):
    packed = {
        "name": "a/b",
        "revision": "",
        "key": "0" * 12,
        "dimensions": 2,
        "spans": [0, 4],
        "vectors": "Af8=",
    }
    assert b'[{"vector":[1,-1]}]' in next(to_documents(record_line("/a", **{PACKED: packed}).strip())).source
    with pytest.raises(BadRecord, match=PACKED):
        next(to_documents(record_line("/a", **{PACKED: packed | change}).strip()))
