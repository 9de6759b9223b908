import gzip
import io
import pickle
import struct
import tracemalloc
import zipfile
import zlib

import pytest

from pipegrade.intake.archive import MAX_DEPTH, MAX_FILES, MAX_LISTED, unpack
from pipegrade.intake.handed_in import read_submission
from pipegrade.submission import Unreadable
from tests.intake.helpers import LAB, WORKED, read, tarred, zipped

FILES = {"work/heights.ipynb": WORKED, "work/helper.py": b"a = 1"}


def nested(depth):
    content = zipped(FILES)
    for _ in range(depth - 1):
        content = zipped({"inner.zip": content})
    return content


def with_field(archive, offset, layout, value):
    """The zip with one field of its last directory entry changed."""
    changed = bytearray(archive)
    struct.pack_into(layout, changed, archive.rindex(b"PK\1\2") + offset, value)
    return bytes(changed)


ARCHIVES = {
    "deflate.zip": zipped(FILES),
    "stored.zip": zipped(FILES, zipfile.ZIP_STORED),
    "bzip2.zip": zipped(FILES, zipfile.ZIP_BZIP2),
    "lzma.zip": zipped(FILES, zipfile.ZIP_LZMA),
    "windows.zip": zipped({path.replace("/", "\\"): data for path, data in FILES.items()}),
    "renamed.ipynb": zipped(FILES),
    "nested.zip": nested(MAX_DEPTH),
    "a.tar": tarred(FILES),
    "a.tgz": tarred(FILES, "gz"),
    "a.tar.bz2": tarred(FILES, "bz2"),
    "a.tar.xz": tarred(FILES, "xz"),
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_archives_are_unpacked(name):
    submission = read(ARCHIVES[name], name)
    assert submission.cells == read(WORKED).cells
    assert (submission.files, submission.review) == ({"helper.py": b"a = 1"}, [])


def test_a_gzipped_notebook():
    assert read(gzip.compress(WORKED), "heights.ipynb.gz").cells == read(WORKED).cells


def test_otters_log_is_neither_unpickled_nor_passed_on(tmp_path):
    class Log:
        def __reduce__(self):
            return open, (str(tmp_path / "unpickled"), "w")

    export = {"heights.ipynb": WORKED, ".OTTER_LOG": pickle.dumps(Log()), "__zip_filename__": b"a"}
    assert read(zipped(export), "heights_2025_03_14T09_30_00_000000.zip").files == {}
    assert not (tmp_path / "unpickled").exists()


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_paths_stay_inside(pack):
    names = ["../../up.txt", "/root.txt", "C:\\drive.txt", "a/./../b.txt", "esc\x1b.txt"]
    submission = read(pack({"heights.ipynb": WORKED} | dict.fromkeys(names, b"x")), "lab.zip")
    assert set(submission.files) == {"up.txt", "root.txt", "drive.txt", "a/b.txt", "esc_.txt"}


def test_links_are_left_out():
    link = with_field(zipped({"a.txt": b"x", "link": b"../secret"}), 38, "<L", 0o120777 << 16)
    assert [file.path for file in unpack({"a.zip": link}).files] == ["a.txt"]


def test_macos_names_are_utf8_without_saying_so():
    unflagged = zipped({"CXXpia.ipynb": WORKED}).replace(b"CXXpia", "Cópia".encode())
    assert read(unflagged, "a.zip").filename == "a.zip/Cópia.ipynb"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: nested(MAX_DEPTH + 1), "too deep"),
        (lambda: with_field(zipped(FILES), 24, "<L", 2**31), "more than 200 MB"),
        (lambda: gzip.compress(bytes(2**20)) * 5000, "more than 200 MB"),
        (lambda: zipped({str(n): b"" for n in range(MAX_FILES + 1)}), "more than 2,000 files"),
        (lambda: tarred({str(n): b"" for n in range(MAX_FILES + 1)}), "more than 2,000 files"),
        (lambda: b"PK\3\4" + b"PK\1\2" * (MAX_LISTED + 1), "more than 2,000 files"),
        (lambda: with_field(zipped(FILES), 8, "<H", 1), "password"),
        (lambda: with_field(zipped(FILES), 10, "<H", 9), "can't be unpacked"),
        (lambda: zipped(FILES)[:400], "can't be unpacked"),
        (lambda: tarred(FILES, "gz")[:400], "can't be unpacked"),
        (lambda: zipped({}), "empty zip"),
    ],
)
def test_refusals_name_their_cause(make, cause):
    with pytest.raises(Unreadable, match=cause):
        read(make(), "lab.zip")


def test_the_limits_hold_for_all_archives_together():
    half = zipped({str(n): b"" for n in range(MAX_FILES // 2 + 1)})
    (problem,) = unpack({"a.zip": half, "b.zip": half}).problems
    assert problem.startswith("`b.zip` holds more than")


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
def test_a_member_that_understates_its_size_is_not_inflated(method):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method, compresslevel=1) as archive:
        archive.writestr("zeros", bytes(60 * 2**20))
    lying = with_field(packed.getvalue(), 24, "<L", 10)
    tracemalloc.start()
    problems = unpack({"a.zip": lying}).problems
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "damaged" in problems[0]
    assert peak < 30 * 2**20


def test_a_zipped_environment_counts_for_nothing():
    environment = {f".venv/lib/{n}.py": b"" for n in range(MAX_FILES + 1)}
    assert read(zipped({"heights.ipynb": WORKED} | environment), "a.zip").files == {}


def test_a_bad_archive_does_not_cost_the_notebook_beside_it():
    submission = read_submission({"heights.ipynb": WORKED, "more.zip": nested(9)}, LAB)
    assert submission.filename == "heights.ipynb"
    assert any("too deep" in note for note in submission.notes)


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_the_first_member_that_holds_more_than_it_declares_shuts_the_zip(method):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        archive.writestr("heights.ipynb", WORKED)
        archive.writestr("zeros", bytes(100_000))
        archive.filelist[-1].file_size, archive.filelist[-1].CRC = 1, zlib.crc32(b"\0")
    with pytest.raises(Unreadable, match="damaged"):
        read(packed.getvalue(), "a.zip")
