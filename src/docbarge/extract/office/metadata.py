"""From Tika's metadata to a reading's."""

from dataclasses import replace

from docbarge.extract.metadata import all_of, first_of, iso_date, raw_meta, split_keywords, usable_title
from docbarge.extract.office.tika import Metadata
from docbarge.extract.reading import Reading

# About the parse and the scratch copy, not about the document.
_BOOKKEEPING = ("X-TIKA:", "Content-Type", "Content-Length", "resourceName")


def with_metadata(reading: Reading, metadata: Metadata) -> Reading:
    meta = raw_meta(
        (key, value)
        for key in sorted(metadata)
        if not key.startswith(_BOOKKEEPING)
        for value in metadata[key]
    )
    return replace(
        reading,
        title=usable_title(first_of(meta, "dc:title")),
        author=first_of(meta, "dc:creator"),
        description=first_of(meta, "dc:description", "w:comments"),
        # Tika puts both the subject and the keywords under `dc:subject`.
        keywords=split_keywords(all_of(meta, "meta:keyword", "dc:subject")),
        created=iso_date(first_of(meta, "dcterms:created")),
        meta=meta,
    )
