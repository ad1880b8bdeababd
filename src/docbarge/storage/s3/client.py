"""boto3's client for S3, and its errors as messages that say what to do."""

import base64
import errno
import hashlib
import io
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from docbarge.errors import DocbargeError, UsageError
from docbarge.storage.store import FileUnavailable, StoreUnavailable

try:
    import boto3
    import botocore.session
    from botocore import exceptions
    from botocore.config import Config
    from botocore.utils import parse_timestamp
except ImportError:
    raise UsageError("s3:// needs boto3. Install it with `pip install 'docbarge[s3]'`.") from None

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

_ATTEMPTS = 10  # with boto3's back-off, this is about a minute
_CONNECTIONS = 32
_RUN_AGAIN = "run the same command again"
_CHECK_POLICY = (
    "Check the credentials and their policy. "
    "If the bucket charges the requester, set AWS_REQUEST_PAYER=requester"
)
_EXPIRED = ("ExpiredToken", "TokenRefreshRequired", "InvalidToken", "InvalidTokenId")
_WRONG_KEYS = ("InvalidAccessKeyId", "SignatureDoesNotMatch")
# These follow from the region and two options. Tasks get those, since boto3 may name the wrong host here.
_USUAL_ENDPOINT = re.compile(r"https://s3(-fips)?\.(dualstack\.)?([\w-]+\.)?amazonaws\.com(\.cn)?")
_AMAZON = (".amazonaws.com", ".amazonaws.com.cn")
_CHECKSUM_OPTIONS = ("request_checksum_calculation", "response_checksum_validation")
_making = threading.Lock()  # boto3's sessions are not safe for threads, though its clients are


@dataclass(frozen=True)
class S3Access:
    """How a job's task reaches S3. Empty fields come from boto3's usual settings on that machine."""

    endpoint: str = ""
    region: str = ""
    keys: tuple[str, ...] = field(default=(), repr=False)  # the id, the secret and a session token
    ca_pem: bytes = field(default=b"", repr=False)
    options: tuple[tuple[str, str | bool], ...] = ()  # for boto3's Config
    requester_pays: bool = False


class Connection:
    """A client, which is safe to share between threads."""

    def __init__(self, access: S3Access) -> None:
        core = botocore.session.get_session()
        core.get_component("response_parser_factory").set_parser_defaults(timestamp_parser=_timestamp)
        key, secret, token = access.keys or (None, None, None)
        self._session = boto3.Session(
            key, secret, token or None, access.region or None, botocore_session=core
        )
        self._ca_file = core.get_config_variable("ca_bundle")
        if access.ca_pem:  # boto3 takes only a file
            self._ca = NamedTemporaryFile(suffix=".pem", buffering=0)  # noqa: SIM115
            self._ca.write(access.ca_pem)
            self._ca_file = self._ca.name
        retries: Any = {"mode": "standard", "total_max_attempts": _ATTEMPTS}
        if core.get_config_variable("max_attempts"):  # the user's own choice
            del retries["total_max_attempts"]

        def make_client(options: dict[str, Any]) -> "S3Client":
            config = Config(retries=retries, connect_timeout=5, max_pool_connections=_CONNECTIONS, **options)
            return self._session.client(
                "s3", endpoint_url=access.endpoint or None, verify=self._ca_file, config=config
            )

        self._options = dict(access.options)
        self.client = make_client(self._options)
        if not access.options:
            # Other servers may reject the checksums that boto3 adds by default.
            is_amazon = (urlsplit(self.client.meta.endpoint_url).hostname or "").endswith(_AMAZON)
            for name in _CHECKSUM_OPTIONS:
                chosen = os.environ.get(f"AWS_{name.upper()}") or core.get_scoped_config().get(name)
                self._options[name] = (chosen or ("when_supported" if is_amazon else "when_required")).lower()
            self.client = self.client if is_amazon else make_client(self._options)
        payer = os.environ.get("AWS_REQUEST_PAYER", "").lower()
        self._requester_pays = access.requester_pays or payer in ("requester", "true")
        self._adjust_requests()

    def _adjust_requests(self) -> None:
        events: Any = self.client.meta.events
        events.register("choose-signer.s3.GetObject", _link_signer)
        if self._requester_pays:
            events.register("before-sign.s3", _add_payer)
        if self._options["request_checksum_calculation"] == "when_required":
            for operation in ("PutObject", "UploadPart", "DeleteObjects"):
                events.register(f"before-call.s3.{operation}", _add_md5)

    def access_to(self, bucket: str) -> S3Access:
        """Returns this machine's settings and present keys, for machines that have none of their own."""
        try:
            reply: Any = self.client.head_bucket(Bucket=bucket)
        except exceptions.ClientError as error:  # a refusal names the region too
            reply = error.response
        region = reply["ResponseMetadata"].get("HTTPHeaders", {}).get("x-amz-bucket-region")
        if (credentials := self._session.get_credentials()) is None:
            raise exceptions.NoCredentialsError
        keys, endpoint = credentials.get_frozen_credentials(), self.client.meta.endpoint_url
        usual = _USUAL_ENDPOINT.fullmatch(endpoint)
        fips, dualstack = (bool(usual and usual[group]) for group in (1, 2))
        options = self._options | {"use_fips_endpoint": fips, "use_dualstack_endpoint": dualstack}
        return S3Access(
            "" if usual else endpoint,
            region or self.client.meta.region_name,
            (keys.access_key or "", keys.secret_key or "", keys.token or ""),
            Path(self._ca_file).expanduser().read_bytes() if self._ca_file else b"",
            tuple(options.items()),
            self._requester_pays,
        )


