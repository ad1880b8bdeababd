"""boto3's client for S3, and its errors as messages that say what to do."""

import errno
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
_EXPIRED = ("ExpiredToken", "TokenRefreshRequired", "InvalidToken", "InvalidTokenId")
_WRONG_KEYS = ("InvalidAccessKeyId", "SignatureDoesNotMatch")
_USUAL_ENDPOINT = re.compile(r"https://s3\.([\w-]+\.)?amazonaws\.com")  # it follows from the region
_making = threading.Lock()  # boto3's sessions are not safe for threads, though its clients are


@dataclass(frozen=True)
class S3Access:
    """How a job's task reaches S3. Empty fields come from boto3's usual settings on that machine."""

    endpoint: str = ""
    region: str = ""
    keys: tuple[str, ...] = field(default=(), repr=False)  # the id, the secret and a session token
    ca_pem: bytes = field(default=b"", repr=False)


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
        config = Config(
            retries=retries, connect_timeout=5, max_pool_connections=_CONNECTIONS, signature_version="s3v4"
        )
        self.client: S3Client = self._session.client(
            "s3", endpoint_url=access.endpoint or None, verify=self._ca_file, config=config
        )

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
        return S3Access(
            "" if _USUAL_ENDPOINT.fullmatch(endpoint) else endpoint,
            region or self.client.meta.region_name,
            (keys.access_key or "", keys.secret_key or "", keys.token or ""),
            Path(self._ca_file).expanduser().read_bytes() if self._ca_file else b"",
        )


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
def explained(doing: str) -> Iterator[None]:
    """Turns boto3's errors into docbarge's. `doing` follows "cannot" in their messages."""
    try:
        yield
    except exceptions.ClientError as error:
        raise _from_reply(error, doing) from None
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


def _from_reply(error: exceptions.ClientError, doing: str) -> Exception:
    code, said = (str(error.response.get("Error", {}).get(name, "")) for name in ("Code", "Message"))
    status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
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
    if status == 403:
        return UsageError(
            f"cannot {doing}: access is denied ({code}). Check the credentials and their policy."
        )
    if status in (429, 503):
        return StoreUnavailable(f"cannot {doing}: S3 keeps throttling requests. Wait, and {_RUN_AGAIN}.")
    kinds = {409: Conflict, 412: ConditionFailed, 416: PastTheEnd, 501: NotSupported}
    kind = kinds.get(status, DocbargeError)
    return kind(f"cannot {doing}: S3 answered {code}: {said.rstrip('.')}. Fix that, and {_RUN_AGAIN}.")
