"""S/MIME's wrapping. It holds either ciphertext, or a signed message that anyone may read."""

from collections.abc import Iterator

_SIGNED_DATA = bytes.fromhex("06092a864886f70d010702")
_DATA = bytes.fromhex("06092a864886f70d010701")
_OCTETS, _CONSTRUCTED, _CONTENT, _NO_LENGTH = 0x04, 0x20, 0xA0, 0x80


def signed_content(wrapped: bytes) -> bytes | None:
    """Nothing if it is not merely signed. The signature is not checked."""
    if _SIGNED_DATA not in wrapped[:32]:
        return None
    start = wrapped.find(_DATA) + len(_DATA)
    if start < len(_DATA) or wrapped[start : start + 1] != bytes([_CONTENT]):
        return b""
    return b"".join(_octets(wrapped, start))


def _octets(wrapped: bytes, position: int) -> Iterator[bytes]:
    """The content is one ASN.1 string, or a run of them inside another."""
    while position + 2 <= len(wrapped):
        tag, size = wrapped[position : position + 2]
        position += 2
        if size >= _NO_LENGTH:
            digits = wrapped[position : position + size - _NO_LENGTH]
            size, position = int.from_bytes(digits), position + len(digits)
        if tag == _OCTETS:
            yield wrapped[position : position + size]
            position += size
        elif tag not in (_CONTENT, _OCTETS | _CONSTRUCTED):
            return
