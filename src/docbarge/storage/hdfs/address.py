"""Resolves an HDFS URI to a canonical file system name and its namenodes' URLs, without connecting."""

import posixpath
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from docbarge.errors import UsageError
from docbarge.storage.hdfs.config import PASSWORD_FILE, HadoopConfig

_PROTOCOLS = {"webhdfs": "http", "swebhdfs": "https"}
_WEB_PORTS = {"http": 9870, "https": 9871}
_RPC_PORT = 8020
_ANY_HOST = ("0.0.0.0", "[::]")
_URI = re.compile(r"(\w+):(?://([^/]*))?(.*)", re.DOTALL)
_AUTHORITY = re.compile(r"([\w-]+(?:\.[\w-]+)*\.?|\[[0-9A-Fa-f:.]+\])(?::(\d{1,5}))?")


@dataclass(frozen=True)
class FileSystem:
    uri: str  # the scheme and the authority
    urls: tuple[str, ...]
    kerberos: bool = False


@dataclass(frozen=True)
class _Namenode:
    authority: str  # how jobs name its file system
    rpc: str
    suffix: str  # the suffix of this namenode's configuration keys


def locate(place: str, webhdfs: str | None, config: HadoopConfig) -> tuple[FileSystem, str]:
    """Returns the file system that `place` names, and the path within it."""
    scheme, authority, path = _split(place)
    if authority:
        _host_and_port(authority)
    if scheme in _PROTOCOLS:
        return _by_web(scheme, authority, config), clean_path(path)
    return _by_hdfs(authority, _given_urls(webhdfs) if webhdfs else (), config), clean_path(path)


def clean_path(path: str) -> str:
    if re.search(r"[:\x00\ud800-\udfff]", path):
        raise UsageError(f"cannot use {path!r}: an HDFS path is UTF-8, with no colon. Choose another name.")
    return posixpath.normpath("/" + path.lstrip("/"))


def _split(uri: str) -> tuple[str, str, str]:
    """Splits a URI into scheme, authority and path. Unlike urlsplit, it keeps ? and # in the path."""
    parts = _URI.fullmatch(uri)
    return (parts[1].lower(), parts[2] or "", parts[3]) if parts else ("", "", uri)


def _host_and_port(authority: str) -> tuple[str, int | None]:
    if "@" in authority:
        raise UsageError("an HDFS address takes no user or password. Set HADOOP_USER_NAME, or run kinit.")
    parts = _AUTHORITY.fullmatch(authority)
    if not parts or int(parts[2] or 0) > 65535:
        raise UsageError(f"{authority!r} is not an HDFS address. Write HOST or HOST:PORT.")
    return parts[1].lower(), int(parts[2]) if parts[2] else None


def _given_urls(option: str) -> tuple[str, ...]:
    urls = []
    for url in option.replace(",", " ").split() or [option]:
        if not re.match(r"https?://[^;?#]+$", url):
            raise UsageError("--webhdfs takes URLs with commas, such as http://nn1:9870,http://nn2:9870.")
        _host_and_port(_split(url)[1])
        urls.append(url.rstrip("/").removesuffix("/webhdfs/v1"))
    return tuple(dict.fromkeys(urls))


def _by_web(scheme: str, authority: str, config: HadoopConfig) -> FileSystem:
    protocol = _PROTOCOLS[scheme]
    if not authority:
        raise UsageError(f"{scheme}:// needs an address. Write {scheme}://HOST:PORT/PATH, or hdfs:///PATH.")
    if authority in config.items("dfs.nameservices"):
        urls = tuple(_url(node, protocol, config) for node in _nameservice(authority, config))
        return FileSystem(f"{scheme}://{authority}", urls, _is_secured(config))
    host, port = _host_and_port(authority)
    address = f"{host}:{port or _WEB_PORTS[protocol]}"
    return FileSystem(f"{scheme}://{address}", (f"{protocol}://{address}",))


