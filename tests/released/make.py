"""Store what a release writes, for the tests that later versions must pass.

    PYTHONPATH=RELEASE/src python -m tests.released.make /srv/harbour tests/released/version1

RELEASE is a checkout of the release. The first folder must not exist: the archive is made there, and its path
goes into the records.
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

from docbarge.elastic.reader import IndexReader
from docbarge.pipeline.connect import connect
from tests.making import scan_of, write_pdf, write_zip
from tests.running import run

MODIFIED = 1_551_700_800
OPTIONS = ["--exclude", "private/", "--set", "project=harbour"]
OPTIONS += ["--field", "by=metatag.author", "--capture", "fee=.fee", "--language", "english"]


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
    for file in root.rglob("*"):
        os.utime(file, (MODIFIED, MODIFIED))


def main(scratch, target):
    scratch.mkdir(parents=True)
    write_archive(scratch / "archive")
    os.environ["DOCBARGE_HOME"] = str(scratch / "home")
    try:
        run("ingest", scratch / "archive", "--records", scratch / "records", "--index", "harbour", *OPTIONS)
        run("index", "-", "--index", "harbour", stdin=b"/old\tminutes.pdf\tquay repairs\n/old\tblank.pdf\t\n")
        server = connect()
        ((name, index),) = server.request("GET", "/harbour").items()
        documents = {
            hit["_id"]: hit["_source"] for hits in IndexReader(server, name).scan({}) for hit in hits
        }
    finally:
        run("cluster", "stop")
    for folder in ("archive", "records"):
        shutil.copytree(scratch / folder, target / folder, ignore=shutil.ignore_patterns("_lock", "_staged"))
    (target / "index.json").write_text(json.dumps(index | {"documents": documents}, indent=1) + "\n")
    shutil.rmtree(scratch)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
