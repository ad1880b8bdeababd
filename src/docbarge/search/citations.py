"""How a place in a document is named."""

from docbarge.formats.registry import page_word


def page_label(type: str | None, page: int | None, page_name: str | None) -> str:
    """Returns such as "page 3", "slide 3" or "sheet Totals", or nothing for a text without pages."""
    return f"sheet {page_name}" if page_name else f"{page_word(type)} {page}" if page else ""


def citation(path: str, type: str | None, page: int | None, page_name: str | None) -> str:
    return ", ".join(filter(None, [path, page_label(type, page, page_name)]))
