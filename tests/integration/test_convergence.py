"""Whatever happens to archives and their options, and however runs end, no text is lost and none leaks.

A model knows every word in the archives. After each step the indices are held against it, and in the end
against a fresh load. CONVERGENCE_MINUTES=60 goes on with further seeds for so long.
"""

import hashlib
import itertools
import os
import re
import shutil
import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from docbarge.elastic.destination import Destination
from docbarge.elastic.indices import read_indices
from docbarge.extract.settings import Limits, Settings
from docbarge.parts import writer
from docbarge.pipeline.ingest import ingest
from docbarge.pipeline.record_places import DefaultFolders
from docbarge.pipeline.verify import verify
from docbarge.report import Progress, Reporter
from tests.crashing import Crash, crashing_stores
from tests.making import read_records, write_pdf, write_zip
from tests.scans import mail, scan, word

MINUTES = float(os.environ.get("CONVERGENCE_MINUTES", 0))
FOLDERS = st.sampled_from(["a", "ab", "a/b", "private"])
PATHS = st.builds("{}/{}".format, FOLDERS, st.sampled_from(["one", "two", "secret"]))
PICK = st.integers(0, 99)
KINDS = st.sampled_from(["pdf", "corrupt", "scan", "scanned pdf", "copy", "zip", "mailbox"])
ARCHIVES = st.sampled_from(["main", "main", "main", "second"])
INDICES = st.sampled_from(["public", "public", "staff"])
ENDINGS = st.sampled_from(["crash", "crash", "ctrl-c", "time limit", "whole", "whole"])
CHANGES = st.sampled_from([None, None, "private/", "secret*", "set", "language", "ocr", "engine"])
EXCLUDES = {"private/": re.compile(r"(^|/)private/"), "secret*": re.compile(r"(^|/)secret")}
TRACKED = re.compile(r"(?:text|eng|deu)\d+")


class Interrupt(KeyboardInterrupt):
    """So that a real Ctrl-C still ends the test."""


class CtrlC(Reporter, Progress):
    """Interrupts the main thread as the nth step begins, or the nth file is read."""

    def __init__(self, events):
        self._left = events

    @contextmanager
    def step(self, name, *_):
        self.advance()
        yield self if name in ("Reading", "OCR") else Progress()

    def advance(self, *_, **__):
        self._left -= 1
        if self._left < 0:
            raise Interrupt


@dataclass(frozen=True)
class Content:
    """A file's bytes, and its words, each with the path of its member. A scan's word is in English."""

    data: bytes
    words: frozenset = frozenset()

    def inside(self, name):
        return {(f"!/{name}{member}", one) for member, one in self.words}


@dataclass
class Load:
    """What the model expects of one archive in one index."""

    settings: Settings = field(default_factory=lambda: Settings(exclude=[], ocr="auto", ocr_language="eng"))
    # Options that every run gives until one has ended. The first keep out those of the other index.
    typed: Settings | None = field(
        default_factory=lambda: Settings(
            exclude="", constants="", ocr="auto", ocr_language="eng", pdf_engine="pdfium"
        )
    )
    enforced: set = field(default_factory=set)  # exclusions that a run has ended with
    recognised: set = field(default_factory=set)  # words from OCR that its record folder must have

    def takes(self, path):
        return not any(EXCLUDES[pattern].search(path) for pattern in self.settings.exclude)

    def change(self, what, number):
        now = self.settings
        if what in now.exclude:
            self.settings = replace(now, exclude=[one for one in now.exclude if one != what])
            self.typed = Settings(drop_exclude=what)
            self.enforced.remove(what)
        elif what in EXCLUDES:
            self.settings, self.typed = replace(now, exclude=[*now.exclude, what]), Settings(exclude=what)
        else:
            values = {
                "set": {"constants": f"batch={number}"},
                "language": {"ocr_language": "deu" if now.ocr_language == "eng" else "eng"},
                "ocr": {"ocr": "never" if now.ocr == "auto" else "auto"},
                "engine": {"pdf_engine": "pdfium" if now.pdf_engine == "pdfminer" else "pdfminer"},
            }[what]
            self.settings, self.typed = replace(now, **values), Settings(**values)
        self.recognised = {one for one in self.recognised if one.startswith(self.settings.ocr_language)}


def in_english(found):
    return {(path, one.replace("deu", "eng")) for path, one in found}


