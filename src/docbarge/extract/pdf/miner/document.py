"""A document open in pdfminer.six."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, cast

from pdfminer import settings
from pdfminer.pdfdocument import PDFDocument, PDFEncryptionError
from pdfminer.pdfexceptions import PDFObjectNotFound
from pdfminer.pdfinterp import PDFResourceManager
from pdfminer.pdfpage import PDFPage
from pdfminer.pdfparser import PDFParser
from pdfminer.pdftypes import PDFObjRef, PDFStream, dict_value, list_value, resolve1

from docbarge.extract.pdf.document import Condition, Page, Unopenable
from docbarge.extract.pdf.judge import judge
from docbarge.extract.pdf.miner.drawing import Drawing
from docbarge.extract.pdf.miner.notes import notes_of, text_of
from docbarge.extract.reading import Locked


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


class MinerDocument:
    def __init__(self, file: BinaryIO | io.RawIOBase) -> None:
        self._resources = PDFResourceManager()
        self.has_all_pages = True
        self._pages: list[dict[str, Any] | None] = []
        with _tolerating_damage():
            try:
                self._document = _RingFreeDocument(PDFParser(cast(BinaryIO, file)))
            except PDFEncryptionError:
                raise Locked from None
            self._pages = list(_page_tree(self._document.catalog.get("Pages")))
            if not any(self._pages):
                self.has_all_pages = False
                self._pages = list(_loose_pages(self._document))
        if not any(self._pages):
            raise Unopenable("no page can be read")
        self.page_count = len(self._pages)

    def info(self) -> dict[str, str]:
        info = {}
        for dictionary in reversed(self._document.info):  # the latest revision comes first
            for key, value in dictionary.items():
                with _tolerating_damage():
                    info[key if isinstance(key, str) else str(key, errors="replace")] = text_of(value)
        return info

    def page(self, index: int) -> Page:
        attributes = self._pages[index]
        if attributes is None:
            return Page(Condition.DAMAGED)
        notes: list[str] = []
        with _tolerating_damage():
            notes.extend(notes_of(attributes))
        lost = self.has_lost_content(index)
        with _tolerating_damage():
            drawing = Drawing(self._resources, PDFPage(self._document, index, attributes, None))
            condition, text = judge(drawing.glyphs(), drawing.layout)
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
