"""A cluster's address and credentials, and reading them from environment variables."""

import base64
import os
import re
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from elastic_transport.client_utils import parse_cloud_id
from urllib3.exceptions import LocationParseError
from urllib3.util import parse_url

from docbarge.errors import UsageError

VARIABLES = "DOCBARGE_ES"
OTHER_VARIABLES = "DOCBARGE_OTHER_ES"  # for the second cluster of a comparison

_CLOUD_ID = re.compile(r"[^:/]*:[A-Za-z0-9+/]{20,}=*")
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----.+?-----END CERTIFICATE-----", re.DOTALL)


@dataclass(frozen=True)
class Target:
    """Everything needed to connect to a cluster: URLs, credentials, trusted certificates and proxy."""

    urls: tuple[str, ...]
    user: str = ""
    password: str = field(default="", repr=False)
    api_key: str = field(default="", repr=False)
    ca_pem: str = field(default="", repr=False)  # the certificates, not a path, so that jobs can be sent them
    fingerprint: str = ""  # SHA-256 of a certificate to trust, in lower-case hex
    proxy: str = field(default="", repr=False)  # its URL, which may hold a password
    aws_region: str = ""  # if it is set, requests are signed for Amazon OpenSearch Service
    aws_keys: tuple[str, ...] = field(default=(), repr=False)  # for a job's tasks; else AWS's usual sources

    @classmethod
    def from_environment(
        cls, url: str, environment: Mapping[str, str] = os.environ, prefix: str = VARIABLES
    ) -> "Target":
        """Builds a target from `url` and the environment variables that start with `prefix`.

        `url` is one node's URL, several separated by commas, or a Cloud ID.
        """
        user, password, api_key, ca_file, fingerprint, proxy, region = (
            environment.get(f"{prefix}_{name}", "").rstrip("\r\n")
            for name in ("USER", "PASSWORD", "API_KEY", "CA_CERT", "FINGERPRINT", "PROXY", "AWS_REGION")
        )
        if api_key and (not api_key.isascii() or not api_key.isprintable()):
            raise UsageError(f"{prefix}_API_KEY holds characters that no API key has. Copy it again.")
        if not api_key and bool(user) != bool(password):
            raise UsageError(f"{prefix}_USER and {prefix}_PASSWORD go together. Set both, or neither.")
        urls = tuple(_checked_url(node.strip(), prefix) for node in url.strip(", ").split(","))
        ca_pem = _read_certificates(ca_file, prefix) if ca_file else ""
        fingerprint = re.sub(r"[\s:]", "", fingerprint.rpartition("=")[2]).lower()  # openssl prints a label
        if fingerprint and not re.fullmatch("[0-9a-f]{64}", fingerprint):
            raise UsageError(f"{prefix}_FINGERPRINT is not a SHA-256 fingerprint, which has 64 hex digits.")
        if fingerprint and (ca_pem or not all(url.startswith("https:") for url in urls)):
            raise UsageError(f"{prefix}_FINGERPRINT needs an https:// URL, and no {prefix}_CA_CERT.")
        if (proxy := proxy.strip()) and not _is_url(proxy, ["http"]):
            raise UsageError(f"{prefix}_PROXY is not a proxy's URL. Write it like http://host:3128.")
        if (region := region.strip()) and (user or api_key):
            raise UsageError(f"{prefix}_AWS_REGION signs in with AWS credentials. Unset the user or API key.")
        return cls(urls, user, password, api_key.strip(), ca_pem, fingerprint, proxy, region)

    @property
    def address(self) -> str:
        return ",".join(self.urls)

    @property
    def authorization(self) -> str:
        """The value of the Authorization header.

        An API key takes precedence over a password, and may be `id:key` or already encoded.
        """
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
    if _CLOUD_ID.fullmatch(url):
        return _cloud_url(url)
    if not _is_url(url, ["http", "https"]):
        raise UsageError(f"{url!r} is not an Elasticsearch URL. Write it like https://host:9200.")
    return parse_url(url).url.rstrip("/")


def _is_url(url: str, schemes: list[str]) -> bool:
    try:
        parts = parse_url(url)
    except LocationParseError:
        return False
    return parts.scheme in schemes and bool(parts.host) and not (parts.query or parts.fragment)


def _cloud_url(cloud_id: str) -> str:
    try:
        address = parse_cloud_id(cloud_id).es_address
    except ValueError:
        address = None
    if address is None:
        raise UsageError(f"{cloud_id!r} is neither an Elasticsearch URL nor a whole Cloud ID. Copy it again.")
    return f"https://{address[0]}:{address[1]}"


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
