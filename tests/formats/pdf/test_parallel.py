"""A long PDF on several cores."""

import os

import pytest

from docbarge.formats.api import Context
from docbarge.formats.pdf import document, parallel
from docbarge.formats.pdf.parallel import SharedPages
from docbarge.formats.pdf.pdfium import document as pdfium
from docbarge.formats.pdf.read import read_pdf
from tests.making import write_pdf

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.mark.parametrize("is_large", [False, True])
def test_the_reading_is_the_same_on_any_number_of_cores(tmp_path, monkeypatch, is_large):
    monkeypatch.setattr(parallel, "_STRETCH", 40)
    if is_large:
        for module in (document, pdfium):
            monkeypatch.setattr(module, "MAX_IN_MEMORY", 0)
    pages = [f"page {number}" * (number % 50 > 0) for number in range(301)]
    with write_pdf(tmp_path / "a.pdf", *pages).open("rb") as file:
        one, three = (read_pdf(file, Context("", cores=lambda n=cores: n)) for cores in (1, 3))
    assert one == three
    assert one.pages == pages


def test_cores_that_come_free_are_used():
    cores = 1
    pages = SharedPages(lambda index: os.getpid(), 200, Context("", cores=lambda: cores))
    assert {pages.page(index) for index in range(50)} == {os.getpid()}
    cores = 3
    assert len({pages.page(index) for index in range(50, 200)}) == 3


def test_the_pages_of_a_helper_that_dies_are_read_all_the_same():
    worker = os.getpid()
    pages = SharedPages(
        lambda index: index if os.getpid() == worker else os._exit(9), 99, Context("", cores=lambda: 2)
    )
    assert [pages.page(index) for index in range(99)] == list(range(99))
