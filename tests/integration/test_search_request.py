"""Filters, paging, sorting and counts, from the library and the command."""

import io

import pytest

from docbarge.api import UsageError, index_records, search
from docbarge.elastic.reader import IndexReader
from tests.making import record_line
from tests.running import run, run_json

pytestmark = pytest.mark.conformance


@pytest.fixture
def find(server, index):
    """Searches twelve files. The last three are identical, and every third is open to all."""
    lines = (
        record_line(
            f"/x/{'ab'[n % 2]}/{n:02}",
            type=["text/plain", "application/pdf"][n % 2],
            modified=f"{2010 + n}-06-01T00:00:00Z",
            checksum=f"c{min(n, 9)}",
            fields={"matter": "early" if n < 4 else "late"},
            access=["uid:4242" if n % 3 else "*"],
        )
        for n in range(12)
    )
    index_records(io.BytesIO(b"".join(lines)), index)
    return lambda query="words", **more: search(server, query, index=index, **more)


def numbers(results):
    return [int(hit.path[-2:]) for hit in results.hits]


def test_pages_follow_each_other_in_the_chosen_order(find):
    pages = [find(sort="newest", size=4, offset=offset) for offset in (0, 4, 8, 12)]
    assert [numbers(page) for page in pages] == [[11, 10, 9, 8], [7, 6, 5, 4], [3, 2, 1, 0], []]
    assert [(page.total, page.has_more) for page in pages] == [(12, True)] * 2 + [(12, False)] * 2


def test_the_last_page_of_different_files_has_no_more(find):
    pages = [find(sort="oldest", unique=True, size=5, offset=offset) for offset in (0, 5)]
    assert [(numbers(page), page.has_more) for page in pages] == [
        ([0, 1, 2, 3, 4], True),
        ([5, 6, 7, 8, 9], False),
    ]


def test_paging_ends_where_the_servers_does(find, server, index):
    assert find(offset=9990, unique=True).hits == []
    with pytest.raises(UsageError, match=r"only to hit 10,000.*docbarge export"):
        find(offset=9991)
    server.request("PUT", f"/{index}/_settings", {"max_result_window": 20_000})
    assert find(offset=9991).total == 12


def test_a_facet_counts_the_hits_that_pass_the_other_filters(find):
    found = find(filters={"type": "text/plain", "fields.matter": "early"}, facets=["type", "fields.matter"])
    assert sorted(numbers(found)) == [0, 2]
    assert {name: counts.by_value for name, counts in found.facets.items()} == {
        "type": {"text/plain": 2, "application/pdf": 2},
        "fields.matter": {"early": 2, "late": 4},
    }
    assert numbers(find(filters={"folder": "/x/b", "year": "2013"})) == [3]


def test_filters_and_counts_cover_only_what_the_user_can_open(find):
    found = find(as_user="nobody", filters={"fields.matter": "late"}, facets=True, sort="oldest", offset=1)
    assert (found.total, numbers(found)) == (2, [9])
    assert found.facets["fields.matter"].by_value == {"early": 2, "late": 2}


def test_a_filter_that_cannot_apply_is_explained(find):
    for wrong in ({"filters": {"colour": "red"}}, {"facets": ["colour"]}):
        with pytest.raises(UsageError, match=r"no filter colour\. It has type, .*fields\.matter"):
            find(**wrong)
    assert find(filters={"year": "13"}).notices == ["`13` is no year. Write four digits."]


def test_only_counts_cost_a_further_request(find, monkeypatch):
    bodies, send = [], IndexReader.search
    monkeypatch.setattr(
        IndexReader, "search", lambda self, body, **how: bodies.append(body) or send(self, body, **how)
    )
    assert find("*", filters={"type": "text/plain"}, offset=2).facets == {}
    assert len(bodies) == 2  # the hits, and their snippets
    find("*", facets=True)
    assert len(bodies) == 2 + 3


@pytest.mark.usefixtures("find")
def test_the_command_numbers_hits_from_its_offset(index):
    def shown(offset, **how):
        return run("search", "words", "--index", index, "--sort", "oldest", "--offset", offset, **how)

    lines = shown("10").stdout.splitlines()
    assert lines[:2] == ["11. a title", "    /x/a/10"]
    assert lines[-1] == f"12 hits in {index}; numbers 11 to 12 are shown"
    assert shown("12").stdout == f"12 hits in {index}; they end before number 13\n"
    assert "--offset" in shown("-1", code=2).stderr


def test_a_hit_has_its_date_people_and_own_fields_even_late_in_a_long_text(server, index):
    people = {
        "from": "Ida <ida@a.example>",
        "to": ["Tom <tom@a.example>", "eva@a.example"],
        "bcc": "x@a.example",
    }
    own = {"matter": "17", "tags": ["a", "b"]}
    mail = record_line("/a", "tide " * 300_000 + "wreck", sent="2019-03-04T10:00:00Z", fields=own, **people)
    index_records(io.BytesIO(mail + record_line("/b", "wreck")), index)
    keys = ("section", "date", "sender", "recipients", "fields")
    hits = run_json("search", "wreck", "--index", index, "--sort", "path")["hits"]
    assert [[hit[key] for key in keys] for hit in hits] == [
        [2, "2019-03-04T10:00:00Z", people["from"], [*people["to"], "x@a.example"], own],
        [None, None, None, [], {}],
    ]
