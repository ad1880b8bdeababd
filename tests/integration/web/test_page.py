"""The search page in real Chromium, on a real index."""

import os
import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from tests.gateway import gateway
from tests.integration.web.serving import serving
from tests.making import record_line, write_pdf, write_zip
from tests.running import run

MARKUP = "<img src=x onerror=alert(1)>\"'><script>alert(2)</script>"


def write_note(path, text, year):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    os.utime(path, (datetime(year, 6, 1, tzinfo=UTC).timestamp(),) * 2)


@pytest.fixture
def site(archive, server, index):
    pages = [f"Tide tables, sheet {number}" for number in range(1, 1401)]
    pages[699], pages[1399] = "The café by the capstan", "A capstan, and a second capstan"
    write_pdf(archive / "charts/tides.pdf", *pages, title="Tide tables")
    for number in range(12):
        write_note(
            archive / f"notes (old)/{number % 2}/{number}.txt", f"mooring note {number}", 2010 + number
        )
    write_zip(archive / "post.zip", {"letters/a.txt": "a mooring letter", "cut.pdf": "%PDF-1.4"})
    run("ingest", archive, "--index", index)
    with serving(index) as site:
        yield site


def titles(page):
    return page.locator("a.hit").all_inner_texts()


def test_searching_filtering_sorting_and_paging_all_stand_in_the_url(site, page):
    page.goto(site.url)
    page.keyboard.type("mooring\n")
    expect(page.get_by_role("heading", level=1)).to_have_text("13 results")
    assert "token" not in page.url
    assert page.locator("mark").all_inner_texts() == ["mooring"] * 10
    first = titles(page)
    page.get_by_role("link", name="Next").click()
    expect(page.locator("a.hit")).to_have_count(3)
    assert len({*first, *titles(page)}) == 13

    page.get_by_role("link", name="notes (old) 12").click()
    page.get_by_label("Folder").get_by_role("link", name="1 6").click()
    page.get_by_role("link", name="Oldest").click()
    expect(page.locator("a.hit")).to_have_text([f"{number}.txt" for number in range(1, 12, 2)])
    page.get_by_role("link", name="2013 1").click()
    expect(page.locator("a.hit")).to_have_text(["3.txt"])
    expect(page.get_by_role("link", name="2015 1")).to_be_visible()
    other = page.context.new_page()
    other.goto(page.url)
    assert titles(other) == ["3.txt"]

    page.goto(site.origin)
    page.get_by_role("link", name="PDF 2").click()
    page.get_by_role("link", name="Failed 1").click()
    expect(page.locator("a.hit")).to_have_text(["cut.pdf"])
    page.get_by_label("Search", exact=True).fill("mooring")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Search without the filters").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("13 results")


def test_a_hit_opens_at_its_page_and_the_keys_step_through_the_matches(site, page, archive):
    page.goto(f"{site.url}&q=CAFE")
    expect(page.get_by_text("Page 700")).to_be_visible()
    page.goto(f"{site.origin}/?q=capstan")
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator("#here")).to_have_text("capstan")
    page.goto(page.url.partition("&")[0])
    for position, number in ((1, 700), (2, 1400), (3, 1400)):
        expect(page.locator("#position")).to_have_text(f"{position} of 3")
        expect(page.get_by_label("Page")).to_have_value(str(number))
        page.wait_for_load_state()
        page.keyboard.press("n")
    expect(page.locator(".text")).to_have_text("A capstan, and a second capstan")
    address = page.get_by_role("link", name="Open original").get_attribute("href")
    assert address.endswith("#page=1400")
    original = page.request.get(site.origin + address)
    assert original.headers["content-type"] == "application/pdf"
    assert original.body() == (archive / "charts/tides.pdf").read_bytes()

    page.get_by_label("Page").fill("1000")
    page.keyboard.press("Enter")
    expect(page.locator(".text")).to_have_text("Tide tables, sheet 1000")
    page.get_by_role("link", name="Previous match").click()
    expect(page.get_by_label("Page")).to_have_value("700")


def test_a_member_opens_and_the_overview_names_the_unread(site, page):
    page.goto(f"{site.url}&q=letter")
    page.locator("a.hit").click()
    page.get_by_role("link", name="Open original").click()
    expect(page.locator("body")).to_have_text("a mooring letter")
    page.goto(f"{site.origin}/overview")
    expect(page.get_by_role("heading", level=1)).to_contain_text("16 documents")
    expect(page.locator("tbody tr")).to_have_text([re.compile(r"post\.zip!/cut\.pdf\s+Failed\s+corrupt: ")])
    page.get_by_role("link", name="TXT 13").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("13 documents")


def test_markup_stays_text_in_every_view_and_fits_a_phone(archive, server, index, page):
    name = MARKUP.replace("/", "∕")
    (archive / name).mkdir()
    (archive / name / f"{name}\udce9{'w' * 120}.txt").write_text(f"bollard {MARKUP}")
    (archive / f"{name}.pdf").write_text("%PDF-1.4")
    (archive / "live.html").write_text("<html><title>&lt;b&gt;live</title>cleat<script>alert(3)</script>")
    (archive / "live.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(4)"><text>fender</text></svg>'
    )
    run("ingest", archive, "--index", index, "--set", f"note={MARKUP}", "--max-unread", "100")
    page.set_viewport_size({"width": 360, "height": 700})

    def shows(text):
        expect(page.locator("main")).to_contain_text(text)
        assert page.locator("main img, main script, main b").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

    with serving(index) as site:
        page.goto(site.url)
        page.get_by_text("Filters", exact=True).click()
        page.get_by_label("Folder").get_by_role("link").last.click()
        shows(f"Folder: {name}")
        page.locator("a.hit").click()
        shows(f"bollard {MARKUP}")
        page.get_by_label("Search", exact=True).fill(f"{MARKUP} absent")
        page.keyboard.press("Enter")
        shows(f"Nothing matches “{MARKUP} absent”")
        page.get_by_role("link", name="Overview").click()
        shows(f"{name}.pdf")
        for word in ("cleat", "fender"):
            page.goto(f"{site.origin}/?q={word}")
            page.locator("a.hit").click()
            shows(word)
            with page.expect_download():
                page.get_by_role("link", name="Open original").click()


def test_every_unread_file_is_listed_however_many_there_are(server, index, page):
    run(
        "index",
        "-",
        "--index",
        index,
        stdin=b"".join(record_line(f"/x/{n:03}", status="failed") for n in range(130)),
    )
    with serving(index) as site:
        page.goto(site.url.replace("/?", "/overview?"))
        first = titles(page)
        page.get_by_role("link", name="Next").click()
        expect(page.locator("a.hit")).to_have_count(30)
        assert first + titles(page) == [f"/x/{number:03}" for number in range(130)]


def test_a_server_that_is_down_gets_a_page_and_the_search_goes_on_after_it(node, server, index, page):
    run("index", "-", "--index", index, stdin=b"/a\tb.pdf\tsome words\n")
    replies = [(502, {}, b"")]
    with gateway(node.url, lambda request: replies[0]) as url, serving(index, "--es-url", url) as site:
        assert page.goto(f"{site.url}&q=words").status == 503
        expect(page.get_by_role("heading")).to_have_text("Elasticsearch does not answer")
        assert not re.search("command|docbarge |`|http", page.inner_text("main"))
        replies[0] = None
        page.get_by_role("link", name="Try again").click()
        expect(page.locator("a.hit")).to_have_text(["b.pdf"])
