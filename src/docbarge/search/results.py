"""What a search returns, which is one page of hits with their counts, and what a question returns."""

from dataclasses import dataclass, field

from docbarge.query.words import Span


@dataclass(frozen=True)
class FieldMatch:
    """A match outside the text, such as in the title, the path or the author."""

    text: str  # the field's value, or a passage of a long one
    highlights: list[Span]


@dataclass(frozen=True)
class Hit:
    id: str
    score: float
    path: str
    title: str
    status: str | None
    type: str | None
    date: str | None
    page: int | None  # the page of the snippet's first match
    match: int | None  # that match's number, from 1, in the document or in its section
    snippet: str
    highlights: list[Span]  # start and end in the snippet
    page_name: str | None = None  # if the page is a sheet
    section: int | None = None  # the snippet's section, if the text is long enough to have several
    index: str = ""
    matched: dict[str, FieldMatch] = field(default_factory=dict)  # by the name of the field
    copies: int = 0  # with `unique`, the number of other files that are identical to this one
    content_id: str | None = None  # with `unique`, the checksum of the identical files
    sender: str | None = None  # as the mail names them; an attachment has its mail's sender and recipients
    recipients: list[str] = field(default_factory=list)  # from `to`, `cc` and `bcc`, in that order
    language: str | None = None  # an ISO 639 code
    fields: dict[str, str | list[str]] = field(default_factory=dict)  # the user's own


@dataclass(frozen=True)
class FacetCounts:
    by_value: dict[str, int]
    others: int  # documents whose values did not fit in `by_value`


@dataclass(frozen=True)
class FolderCounts(FacetCounts):
    """Its values are the folders directly in `parent`."""

    parent: str  # the folder filter, or else the deepest folder that contains every archive
    in_parent: int  # the hits that lie in none of its subfolders


@dataclass(frozen=True)
class Results:
    query: str
    index: str
    total: int  # identical files all count
    hits: list[Hit]
    notices: list[str] = field(default_factory=list)  # about parts of the request that were not understood
    suggestion: str | None = None  # the first of `suggestions`
    offset: int = 0  # how many hits come before this page
    has_more: bool = False  # whether any come after it
    # Each facet counts the hits that pass the filters of the other facets.
    facets: dict[str, FacetCounts] = field(default_factory=dict)
    suggestions: list[str] = field(default_factory=list)  # if nothing was found: like queries that have hits


@dataclass(frozen=True)
class Passage:
    text: str
    path: str
    page: int | None  # None if the text has no pages
    score: float  # from 0 to 1, relative to the other passages for this question
    citation: str  # the path, with the page, slide or sheet
    id: str  # of the document
    title: str
    index: str
    type: str | None
    date: str | None
    page_name: str | None  # if the page is a sheet
    start: int  # where it starts in the document's text, in characters
    highlights: list[Span]  # the question's words in `text`


@dataclass(frozen=True)
class Answer:
    question: str
    index: str
    passages: list[Passage]  # the best first
    by_meaning: bool  # whether a model ranked them too
    notices: list[str]
