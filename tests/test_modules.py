"""A module's name tells which one it is, and modules import each other in one direction only."""

import graphlib
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import grimp

PACKAGE = Path(__file__).parents[1] / "pipegrade"


def test_no_two_modules_share_a_name():
    paths = defaultdict(list)
    for path in PACKAGE.rglob("*.py"):
        # A command's module has the command's name, and so may the module that does its work.
        is_command = path.parent == PACKAGE / "cli"
        if path.name != "__init__.py" and not is_command:
            paths[path.name].append(path)
    assert [same for same in paths.values() if len(same) > 1] == []


def test_no_modules_import_each_other():
    """Imports inside functions and under TYPE_CHECKING count too."""
    graph = grimp.build_graph("pipegrade", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    in_order = list(graphlib.TopologicalSorter(imports).static_order())  # or a CycleError
    assert in_order.index("pipegrade.lab") < in_order.index("pipegrade.judge.grading")


JUDGE_START = """
import sys
from pipegrade import imports
imports.skip_iri_grammar()
imports.import_otter_lazily()
import pipegrade.judge.attempt, pipegrade.checks, pipegrade.routes.otter_results
print(sorted({"sklearn", "nbconvert"} & set(sys.modules)))
from otter import Notebook
print(Notebook.__name__)
"""


def test_the_judge_starts_without_scikit_learn_and_most_of_otter():
    """Each job would spend a second on importing either."""
    printed = subprocess.check_output([sys.executable, "-c", JUDGE_START], text=True)
    assert printed.split() == ["[]", "Notebook"]
