"""The requests that Amazon would get. They are answered inside boto3, and none is sent."""

import io
import pickle
from urllib.parse import parse_qs, urlsplit

import pytest
from botocore.awsrequest import AWSResponse
from botocore.httpsession import URLLib3Session
from urllib3 import HTTPResponse

from docbarge.storage.places import open_store

SESSION = b"""<CreateSessionResult><Credentials><AccessKeyId>session-key</AccessKeyId>
<SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration>
</Credentials></CreateSessionResult>"""


@pytest.fixture
def requests(monkeypatch):
    seen = []

    def answer(_session, request):
        seen.append(request)
        body = io.BytesIO(SESSION if request.url.endswith("?session") else b"")
        return AWSResponse(request.url, 200, {}, HTTPResponse(body, preload_content=False))

    monkeypatch.setattr(URLLib3Session, "send", answer)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "own-key")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "own-secret")
    return seen


def test_a_directory_bucket_gets_a_session_but_its_links_outlast_that(requests, monkeypatch):
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-west-2")
    store = open_store("s3://legal--usw2-az1--x-s3/records")
    store.write_bytes("a", b"1")
    signed = requests[-1].headers["Authorization"].decode()
    assert "Credential=session-key/" in signed
    assert "/us-west-2/s3express/" in signed
    (scope,) = parse_qs(urlsplit(store.link("a").url).query)["X-Amz-Credential"]
    assert scope.startswith("own-key/")
    assert "/us-west-2/s3express/" in scope


def test_amazon_gets_the_newer_signatures_and_checksums(requests, monkeypatch):
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    store = open_store("s3://legal/records")
    store.write_bytes("a", b"1")
    assert requests[-1].headers["x-amz-sdk-checksum-algorithm"] == b"CRC32"
    assert "X-Amz-Algorithm=AWS4-HMAC-SHA256" in store.link("a").url


@pytest.mark.parametrize(
    ("settings", "host"),
    [
        ({"USE_FIPS_ENDPOINT": "true"}, "s3-fips.us-east-1"),
        ({"USE_FIPS_ENDPOINT": "true", "DEFAULT_REGION": "us-east-1"}, "s3-fips.us-east-1"),
        ({"USE_FIPS_ENDPOINT": "true", "DEFAULT_REGION": "us-gov-west-1"}, "s3-fips.us-gov-west-1"),
        ({"USE_DUALSTACK_ENDPOINT": "true", "DEFAULT_REGION": "us-east-1"}, "s3.dualstack.us-east-1"),
        ({"DEFAULT_REGION": "eu-west-1"}, "s3.eu-west-1"),
    ],
)
def test_tasks_use_the_drivers_endpoint(requests, monkeypatch, settings, host):
    with monkeypatch.context() as on_the_driver:
        for name, value in settings.items():
            on_the_driver.setenv(f"AWS_{name}", value)
        with open_store("s3://legal/records").delegated() as for_tasks:
            packed = pickle.dumps(for_tasks)
    pickle.loads(packed).write_bytes("a", b"1")
    assert [urlsplit(request.url).netloc for request in requests] == [f"legal.{host}.amazonaws.com"] * 2
