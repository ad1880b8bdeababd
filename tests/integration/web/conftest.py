import pytest
from playwright.sync_api import sync_playwright

from tests.programs import require

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    chromium = require("chromium")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=_QUIET) as browser,
    ):
        yield browser


@pytest.fixture
def page(browser):
    """A tab in real Chromium. A dialog, a script error or a request to another host fails the test."""
    surprises = []

    def note_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "file:", "data:", "chrome")):
            surprises.append(request.url)

    with browser.new_context(viewport={"width": 1200, "height": 800}) as context:
        page = context.new_page()
        page.set_default_timeout(30_000)
        page.on("dialog", lambda dialog: (surprises.append(dialog.message), dialog.dismiss()))
        page.on("pageerror", lambda error: surprises.append(error.message))
        page.on("request", note_request)
        yield page
    assert surprises == []
