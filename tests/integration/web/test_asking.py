"""Questions on the page, in Chromium."""

from playwright.sync_api import expect

from docbarge.api import ingest
from tests.integration.web.serving import serving
from tests.making import write_pdf


def test_closest_passages_and_asking_directly(server, archive, index, page):
    write_pdf(archive / "lease.pdf", "The rent is due.", "The notice period is <b>three</b> months.")
    (archive / "log.txt").write_text(
        "A notice. " + "Nothing happened today. " * 2000 + "The period of notice ends."
    )
    ingest(archive, index)
    with serving(index) as site:
        page.goto(f"{site.url}&q=how+long+is+the+notice+period+type:pdf")
        expect(page.get_by_role("heading", name="Closest passages")).to_be_visible()
        expect(page.locator(".passages .snippet")).to_have_text(["The notice period is <b>three</b> months."])
        page.locator(".passages .hit").click()
        expect(page.locator("#here")).to_have_text("notice")

        page.get_by_role("searchbox").fill("When does the period of notice end?")
        page.get_by_role("button", name="Ask").click()
        expect(page.locator(".passages .path").first).to_contain_text("log.txt")
        page.locator(".passages .hit").first.click()
        expect(page.locator("#here")).to_have_text("period")

        page.goto(f"{site.origin}/ask?token={site.token}")
        page.get_by_role("searchbox").fill("When is the rent due?")
        page.keyboard.press("Enter")
        expect(page.locator(".passages .about")).to_contain_text(["Page 1"])
