"""Store what a release writes, for the tests that later versions must pass.

    PYTHONPATH=RELEASE/src python -m tests.released.make /srv/harbour 2

RELEASE is a checkout of the release, and the number is its format version. The folder must not exist: the
archive is made there, and its path goes into the records. Run it as root, who then owns the files.
"""

import io
import json
import os
import shutil
import sys
import tarfile
from email.message import EmailMessage
from pathlib import Path

from PIL import Image

from docbarge.pipeline.connect import connect
from tests.making import scan_of, write_pdf, write_zip
from tests.running import run

MODIFIED = 1_551_700_800
OPTIONS = ["--exclude", "private/", "--set", "project=harbour"]
OPTIONS += ["--field", "by=metatag.author", "--capture", "fee=.fee", "--language", "english"]
MANIFEST = "path,matter\nreports,17\ninbox.mbox,18\n"
RESTRICTED = "board/minutes.pdf"


def message(subject, body, attachments=()):
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = "office@example.org", "pilots@example.org", subject
    mail["Date"], mail["Message-ID"] = "Mon, 04 Mar 2019 12:00:00 +0000", f"<{len(subject)}@example.org>"
    mail.set_content(body)
    for name, content in attachments:
        mail.add_attachment(content, maintype="application", subtype="octet-stream", filename=name)
    return mail.as_bytes()


def write_archive(root):
    write_pdf(root / "reports/annual.pdf", "tonnage rose", "", "dredging goes on", title="Annual report")
    write_pdf(root / "private/salaries.pdf", "confidential salaries")
    (root / "reports/cut.pdf").write_bytes(b"%PDF-1.4 and no more")
    (root / "ledger.png").write_bytes(scan_of("harbour dues"))
    Image.open(io.BytesIO(scan_of("customs receipt"))).save(root / "receipt.pdf", resolution=300)
    members = {
        "notes.txt": "mooring notes",
        "/chart.png": scan_of("pilot station"),
        "private/pay.txt": "wages",
    }
    write_zip(root / "bundle.zip", members)
    (root / "letter.eml").write_bytes(
        message("Berths", "berth nine is free", [("tides.txt", b"spring tides")])
    )
    mails = [
        message("Cranes", "two cranes"),
        message("Manifest", "see scan", [("a.png", scan_of("cargo list"))]),
    ]
    (root / "inbox.mbox").write_bytes(
        b"".join(b"From - Mon Mar  4 12:00:00 2019\n%b\n" % one for one in mails)
    )
    (root / "fees.html").write_text(
        "<title>Fees</title><meta name=author content=Port><b class=fee>12</b> a day"
    )
    with tarfile.open(root / "logs.tar", "w", format=tarfile.USTAR_FORMAT) as packed:
        (log := tarfile.TarInfo("log.txt")).size = 8
        packed.addfile(log, io.BytesIO(b"lighters"))
        link = tarfile.TarInfo("private/merger.txt")
        link.type, link.linkname = tarfile.LNKTYPE, "log.txt"
        packed.addfile(link)


def add_for_version_2(root):
    write_pdf(root / RESTRICTED, "takeover talks")
    (root / "tides.log").write_text("ebb and flood\n" * 75_000 + "shipwreck")


def set_dates_and_modes(root):
    """Git keeps neither."""
    for file in (root, *root.rglob("*")):
        os.utime(file, (MODIFIED, MODIFIED))
        file.chmod(0o755 if file.is_dir() else 0o600 if file == root / RESTRICTED else 0o644)


def main(scratch, version):
    scratch.mkdir(parents=True)
    write_archive(archive := scratch / "archive")
    options, target = OPTIONS, Path(__file__).with_name(f"version{version}")
    if version >= 2:
        add_for_version_2(archive)
        (scratch / "manifest.csv").write_text(MANIFEST)
        options = [*options, "--manifest", scratch / "manifest.csv"]
    set_dates_and_modes(archive)
    os.environ["DOCBARGE_HOME"] = str(scratch / "home")
    try:
        run("ingest", archive, "--records", scratch / "records", "--index", "harbour", *options)
        run("index", "-", "--index", "harbour", stdin=b"/old\tminutes.pdf\tquay repairs\n/old\tblank.pdf\t\n")
        server = connect()
        ((name, index),) = server.request("GET", "/harbour").items()
        hits = server.request("GET", f"/{name}/_search?size=1000")["hits"]["hits"]
    finally:
        run("cluster", "stop", "--purge")
    for folder in ("archive", "records"):
        shutil.copytree(scratch / folder, target / folder, ignore=shutil.ignore_patterns("_lock", "_staged"))
    documents = {hit["_id"]: hit["_source"] for hit in hits}
    (target / "index.json").write_text(json.dumps(index | {"documents": documents}, indent=1) + "\n")
    shutil.rmtree(scratch)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
