"""Small PDFs, written object by object so that a test can break any part."""

import io
import struct
import zlib
from itertools import accumulate

from pypdf import PdfWriter

from docbarge.formats.api import Context, PdfEngine, ReaderOptions
from docbarge.formats.pdf.read import read_pdf

HELVETICA = b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"
PIXEL = b"BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI "
FULL_PAGE_IMAGE = b"q 600 0 0 800 0 0 cm " + PIXEL + b" Q "
FONT = 3
FIRST_PAGE = 10  # then its content, the second page, and so on


def context_for(engine=PdfEngine.PDFIUM, options=None, **given):
    return Context("application/pdf", options=ReaderOptions(pdf_engine=engine, **options or {}), **given)


def read(data, engine=PdfEngine.PDFIUM, **given):
    return read_pdf(io.BytesIO(data), context_for(engine, **given))


def stream(data, entries=b""):
    return b"<</Length %d%b>>\nstream\n%b\nendstream" % (len(data), entries, data)


def show(*lines, x=100, y=500, mode=0):
    shown = b" T* ".join(b"<%b> Tj" % line.encode("cp1252").hex().encode() for line in lines)
    return b"BT /F 12 Tf 14 TL %d Tr %.1f %.1f Td %b ET " % (mode, x, y, shown)


def pdf(*contents, objects=None, page=b"", catalog=b"", info=b""):
    """A PDF with a page for each content stream. `objects` adds or replaces objects, and None removes one."""
    numbers = range(FIRST_PAGE, FIRST_PAGE + 2 * len(contents), 2)
    kids = b" ".join(b"%d 0 R" % number for number in numbers)
    table = {
        1: b"<</Type/Catalog/Pages 2 0 R%b>>" % catalog,
        2: b"<</Type/Pages/Count %d/Kids[%b]/MediaBox[0 0 600 800]>>" % (len(contents), kids),
        FONT: HELVETICA,
        4: b"<<%b>>" % info,
    }
    for number, content in zip(numbers, contents, strict=True):
        entries = b"/Parent 2 0 R/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R" % (number + 1)
        table[number] = b"<</Type/Page%b%b>>" % (entries, page)
        table[number + 1] = stream(content)
    table |= objects or {}
    data, rows = bytearray(b"%PDF-1.7\n"), []
    for number in range(max(table) + 1):
        body = table.get(number)
        rows.append(b"%010d 00000 n \n" % len(data) if body else b"0000000000 65535 f \n")
        if body:
            data += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    trailer = b"trailer\n<</Size %d/Root 1 0 R/Info 4 0 R>>\nstartxref\n%d\n%%%%EOF\n" % (
        len(rows),
        len(data),
    )
    return bytes(data + b"xref\n0 %d\n" % len(rows) + b"".join(rows) + trailer)


def compressed(*bodies):
    """A PDF with its objects in an object stream. Number 1 is its catalog, and number 2 its Info."""
    offsets = accumulate((len(body) + 1 for body in bodies[:-1]), initial=0)
    header = b"".join(b"%d %d " % pair for pair in enumerate(offsets, 1))
    entries = b"/First %d/N %d/Type/ObjStm/Filter/FlateDecode" % (len(header), len(bodies))
    data, number = b"%PDF-1.7\n", len(bodies) + 1
    rows = [(0, 0, 0), *((2, number, place) for place in range(len(bodies))), (1, len(data), 0)]
    data += b"%d 0 obj\n%b\nendobj\n" % (number, stream(zlib.compress(header + b" ".join(bodies)), entries))
    table = b"".join(struct.pack(">BIB", *row) for row in [*rows, (1, len(data), 0)])
    trailer = b"/Type/XRef/W[1 4 1]/Size %d/Root 1 0 R/Info 2 0 R" % (number + 2)
    return data + b"%d 0 obj\n%b\nendobj\nstartxref\n%d\n%%%%EOF\n" % (
        number + 1,
        stream(table, trailer),
        len(data),
    )


def locked(data, password, algorithm="AES-128"):
    """Encrypted, and with the flag that forbids copying."""
    writer = PdfWriter(clone_from=io.BytesIO(data))
    writer.encrypt(password, "owner", permissions_flag=0xFFFFF0C0, algorithm=algorithm)
    writer.write(output := io.BytesIO())
    return output.getvalue()


def cid_font(encoding, ordering, entries=b""):
    """A composite font that is not embedded."""
    return (
        b"<</Type/Font/Subtype/Type0/BaseFont/Absent/Encoding/%b%b/DescendantFonts[<</Type/Font"
        b"/Subtype/CIDFontType0/BaseFont/Absent/CIDSystemInfo<</Registry(Adobe)/Ordering(%b)/Supplement 0>>"
        b"/FontDescriptor<</Type/FontDescriptor/FontName/Absent/Flags 6/FontBBox[0 0 1000 1000]>>>>]>>"
    ) % (encoding, entries, ordering)


def to_unicode(mapping):
    pairs = (
        f"<{code:02x}> <{text.encode('utf-16-be', 'surrogatepass').hex()}>" for code, text in mapping.items()
    )
    ranges = "1 begincodespacerange <00> <ff> endcodespacerange"
    return stream(
        f"begincmap {ranges} {len(mapping)} beginbfchar {' '.join(pairs)} endbfchar endcmap".encode()
    )