def _by_hdfs(authority: str, given: tuple[str, ...], config: HadoopConfig) -> FileSystem:
    scheme, default, _ = _split(config.get("fs.defaultFS") or config.get("fs.default.name"))
    if not authority and scheme in _PROTOCOLS and not given:
        return _by_web(scheme, default, config)
    default = default if scheme == "hdfs" else ""
    if not (authority := authority or default):
        return _unnamed(given, config)
    known = [node for name in config.items("dfs.nameservices") for node in _nameservice(name, config)]
    if default and default not in {node.authority for node in known}:
        known.append(_Namenode(default, default, ""))
    nodes = _matching(authority, known)
    if not nodes and not given:
        # The usual web port on that host would most likely belong to the other file system.
        if neighbours := _matching(_host_and_port(authority)[0], known):
            raise UsageError(
                f"hdfs://{authority} is not in {config.folder}, which has hdfs://{neighbours[0].rpc}. "
                "Check the port, or give the web address with --webhdfs."
            )
        nodes = [_Namenode(authority, authority, "")]
    protocol = "https" if config.get("dfs.http.policy").upper() == "HTTPS_ONLY" else "http"
    urls = given or tuple(_url(node, protocol, config, foreign=node not in known) for node in nodes)
    return FileSystem(f"hdfs://{nodes[0].authority if nodes else authority}", urls, _is_secured(config))


def _unnamed(given: tuple[str, ...], config: HadoopConfig) -> FileSystem:
    """Names the file system when no default one is configured, using its web address if there is only one."""
    if not given:
        lack = f"fs.defaultFS in {config.folder} names none" if config.folder else "none is configured"
        raise UsageError(
            f"hdfs:/// means the default HDFS, and {lack}. Set HADOOP_CONF_DIR, or give --webhdfs URL. "
            'For the sandbox, run `docbarge cluster start --hadoop` and `eval "$(docbarge cluster env)"`.'
        )
    url = urlsplit(given[0])
    if len(given) > 1 or url.path or not url.port:
        return FileSystem("hdfs://", given)
    return _by_web("swebhdfs" if url.scheme == "https" else "webhdfs", url.netloc, config)


def _nameservice(name: str, config: HadoopConfig) -> list[_Namenode]:
    ids = config.items(f"dfs.ha.namenodes.{name}")
    suffixes = [f".{name}.{each}" for each in ids] or [f".{name}"]
    addresses = [config.get(f"dfs.namenode.rpc-address{suffix}") for suffix in suffixes]
    # Hadoop treats a nameservice's name as a host name unless failover is configured for it.
    return [
        _Namenode(name if ids else rpc or name, rpc or name, suffix)
        for rpc, suffix in zip(addresses, suffixes, strict=True)
    ]


def _matching(authority: str, known: list[_Namenode]) -> list[_Namenode]:
    """Returns all namenodes of the file system that `authority` names, directly or by one namenode."""
    host, port = _host_and_port(authority)
    for node in known:
        its_host, its_port = _host_and_port(node.rpc)
        if authority == node.authority or (host == its_host and port in (None, its_port or _RPC_PORT)):
            return [other for other in known if other.authority == node.authority]
    return []


def _url(node: _Namenode, protocol: str, config: HadoopConfig, *, foreign: bool = False) -> str:
    key = f"dfs.namenode.{protocol}-address"
    host, port = _host_and_port(config.get(key + node.suffix) or config.get(key) or _ANY_HOST[0])
    if foreign and host not in _ANY_HOST:
        host, port = _ANY_HOST[0], None  # the setting is about another namenode
    if host in _ANY_HOST:
        host = _host_and_port(node.rpc)[0]
    return f"{protocol}://{'127.0.0.1' if host in _ANY_HOST else host}:{port or _WEB_PORTS[protocol]}"


def _is_secured(config: HadoopConfig) -> bool:
    """Whether WebHDFS needs Kerberos. The sandbox's takes a password instead."""
    return config.get("hadoop.security.authentication").lower() == "kerberos" and not config.get(
        PASSWORD_FILE
    )