@pytest.mark.timeout(600 + MINUTES * 60)
@pytest.mark.matrix
def test_no_text_is_lost_and_none_leaks(server, index, documents, tesseract, tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "PART_BYTES", 1500)
    examples, seen = itertools.count(), Counter()

    class Nights(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.home = tmp_path / str(number := next(examples))
            monkeypatch.setenv("DOCBARGE_HOME", str(self.home / "data"))
            self.prefix, self.numbers = f"{index}-{number}", itertools.count()
            self.files, self.loads = {"main": {}, "second": {}}, {}
            for archive in self.files:
                self.put(archive, "always", self.make("pdf", archive, 0))

        def make(self, kind, archive, pick):
            number = next(self.numbers)
            if kind == "pdf":
                data = write_pdf(self.home / "scratch", f"text{number}").read_bytes()
                return Content(data, frozenset({("", f"text{number}")}))
            if kind == "corrupt":
                return Content(b"%%PDF-1.4 %d" % number)
            if kind in ("scan", "scanned pdf"):
                return Content(
                    scan(number, "PNG" if kind == "scan" else "PDF"), frozenset({("", word(number))})
                )
            known = list(self.files[archive].values())
            if kind == "copy":
                return known[pick % len(known)]
            members = {"old": known[pick % len(known)], "secret.png": self.make("scan", archive, 0)}
            if kind == "mailbox":
                return self.message(members)
            members["private/text.pdf"] = self.make("pdf", archive, 0)
            data = write_zip(
                self.home / "scratch", {name: one.data for name, one in members.items()}
            ).read_bytes()
            return Content(data, frozenset().union(*(one.inside(name) for name, one in members.items())))

        def message(self, attachments):
            subject = f"subject{next(self.numbers)}"
            name = f"message-{hashlib.sha256(f'<{subject}@example.org>'.encode()).hexdigest()[:10]}.eml"
            words = (one.inside(f"{name}!/{file}") for file, one in attachments.items())
            data = mail(subject, {file: one.data for file, one in attachments.items()})
            return Content(data, frozenset().union(*words))

        def put(self, archive, path, content):
            (file := self.home / archive / path).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content.data)
            self.files[archive][path] = content

        def chosen(self, archive, pick):
            paths = sorted(self.files[archive].keys() - {"always"})
            return paths[pick % len(paths)] if paths else None

        def truth(self, archive, load):
            words = {
                (path + member, one)
                for path, file in self.files[archive].items()
                for member, one in file.words
            }
            return {(path, one) for path, one in words if load.takes(path)}

        def indexed(self, archive, name):
            """The archive's documents, by their paths in it."""
            root = f"{self.home / archive}/"
            found = (
                documents(f"{self.prefix}-{name}") if read_indices(server, f"{self.prefix}-{name}") else {}
            )
            return {path.removeprefix(root): one for path, one in found.items() if path.startswith(root)}

        def searchable(self, archive, name):
            found = self.indexed(archive, name).items()
            return {(path, one) for path, document in found for one in TRACKED.findall(document["text"])}

        def records(self, archive, name):
            folder = DefaultFolders(str(self.home / archive)).for_index(f"{self.prefix}-{name}")
            return folder and folder.store.path

        @initialize(files=st.lists(st.tuples(PATHS, KINDS, PICK), min_size=5, max_size=8))
        def begin(self, files):
            for path, kind, pick in files:
                self.write("main", path, kind, pick, older=False)
            self.run("main", "public")

        @rule(archive=ARCHIVES, path=PATHS, kind=KINDS, pick=PICK, older=st.booleans())
        def write(self, archive, path, kind, pick, older):
            self.put(archive, path, self.make(kind, archive, pick))
            if older:
                os.utime(self.home / archive / path, (1e9, 1e9))

        @rule(archive=ARCHIVES, pick=PICK, to=st.none() | PATHS, packed=st.booleans())
        def move_or_delete(self, archive, pick, to, packed):
            if path := self.chosen(archive, pick):
                content = self.files[archive].pop(path)
                if to and not packed:
                    (self.home / archive / to).parent.mkdir(parents=True, exist_ok=True)
                    (self.home / archive / path).replace(self.home / archive / to)
                    self.files[archive][to] = content
                    return
                (self.home / archive / path).unlink()
                if to:
                    self.put(archive, to, self.message({"moved": content}))

        @rule(archive=ARCHIVES, folder=FOLDERS, rename=st.booleans())
        def rename_or_remove_folder(self, archive, folder, rename):
            if (self.home / archive / folder).exists():
                files, name = self.files[archive], f"f{next(self.numbers)}"
                shutil.move(
                    self.home / archive / folder, (self.home / archive if rename else self.home) / name
                )
                for path in [path for path in files if path.startswith(f"{folder}/")]:
                    content = files.pop(path)
                    if rename:
                        files[name + path.removeprefix(folder)] = content

        @rule(archive=ARCHIVES, pick=PICK, kind=KINDS)
        def append_message(self, archive, pick, kind):
            for path, old in list(self.files[archive].items()):
                if old.data.startswith(b"From - ") and len(old.data) < 200_000:
                    new = self.message({"new": self.make(kind, archive, pick)})
                    self.put(archive, path, Content(old.data + new.data, old.words | new.words))

        @rule(archive=ARCHIVES, touch=st.booleans())
        def chmod_or_touch(self, archive, touch):
            for path in self.files[archive]:
                file = self.home / archive / path
                file.touch() if touch else file.chmod(file.stat().st_mode ^ 0o020)

        @rule(
            archive=ARCHIVES,
            name=INDICES,
            ending=ENDINGS,
            when=st.integers(0, 20),
            change=CHANGES,
            retry=st.booleans(),
            file=st.tuples(PATHS, KINDS, PICK),
        )
        def night(self, archive, name, ending, when, change, retry, file):
            self.write(archive, *file, older=False)
            load = self.loads.setdefault((archive, name), Load())
            if change and not load.typed:
                load.change(change, next(self.numbers))
                seen[change] += 1
                if change in load.settings.exclude and ending != "whole":
                    load.recognised.clear()  # what is excluded goes at once, even if it has a copy elsewhere
            self.run(archive, name, ending, when, retry)

        # Hypothesis picks among the rules alike, and runs matter most.
        another_night = rule(
            archive=ARCHIVES,
            name=INDICES,
            ending=ENDINGS,
            when=st.integers(0, 20),
            change=CHANGES,
            retry=st.booleans(),
        )(lambda self, **how: self.night(**how, file=("a/one", "copy", how["when"])))

        def run(self, archive, name, ending="whole", when=0, retry=False):
            load = self.loads.setdefault((archive, name), Load())
            truth, before = self.truth(archive, load), in_english(self.searchable(archive, name))
            present = {one[3:] for _, one in truth if one.startswith("eng")}
            load.recognised = {one for one in load.recognised if one[3:] in present}
            recognised = set().union(
                *(one.recognised for (of, _), one in self.loads.items() if of == archive)
            )
            options = {
                "settings": load.typed or Settings(),
                "limits": Limits(
                    workers=2, retry_failed=retry, time_limit=0 if ending == "time limit" else None
                ),
                "reporter": CtrlC(when // 2) if ending == "ctrl-c" else Reporter(),
            }
            tesseract.calls()
            try:
                with crashing_stores(when if ending == "crash" else None):
                    summary = ingest(self.home / archive, Destination(f"{self.prefix}-{name}"), **options)
            except (Crash, Interrupt):
                summary = None
            seen[ending if summary is None or summary.extract.pending else "whole"] += 1
            calls, after = tesseract.calls(), self.searchable(archive, name)
            seen["OCR"] += calls.total()
            assert not [one for one in calls if one in recognised or calls[one] > 1], "OCR was repeated"
            assert not (before & truth) - in_english(after), "a word of an unchanged file went missing"
            if records := self.records(archive, name):
                read_records(records)  # none is incomplete, and none stands twice
            if summary is None:
                return None
            load.typed, load.enforced = None, set(load.settings.exclude)
            language = load.settings.ocr_language
            load.recognised |= {one for _, one in after if one.startswith(language) and one[3:] in present}
            if not (summary.extract.pending or summary.extract.held_back):
                assert in_english(after) <= truth
                if load.settings.ocr == "auto":
                    assert after == {(path, one.replace("eng", language)) for path, one in truth}
            return summary

        @invariant()
        def nothing_excluded_is_searchable(self):
            for (archive, name), load in self.loads.items():
                paths = self.indexed(archive, name)
                assert not [
                    path for path in paths for pattern in load.enforced if EXCLUDES[pattern].search(path)
                ]

        def teardown(self):
            for (archive, name), load in self.loads.items():
                if load.typed:
                    self.run(archive, name)
                if load.settings.ocr == "never":
                    load.change("ocr", 0)
                summary = self.run(archive, name)
                assert (summary.after_ocr or summary.index).stragglers == 0
                fresh = self.home / f"fresh-{archive}-{name}"
                to = Destination(f"{self.prefix}-{name}-fresh")
                ingest(self.home / archive, to, records=fresh, settings=load.settings)
                assert read_records(self.records(archive, name)) == read_records(fresh)
                assert self.indexed(archive, name) == self.indexed(archive, f"{name}-fresh")
                assert not verify(self.home / archive, f"{self.prefix}-{name}", deep=True).counts
            seen.update(["examples", *(f"{archive} in {name}" for archive, name in self.loads)])
            for found in read_indices(server, f"{self.prefix}-*"):
                server.request("DELETE", f"/{found.name}")

    quick = settings(
        max_examples=6,
        stateful_step_count=25,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    deadline = time.monotonic() + MINUTES * 60
    for number in itertools.count():
        run_state_machine_as_test(seed(number)(Nights), settings=quick)
        if time.monotonic() > deadline:
            break
    print(dict(seen))
    assert {"crash", "ctrl-c", "time limit", "OCR", "main in staff", "second in public"} <= set(seen)
