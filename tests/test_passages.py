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
    passages = Passages(text, starts, "message/rfc822" * is_mail)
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
    assert texts("Yes.\n> May we?\n> Today?\nDo.", type="message/rfc822") == [
        "Yes.",
        "> May we?  > Today?",
        "Do.",
    ]
    earlier = "From: Ida\nSent: Monday\nMay we?"
    assert texts(f"Yes.\n{earlier}", type="message/rfc822") == ["Yes.", flatten(earlier)]


def test_lines_that_differ_in_a_figure_and_the_rows_of_sheets_are_no_headers():
    invoices = [f"Invoice {7001 + n}\nFor {'rope ' * n}\nAmount due {n * n}" for n in range(1, 6)]
    assert texts(*invoices) == list(map(flatten, invoices))
    sheets = [f"Cost Amount\nRent {n}00\nInsurance 120" for n in range(1, 6)]
    assert texts(*sheets, type="application/vnd.ms-excel") == list(map(flatten, sheets))


def test_contents_and_indices_list_pages_and_a_table_of_prices_does_not():
    def lines(form, *numbers):
        return flatten("\n".join(map(form.format, numbers)))

    assert lists_pages(lines("Dues . . . . . . . {}", 3, 9, 12), 0)
    assert lists_pages(lines("2.1 Harbour dues {}", 3, 9, 9, 12, 15), 20)
    assert lists_pages(lines("dues, {}, 80", 31, 9, 12, 4, 7), 90)
    assert not lists_pages(lines("Rope {}", 31, 9, 12, 4, 7), 90)
    assert not lists_pages(lines("Ticket {}", 4, 6, 9, 12, 15), 8)
    assert not lists_pages("The ferry leaves at 9.  Wait... 3 may board.", 90)
