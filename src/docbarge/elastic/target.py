"""Where a cluster is, and how to prove who we are."""

import base64
import os
import re
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from urllib3.exceptions import LocationParseError
from urllib3.util import parse_url

from docbarge.errors import UsageError

_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----.+?-----END CERTIFICATE-----", re.DOTALL)


@dataclass(frozen=True)
class Target:
    urls: tuple[str, ...]
    user: str = ""
    password: str = field(default="", repr=False)
    api_key: str = field(default="", repr=False)
    ca_pem: str = field(default="", repr=False)  # the certificates themselves, so that they can travel

    @classmethod
    def from_environment(cls, url: str, environment: Mapping[str, str] = os.environ) -> "Target":
        """`url` names one node, or several with commas. All else comes from DOCBARGE_ES_*."""
        user, password, api_key, ca_file = (
            environment.get(f"DOCBARGE_ES_{name}", "").rstrip("\r\n")
            for name in ("USER", "PASSWORD", "API_KEY", "CA_CERT")
        )
        if api_key and (not api_key.isascii() or not api_key.isprintable()):
            raise UsageError("DOCBARGE_ES_API_KEY holds characters that no API key has. Copy it again.")
        if not api_key and bool(user) != bool(password):
            raise UsageError("DOCBARGE_ES_USER and DOCBARGE_ES_PASSWORD go together. Set both, or neither.")
        urls = tuple(_checked_url(node.strip()) for node in url.strip(", ").split(","))
        return cls(urls, user, password, api_key.strip(), _read_certificates(ca_file) if ca_file else "")

    @property
    def address(self) -> str:
        return ",".join(self.urls)

    @property
    def authorization(self) -> str:
        """The header's value. An API key wins over a password, and may be `id:key` or already encoded."""
        if self.api_key:
            return f"ApiKey {_base64(self.api_key) if ':' in self.api_key else self.api_key}"
        return f"Basic {_base64(f'{self.user}:{self.password}')}" if self.user else ""


def _base64(text: str) -> str:
    return base64.b64encode(os.fsencode(text)).decode()


def _checked_url(url: str) -> str:
    if "@" in url:
        raise UsageError(
            "the Elasticsearch URL holds a user or password, which logs and other users could see. "
            "Put them in DOCBARGE_ES_USER and DOCBARGE_ES_PASSWORD."
        )
    try:
        parts = parse_url(url)
    except LocationParseError:
        parts = None
    if not parts or parts.scheme not in ("http", "https") or not parts.host or parts.query or parts.fragment:
        raise UsageError(f"{url!r} is not an Elasticsearch URL. Write it like https://host:9200.")
    return parts.url.rstrip("/")


def _read_certificates(file: str) -> str:
    try:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(Path(file).expanduser())
    except ssl.SSLError:
        raise UsageError(f"DOCBARGE_ES_CA_CERT: {file} holds no PEM certificate.") from None
    except OSError as error:
        raise UsageError(f"DOCBARGE_ES_CA_CERT: cannot read {file}: {error.strerror}.") from None
    # Only certificates are kept: the file may hold a private key too.
    return "\n".join(_CERTIFICATE.findall(Path(file).expanduser().read_text("latin-1"))) + "\n"
