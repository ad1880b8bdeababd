"""Deleting what a bucket with versions keeps of deleted and replaced objects."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

_PER_REQUEST = 1000


class _Version(NamedTuple):
    key: str
    id: str


def delete_old_versions(
    client: "S3Client", bucket: str, prefix: str, is_own: Callable[[str], bool]
) -> list[str]:
    """Deletes all but the present version of each key that `is_own` accepts. Describes each refusal."""
    old: list[_Version] = []
    markers: list[_Version] = []
    pages: Any = client.get_paginator("list_object_versions").paginate(Bucket=bucket, Prefix=prefix)
    for page in pages:
        for kind in ("Versions", "DeleteMarkers"):
            for found in page.get(kind, ()):
                if is_own(found["Key"].removeprefix(prefix)):
                    if not found["IsLatest"]:
                        old.append(_Version(found["Key"], found["VersionId"]))
                    elif kind == "DeleteMarkers":
                        markers.append(_Version(found["Key"], found["VersionId"]))
    refused = _delete(client, bucket, old)
    # Without its marker, a deleted object would come back as the version that could not be deleted.
    refused |= _delete(client, bucket, [marker for marker in markers if marker.key not in refused])
    return [f"{key}: {why}" for key, why in refused.items()]


def _delete(client: "S3Client", bucket: str, versions: Sequence[_Version]) -> dict[str, str]:
    """Returns the reason for each key of which a version was not deleted."""
    refused = {}
    for start in range(0, len(versions), _PER_REQUEST):
        some: Any = [{"Key": key, "VersionId": one} for key, one in versions[start : start + _PER_REQUEST]]
        reply = client.delete_objects(Bucket=bucket, Delete={"Objects": some, "Quiet": True})
        for error in reply.get("Errors", ()):
            refused[error["Key"]] = (error.get("Message") or error["Code"]).rstrip(".")
    return refused
