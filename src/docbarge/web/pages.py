"""The search page's views."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

from flask import Flask, Response, request
from werkzeug.exceptions import NotFound

from docbarge.formats.registry import PDF
from docbarge.originals.opening import Changed
from docbarge.originals.views import has_picture, picture_of
from docbarge.pipeline.export.table import QueryCount, csv_lines
from docbarge.search.ask.run import closest_passages, run_question
from docbarge.search.request import SearchRequest, SortOrder
from docbarge.search.run import run_search
from docbarge.search.scope import Scope
from docbarge.search.translate.facets import top_folder
from docbarge.search.translate.prepared import prepare
from docbarge.search.views.all_hits import AllHits
from docbarge.search.views.document import open_document
from docbarge.search.views.overview import overview
from docbarge.search.views.text import NoSuchDocument
from docbarge.text import LINE_BREAK
from docbarge.web.addresses import (
    MAX_PAGES,
    DocumentAddress,
    cursor_from,
    number_from,
    search_behind,
    search_from,
)
from docbarge.web.document_view import surroundings_of
from docbarge.web.downloads import send_download
from docbarge.web.served import Served, name_of
from docbarge.web.views import error_page, page

_CLOSEST, _PASSAGES = 3, 10


def add_pages(app: Flask, source: Served) -> None:
    """They use `route`, since the application takes what is added with `get` for a part of the API."""
    served: dict[str, Any] = {"index": ", ".join(source.indices), "has_several": len(source.indices) > 1}
    scope, find, named_index, originals = source.scope, source.find, source.named_index, source.originals

    @app.route("/")
    def results() -> Response:
        wanted, opened = search_from(request.args), scope()
        listing = run_search(opened, fitted := _fitted(wanted, opened))
        return page(
            "results.html",
            **served,
            wanted=wanted,
            listing=listing,
            closest=None if listing.total else closest_passages(opened, fitted, _CLOSEST),
            order=fitted.sort if opened.is_docbarges else None,
            top_folder=top_folder(opened),
            last=MAX_PAGES,
        )

    @app.route("/ask")
    def passages() -> Response:
        wanted = search_from(request.args)
        where = replace(wanted, query="")
        answer = run_question(scope(), wanted.query, where, _PASSAGES) if wanted.query.strip() else None
        return page("answer.html", **served, wanted=wanted, answer=answer)

    @app.route("/results.csv")
    def results_as_csv() -> Response:
        search = prepare(scope(), search_from(request.args))
        hits = AllHits(search.scope)
        count = QueryCount(search.request.query, hits.add(0, search, hits.find(search)), search.notices)

        def lines() -> Iterator[bytes]:
            with closing(hits):
                yield from csv_lines(search.scope, hits, [count])

        return send_download(lines(), "results.csv", "text/csv")

    @app.route("/overview")
    def holdings() -> Response:
        after = request.args.get("after", "")
        return page("overview.html", **served, held=overview(scope(), after), after=after)

    @app.route("/document/<path:document_id>")
    def view(document_id: str) -> Response:
        wanted, opened = search_behind(request.args), scope()
        if (document := open_document(opened, document_id, wanted.query, cursor_from(request.args))) is None:
            raise NoSuchDocument
        return page(
            "document.html",
            **served,
            wanted=wanted,
            document=document,
            address=DocumentAddress(document_id, named_index(), wanted),
            around=surroundings_of(opened, originals.for_user(opened.user), document),
            is_pdf=document.fields.get("type") == PDF,
        )

    @app.route("/original/<path:document_id>")
    def original(document_id: str) -> Response:
        # A viewer asks for a later range only of a file that it has begun to show.
        may_differ = bool(request.args.get("changed") or (request.range and request.range.ranges[0][0]))
        download = request.args.get("download")
        try:
            return source.original(document_id, may_differ=may_differ, is_download=bool(download))
        except Changed:
            link = DocumentAddress(document_id, named_index()).url("original", changed=1, download=download)
            path = find(document_id)[0]["path"]
            detail = f"The file {path} has changed since it was indexed, so its text may differ."
            return error_page(409, "The original has changed", detail, ("Open it as it is now", link))

    @app.route("/text/<path:document_id>")
    def text(document_id: str) -> Response:
        for _, fields in scope().index_reader.fetch(iter([document_id])):
            lines = str(fields.get("text", "")).replace(LINE_BREAK, "\n").encode(errors="replace")
            return send_download([lines], f"{name_of(fields)}.txt", "text/plain")
        raise NoSuchDocument

    @app.route("/picture/<path:document_id>")
    def picture(document_id: str) -> Response:
        fields, _, allowed = find(document_id)
        if not has_picture(fields):
            raise NotFound("Only a PDF or a scan has pictures of its pages.")
        drawn = picture_of(allowed, document_id, fields, number_from(request.args, "page") or 1)
        return Response(drawn, mimetype="image/jpeg")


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
