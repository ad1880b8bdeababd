"""The text that a browser shows."""

import re
from collections.abc import Sequence
from itertools import groupby

from selectolax.lexbor import LexborHTMLParser, LexborNode

from docbarge.text import flatten

INVISIBLE = ("script", "style", "template", "title", "iframe", "noembed", "noframes", "rp")
_LINES = (
    "p,div,li,br,tr,h1,h2,h3,h4,h5,h6,dd,dt,pre,section,summary,details,ul,ol,dl,table,caption,hr,blockquote,"
    "address,article,aside,center,dialog,fieldset,figcaption,figure,footer,form,header,hgroup,legend,main,menu,"
    "nav,noscript,option,select,textarea,xmp,listing,plaintext"
)
_WORDS = "td,th,img,input,button,label,rt,svg,text,desc"
# To a parser it is white space, which may stand anywhere. To `flatten` it ends a line.
_BREAK = "\f"


def _tags(names: str) -> re.Pattern[str]:
    """The `<` of these tags. Branching on the first letter makes `re` several times quicker."""
    groups = groupby(sorted(names.split(",")), lambda name: name[0])
    branches = (f"{first}(?:{'|'.join(name[1:] for name in group)})" for first, group in groups)
    return re.compile(rf"<(?=/?(?:{'|'.join(branches)})[\s/>])", re.IGNORECASE | re.ASCII)


# Gaps go into the source, which is quicker than adding a node on each side of an element.
_GAPS = ((_tags(_LINES), f"{_BREAK}<"), (_tags(_WORDS), " <"))
# A parser takes all that follows one of these as its content, until it finds the end tag.
_SELF_CLOSED = re.compile(
    r"<(script|style|title|textarea|iframe|template|noframes)(\s[^<>]*)?/>(?![^<]*</\1)", re.IGNORECASE
)
_TITLE_START = re.compile(r"<title(?:\s[^<>]*)?>[^<]*", re.IGNORECASE)
_TITLE_END = re.compile("</title", re.IGNORECASE)


def visible_text(html: str) -> str:
    """Flattened."""
    page = parse(html)
    drop_invisible(page)
    return text_of(page.css("html")[:1])


def parse(html: str) -> LexborHTMLParser:
    html = _SELF_CLOSED.sub(r"<\1\2></\1>", html)
    if (title := _TITLE_START.search(html)) and not _TITLE_END.search(html, title.end()):
        html = f"{html[: title.end()]}</title>{html[title.end() :]}"
    for tags, gap in _GAPS:
        html = tags.sub(gap, html)
    return LexborHTMLParser(html)


def drop_invisible(page: LexborHTMLParser) -> None:
    """Afterwards a node's text is what a browser shows. Nodes found before stay valid."""
    for node in page.css(",".join(INVISIBLE)):
        node.decompose(recursive=False)


def text_of(nodes: Sequence[LexborNode]) -> str:
    """Flattened, from a page whose invisible parts are dropped."""
    return flatten(_BREAK.join(node.text() for node in nodes).replace("\n", " "))
