"""Rebuilds an index: fills a new one, checks it, and only then swaps it for the old one."""

import json
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

from docbarge.elastic import generations
from docbarge.elastic.archive_list import update_archives, update_meta
from docbarge.elastic.bulk import Action, Refusal, bulk_writer
from docbarge.elastic.destination import Destination
from docbarge.elastic.indices import Index, IndexedArchive, read_indices, refresh, require_index
from docbarge.elastic.reader import IndexReader, StoredDocument
from docbarge.elastic.schema import IndexLayout
from docbarge.elastic.server import Server
from docbarge.errors import DocbargeError
from docbarge.folder.deletions import DeletionLimit
from docbarge.folder.scratch import scratch_database
from docbarge.index import lookup
from docbarge.index.archives import IncomingArchive, gate_for, inside
from docbarge.index.check import compared
from docbarge.index.driver import sync_index
from docbarge.index.engines.engine import Engine
from docbarge.index.gate import Gate, Verdict
from docbarge.index.inputs import RecordInput, open_input
from docbarge.index.restricted import choice_for
from docbarge.index.summary import IndexSummary, Rebuilt
from docbarge.index.vectors import next_model, takes_model
from docbarge.index.withdraw import explain_unjudged
from docbarge.model import sections
from docbarge.model.documents import documents_of, fingerprint, with_derived
from docbarge.model.records import decode_path
from docbarge.model.vectors import VectorModel
from docbarge.report import SILENT, Reporter


def needs_upgrade(index: Index | None, incoming: IncomingArchive | None, model: VectorModel | None) -> bool:
    """Whether loading records with this model's vectors rebuilds the index.

    A rebuild must not get round a block on writes.
    """
    if index is None or "true" in index.settings.get("blocks", {}).values():
        return False
    return index.is_outdated or takes_model(index, incoming, model)


def upgrade(
    server: Server,
    old: Index,
    records: RecordInput,
    destination: Destination,
    deletions: DeletionLimit,
    reporter: Reporter,
    engine: Engine,
) -> IndexSummary:
    """Rebuilds an outdated index. If that fails, the old index still gets the changes and deletions."""
    try:
        return rebuild(server, old, records, destination, deletions, reporter, engine)
    except DocbargeError as error:
        reporter.problem(f"the upgrade must wait for the next run: {error}")
        summary = sync_index(server, records, destination, deletions, reporter, engine)
        # Another run may have done it.
        is_outdated = needs_upgrade(require_index(server, destination.index), records.incoming, records.model)
        return replace(summary, not_upgraded=str(error) if is_outdated else "")


def rebuild(
    server: Server,
    old: Index,
    records: RecordInput,
    destination: Destination,
    deletions: DeletionLimit,
    reporter: Reporter,
    engine: Engine,
) -> IndexSummary:
    """Reloads every archive into a new index.

    Documents without usable records are copied from the old one.
    """
    filling = replace(destination, index=generations.FILLING.format(destination.index), layout=IndexLayout())
    before = _writes(server, old), old.archives, old.restricted
    gate = gate_for(old, choice_for(server, destination, old), records.incoming)
    with ExitStack() as opened:
        others = _other_inputs(old, records, opened, reporter)
        inputs = [*others, records]
        roots = [one.incoming.root for one in inputs if one.incoming and _is_only_source(one, old)]
        to_copy = {"bool": {"must_not": {"terms": {"root": roots}}}}
        layout = generations.next_layout(old, destination.layout, sum(one.size for one in inputs))
        # A deleted or replaced document's text stays in an index's files, and a rebuild is how it is erased.
        sources = gate.encode(), roots, IndexReader(server, old.name, visible=to_copy).write_count()
        begun_from = fingerprint(json.dumps(sources).encode())
        anew = not _only_lacks_documents(server, filling.index, begun_from, inputs, gate)
        model = next_model(old, records.incoming, records.model, is_asked=destination.rebuild)
        generations.begin_next(server, destination.index, old, layout, gate.choice, model, anew=anew)
        update_meta(server, filling.index, begun_from=begun_from)
        update_archives(server, filling.index, lambda _: old.archives)
        copied = _copy(server, old, destination, to_copy, gate, reporter)
        summaries = [
            sync_index(server, one, filling, deletions, reporter, engine, may_create=False) for one in inputs
        ]
    for summary, one in zip(summaries, inputs, strict=True):
        if summary.unjudged and one.incoming and _has_documents(server, old, one.incoming.root):
            raise _failed(destination, explain_unjudged([one.incoming.root]))
        if summary.missing or summary.damage:
            raise _failed(destination, f"the new index lacks records of {summary.place}")
        if summary.refused and not deletions.force and (destination.rebuild or _loses(server, old, summary)):
            raise _failed(
                destination, f"records of {summary.place} were refused. To go on without them, add --force"
            )
    now = require_index(server, destination.index)
    if now.name != old.name or (_writes(server, old), now.archives, now.restricted) != before:
        raise _failed(destination, "another run wrote to it meanwhile")
    new = require_index(server, filling.index)
    with reporter.step("Swapping the indices"):
        generations.swap(server, destination.index, now)
    rebuilt = Rebuilt(
        new.name,
        sum(one.records - one.skipped - one.waiting - one.excluded for one in summaries[:-1]),
        copied,
    )
    return replace(summaries[-1], index=destination.index, rebuilt=rebuilt)


