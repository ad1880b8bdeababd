from docbarge.compare.queries import queries_from
from docbarge.compare.result import Origin
from docbarge.query.syntax import parse


def drawn(texts, origin):
    return {query for query, source in queries_from(texts) if source is origin}


def test_common_words_rare_words_and_phrases_come_from_the_texts():
    texts = {f"The barge took grain down river to pier{n} in 2019" for n in range(20)}
    common = {"text:barge", "text:took", "text:grain", "text:down", "text:river"}
    assert drawn(texts, Origin.COMMON) == common
    assert [query[:9] for query in drawn(texts, Origin.RARE)] == ["text:pier"] * 5
    phrases = drawn(texts, Origin.PHRASE)
    assert phrases
    assert all(any(query[6:-1] in text.lower() for text in texts) for query in phrases)


def test_nothing_in_a_text_becomes_query_syntax():
    queries = queries_from({'“NOT” OR (a:b) -c "d \ud800'})
    assert len(queries) == 7
    for query, _ in queries:
        (term,) = parse(query, {"text": "text"}).query.parts
        assert term.field == "text"
