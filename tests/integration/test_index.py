"""Records to documents, on a real node."""

import gzip
import io
import os
import re
import shutil

import pytest

from docbarge.api import search
from docbarge.elastic.analysis import LANGUAGES
from docbarge.elastic.destination import Destination
from docbarge.elastic.indices import require_index
from docbarge.elastic.reader import IndexReader
from docbarge.elastic.schema import IndexLayout
from docbarge.errors import DocbargeError, UsageError
from docbarge.extract.run import extract
from docbarge.model.fields import FIELDS
from docbarge.pipeline.load import index_records
from tests.making import record_line, write_pdf
from tests.running import Listening, run, run_json

pytestmark = [pytest.mark.usefixtures("server"), pytest.mark.conformance]
CLEAN = record_line("/a/1.pdf", "one 😀") + b"/b\t2.pdf\ttwo\n" + b"/c\t3.pdf\t\n"


def load(content, index, reporter=None, **layout):
    to = Destination(index, IndexLayout(**layout))
    return index_records(io.BytesIO(content), to, reporter=reporter or Listening())


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + CLEAN.replace(b"\n", b"\r\n"),
        b"\n \n" + CLEAN.replace(b"\n", b"\n\r\n"),
        CLEAN.removesuffix(b"\n"),
        gzip.compress(CLEAN, mtime=0),
    ],
    ids=["BOM and CRLF", "blank lines", "no last newline", "gzip"],
)
def test_a_file_as_people_save_it_gives_the_documents_of_a_clean_one(index, documents, tmp_path, saved):
    load(CLEAN, f"{index}-clean")
    (tmp_path / "saved").write_bytes(saved)
    summary = index_records(tmp_path / "saved", Destination(index))
    assert (summary.records, summary.sent, summary.stragglers) == (3, 3, 0)
    assert documents(index) == documents(f"{index}-clean")


def test_loading_twice_sends_and_doubles_nothing(index, documents):
    assert run_json("index", "-", "-r", "local", "--index", index, stdin=CLEAN)["sent"] == 3
    again = run_json("index", "/dev/stdin", "--index", index, stdin=CLEAN)
    assert (again["sent"], again["unchanged"], len(documents(index))) == (0, 3, 3)


def test_bad_lines_are_named_and_the_rest_goes_in(index, documents, tmp_path):
    bad = [b"too\tfew\n", b"a\tb\tc\td\te\n", b"a\tb\tc\t{\n", b"a\tb\tcaf\xe9\n", record_line("/new", v=2)]
    bad += [record_line("/server", size="confidential"), record_line("/nan", size=float("nan"))]
    (tmp_path / "in.tsv").write_bytes(CLEAN + b"".join(bad) + b"/d\t4.pdf\tfour\n")
    done = run("index", tmp_path / "in.tsv", "--index", index, code=1)
    assert sorted(documents(index)) == ["/a/1.pdf", "/b", "/c", "/d"]
    assert f"11 records for the index {index}: 4 indexed, 7 refused" in done.stdout
    for number in range(4, 11):
        assert done.stderr.count(f"refused {tmp_path}/in.tsv, line {number}") == 1
    assert re.search(r"line 9 \(/server\): (document|mapper)_parsing_exception", done.stderr)
    assert "upgrade docbarge" in done.stderr
    assert "confidential" not in done.stderr


def test_a_record_that_is_cut_in_its_text_is_refused(index, documents):
    whole = record_line("/a/1.pdf", root="/a") + record_line("/a/2.pdf", "cut here", root="/a")
    summary = load(whole[: whole.index(b" here")], index)
    assert [refused.reason for refused in summary.refusals] == ["the file ends in the middle of this record"]
    assert list(documents(index)) == ["/a/1.pdf"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.decode().encode("utf-16"), "UTF-16"),
        (gzip.compress(CLEAN)[:-12], "damaged gzip"),
        (b"\n", "holds no records"),
        (b"%PDF-1.4\n", "docbarge ingest"),
    ],
    ids=["UTF-16", "cut gzip", "empty", "PDF"],
)
def test_a_file_that_cannot_be_read_is_refused_whole(index, content, message):
    with pytest.raises(UsageError, match=message):
        load(content, index)


def test_the_last_line_with_an_id_wins_and_the_others_are_reported(index, documents):
    reporter = Listening()
    summary = load(b"/a\tx\tfirst\n/b\tx\tother\n/a\tx\tsecond\n/a\tx\tlast\n", index, reporter)
    assert (summary.records, summary.sent, summary.repeated) == (4, 2, 2)
    assert documents(index)["/a"]["text"] == "last"
    assert reporter.problems == [
        f"repeated standard input, line {n} (/a/x): its id is also on standard input, line 4, which wins"
        for n in (1, 3)
    ]


def test_no_metadata_is_refused_or_grows_the_mapping(server, index, documents):
    metas = [
        {f"key{n}": "v" for n in range(5000)},
        {
            "": "empty",
            "a.b": "dot",
            "a": "parent",
            ".": "x",
            "a..b.": "x",
            "nul\0": "x",
            "😀" * 300: "😀" * 40_000,
        },
        {"deep": {"a": [{"b": {"c": None}}]}, "list": ["a", 1, None]},
    ]
    lines = [record_line(f"/{n}", meta=meta, created="last spring", novel=1) for n, meta in enumerate(metas)]
    lines.append(record_line("/" + "😀" * 9000, author="x" * 40_000))
    assert load(b"".join(lines), index).sent == 4
    assert documents(index)["/1"]["meta"]["a.b"] == "dot"
    assert require_index(server, index).properties.keys() == {field.name for field in FIELDS}


