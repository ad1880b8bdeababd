"""Signing requests for Amazon OpenSearch Service, with Signature Version 4."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from docbarge.elastic.target import Target
from docbarge.errors import UsageError

PACKAGES = ("botocore", "jmespath")  # what a job's tasks need to sign


class Signer:
    def __init__(self, target: Target) -> None:
        credentials = _credentials(target)
        from opensearchpy.helpers.signer import AWSV4Signer

        self._signer = AWSV4Signer(credentials, target.aws_region, "es")

    def sign(self, method: str, url: str, body: bytes | None) -> dict[str, str]:
        """Returns the headers to add."""
        with _explained():
            return self._signer.sign(method, url, body)


def with_own_keys(target: Target) -> Target:
    """Returns the target with this user's present AWS keys in it, for a job's tasks."""
    if not target.aws_region:
        return target
    credentials = _credentials(target)
    with _explained():
        keys = credentials.get_frozen_credentials()
    return replace(target, aws_keys=(keys.access_key, keys.secret_key, keys.token or ""))


def _credentials(target: Target) -> Any:
    try:
        import opensearchpy  # noqa: F401
        from botocore.credentials import Credentials
        from botocore.session import Session
    except ImportError:
        raise UsageError(
            "signing for AWS needs more packages. Install them with `pip install 'docbarge[opensearch]'`."
        ) from None
    if target.aws_keys:
        return Credentials(*target.aws_keys)
    with _explained():
        found = Session().get_credentials()
    if found is None:
        raise UsageError("there are no AWS credentials. Set AWS_PROFILE, or the AWS_ACCESS_KEY_ID pair.")
    return found


@contextmanager
def _explained() -> Iterator[None]:
    """Credentials are fetched when they are first used, and again before they expire."""
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        yield
    except (BotoCoreError, ClientError) as error:
        raise UsageError(f"cannot get AWS credentials: {error}") from None
