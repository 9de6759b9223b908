"""The public checks run on a student's machine, which may have Python 3.10 and no pipegrade."""

import ast
import contextlib
import json
import re

import pytest
from otter.test_files import ExceptionTestFile

from pipegrade.lab import built_labs, bundled_course, read_lab
from tests.notebooks import solution


@pytest.mark.parametrize("name", built_labs(bundled_course()))
def test_a_handout_needs_only_python_3_10_and_public_packages(name):
    notebook = json.loads(read_lab(bundled_course(), name).release)
    tests = notebook["metadata"]["otter"]["tests"].values()
    cells = ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"]
    for source in [*tests, *cells]:
        ast.parse(source, feature_version=(3, 10))
        assert "pipegrade" not in source
    assert all("hidden tests also check" in test for test in tests)


def test_the_first_cell_of_the_titanic_handout_is_short(lab):
    assert len("".join(json.loads(lab.release)["cells"][0]["source"])) < 10_000


def test_no_master_holds_a_helper_that_another_has():
    names = []
    for path in bundled_course().glob("source/*/*.py"):
        setup = path.read_text(encoding="utf-8").partition('["public-setup"]')[2]
        names += re.findall(r"(?m)^def (\w+)", setup.partition("# %%")[0])
    assert len(names) == len(set(names)) > 0


def mistakes(lab, question, **changes):
    """What the public test says once these texts are replaced in the solution's cells."""
    names = {}
    for cell in json.loads(solution())["cells"][1:]:
        source = "".join(cell["source"])
        if source == f'grader.check("{question}")':
            break
        if cell["cell_type"] == "code" and "grader" not in source:
            for old, new in changes.values():
                source = source.replace(old, new)
            if "illustration" not in cell["metadata"].get("tags", []):
                with contextlib.chdir(bundled_course() / "source/titanic"):
                    exec(source, names)
    public = ExceptionTestFile.from_string(lab.tests[question]).test_cases[0]
    with pytest.raises(AssertionError) as failure:
        public.body.call_func(names)
    return str(failure.value).splitlines()


def test_one_run_names_every_mistake(lab):
    found = mistakes(
        lab,
        "q7",
        fare=("make_pipeline(fill_median, take_log, StandardScaler())", "StandardScaler()"),
        numbers=("make_pipeline(fill_median, StandardScaler())", "fill_median"),
        rows=("preprocess.transform(X_test)", "preprocess.fit_transform(X_test)"),
    )
    expected = ["fitted on 179 rows", "a gap in Fare", "skewness 4.", "doesn't scale Age"]
    assert len(found) == len(expected)
    assert all(text in line for text, line in zip(expected, found, strict=True))


def test_the_unscaled_model_must_keep_its_fares_in_pounds(lab):
    logged = "knn_pipeline(fill_median, make_pipeline(fill_median, take_log)"
    (found,) = mistakes(lab, "q8", fare=("knn_pipeline(fill_median, fill_median", logged))
    assert "knn_unscaled scales or reshapes Fare" in found
