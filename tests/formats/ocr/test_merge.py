import pytest

from docbarge.formats.ocr.words import merge


@pytest.mark.parametrize(
    ("own", "recognised", "merged"),
    [
        ("", "one\ntwo", "one  two"),
        ("Café menu, 2019", "Cafe menu. 2019\n|", "Café menu, 2019"),
        ("COPY", "send a copy to us\nCOPY", "COPY  send a copy to us"),
        ("Page 7", "Annual report Page 7", "Page 7  Annual report"),
        ("left one  right two", "left right\none two\nchart", "left one  right two  chart"),
        ("年次  報告", "年次報告\n売上", "年次  報告  売上"),
    ],
)
def test_ocr_adds_only_what_the_text_lacks(own, recognised, merged):
    assert merge(own, recognised) == merged
