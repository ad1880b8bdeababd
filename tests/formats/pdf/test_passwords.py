import io
import unicodedata

import pytest

from docbarge.formats.api import SettingKey
from docbarge.formats.pdf.read import read_pdf
from docbarge.model.records import Status
from tests.formats.pdf.making import context_for, locked, pdf, read, show

# The blank page makes PDFium's document ask pdfminer, which must have the password too.
DOCUMENT = pdf(show("secret"), b"", objects={12: b"<</Type/Page/Parent 2 0 R>>"}, info=b"/Title(Wages)")


@pytest.mark.parametrize("algorithm", ["RC4-128", "AES-128", "AES-256"])
@pytest.mark.parametrize("password", ["sesame", "Größe", "пароль"])
def test_each_password_is_tried_however_it_is_spelled(engine, algorithm, password):
    given = ["wrong", "誤り\a", "\udce9", unicodedata.normalize("NFD", password)]
    reading = read(locked(DOCUMENT, password, algorithm), engine, known_passwords=lambda: given)
    assert (reading.status, reading.pages, reading.title) == (Status.OK, ["secret", ""], "Wages")


def test_a_euro_sign_is_tried_in_the_encoding_of_the_older_ciphers(engine):
    data = locked(DOCUMENT, "5\xa0", "RC4-128")
    assert read(data, engine, known_passwords=lambda: ["5€"]).status is Status.OK


def test_wrong_passwords_leave_it_encrypted(engine):
    reading = read(locked(DOCUMENT, "sesame"), engine, known_passwords=lambda: ["wrong", "ünfit"])
    assert (reading.status, reading.error) == (Status.ENCRYPTED, "needs a password")


@pytest.mark.parametrize(("password", "is_asked"), [("", False), ("sesame", True)])
def test_only_a_locked_file_depends_on_the_passwords(engine, password, is_asked):
    read_pdf(io.BytesIO(locked(DOCUMENT, password)), context := context_for(engine))
    assert (SettingKey.PASSWORDS in context.uses) is is_asked
