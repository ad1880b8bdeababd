"""Asking HDFS and YARN whether they can be used."""

import json
import pwd
from contextlib import suppress
from typing import Any
from urllib.parse import quote

import requests

from docbarge.jvm.account import CALLER
from docbarge.sandbox.hadoop.configure import SHARED_FOLDERS
from docbarge.sandbox.hadoop.layout import SUPERUSER
from docbarge.sandbox.hadoop.record import Hadoop

_PROBE = "/tmp/.docbarge-probe"


class NotReady(Exception):
    """What is still missing."""


def check_hdfs(hadoop: Hadoop) -> None:
    """Passes once old files can be read and new ones written. Makes the folders that users expect."""
    query = {"qry": "Hadoop:service=NameNode,name=NameNodeInfo"}
    beans = _request("GET", f"{hadoop.webhdfs_url}/jmx", query).get("beans") or [{}]
    datanodes = json.loads(beans[0].get("LiveNodes") or "{}").values()
    if not any(datanode["lastBlockReport"] >= 0 for datanode in datanodes):
        raise NotReady("no datanode has reported to the namenode")
    for folder in SHARED_FOLDERS:
        _webhdfs(hadoop, "PUT", folder, op="MKDIRS")
        _webhdfs(hadoop, "PUT", folder, op="SETPERMISSION", permission="1777")
    with suppress(KeyError):
        user = pwd.getpwuid(CALLER.uid).pw_name
        _webhdfs(hadoop, "PUT", f"/user/{user}", op="MKDIRS")
        _webhdfs(hadoop, "PUT", f"/user/{user}", op="SETOWNER", owner=user)
    # The namenode lists a datanode as live for minutes after its death.
    _webhdfs(hadoop, "PUT", _PROBE, b"probe", op="CREATE", overwrite="true")
    _webhdfs(hadoop, "DELETE", _PROBE, op="DELETE")


def check_yarn(hadoop: Hadoop, since: float) -> None:
    """Passes once a NodeManager is live. One that died stays listed, so it must have spoken `since`."""
    nodes = (_request("GET", f"{hadoop.yarn_url}/ws/v1/cluster/nodes", {}).get("nodes") or {}).get("node", [])
    if not any(node["state"] == "RUNNING" and node["lastHealthUpdate"] >= since * 1000 for node in nodes):
        reports = [node["healthReport"] for node in nodes if node["healthReport"]]
        raise NotReady(": ".join(["no NodeManager is live", *reports]))


def _webhdfs(hadoop: Hadoop, method: str, path: str, body: bytes = b"", **query: str) -> None:
    _request(method, f"{hadoop.webhdfs_url}/webhdfs/v1{quote(path)}", query | {"user.name": SUPERUSER}, body)


def _request(method: str, url: str, query: dict[str, str], body: bytes = b"") -> dict[str, Any]:
    with requests.Session() as session:
        session.trust_env = False  # no proxy, no .netrc
        try:
            response = session.request(method, url, params=query, data=body, timeout=(2, 15))
            answer: dict[str, Any] = response.json() if response.content else {}
        except requests.RequestException as error:
            raise NotReady(f"{url} does not answer") from error
    if not response.ok:
        said = answer.get("RemoteException", {}).get("message") or response.reason
        raise NotReady(f"{url} says: {said.splitlines()[0].rstrip('.')}")
    return answer
