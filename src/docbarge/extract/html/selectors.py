"""The CSS selectors that users give."""

import re
from collections.abc import Iterator, Sequence

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from docbarge.errors import UsageError

_WITH_ATTRIBUTE = re.compile(r"(.*[^\\])@([\w:.-]+)\s*", re.DOTALL)


def check_selector(text: str, *, capture: bool) -> None:
    """Raises UsageError. Only a capture may end in `@attribute`."""
    css, attribute = split_capture(text)
    if attribute and not capture:
        raise UsageError(
            f"the selector {text!r} names an attribute, which only --capture takes. Try {css!r}."
        )
    try:
        LexborHTMLParser("").css(css)
    except (SelectolaxError, UnicodeError):
        examples = "'h2', 'span.price' or 'a@href'" if capture else "'main', '#content' or 'article, .post'"
        advice = "XPath is not taken. " if text.lstrip().startswith(("/", "./")) else ""
        raise UsageError(f"{text!r} is not a CSS selector. {advice}Write one such as {examples}.") from None


def split_capture(text: str) -> tuple[str, str]:
    """The selector, and the attribute if there is one."""
    match = _WITH_ATTRIBUTE.fullmatch(text)
    return (match[1], match[2]) if match else (text, "")


def outermost(nodes: Sequence[LexborNode]) -> list[LexborNode]:
    """Each node once, without those that lie inside another."""
    by_id = {node.mem_id: node for node in nodes}
    return [node for node in by_id.values() if not any(parent in by_id for parent in _parent_ids(node))]


def _parent_ids(node: LexborNode) -> Iterator[int]:
    parent = node.parent
    while parent is not None:
        yield parent.mem_id
        parent = parent.parent
