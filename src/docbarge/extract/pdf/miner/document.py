"""A document open in pdfminer.six."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import copy
from functools import partial
from typing import Any, BinaryIO, cast

from pdfminer import settings
from pdfminer.pdfdocument import PDFDocument, PDFEncryptionError
from pdfminer.pdfexceptions import PDFObjectNotFound
from pdfminer.pdfinterp import PDFResourceManager
from pdfminer.pdfpage import PDFPage
from pdfminer.pdfparser import PDFParser
from pdfminer.pdftypes import PDFObjRef, PDFStream, dict_value, list_value, resolve1

from docbarge.extract.context import Member
from docbarge.extract.pdf.document import LOST_ATTACHMENT, Condition, Page, Unopenable
from docbarge.extract.pdf.judge import classify_page
from docbarge.extract.pdf.miner.attachments import described, listed_files, pinned_files, stream_of
from docbarge.extract.pdf.miner.drawing import Drawing
from docbarge.extract.pdf.miner.notes import notes_of, text_of
from docbarge.extract.reading import Cause, Locked, ReadFailure


@contextmanager
def _tolerating_damage() -> Iterator[None]:
    """On a damaged file pdfminer raises exceptions of any class."""
    try:
        yield
    except (MemoryError, Locked):
        raise
    except Exception:
        return


class _RingFreeDocument(PDFDocument):
    """pdfminer follows a ring of references for ever. Here a ring is a missing object."""

    def getobj(self, objid: int) -> object:
        found = super().getobj(objid)
        seen = {objid}
        while isinstance(found, PDFObjRef):
            if found.objid in seen:
                raise PDFObjectNotFound(objid)
            seen.add(found.objid)
            found = super().getobj(found.objid)
        return found


def _open(file: BinaryIO | io.RawIOBase, password: bytes) -> PDFDocument:
    # pdfminer takes text, which it turns back into Latin-1 for the older ciphers and UTF-8 for AES-256.
    for text in dict.fromkeys([password.decode("latin-1"), password.decode(errors="replace")]):
        try:
            return _RingFreeDocument(PDFParser(cast(BinaryIO, file)), text)
        except PDFEncryptionError:
            continue
        except ValueError:  # the cipher has no spelling for this password
            if not password:
                raise
    raise Locked


def xmp_in(file: BinaryIO | io.RawIOBase, password: bytes) -> bytes:
    """The XMP packet alone, without the cost of listing the pages."""
    with suppress(Locked), _tolerating_damage():
        return _xmp_of(_open(file, password))
    return b""


def _xmp_of(document: PDFDocument) -> bytes:
    with _tolerating_damage():
        return bytes(resolve1(document.catalog["Metadata"]).get_data())
    return b""


class MinerDocument:
    def __init__(self, file: BinaryIO | io.RawIOBase, password: bytes = b"") -> None:
        self._visited: list[dict[str, Any]] = []
        self._resources = PDFResourceManager()
        self.has_all_pages = True
        self._pages: list[dict[str, Any] | None] = []
        with _tolerating_damage():
            self._document = _open(file, password)
            self._pages = list(_page_tree(self._document.catalog.get("Pages")))
            if not any(self._pages):
                self.has_all_pages = False
                self._pages = list(_loose_pages(self._document))
        if not any(self._pages):
            raise Unopenable("no page can be read")
        self.page_count = len(self._pages)
        self.is_dynamic_form = self._document.catalog.get("NeedsRendering") is True

    def info(self) -> dict[str, str]:
        info = {}
        for dictionary in reversed(self._document.info):  # the latest revision comes first
            for key, value in dictionary.items():
                with _tolerating_damage():
                    info[key if isinstance(key, str) else str(key, errors="replace")] = text_of(value)
        return info

    def xmp(self) -> bytes:
        return _xmp_of(self._document)

    def attachments(self) -> Iterator[Member]:
        specifications: list[Any] = []
        with _tolerating_damage():
            specifications.extend(listed_files(self._document.catalog))
        for page in self._visited:
            with _tolerating_damage():
                specifications.extend(pinned_files(page))
        for specification in specifications:
            member = Member("", partial(_open_attachment, specification))
            with _tolerating_damage():
                member = described(member, specification)
            yield member

    def page(self, index: int) -> Page:
        attributes = self._pages[index]
        if attributes is None:
            return Page(Condition.DAMAGED)
        self._visited.append(attributes)
        notes: list[str] = []
        with _tolerating_damage():
            notes.extend(notes_of(attributes))
        lost = self.has_lost_content(index)
        with _tolerating_damage():
            drawing = Drawing(self._resources, PDFPage(self._document, index, attributes, None))
            condition, text = classify_page(drawing.glyphs(), drawing.layout)
            return Page(Condition.DAMAGED if lost and not text else condition, text, notes)
        return Page(Condition.DAMAGED, notes=notes)

    def has_content(self, index: int) -> bool:
        return bool((self._pages[index] or {}).get("Contents"))

    def has_lost_content(self, index: int) -> bool:
        """Does the page refer to content that is missing, or that cannot be decompressed?"""
        if not self.has_content(index):
            return False
        with _tolerating_damage():
            contents = resolve1((self._pages[index] or {})["Contents"])
            for stream in contents if isinstance(contents, list) else [contents]:
                _decode_strictly(resolve1(stream))
            return False
        return True


def _open_attachment(specification: Any) -> io.BytesIO:
    with _tolerating_damage():
        if stream := stream_of(specification):
            stream = copy(stream)  # the document would keep what is decoded in its own
            _decode_strictly(stream)
            return io.BytesIO(stream.get_data())
    raise ReadFailure(Cause.CORRUPT, LOST_ATTACHMENT)


def _decode_strictly(stream: PDFStream) -> None:
    if stream.rawdata and stream.rawdata.strip():
        settings.STRICT = True
        try:
            stream.decode()
        finally:
            settings.STRICT = False


def _loose_pages(document: PDFDocument) -> Iterator[dict[str, Any]]:
    """The pages that can be found without their tree, in the order of their object numbers."""
    for number in sorted({number for table in document.xrefs for number in table.get_objids()}):
        with _tolerating_damage():
            found = document.getobj(number)
            if isinstance(found, dict) and text_of(found.get("Type")) == "Page":
                yield found


def _page_tree(root: Any) -> Iterator[dict[str, Any] | None]:
    """Each page's attributes, or None for a lost page, which pdfminer's own walk would skip in silence."""
    seen = set()
    stack: list[tuple[Any, dict[str, Any]]] = [(root, {})]
    while stack:
        reference, inherited = stack.pop()
        identity = reference.objid if isinstance(reference, PDFObjRef) else id(reference)
        node: dict[str, Any] = {}
        with _tolerating_damage():
            node = dict_value(reference)
        if not node or ("Kids" in node and identity in seen):
            yield None
        elif "Kids" in node:
            seen.add(identity)
            inherited = inherited | {key: node[key] for key in PDFPage.INHERITABLE_ATTRS if key in node}
            stack += [(kid, inherited) for kid in reversed(list_value(node["Kids"]))]
        else:
            yield inherited | node
