"""Classifies a failed WebHDFS request: what went wrong, whether it is transient, and what the user can do."""

import re
import socket
import ssl
from collections.abc import Iterator
from enum import Enum, auto
from urllib.parse import urlsplit

import requests

from docbarge.errors import DocbargeError, UsageError

CA_VARIABLE = "DOCBARGE_HDFS_CA_CERT"
RUN_AGAIN = "Fix that, and run the same command again."
CHECK_ADDRESS = (
    "Check that the namenode is up, and its web address: in the place, --webhdfs or HADOOP_CONF_DIR."
)

_BUSY_STATUSES = (429, 500, 502, 503, 504)
_BUSY = re.compile(r"^Retriable|RetryOnActive|still not started|in startup mode|Failed to find datanode")
# On a secured cluster, the address of a datanode holds a credential.
_TOKEN = re.compile(r"(delegation=|token=)[\w-]+")


class FaultKind(Enum):
    MISSING = auto()
    USAGE = auto()
    FAILED = auto()
    UNRESOLVED = auto()
    SILENT = auto()  # no reply, or an incomplete one
    STANDBY = auto()
    BUSY = auto()


class Missing(DocbargeError):
    """HDFS itself said that the path does not exist."""


class HdfsFault(Exception):
    """One failed request. `datanode` is the address of the datanode that failed, or empty for a namenode."""

    def __init__(self, kind: FaultKind, why: str, advice: str = RUN_AGAIN, datanode: str = "") -> None:
        super().__init__(_TOKEN.sub(r"\1…", why).rstrip(". "))
        self.kind, self.advice, self.datanode = kind, advice, datanode

    @property
    def is_transient(self) -> bool:
        return self.kind not in (FaultKind.MISSING, FaultKind.USAGE, FaultKind.FAILED)

    def error(self, doing: str) -> DocbargeError:
        kind = {FaultKind.MISSING: Missing, FaultKind.USAGE: UsageError}.get(self.kind, DocbargeError)
        return kind(f"cannot {doing}: {self}. {self.advice}")


def origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"


def not_webhdfs(address: str, did: str) -> HdfsFault:
    advice = "Give the namenode's web address, whose port is usually 9870, or 9871 with HTTPS."
    return HdfsFault(FaultKind.USAGE, f"{address} is not WebHDFS: it {did}", advice)


def from_reply(reply: requests.Response, datanode: str) -> HdfsFault:
    address, status = origin(reply.url), reply.status_code
    try:
        remote = reply.json()["RemoteException"]
        name, message = str(remote["exception"]), str(remote.get("message") or "")
    except (ValueError, KeyError, TypeError):
        pass
    else:
        return _from_exception(name, message, address, datanode)
    if status in (401, 403):
        advice = "Check your ticket with klist, or HADOOP_USER_NAME on a cluster without Kerberos."
        return HdfsFault(FaultKind.USAGE, f"{address} did not accept the credentials (HTTP {status})", advice)
    if status in _BUSY_STATUSES or datanode:
        return HdfsFault(FaultKind.SILENT, f"{address} answered HTTP {status}", datanode=datanode)
    if reply.is_redirect:
        return not_webhdfs(address, f"redirects to {reply.headers['Location'].partition('?')[0]}")
    return not_webhdfs(address, f"answered HTTP {status}")


def _from_exception(name: str, message: str, address: str, datanode: str) -> HdfsFault:
    said = message.strip().partition("\n")[0][:400]  # a Java stack trace may follow
    whole = f"{name}: {message}"
    if name == "FileNotFoundException":
        return HdfsFault(FaultKind.MISSING, said, "Check the path.")
    # HDFS may also report this case as an AccessControlException, so it is checked first.
    if name == "ParentNotDirectoryException" or said.endswith("(is not a directory)"):
        return HdfsFault(FaultKind.MISSING, f"part of the path is a file: {said}", "Check the path.")
    if name == "AccessControlException":
        advice = "Choose a place that this user may use, or change the user: HADOOP_USER_NAME, or kinit."
        return HdfsFault(FaultKind.USAGE, said, advice)
    if name.endswith("QuotaExceededException"):
        advice = "Free some space or have the quota raised, and run the same command again."
        return HdfsFault(FaultKind.FAILED, f"the quota is used up: {said}", advice)
    if "Name node is in safe mode" in message:
        kind = FaultKind.BUSY if "turned off automatically" in message else FaultKind.FAILED
        advice = "Run the same command again when `hdfs dfsadmin -safemode get` says OFF."
        return HdfsFault(kind, "HDFS is in safe mode", advice)
    if "StandbyException" in whole:
        advice = "Name all namenodes, by their nameservice or with --webhdfs, and check that one is active."
        return HdfsFault(FaultKind.STANDBY, f"{address} is a standby namenode", advice)
    if datanode:
        kind = (
            FaultKind.FAILED
            if re.match("Illegal|Invalid|Security|Path|FileAlready", name)
            else FaultKind.BUSY
        )
        return HdfsFault(kind, f"the datanode {datanode} answered {name}: {said}", datanode=datanode)
    return HdfsFault(
        FaultKind.BUSY if _BUSY.search(whole) else FaultKind.FAILED, f"{address} answered {name}: {said}"
    )


def from_connection_error(error: Exception, address: str, *, is_datanode: bool) -> HdfsFault:
    """Returns the fault for a request that got no complete reply.

    It never quotes `error` itself, whose text contains the whole URL.
    """
    causes = list(_causes(error))
    datanode = address if is_datanode else ""
    who = f"the datanode {address}" if is_datanode else address
    for cause in causes:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return HdfsFault(
                FaultKind.USAGE,
                f"the certificate of {who} is not trusted: {cause.verify_message}",
                f"Use a host name that it lists, and set {CA_VARIABLE} to the PEM file of its CA.",
            )
    if isinstance(error, requests.exceptions.ProxyError):
        advice = "Check HTTP_PROXY and HTTPS_PROXY, or add the cluster's hosts to NO_PROXY."
        return HdfsFault(FaultKind.SILENT, f"the proxy did not connect to {who}", advice, datanode)
    if any(isinstance(cause, socket.gaierror) for cause in causes):
        advice = "Add it to DNS or /etc/hosts, or use an HttpFS gateway." if datanode else CHECK_ADDRESS
        return HdfsFault(FaultKind.UNRESOLVED, f"{who} does not resolve from this machine", advice, datanode)
    advice = (
        "This machine must reach every datanode, or use an HttpFS gateway." if datanode else CHECK_ADDRESS
    )
    if any(isinstance(cause, TimeoutError) for cause in causes):
        how = "timed out"
    elif any(isinstance(cause, ssl.SSLError) for cause in causes):
        how = "failed to speak HTTPS"
    elif reason := next(
        (cause.strerror for cause in causes if isinstance(cause, OSError) and cause.errno), ""
    ):
        how = f"does not answer ({reason})"
    else:
        how = "broke off its answer"
        advice += " It may expect HTTPS." if address.startswith("http:") and not datanode else ""
    return HdfsFault(FaultKind.SILENT, f"{who} {how}", advice, datanode)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        inner = next((each for each in error.args if isinstance(each, BaseException)), None)
        error = inner or error.__cause__
