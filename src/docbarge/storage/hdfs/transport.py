"""The HTTP transport for WebHDFS: authentication, trusted certificates and proxies."""

import getpass
import ipaddress
import os
import ssl
import tempfile
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlencode, urlsplit

import requests
from requests.adapters import HTTPAdapter

from docbarge.errors import UsageError
from docbarge.home import SANDBOX_HDFS_PASSWORD, data_folder
from docbarge.storage.hdfs.config import PASSWORD_FILE, read_config
from docbarge.storage.hdfs.faults import CA_VARIABLE, FaultKind, HdfsFault, origin

_SANDBOX_CHALLENGE = 'Basic realm="docbarge sandbox"'


@dataclass(frozen=True)
class HdfsIdentity:
    """The identity that a job's task uses for HDFS. Empty fields come from the machine's own environment."""

    user: str = ""
    token: str = field(default="", repr=False)  # a delegation token, in place of a Kerberos ticket
    ca_pem: bytes = field(default=b"", repr=False)

    @classmethod
    def own(cls, token: str) -> "HdfsIdentity":
        named = os.environ.get(CA_VARIABLE)
        return cls(_user(), token, Path(named).expanduser().read_bytes() if named else b"")


class Transport(HTTPAdapter):
    """Applies credentials, TLS and proxy settings to each request, including each hop of a redirect.

    Unlike a session, it is safe to share between threads.
    """

    def __init__(self, secured: bool, identity: HdfsIdentity) -> None:
        super().__init__(pool_connections=32)
        self.secured, self._identity = secured, identity
        self._ca_file = ""
        if identity.ca_pem:  # requests takes only a file
            self._ca = tempfile.NamedTemporaryFile(suffix=".pem", buffering=0)  # noqa: SIM115
            self._ca.write(identity.ca_pem)
            self._ca_file = self._ca.name
        self.answered: set[str] = set()
        self._passwords: dict[str, str] = {}  # the sandbox's, by the address that has asked for it

    @property
    def has_password(self) -> bool:
        return bool(self._passwords)

    def session(self) -> requests.Session:
        session = _Session()
        session.trust_env = False  # or requests would use a proxy for loopback, and a password from .netrc
        session.headers["Accept-Encoding"] = "identity"  # offsets count the file's own bytes
        for prefix in ("http://", "https://"):
            session.mount(prefix, self)
        return session

    def send(self, request: requests.PreparedRequest, *_: Any, **options: Any) -> requests.Response:
        url = request.url or ""
        parts = urlsplit(url)
        host = parts.hostname or ""
        options["proxies"] = {} if _is_loopback(host) else requests.utils.get_environ_proxies(url)
        options["verify"] = (self._ca_file or _trusted()) if parts.scheme == "https" else True
        signed, secured = request.copy(), self.secured
        # The URL of a namenode's redirect already identifies the user.
        if not any(pair.startswith(("delegation=", "user.name=")) for pair in parts.query.split("&")):
            if self._identity.token:
                signed.url = f"{url}&{urlencode({'delegation': self._identity.token})}"
            elif secured:
                signed.headers["Authorization"] = authorization(host)
            else:
                signed.url = f"{url}&{urlencode({'user.name': self._identity.user or _user()})}"
        reply = self._send_with_password(signed, options)
        self.answered.add(origin(url))
        if reply.status_code == 307 and "Location" in reply.headers:
            reply.headers["Location"] = _with_exact_path(reply.headers["Location"], parts.path)
        if (
            reply.status_code == 401
            and not secured
            and "Negotiate" in reply.headers.get("WWW-Authenticate", "")
        ):
            reply.close()
            self.secured = True
            raise HdfsFault(FaultKind.BUSY, f"{origin(url)} asks for Kerberos")
        return reply

    def _send_with_password(
        self, request: requests.PreparedRequest, options: dict[str, Any]
    ) -> requests.Response:
        """Sends a request, and again if the sandbox asks for its password. That changes at each start."""
        address = origin(request.url or "")
        if known := self._passwords.get(address):
            request.prepare_auth(("docbarge", known))
        reply = super().send(request, **options)
        is_asked = reply.status_code == 401 and reply.headers.get("WWW-Authenticate") == _SANDBOX_CHALLENGE
        if not (is_asked and _is_loopback(urlsplit(address).hostname or "")) or self._identity.token:
            return reply
        reply.close()
        self._passwords[address] = _sandbox_password()
        request.prepare_auth(("docbarge", self._passwords[address]))
        return super().send(request, **options)


def _with_exact_path(location: str, asked: str) -> str:
    """A namenode's redirect composes the accents of a name from macOS, and so names another file."""
    parts = urlsplit(location)
    is_same = unicodedata.normalize("NFC", unquote(asked)) == unicodedata.normalize(
        "NFC", unquote(parts.path)
    )
    return parts._replace(path=asked).geturl() if is_same and not unquote(asked).isascii() else location


def _sandbox_password() -> str:
    try:
        return Path(read_config().get(PASSWORD_FILE) or data_folder() / SANDBOX_HDFS_PASSWORD).read_text(
            "ascii"
        )
    except OSError:
        advice = 'If it is yours, run `eval "$(docbarge cluster env)"`.'
        raise HdfsFault(
            FaultKind.USAGE, "this HDFS is a sandbox, and its password cannot be read", advice
        ) from None


class _Session(requests.Session):
    def get_redirect_target(self, reply: requests.Response) -> str | None:
        """Follows only status 307, the only redirect that WebHDFS uses.

        Any other redirect leads to something like a login page, and turns a PUT into a GET.
        """
        return super().get_redirect_target(reply) if reply.status_code == 307 else None


def _user() -> str:
    try:
        return os.environ.get("HADOOP_USER_NAME") or getpass.getuser()
    except (KeyError, OSError):
        raise UsageError("this account has no name to give to HDFS. Set HADOOP_USER_NAME.") from None


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"


def _trusted() -> str | bool:
    named = os.environ.get(CA_VARIABLE)
    if not named:
        return ssl.get_default_verify_paths().cafile or True
    file = os.path.expanduser(named)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(file)
    except OSError:
        raise UsageError(f"{CA_VARIABLE} is {named}, which is not a readable PEM file. Name one.") from None
    return file


def authorization(host: str) -> str:
    """Returns the Kerberos Authorization header for one request.

    It is sent without waiting for a challenge, which would mean sending an upload's whole body twice.
    """
    try:
        from requests_kerberos import DISABLED, HTTPKerberosAuth
        from requests_kerberos.exceptions import KerberosExchangeError
    except ImportError:
        advice = "Install the extra with `pip install 'docbarge[kerberos]'`."
        raise HdfsFault(FaultKind.USAGE, "this HDFS needs Kerberos", advice) from None
    try:
        return str(HTTPKerberosAuth(DISABLED).generate_request_header(None, host, is_preemptive=True))
    except KerberosExchangeError as error:
        why = str(error).rpartition("): ")[2].partition(", Context:")[0]
    if "Cannot contact any KDC" in why:
        raise HdfsFault(
            FaultKind.FAILED, f"Kerberos failed: {why}", "Check krb5.conf, and that the KDC is up."
        )
    if "not found in Kerberos database" in why:
        raise HdfsFault(
            FaultKind.USAGE, f"Kerberos failed: {why}", "Use the host name that is in its principal."
        )
    raise HdfsFault(FaultKind.USAGE, f"there is no valid Kerberos ticket: {why}", "Run kinit, and try again.")
