"""The search page's views."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

from flask import Flask, Response, g, request
from werkzeug.exceptions import HTTPException, NotFound

from docbarge.elastic.faults import Denied
from docbarge.elastic.indices import Index
from docbarge.elastic.server import Server
from docbarge.errors import DocbargeError, UsageError
from docbarge.extract.worker.isolated import Isolated
from docbarge.formats.registry import PDF, type_by_name
from docbarge.originals.opening import Changed, NoOriginal, Originals
from docbarge.originals.release import HeldBack, Release
from docbarge.originals.views import has_picture, picture_of
from docbarge.pipeline.export.table import QueryCount, csv_lines
from docbarge.report import Reporter
from docbarge.search.request import SearchRequest, SortOrder
from docbarge.search.run import run_search
from docbarge.search.scope import Scope, open_scope
from docbarge.search.translate.facets import top_folder
from docbarge.search.translate.prepared import prepare
from docbarge.search.views.all_hits import AllHits
from docbarge.search.views.document import find_fields, open_document
from docbarge.search.views.overview import overview
from docbarge.text import LINE_BREAK
from docbarge.users import UnknownUser
from docbarge.web.addresses import (
    MAX_PAGES,
    DocumentAddress,
    cursor_from,
    number_from,
    search_behind,
    search_from,
)
from docbarge.web.document_view import surroundings_of
from docbarge.web.downloads import send_download, send_original
from docbarge.web.guard import Guard, install
from docbarge.web.views import error_page, page

_GONE = "The index holds no such document. Its file may have been moved or deleted."


def make_app(
    server: Callable[[], Server], indices: list[str], originals: Originals, guard: Guard, reporter: Reporter
) -> Flask:
    app = Flask("docbarge.web")
    app.url_map.merge_slashes = False  # another program's ids may be paths
    install(app, guard)
    _explain_errors(app, reporter)
    served: dict[str, Any] = {"index": ", ".join(indices), "has_several": len(indices) > 1}

    def named_index() -> str:
        return name if (name := request.args.get("index", "")) in indices else ""

    def scope() -> Scope:
        return open_scope(server(), named_index() or indices, g.get("user"))

    def find(document_id: str) -> tuple[dict[str, Any], Index, Originals]:
        if (found := find_fields(opened := scope(), document_id)) is None:
            raise NotFound(_GONE)
        return *found, originals.for_user(opened.user)

    @app.get("/")
    def results() -> Response:
        wanted, opened = search_from(request.args), scope()
        fitted = _fitted(wanted, opened)
        return page(
            "results.html",
            **served,
            wanted=wanted,
            listing=run_search(opened, fitted),
            order=fitted.sort if opened.is_docbarges else None,
            top_folder=top_folder(opened),
            last=MAX_PAGES,
        )

    @app.get("/results.csv")
    def results_as_csv() -> Response:
        search = prepare(scope(), search_from(request.args))
        hits = AllHits(search.scope)
        count = QueryCount(search.request.query, hits.add(0, search, hits.find(search)), search.notices)

        def lines() -> Iterator[bytes]:
            with closing(hits):
                yield from csv_lines(search.scope, hits, [count])

        return send_download(lines(), "results.csv", "text/csv")

    @app.get("/overview")
    def holdings() -> Response:
        after = request.args.get("after", "")
        return page("overview.html", **served, held=overview(scope(), after), after=after)

    @app.get("/document/<path:document_id>")
    def view(document_id: str) -> Response:
        wanted, opened = search_behind(request.args), scope()
        if (document := open_document(opened, document_id, wanted.query, cursor_from(request.args))) is None:
            raise NotFound(_GONE)
        return page(
            "document.html",
            **served,
            wanted=wanted,
            document=document,
            address=DocumentAddress(document_id, named_index(), wanted),
            around=surroundings_of(opened, originals.for_user(opened.user), document),
            is_pdf=document.fields.get("type") == PDF,
        )

    @app.get("/original/<path:document_id>")
    def original(document_id: str) -> Response:
        fields, index, allowed = find(document_id)
        name = _name_of(fields)
        # A viewer asks for a later range only of a file that it has begun to show.
        is_checked = not (request.args.get("changed") or (request.range and request.range.ranges[0][0]))
        try:
            file = allowed.open(document_id, fields, checked=is_checked)
        except Changed:
            link = DocumentAddress(document_id, named_index()).url(
                "original", changed=1, download=request.args.get("download")
            )
            detail = f"The file {fields['path']} has changed since it was indexed, so its text may differ."
            return error_page(409, "The original has changed", detail, ("Open it as it is now", link))
        with ExitStack() as undo, closing(Isolated()) as isolated:
            undo.enter_context(file)
            Release(index, allowed, isolated).check(document_id, fields, file, may_differ=not is_checked)
            undo.pop_all()
        mime = str(fields.get("type") or type_by_name(name))
        return send_original(file, name, mime, is_download=bool(request.args.get("download")))

    @app.get("/text/<path:document_id>")
    def text(document_id: str) -> Response:
        for _, fields in scope().index_reader.fetch(iter([document_id])):
            lines = str(fields.get("text", "")).replace(LINE_BREAK, "\n").encode(errors="replace")
            return send_download([lines], f"{_name_of(fields)}.txt", "text/plain")
        raise NotFound(_GONE)

    @app.get("/picture/<path:document_id>")
    def picture(document_id: str) -> Response:
        fields, _, allowed = find(document_id)
        if not has_picture(fields):
            raise NotFound("Only a PDF or a scan has pictures of its pages.")
        drawn = picture_of(allowed, document_id, fields, number_from(request.args, "page") or 1)
        return Response(drawn, mimetype="image/jpeg")

    return app


def _fitted(wanted: SearchRequest, scope: Scope) -> SearchRequest:
    """Leaves out what these indices cannot do. With no query to rank by, the newest documents come first."""
    sort = (
        SortOrder.NEWEST if wanted.sort == SortOrder.RELEVANCE and not wanted.query.strip() else wanted.sort
    )
    return replace(
        wanted,
        sort=sort if scope.is_docbarges else SortOrder.RELEVANCE,
        unique=wanted.unique and scope.can_fold_copies,
    )


def _name_of(fields: dict[str, Any]) -> str:
    return str(fields.get("name") or fields.get("title", ""))


def _explain_errors(app: Flask, reporter: Reporter) -> None:
    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> Response:
        return error_page(error.code or 500, error.name, error.description or "")

    @app.errorhandler(UnknownUser)
    def unknown_user(error: UnknownUser) -> Response:
        return error_page(403, "Your account is not known here", str(error))

    @app.errorhandler(HeldBack)
    def held_back(error: HeldBack) -> Response:
        advice = "Its text, and its other members, are on its own page."
        return error_page(403, "The original is held back", f"{error} {advice}")

    @app.errorhandler(NoOriginal)
    def no_original(error: NoOriginal) -> Response:
        return error_page(404, "The original cannot be opened", str(error))

    @app.errorhandler(DocbargeError)
    def failed(error: DocbargeError) -> Response:
        if isinstance(error, UsageError) and not isinstance(error, Denied):
            return error_page(400, "This cannot be searched", str(error))
        # The message is for whoever runs the page, and speaks of commands and variables.
        reporter.problem(str(error))
        if isinstance(error, Denied):
            heading, advice = (
                "Elasticsearch refuses this page's credentials",
                "They may have expired. The page must be started again with valid ones.",
            )
        else:
            heading, advice = (
                "Elasticsearch does not answer",
                "It may be restarting. If this lasts, tell whoever runs the page.",
            )
        return error_page(503, heading, f"{advice} The details are in the page's log.", ("Try again", ""))
