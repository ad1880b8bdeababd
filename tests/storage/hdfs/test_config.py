import pytest

from docbarge.errors import UsageError
from docbarge.storage.hdfs import config
from docbarge.storage.hdfs.config import HadoopConfig, read_config
from tests.storage.hdfs.configuring import write_site


def test_the_folder_is_the_named_one_then_hadoop_homes_then_the_systems(tmp_path, monkeypatch):
    for name in ("named", "home/etc/hadoop", "system"):
        write_site(tmp_path / name / "core-site.xml", {"from": name})
    monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path / "named"))
    monkeypatch.setenv("HADOOP_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(config, "SYSTEM_FOLDER", tmp_path / "system")
    assert read_config().get("from") == "named"
    monkeypatch.delenv("HADOOP_CONF_DIR")
    assert read_config().get("from") == "home/etc/hadoop"
    monkeypatch.delenv("HADOOP_HOME")
    assert read_config().get("from") == "system"


def test_a_named_folder_that_is_missing_is_not_passed_over(tmp_path, monkeypatch):
    monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path / "typo"))
    with pytest.raises(UsageError, match=r"HADOOP_CONF_DIR is .*typo"):
        read_config()


def test_later_and_included_files_win_unless_a_value_is_final(tmp_path, monkeypatch):
    (tmp_path / "core-site.xml").write_text(
        """<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
        <property><name>a</name><value>core</value><final>true</final></property>
        <property><name> b </name><value>core</value></property>
        <xi:include href="more/extra.xml"/>
        <xi:include href="optional.xml"><xi:fallback/></xi:include>
        </configuration>"""
    )
    write_site(tmp_path / "more" / "extra.xml", {"c": "\n included \n"})
    write_site(tmp_path / "hdfs-site.xml", {"a": "hdfs", "b": "hdfs"})
    monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path))
    assert read_config().values == {"a": "core", "b": "hdfs", "c": "included"}


def test_a_damaged_file_is_named(tmp_path, monkeypatch):
    (tmp_path / "hdfs-site.xml").write_text("<configuration><property>")
    monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path))
    with pytest.raises(UsageError, match=r"cannot read .*hdfs-site\.xml"):
        read_config()


@pytest.mark.parametrize(
    ("value", "filled"),
    [
        ("${host}:${port}", "nn.example:9870"),
        ("${env.SET}", "set"),
        ("${env.EMPTY:-else}", "else"),
        ("${env.EMPTY-else}", ""),
        ("${env.NOT_SET_ANYWHERE-else}", "else"),
    ],
)
def test_variables_are_filled_in(value, filled, monkeypatch):
    monkeypatch.setenv("SET", "set")
    monkeypatch.setenv("EMPTY", "")
    values = {"key": value, "host": "nn.${domain}", "domain": "example", "port": "9870"}
    assert HadoopConfig(values=values).get("key") == filled


@pytest.mark.parametrize("value", ["${other}", "${key}"])
def test_a_variable_with_no_value_is_named(value):
    with pytest.raises(UsageError, match="has no value"):
        HadoopConfig(values={"key": value}).get("key")
