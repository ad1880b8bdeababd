"""The list of results in real Chromium: copies, reasons, filters, notices and a changing server."""

import csv
import socket
import time
from urllib.parse import urlsplit

import pytest
import trustme
from playwright.sync_api import expect

from docbarge.api import cluster, connect, ingest
from tests.integration.test_own_cluster import OwnCluster
from tests.integration.web.serving import serving
from tests.making import mail, record_line
from tests.running import run

pytestmark = pytest.mark.conformance(in_ci=["opensearch-3.5"])


def heading(page):
    return page.get_by_role("heading", level=1)


def test_identical_files_are_one_hit_that_says_why_it_matched(server, archive, index, page):
    for number in range(7):
        (archive / f"berg-{number}.eml").write_bytes(mail(subject="\u202bFor Berg\u202c"))
    ingest(archive, index)
    with serving(index) as site:
        page.goto(f"{site.url}&q=berg")
        expect(page.locator("a.hit")).to_have_text(["For Berg"])
        for place in ("a.hit", ".path", ".why"):
            expect(page.locator(f"{place} mark")).to_have_text("berg", ignore_case=True)
        expect(page.locator(".why")).to_contain_text("Author: Ida Berg")
        page.get_by_role("link", name="6 more copies").click()
        expect(page.locator("a.hit")).to_have_count(7)


def test_filters_reach_every_folder_sender_and_own_field_and_are_kept(server, archive, index, page, tmp_path):
    for number in range(70):
        (archive / f"f{number:02}").mkdir()
        (archive / f"f{number:02}/{number}.txt").write_text(f"papers {number}")
    for name in ("ida", "tom"):
        (archive / f"{name}.eml").write_bytes(mail(f"{name.title()} <{name}@harbour.example>", name))
    (archive / "film.mp4").write_bytes(b"\0\0\0\x18ftypisom" + bytes(100))
    (tmp_path / "m.csv").write_text("path,Case name\nf69,Quay\ntom.eml,Quay\n")
    run("ingest", archive, "--index", index, "--manifest", tmp_path / "m.csv")
    with serving(index) as site:
        page.goto(site.url)
        expect(page.get_by_label("Type").locator("bdi")).to_have_text(["TXT", "EML", "MP4"])
        page.goto(f"{site.origin}/?q=papers")
        page.get_by_role("link", name="Show all").click()
        page.get_by_role("link", name="f69 1").click()
        expect(page.locator("a.hit")).to_have_text(["69.txt"])
        page.get_by_role("link", name="Up one folder").click()
        page.get_by_role("link", name="Files in this folder 2").click()
        expect(heading(page)).to_have_text("2 results")
        page.get_by_role("link", name="ida@harbour.example 1").click()
        expect(page.locator("a.hit")).to_have_text(["ida"])

        page.goto(f"{site.origin}/?q=papers&sort=oldest")
        page.get_by_label("Case name").get_by_role("link", name="Quay 2").click()
        expect(page.locator("a.hit")).to_have_text(["tom", "69.txt"])
        with page.expect_download() as download:
            page.get_by_role("link", name="Download as CSV").click()
        rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
        assert [(row["title"], row["fields.case_name"]) for row in rows] == [
            ("69.txt", "Quay"),
            ("tom", "Quay"),
        ]
        page.locator("a.hit").first.click()
        page.get_by_role("link", name="Back to the results").click()
        expect(page.locator("a.hit")).to_have_text(["tom", "69.txt"])


def test_languages_are_shown_by_name_in_the_overview_the_filters_and_a_document(server, index, page):
    lines = (record_line(f"/x/{n}", language=code) for n, code in enumerate(["de", "de", "gd"]))
    run("index", "-", "--index", index, stdin=b"".join(lines))
    with serving(index) as site:
        page.goto(site.url)
        page.get_by_role("link", name="Overview").click()
        page.get_by_role("link", name="German 2").click()
        expect(heading(page)).to_have_text("2 documents")
        expect(page.locator(".chips")).to_contain_text("Language: German")
        page.get_by_label("Language").get_by_role("link", name="Scottish Gaelic 1").click()
        page.locator("a.hit").click()
        expect(page.locator("dt:text-is('Language') + dd")).to_have_text("Scottish Gaelic")


