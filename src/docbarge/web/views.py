"""Making a page from a template."""

import json
from dataclasses import dataclass
from typing import Any

from flask import Response, g, request

from docbarge.formats.registry import page_word
from docbarge.model.records import UNREAD
from docbarge.search.views.family import name_in
from docbarge.web import addresses, labels
from docbarge.web.rendering import TEMPLATES

API = "/api"
_JSON = "application/json"

TEMPLATES.globals["UNREAD"] = UNREAD
TEMPLATES.globals |= {
    "url": addresses.link,
    "search_url": addresses.search_url,
    "page_number": addresses.page_number,
    "kept_arguments": addresses.kept_arguments,
    "address_of": addresses.DocumentAddress,
    "passage_url": addresses.passage_url,
    "name_in": name_in,
}
for name in (
    "type_label",
    "status_label",
    "language_label",
    "facet_label",
    "pieces",
    "facts",
    "mail_headers",
    "group",
    "spelled",
):
    TEMPLATES.filters[name] = getattr(labels, name)
TEMPLATES.filters["page_word"] = page_word


def page(template: str, code: int = 200, **values: Any) -> Response:
    if wants_json():
        return error_page(406, "", f"This is a page for a browser. For JSON, see {API}/openapi.json.")
    html = TEMPLATES.get_template(template).render(
        query=request.args.get("q", ""), token=g.get("token", ""), user=g.get("user", ""), **values
    )
    return Response(html.encode(errors="replace"), code, mimetype="text/html")


@dataclass(frozen=True)
class ErrorReply:
    error: str
    status: int


def is_for_api() -> bool:
    return request.path == API or request.path.startswith(f"{API}/")


def wants_json() -> bool:
    return is_for_api() or request.accept_mimetypes.best_match(["text/html", _JSON]) == _JSON


def json_reply(value: Any, code: int = 200) -> Response:
    return Response(json.dumps(value, default=vars), code, mimetype=_JSON)


def error_page(code: int, heading: str, detail: str, link: tuple[str, str] | None = None) -> Response:
    """`link` is the label and the address of a button. A program gets the error as JSON."""
    if wants_json():
        return json_reply(ErrorReply(detail or heading, code), code)
    return page("trouble.html", code, heading=heading, detail=detail, link=link)
