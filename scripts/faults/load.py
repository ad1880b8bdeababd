"""An archive with its records and its index, and the checks that follow a fault."""

import itertools
import json
import os
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from docbarge.elastic.destination import Destination
from docbarge.elastic.server import Server
from docbarge.extract.run import extract
from docbarge.extract.settings.options import Settings
from docbarge.pipeline.ingest import ingest
from docbarge.sandbox import cluster
from scripts.faults import evidence
from scripts.faults.archive import Archive
from scripts.faults.evidence import Content, Folder, HdfsFolder, LocalFolder, S3Folder
from scripts.faults.findings import Finding
from scripts.faults.ocr import WatchedOcr
from scripts.faults.run import Ending, complete
from tests import s3


@dataclass(frozen=True)
class Fresh:
    records: Content
    documents: Content
    before_ocr: Content  # the records of the first pass


class Bench:
    """The script's own sandbox and scratch folder."""

    def __init__(self, server: Server, scratch: Path) -> None:
        self.server, self.scratch = server, scratch
        self.ocr = WatchedOcr(scratch / "ocr")
        self._names = (f"load-{number}" for number in itertools.count(1))
        self._fresh: dict[tuple[Path, int], Fresh] = {}

    def load(self, archive: Archive, disk: Path | None = None) -> "Load":
        name = next(self._names)
        return Load(self, archive, LocalFolder((disk or self.scratch) / name), name)

    def load_in_hdfs(self, archive: Archive) -> "Load":
        name, hadoop = next(self._names), cluster.start_hadoop()
        os.environ["HADOOP_CONF_DIR"] = str(hadoop.conf_dir)
        return Load(self, archive, HdfsFolder(hadoop, f"/faults/{name}"), name)

    def load_in_s3(self, archive: Archive, endpoint: str) -> "Load":
        name = next(self._names)
        os.environ.update(s3.variables(endpoint))
        return Load(self, archive, S3Folder(s3.client(endpoint), s3.BUCKET, name), name)

    def fresh(self, archive: Archive) -> Fresh:
        """What an undisturbed first load of the archive gives now."""
        key = (archive.root, archive.version)
        if key not in self._fresh:
            name = next(self._names)
            folder = LocalFolder(self.scratch / name)
            extract(archive.root, folder.place, settings=Settings(ocr="never"))
            before_ocr = evidence.records(folder)
            summary = ingest(
                archive.root, Destination(name), records=folder.place, settings=Settings(ocr="auto")
            )
            self.ocr.take()
            fresh = Fresh(evidence.records(folder), evidence.documents(self.server, name), before_ocr)
            counts = {
                summary.extract.statuses.get("ok"),
                len(fresh.records.entries),
                len(fresh.documents.entries),
            }
            if counts != {archive.documents}:
                sys.exit(f"a fresh load of {archive.documents} documents went wrong: {summary}")
            self.server.request("DELETE", f"/{name}-000001")
            shutil.rmtree(folder.path)
            self._fresh[key] = fresh
        return self._fresh[key]


@dataclass
class Load:
    bench: Bench
    archive: Archive
    folder: Folder
    index: str
    _whole: set[bytes] = field(default_factory=set)  # the records of every version of the archive

    @property
    def command(self) -> list[str]:
        return [
            "ingest",
            str(self.archive.root),
            "--records",
            self.folder.place,
            "--index",
            self.index,
            "--json",
        ]

    def fresh(self) -> Fresh:
        fresh = self.bench.fresh(self.archive)
        self._whole.update(line for _, line in (*fresh.records.entries, *fresh.before_ocr.entries))
        return fresh

    def documents(self) -> Content:
        return evidence.documents(self.bench.server, self.index)

    def begin(self) -> dict[str, Any]:
        """A first run with no fault. Gives its summary."""
        self.fresh()
        ending = complete(self.command)
        if ending.code:
            sys.exit(f"a run with no fault failed: {ending}")
        summary: dict[str, Any] = json.loads(ending.output)
        return summary

    def check_remains(self, finding: Finding, ending: Ending, code: int) -> None:
        """Look at what the faulty run left. One that claims success must have finished the job."""
        if ending.code != code or "Traceback" in ending.errors:
            finding.problems.append(f"the run should have ended with {code}, but gave {ending}")
        self.fresh()
        finding.torn += evidence.torn(self.folder, self._whole)
        if ending.code == 0:
            self._compare(finding)
        else:
            finding.doubled += evidence.records(self.folder).doubled()

    def check_next_run(self, finding: Finding) -> int:
        """Run the same command, which must repair everything. Gives the number of new files it opened."""
        ending = complete(self.command)
        if ending.code:
            finding.problems.append(f"the next run gave {ending}")
        self._compare(finding)
        finding.torn += evidence.torn(self.folder, self._whole)
        verify = complete(["verify", self.folder.place, "--deep", "--index", self.index])
        finding.verified.append(verify.code == 0)
        if verify.code:
            finding.problems.append(f"verify gave {verify}")
        counts = {} if ending.code else json.loads(ending.output)["extract"]
        return int(counts.get("read", 0) + counts.get("moved", 0))

    def _compare(self, finding: Finding) -> None:
        fresh = self.fresh()
        for found, right in (
            (evidence.records(self.folder), fresh.records),
            (self.documents(), fresh.documents),
        ):
            finding.lost += found.lost(right)
            finding.doubled += found.surplus(right)
