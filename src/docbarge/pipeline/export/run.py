"""Runs an export: finds every hit first, and then writes each output."""

import os
import tempfile
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from docbarge.arguments import as_list
from docbarge.elastic.destination import DEFAULT_INDEX
from docbarge.elastic.faults import Denied
from docbarge.elastic.reader import RawHit
from docbarge.elastic.server import Server
from docbarge.errors import UsageError
from docbarge.originals.opening import Originals
from docbarge.pipeline.export.files import NOT_EXPORTED, write_files
from docbarge.pipeline.export.json_lines import json_lines
from docbarge.pipeline.export.table import QueryCount, csv_lines
from docbarge.report import SILENT, Reporter
from docbarge.scratch import scratch_folder
from docbarge.search.request import SearchRequest
from docbarge.search.scope import IndexNames, Scope, open_scope
from docbarge.search.translate.prepared import Search, prepare
from docbarge.search.views.all_hits import AllHits, map_ahead

Output = str | Path | IO[bytes]
_Started = tuple[Search, Iterable[RawHit]] | UsageError


@dataclass(frozen=True)
class ExportSummary:
    queries: list[QueryCount]
    documents: int  # one that several queries find counts once
    files: dict[str, int] = field(default_factory=dict)  # the originals, by their `FileResult`
    file_list: str = ""  # the path of the CSV file that lists them

    def clean(self) -> bool:
        is_refused = any(query.hits is None for query in self.queries)
        return not (is_refused or any(map(self.files.get, NOT_EXPORTED)))


def export(
    server: Server,
    queries: Iterable[str] = (),
    *,
    narrowed_by: str = "",
    index: IndexNames = DEFAULT_INDEX,
    csv: Output | None = None,
    jsonl: Output | None = None,
    by_page: bool = False,
    files: str | Path | None = None,
    roots: Iterable[str] = (),
    as_user: str | None = None,
    reporter: Reporter = SILENT,
) -> ExportSummary:
    """Writes every hit of the queries, or with none every document. `csv` and `jsonl` name new files.

    Each query's hits must also match `narrowed_by`.
    """
    _check_outputs(csv, jsonl, by_page, files)
    texts = list(dict.fromkeys(filter(None, map(str.strip, as_list("queries", queries))))) or [""]
    scope = open_scope(server, index, as_user).with_sections_counted()
    originals = Originals(roots).for_user(scope.user)
    with closing(AllHits(scope)) as hits:
        counts = _find(scope, hits, texts, narrowed_by, reporter)
        if csv is not None:
            _write(csv, csv_lines(scope, hits, counts), "Writing CSV", reporter)
        if jsonl is not None:
            _write(
                jsonl,
                json_lines(hits, [one.query for one in counts], by_page=by_page),
                "Writing JSON lines",
                reporter,
            )
        if files is None:
            return ExportSummary(counts, hits.count_documents())
        listing, results = write_files(scope, hits, originals, Path(files).expanduser(), reporter)
        return ExportSummary(counts, hits.count_documents(), results, str(listing))


def _check_outputs(csv: Output | None, jsonl: Output | None, by_page: bool, files: str | Path | None) -> None:
    if csv is None and jsonl is None and files is None:
        raise UsageError("say what to write: --csv FILE, --jsonl FILE or --files DIR.")
    if by_page and jsonl is None:
        raise UsageError("--by-page applies to --jsonl. Give that too.")
    first, second = (
        Path(one).expanduser().resolve() if isinstance(one, str | Path) else one for one in (csv, jsonl)
    )
    if first is not None and first == second:
        raise UsageError("--csv and --jsonl name the same file. Give each its own.")
    for name in (one for one in (csv, jsonl, files) if isinstance(one, str | Path)):
        path = Path(name).expanduser()
        if "://" in str(name) or not str(name):
            raise UsageError(f"an export is written on this machine, and {str(name)!r} is no path here.")
        if name is files and path.exists() and not path.is_dir():
            raise UsageError(f"{name} is not a folder.")
        if name is not files and os.path.lexists(path):
            raise UsageError(f"{name} exists, and an export replaces nothing. Name a new file.")
        if name is not files and not path.parent.is_dir():
            raise UsageError(f"the folder of {name} does not exist.")


def _find(
    scope: Scope, hits: AllHits, texts: list[str], narrowed_by: str, reporter: Reporter
) -> list[QueryCount]:
    def start(text: str) -> _Started:
        try:
            return (search := prepare(scope, SearchRequest(text, narrowed_by))), hits.find(search)
        except UsageError as error:
            if len(texts) == 1 or isinstance(error, Denied):
                raise
            return error

    counts = []
    with reporter.step("Searching", "queries", len(texts)) as progress:
        for number, (text, started) in enumerate(zip(texts, map_ahead(start, texts), strict=True)):
            text = _shown(scope, narrowed_by, text, started)
            if isinstance(started, UsageError):
                counts.append(QueryCount(text, None, [f"Refused: {started}"]))
            else:
                found = hits.add(number, *started)
                counts.append(QueryCount(text, found, started[0].notices_for(found)))
            for notice in counts[-1].notices:
                reporter.problem(f"{text[:200]}: {notice}")
            progress.advance(failures=counts[-1].hits is None)
    return counts


def _shown(scope: Scope, narrowed_by: str, text: str, started: _Started) -> str:
    """Returns the two queries as one, with brackets if they would otherwise mean something else."""
    joined = f"{narrowed_by} {text}".strip()
    if isinstance(started, UsageError) or not (narrowed_by and text):
        return joined
    with suppress(UsageError):
        if scope.parse(joined).query == started[0].query:
            return joined
    return f"({narrowed_by}) ({text})"


def _write(output: Output, lines: Iterable[bytes], step: str, reporter: Reporter) -> None:
    with reporter.step(step, "lines") as progress:

        def write_to(stream: IO[bytes]) -> None:
            for line in lines:
                stream.write(line)
                progress.advance()
            stream.flush()

        if not isinstance(output, str | Path):
            return write_to(output)
        # The file appears only when it is complete, and only its owner can read it.
        path = Path(output).expanduser()
        with scratch_folder(path.parent) as scratch:
            with tempfile.NamedTemporaryFile(dir=scratch, delete=False) as draft:
                write_to(draft)
            path.touch(0o600, exist_ok=False)
            os.replace(draft.name, path)
    return None
