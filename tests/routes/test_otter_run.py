"""Stock `otter run`, with the plugin that the zip names."""

import json
import zipfile

import nbformat
import pytest

from tests.routes.helpers import DOUBTFUL, answer
from tests.routes.runners import points_in, run

READS_THE_TABLE = "low, high = 1234, 2839 * int(open('data/numbers.csv').read().split()[-1])"
LOSES_A_POINT = (
    f"{DOUBTFUL}\nright = total\ntotal = lambda ns: ns[0] > 1 and right(ns)\n[].applymap"
)


@pytest.mark.slow
def test_the_labs_data_is_used_and_a_person_is_told_where_to_look(small, tmp_path):
    known = answer("s001", q1=LOSES_A_POINT, q2=READS_THE_TABLE)
    notebook = nbformat.read(small.write_class(tmp_path, [known]) / "s001/small.ipynb", 4)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.execution_count = 1
    with zipfile.ZipFile(tmp_path / "upload.zip", "w") as upload:
        upload.writestr("small.ipynb", nbformat.writes(notebook))
        upload.writestr("data/numbers.csv", "n\n0\n")

    printed = run("otter", "run", "-a", small.zip, "-o", tmp_path, tmp_path / "upload.zip")

    results = json.loads((tmp_path / "results.json").read_bytes())
    assert points_in(results) == {"q1": 2, "q2": 2}
    assert results["output"] == (
        "A person should look: Points were lost after a failure that may not have happened on the "
        "student's machine (AttributeError: 'list' object has no attribute 'applymap'). "
        "It can't be told."
    )
    assert results["output"] in printed
