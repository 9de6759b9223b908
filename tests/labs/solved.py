"""Running a lab's solution in this process."""

import contextlib
import json

import matplotlib
import pytest

from pipegrade.lab import bundled_course


def solved_variables(lab):
    """The variables that the solution's cells leave behind."""
    matplotlib.use("agg")
    course, names = bundled_course(), {}
    notebook = json.loads((course / "solutions" / lab / f"{lab}.ipynb").read_bytes())
    cells = ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"]
    with contextlib.chdir(course / "source" / lab), pytest.MonkeyPatch.context() as patch:
        patch.setattr("matplotlib.pyplot.show", lambda: names["plt"].close())
        for source in cells:
            if "grader.check(" not in source and "import otter" not in source:
                exec(source, names)
    return names
