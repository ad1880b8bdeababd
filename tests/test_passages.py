from hypothesis import given
from hypothesis import strategies as st

from docbarge.model.passages import Passages, lists_pages
from docbarge.model.records import join_pages
from docbarge.text import flatten

PIECES = ["word ", "End. ", "End.\n", "\n", "港口。", "x" * 700, "слово " * 150, "> said\n", "12\n"]
PAGES = st.lists(
    st.lists(st.sampled_from(PIECES), max_size=40).map("".join).map(flatten), min_size=1, max_size=2
)


def texts(*pages, **options):
    text, starts = join_pages(list(map(flatten, pages)))
    return [text[start:end] for start, end in Passages(text, starts if pages[1:] else (), **options)]


@given(PAGES, st.booleans())
def test_passages_and_their_parts_are_short_and_lose_nothing(pages, is_mail):
    text, starts = join_pages(pages)
    passages = Passages(text, starts, is_mail=is_mail)
    spans = list(passages)
    parts = [part for span in spans for part in passages.parts_of(span)]
    for some, most in ((spans, 1400), (parts, 470)):
        assert "".join(text[start:end] for start, end in some).replace(" ", "") == text.replace(" ", "")
        assert all(0 < end - start <= most for start, end in some)
    assert not any(start < page < end for start, end in spans for page in starts)


def test_a_cut_falls_after_a_sentence():
    assert all(one.endswith("tide.") for one in texts("The ferry leaves with the morning tide. " * 100))


def test_running_lines_are_left_out_but_for_the_first():
    bodies = ["Ferries leave.", "Cranes lift.", "Pilots board.", "Tugs pull."]
    pages = [f"Harbour Handbook {n}\n{body}\nPage {n} of 4" for n, body in enumerate(bodies, 1)]
    assert texts(*pages) == ["Harbour Handbook 1  Ferries leave.  Page 1 of 4", *bodies[1:]]


def test_a_mails_quoted_text_is_a_passage_of_its_own():
    assert texts("Yes.\n> May we?\n> Today?\nDo.", is_mail=True) == ["Yes.", "> May we?  > Today?", "Do."]
    earlier = "From: Ida\nSent: Monday\nMay we?"
    assert texts(f"Yes.\n{earlier}", is_mail=True) == ["Yes.", flatten(earlier)]


def test_contents_and_indices_list_pages_and_a_table_of_prices_does_not():
    def lines(form, *numbers):
        return flatten("\n".join(map(form.format, numbers)))

    assert lists_pages(lines("Dues . . . . . . . {}", 3, 9, 12))
    assert lists_pages(lines("2.1 Harbour dues {}", 3, 9, 9, 12))
    assert lists_pages(lines("dues, {}, 80", 31, 9, 12, 4))
    assert not lists_pages(lines("Rope {}", 31, 9, 12, 4))
    assert not lists_pages("The ferry leaves at 9.  Wait... 3 may board.")
