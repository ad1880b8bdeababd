"""Making a page from a template."""

from typing import Any

from flask import Response, request

from docbarge.records import UNREAD
from docbarge.web import addresses, labels
from docbarge.web.rendering import TEMPLATES

TEMPLATES.globals["UNREAD"] = UNREAD
for function in (addresses.search_url, addresses.document_url, addresses.original_url):
    TEMPLATES.globals[function.__name__] = function
for name in ("type_label", "status_label", "snippet_pieces", "facts", "group", "spelled"):
    TEMPLATES.filters[name] = getattr(labels, name)


def page(template: str, code: int = 200, **values: Any) -> Response:
    html = TEMPLATES.get_template(template).render(query=request.args.get("q", ""), **values)
    return Response(html.encode(errors="replace"), code, mimetype="text/html")


def error_page(code: int, heading: str, detail: str, *, is_down: bool = False) -> Response:
    return page("trouble.html", code, heading=heading, detail=detail, is_down=is_down)