def _only_lacks_documents(
    server: Server, filling: str, begun_from: str, inputs: list[RecordInput], gate: Gate
) -> bool:
    """Whether an unfinished index can be completed without deleting or replacing any of its documents."""
    begun = next(iter(read_indices(server, filling)), None)
    if not begun or begun.meta.get("begun_from") != begun_from:
        return False
    for records in inputs:
        with compared(server, begun, records, gate, SILENT) as diff:
            is_replaced = any(is_indexed and not is_same for _, _, is_indexed, is_same in diff.differing())
            if any(diff.outdated()) if records.incoming else is_replaced or any(diff.to_withdraw()):
                return False
            if diff.stray_sections():
                return False
    return True


def _has_documents(server: Server, index: Index, root: str) -> bool:
    return bool(IndexReader(server, index.name).count(lookup.under([root])))


def _loses(server: Server, old: Index, summary: IndexSummary) -> bool:
    """Whether the old index may have a document for a record that the new one refused."""
    ids = [refused.id for refused in summary.refusals if refused.id]
    return summary.refused > len(summary.refusals) or bool(lookup.of_ids(server, old.name, ids))


def _writes(server: Server, index: Index) -> tuple[int, float]:
    refresh(server, index.name)
    return IndexReader(server, index.name).write_count()


def _failed(destination: Destination, why: str) -> DocbargeError:
    return DocbargeError(
        f"the index {destination.index} was not replaced: {why}. "
        "It is still in use. Run the same command to continue."
    )


def _other_inputs(
    old: Index, records: RecordInput, opened: ExitStack, reporter: Reporter
) -> list[RecordInput]:
    found = []
    for archive in old.archives:
        if archive.is_forgotten or (records.incoming and inside(archive.root, records.incoming.root)):
            continue
        try:
            other = opened.enter_context(open_input(decode_path(archive.records)))
            if not (other.incoming and other.incoming.root == archive.root and _is_only_source(other, old)):
                raise DocbargeError(f"{archive.records} is damaged, or is not its only record folder")
            other.incoming.check(old)
            found.append(other)
        except (DocbargeError, OSError) as error:
            reporter.note(f"The documents of {archive.root} are copied from the old index: {error}")
    return found


def _is_only_source(records: RecordInput, old: Index) -> bool:
    """Whether these records, and no others, account for every document under their root."""
    assert records.incoming
    root = records.incoming.root
    related: list[IndexedArchive] = [a for a in old.archives if inside(a.root, root) or inside(root, a.root)]
    return not records.damage() and all(map(records.incoming.is_listed_as, related))


def _copy(
    server: Server,
    old: Index,
    destination: Destination,
    query: dict[str, Any],
    gate: Gate,
    reporter: Reporter,
) -> int:
    """Copies the old index's documents that match the query and pass the gate. Returns their number."""
    filling = generations.FILLING.format(destination.index)
    refused: list[Refusal] = []
    if not (total := IndexReader(server, old.name).count(query)):
        return 0
    with (
        closing(scratch_database("CREATE TABLE ids (id PRIMARY KEY) WITHOUT ROWID")) as ids,
        reporter.step("Copying", "documents", total) as progress,
        bulk_writer(server, filling, destination.max_writers, lambda _, some: refused.extend(some)) as writer,
    ):
        for hits in IndexReader(server, old.name).scan({"query": query, "_source": False}):
            ids.executemany("INSERT OR IGNORE INTO ids VALUES (?)", ([hit["_id"]] for hit in hits))
        shuffled = (row[0] for row in ids.execute("SELECT id FROM ids ORDER BY id"))
        for document_id, source in IndexReader(server, old.name).fetch(shuffled):
            if (verdict := gate.on_document(source)) is Verdict.UNKNOWN:
                raise _failed(destination, explain_unjudged([source["root"]]))
            if verdict is Verdict.PASSES:
                for document in documents_of(document_id, "", _current(document_id, source)):
                    writer.add(Action.put(document))
            else:
                total -= 1
            progress.advance()
    refresh(server, filling)
    # An unfinished index may already have records that this run sends, which the old one lacks.
    if refused or IndexReader(server, filling).count(query) < total:
        raise _failed(destination, "the documents that have no records could not all be copied")
    return total


def _current(document_id: str, source: StoredDocument) -> StoredDocument:
    """Adds what a document lacks if an earlier docbarge, or another program, wrote it."""
    if "fingerprint" not in source and len(str(source.get("text"))) > sections.MAX_CHARACTERS:
        source = source | {
            "fingerprint": fingerprint(json.dumps(source).encode()),
            "characters": len(source["text"]),
        }
    return with_derived({"content_id": document_id} | source)
