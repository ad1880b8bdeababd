"""What a page draws, as pdfminer.six sees it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from pdfminer.converter import PDFPageAggregator
from pdfminer.layout import LAParams, LTChar, LTContainer, LTFigure, LTImage, LTItem, LTTextLine
from pdfminer.pdffont import PDFFont
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager, PDFTextState
from pdfminer.pdfpage import PDFPage

from docbarge.extract.pdf.judge import PageLayout, body_of

_INVISIBLE = 3  # a text rendering mode
_RIGHT_TO_LEFT = "\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RIGHT_TO_LEFT_RUN = re.compile(f"[{_RIGHT_TO_LEFT}](?:[{_RIGHT_TO_LEFT} ]*[{_RIGHT_TO_LEFT}])?")


class _Device(PDFPageAggregator):
    has_hidden_text = False

    def render_string(self, textstate: PDFTextState, *arguments: Any, **options: Any) -> None:
        self.has_hidden_text |= textstate.render == _INVISIBLE
        super().render_string(textstate, *arguments, **options)

    def handle_undefined_char(self, font: PDFFont, cid: int) -> str:
        """Low codes are kept, as PDFium keeps them, since TeX's ligatures are among them."""
        return chr(cid) if 0x0B <= cid <= 0x1F else "\ufffd"


class Drawing:
    def __init__(self, resources: PDFResourceManager, page: PDFPage) -> None:
        device = _Device(resources)
        PDFPageInterpreter(resources, device).process_page(page)
        self._page = device.get_result()
        self._has_hidden_text = device.has_hidden_text
        self._items = list(_leaves(self._page))

    def glyphs(self) -> str:
        """Lines in the order of drawing, as in PDFium. Sorting them into boxes takes quadratic time."""
        chars = list(_without_overprint(self._items))
        lines = self._page.group_objects(LAParams(detect_vertical=True), chars) if chars else ()
        return "\n".join(map(_in_reading_order, lines))

    def layout(self) -> PageLayout:
        left, bottom, right, top = body_of(self._page.bbox)
        image_area = sum(item.width * item.height for item in self._items if isinstance(item, LTImage))
        chars = (item for item in self._items if isinstance(item, LTChar))
        body = (c.get_text() for c in chars if c.x1 > left and c.x0 < right and c.y1 > bottom and c.y0 < top)
        page_area = self._page.width * self._page.height or 1.0
        return PageLayout(image_area / page_area, self._has_hidden_text, "".join(body))


def _leaves(container: LTContainer[Any]) -> Iterator[LTItem]:
    for item in container:
        if isinstance(item, LTFigure):
            yield from _leaves(item)
        else:
            yield item


def _without_overprint(items: list[LTItem]) -> Iterator[LTChar]:
    """The characters, less those drawn over their twin for a bold look."""
    drawn: dict[tuple[str, int], list[LTChar]] = defaultdict(list)
    for char in items:
        if isinstance(char, LTChar):
            text, row = char.get_text(), int(char.y0)
            near = (twin for step in (-1, 0, 1) for twin in drawn.get((text, row + step), ()))
            reach = min(0.4 * char.width, 0.12 * char.height)
            if not any(abs(twin.x0 - char.x0) < reach and abs(twin.y0 - char.y0) < reach for twin in near):
                drawn[text, row].append(char)
                yield char


def _in_reading_order(line: LTTextLine) -> str:
    """pdfminer gives Hebrew and Arabic from left to right, except for the letters within one glyph."""
    glyphs = "".join(glyph[::-1] if _RIGHT_TO_LEFT_RUN.fullmatch(glyph) else glyph for glyph in _glyphs(line))
    return _RIGHT_TO_LEFT_RUN.sub(lambda match: match[0][::-1], glyphs)


def _glyphs(line: LTTextLine) -> Iterator[str]:
    return (item.get_text() for item in line)
