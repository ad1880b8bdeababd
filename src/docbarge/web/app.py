"""Puts the web application together."""

from collections.abc import Callable

from flask import Flask

from docbarge.elastic.server import Server
from docbarge.originals.opening import Originals
from docbarge.report import Reporter
from docbarge.web.errors import explain_errors
from docbarge.web.guard import Guard, install
from docbarge.web.json_api import add_api, new_app
from docbarge.web.pages import add_pages
from docbarge.web.served import Served


def make_app(
    server: Callable[[], Server], indices: list[str], originals: Originals, guard: Guard, reporter: Reporter
) -> Flask:
    app, served = new_app(), Served(server, indices, originals)
    app.url_map.merge_slashes = False  # another program's ids may be paths
    install(app, guard)
    explain_errors(app, reporter)
    add_pages(app, served)
    add_api(app, served)
    return app
