"""Whether the sandbox's HDFS and YARN are ready for use."""

import json
import socket
from typing import Any
from urllib.parse import quote

import requests

from docbarge.sandbox.hadoop.configure import SHARED_FOLDERS
from docbarge.sandbox.hadoop.daemons import SUPERUSER, Hadoop
from docbarge.sandbox.hadoop.security import caller
from docbarge.sandbox.ports import LOOPBACK

_PROBE = "/tmp/.docbarge-probe"


class NotReady(Exception):
    """HDFS or YARN is not ready yet. The message says what is missing."""


def check_kdc(port: int) -> None:
    with socket.socket() as probe:
        if probe.connect_ex((LOOPBACK, port)):
            raise NotReady("the KDC does not listen")


def check_hdfs(hadoop: Hadoop) -> None:
    """Raises NotReady until existing files can be read and new ones written. Creates the standard folders."""
    query = {"qry": "Hadoop:service=NameNode,name=NameNodeInfo"}
    beans = _request(hadoop, "GET", f"{hadoop.webhdfs_url}/jmx", query).get("beans") or [{}]
    datanodes = json.loads(beans[0].get("LiveNodes") or "{}").values()
    if not any(datanode["lastBlockReport"] >= 0 for datanode in datanodes):
        raise NotReady("no datanode has reported to the namenode")
    for folder in SHARED_FOLDERS:
        _webhdfs(hadoop, "PUT", folder, op="MKDIRS")
        _webhdfs(hadoop, "PUT", folder, op="SETPERMISSION", permission="1777")
    _webhdfs(hadoop, "PUT", f"/user/{caller()}", op="MKDIRS")
    _webhdfs(hadoop, "PUT", f"/user/{caller()}", op="SETOWNER", owner=caller())
    # Write a test file, because the namenode lists a dead datanode as live for minutes.
    _webhdfs(hadoop, "PUT", _PROBE, b"probe", op="CREATE", overwrite="true")
    _webhdfs(hadoop, "DELETE", _PROBE, op="DELETE")


def check_yarn(hadoop: Hadoop, since: float) -> None:
    """Raises NotReady until a NodeManager is live.

    A dead NodeManager stays listed, so only one that has reported its health after the time `since` counts.
    """
    nodes = (_request(hadoop, "GET", f"{hadoop.yarn_url}/ws/v1/cluster/nodes", {}).get("nodes") or {}).get(
        "node", []
    )
    if not any(node["state"] == "RUNNING" and node["lastHealthUpdate"] >= since * 1000 for node in nodes):
        reports = [node["healthReport"] for node in nodes if node["healthReport"]]
        raise NotReady(": ".join(["no NodeManager is live", *reports]))


def _webhdfs(hadoop: Hadoop, method: str, path: str, body: bytes = b"", **query: str) -> None:
    _request(
        hadoop,
        method,
        f"{hadoop.webhdfs_url}/webhdfs/v1{quote(path)}",
        query | {"user.name": SUPERUSER},
        body,
    )


def _request(
    hadoop: Hadoop, method: str, url: str, query: dict[str, str], body: bytes = b""
) -> dict[str, Any]:
    with requests.Session() as session:
        session.trust_env = False  # no proxy, no .netrc
        session.auth = SUPERUSER, hadoop.password_file.read_text("ascii")
        try:
            response = session.request(method, url, params=query, data=body, timeout=(2, 15))
            answer: dict[str, Any] = response.json() if response.content else {}
        except requests.RequestException as error:
            raise NotReady(f"{url} does not answer") from error
    if not response.ok:
        said = answer.get("RemoteException", {}).get("message") or response.reason
        raise NotReady(f"{url} says: {said.splitlines()[0].rstrip('.')}")
    return answer
