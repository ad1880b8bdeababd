import pytest

from docbarge.model.records import Status
from tests.formats.pdf.making import FONT, FULL_PAGE_IMAGE, PIXEL, cid_font, pdf, read, show, stream


def test_scanned_pages_are_named_and_the_other_text_is_kept(engine):
    scan = FULL_PAGE_IMAGE
    reading = read(pdf(scan, show("typed"), scan, scan), engine)
    assert (reading.status, reading.error) == (Status.NEEDS_OCR, "scanned: pages 1, 3-4")
    assert reading.pages == ["", "typed", "", ""]


@pytest.mark.parametrize("stamp", [show("Received by fax on 4 March, page 7 of 12", y=20), show("COPY")])
def test_a_stamp_does_not_hide_a_scan(engine, stamp):
    reading = read(pdf(FULL_PAGE_IMAGE + stamp), engine)
    assert reading.status is Status.NEEDS_OCR
    assert reading.pages[0]


def test_a_stamped_scan_is_found_inside_a_scaled_form(engine):
    objects = {
        5: stream(PIXEL, b"/Subtype/Form/BBox[0 0 1 1]"),
        10: b"<</Type/Page/Parent 2 0 R/Contents 11 0 R/Resources<</Font<</F 3 0 R>>/XObject<</X 5 0 R>>>>>>",
    }
    data = pdf(b"q 600 0 0 800 0 0 cm /X Do Q " + show("7", y=20), objects=objects)
    assert read(data, engine).status is Status.NEEDS_OCR


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (FULL_PAGE_IMAGE + show("Dear Sir", mode=3), "Dear Sir"),
        (FULL_PAGE_IMAGE + show("A slide on a background"), "A slide on a background"),
        (b"q 90 0 0 90 0 0 cm " + PIXEL + b" Q " + show("Logo"), "Logo"),
    ],
    ids=["text layer", "background", "logo"],
)
def test_an_image_that_comes_with_its_text_is_no_scan(engine, content, text):
    reading = read(pdf(content), engine)
    assert (reading.status, reading.pages) == (Status.OK, [text])


def test_blank_pages_are_not_scans(engine):
    no_content = {14: b"<</Type/Page/Parent 2 0 R>>"}
    assert read(pdf(show("typed"), b"", b"", objects=no_content), engine).status is Status.OK


def test_no_text_and_no_image_is_empty(engine):
    assert read(pdf(b"", b"0 0 50 50 re f"), engine).status is Status.EMPTY


@pytest.mark.parametrize(
    "codes",
    [range(4, 30), [ord(char) - 29 for char in "the quick brown fox jumps over the lazy dog"]],
    ids=["control codes", "codes that look like letters"],
)
def test_glyphs_that_name_no_characters_need_ocr(engine, codes):
    content = b"BT /F 12 Tf 9 500 Td <%b> Tj ET" % b"".join(b"%04x" % code for code in codes)
    reading = read(pdf(content, objects={FONT: cid_font(b"Identity-H", b"Identity")}), engine)
    assert (reading.status, reading.error) == (Status.NEEDS_OCR, "no usable characters on page 1")
    assert "cid" not in reading.pages[0]
