"""Comparing all documents, key by key."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby

from docbarge.elastic.sources import Source
from docbarge.records import Status
from docbarge.report import Reporter
from docbarge.search.compare.catalogue import Catalogue, CatalogueEntry
from docbarge.search.compare.content import Change, compare_content
from docbarge.search.compare.fetch import fetch
from docbarge.search.compare.findings import Mismatches
from docbarge.search.compare.result import DocumentComparison, DocumentDifference, Key, MismatchKind


def compare_documents(
    catalogue: Catalogue, key: Key, findings: Mismatches, shown: int, reporter: Reporter
) -> DocumentComparison:
    equal = reflowed = uneven = 0
    entries, total = catalogue.shuffled(), sum(side.summary.documents for side in catalogue.sides)
    with reporter.step("Comparing", "documents", total) as progress:
        for _, documents in groupby(fetch(catalogue.sides, entries), lambda found: found[0].key):
            group = _Group.of(documents, key)
            in_a, in_b = group.copies
            uneven += in_a != in_b
            if max(in_a, in_b) > 1:
                findings.add(group.difference(MismatchKind.REPEATED))
            if not (in_a and in_b):
                findings.add(group.difference(MismatchKind.ONLY_A if in_a else MismatchKind.ONLY_B))
            elif (change := group.change(key)).fields:
                findings.add(group.difference(MismatchKind.CHANGED, change))
            else:
                equal, reflowed = equal + 1, reflowed + change.reflowed
            progress.advance(in_a + in_b)
    counts = findings.counts
    return DocumentComparison(
        same=not (uneven or counts[MismatchKind.CHANGED]),
        equal=equal,
        reflowed=reflowed,
        only_a=counts[MismatchKind.ONLY_A],
        only_b=counts[MismatchKind.ONLY_B],
        changed=counts[MismatchKind.CHANGED],
        repeated=counts[MismatchKind.REPEATED],
        changed_fields=dict(sorted(findings.fields.items(), key=lambda item: (-item[1], item[0]))),
        differences=tuple(findings.listed(shown)),
    )


@dataclass
class _Group:
    """The documents that have one key: as a rule, one on each side."""

    key: str = ""
    file: str = ""
    copies: list[int] = field(default_factory=lambda: [0, 0])
    versions: tuple[list[Source], list[Source]] = field(default_factory=lambda: ([], []))

    @classmethod
    def of(cls, documents: Iterable[tuple[CatalogueEntry, Source]], key: Key) -> "_Group":
        group = cls()
        for entry, source in documents:
            group.key, group.file = entry.key, group.file or entry.file
            group.copies[entry.side] += 1
            if not _is_among(source, group.versions[entry.side], key):
                group.versions[entry.side].append(source)
        return group

    def change(self, key: Key) -> Change:
        """Every version needs its equal on the other side."""
        in_a, in_b = self.versions
        if len(in_a) > 1 or len(in_b) > 1:
            in_a, in_b = (
                [one for one in in_a if not _is_among(one, in_b, key)],
                [one for one in in_b if not _is_among(one, in_a, key)],
            )
            if not (in_a or in_b):
                return Change()
        return compare_content((in_a or self.versions[0])[0], (in_b or self.versions[1])[0], key)

    def difference(self, kind: MismatchKind, change: Change | None = None) -> DocumentDifference:
        change = change or Change()
        statuses = (source.get("status") for source in self.versions[1] + self.versions[0])
        status = next((one for one in statuses if one in list(Status) and one != Status.OK), None)
        in_a, in_b = self.copies
        return DocumentDifference(kind, self.key, self.file, in_a, in_b, status, change.fields, change.words)


def _is_among(source: Source, others: list[Source], key: Key) -> bool:
    return any(not compare_content(source, other, key).fields for other in others)
