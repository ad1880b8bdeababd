"""The settings that make Spark encrypt what it sends to its executors, which includes credentials."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

AUTHENTICATE = "spark.authenticate"
_ENCRYPT = "spark.network.crypto.enabled"
_SHUFFLE_SERVICE = "spark.shuffle.service.enabled"
_MAKES_A_SECRET = re.compile(r"local(\[.*\])?|yarn|k8s://.*")


@dataclass(frozen=True)
class Encryption:
    settings: Mapping[str, str] = field(default_factory=dict)
    warning: str = ""  # if the credentials stay unencrypted


def encryption(master: str, own: Mapping[str, str]) -> Encryption:
    """Returns what to add to `own`, the user's and the site's settings. None of those is overridden."""

    def is_on(name: str) -> bool:
        return own.get(name, "").strip().lower() == "true"

    def without(why: str) -> Encryption:
        is_local = master.partition("[")[0] == "local"  # its executor is in the driver's process
        warning = f"Spark sends credentials to its executors unencrypted, because {why}."
        return Encryption(warning="" if is_local else warning)

    is_encrypted = is_on(AUTHENTICATE) and (is_on(_ENCRYPT) or is_on(f"{AUTHENTICATE}.enableSaslEncryption"))
    if is_encrypted or is_on("spark.ssl.rpc.enabled"):
        return Encryption()
    if not _MAKES_A_SECRET.fullmatch(master):
        return without(
            f"a standalone cluster makes no secret. Set {AUTHENTICATE}, {AUTHENTICATE}.secret and {_ENCRYPT} "
            "on all its machines"
        )
    if off := [name for name in (AUTHENTICATE, _ENCRYPT) if name in own and not is_on(name)]:
        return without(f"its settings turn off {' and '.join(off)}")
    wanted = {AUTHENTICATE: "true", _ENCRYPT: "true"}
    if not is_on(_SHUFFLE_SERVICE):
        # A shuffle service must have the same version, and may be turned on where `own` does not show it.
        # The cipher stays Spark's default, since AES/GCM loses messages in several releases.
        wanted |= {"spark.network.crypto.authEngineVersion": "2", _SHUFFLE_SERVICE: "false"}
    elif not is_on(AUTHENTICATE):
        return without(
            "a shuffle service that does not authenticate would refuse the executors. This job needs none, "
            f"so add `--conf {_SHUFFLE_SERVICE}=false`"
        )
    return Encryption({name: value for name, value in wanted.items() if name not in own})
