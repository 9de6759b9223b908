"""Whatever is handed in gives a usable submission or a named refusal."""

import json
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pipegrade.errors import UserError
from pipegrade.intake.download import open_download
from pipegrade.intake.handed_in import read_submission
from pipegrade.intake.script_cells import statement_cells
from pipegrade.submission import Unreadable
from tests.intake.helpers import LAB, Q1, WORKED, heights, saved, tarred, write_tree, zipped

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=list(HealthCheck),
)
FILES = {"lab/heights.ipynb": WORKED, "lab/helper.py": b"a = 1"}
METHODS = [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA]
NOTEBOOKS = [WORKED, saved(heights(why="é"), "utf-16"), saved(heights(why="é"), "cp1252")]
ARCHIVES = [zipped(FILES, method) for method in METHODS] + [tarred(FILES, c) for c in ("", "xz")]
KEYS = ["cells", "worksheets", "metadata", "source", "cell_type", "tags", "nbgrader", "grade_id"]
SYNTAX = [*"()[]{}'\"\\#@:% \n\n", '"""', "'''", "if x", "else", "# %%", "# In[1]:", "x = 1"]

names = st.sampled_from(["a.ipynb", "a.py", "a.md", "a.zip"]) | st.text()
paths = st.lists(
    st.sampled_from(["..", ".", "", "a", "a\\b", "data", "trees.csv", "é" * 300]) | st.text(),
    max_size=5,
).map("/".join)
values = st.recursive(
    st.none() | st.integers() | st.text(st.characters()) | st.sampled_from([Q1, "q1-test-1"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=12,
)
scripts = st.lists(st.sampled_from(SYNTAX)).map("".join)


@st.composite
def damaged(draw, originals):
    content = bytearray(draw(st.sampled_from(originals)))
    for _ in range(draw(st.integers(1, 3))):
        # A zip's table of contents is at its end.
        at = draw(st.integers(-250, len(content)))
        content[at : at + draw(st.integers(0, 4))] = draw(st.binary(max_size=4))
    return bytes(content[: draw(st.none() | st.integers(0, len(content)))])


def assert_result_or_refusal(files):
    try:
        submission = read_submission(files, LAB)
    except Unreadable as refusal:
        assert "hand" in str(refusal).lower(), "it says what to do"
        return None
    texts = [submission.filename, *submission.written.values(), *submission.notes]
    assert "".join([*texts, *(cell.source for cell in submission.cells)]).encode()
    assert set(submission.written) == {"why", "when"}
    return submission


@seeded
@given(names, st.binary() | damaged(NOTEBOOKS))
def test_any_file(name, content):
    assert_result_or_refusal({name: content})


@seeded
@given(values, values)
def test_any_json(top, extra_cell):
    assert_result_or_refusal({"a.ipynb": json.dumps(top).encode()})
    content = heights()
    content["cells"].append(extra_cell)
    submission = assert_result_or_refusal({"a.ipynb": json.dumps(content).encode()})
    assert submission.cells[3].source == Q1


@seeded
@given(scripts)
def test_any_script_keeps_the_statements_before_it(script):
    submission = assert_result_or_refusal({"a.py": f"{Q1}\npass\n{script}".encode()})
    assert [cell.source for cell in submission.cells[:2]] == Q1.split("\n")


@seeded
@given(scripts)
def test_cutting_into_statements_loses_no_text(script):
    pieces = "".join(cell.source for cell in statement_cells(script))
    unmarked = str.maketrans("", "", '#" \n')
    assert pieces.translate(unmarked) == script.translate(unmarked)


@seeded
@given(damaged(ARCHIVES))
def test_any_archive(content):
    assert_result_or_refusal({"a.zip": content})


@seeded
@given(st.lists(paths, max_size=6))
def test_any_paths_can_be_written_beside_the_labs_data(chosen):
    archive = tarred(dict.fromkeys(chosen, b"x") | {"heights.ipynb": WORKED})
    submission = read_submission({"a.tar": archive}, LAB)
    with tempfile.TemporaryDirectory() as folder:
        root = write_tree(Path(folder).resolve(), LAB.files | submission.files)
        assert all((root / path).resolve().is_relative_to(root) for path in submission.files)
        assert (root / "data/trees.csv").read_bytes() == LAB.files["data/trees.csv"]


METADATA = b"submission_1:\n  :submitters:\n  - :sid: &a '1'\n    :name: *a\n  :history: []\n"
DOWNLOADS = [
    zipped({"s001/a.ipynb": b"{}", "s002/a.ipynb": b"{}"}),
    zipped({"lab_s001_attempt_2025-03-14-09-30-00.txt": b"Name: Student A (s001)"}),
]


@seeded
@given(
    damaged(DOWNLOADS)
    | damaged([METADATA]).map(lambda text: zipped({"submission_metadata.yml": text}))
    | st.lists(paths, max_size=6).map(lambda chosen: zipped({f"{p}.ipynb": b"{}" for p in chosen}))
)
def test_any_download(content):
    with tempfile.TemporaryDirectory() as folder, suppress(UserError):
        path = write_tree(Path(folder), {"submissions.zip": content}) / "submissions.zip"
        with open_download(path, "heights") as download:
            for entry in download.entries:
                home = Path(folder, entry.student.id)
                assert home.resolve().parent == Path(folder).resolve()
                home.mkdir()
                with suppress(Unreadable):
                    entry.read()
