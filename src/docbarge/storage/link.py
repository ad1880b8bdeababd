"""A URL from which a job's task can read one file, with no credentials and no library for its store."""

import ssl
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, cast

import urllib3

from docbarge.errors import DocbargeError
from docbarge.storage.lines import read_lines

_RETRY = urllib3.Retry(8, backoff_factor=0.5, status_forcelist=(429, 500, 502, 503, 504))


@dataclass(frozen=True)
class Link:
    place: str
    url: str = field(repr=False)  # whoever has it can read the file, so no message may quote it
    ca_pem: str = field(default="", repr=False)

    def lines(self) -> Iterator[bytes]:
        context = ssl.create_default_context(cadata=self.ca_pem or None)
        try:
            with urllib3.PoolManager(ssl_context=context, retries=_RETRY, timeout=60) as pool:
                reply = pool.request("GET", self.url, preload_content=False, decode_content=False)
                if reply.status != 200:
                    why = "the credentials may have expired" if reply.status < 404 else "it may be gone"
                    raise DocbargeError(f"cannot read {self.place}: HTTP {reply.status}; {why}.")
                reply.auto_close = False  # type: ignore[attr-defined]  # or a buffered reader fails at its end
                yield from read_lines(cast(IO[bytes], reply), self.place)
        except urllib3.exceptions.HTTPError as error:
            cause = type(getattr(error, "reason", None) or error).__name__
            raise DocbargeError(
                f"cannot read {self.place}: {cause}. The nodes must reach its server."
            ) from None