def _link_signer(signature_version: object, **_: object) -> str | None:
    """Has a link signed with version 4 and the user's own keys.

    boto3 would use version 2 in older regions, and for a directory bucket keys that last five minutes.
    """
    return "s3v4-query" if signature_version in ("v4-query", "v4-s3express-query") else None


def _add_payer(request: Any, signature_version: object, **_: object) -> None:
    is_link = str(signature_version).endswith("-query")
    (request.params if is_link else request.headers)["x-amz-request-payer"] = "requester"


def _add_md5(params: dict[str, Any], **_: object) -> None:
    """Adds the older checksum, which every server knows. A bucket with object lock requires one."""
    body = io.BytesIO(params["body"]) if isinstance(params["body"], bytes) else params["body"]
    start, digest = body.tell(), hashlib.md5(usedforsecurity=False)
    while block := body.read(1 << 20):
        digest.update(block)
    body.seek(start)
    params["headers"]["Content-MD5"] = base64.b64encode(digest.digest()).decode()


def connection(access: S3Access, settings: tuple[tuple[str, str], ...]) -> Connection:
    """Returns a connection that is shared for as long as the AWS_* variables in `settings` stay the same."""
    with _making:
        return _shared(access, settings)


@lru_cache(4)
def _shared(access: S3Access, _settings: object) -> Connection:
    try:
        return Connection(access)
    except ValueError as error:
        raise UsageError(f"cannot use the settings for S3: {error}. Check AWS_ENDPOINT_URL.") from None


def _timestamp(text: str) -> datetime:
    """botocore's own parser takes most of the time of a listing."""
    try:
        return datetime.fromisoformat(text)
    except ValueError:  # a header's date has another form
        return parse_timestamp(text)


class ConditionFailed(DocbargeError):
    """A conditional request found another version of the object."""


class Conflict(DocbargeError):
    """Another request was changing the object at the same moment."""


class NotSupported(UsageError):
    """The server lacks this part of S3's protocol."""


class PastTheEnd(DocbargeError):
    """A range starts after the object's last byte."""


@contextmanager
def explained(doing: str, if_denied: str = "") -> Iterator[None]:
    """Turns boto3's errors into docbarge's. `doing` follows "cannot" in their messages.

    `if_denied` replaces the usual advice for a 403.
    """
    try:
        yield
    except exceptions.ClientError as error:
        raise _from_reply(error, doing, if_denied or _CHECK_POLICY) from None
    except (exceptions.NoCredentialsError, exceptions.PartialCredentialsError):
        advice = "Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        raise UsageError(f"cannot {doing}: there are no AWS credentials. {advice}") from None
    except exceptions.SSLError as error:
        advice = "Check the endpoint, and set AWS_CA_BUNDLE to the PEM file of its CA."
        raise UsageError(f"cannot {doing}: {str(error).rstrip('.')}. {advice}") from None
    except (exceptions.ConnectionError, exceptions.HTTPClientError) as error:
        advice = f"Check the network and AWS_ENDPOINT_URL, and {_RUN_AGAIN}."
        raise StoreUnavailable(f"cannot {doing}: {str(error).rstrip('.')}. {advice}") from None
    except exceptions.BotoCoreError as error:  # such as an unknown profile, or a login that has lapsed
        raise UsageError(f"cannot {doing}: {' '.join(str(error).split())}") from None


def _from_reply(error: exceptions.ClientError, doing: str, if_denied: str) -> Exception:
    code, said = (str(error.response.get("Error", {}).get(name, "")) for name in ("Code", "Message"))
    status, said = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0), said.rstrip(".")
    if code == "NoSuchBucket":
        return UsageError(f"cannot {doing}: there is no such bucket. Check its name, and AWS_ENDPOINT_URL.")
    if code in ("NoSuchKey", "404"):
        return FileNotFoundError(errno.ENOENT, "No such file or directory")
    if code == "InvalidObjectState":
        return FileUnavailable(doing, "it is archived in S3; restore it, and add --retry-failed")
    if code in _EXPIRED:
        return StoreUnavailable(
            f"cannot {doing}: the AWS credentials have expired. Renew them, and {_RUN_AGAIN}."
        )
    if code in _WRONG_KEYS:
        return UsageError(f"cannot {doing}: S3 did not accept the credentials ({code}). Check them.")
    if code == "RequestTimeTooSkewed":
        advice = f"Correct this machine's clock, and {_RUN_AGAIN}."
        return StoreUnavailable(f"cannot {doing}: the time of the request is too far from S3's. {advice}")
    if code.startswith("KMS.") or (status == 403 and "kms:" in said):
        reason = "S3 cannot use its KMS key; enable the key, and allow kms:Decrypt and kms:GenerateDataKey"
        return FileUnavailable(doing, reason, f"S3 answered {code}: {said}.")
    if status == 403:
        return UsageError(f"cannot {doing}: access is denied ({code}: {said}). {if_denied}.")
    if status in (429, 503):
        return StoreUnavailable(f"cannot {doing}: S3 keeps throttling requests. Wait, and {_RUN_AGAIN}.")
    kinds = {409: Conflict, 412: ConditionFailed, 416: PastTheEnd, 501: NotSupported}
    kind = kinds.get(status, DocbargeError)
    return kind(f"cannot {doing}: S3 answered {code}: {said}. Fix that, and {_RUN_AGAIN}.")