def test_filters_are_a_few_keys_away_and_a_small_phone_shows_the_button(server, index, page):
    lines = (record_line(f"/x/{n}", type="text/plain", modified="2019") for n in range(12))
    run("index", "-", "--index", index, stdin=b"".join(lines))
    with serving(index) as site:
        page.goto(f"{site.url}&q=words")
        page.get_by_label("Search", exact=True).focus()
        for key in (*["Tab"] * 5, "Enter", "Tab"):
            page.keyboard.press(key)
        expect(page.get_by_role("link", name="2019 12")).to_be_focused()
        page.keyboard.press("f")
        page.keyboard.press("Tab")
        expect(page.get_by_role("link", name="TXT 12")).to_be_focused()
        page.set_viewport_size({"width": 320, "height": 600})
        for address in (page.url, site.origin + page.locator("a.hit").first.get_attribute("href")):
            page.goto(address)
            button = page.get_by_role("button", name="Search").bounding_box()
            assert (
                max(button["x"] + button["width"], page.evaluate("document.documentElement.scrollWidth"))
                <= 320
            )


def test_notices_suggestions_and_several_indices(server, index, page):
    for side in "ab":
        run("index", "-", "--index", f"{index}-{side}", stdin=record_line("/x", f"the minister in {side}"))
    with serving(f"{index}-a,{index}-b") as site:
        page.goto(f"{site.url}&q=tilte:minister")
        expect(page.locator(".notice")).to_contain_text("Did you mean title:?")
        page.goto(f"{site.origin}/?q=minsiter+b")
        page.get_by_role("link", name="minister b").click()
        page.locator("a.hit").click()
        expect(page.locator(".text")).to_have_text("the minister in b")


@pytest.mark.matrix
def test_the_page_follows_a_sandbox_that_comes_back_on_another_port(index, page):
    try:
        first = cluster.start(heap="512m")
        run("index", "-", "--index", index, stdin=record_line("/a"))
        with serving(index) as site:
            cluster.stop()
            assert page.goto(f"{site.url}&q=words").status == 503
            with socket.create_server(("127.0.0.1", urlsplit(first.url).port)):
                assert cluster.start(heap="512m").url != first.url
                page.get_by_role("link", name="Try again").click()
                expect(heading(page)).to_have_text("1 result")
    finally:
        cluster.stop(purge=True)


@pytest.mark.matrix
def test_credentials_that_expire_on_a_server_with_tls_are_named(index, page, tmp_path, monkeypatch):
    own = OwnCluster(tmp_path, trustme.CA())
    own.ca.cert_pem.write_to_path(tmp_path / "ca.pem")
    try:
        for name, value in cluster.environment(own.start()).items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("DOCBARGE_ES_CA_CERT", str(tmp_path / "ca.pem"))
        run("index", "-", "--index", index, stdin=record_line("/a"))
        key = connect().request("POST", "/_security/api_key", {"name": "page", "expiration": "10s"})
        for name in ("USER", "PASSWORD"):
            monkeypatch.delenv(f"DOCBARGE_ES_{name}")
        monkeypatch.setenv("DOCBARGE_ES_API_KEY", key["encoded"])
        with serving(index) as site:
            assert page.goto(f"{site.url}&q=words").status == 200
            time.sleep(max(0, key["expiration"] / 1000 - time.time()) + 1)
            assert page.goto(f"{site.url}&q=words").status == 503
            expect(heading(page)).to_have_text("Elasticsearch refuses this page's credentials")
            assert "DOCBARGE_" not in page.inner_text("main")
    finally:
        cluster.stop(tmp_path, purge=True)
