"""Each form of query, against a plain matcher over generated documents."""

import io
import random
import re
from fnmatch import fnmatchcase

import pytest

from docbarge.api import search
from docbarge.elastic.destination import Destination
from docbarge.elastic.schema import IndexLayout
from docbarge.errors import UsageError
from docbarge.pipeline.load import index_records
from docbarge.query.folding import fold, may_fold_further
from docbarge.search.translate import lookups
from tests.making import record_line

pytestmark = pytest.mark.conformance

ROUNDS = 12  # queries of each form


class Document:
    def __init__(self, chance, vocabulary):
        self.pages = [chance.choices(vocabulary, k=6) for _ in range(3)]
        self.words = [word for page in self.pages for word in page]
        self.day = f"{chance.randrange(2018, 2021)}-{chance.randrange(1, 13):02}-{chance.randrange(1, 29):02}"
        self.size, self.attachments = chance.randrange(3_000_000), chance.randrange(2)

    def line(self, number):
        texts = [" ".join(page).title() + "  " for page in self.pages]
        meta = {"page_starts": [len("".join(texts[:n])) for n in range(3)], "size": self.size}
        meta |= {"created": f"{self.day}T23:30:00-05:00"} | ({"attachments": 1} if self.attachments else {})
        return record_line(f"/x/{number}", "".join(texts), title="-", root="/x", name="-", **meta)


def edits(a, b):
    """The edit distance, where swapping two neighbours is one edit."""
    if not (a and b):
        return len(a + b)
    if a[0] == b[0]:
        return edits(a[1:], b[1:])
    swapped = [edits(a[2:], b[2:])] if a[:2] == b[1::-1] else []
    return 1 + min(edits(a[1:], b), edits(a, b[1:]), edits(a[1:], b[1:]), *swapped)


def each_word(fits):
    return lambda document: [at for at, word in enumerate(document.words) if fits(word)]


def pairs(first, second, is_near):
    """Gives the places of the words in all fitting pairs."""

    def places(document):
        words = document.words
        found = ((i, j) for i, a in enumerate(words) for j, b in enumerate(words) if first(a) and second(b))
        return [at for i, j in found if i != j and is_near(j - i) for at in (i, j)]

    return places


def letters(word):
    return word.rstrip("0123456789")


def forms(chance, words):
    """Yields queries, each with a function that gives the places of its matches in a document."""
    a, b = chance.sample(words, 2)
    n, digit = chance.randrange(1, 7), chance.randrange(10)
    for wildcard in (f"{a[:3]}*", f"{a[:2]}?{a[3:]}", f"*{a[-3:]}", f"{a[0]}*{a[-2:]}"):
        yield (
            wildcard.title(),
            each_word(lambda word, wildcard=wildcard: fnmatchcase(letters(word), wildcard)),
        )
    yield "inv??", each_word(lambda word: fnmatchcase(word, "inv??"))
    yield f"in*{digit}", each_word(lambda word: fnmatchcase(word, f"in*{digit}"))
    yield f"{a}~{1 + n % 2}", each_word(lambda word: edits(letters(word), a) <= 1 + n % 2)
    for expression in (
        f"inv[0-{digit}]+",
        rf"(inv|po)\d{{{1 + n % 3}}}",
        f"({a}|{b[:2]}[a-z]+)",
        rf"po\w*{digit}",
    ):
        yield f"/{expression}/", each_word(re.compile(expression).fullmatch)
    yield f'"{a} {b}"~{n}', pairs(a.__eq__, b.__eq__, lambda step: abs(step - 1) <= n)
    yield f"{a} w/{n} {b}", pairs(a.__eq__, b.__eq__, lambda step: abs(step) <= n)
    yield f"{a} pre/{n} {b}", pairs(a.__eq__, b.__eq__, lambda step: 0 < step <= n)
    yield (
        f"{a[:3]}* w/{n} ({b} OR {b[0]}?{b[2:]} OR {b}~1)",
        pairs(
            lambda word: word.startswith(a[:3]), lambda word: edits(word, b) <= 1, lambda step: abs(step) <= n
        ),
    )


@pytest.fixture
def library(server):
    chance = random.Random(1)
    words = sorted({"".join(chance.choices("abert", k=chance.randrange(4, 7))) for _ in range(90)})
    codes = [
        f"{chance.choice(['inv', 'po'])}{chance.randrange(10 ** chance.randrange(1, 4))}" for _ in range(25)
    ]
    documents = {f"/x/{number}": Document(chance, words + codes) for number in range(1000, 1080)}
    index_records(io.BytesIO(b"".join(one.line(path[3:]) for path, one in documents.items())), "forms")
    return words, documents


