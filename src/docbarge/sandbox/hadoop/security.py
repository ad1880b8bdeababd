"""What keeps other users out of the sandbox's Hadoop: Kerberos for its RPC, and a password for its web ports.

The keytab and the password can be read only by the daemons' user, and by root if root started them.
"""

import pwd
import re
import secrets
import struct
from contextlib import suppress

from docbarge.home import SANDBOX_HDFS_PASSWORD
from docbarge.jvm.account import CALLER
from docbarge.sandbox.hadoop.daemons import SUPERUSER, HadoopPaths, HadoopPorts
from docbarge.sandbox.paths import make_traversable, write_private
from docbarge.sandbox.ports import LOOPBACK

REALM = "DOCBARGE.SANDBOX"
_SERVICE = f"{SUPERUSER}/localhost"  # every daemon's principal
_AES_128, _KEYTAB_FORMAT = 17, b"\x05\x02"


def caller() -> str:
    """Returns the name under which Hadoop knows this user."""
    with suppress(KeyError):
        return re.sub(r"[^\w.-]", "_", pwd.getpwuid(CALLER.uid).pw_name.partition("@")[0], flags=re.ASCII)
    return "user"


def write_secrets(paths: HadoopPaths) -> None:
    """Makes new keys and a new password. No daemon may be running."""
    make_traversable(paths.keytab.parent)
    keytab = _KEYTAB_FORMAT + b"".join(map(_keytab_entry, (f"krbtgt/{REALM}", _SERVICE, caller())))
    password = secrets.token_hex(16).encode()
    for file, content in ((paths.keytab, keytab), (paths.password_file, password)):
        write_private(file, content)
        paths.sandbox.account.chown(file)
    write_private(paths.sandbox.home / SANDBOX_HDFS_PASSWORD, password)


def _keytab_entry(principal: str) -> bytes:
    def counted(value: bytes) -> bytes:
        return struct.pack(">H", len(value)) + value

    parts = principal.encode().split(b"/")
    name = struct.pack(">H", len(parts)) + b"".join(map(counted, (REALM.encode(), *parts)))
    # The kind of name, a time, the key's version and its cipher.
    entry = name + struct.pack(">IIBH", 1, 0, 1, _AES_128) + counted(secrets.token_bytes(16))
    return struct.pack(">I", len(entry)) + entry


def krb5_conf(ports: HadoopPorts) -> bytes:
    lines = [
        "[libdefaults]",
        f"default_realm = {REALM}",
        "udp_preference_limit = 1",
        "permitted_enctypes = aes128-cts-hmac-sha1-96",
        "[realms]",
        f"{REALM} = {{",
        f"kdc = {LOOPBACK}:{ports.kdc}",
        "}",
    ]
    return "".join(f"{line}\n" for line in lines).encode()


def core_settings(paths: HadoopPaths) -> dict[str, object]:
    return {
        "hadoop.security.authentication": "kerberos",
        "hadoop.http.filter.initializers": "docbarge.PasswordGate",
        "docbarge.password.file": paths.password_file,
        # The caller may act as any user, which is how HADOOP_USER_NAME takes effect.
        f"hadoop.proxyuser.{caller()}.hosts": "*",
        f"hadoop.proxyuser.{caller()}.users": "*",
    }


def hdfs_settings(paths: HadoopPaths) -> dict[str, object]:
    return {
        **{f"dfs.{daemon}.kerberos.principal": f"{_SERVICE}@{REALM}" for daemon in ("namenode", "datanode")},
        **{f"dfs.{daemon}.keytab.file": paths.keytab for daemon in ("namenode", "datanode")},
        "dfs.block.access.token.enable": "true",
        "dfs.data.transfer.protection": "authentication",
        # Otherwise a datanode needs root's ports or HTTPS. Its traffic never leaves this machine.
        "ignore.secure.ports.for.testing": "true",
    }


def yarn_settings(paths: HadoopPaths) -> dict[str, object]:
    return {
        f"yarn.{daemon}.{name}": value
        for daemon in ("resourcemanager", "nodemanager")
        for name, value in (("principal", f"{_SERVICE}@{REALM}"), ("keytab", paths.keytab))
    }
