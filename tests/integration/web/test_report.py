"""The HTML report of real indices, in a real browser."""

import io
import time
from datetime import datetime

import pytest

from docbarge.elastic.destination import Destination
from docbarge.pipeline.load import index_records
from tests.making import record_line
from tests.running import run, run_json

MARKUP = "<img src=x onerror=alert(1)>"
SCRIPT = "<script>alert(2)</script>"
# How far the two ends of the line that moved lie from the middles of the hits that it joins.
MISSES = """() => {
  const line = document.querySelector('.lines .moved');
  const ends = [0, line.getTotalLength()]
    .map(at => DOMPoint.fromPoint(line.getPointAtLength(at)).matrixTransform(line.getScreenCTM()).y);
  const hits = [...document.querySelectorAll('.rankings li')].filter(hit => hit.title.includes('<img'));
  return hits.map(hit => hit.getBoundingClientRect()).map((box, n) => box.y + box.height / 2 - ends[n]);
}"""


def test_a_report_shows_markup_as_text_and_joins_the_hits_that_moved(server, index, page, tmp_path):
    a, b, file = f"{index}-a", f"{index}-b", tmp_path / "report.html"
    marked, long = f"/x/{MARKUP}.pdf", "/folder" * 430 + "/gone.pdf"
    kept = record_line("/x/kept.pdf", "barge barge coal coal")
    for name, lines in {
        a: [kept, record_line(marked, "barge barge barge barge"), record_line(long, "barge on a long river")],
        b: [kept, record_line(marked, f"barge {SCRIPT}")],
    }.items():
        index_records(io.BytesIO(b"".join(lines)), Destination(name))

    assert not run_json("compare", a, b, "-q", "barge", "--key", "file", "--html", file, code=1)["same"]
    page.goto(file.as_uri())
    assert page.inner_text("h1 + p") == f"{a} and {b} differ in their documents."
    assert page.locator(".differences strong").all_inner_texts() == [long, marked]
    assert f"barge {SCRIPT}" in page.locator(".value bdi").all_inner_texts()
    assert page.locator("script, img").count() == 0
    for width in (1200, 390):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(MISSES) == pytest.approx([0, 0], abs=1)
    secrets = server.target.password, server.target.api_key, server.target.authorization.split()[-1]
    assert not any(secret in file.read_text() for secret in secrets if secret)

    run("compare", a, a, "--queries-only", "--html", file)
    page.reload()
    assert page.inner_text("h1 + p") == f"{a} and {a} give the same hits for every query."


def test_a_report_stands_alone(server, index, page, tmp_path):
    a, b, file = f"{index}-a", f"{index}-b", tmp_path / "report.html"
    for name, word in ((a, "paid"), (b, "owed")):
        lines = (record_line(f"/x/{number}", f"the sum {word} in May") for number in range(40))
        index_records(io.BytesIO(b"".join(lines)), Destination(name))
    assert len(run_json("compare", a, b, "--html", file, code=1)["documents"]["differences"]) == 10
    page.goto(file.as_uri())
    assert page.locator(".value mark").all_inner_texts() == ["paid", "owed"] * 40
    assert "--list" not in page.inner_text("body")
    assert abs(datetime.fromisoformat(page.get_attribute("time", "datetime")).timestamp() - time.time()) < 600
