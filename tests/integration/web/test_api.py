"""The JSON API."""

import sys
from pathlib import Path

import pytest

from docbarge.api import Settings, ingest
from docbarge.model.records import make_id
from tests.integration.web.serving import serving
from tests.making import mail, write_pdf
from tests.running import run

FIXED = "a-fixed-token-for-services"


@pytest.fixture
def site(server, archive, index, monkeypatch):
    write_pdf(archive / "lease.pdf", "The harbour lease.", "The notice period\nis three months.")
    (archive / "news.txt").write_text("harbour news")
    (archive / "letter.eml").write_bytes(mail())
    ingest(archive, index, settings=Settings(constants="box=7"))
    monkeypatch.setenv("DOCBARGE_API_TOKEN", FIXED)
    with serving(index) as site:
        yield site


def get(site, path, status=200):
    reply = site.get(f"/api{path}", token=False, Authorization=f"Bearer {site.token}")
    assert (reply.status, reply.headers["Content-Type"]) == (status, "application/json"), reply.data
    return reply.json()


def test_each_route(site, archive):
    found = get(site, "/search?q=text:harbour+-letter&sort=path&size=1&offset=1")
    assert (found["total"], [hit["path"] for hit in found["hits"]]) == (2, [f"{archive}/news.txt"])
    assert found["facets"]["type"]["by_value"] == {"application/pdf": 1, "text/plain": 1}
    filters = ("type=text/plain", "year=2019", "fields.box=7", "fields.box=8")
    assert [get(site, f"/search?{one}")["total"] for one in filters] == [1, 1, 3, 0]
    assert get(site, "/search?q=harbor")["suggestions"] == ["harbour"]

    passage = get(site, "/ask?q=How+long+is+the+notice")["passages"][0]
    assert (
        get(site, "/ask?q=notice&where=news")["passages"]
        == get(site, "/ask?q=notice&year=1999")["passages"]
        == []
    )
    document = f"/documents/{passage['id']}"
    assert (get(site, document)["pages"], "text" in get(site, document)) == (2, False)
    assert get(site, f"{document}/pages/{passage['page']}")["text"] == "The notice period\nis three months."
    assert get(site, f"{document}/pages/2?start=999")["citation"] == f"{archive}/lease.pdf, page 2"
    assert [page["page"] for page in get(site, f"{document}/text")["pages"]] == [1, 2]
    assert get(site, f"/documents/{make_id(bytes(archive / 'news.txt'))}/pages/1")["text"] == "harbour news"
    assert site.get(f"/api{document}/original").data == (archive / "lease.pdf").read_bytes()
    status = get(site, "/status")
    assert (status["documents"], status["archives"], len(status["last_runs"])) == (3, [str(archive)], 1)

    write_pdf(archive / "lease.pdf", "Another.")
    errors = {
        f"{document}/original": (409, "changed"),
        f"{document}/pages/3": (404, "Its last is 2"),
        "/documents/unknown": (404, "no such document"),
        "/unknown": (404, "not found"),
        "/search?index=other": (404, "is not served"),
        "/search?typ=pdf": (400, "no parameter typ"),
        "/search?year=2019&year=2020": (400, "more than once"),
        "/search?size=ten": (400, "size"),
        "/search?fields.shelf=1": (400, "no filter"),
        "/search?as=": (403, "no user"),
        "/ask": (400, "q: "),
    }
    for path, (code, words) in errors.items():
        assert words in get(site, path, code)["error"]


def test_who_is_let_in(site):
    def status(path, **headers):
        reply = site.get(path, token=False, **headers)
        return reply.status, reply.headers["Content-Type"].partition(";")[0].partition("/")[2]

    assert (
        status("/api/status", Authorization=f"bearer {FIXED}") == status("/api/openapi.json") == (200, "json")
    )
    for wrong in ("", "Bearer ", "Bearer wrong", f"Basic {FIXED}", "Bearer \xe9"):
        assert status("/api/status", Authorization=wrong) == (401, "json")
    assert status("/", Authorization=f"Bearer {FIXED}") == (403, "html")
    assert status("/api/status", Authorization=f"Bearer {FIXED}", Host="elsewhere.example") == (421, "json")
    assert status(f"/?token={site.token}", Accept="application/json") == (406, "json")
    assert "16 or more" in run("serve", env={"DOCBARGE_API_TOKEN": "short"}, code=2).stderr


@pytest.mark.matrix
def test_schemathesis_finds_no_fault(site, archive, tmp_path, monkeypatch):
    # A query that fits the description can still be one that docbarge must refuse.
    (tmp_path / "schemathesis.toml").write_text(
        "[checks.positive_data_acceptance]\nexpected-statuses = [200, 400, 403, 404]\n"
    )
    monkeypatch.chdir(tmp_path)
    program = [str(Path(sys.executable).with_name("schemathesis")), "run", f"{site.origin}/api/openapi.json"]
    options = ["--header", f"Authorization: Bearer {FIXED}", "--seed", "1", "--max-examples", "50"]
    assert "Tested: 7" in run(*options, "--checks", "all", program=program).stdout
