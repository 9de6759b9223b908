"""Submissions for tests."""

import json

from pipegrade.lab import bundled_course


def solution(**cells_by_tag):
    """The solved titanic notebook, without outputs, with the tagged cells replaced."""
    notebook = json.loads((bundled_course() / "solutions/titanic/titanic.ipynb").read_bytes())
    for cell in notebook["cells"]:
        for tag in cells_by_tag.keys() & cell["metadata"].get("tags", []):
            cell["source"] = cells_by_tag[tag]
        if cell["cell_type"] == "code":
            cell["outputs"] = []
    return json.dumps(notebook).encode()
