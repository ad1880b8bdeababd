import pytest
import trustme

from docbarge.elastic.target import Target
from docbarge.errors import UsageError


def target(url="http://a:9200", **variables):
    return Target.from_environment(url, {f"DOCBARGE_ES_{name}": value for name, value in variables.items()})


def test_several_nodes_as_people_type_them():
    assert target(" HTTP://a:9200/, https://b/es/ ,").urls == ("http://a:9200", "https://b/es")


@pytest.mark.parametrize("url", ["a:9200", "ftp://a", "http://", "http://a:port", "https://me:hunter2@a"])
def test_a_wrong_url_is_refused_without_showing_a_secret(url):
    with pytest.raises(UsageError, match="URL") as raised:
        target(url)
    assert "hunter2" not in str(raised.value)


def test_credentials():
    assert target(USER="a", PASSWORD="b\r").authorization == "Basic YTpi"
    assert target(API_KEY="a:b").authorization == target(API_KEY="YTpi\n").authorization == "ApiKey YTpi"
    assert "hunter2" not in repr(target(USER="a", PASSWORD="hunter2", API_KEY="hunter2"))
    with pytest.raises(UsageError, match="go together"):
        target(USER="a")


def test_only_certificates_are_taken_from_a_ca_file(tmp_path):
    ca = trustme.CA()
    (tmp_path / "ca.pem").write_bytes(ca.private_key_pem.bytes() + ca.cert_pem.bytes())
    assert target(CA_CERT=str(tmp_path / "ca.pem")).ca_pem == ca.cert_pem.bytes().decode()
    (tmp_path / "ca.pem").write_text("nothing")
    with pytest.raises(UsageError, match="no PEM certificate"):
        target(CA_CERT=str(tmp_path / "ca.pem"))
