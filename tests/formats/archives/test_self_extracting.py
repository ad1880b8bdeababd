import gzip
import io
import struct
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from docbarge.extract.settings.archive import Archive
from docbarge.extract.settings.options import Settings
from docbarge.extract.worker.isolated import Isolated
from docbarge.extract.worker.read_file import read_file
from docbarge.extract.worker.reuse import ReadingCache
from docbarge.extract.worker.status import WorkerStatus
from docbarge.extract.worker.task import Task
from docbarge.formats.detect.content import non_document_type, type_of
from docbarge.formats.read import read_document
from docbarge.formats.registry import LINUX_PROGRAM, SELF_EXTRACTING, WINDOWS_PROGRAM
from docbarge.model.records import Status, decode
from docbarge.originals.unpack import WantedMembers, unpacked
from docbarge.sources.remote import RemoteSource
from docbarge.storage.local import LocalStore
from tests.formats.archives.making import cab, rar4, rar5, windows_program
from tests.formats.opening import Counting, noise, opened
from tests.making import write_zip
from tests.programs import require
from tests.reading import read_all

FILES = {"minutes/march.txt": b"tide tables", "b.bin": noise(20_000), "last.txt": b"last"}
LONG_CODE = {".data": noise(200_000)}
DOS_PROGRAM = struct.pack("<2s2H", b"MZ", 100, 3) + noise(1118)


def zipped(files, stub=b""):
    """With a stub, the offsets count from the stub's start. Otherwise they count from the zip's."""
    with zipfile.ZipFile(file := io.BytesIO(stub), "a") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def told(data):
    return type_of(io.BytesIO(data), "a.exe")


def read(data):
    assert told(data) == SELF_EXTRACTING
    assert non_document_type(data, "a.exe", size=len(data)) == ""
    return opened(read_document, data, type=SELF_EXTRACTING)


@pytest.mark.parametrize("kind", ["zip", "7z", "rar4", "rar5", "cab"])
def test_an_archive_behind_any_kind_of_program_is_read(seven, kind):
    packed = {"zip": zipped, "7z": seven, "rar4": rar4, "rar5": rar5, "cab": cab}[kind](FILES)
    for data in (
        windows_program(LONG_CODE, packed),
        windows_program(appended=b';!@Install@!UTF-8!\nTitle="PK\3\4"\n;!@InstallEnd@!' + packed),
        windows_program(appended=packed, certificate=noise(70_000)),
        DOS_PROGRAM + packed,
        Path(require("true")).read_bytes() + packed,
    ):
        result = read(data)
        assert (result.reading.status, result.files) == (Status.OK, FILES)


def test_what_7z_makes_is_read_with_its_password(seven):
    data = seven(FILES, "-sfx", "-psecret", "-mhe", suffix="exe")
    assert read(data).reading.status is Status.ENCRYPTED
    assert opened(read_document, data, type=SELF_EXTRACTING, passwords=["secret"]).files == FILES


def test_offsets_may_count_from_the_programs_start():
    assert read(zipped(FILES, windows_program())).files == FILES


def test_winzip_and_iexpress_keep_the_archive_in_a_section():
    resources = "CABINET".encode("utf-16-le") + noise(80_000) + cab(FILES) + noise(3000)
    assert read(windows_program({"_winzip_": zipped(FILES)})).files == FILES
    assert read(windows_program({".rsrc": resources, ".reloc": noise(3000)})).files == FILES


@pytest.mark.parametrize("pack", [zipped, rar5])
def test_a_cut_archive_keeps_its_first_members_and_is_not_taken_for_the_last_of_them(pack):
    inner = zipped({"inner.txt": b"inner"})
    data = windows_program(appended=pack({"a.txt": b"first", "b.zip": inner, "c.txt": b"lost"}))
    result = read(data[: data.index(inner) + len(inner)])
    assert (result.reading.status, result.files) == (Status.PARTIAL, {"a.txt": b"first", "b.zip": inner})


