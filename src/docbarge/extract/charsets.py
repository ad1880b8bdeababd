"""From bytes to text."""

from charset_normalizer import from_bytes


def decode(content: bytes, claimed: str = "") -> str:
    """`claimed` is the charset that a mail or a meta tag names. It may be wrong."""
    best = from_bytes(content).best()
    return content.decode("utf-8", "replace") if best is None else str(best)
