"""Small documents and records for tests."""

import io
import json
import warnings
import zipfile
import zlib
from email.message import EmailMessage

from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.pdfgen.canvas import Canvas

from docbarge.model.records import decode, make_id


def write_pdf(path, *pages, title="", **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        canvas = Canvas(file, invariant=True, **options)
        canvas.setTitle(title)
        for page in pages or ["some words"]:
            text = canvas.beginText(40, 800)
            text.textLines(page)
            canvas.drawText(text)
            canvas.showPage()
        canvas.save()
    return path


def write_locked_pdf(path, password):
    return write_pdf(path, "sealed words", encrypt=StandardEncryption(password, strength=128))


def write_heavy_pdf(path):
    """One page that keeps PDFium busy for many seconds, and takes it gigabytes."""
    content = zlib.compress(b"BT /F 1 Tf 9 9 Td (word) Tj ET\n" * 12_000_000, 1)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R"
        b"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
        b"4 0 obj<</Filter/FlateDecode/Length %d>>stream\n%b\nendstream endobj\n"
        b"trailer<</Root 1 0 R>>\n%%%%EOF\n" % (len(content), content)
    )
    return path


def write_zip(path, members):
    """From names and contents, as a dictionary or as pairs."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as zipped, warnings.catch_warnings(action="ignore"):
        for name, content in members.items() if isinstance(members, dict) else members:
            zipped.writestr(zipfile.ZipInfo(name, (2019, 3, 4, 12, 0, 0)), content, zipfile.ZIP_DEFLATED, 1)
    return path


def scan_of(words):
    """A PNG of one printed line."""
    image = Image.new("L", (1200, 600), "white")
    ImageDraw.Draw(image).text((100, 250), words, font=ImageFont.load_default(64))
    image.save(png := io.BytesIO(), "PNG", dpi=(300, 300))
    return png.getvalue()


def record_line(path, text="some words", title="a title", **meta):
    """A four-column record with its line end, written without the product's encoder."""
    meta = {"v": 1, "id": make_id(path.encode()), "status": "ok"} | meta
    return f"{path}\t{title}\t{text}\t{json.dumps(meta)}\n".encode()


def read_records(folder):
    """What a plain Hadoop job would read from a record folder, by file name."""
    lines = [line for part in folder.glob("[!_.]*") for line in part.read_bytes().splitlines()]
    records = {record.path: record for record in map(decode, lines)}
    assert len(records) == len(lines), "a record stands twice"
    return {path.removeprefix(record.meta["root"] + "/"): record for path, record in records.items()}


def mail(sender="Ida Berg <ida@harbour.example>", subject="The lease", files=None, **headers):
    """A message of 4 March 2019, with attachments from names and contents."""
    message = EmailMessage()
    headers = {"from": sender, "subject": subject, "date": "Mon, 4 Mar 2019 23:30:00 -0500"} | headers
    for name, value in headers.items():
        message[name.title()] = value
    message.set_content("Please see the papers.")
    for name, content in (files or {}).items():
        message.add_attachment(content, "application", "octet-stream", filename=name)
    return bytes(message)
