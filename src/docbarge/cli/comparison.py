"""The report of `compare`."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any, TextIO

from docbarge.amounts import counted, tally
from docbarge.cli.rankings import query_lines
from docbarge.search.compare.result import (
    Comparison,
    DefinitionDifference,
    DocumentComparison,
    DocumentDifference,
    IndexSummary,
    Kind,
    WordDifference,
)

_DEFINITIONS_SHOWN = 10
_FIELDS_SHOWN = 3
_SCREEN = 24


def comparison_lines(result: Comparison, *, full: bool = False) -> list[str]:
    """The verdict comes first, and once more at the end if it has scrolled away."""
    verdict = [_verdict(result), *result.notes]
    lines = [*verdict, "", _index_line("A", result.a), _index_line("B", result.b)]
    if result.documents:
        lines += ["", *_document_lines(result.documents), ""]
        lines += _definition_lines("Mappings", result.mappings or (), full)
        lines += _definition_lines("Analyzers", result.analyzers or (), full)
    if result.queries:
        lines += ["", *query_lines(result.queries, full=full)]
    return [*lines, "", *verdict] if len(lines) > _SCREEN else lines


def write_difference(file: TextIO, difference: DocumentDifference) -> None:
    file.write(json.dumps(asdict(difference)) + "\n")


def _verdict(result: Comparison) -> str:
    a, b, documents = result.a.name, result.b.name, result.documents
    if documents is None:
        differing = sum(query.agreement.is_difference for query in result.queries)
        if result.same:
            return f"SAME: {a} and {b} give the same hits for every query."
        return f"DIFFERENT: {a} and {b} give other hits for {differing:,} of {len(result.queries):,} queries."
    if result.same:
        return f"SAME: {a} and {b} have the same documents, mappings and analyzers."
    parts = {"documents": not documents.same, "mappings": result.mappings, "analyzers": result.analyzers}
    *others, last = (name for name, differs in parts.items() if differs)
    differ = f"{', '.join(others)} and {last}" if others else last
    rest = " Their documents are the same." if documents.same else ""
    return f"DIFFERENT: {a} and {b} differ in their {differ}.{rest}"


def _index_line(label: str, index: IndexSummary) -> str:
    several = f" in {len(index.indices)} indices" if len(index.indices) > 1 else ""
    held = f"{counted(index.documents, 'document')}{several}, {counted(index.shards, 'shard')}"
    return f"{label}: {index.name} on {index.server}, {held}"


def _document_lines(documents: DocumentComparison) -> Iterator[str]:
    kinds = {
        Kind.ONLY_A: ("only in A", documents.only_a),
        Kind.ONLY_B: ("only in B", documents.only_b),
        Kind.CHANGED: ("changed", documents.changed),
        Kind.REPEATED: ("repeated", documents.repeated),
    }
    yield f"Documents: {tally({'equal': documents.equal} | dict(kinds.values())) or 'none'}"
    if documents.reflowed:
        yield f"  Equal in their words, but not in spacing, punctuation or order: {documents.reflowed:,}"
    for kind, (name, count) in kinds.items():
        listed = [one for one in documents.differences if one.kind is kind]
        if listed:
            fields = f" (by field: {tally(documents.changed_fields)})" if kind is Kind.CHANGED else ""
            yield f"  {name[0].upper()}{name[1:]}{fields}:"
        for difference in listed:
            yield from (f"    {line}" for line in _difference_lines(difference))
        if count > len(listed):
            yield f"    and {count - len(listed):,} more; --list FILE names them all"


def _difference_lines(difference: DocumentDifference) -> Iterator[str]:
    notes = [f"id {difference.key}"] if difference.key != difference.file else []
    notes += [difference.status] if difference.status else []
    if difference.kind is Kind.REPEATED:
        notes.append(f"{difference.copies_a:,} in A, {difference.copies_b:,} in B")
    yield difference.file + (f" ({', '.join(notes)})" if notes else "")
    for field in difference.fields[:_FIELDS_SHOWN]:
        if difference.words and field.field == "text":
            yield f"  text: {_word_counts(difference.words)}"
            yield from (f"    {side}: {text}" for side, text in (("A", field.a), ("B", field.b)) if text)
            continue
        yield f"  {field.field}" + (f", at character {field.offset:,}:" if field.offset is not None else ":")
        for side, text in (("A", field.a), ("B", field.b)):
            yield f"    {side}: {'(absent)' if text is None else text or '(empty)'}"
    if rest := [field.field for field in difference.fields[_FIELDS_SHOWN:]]:
        yield f"  also: {', '.join(rest[:20])}" + ", …" * (len(rest) > 20)


def _word_counts(words: WordDifference) -> str:
    lost = f"B lacks {words.lost:,} of {counted(words.in_a, 'word')}"
    lost += f" ({' '.join(words.first_lost)})" if words.lost else ""
    return lost + (f", and adds {words.gained:,} ({' '.join(words.first_gained)})" if words.gained else "")


def _definition_lines(title: str, differences: Sequence[DefinitionDifference], full: bool) -> Iterator[str]:
    yield f"{title}: {counted(len(differences), 'difference') if differences else 'the same'}"
    # What both sides define says more than what one of them lacks.
    ordered = sorted(differences, key=lambda one: one.a is None or one.b is None)
    listed = ordered if full else ordered[:_DEFINITIONS_SHOWN]
    for one in listed:
        if one.a is None or one.b is None:
            yield f"  {one.name}: only in {'B' if one.a is None else 'A'}"
        else:
            yield from (f"  {one.name}:", f"    A: {_json(one.a)}", f"    B: {_json(one.b)}")
    if len(differences) > len(listed):
        yield f"  and {len(differences) - len(listed):,} more; --full shows them all"


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
