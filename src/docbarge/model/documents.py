"""Converting a record's line to Elasticsearch documents. Every engine uses this conversion."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, islice
from typing import Any, ClassVar, NamedTuple

from docbarge.model import sections
from docbarge.model.dates import with_dates
from docbarge.model.fields import FIELDS
from docbarge.model.permissions import access_terms
from docbarge.model.records import JSON, BadRecord, Record, Status, decode, display_path, record_id
from docbarge.model.vectors import PACKED, unpacked_field
from docbarge.text import UNPRINTABLE, has_change_of_case, is_printable, one_line

# Elasticsearch rejects the whole document if a key and its value in a flattened field exceed 32,766 bytes.
MAX_META_KEYS = 1000
MAX_META_KEY = 200
MAX_META_VALUE = 7900

PEOPLE = ("from", "to", "cc", "bcc")
SHARED_ENVELOPE = "shared_envelope"

_COPIED = {field.name for field in FIELDS if field.is_copied} | {PACKED}
_NO_FOLDER = re.compile(r"((\w*hdfs|s3):/?)?")  # the root of a path or a URI, which is not a folder
_ADDRESS = re.compile(r"""[^\s<>"(),;@]{1,64}@[^\s<>"(),;@]+""")
_WHOLE_ADDRESS = re.compile(r"(?<![\w.+%&=-])\w[\w.+%&='-]{0,63}@[\w-]+(?:\.[\w-]+)+")
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"')
_COMMENT = re.compile(r"\([^()]*\)")
_HEX = re.compile("[0-9a-f]{7}")
_SUFFIX = re.compile(r"(?<=.)\.([^\W_]{1,10})\Z")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Document(NamedTuple):
    """An Elasticsearch document, ready to be sent."""

    id: str
    path: str
    source: bytes  # one line of JSON
    section_of: str = ""  # the record's id, if this is a further section of a long text


def fingerprint(line: bytes) -> str:
    digest = hashlib.sha256(b"1\n")  # part of the stored format
    digest.update(line)
    return digest.hexdigest()[:32]


def short_fingerprint(fingerprint: str) -> int:
    """Returns 28 bits of a fingerprint. A server adds in floating point, and must get an exact sum."""
    return int(fingerprint[:7], 16)


class Totals(NamedTuple):
    documents: int
    fingerprints: int  # the sum of the short ones


@dataclass(frozen=True)
class FolderTotals:
    """What the run that wrote a record folder knows of it, so that an index can be checked by its totals."""

    MAX_LOST: ClassVar[int] = 50_000  # a query takes 65,536 terms

    unrestricted: Totals
    restricted: Totals
    lost: Sequence[str]  # the ids whose records that run has removed


def to_documents(line: bytes) -> Iterator[Document]:
    """Converts a line that has been through `normalize_line`. Only a long text gives several documents.

    Raises BadRecord, before it yields any, if the line is not a valid record.
    """
    record = decode(line)
    fields = _fields(record, line)
    return documents_of(fields["id"], file_path(record), fields)


def documents_of(record_id: str, path: str, fields: dict[str, Any]) -> Iterator[Document]:
    for document_id, section in sections.split(record_id, fields):
        if PACKED in section:
            section = section | unpacked_field(section[PACKED])
        try:
            source = JSON.encode(section)
        except ValueError:
            raise BadRecord("the fourth column holds a number that JSON does not allow") from None
        try:
            encoded = source.encode()
        except UnicodeEncodeError:  # a JSON escape can encode half of a surrogate pair
            encoded = _SURROGATE.sub("\ufffd", source).encode()
        yield Document(document_id, path, encoded, "" if document_id == record_id else record_id)


def to_fields(line: bytes) -> dict[str, Any]:
    """Returns the fields of a record's document, with its whole text."""
    return _fields(decode(line), line)


def _fields(record: Record, line: bytes) -> dict[str, Any]:
    # Each character is replaced by exactly one space, so that page offsets stay correct. The first
    # test is only a fast path.
    text = record.text if is_printable(record.text) else UNPRINTABLE.sub(" ", record.text)
    fields = _described(record, text) if record.meta else _plain(record, text)
    return with_derived(
        {
            "id": record_id(record),
            "path": record.path,
            "title": record.title,
            **fields,
            "characters": len(fields["text"]),
            "fingerprint": fingerprint(line),
        }
    )


