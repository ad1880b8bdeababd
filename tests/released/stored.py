"""Putting what a release stored where a test can use it. `make.py` says how it was written."""

import json
import shutil
from pathlib import Path

from docbarge.elastic.bulk import Action, bulk_writer
from docbarge.formats.mail.envelope import ENVELOPE
from docbarge.model.documents import Document
from docbarge.model.permissions import KEYS
from tests.released.make import MANIFEST, set_dates_and_modes

ADDED = {
    *ENVELOPE,
    *KEYS,
    "access_terms",
    "attachments",
    "language",
    "local_date",
    "local_created",
    "relative_path",
    "sender",
    "suffix",
    "short_fingerprint",
    "addresses",
    "content_id",
}
ROOT = "/srv/harbour/archive"
_SET_BY_SERVER = ("uuid", "version", "creation_date", "provided_name", "routing")


def as_in_version_1(fields):
    """Returns a record's metadata or a document without the later keys, and the hash that covers them."""
    return {name: value for name, value in fields.items() if name not in (*ADDED, "fingerprint")}


def stored(version):
    return Path(__file__).with_name(f"version{version}")


def restore_files(archive, records, version=1):
    """The archive is mounted elsewhere now, and is still recorded under its first path."""
    shutil.copytree(stored(version) / "archive", archive, dirs_exist_ok=True)
    set_dates_and_modes(archive)
    shutil.copytree(stored(version) / "records", records, ignore=shutil.ignore_patterns("_indices"))
    marker = json.loads((records / "_docbarge.json").read_text())
    marker["archives"].append(str(archive))
    marker["settings"]["path_prefix"] = ROOT
    if "manifest" in marker["settings"]:
        marker["settings"]["manifest"] = str(manifest := archive.with_name("manifest.csv"))
        manifest.write_text(MANIFEST)
    (records / "_docbarge.json").write_text(json.dumps(marker))


def restore_index(server, name, records, patterns=None, version=1):
    """Gives its documents, by path."""
    dump = json.loads((stored(version) / "index.json").read_text())
    (listed,) = dump["mappings"]["_meta"]["docbarge"]["archives"]
    listed |= {"records": str(records)} | ({} if patterns is None else {"patterns": patterns})
    if listed.get("options") and records.exists():
        listed["options"] = json.loads((records / "_docbarge.json").read_text())["settings"]
    settings = {key: value for key, value in dump["settings"]["index"].items() if key not in _SET_BY_SERVER}
    body = {"aliases": {name: {}}, "mappings": dump["mappings"], "settings": settings}
    server.request("PUT", f"/{name}-000001", body)
    with bulk_writer(server, name, 1, lambda *_: None) as writer:
        for document_id, source in dump["documents"].items():
            writer.add(Action.put(Document(document_id, "", json.dumps(source).encode())))
    server.request("POST", f"/{name}/_refresh")
    files = (one for one in dump["documents"].values() if "section_of" not in one)
    return {(one["path"], one["title"]): as_in_version_1(one) for one in files}
