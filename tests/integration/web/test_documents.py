"""The view of one document in real Chromium: its family, its original, its picture and its table."""

import re
import shutil
import subprocess

import openpyxl
import pytest
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import CoveredTableCell, Table, TableCell, TableRow
from odf.text import P
from playwright.sync_api import expect

from docbarge.api import ingest
from tests.formats.office.making import owed_docx, owed_pptx
from tests.integration.web.serving import serving
from tests.making import mail, record_line, scan_of, write_pdf, write_zip
from tests.running import run

pytestmark = [pytest.mark.usefixtures("server"), pytest.mark.conformance(in_ci=[])]


def open_hit(page, site, query):
    page.goto(site.url)
    page.get_by_label("Search", exact=True).fill(query)
    page.keyboard.press("Enter")
    page.wait_for_url("**/?q=*")
    page.locator("a.hit").click()
    page.wait_for_url("**/document/**")


def downloaded(page, label):
    with page.expect_download() as download:
        page.get_by_role("link", name=label, exact=True).click()
    return download.value.path().read_bytes()


def picture_width(page):
    page.wait_for_load_state()
    return page.locator(".beside img").evaluate("picture => picture.naturalWidth")


def test_a_mail_and_a_zip_link_to_what_they_hold_and_back(archive, index, page, tmp_path):
    zipped = write_zip(
        tmp_path / "in.zip", {f"plans/{n:02}.txt": f"plan {n}" for n in range(60)}
    ).read_bytes()
    (archive / "a.eml").write_bytes(
        mail(files={"in.zip": zipped, "note.txt": b"a note"}, to="jan@port.example")
    )
    ingest(archive, index)
    with serving(index) as site:
        open_hit(page, site, "type:eml")
        expect(page.locator(".family dt")).to_have_text(["From", "To", "Date", "Subject", "Attachments"])
        expect(page.locator(".family dd").first).to_have_text("Ida Berg <ida@harbour.example>")
        expect(page.locator("aside")).to_contain_text("EML")
        assert "message/rfc822" not in page.inner_text("main")
        page.get_by_role("link", name="note.txt").click()
        assert downloaded(page, "Download") == b"a note"
        page.get_by_role("link", name="The lease").click()
        page.get_by_role("link", name="in.zip").click()
        page.get_by_role("link", name="plans/07.txt").click()
        expect(page.locator(".text")).to_have_text("plan 7")
        page.get_by_role("link", name="in.zip").click()
        page.get_by_role("link", name="Show all 60").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("60 documents")


def test_an_original_that_has_changed_or_moved_is_named(archive, index, page):
    (archive / "a.txt").write_text("the first draft")
    (archive / "b.txt").write_text("a wanderer")
    write_zip(archive / "c.zip", {"in.txt": "packed"})
    ingest(archive, index)
    (archive / "a.txt").write_text("the final draft")
    write_zip(archive / "c.zip", {"in.txt": "packed anew"})
    (archive / "b.txt").rename(archive / "moved.txt")
    with serving(index) as site:
        for query, now in (("first", "the final draft"), ("packed", "packed anew")):
            open_hit(page, site, query)
            expect(page.locator(".notice")).to_contain_text("has changed since it was indexed")
            page.get_by_role("link", name="Open original").click()
            expect(page.get_by_role("heading")).to_have_text("The original has changed")
            page.get_by_role("link", name="Open it as it is now").click()
            expect(page.locator("body")).to_have_text(now)
        open_hit(page, site, "wanderer")
        expect(page.locator(".notice")).to_contain_text(re.compile(r"b\.txt cannot be opened.*--root"))
        assert downloaded(page, "Download the text") == b"a wanderer"


def write_xlsx(path):
    book = openpyxl.Workbook()
    book.active["A1"] = "A first sheet"
    sheet = book.create_sheet("Fees")
    cells = {
        "B3": "Name",
        "C3": "In",
        "D3": "Out",
        "B4": "Two\nlines",
        "C4": 7,
        "D4": 7,
        "B9": "Petrov",
        "D9": 1250.5,
    }
    for place, value in cells.items():
        sheet[place] = value
    sheet.merge_cells("B9:C9")
    book.save(path)


def write_ods(path):
    def cell(*lines, **attributes):
        made = TableCell(**attributes)
        for line in lines:
            made.addElement(P(text=line))
        return made

    book, sheet = OpenDocumentSpreadsheet(), Table(name="Fees")
    for repeated, cells in [
        (2, [cell()]),
        (1, [cell(), cell("Name"), cell("In"), cell("Out")]),
        (1, [cell(), cell("Two", "lines"), cell("7", numbercolumnsrepeated=2)]),
        (4, [cell()]),
        (1, [cell(), cell("Petrov", numbercolumnsspanned=2), CoveredTableCell(), cell("1250.5")]),
    ]:
        sheet.addElement(row := TableRow(numberrowsrepeated=repeated))
        for one in cells:
            row.addElement(one)
    book.spreadsheet.addElement(sheet)
    book.save(path)


