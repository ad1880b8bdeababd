"""What `serve` gives access to. The page and the JSON API both open it here, for the current request."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any

from flask import Response, g, request

from docbarge.elastic.indices import Index
from docbarge.elastic.server import Server
from docbarge.extract.worker.isolated import Isolated
from docbarge.formats.registry import type_by_name
from docbarge.originals.opening import Originals
from docbarge.originals.release import Release
from docbarge.search.scope import Scope, open_scope
from docbarge.search.views.document import find_fields
from docbarge.search.views.text import NoSuchDocument
from docbarge.web.downloads import send_original


@dataclass(frozen=True)
class Served:
    server: Callable[[], Server]
    indices: list[str]
    originals: Originals

    def named_index(self) -> str:
        return name if (name := request.args.get("index", "")) in self.indices else ""

    def scope(self) -> Scope:
        return open_scope(self.server(), self.named_index() or self.indices, g.get("user"))

    def find(self, document_id: str) -> tuple[dict[str, Any], Index, Originals]:
        if (found := find_fields(scope := self.scope(), document_id)) is None:
            raise NoSuchDocument
        return *found, self.originals.for_user(scope.user)

    def original(self, document_id: str, *, may_differ: bool, is_download: bool) -> Response:
        """Unless it `may_differ`, raises Changed for a file that is not as it was indexed."""
        fields, index, allowed = self.find(document_id)
        file, name = allowed.open(document_id, fields, checked=not may_differ), name_of(fields)
        with ExitStack() as undo, closing(Isolated()) as isolated:
            undo.enter_context(file)
            Release(index, allowed, isolated).check(document_id, fields, file, may_differ=may_differ)
            undo.pop_all()
        return send_original(
            file, name, str(fields.get("type") or type_by_name(name)), is_download=is_download
        )


def name_of(fields: dict[str, Any]) -> str:
    return str(fields.get("name") or fields.get("title", ""))
