"""Signed files."""

import io
from base64 import b64encode, encodebytes

import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.serialization import Encoding, load_pem_private_key, pkcs7

from docbarge.formats.detect.content import type_of
from docbarge.formats.registry import Format, format_of
from docbarge.formats.signed import read_signed
from tests.formats.opening import noise, opened

ISSUED = trustme.CA(key_type=trustme.KeyType.RSA).issue_cert("example.org", key_type=trustme.KeyType.RSA)
CERTIFICATE = x509.load_pem_x509_certificate(ISSUED.cert_chain_pems[0].bytes())
KEY = load_pem_private_key(ISSUED.private_key_pem.bytes(), None)


def signed(content, *options, encoding=Encoding.DER):
    builder = pkcs7.PKCS7SignatureBuilder().set_data(content).add_signer(CERTIFICATE, KEY, hashes.SHA256())
    return builder.sign(encoding, [pkcs7.PKCS7Options.Binary, *options])


def read(content, name="invoice.pdf.P7M"):
    assert format_of(type_of(io.BytesIO(content), name)) is Format.SIGNED
    return opened(read_signed, content, name=name)


@pytest.mark.parametrize("size", [10, 1000, 100_000])
@pytest.mark.parametrize(
    "sign",
    [
        signed,
        lambda content: signed(content, encoding=Encoding.PEM),
        lambda content: b64encode(signed(content)),
        lambda content: encodebytes(signed(content)),
    ],
    ids=["binary", "PEM", "base64", "lines"],
)
def test_the_signed_document_is_a_member(sign, size):
    content = b"%PDF-1.4\n" + noise(size)
    result = read(sign(content))
    assert (result.reading.status, result.files) == ("ok", {"invoice.pdf": content})


def test_a_file_that_was_signed_twice_gives_the_inner_signed_file():
    inner = signed(b"words")
    assert read(signed(inner), "a.txt.p7m.p7m").files == {"a.txt.p7m": inner}


def test_a_file_that_is_cut_short_says_so():
    result = read(signed(noise(5000))[:2000])
    assert (result.reading.status, result.contents[0][:1900]) == ("partial", noise(5000)[:1900])
    assert read(signed(b"words")[:30]).reading.status == "failed"


def test_a_signature_for_another_file_is_no_document():
    result = read(signed(b"words", pkcs7.PKCS7Options.DetachedSignature), "a.p7s")
    assert (result.reading.status, result.names) == ("unsupported", [])


def test_signed_data_that_is_no_file_is_no_document():
    data, timestamp = bytes.fromhex("2a864886f70d010701"), bytes.fromhex("2a864886f70d010904")
    assert read(signed(b"words").replace(data, timestamp, 1), "driver.cat").reading.status == "unsupported"


def test_an_encrypted_file_is_named_as_such():
    builder = pkcs7.PKCS7EnvelopeBuilder().set_data(b"words").add_recipient(CERTIFICATE)
    for encoding in (Encoding.DER, Encoding.PEM):
        assert read(builder.encrypt(encoding, [])).reading.status == "encrypted"
