import pytest

from docbarge.search.syntax import Either, Every, Not, Term, parse

A, B, C = Term("a"), Term("b"), Term("c")


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("a b", [A, B]),
        ("a AND b", [A, B]),
        ("a b OR c", [A, Either((B, C))]),
        ("(a b) OR c", [Either((Every((A, B)), C))]),
        ("a -b NOT c", [A, Not(B), Not(C)]),
        ("a -(b OR c)", [A, Not(Every((Either((B, C)),)))]),
        ('"a b" “b c”', [Term("a b"), Term("b c")]),
        ('Title:a -title:"b c"', [Term("a", "title"), Not(Term("b c", "title"))]),
        ("meta.producer:TeX", [Term("TeX", "meta.producer")]),
        ("http://a/b 12:30 foo:", [Term("http://a/b"), Term("12:30"), Term("foo:")]),
        ("401(k) e-mail", [Term("401(k)"), Term("e-mail")]),
        ('a "b c', [A, Term("b c")]),
        ("OR a & - ) b OR", [A, B]),
        ("cafe\u0301", [Term("caf\u00e9")]),
        ("-title:(a OR b) c", [Not(Every((Either((Term("a", "title"), Term("b", "title"))),))), C]),
        ("AND", []),
        ('a* -title:b** "c*" *', [Term("a", None, True), Not(Term("b", "title", True)), Term("c*")]),
        (
            "NO93 8601 1117 947 a",
            [
                Either(
                    (Term("NO93 8601 1117 947"), Every(tuple(map(Term, ["NO93", "8601", "1117", "947"]))))
                ),
                A,
            ],
        ),
        ("FY19 2019 OR 2020", [Term("FY19"), Either((Term("2019"), Term("2020")))]),
    ],
)
def test_parsing(text, parts):
    assert parse(text, {"title", "meta"}) == Every(tuple(parts))