def test_a_sheet_is_a_table_with_its_own_rows_and_columns(archive, index, page):
    write_xlsx(archive / "a.xlsx")
    write_ods(archive / "a.ods")
    (archive / "a.tsv").write_text("\n\n\tName\tIn\tOut\n\tTwo lines\t7\t7\n\n\n\n\n\tPetrov\t\t1250.5\n")
    ingest(archive, index)
    with serving(index) as site:
        for kind in ("xlsx", "ods", "tsv"):
            open_hit(page, site, f"petrov type:{kind}")
            expect(page.locator("#sheet")).to_have_text("Row 9" if kind == "tsv" else "Sheet Fees, row 9")
            rows = [row.locator("th, td").all_inner_texts() for row in page.locator(".sheet tr").all()]
            assert [[" ".join(cell.split()) for cell in row] for row in rows] == [
                ["", "B", "C", "D"],
                ["3", "Name", "In", "Out"],
                ["4", "Two lines", "7", "7"],
                ["9", "Petrov", "", "1250.5"],
            ], kind
            expect(page.locator(".current #here")).to_have_text("Petrov")


def test_a_match_far_down_a_long_sheet_has_its_row_and_the_header(archive, index, page):
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Ledger")
    sheet.append(["Entry", "Note"])
    for number in range(2, 12_000):
        sheet.append([number, "Petrov" if number == 11_500 else f"nothing of note on this line, {'x' * 60}"])
    book.save(archive / "a.xlsx")
    ingest(archive, index)
    with serving(index) as site:
        open_hit(page, site, "petrov")
        expect(page.locator("#sheet")).to_have_text("Sheet Ledger, row 11500")
        expect(page.locator(".sheet tbody tr").first.locator("td")).to_have_text(["Entry", "Note"])
        expect(page.locator("#here")).to_be_in_viewport()


def test_a_page_is_shown_as_a_picture_beside_its_text(archive, index, page):
    write_pdf(archive / "a.pdf", "one", "the capstan")
    write_zip(archive / "b.zip", {"scan.png": scan_of("Harbour dues")})
    run("ingest", archive, "--index", index, "--ocr", "never")
    with serving(index) as site:
        open_hit(page, site, "capstan")
        assert picture_width(page) > 1000
        text, picture = (page.locator(one).bounding_box() for one in (".text", ".beside img"))
        assert (picture["x"] > text["x"] + text["width"], picture["y"]) == (True, text["y"])
        address = page.locator(".beside img").get_attribute("src")
        assert site.get(address).data != site.get(address.replace("page=2", "page=1")).data
        assert site.get(address.replace("page=2", "page=3")).status == 404
        open_hit(page, site, "name:scan")
        assert picture_width(page) > 1000


@pytest.mark.matrix
def test_originals_in_hdfs_are_drawn_downloaded_and_checked(hadoop, archive, index, page):
    pdf = write_pdf(archive / "a.pdf", "the capstan").read_bytes()
    write_zip(archive / "b.zip", {"in.txt": "packed"})

    def put(*arguments):
        subprocess.run([shutil.which("hdfs"), "dfs", "-put", "-f", *arguments], check=True, timeout=120)

    put(archive, f"/{index}")
    run("ingest", f"hdfs:///{index}", "--index", index)
    with serving(index) as site:
        open_hit(page, site, "packed")
        assert downloaded(page, "Download") == b"packed"
        open_hit(page, site, "capstan")
        assert (picture_width(page) > 1000, downloaded(page, "Download")) == (True, pdf)
        expect(page.locator(".notice")).to_have_count(0)
        put(write_pdf(archive / "a.pdf", "the capstan", "and more"), f"/{index}/a.pdf")
        page.reload()
        expect(page.locator(".notice")).to_contain_text("has changed")


def test_an_index_that_is_made_again_shows_its_new_text(server, index, page):
    with serving(index) as site:
        for text in ("the old words", "the new words"):
            run("index", "-", "--index", index, stdin=record_line("/a", text))
            open_hit(page, site, "words")
            expect(page.locator(".text")).to_have_text(text)
            server.request("DELETE", f"/{index}-000001")


def test_a_count_of_matches_that_is_cut_says_so(server, index, page):
    source = {"path": "/a", "title": "log", "text": "The tide turned. " * 70_000}
    server.request("PUT", f"/{index}/_doc/a?refresh=true", source)
    with serving(index) as site:
        open_hit(page, site, "tide")
        expect(page.locator("#position")).to_contain_text("of at least")


def test_tables_keep_their_empty_cells_and_a_slide_has_its_notes(archive, index, page):
    (archive / "a.docx").write_bytes(owed_docx())
    (archive / "a.pptx").write_bytes(owed_pptx())
    (archive / "a.csv").write_text("Name,Paid,Owed\nQuay,,250\n")
    ingest(archive, index)
    assert "slide 1" in run("search", "--index", index, "deadline").stdout
    with serving(index) as site:
        for kind in ("csv", "docx", "pptx"):
            open_hit(page, site, f"quay type:{kind}")
            rows = [row.locator("td").all_inner_texts() for row in page.locator(".sheet tbody tr").all()]
            assert rows == [["Name", "Paid", "Owed"], ["Quay", "", "250"]], kind
            expect(page.locator("td #here")).to_have_text("Quay")
            if kind == "docx":
                expect(page.locator(".card.text")).to_have_text(["Before the table", "After the table"])
        expect(page.locator("form.pager label")).to_contain_text("Slide")
        expect(page.locator("h2.notes, h2.notes + .text")).to_have_text(
            ["Speaker notes", "Mention the deadline"]
        )
