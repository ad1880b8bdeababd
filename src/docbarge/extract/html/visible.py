"""The text that a browser shows."""

import re
from collections.abc import Sequence

from selectolax.lexbor import LexborHTMLParser, LexborNode

from docbarge.text import flatten

INVISIBLE = ("script", "style", "template", "title", "iframe", "noembed", "noframes", "rp")
_LINES = (
    "p,div,li,br,tr,h1,h2,h3,h4,h5,h6,dd,dt,pre,section,summary,details,ul,ol,dl,table,caption,hr,blockquote,"
    "address,article,aside,center,dialog,fieldset,figcaption,figure,footer,form,header,hgroup,legend,main,menu,"
    "nav,noscript,option,textarea,xmp,listing,plaintext"
)
_WORDS = "td,th,img,input,button,select,label,rt,svg,text,desc"
# It ends a line for `flatten`, whereas a line end in the source is only a space.
_BREAK = "\u2029"

# A parser takes all that follows one of these as its content, until it finds the end tag.
_SELF_CLOSED = re.compile(
    r"<(script|style|title|textarea|iframe|template|noframes)(\s[^<>]*)?/>(?![^<]*</\1)", re.IGNORECASE
)
_TITLE_START = re.compile(r"<title(?:\s[^<>]*)?>[^<]*", re.IGNORECASE)
_TITLE_END = re.compile("</title", re.IGNORECASE)


def visible_text(html: str) -> str:
    """Flattened."""
    page = parse(html)
    lay_out(page)
    return text_of(page.css("html")[:1])


def parse(html: str) -> LexborHTMLParser:
    html = _SELF_CLOSED.sub(r"<\1\2></\1>", html)
    if (title := _TITLE_START.search(html)) and not _TITLE_END.search(html, title.end()):
        html = f"{html[: title.end()]}</title>{html[title.end() :]}"
    return LexborHTMLParser(html)


def lay_out(page: LexborHTMLParser) -> None:
    """Change the page so that a node's text is what a browser shows. Nodes found before stay valid."""
    for node in page.css(",".join(INVISIBLE)):
        node.decompose(recursive=False)
    for selector, gap in ((_LINES, _BREAK), (_WORDS, " ")):
        for node in page.css(selector):
            node.insert_before(gap)
            node.insert_after(gap)


def text_of(nodes: Sequence[LexborNode]) -> str:
    """Flattened, from a page that is laid out."""
    return flatten(_BREAK.join(node.text() for node in nodes).replace("\n", " "))
