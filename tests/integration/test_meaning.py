"""`--enrich meaning` and `ask`, with a real model."""

import io
import shutil

import pytest

from docbarge.api import (
    Destination,
    Limits,
    Settings,
    UsageError,
    ask,
    compare,
    export,
    extract,
    extract_to_stream,
    forget,
    index_records,
    ingest,
    verify,
)
from docbarge.elastic.indices import require_index
from docbarge.model.vectors import PACKED
from tests import servers
from tests.making import read_records, write_pdf
from tests.models import MEANING, MODEL, UNCONVERTED
from tests.running import run, run_json

ON = Settings(enrich="meaning", model=MODEL)
PETS = "Can I keep a pet?"  # no text has any of its words
DOGS = "Dogs and cats are not allowed in the flat."
on_all_servers, matrix = pytest.mark.conformance, pytest.mark.matrix


@pytest.fixture
def lease(archive):
    write_pdf(archive / "lease.pdf", "The rent is due on the first of each month.", DOGS)
    (archive / "ferry.txt").write_text("The ferry leaves at dawn.")
    return archive


def best(server, index, question=PETS, **options):
    answer = ask(server, question, index=index, **options)
    return [(passage.path.rpartition("/")[2], passage.page) for passage in answer.passages[:1]]


def stored_vectors(server, index):
    """Counts the vectors that the server can search."""
    field = require_index(server, index).model.field
    reply = server.request(
        "POST", f"/{index}/_search", {"size": 0, "aggs": {"all": {"nested": {"path": field}}}}
    )
    return reply["aggregations"]["all"]["doc_count"]


@on_all_servers
@pytest.mark.matrix
def test_it_is_turned_on_for_a_loaded_archive_and_off_again(server, lease, index, tmp_path):
    ingest(lease, index)
    assert best(server, index) == []
    ingest(lease, index, settings=ON)
    answer = ask(server, PETS, index=index)
    assert (answer.passages[0].text, answer.passages[0].page, answer.by_meaning, answer.notices) == (
        DOGS,
        2,
        True,
        [],
    )
    assert best(server, index, where="ferry") == [("ferry.txt", None)]
    assert verify(lease, index, deep=True).counts == {}
    export(server, index=index, jsonl=tmp_path / "all")
    assert PACKED not in (tmp_path / "all").read_text()

    rebuilt = ingest(lease, Destination(index, rebuild=True))
    assert (rebuilt.extract.enriched, stored_vectors(server, index)) == ({}, 3)
    ingest(lease, index, settings=Settings(exclude="lease.pdf"))
    assert (best(server, index), stored_vectors(server, index)) == ([("ferry.txt", None)], 1)

    ingest(lease, index, settings=Settings(enrich="no-meaning"))
    assert (ask(server, PETS, index=index).notices, stored_vectors(server, index)) == ([], 0)
    ingest(lease, Destination(index, rebuild=True))
    assert require_index(server, index).model is None


@on_all_servers
def test_neither_hidden_files_nor_copies_crowd_out_the_answer(server, open_folder, index):
    (archive := open_folder / "archive").mkdir(0o755)
    (archive / "lease.txt").write_text(DOGS)
    for number in range(60):
        (archive / f"copy-{number}.txt").write_text("May I keep a pet? Keep your pet.")
        (secret := archive / f"secret-{number}.txt").write_text(f"Can I keep a pet? Yes, pet {number}.")
        secret.chmod(0o600)
    ingest(archive, Destination(index, restricted="include"), settings=ON)
    passages = ask(server, PETS, index=index, as_user="nobody").passages
    assert [one.text for one in passages] == ["May I keep a pet? Keep your pet.", DOGS]


@matrix
def test_what_has_no_vectors_is_still_found_by_its_words(server, lease, index, tmp_path):
    german = (
        "Die Kündigungsfrist für die Wohnung beträgt drei Monate und beginnt mit dem Zugang des Schreibens."
    )
    (lease / "de.txt").write_text(german)
    ingest(lease, index, settings=ON)
    (lease / "crane.txt").write_text("The crane lifts forty tons.")
    ingest(lease, index, limits=Limits(time_limit=0))
    assert best(server, index, "What does the crane lift?") == [("crane.txt", None)]
    assert "the words of 1 document" in run("ask", PETS, "--index", index).stderr
    for question in ("Wie lang ist die Kündigungsfrist?", "Kündigungsfrist"):
        answer = ask(server, question, index=index)
        assert ([one.text for one in answer.passages], answer.by_meaning) == ([german], False)

    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    answer = run_json("ask", "When is the rent due?", "--index", index, env=offline)
    assert (answer["passages"][0]["page"], answer["by_meaning"]) == (1, False)
    assert "cannot fetch the model" in answer["notices"][0]


