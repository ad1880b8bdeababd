"""The search page's views."""

from flask import Flask, Response, request
from werkzeug.exceptions import HTTPException, NotFound

from docbarge.elastic.reader import IndexReader
from docbarge.elastic.server import Server
from docbarge.errors import DocbargeError, UsageError
from docbarge.formats.registry import PDF, type_by_name
from docbarge.pipeline.originals import NoOriginal, Originals
from docbarge.search.browse import MAX_PAGES, PAGE_SIZE, browse
from docbarge.search.document import find_fields, open_document
from docbarge.search.overview import overview
from docbarge.web.addresses import place_from, search_from
from docbarge.web.downloads import send_original
from docbarge.web.guard import guard
from docbarge.web.views import error_page, page

_GONE = "The index holds no such document. Its file may have been moved or deleted."


def make_app(server: Server, index: str, originals: Originals, token: str) -> Flask:
    reader = IndexReader(server, index)
    app = Flask("docbarge.web")
    app.url_map.merge_slashes = False  # another program's ids may be paths
    guard(app, token)
    _explain_errors(app)

    @app.get("/")
    def results() -> Response:
        wanted = search_from(request.args)
        listing = browse(reader, wanted)
        last = min(MAX_PAGES, -(-listing.total // PAGE_SIZE))
        return page(
            "results.html", index=index, wanted=wanted, listing=listing, last=last, page_size=PAGE_SIZE
        )

    @app.get("/overview")
    def holdings() -> Response:
        after = request.args.get("after", "")
        return page("overview.html", index=index, held=overview(reader, after), after=after)

    @app.get("/document/<path:document_id>")
    def text(document_id: str) -> Response:
        query = request.args.get("q", "")
        if (document := open_document(reader, document_id, query, place_from(request.args))) is None:
            raise NotFound(_GONE)
        return page(
            "document.html",
            index=index,
            document=document,
            may_open=originals.may_open(document.fields),
            is_pdf=document.fields.get("type") == PDF,
        )

    @app.get("/original/<path:document_id>")
    def original(document_id: str) -> Response:
        if (fields := find_fields(reader, document_id)) is None:
            raise NotFound(_GONE)
        name = str(fields.get("name") or fields.get("title", ""))
        return send_original(
            originals.open(document_id, fields), name, str(fields.get("type") or type_by_name(name))
        )

    return app


def _explain_errors(app: Flask) -> None:
    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> Response:
        return error_page(error.code or 500, error.name, error.description or "")

    @app.errorhandler(NoOriginal)
    def no_original(error: NoOriginal) -> Response:
        return error_page(404, "The original cannot be opened", str(error))

    @app.errorhandler(UsageError)
    def misused(error: UsageError) -> Response:
        return error_page(400, "This cannot be searched", str(error))

    @app.errorhandler(DocbargeError)
    def down(error: DocbargeError) -> Response:
        return error_page(503, "Elasticsearch does not answer", str(error), is_down=True)
