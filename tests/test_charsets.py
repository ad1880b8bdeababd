"""From bytes to text."""

import io

import pytest

from docbarge.charsets import decode, decode_blocks

WESTERN = ["café", "Größe", "não", "5 °C", "£10", "“I’m here” – cœur", "ÄÖÜ äöü ß", "élément de menu " * 30]
JAPANESE = ["東京", "テスト", "日本語のテキスト", "会議の議事録を送ります。\n" * 300]
RUSSIAN = "Сегодня в порту ожидается высокая вода, и все суда остаются у причала."


@pytest.mark.parametrize("claimed", ["", "us-ascii", "iso-8859-1", "utf-8", "utf-16", "no such\0charset"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "legacy"])
def test_common_charsets_give_the_same_text_whatever_is_claimed(encoding, claimed):
    for texts, legacy in ((WESTERN, "cp1252"), (JAPANESE, "shift_jis")):
        # Without a mark, UTF-16 cannot be told from a few letters, nor from a line with no ASCII.
        for text in [f"Subject: {text}" for text in texts] if encoding.endswith(("-le", "-be")) else texts:
            assert decode(f"{text}\n".encode(encoding.replace("legacy", legacy)), claimed) == f"{text}\n"


@pytest.mark.parametrize(
    ("text", "claimed", "encoding"),
    [
        ("Łódź", "ISO-8859-2", "iso8859_2"),
        ("да", "koi8-r", "koi8_r"),
        ("①表", "Shift_JIS", "cp932"),
        ("café", "utf-7", "utf_7"),
        ("日本語", "", "iso2022_jp"),
        (RUSSIAN, "", "cp1251"),
        (RUSSIAN, "windows-1251", "utf-8"),
    ],
)
def test_other_charsets_are_told_by_a_claim_or_by_enough_text(text, claimed, encoding):
    assert decode(text.encode(encoding), claimed) == text


@pytest.mark.parametrize(
    ("word", "encoding"), [("この会議室は予約されていません。", "cp932"), ("élément", "cp1252")]
)
def test_a_few_words_among_much_markup_decide(word, encoding):
    text = "<p>plain</p>" * 900 + word + "<p>plain</p>" * 5000
    assert decode(text.encode(encoding)) == text


def test_a_missing_byte_costs_one_character():
    assert decode("café €".encode()[:-1]) == "café \ufffd"
    assert decode("café".encode("utf-16")[:-1]) == "caf\ufffd"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le"])
@pytest.mark.parametrize("before", [(1 << 20) - 1, 3 << 20])
def test_a_long_file_may_have_its_first_accent_anywhere(encoding, before):
    text = ("line\n" * before)[:before] + "été\n"
    assert "".join(decode_blocks(io.BytesIO(text.encode(encoding)))).replace("line\n", "") == text.replace(
        "line\n", ""
    )


@pytest.mark.parametrize(
    ("word", "encoding"), [("élément non trouvé", "cp1252"), ("日本語のテキスト", "cp932")]
)
def test_colour_codes_do_not_hide_the_charset_of_a_log(word, encoding):
    text = f"\x1b[31mError\x1b[0m {word}\n"
    assert decode(text.encode(encoding)) == text
