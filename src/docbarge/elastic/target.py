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

VARIABLES = "DOCBARGE_ES"
OTHER_VARIABLES = "DOCBARGE_OTHER_ES"  # for the second cluster of a comparison

_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----.+?-----END CERTIFICATE-----", re.DOTALL)


@dataclass(frozen=True)
class Target:
    urls: tuple[str, ...]
    user: str = ""
    password: str = field(default="", repr=False)
    api_key: str = field(default="", repr=False)
    ca_pem: str = field(default="", repr=False)  # the certificates themselves, so that they can travel

    @classmethod
    def from_environment(
        cls, url: str, environment: Mapping[str, str] = os.environ, prefix: str = VARIABLES
    ) -> "Target":
        """`url` names one node, or several with commas. All else comes from the variables with `prefix`."""
        user, password, api_key, ca_file = (
            environment.get(f"{prefix}_{name}", "").rstrip("\r\n")
            for name in ("USER", "PASSWORD", "API_KEY", "CA_CERT")
        )
        if api_key and (not api_key.isascii() or not api_key.isprintable()):
            raise UsageError(f"{prefix}_API_KEY holds characters that no API key has. Copy it again.")
        if not api_key and bool(user) != bool(password):
            raise UsageError(f"{prefix}_USER and {prefix}_PASSWORD go together. Set both, or neither.")
        urls = tuple(_checked_url(node.strip(), prefix) for node in url.strip(", ").split(","))
        ca_pem = _read_certificates(ca_file, prefix) if ca_file else ""
        return cls(urls, user, password, api_key.strip(), ca_pem)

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


def _checked_url(url: str, prefix: str) -> str:
    if "@" in url:
        raise UsageError(
            "the Elasticsearch URL holds a user or password, which logs and other users could see. "
            f"Put them in {prefix}_USER and {prefix}_PASSWORD."
        )
    try:
        parts = parse_url(url)
    except LocationParseError:
        parts = None
    if not parts or parts.scheme not in ("http", "https") or not parts.host or parts.query or parts.fragment:
        raise UsageError(f"{url!r} is not an Elasticsearch URL. Write it like https://host:9200.")
    return parts.url.rstrip("/")


def _read_certificates(file: str, prefix: str) -> str:
    try:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(Path(file).expanduser())
    except ssl.SSLError:
        raise UsageError(f"{prefix}_CA_CERT: {file} holds no PEM certificate.") from None
    except OSError as error:
        raise UsageError(f"{prefix}_CA_CERT: cannot read {file}: {error.strerror}.") from None
    # Only certificates are kept: the file may hold a private key too.
    return "\n".join(_CERTIFICATE.findall(Path(file).expanduser().read_text("latin-1"))) + "\n"
