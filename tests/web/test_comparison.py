"""The HTML report, from results made by hand."""

import os
import stat
from dataclasses import replace

import pytest
from selectolax.lexbor import LexborHTMLParser

from docbarge.cli.comparison import comparison_lines
from docbarge.compare.result import (
    Agreement,
    Comparison,
    DefinitionDifference,
    DocumentComparison,
    DocumentDifference,
    FieldDifference,
    Key,
    MismatchKind,
    Origin,
    QueryComparison,
    RankedHit,
    Ranking,
    SideSummary,
    WordDifference,
)
from docbarge.errors import DocbargeError, UsageError
from docbarge.web.comparison import write_report
from tests.running import run

EQUAL = DocumentComparison(True, 4, 0, 0, 0, 0, 0, {}, ())


def summary(name):
    return SideSummary(name, "https://example.org:9200", (name,), 4, 1, 0, True)


def ranking(own, other):
    ranks = {name: rank for rank, name in enumerate(other, 1)}
    hits = (RankedHit(name, f"/x/{name}", f"/x/{name}", name, 1.5, ranks.get(name)) for name in own)
    return Ranking(len(own), tuple(hits))


def query(a, b, text="barge"):
    agreement, reason = (Agreement.SAME, "") if a == b else (Agreement.HITS, "some match in only one")
    figures = len({*a} & {*b}), 0.625, 0.0
    return QueryComparison(text, Origin.GIVEN, agreement, reason, *figures, ranking(a, b), ranking(b, a))


def comparison(**changes):
    return replace(Comparison(True, Key.ID, summary("old"), summary("new"), (), (), EQUAL, (), ()), **changes)


def everywhere(text):
    """A result with `text` in each place that a document, a mapping or a user can fill."""
    fields = FieldDifference(text, text, None, 7), FieldDifference("text", text, "")
    words = WordDifference(9, 1, 1, (text,), (text,))
    changed = DocumentDifference(MismatchKind.CHANGED, f"k{text}", text, 1, 1, text, fields, words)
    return comparison(
        same=False,
        a=summary(text),
        documents=DocumentComparison(False, 4, 0, 0, 0, 3, 0, {text: 3}, (changed,)),
        mappings=(DefinitionDifference(text, {"type": text}, None),),
        queries=(query([text], [text, "other"], text),),
        notes=(text,),
    )


@pytest.fixture
def file(tmp_path):
    return tmp_path / "report.html"


@pytest.fixture
def report(file):
    def written(result):
        write_report(result, file)
        return LexborHTMLParser(file.read_text("utf-8"))

    return written


def texts(page, selector):
    return [" ".join(node.text().split()) for node in page.css(selector)]


def test_the_verdict_comes_first_in_the_words_of_the_terminal(report):
    result = everywhere("old")
    page = report(result)
    assert texts(page, "h1") == ["≠ Different"]
    assert comparison_lines(result)[0] == f"DIFFERENT: {texts(page, 'h1 + p')[0]}"
    sections = [node.id for node in page.css("header + main section")]
    assert sections == ["documents", "mappings", "analyzers", "queries", "rankings"]


def test_differences_are_shown_with_their_values_and_what_is_left_out(report):
    page = report(everywhere("x"))
    assert texts(page, ".counts li") == ["4 equal", "0 only in A", "0 only in B", "3 changed", "0 repeated"]
    assert texts(page, ".field") == ["x at character 7", "text B lacks 1 of 9 words (x), and adds 1 (x)"]
    assert texts(page, ".value") == ["A x", "B (absent)", "A x", 'A {"type": "x"}']
    assert texts(page, "#documents .differences li")[-1].endswith("and leaves out 2.")


