"""The JSON API. Its description is made from the classes here and in `search/results.py`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from flask import Response, g, request
from flask_openapi3.models.info import Info
from flask_openapi3.openapi import OpenAPI
from pydantic import BaseModel, ConfigDict, Field, RootModel, ValidationError
from werkzeug.exceptions import Forbidden, NotFound

from docbarge import __version__
from docbarge.errors import UsageError
from docbarge.originals.opening import Changed
from docbarge.search.ask.run import run_question
from docbarge.search.request import (
    DEFAULT_PASSAGES,
    DEFAULT_SIZE,
    MAX_PASSAGES,
    MAX_QUESTION,
    Facet,
    SearchRequest,
    SortOrder,
)
from docbarge.search.results import Answer, Results
from docbarge.search.run import run_search
from docbarge.search.views.holdings import Holdings, holdings
from docbarge.search.views.text import Excerpt, PageText, read_text
from docbarge.web.guard import DESCRIPTION
from docbarge.web.served import Served
from docbarge.web.views import API, ErrorReply, error_page, json_reply

_MOST_CHARACTERS = 200_000
_OWN_FIELD = "fields."
_ERROR = RootModel[ErrorReply]
_BYTES = {"content": {"*/*": {"schema": {"type": "string", "format": "binary"}}}}


class Arguments(BaseModel):
    model_config = ConfigDict(extra="allow")  # `admit` refuses the unknown ones

    index: str = Field("", description="One of the served indices. Default: all of them.")
    as_user: str = Field("", alias="as", description="Only the files that this user could open.")


class Filtered(Arguments):
    type: str = Field("", description="A MIME type. `fields.NAME=VALUE` filters by an own field likewise.")
    year: str = ""
    folder: str = Field("", description="A whole path.")
    sender: str = ""
    language: str = Field("", description="An ISO 639 code, or an English name.")
    status: str = ""

    def filters(self) -> dict[str, str]:
        given = self.model_dump().items()
        return {name: value for name, value in given if value and (name in list(Facet) or _is_own(name))}


class SearchArguments(Filtered):
    q: str = Field("", description="A query, as for `docbarge search`. An empty one matches everything.")
    size: int = Field(DEFAULT_SIZE, ge=0, le=1000)
    offset: int = Field(0, ge=0, le=10_000)
    sort: SortOrder = SortOrder.RELEVANCE
    unique: bool = Field(False, description="Identical files are one hit.")
    counts: bool = Field(True, description="Count the hits by each filter's values, under `facets`.")


class AskArguments(Filtered):
    q: str = Field(min_length=1, max_length=MAX_QUESTION, description="A question in plain words.")
    size: int = Field(DEFAULT_PASSAGES, ge=1, le=MAX_PASSAGES)
    where: str = Field("", description="Look only in the documents that match this query.")


class TextArguments(Arguments):
    start: int = Field(0, ge=0, description="A passage's `start`, or the last reply's `next_start`.")


class DocumentPath(BaseModel):
    id: Annotated[str, Field(min_length=1, max_length=512)]


class PagePath(DocumentPath):
    page: int = Field(ge=1)


@dataclass(frozen=True)
class OnePage(PageText):
    id: str
    path: str
    next_start: int | None  # if the page is too long for one reply: where to go on


def new_app() -> OpenAPI:
    info = Info(
        title="docbarge", version=__version__, description="Search an archive, and read its documents."
    )
    return OpenAPI(
        "docbarge.web",
        info=info,
        security_schemes={"token": {"type": "http", "scheme": "bearer"}},
        responses=dict.fromkeys((400, 401, 403, 404, 503), _ERROR),
        validation_error_status=400,
        validation_error_callback=_invalid,
        operation_id_callback=lambda name, **_: name.removeprefix("api_"),
        openapi_extensions={"security": [{"token": []}]},
        doc_ui=False,
    )


def add_api(app: OpenAPI, source: Served) -> None:
    def route(path: str, reply: Any, *errors: int) -> Callable[[Callable[..., Response]], object]:
        return app.get(
            API + path,
            responses={200: reply if reply is _BYTES else RootModel[reply], **dict.fromkeys(errors, _ERROR)},
        )

    def admit(arguments: Arguments) -> None:
        """Refuses what would otherwise be ignored, such as a misspelt filter."""
        known = {"token", *(one.alias or name for name, one in type(arguments).model_fields.items())}
        for name, values in request.args.lists():
            if name not in known and not (_is_own(name) and isinstance(arguments, Filtered)):
                raise UsageError(f"there is no parameter {name}. {DESCRIPTION} lists them.")
            if len(values) > 1:
                raise UsageError(f"the parameter {name} is given more than once.")
        if arguments.index and arguments.index not in source.indices:
            raise NotFound(
                f"The index {arguments.index} is not served. These are: {', '.join(source.indices)}."
            )
        if "as" in request.args and g.setdefault("user", arguments.as_user) != arguments.as_user:
            raise Forbidden("A user who comes through the proxy cannot search as another.")

    @route("/search", Results)
    def api_search(query: SearchArguments) -> Response:
        """Find the documents that match a query."""
        admit(query)
        wanted = SearchRequest(
            query.q,
            filters=query.filters(),
            unique=query.unique,
            sort=query.sort,
            offset=query.offset,
            size=query.size,
            facets=query.counts,
        )
        return json_reply(run_search(source.scope(), wanted))

    @route("/ask", Answer)
    def api_ask(query: AskArguments) -> Response:
        """Find the passages that best answer a question."""
        admit(query)
        where = SearchRequest(query.where, filters=query.filters())
        return json_reply(run_question(source.scope(), query.q, where, query.size))

    @route("/documents/<path:id>", dict[str, Any])
    def api_document(path: DocumentPath, query: Arguments) -> Response:
        """Get all of a document's fields but its text."""
        admit(query)
        fields, index, _ = source.find(path.id)
        return json_reply(fields | {"id": path.id, "index": source.scope().name_of(index.name)})

    @route("/documents/<path:id>/pages/<int:page>", OnePage)
    def api_page(path: PagePath, query: TextArguments) -> Response:
        """Get the text of one page. A text without pages is page 1."""
        admit(query)
        excerpt = read_text(source.scope(), path.id, _MOST_CHARACTERS, (path.page, path.page), query.start)
        return json_reply(
            OnePage(**vars(excerpt.pages[0]), id=excerpt.id, path=excerpt.path, next_start=excerpt.next_start)
        )

    @route("/documents/<path:id>/text", Excerpt)
    def api_text(path: DocumentPath, query: TextArguments) -> Response:
        """Get a document's text by page, up to 200,000 characters at a time."""
        admit(query)
        return json_reply(read_text(source.scope(), path.id, _MOST_CHARACTERS, start=query.start))

    @route("/documents/<path:id>/original", _BYTES, 409)
    def api_original(path: DocumentPath, query: Arguments) -> Response:
        """Download a document's file, if it is still as it was indexed."""
        admit(query)
        try:
            return source.original(path.id, may_differ=False, is_download=True)
        except Changed:
            return error_page(409, "", "The file has changed since it was indexed.")

    @route("/status", Holdings)
    def api_status(query: Arguments) -> Response:
        """Count the documents, by type, year, language and status."""
        admit(query)
        return json_reply(holdings(source.scope()))

    app.add_url_rule(DESCRIPTION, "description", lambda: json_reply(app.api_doc))


def _is_own(name: str) -> bool:
    return name.startswith(_OWN_FIELD)


def _invalid(error: ValidationError) -> Response:
    mistakes = (f"{'.'.join(map(str, one['loc']))}: {one['msg']}." for one in error.errors())
    return error_page(400, "", " ".join(mistakes))