def test_the_index_is_an_alias_and_plain_queries_work_on_it(server, index):
    load(record_line("/a/report_2019.pdf", "Python in the CAFÉ"), index)
    assert require_index(server, index).name == f"{index}-000001"
    for query in ("text:python", "cafe", "2019"):
        assert server.request("GET", f"/{index}/_search?q={query}")["hits"]["total"]["value"] == 1


def test_a_language_adds_stemming_and_cannot_be_changed_in_place(server, index):
    load(b"/a\tx\tthe barges were loading\n", index, language="english")
    assert search(server, "barge loaded", index=index).total == 1
    with pytest.raises(UsageError, match=r"--language english, not german.*add --rebuild"):
        load(CLEAN, index, language="german")
    assert load(CLEAN, index).sent == 3


def test_the_server_knows_every_language(server):
    for language in LANGUAGES[1:]:
        body = {"tokenizer": "standard", "filter": [{"type": "snowball", "language": language.title()}]}
        assert server.request("POST", "/_analyze", body | {"text": "word"})["tokens"]


def test_an_index_that_docbarge_did_not_make_is_not_written_to(server, index):
    server.request("PUT", f"/{index}")
    with pytest.raises(UsageError, match="did not make"):
        load(CLEAN, index)
    assert require_index(server, index).mappings == {}


@pytest.mark.parametrize("name", ["Docs", "a*", "a,b", "_all", "a/b", "..", "", "a b"])
def test_a_name_that_could_reach_other_indices_is_refused(name):
    with pytest.raises(UsageError, match="cannot name an index"):
        load(CLEAN, name)


def test_a_folder_of_record_files_is_read_as_hadoop_would(index, documents, tmp_path):
    for name in ("part-00000", "part-00001", "_logs", ".crc"):
        (tmp_path / name).write_text(f"/{name}\tx\twords\n")
    index_records(tmp_path, Destination(index))
    assert sorted(documents(index)) == ["/part-00000", "/part-00001"]
    write_pdf(tmp_path / "a.pdf")
    with pytest.raises(UsageError, match="docbarge ingest"):
        index_records(tmp_path, Destination(index))


@pytest.fixture
def loaded(archive, records, index, server):
    for name in "abc":
        write_pdf(archive / f"{name}.pdf", name)
    extract(archive, records)
    index_records(records, Destination(index))


@pytest.mark.usefixtures("loaded")
def test_an_unfinished_folder_is_not_indexed(records, index):
    (records / "_SUCCESS").unlink()
    with pytest.raises(DocbargeError, match="unfinished"):
        index_records(records, Destination(index))


@pytest.mark.usefixtures("loaded")
@pytest.mark.parametrize("damage", [os.unlink, lambda part: os.truncate(part, 700)], ids=["lost", "cut"])
def test_a_damaged_folder_deletes_nothing(records, index, documents, damage):
    before = documents(index)
    damage(next(records.glob("part-*")))
    summary = index_records(records, Destination(index))
    assert summary.damage
    assert not summary.clean()
    assert documents(index) == before


@pytest.mark.usefixtures("loaded")
def test_a_deleted_index_is_filled_again_even_without_side_files(server, records, index, documents):
    before = documents(index)
    server.request("DELETE", f"/{index}-000001")
    shutil.rmtree(records / "_rows")
    assert index_records(records, Destination(index)).sent == 3
    assert documents(index) == before


def test_a_sites_template_changes_neither_own_fields_nor_documents_nor_replicas(server, index):
    keywords = {"strings": {"match_mapping_type": "string", "mapping": {"type": "keyword"}}}
    settings = {"auto_expand_replicas": "0-all", "default_pipeline": "absent", "final_pipeline": "absent"}
    template = {"settings": settings, "mappings": {"dynamic_templates": [keywords]}}
    server.request(
        "PUT", f"/_index_template/{index}", {"index_patterns": [f"{index}*"], "template": template}
    )
    line = record_line("/a", fields={"project": "Apollo Moon"})
    for more in ([], ["--rebuild"]):
        run("index", "-", "--index", index, "--replicas", "2", *more, stdin=line)
        assert run_json("search", "project:apollo", "--index", index)["total"] == 1


def test_a_scan_gives_each_document_of_several_shards_once(server, index):
    load(b"".join(b"/%d\tx\twords\n" % number for number in range(500)), index, shards=5)
    for size in (1, 7, 100):
        pages = IndexReader(server, index).scan({"size": size, "_source": ["path"]})
        paths = sorted(int(hit["_source"]["path"][1:]) for hits in pages for hit in hits)
        assert paths == list(range(500))


def test_author_sender_and_suffix_can_be_aggregated(server, index):
    mail = {"author": "Ida Berg", "from": "Ida Berg <Ida@example.org>"}
    load(record_line("/a/1.EML", **mail) + record_line("/b.tar.gz") + record_line("/.profile"), index)
    tallies = {name: {"terms": {"field": name}} for name in ("author.keyword", "sender", "suffix")}
    found = IndexReader(server, index).search({"size": 0, "aggs": tallies})["aggregations"]
    assert {name: [bucket["key"] for bucket in found[name]["buckets"]] for name in tallies} == {
        "author.keyword": ["Ida Berg"],
        "sender": ["ida@example.org"],
        "suffix": ["eml", "gz"],
    }


def test_an_index_name_may_have_a_percent_sign(server, index):
    for more in ([], ["--rebuild"]):
        run("index", "-", "--index", name := f"{index}-100%25", *more, stdin=record_line("/a"))
    assert run_json("search", "*", "--index", name)["total"] == 1
    assert run_json("status", "--index", name)["indices"][0]["name"] == name