@pytest.mark.matrix
def test_each_form_finds_and_marks_what_a_plain_matcher_does(server, library):
    (words, documents), chance, with_hits = library, random.Random(2), set()
    for _ in range(ROUNDS):
        for form, (query, places) in enumerate(forms(chance, words)):
            results = search(server, query, index="forms", size=100)
            expected = {path: places(document) for path, document in documents.items() if places(document)}
            assert {hit.path for hit in results.hits} == set(expected), query
            assert not (expected and results.notices), query
            for hit in results.hits:
                with_hits.add(form)
                (start, _), found = hit.highlights[0], expected[hit.path]
                marked = re.match(r"\w+", hit.snippet[start:])[0].lower()
                assert (marked, hit.page) in {(documents[hit.path].words[at], 1 + at // 6) for at in found}, (
                    query
                )
    assert len(with_hits) == form + 1


def test_ranges_and_negated_patterns_agree_with_it(server, library):
    (_, documents), chance = library, random.Random(3)
    for _ in range(ROUNDS):
        first, last = sorted(one.day for one in chance.sample(list(documents.values()), 2))
        size = chance.randrange(1, 30) / 10
        expected = {
            f"date:[{first} TO {last}]": lambda one, first=first, last=last: first <= one.day <= last,
            f"created:{{{first[:7]} TO *]": lambda one, first=first: one.day[:7] > first[:7],
            f"size:>{size}MB": lambda one, size=size: one.size > size * 1e6,
            f"has:attachment date:..{last}": lambda one, last=last: one.attachments and one.day <= last,
            r"-/inv\d\d/ -has:attachment": lambda one: (
                not (one.attachments or any(re.fullmatch(r"inv\d\d", word) for word in one.words))
            ),
        }
        for query, fits in expected.items():
            found = {hit.path for hit in search(server, query, index="forms", size=100).hits}
            assert found == {path for path, one in documents.items() if fits(one)}, query


def test_no_pattern_drops_matches_however_many_words_fit(server, index):
    texts = {f"/x/{n}": f"petr{chr(0x430 + n % 30)}{chr(0x430 + n // 30)} inv{n}" for n in range(100, 400)}
    numbers = record_line("/x/all", " ".join(map(str, range(100_000))))
    index_records(io.BytesIO(b"".join(map(record_line, texts, texts.values())) + numbers), index)
    for query in ("petrov~2", "pet???", "/petr[а-я]+/", "/inv[0-9]+/"):
        assert search(server, query, index=index).total == 300, query


def test_a_pattern_that_must_read_too_much_is_refused_until_it_is_narrowed(server, library, monkeypatch):
    monkeypatch.setattr(lookups, "MAX_SCANNED", 30_000)
    with pytest.raises(UsageError, match="Add a word or a filter"):
        search(server, r"/inv\d+ \w+/", index="forms")
    assert search(server, r"/inv\d+ \w+/ date:2019", index="forms").total


@pytest.mark.parametrize(
    ("query", "marked"),
    [
        (r"/\d{3}-\d\d-\d{4}/", "078-05-1120"),
        ("/munchen[0-9]+/", "München12"),
        ("ida*@example.org", "Ida.Berg@example.org"),
        ("/paid.{1,9}sum/", "paid the  sum"),
        ("/who.*petrov|paid.*петров/", "paid the  sum to Петров"),
        ("合?书", "合同书"),
        ("ПЕТР?В", "Петров"),
        ("who paid?", "Who"),
    ],
)
def test_a_pattern_may_cover_punctuation_and_any_script(server, index, query, marked):
    text = "Who paid the  sum to Петров? 078-05-1120, München12 (Ida.Berg@example.org) 的合同书"
    other = "078 05 1120 munchen 12 1078-05-1120 paid in a long time a sum 合书"
    index_records(io.BytesIO(record_line("/a", text) + record_line("/b", other)), index)
    (hit,) = search(server, query, index=index).hits
    assert (hit.path, hit.snippet[slice(*hit.highlights[0])]) == ("/a", marked)


SPELLED = {
    "Hauptstraße": ["*straße", "*strasse", "Hauptstra?e", "/haupt[a-zß]+/", "/hauptstra.e/"],
    "Łukasz": ["Łuk?sz", "luk?sz"],
    "إبراهيم": ["إبراه?م", "ابراه?م"],
    "Łódź-2019": ["Łódź-20??", "Lodz-20??"],
    "Əliyev": ["Əli?ev", "ali?ev"],
    "Київ": ["Ки?в", "*иїв"],
    "ἀρχή": ["αρχη", "ἀρ?ή"],
    "ʌbc": ["ʌ?c"],
    "Michael": ["Micha?l", "*chael", "M?chael"],
    "key=value": ["key=val*ue"],
}


@pytest.mark.parametrize("language", ["none", "german"])
def test_a_pattern_finds_and_marks_letters_that_the_index_folds(server, index, language):
    line = record_line("/a", "Fuß cafe\u0301 " + " ".join(SPELLED))
    index_records(io.BytesIO(line), Destination(index, IndexLayout(language)))
    for word, queries in SPELLED.items():
        for query in queries:
            hits = search(server, query, index=index).hits
            assert [hit.snippet[slice(*span)] for hit in hits for span in hit.highlights] == [word], query


def test_patterns_are_folded_as_the_server_folds_words(server, index):
    index_records(io.BytesIO(record_line("/a")), index)
    blocks = [range(0xC0, 0x180), range(0x1CD, 0x1EE), range(0x386, 0x3CF), range(0x400, 0x6D4)]
    letters = [
        chr(code) for block in [*blocks, range(0x1EA0, 0x1EFA), range(0x1F00, 0x2000)] for code in block
    ]
    letters = [one for one in letters if one.isalpha() and fold(one) and not may_fold_further(fold(one))]
    body = {"field": "text", "text": " ".join(letters)}
    tokens = [one["token"] for one in server.request("POST", f"/{index}/_analyze", body)["tokens"]]
    assert dict(zip(letters, tokens, strict=True)) == {one: fold(one) for one in letters}


def test_a_wildcard_that_finds_nothing_names_the_pattern_that_crosses_punctuation(server, index):
    index_records(io.BytesIO(record_line("/a", "see report_2019final")), index)
    (notice,) = search(server, "report*final", index=index).notices
    assert search(server, notice.split()[-1].removesuffix("."), index=index).total == 1
