import json

import nbformat
import pytest

from pipegrade.submission import Cell, Unreadable
from tests.intake.helpers import (
    Q1,
    Q2,
    WORKED,
    cell,
    code,
    heights,
    notebook,
    read,
    saved,
    stripped,
    zipped,
)


@pytest.mark.parametrize(
    ("encoding", "answer"),
    [
        *[
            (encoding, "Größe → 木 🌳")
            for encoding in ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "utf-32-le"]
        ],
        *[("cp1252", answer) for answer in ["é", "Don’t forget", "très"]],
        ("cp1252", "La médiane ne bouge pas, même près d’une valeur extrême – voilà."),
        ("cp1252", "El año más pequeño no cambia la mediana."),
        ("cp1252", "Größere Bäume ändern das Mittel."),
        ("cp1251", "Среднее значение зависит от каждого числа, а медиана только от порядка."),
        ("shift_jis", "平均はすべての値を使うので、表の中の外れ値に引っ張られます。"),
        ("gbk", "平均值使用了所有的数据，所以一个极端的值就会改变它的大小。"),
    ],
)
def test_encodings(encoding, answer):
    submission = read(saved(heights(why=answer), encoding))
    assert Q1 in code(submission)
    assert submission.written["why"] == answer


@pytest.mark.parametrize("name", ["heights.ipynb.txt", "Cópia (1).IPYNB", "work", "a.json", "a.py"])
def test_any_name(name):
    submission = read(WORKED, name)
    assert (submission.filename, submission.notes, submission.review) == (name, [], [])
    assert submission.cells == read(WORKED).cells


@pytest.mark.parametrize(
    "content",
    [
        WORKED.replace(b"\n", b"\r\n"),
        WORKED.replace(b"\\n", b"\\r\\n"),
        WORKED.replace(b"\\n", b"\n"),
        b"\n\n" + WORKED + b"\0\0\0",
    ],
    ids=["crlf", "crlf-in-cells", "bare-newlines", "padding"],
)
def test_line_ends_and_padding(content):
    assert read(content).cells == read(WORKED).cells


def test_nbformat_3():
    old = nbformat.writes(nbformat.reads(saved(heights(why="It sums.")), 4), version=3)
    assert "worksheets" in old
    submission = read(old.encode())
    assert code(submission) == code(read(WORKED))
    assert submission.written["why"] == "It sums."


@pytest.mark.parametrize("broken", [None, 3, "text", [], {"tags": 7, "nbgrader": [], "otter": 1}])
def test_broken_metadata(broken):
    content = heights()
    for part in [content, *content["cells"]]:
        part["metadata"] = broken
    del content["nbformat"]
    assert code(read(content)) == code(read(WORKED))


def test_odd_cells_keep_their_numbers():
    odd = [None, {"source": "a = 1"}, {"cell_type": "code", "source": None}]
    odd += [{"cell_type": "code", "source": ["b = 1", None, "c = '\ud800'"]}]
    content = notebook(*odd, cell("code", "slow()", "otter_ignore"), cell("code", Q1))
    assert read(json.dumps(content).encode()).cells == [
        Cell("code", ""),
        Cell("code", "a = 1"),
        Cell("code", ""),
        Cell("code", "b = 1\nc = '?'"),
        Cell("raw", "slow()", ("otter_ignore",)),
        Cell("code", Q1),
    ]


def test_huge_outputs_are_passed_over():
    content = heights()
    content["cells"][3]["outputs"] = [{"output_type": "stream", "text": ["x" * 999] * 30_000}]
    assert read(content).cells == read(WORKED).cells


@pytest.mark.parametrize("metadata_lost", [False, True])
def test_nbgrader_tests_become_one_check_for_each_question(metadata_lost):
    sources = {
        "q1-answer-1": Q1,
        "q1-test-1": "# Check q1\ndef _check(): ...\n\n_run_check(_check)",
        "q1-test-2": "# Check q1\n# A hidden test runs here after you hand in.",
        "q2-answer-1": f"# Check q2\n{Q2}",
        "q2-test-1": "# Check q2\n# A hidden test runs here after you hand in.",
    }
    cells = [
        cell("code", source) | {"metadata": {"nbgrader": {"grade_id": name}}}
        for name, source in sources.items()
    ]
    content = stripped(notebook(*cells)) if metadata_lost else notebook(*cells)
    checks = ['grader.check("q1")', "", f"# Check q2\n{Q2}", 'grader.check("q2")']
    assert code(read(content)) == [Q1, *checks]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.ipynb", WORKED[:900], "is truncated"),
        ("a.ipynb", WORKED[300:], "is damaged"),
        ("a.txt", json.dumps(WORKED.decode()).encode(), "not a notebook"),
        ("a.ipynb", WORKED[:-2] + b",\n}", "is damaged"),
        ("a.ipynb", b"{", "is truncated"),
        ("a.txt", saved(heights(), "utf-16")[:901], "is truncated"),
        ("a.ipynb", WORKED.replace(b'"cells":', b'"cells"'), "broken at line 2"),
        ("a.ipynb", WORKED.replace(b"\n", b"\n<<<<<<< HEAD\n=======\n", 1), "merge conflict"),
        ("a.py", f"<<<<<<< HEAD\n{Q1}\n=======\n>>>>>>> main".encode(), "merge conflict"),
        ("a.ipynb", b"", "is empty"),
        ("a.ipynb", b"\0" * 999, "is empty"),
        ("a.zip", b"", "is empty"),
        ("a.ipynb", saved(notebook()), "has no code"),
        ("a.ipynb", b"%PDF-1.7\n\xff", "is a PDF"),
        ("a.pdf", b"%PDF-1.7\n\xff", "is a PDF"),
        ("a.ipynb", f"\n<!DOCTYPE html>\n<pre>{Q1}</pre>".encode(), "is a web page"),
        ("a.ipynb", "<html>".encode("utf-16"), "is a web page"),
        ("a.docx", zipped({"word/document.xml": Q1}), "is an office document"),
        ("a.rar", b"Rar!\x1a\x07\0", "RAR or 7z"),
        ("a.ipynb", b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
        ("a.ipynb", b'{"error": "not found"}', "not a notebook"),
        ("a.ipynb", b'{"cells":' + b"[" * 100_000, "is damaged"),
        ("a.ipynb", saved(notebook(*[{}] * 10_001)), "over 10,000 cells"),
        ("a.py", b"x\n" * 100_001, "100,000 lines"),
        ("a.ipynb", b"\x01\x02\x03\0 junk", "neither a notebook nor Python"),
        ("notes.csv", b"a,b\n", "no notebook, only `notes.csv`"),
        (".DS_Store", b"\0\1", "submission is empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_their_cause(name, content, cause):
    with pytest.raises(Unreadable, match=cause):
        read(content, name)


def test_a_cut_anywhere_is_called_truncated():
    for length in range(1, len(WORKED), 7):
        with pytest.raises(Unreadable, match="is truncated"):
            read(WORKED[:length])


def test_a_conflict_inside_a_cell_costs_that_cell_and_calls_a_person():
    submission = read(heights(q2=f"<<<<<<< local\n{Q2}\n=======\n>>>>>>> remote"))
    assert Q1 in code(submission)
    assert submission.review == ["Cell 9 holds an unresolved merge conflict, so it can't run."]
