"""A page's title and meta tags."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from selectolax.lexbor import LexborHTMLParser

from docbarge.extract.metadata import all_of, first_of, iso_date, raw_meta, split_keywords, usable_title
from docbarge.extract.reading import Reading
from docbarge.text import one_line

_PREFIX = "metatag."
_NAMING = ("name", "property", "http-equiv", "itemprop")
_TITLE = ("og:title", "dc.title", "dcterms.title", "citation_title", "title")
_AUTHOR = ("author", "dc.creator", "dcterms.creator", "citation_author", "article:author", "creator")
_DESCRIPTION = (
    "description",
    "og:description",
    "dc.description",
    "dcterms.description",
    "twitter:description",
)
_KEYWORDS = ("keywords", "news_keywords", "article:tag", "dc.subject", "dcterms.subject", "citation_keywords")
_CREATED = (
    *(
        "dcterms.created",
        "dc.date.created",
        "created",
        "datecreated",
        "article:published_time",
        "datepublished",
    ),
    *("dcterms.issued", "dc.date.issued", "citation_publication_date", "citation_date", "dcterms.date"),
    *("dc.date", "date", "pubdate"),
)


def with_metatags(reading: Reading, page: LexborHTMLParser, wanted: Sequence[str]) -> Reading:
    """`wanted` narrows the raw values. The typed fields come from all tags."""
    tags = raw_meta(_tags(page))
    names = {name.removeprefix(_PREFIX) for name in wanted}
    # A drawing's title is only a tooltip.
    titles = [one_line(node.text()) for node in page.css("title:not(svg *)")] + all_of(tags, *_TITLE)
    dates = (_date(value) for key in _CREATED for value in all_of(tags, key))
    return replace(
        reading,
        title=next(filter(None, map(usable_title, titles)), ""),
        author="; ".join(all_of(tags, *_AUTHOR)),
        description=first_of(tags, *_DESCRIPTION),
        keywords=split_keywords(all_of(tags, *_KEYWORDS)),
        created=next(filter(None, dates), ""),
        meta={_PREFIX + name: value for name, value in tags.items() if not names or name in names},
    )


def _tags(page: LexborHTMLParser) -> Iterator[tuple[str, str]]:
    for node in page.tags("meta"):
        attributes = node.attributes
        for naming in _NAMING:
            if name := attributes.get(naming):
                yield name, attributes.get("content") or attributes.get("value") or ""


def _date(value: str) -> str:
    if date := iso_date(value.replace("/", "-")):
        return date
    from email.utils import parsedate_to_datetime  # slow to load, and seldom needed

    # Only the form with a weekday: the parser would guess at the order of day and month in others.
    with suppress(ValueError, OverflowError):
        return iso_date(parsedate_to_datetime(value)) if value[:3].isalpha() else ""
    return ""
