"""Which words find which texts, and what they mark."""

import io
import unicodedata

import pytest

from docbarge.api import search
from docbarge.elastic.destination import Destination
from docbarge.elastic.schema import IndexLayout
from docbarge.errors import UsageError
from docbarge.pipeline.load import index_records
from docbarge.search.request import Facet
from tests.integration.words import PLAIN, STEMMED
from tests.making import record_line

pytestmark = pytest.mark.conformance


def load(index, lines, language=None):
    assert index_records(io.BytesIO(b"".join(lines)), Destination(index, IndexLayout(language))).clean()


def paths(server, index, query):
    return {hit.path for hit in search(server, query, index=index).hits}


@pytest.mark.parametrize(("language", "cases"), {"none": PLAIN, **STEMMED}.items())
def test_a_word_is_found_and_marked_however_it_is_written(server, index, language, cases):
    load(index, (record_line(f"/{n}", case[0], title="-") for n, case in enumerate(cases, 500)), language)
    found, expected = {}, {}
    for number, (_, finding, missing) in enumerate(cases, 500):
        for query, _, mark in (case.partition("=") for case in [*finding, *missing]):
            hits = [hit for hit in search(server, query, index=index).hits if hit.path == f"/{number}"]
            found[query] = [hit.snippet[slice(*hit.highlights[0])] for hit in hits]
            if mark and query.endswith("*"):  # only OpenSearch marks all its words as one
                found[query] = [one[: len(mark)] for one in found[query]]
            expected[query] = [] if query in missing else [mark or query]
    assert found == expected


def test_joined_words_in_names_and_folders_are_found(server, index):
    report, kana = "/BoardPapers/AnnualXMLReport2023.pdf", unicodedata.normalize("NFD", "/ガイド/한국/a.txt")
    load(index, [record_line(report, "McDonald"), record_line(kana), record_line("/tide_table.txt")])
    for query in (
        "report",
        "papers",
        '"xml report"',
        "AnnualXMLReport",
        "annualxmlreport2023",
        "name:annual",
        "path:board",
    ):
        assert paths(server, index, query) == {report}, query
    assert paths(server, index, "TideTable") == {"/tide_table.txt"}
    assert paths(server, index, "ガイド 한국") == {kana}
    assert not paths(server, index, "donald")


def test_a_prefix_finds_every_word_or_is_refused(server, index):
    load(index, [record_line(f"/{n}", " ".join(f"no {n}{m:04}" for m in range(9000))) for n in range(70, 74)])
    assert search(server, "7*", index=index).total == search(server, "path:/7*", index=index).total == 4
    assert paths(server, index, "no-7385*") == {"/73"}
    with pytest.raises(UsageError, match="narrow its"):
        search(server, "no-7*", index=index)


def test_a_plain_query_works_without_docbarge(server, index):
    load(index, [record_line("/a", "Python’s tide_table"), record_line("/b", "pythons")])
    assert server.request("GET", f"/{index}/_search?q=text:python")["hits"]["total"]["value"] == 1


def test_a_document_is_found_under_its_own_day(server, index):
    east, none = {"created": "2024-01-01T09:30:00+13:00"}, {"created": "1601-01-01T00:00:00Z"}
    load(index, [record_line("/east", **east), record_line("/none", modified="2024-01-01T00:00:00Z", **none)])
    assert paths(server, index, "created:2024-01-01") == paths(server, index, "created:<2030") == {"/east"}
    assert paths(server, index, "date:2024-01-01") == {"/east", "/none"}
    assert not paths(server, index, "created:2023 OR date:<2024")
    page = search(server, "", filters={Facet.YEAR: "2024"}, index=index, facets=True)
    assert (page.total, page.facets[Facet.YEAR].by_value) == (2, {"2024": 2})