def with_derived(fields: dict[str, Any]) -> dict[str, Any]:
    """Returns a document's fields, with those that follow from the others."""
    fields = with_dates(fields)
    if isinstance(path := fields.get("path"), str):
        fields["relative_path"] = path.removeprefix(_shown_folder(str(fields.get("root", ""))))
    for name in ("relative_path", "name"):
        if isinstance(value := fields.get(name), str) and has_change_of_case(value):
            fields[f"{name}_parts"] = value
    if suffix := _SUFFIX.search(str(fields.get("name", ""))):
        fields["suffix"] = suffix[1].lower()
    if isinstance(sender := fields.get("from"), str):
        fields["sender"] = next(
            (address.lower() for address in _ADDRESS.findall(_without_names(sender))[-1:]), sender
        )
    if not fields.keys().isdisjoint(PEOPLE):
        people = ((name, str(one)) for name in PEOPLE if name in fields for one in _listed(fields[name]))
        if addresses := [address for name, person in people for address in addresses_in(name, person)]:
            fields["addresses"] = addresses
    if isinstance(rules := fields.get("access"), list):
        fields.setdefault("restricted", False)
        fields["access_terms"] = access_terms(tuple(map(str, rules)))
    if isinstance(long := fields.get("fingerprint"), str) and _HEX.match(long):
        fields["short_fingerprint"] = short_fingerprint(long)
    if content := fields.get("checksum") or fields.get("id"):
        fields["content_id"] = content
    return fields


def addresses_in(field: str, text: str) -> list[str]:
    """Returns the mail addresses in a text, as the field `addresses` has them."""
    return [f"{field}:{address}" for address in _WHOLE_ADDRESS.findall(_without_names(text).lower())]


@lru_cache(4096)
def _without_names(people: str) -> str:
    """Removes display names and comments, which may look like addresses."""
    if "<" in people:
        people = _QUOTED.sub(" ", people)
    people = _COMMENT.sub(" ", _COMMENT.sub(" ", people))
    return " ".join(one.rpartition("<")[2].partition(">")[0] for one in re.split("[,;]", people))


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def file_path(record: Record) -> str:
    """Returns the full path of the record's file, for display."""
    return record.path if record.meta else f"{record.path.rstrip('/')}/{record.title}"


def bounded_meta(raw: dict[str, Any]) -> dict[str, str | list[str]]:
    """Returns raw metadata, truncated to the limits of the index."""
    return {
        one_line(key).lower()[:MAX_META_KEY] or "_": (
            [_bounded_value(item) for item in value] if isinstance(value, list) else _bounded_value(value)
        )
        for key, value in islice(raw.items(), MAX_META_KEYS)
    }


def _bounded_value(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return one_line(text[: MAX_META_VALUE * 2])[:MAX_META_VALUE]


def _described(record: Record, text: str) -> dict[str, Any]:
    folder, _, name = record.path.rpartition("/")
    fields: dict[str, Any] = {"name": name, "folders": list(_ancestors(folder or "/")), "text": text}
    fields |= {key: value for key, value in record.meta.items() if key in _COPIED}
    if raw := record.meta.get("meta"):
        if not isinstance(raw, dict):
            raise BadRecord('"meta" is not a JSON object')
        fields["meta"] = bounded_meta(raw)
    return fields


def _plain(record: Record, text: str) -> dict[str, Any]:
    return {
        "name": unicodedata.normalize("NFC", record.title),
        "folders": list(_ancestors(record.path)),
        "status": Status.OK if text.strip() else Status.EMPTY,
        "text": unicodedata.normalize("NFC", text),
    }


@lru_cache(64)
def _shown_folder(root: str) -> str:
    return display_path(root).rstrip("/") + "/"


@lru_cache(4096)
def _ancestors(folder: str) -> tuple[str, ...]:
    paths = accumulate(folder.rstrip("/").split("/"), lambda parent, name: f"{parent}/{name}")
    return tuple(path for path in paths if not _NO_FOLDER.fullmatch(path))
