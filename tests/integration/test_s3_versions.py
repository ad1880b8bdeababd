"""A record folder in a bucket with versions, on MinIO."""

import json

import boto3
import pytest

from docbarge.extract.run import extract
from docbarge.extract.settings.options import Settings
from docbarge.storage.places import open_store
from tests import s3
from tests.running import Listening

pytestmark = [pytest.mark.matrix, pytest.mark.xdist_group("test_s3")]


class Bucket:
    def __init__(self, endpoint, name):
        self.client, self.name, self.place = s3.client(endpoint), name, f"s3://{name}/records"
        self.client.create_bucket(Bucket=name, ObjectLockEnabledForBucket=name.endswith("locked"))
        self.set_versioning("Enabled")

    def set_versioning(self, status):
        self.client.put_bucket_versioning(Bucket=self.name, VersioningConfiguration={"Status": status})

    def versions(self, kind="Versions"):
        found = self.client.list_object_versions(Bucket=self.name).get(kind, [])
        return [{"Bucket": self.name, "Key": one["Key"], "VersionId": one["VersionId"]} for one in found]

    def holding(self, word):
        return [one for one in self.versions() if word in self.client.get_object(**one)["Body"].read()]


@pytest.fixture
def loaded(use_s3, endpoint_of, index, archive):
    def load(suffix=""):
        use_s3()
        bucket = Bucket(endpoint_of("minio"), index + suffix)
        (archive / "kept.txt").write_text("harbour")
        (archive / "secret.txt").write_text("secret")
        assert erasing(archive, bucket, exclude=None) == []
        return bucket

    return load


def erasing(archive, bucket, exclude=("secret.*",)):
    extract(archive, bucket.place, settings=Settings(exclude=exclude), reporter=(reporter := Listening()))
    return [problem for problem in reporter.problems if "versions" in problem]


@pytest.mark.parametrize("status", ["Enabled", "Suspended"])
def test_erased_text_leaves_the_old_versions_and_other_files_keep_theirs(loaded, archive, status):
    bucket = loaded()
    others = ["records/_notes", "records/part-00000", "records-2/_SUCCESS"]
    for key in others:
        bucket.client.put_object(Bucket=bucket.name, Key=key, Body=b"mine")
        bucket.client.delete_object(Bucket=bucket.name, Key=key)
    bucket.set_versioning(status)
    assert erasing(archive, bucket) == []
    assert [one["Key"] for one in bucket.holding(b"secret")] == ["records/_docbarge.json"]  # the pattern
    assert len(bucket.holding(b"harbour")) == 1
    assert len(bucket.holding(b"mine")) == len(bucket.versions("DeleteMarkers")) == len(others)
    assert [one["Key"] for one in bucket.versions()].count("records/_lock") <= 2
    assert extract(archive, bucket.place).unchanged == 1


def test_a_version_under_object_lock_is_reported_once_and_its_file_stays_deleted(loaded, archive):
    bucket = loaded("-locked")
    (part,) = bucket.holding(b"harbour")
    bucket.client.put_object_legal_hold(**part, LegalHold={"Status": "ON"})
    (problem,) = erasing(archive, bucket)
    assert part["Key"] in problem
    assert bucket.holding(b"secret.txt") == [part]
    assert open_store(f"s3://{bucket.name}").entry(part["Key"]) is None
    bucket.client.put_object_legal_hold(**part, LegalHold={"Status": "OFF"})
    assert (erasing(archive, bucket), bucket.holding(b"secret.txt")) == ([], [])


def test_a_missing_permission_is_reported_once(loaded, archive, endpoint_of, monkeypatch):
    bucket, action = loaded(), "s3:DeleteObjectVersion"
    rules = [("Allow", "s3:*"), ("Deny", action)]
    rules = [{"Effect": effect, "Action": [one], "Resource": ["arn:aws:s3:::*"]} for effect, one in rules]
    keys = boto3.client("sts", endpoint_url=endpoint_of("minio")).assume_role(
        RoleArn="arn:aws:iam::0:role/loader",
        RoleSessionName="loader",
        Policy=json.dumps({"Version": "2012-10-17", "Statement": rules}),
    )["Credentials"]
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", keys["AccessKeyId"])
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", keys["SecretAccessKey"])
    monkeypatch.setenv("AWS_SESSION_TOKEN", keys["SessionToken"])
    (problem,) = erasing(archive, bucket)
    assert action in problem
    assert bucket.holding(b"secret.txt")
    assert extract(archive, bucket.place).unchanged == 1

    def unlisted(request):  # MinIO lists versions for anyone who may list the bucket
        return "?version" in request.target and s3.error(403, "AccessDenied")

    with s3.proxy(endpoint_of("minio"), unlisted) as endpoint:
        monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
        (problem,) = erasing(archive, bucket)
    assert "s3:ListBucketVersions" in problem


def test_a_bucket_without_versions_is_asked_about_them_once_in_a_run(
    use_s3, endpoint_of, archive, monkeypatch
):
    place, seen = use_s3(), []
    with s3.proxy(endpoint_of("minio"), seen.append) as endpoint:
        monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
        for text in ("old", "newer"):
            (archive / "a.txt").write_text(text)
            extract(archive, place)
    assert any(request.method == "DELETE" for request in seen)
    assert [request.target for request in seen if "version" in request.target] == ["/legal?versioning"] * 2
