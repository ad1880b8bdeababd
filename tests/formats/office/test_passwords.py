import io

import pytest
from msoffcrypto.format.ooxml import OOXMLFile

from docbarge.formats.api import Locked
from tests.formats.office import making
from tests.formats.office.making import read


def encrypted(data, password):
    file = io.BytesIO()
    OOXMLFile(io.BytesIO(data)).encrypt(password, file)
    return file.getvalue()


def never_asked():
    pytest.fail("the passwords were asked for")


@pytest.fixture(scope="module")
def locked(documents):
    return documents | {"locked.docx": encrypted(documents["full.docx"], "sesame")}


@pytest.mark.parametrize("suffix", ["docx", "doc", "xls"])
def test_a_locked_file_is_read_with_the_password_that_fits(locked, suffix):
    reading = read(locked[f"locked.{suffix}"], known_passwords=lambda: ["wrong", "sesame"])
    plain = read(locked[f"full.{suffix}"], known_passwords=never_asked)
    assert (reading.status, reading.pages, reading.text, reading.type) == (
        "ok",
        plain.pages,
        plain.text,
        plain.type,
    )


@pytest.mark.parametrize("suffix", ["docx", "doc", "xls", "odt"])
def test_a_file_is_locked_when_no_password_fits(locked, suffix):
    with pytest.raises(Locked):
        read(locked[f"locked.{suffix}"], known_passwords=lambda: ["wrong"])


def test_a_workbook_that_is_only_protected_against_changes_needs_no_password(documents):
    for data in (documents["protected.xls"], encrypted(documents["full.xlsx"], "VelvetSweatshop")):
        assert "cellone" in read(data, known_passwords=never_asked).pages[0]


def book_with(algorithm, name):
    encryption = (
        '<encryption xmlns="urn:oasis:names:tc:opendocument:xmlns:container">'
        f'<EncryptedData xmlns="http://www.w3.org/2001/04/xmlenc#">'
        f'<EncryptionMethod Algorithm="{algorithm}"/>'
        f'<CipherData><CipherReference URI="{name}"/></CipherData></EncryptedData></encryption>'
    )
    return making.epub(making.chapter("word"), encryption=encryption)


def test_a_book_under_drm_is_locked():
    with pytest.raises(Locked):
        read(book_with("http://www.w3.org/2001/04/xmlenc#aes128-cbc", "one.xhtml"))


def test_a_book_with_obscured_fonts_is_read():
    reading = read(book_with("http://www.idpf.org/2008/embedding", "font.otf"))
    assert (reading.status, reading.text) == ("ok", "word")
