"""Answers a question with the best passages."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, zip_longest
from typing import TYPE_CHECKING, NamedTuple

from docbarge.amounts import counted
from docbarge.arguments import wrong_type
from docbarge.elastic.destination import DEFAULT_INDEX
from docbarge.elastic.server import Server
from docbarge.errors import UsageError
from docbarge.model.vectors import VectorModel
from docbarge.query.tree import Every, Term
from docbarge.search.ask.candidates import Counts, Finder, content_of
from docbarge.search.ask.fusion import Scored, ranked, without_repeats
from docbarge.search.ask.meaning_ranking import MeaningRanking
from docbarge.search.ask.question import Question, parse_question
from docbarge.search.ask.texts import Document, fetch_documents, fetch_sections, fitting
from docbarge.search.ask.word_ranking import WordRanking, marks_in
from docbarge.search.citations import citation
from docbarge.search.highlight.hits import page_at
from docbarge.search.request import DEFAULT_PASSAGES, MAX_PASSAGES, MAX_QUESTION, SearchRequest
from docbarge.search.results import Answer, Passage
from docbarge.search.scope import IndexNames, Scope, open_scope
from docbarge.search.translate.facets import filter_clauses
from docbarge.search.translate.long_texts import section_number
from docbarge.search.translate.prepared import clause_for, prepare
from docbarge.search.translate.word_clauses import EVERYTHING, Clause
from docbarge.text import LINE_BREAK

if TYPE_CHECKING:
    from docbarge.embedding.encoder import Encoder

_TEXTS = 40  # that the server is asked for, beyond the size of the answer
_TEXTS_IF_CROWDED = 400  # in a second try, if most of the passages repeat each other
_CHARACTERS = 3_000_000  # of those texts, which are fetched
_FURTHER_BLOCKS = 10  # that are cut into passages, beyond one for each text


def ask(
    server: Server,
    question: str,
    *,
    index: IndexNames = DEFAULT_INDEX,
    size: int = DEFAULT_PASSAGES,
    where: str = "",
    filters: Mapping[str, str] | None = None,
    as_user: str | None = None,
) -> Answer:
    """Returns the passages that best answer a question in plain words.

    Only the files count that match the query `where` and the `filters`, and that `as_user` could open.
    """
    narrowing = SearchRequest(where, filters=filters or {})
    return run_question(open_scope(server, index, as_user), question, narrowing, size)


def run_question(scope: Scope, question: str, where: SearchRequest, size: int) -> Answer:
    if not isinstance(question, str):
        raise wrong_type("question", "a string", question)
    if not question.strip():
        raise UsageError("the question is empty.")
    if type(size) is not int or not 1 <= size <= MAX_PASSAGES:
        raise UsageError(f"size must be a whole number from 1 to {MAX_PASSAGES}, not {size!r}.")
    search = prepare(scope, where)
    within = search.clause if where.query.strip() or where.filters else None
    return _answer(scope, question, within, size, list(search.notices))


def closest_passages(scope: Scope, request: SearchRequest, size: int) -> Answer | None:
    """Takes a query's plain words as a question. Its other parts, and the filters, still apply."""
    parts = scope.parse(request.query).query.parts
    words = [part for part in parts if isinstance(part, Term) and not (part.field or part.pattern)]
    if not words:
        return None
    clauses = list(filter_clauses(scope, request).values())
    if others := tuple(part for part in parts if part not in words):
        clauses.append(clause_for(scope, Every(others), EVERYTHING))
    question = " ".join(word.text for word in words)[:MAX_QUESTION]
    return _answer(scope, question, {"bool": {"filter": clauses}} if clauses else None, size, [])


def _answer(scope: Scope, text: str, within: Clause | None, size: int, notices: list[str]) -> Answer:
    question = parse_question(text, is_german=scope.is_german)
    encoders = dict(_encoders(set(scope.models.values()), question, notices))
    for count in (_TEXTS + size, _TEXTS_IF_CROWDED):
        found = _find(Finder(scope, within, count), question, encoders, size)
        best, repeats = without_repeats(ranked(found.words, found.meaning, count + _FURTHER_BLOCKS), size)
        if repeats < count / 2:
            break
    if waiting := found.counts.without_vectors:
        notices.append(
            f"Only the words of {counted(waiting, 'document')} were searched, for lack of vectors. "
            "`docbarge ingest --enrich meaning` adds them."
        )
    passages = [_passage(scope, question, one) for one in best]
    return Answer(question.text, scope.index_reader.name, passages, bool(found.meaning), notices)


class _Found(NamedTuple):
    counts: Counts
    words: WordRanking
    meaning: MeaningRanking


def _find(finder: Finder, question: Question, encoders: Mapping[VectorModel, "Encoder"], size: int) -> _Found:
    scope, vectors = finder.scope, {model: one.of_question(question.text) for model, one in encoders.items()}
    with ThreadPoolExecutor(1) as thread:
        searches = [thread.submit(finder.by_meaning, model, one.tolist()) for model, one in vectors.items()]
        counts = finder.counts(question.terms, scope.models)
        by_words = finder.by_words(counts)
    in_turns = chain.from_iterable(zip_longest(by_words, *(one.result() for one in searches)))
    hits = fitting(filter(None, in_turns), _CHARACTERS)
    documents = fetch_documents(scope, hits, with_vectors=bool(vectors))
    for hit in by_words:
        if document := documents.get(content_of(hit)):
            document.word_scores.setdefault(section_number(hit), hit["_score"])
    # A question that is too short to have a language is taken to be in that of its best text.
    if not question.language and by_words and (best := documents.get(content_of(by_words[0]))):
        language = str(best.fields.get("language", ""))
        vectors = {
            model: one for model, one in vectors.items() if not language or encoders[model].knows(language)
        }
    meaning = MeaningRanking(vectors, documents.values())
    found = [(documents[key], section_number(hit)) for hit in hits if (key := content_of(hit)) in documents]
    fetch_sections(scope, [*found, *((one, one.section_at(at)) for one, at in meaning.nearest(size))])
    words = WordRanking(counts, [section for one in documents.values() for section in one.sections.values()])
    return _Found(counts, words, meaning)


def _encoders(
    models: set[VectorModel], question: Question, notices: list[str]
) -> Iterator[tuple[VectorModel, "Encoder"]]:
    """Yields the models that can be had, and that know the question's language."""
    for model in models:
        from docbarge.embedding.models import NoModel, encoder_of

        try:
            encoder = encoder_of(model)
        except NoModel as error:
            notices.append(f"Only words were searched: {error}")
        else:
            if question.terms and (not question.language or encoder.knows(question.language)):
                yield model, encoder


def _passage(scope: Scope, question: Question, scored: Scored) -> Passage:
    document: Document = scored.section.document
    fields, start = document.fields, scored.section.start + scored.start
    page, page_name = page_at(fields, start)
    text, path = scored.text.replace(LINE_BREAK, "\n"), str(fields.get("path", ""))
    return Passage(
        text=text,
        path=path,
        page=page,
        score=round(scored.score, 4),
        citation=citation(path, fields.get("type"), page, page_name),
        id=document.id,
        title=str(fields.get("title", "")),
        index=scope.name_of(document.index),
        type=fields.get("type"),
        date=fields.get("date"),
        page_name=page_name,
        start=start,
        highlights=marks_in(text, question.terms),
    )