def test_an_archive_that_ends_with_a_pdf_is_not_taken_for_it():
    assert read(windows_program(appended=zipped({"a.pdf": b"%PDF-1.4 startxref %%EOF"}))).names == ["a.pdf"]


@pytest.mark.parametrize(
    "appended",
    [
        noise(5000) + b"PK\3\4 7z\xbc\xaf\x27\x1c Rar!\x1a\x07\0 Rar!\x1a\x07\1\0 MSCF\0\0\0\0" + noise(5000),
        noise(9000) + zipped(FILES) + noise(100_000),
        cab(FILES) + noise(100_000),
        zipped({"META-INF/MANIFEST.MF": b"", "Main.class": b""}),
        b"#!python.exe\n" + zipped({"__main__.py": b"main()"}),
        zipped({"os.pyc": b"", "re.pyc": b""}),
    ],
    ids=["signatures", "a zip among its data", "a CAB among its data", "Java", "launcher", "frozen Python"],
)
def test_a_program_with_data_or_code_at_its_end_is_only_a_program(appended):
    assert told(windows_program(appended=appended)) == WINDOWS_PROGRAM


def test_an_ordinary_program_is_known_by_its_start_even_if_it_holds_a_zip():
    windows = windows_program(LONG_CODE | {".rsrc": zipped(FILES)}, certificate=noise(9000))
    for data, mime in (windows, WINDOWS_PROGRAM), (Path(require("bash")).read_bytes(), LINUX_PROGRAM):
        assert non_document_type(data[: 64 << 10], "a", size=len(data)) == mime
        assert (type_of(file := Counting(data), "a"), file.taken) == (mime, 64 << 10)


def test_a_program_that_starts_with_much_padding_is_not_taken_for_text():
    assert told(Path(require("true")).read_bytes()[:20] + bytes(4000) + b"names " * 3000) == LINUX_PROGRAM


def test_damaged_headers_raise_nothing():
    linux = Path(require("true")).read_bytes()
    for data, places in (windows_program(appended=rar5(FILES)), range(2, 360)), (linux, range(4, 130)):
        for place in places:
            for damaged in data[:place] + b"\xff" + data[place + 1 :], data[:place] + noise(40):
                assert told(damaged)


def test_as_a_member_it_is_read_and_its_members_can_be_downloaded(archive):
    program = windows_program(LONG_CODE, zipped(FILES))
    outer = write_zip(archive / "a.zip", {"a.exe": program, "b.exe.gz": gzip.compress(program)})
    found = [record for record in read_all(outer) if record.text == "tide tables"]
    assert [record.path.partition("a.zip!/")[2] for record in found] == [
        "a.exe!/minutes/march.txt",
        "b.exe.gz!/b.exe!/minutes/march.txt",
    ]
    wanted = WantedMembers(found[0].meta["outer"], [(record.meta["id"], record.path) for record in found])
    with (
        outer.open("rb") as file,
        closing(Isolated()) as isolated,
        unpacked(isolated, file, wanted) as copies,
    ):
        assert [copy.read_bytes() for copy in copies.values()] == [b"tide tables"] * 2


@pytest.mark.parametrize(
    ("appended", "limit", "last"),
    [(zipped(FILES), None, (4, "ok")), (zipped(FILES), 1000, (1, "failed")), (b"", 1000, (1, "unsupported"))],
    ids=["read", "too large", "ordinary"],
)
def test_a_store_gives_the_rest_of_a_program_that_may_hold_an_archive(archive, appended, limit, last):
    size = (path := archive / "a.exe").write_bytes(windows_program(LONG_CODE, appended))
    remote = Archive(RemoteSource(str(archive), LocalStore(archive)), Settings(max_file_size=limit))
    task, entries = Task(remote.reading_config(), str(path), str(path), size, 0), []
    read_file(task, entries.append, WorkerStatus(), ReadingCache())
    assert (len(entries), decode(entries[-1][0]).meta["status"]) == last
