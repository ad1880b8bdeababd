"""The report of `compare`."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import TextIO

from docbarge.amounts import format_counts
from docbarge.cli.rankings import query_lines
from docbarge.search.compare import wording
from docbarge.search.compare.result import (
    Comparison,
    DefinitionDifference,
    DocumentComparison,
    DocumentDifference,
    SideSummary,
)

_DEFINITIONS_SHOWN = 10
_FIELDS_SHOWN = 3
_SCREEN = 24


def comparison_lines(result: Comparison, *, full: bool = False) -> list[str]:
    """The verdict comes first, and once more at the end if it has scrolled away."""
    verdict = [f"{wording.verdict(result)}: {wording.grounds(result)}", *result.notes]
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


def _index_line(label: str, index: SideSummary) -> str:
    return f"{label}: {index.name} on {index.server}, {wording.holdings(index)}"


def _document_lines(documents: DocumentComparison) -> Iterator[str]:
    groups = wording.groups(documents)
    counts = {"equal": documents.equal} | {group.name: group.count for group in groups}
    yield f"Documents: {format_counts(counts) or 'none'}"
    if documents.reflowed:
        yield f"  {wording.REFLOWED}: {documents.reflowed:,}"
    for group in groups:
        if group.listed:
            yield f"  {_with_remark(group.heading, group.remark)}:"
        for difference in group.listed:
            yield from (f"    {line}" for line in _difference_lines(difference))
        if group.unlisted:
            yield f"    and {group.unlisted:,} more; --list FILE names them all"


def _difference_lines(difference: DocumentDifference) -> Iterator[str]:
    yield _with_remark(difference.file, wording.remarks(difference))
    for field in difference.fields[:_FIELDS_SHOWN]:
        if difference.words and field.field == "text":
            yield f"  text: {wording.word_counts(difference.words)}"
            yield from (f"    {side}: {text}" for side, text in (("A", field.a), ("B", field.b)) if text)
            continue
        yield f"  {field.field}" + (f", at character {field.offset:,}:" if field.offset is not None else ":")
        for side, text in (("A", field.a), ("B", field.b)):
            yield f"    {side}: {wording.field_value(text)}"
    if rest := [field.field for field in difference.fields[_FIELDS_SHOWN:]]:
        yield f"  also: {', '.join(rest[:20])}" + ", …" * (len(rest) > 20)


def _with_remark(text: str, remark: str) -> str:
    return f"{text} ({remark})" if remark else text


def _definition_lines(title: str, differences: Sequence[DefinitionDifference], full: bool) -> Iterator[str]:
    yield f"{title}: {wording.definitions_summary(differences)}"
    ordered = wording.telling_first(differences)
    listed = ordered if full else ordered[:_DEFINITIONS_SHOWN]
    for one in listed:
        if one.a is None or one.b is None:
            yield f"  {one.name}: only in {'B' if one.a is None else 'A'}"
        else:
            yield f"  {one.name}:"
            yield from (f"    A: {wording.definition(one.a)}", f"    B: {wording.definition(one.b)}")
    if len(differences) > len(listed):
        yield f"  and {len(differences) - len(listed):,} more; --full shows them all"