@matrix
def test_an_index_has_one_model_and_copies_vectors_that_have_no_records(server, lease, index, tmp_path):
    (other := tmp_path / "other").mkdir()
    (other / "crane.txt").write_text("The crane lifts forty tons.")
    ingest(lease, index, settings=ON, records=tmp_path / "lost")
    with pytest.raises(UsageError, match=f"--model {MODEL}@"):
        ingest(other, index, settings=Settings(enrich="meaning", model=UNCONVERTED))
    ingest(other, index, settings=Settings(enrich="meaning"))
    assert (require_index(server, index).model.name, stored_vectors(server, index)) == (MODEL, 4)

    ingest(other, Destination(index, rebuild=True), settings=Settings(model=UNCONVERTED))
    said = run("ingest", lease, "--index", index, "--records", tmp_path / "lost", "--set", "box=7").stderr
    assert f"--model {UNCONVERTED}@" in said
    assert best(server, index, "Is the rent due?", where="box:7") == [("lease.pdf", 1)]
    ingest(other, Destination(index, rebuild=True), settings=Settings(model=MODEL))

    shutil.rmtree(tmp_path / "lost")
    assert ingest(other, Destination(index, rebuild=True)).index.rebuilt.copied == 2
    assert best(server, index) == [("lease.pdf", 2)]
    forget(server, str(lease), index)
    assert stored_vectors(server, index) == 1
    ingest(other, index, settings=Settings(model=UNCONVERTED))
    assert (require_index(server, index).model.name, stored_vectors(server, index)) == (UNCONVERTED, 1)


@matrix
def test_verify_and_compare_see_vectors_that_differ(server, lease, records, index, documents):
    extract(lease, records, settings=ON)
    index_records(records, index)
    extract_to_stream(lease, stream := io.BytesIO(), settings=ON)
    index_records(io.BytesIO(stream.getvalue()), other := f"{index}-b")
    assert best(server, other) == [("lease.pdf", 2)]
    assert compare(server, index, server, other).documents.changed_fields == {}

    ferry = documents(index)[f"{lease}/ferry.txt"]
    ferry[PACKED]["vectors"] = "A" * 512
    server.request("PUT", f"/{index}/_doc/{ferry['id']}?refresh=true", ferry)
    assert compare(server, index, server, other).documents.changed_fields == {PACKED: 1}
    assert verify(records, index, deep=True).counts == {"stale": 1}


@matrix
def test_the_end_of_a_long_text_is_found_by_its_meaning(server, archive, index):
    (archive / "long.txt").write_text(
        "The ferry leaves.\n" + "10.25 17.50 80.00 13.75\n" * 50_000 + f"{DOGS}\n" * 60
    )
    ingest(archive, index, settings=ON)
    found = ask(server, PETS, index=index).passages[0]
    assert DOGS in found.text and found.start > 1_000_000
    assert verify(archive, index, deep=True).counts == {}


@matrix
@pytest.mark.timeout(600)
def test_spark_makes_the_vectors_and_both_job_engines_carry_them(server, lease, records, index, hadoop):
    place = f"hdfs:///tmp/{index}"
    run("extract", lease, place, *MEANING, "-r", "spark", "--master", "local[2]")
    extract(lease, records, settings=ON)
    for engine, options in {"hadoop": [], "spark": ["--master", "local[2]"]}.items():
        summary = run_json("index", place, "--index", name := f"{index}-{engine}", "-r", engine, *options)
        assert (summary["sent"], summary["stragglers"], stored_vectors(server, name)) == (2, 0, 3)
        assert best(server, name) == [("lease.pdf", 2)]
    hit = server.request("GET", f"/{name}/_search?q=ferry")["hits"]["hits"][0]
    assert hit["_source"][PACKED] == read_records(records)["ferry.txt"].meta[PACKED]


@matrix
def test_opensearch_without_knn_says_what_to_install(lease, index):
    with servers.opensearch() as node:
        said = run("ingest", lease, "--index", index, *MEANING, env=node.variables, code=2).stderr
        assert "opensearch-plugin install" in said
        run("ingest", lease, "--index", index, "--enrich", "no-meaning", env=node.variables)
        assert (
            "opensearch-plugin install"
            in run("ingest", lease, "--index", index, *MEANING, env=node.variables, code=1).stderr
        )
        assert run_json("ask", "Is the rent due?", "--index", index, env=node.variables)["passages"]
