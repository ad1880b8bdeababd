import pytest

from docbarge.errors import UsageError
from docbarge.storage.hdfs.address import locate
from docbarge.storage.hdfs.config import HadoopConfig

ONE = {"fs.defaultFS": "hdfs://nn:8020/"}
HA = {
    "fs.defaultFS": "hdfs://Main",
    "dfs.nameservices": "Main, cold",
    "dfs.ha.namenodes.Main": "a,b",
    "dfs.namenode.rpc-address.Main.a": "nn1:8020",
    "dfs.namenode.rpc-address.Main.b": "nn2:8020",
    "dfs.namenode.http-address.Main.a": "web1:1",
    "dfs.namenode.http-address.Main.b": "0.0.0.0:2",
    "dfs.namenode.rpc-address.cold": "nn3:9000",
    "dfs.namenode.http-address.cold": "nn3:3",
}
TWO = "https://a:1,https://b:2/"


def find(place, settings, webhdfs=None):
    system, path = locate(place, webhdfs, HadoopConfig(values=settings))
    return system.uri + path, " ".join(system.urls)


@pytest.mark.parametrize(
    ("typed", "settings", "option", "place", "urls"),
    [
        ("hdfs:///x", ONE, None, "hdfs://nn:8020/x", "http://nn:9870"),
        ("hdfs://NN/x/", ONE, None, "hdfs://nn:8020/x", "http://nn:9870"),
        ("hdfs:/y/..//x/.", ONE, None, "hdfs://nn:8020/x", "http://nn:9870"),
        ("hdfs://nn:8020", {"fs.default.name": "hdfs://nn"}, None, "hdfs://nn/", "http://nn:9870"),
        ("hdfs:///a b?c#d%20", ONE, None, "hdfs://nn:8020/a b?c#d%20", "http://nn:9870"),
        ("hdfs:///x", ONE, TWO, "hdfs://nn:8020/x", "https://a:1 https://b:2"),
        ("hdfs:///x", HA, None, "hdfs://Main/x", "http://web1:1 http://nn2:2"),
        ("hdfs://nn2:8020/x", HA, None, "hdfs://Main/x", "http://web1:1 http://nn2:2"),
        ("hdfs://nn3/x", HA, None, "hdfs://nn3:9000/x", "http://nn3:3"),
        ("swebhdfs://Main/x", HA, None, "swebhdfs://Main/x", "https://nn1:9871 https://nn2:9871"),
        ("hdfs://far:8020/x", {}, None, "hdfs://far:8020/x", "http://far:9870"),
        ("hdfs://service/x", {}, TWO, "hdfs://service/x", "https://a:1 https://b:2"),
        ("hdfs:///x", {}, "http://a:1/webhdfs/v1/", "webhdfs://a:1/x", "http://a:1"),
        ("hdfs:///x", {}, TWO, "hdfs:///x", "https://a:1 https://b:2"),
        ("hdfs:///x", {"fs.defaultFS": "webhdfs://a:1"}, None, "webhdfs://a:1/x", "http://a:1"),
        ("webhdfs://A/x", ONE, TWO, "webhdfs://a:9870/x", "http://a:9870"),
        ("swebhdfs://[::1]:1/x", {}, None, "swebhdfs://[::1]:1/x", "https://[::1]:1"),
    ],
)
def test_a_place_has_one_name_which_leads_to_the_same_namenodes(typed, settings, option, place, urls):
    assert find(typed, settings, option) == find(place, settings, option) == (place, urls)


@pytest.mark.parametrize(
    ("settings", "url"),
    [
        ({"dfs.namenode.http-address": "web:1"}, "http://web:1"),
        ({"dfs.namenode.http-address": "0.0.0.0:50070"}, "http://nn:50070"),
        ({"dfs.http.policy": "HTTPS_ONLY"}, "https://nn:9871"),
        ({"dfs.http.policy": "HTTPS_ONLY", "dfs.namenode.https-address": "web:2"}, "https://web:2"),
    ],
)
def test_the_web_address_follows_the_configuration(settings, url):
    assert find("hdfs:///x", ONE | settings)[1] == url


def test_another_cluster_never_gets_the_default_ones_address():
    settings = ONE | {"dfs.namenode.http-address": "nn:1"}
    assert find("hdfs://far/x", settings)[1] == "http://far:9870"
    with pytest.raises(UsageError, match="which has hdfs://nn:8020"):
        find("hdfs://nn:9000/x", settings)


@pytest.mark.parametrize(
    ("place", "option", "message"),
    [
        ("hdfs:///x", None, "Set HADOOP_CONF_DIR, or give --webhdfs"),
        ("hdfs:///x", "nn:9870", "--webhdfs takes URLs"),
        ("hdfs:///x", "http://me:secret@nn:9870", "no user or password"),
        ("hdfs://me:secret@nn/x", None, "no user or password"),
        ("hdfs://nn:port/x", None, "not an HDFS address"),
        ("hdfs://nn/12:00", None, "no colon"),
        ("hdfs://nn/\udcff", None, "is UTF-8"),
        ("webhdfs:///x", None, "needs an address"),
    ],
)
def test_a_bad_place_is_refused_with_advice(place, option, message):
    with pytest.raises(UsageError, match=message) as refused:
        find(place, {"fs.defaultFS": "file:///"}, option)
    assert "secret" not in str(refused.value)