def test_lines_and_words_tell_what_stayed_what_moved_and_what_one_side_has(report):
    page = report(comparison(queries=(query("pqr", "psqt"),)))
    assert [(node.attrs["class"], node.attrs["d"]) for node in page.css(".lines path")] == [
        ("stayed", "M0 1C5 1 5 1 10 1"),
        ("moved", "M0 2C5 2 5 3 10 3"),
        ("alone", "M0 3H2.5"),
        ("alone", "M10 2H7.5"),
        ("alone", "M10 4H7.5"),
    ]
    assert texts(page, ".fate") == ["", "3 in B", "only A", "", "only B", "2 in A", "only B"]
    assert texts(page, ".bar") == ["Overlap 2/4", "RBO 0.625"]
    assert [node.attrs["width"] for node in page.css(".overlap, .rbo")] == ["50.0%", "62.5%"]


def test_a_report_that_says_same_has_no_alarming_mark(report):
    among_ties = replace(query("pq", "pr"), agreement=Agreement.SCORES)
    page = report(comparison(queries=(among_ties,)))
    assert texts(page, ".outcome") == ["scores differ"] * 2
    assert texts(page, ".fate") == ["", "lower in B", "", "lower in A"]
    assert not page.css(".bad, .warn")


def test_no_differences_and_no_hits_give_no_empty_lists(report):
    page = report(comparison(queries=(query("", ""),)))
    assert texts(page, "h1") == ["= Same"]
    assert texts(page, ".bars") == ["No hits in either index"]
    assert not page.css(".differences, #rankings, a")


def test_a_report_of_queries_alone_claims_nothing_about_documents(report):
    page = report(comparison(documents=None, mappings=None, analyzers=None, queries=(query("p", "p"),)))
    assert [node.id for node in page.css("section")] == ["queries", "rankings"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\"'></title></style><script>alert(1)</script><img src=x>&amp;{{ 1 }}", None),
        ("/long" * 600, None),
        ("a\x00\x1b\n\ud800caf\udce9", r"a\x00\x1b\n\ud800caf\xe9"),
        ("\u2069\u202efdp.exe", r"\u2069\u202efdp.exe"),
    ],
    ids=["markup", "long", "controls", "direction"],
)
def test_every_value_stays_text(report, file, text, shown):
    tags = [node.tag for node in report(everywhere("plain")).css("*")]
    page = report(everywhere(text))
    assert [node.tag for node in page.css("*")] == tags
    for selector in (".indices bdi", ".differences bdi", ".value bdi", ".chart bdi", "summary bdi", ".title"):
        assert texts(page, selector)[0] == (shown or text)
    assert not set("\x00\x1b\u2069\u202e") & set(file.read_text("utf-8"))


def test_the_page_loads_nothing_and_says_what_it_holds(report):
    page = report(everywhere("x"))
    assert page.css_first("[http-equiv]").attrs["content"].startswith("default-src 'none';")
    assert not page.css("script, link, [src], [href]:not([href^='#'])")
    assert not any(word in page.css_first("style").text() for word in ("url(", "@import"))
    assert "paths and excerpts" in texts(page, "footer")[0]


def test_a_report_replaces_an_empty_file_or_a_report_and_is_private(report, file):
    file.touch(0o644)
    report(everywhere("x"))
    assert texts(report(comparison()), "h1") == ["= Same"]
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_another_file_is_left_as_it_is(file):
    file.write_text("<!doctype html><p>Notes")
    with pytest.raises(UsageError, match="is not a report of compare"):
        write_report(comparison(), file)
    assert file.read_text() == "<!doctype html><p>Notes"


def test_a_failed_write_leaves_the_earlier_report(report, file, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    report(comparison())
    before = file.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(DocbargeError, match="No space left"):
        write_report(everywhere("x"), file)
    assert (file.read_bytes(), list(file.parent.iterdir())) == (before, [file])


@pytest.mark.parametrize(
    ("arguments", "refusal"),
    [
        (["."], "is not a report of compare"),
        (["notes/report.html"], "Not a directory"),
        (["n" * 300], "File name too long"),
        (["-"], "needs a file"),
        (["hdfs:///report.html"], "needs a file"),
        (["both", "--list", "both"], "the same file"),
    ],
)
def test_a_file_that_cannot_be_written_is_refused_before_a_server_is_sought(
    tmp_path, monkeypatch, arguments, refusal
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").write_text("notes")
    assert refusal in run("compare", "a", "b", "--html", *arguments, code=2).stderr
