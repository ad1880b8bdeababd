"""Turning an error into a reply, with its status code and what to do."""

from flask import Flask, Response
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from docbarge.elastic.faults import Denied
from docbarge.errors import DocbargeError, UsageError
from docbarge.originals.opening import NoOriginal
from docbarge.originals.release import HeldBack
from docbarge.report import Reporter
from docbarge.search.views.text import NoSuchDocument
from docbarge.users import UnknownUser
from docbarge.web.views import error_page


def explain_errors(app: Flask, reporter: Reporter) -> None:
    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> Response:
        reply = error_page(error.code or 500, error.name, error.description or "")
        if isinstance(error, MethodNotAllowed):
            reply.allow.update(error.valid_methods or ())
        return reply

    @app.errorhandler(NoSuchDocument)
    def no_such_document(error: NoSuchDocument) -> Response:
        return error_page(404, "Not Found", str(error))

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
