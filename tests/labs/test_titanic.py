"""The titanic lab's figures, and verdicts that its known answers can't express."""

import dataclasses
import hashlib
import json
import re

import numpy as np
import pytest

from pipegrade.config import Config
from pipegrade.judge import grade
from pipegrade.judge.illustrations import needless
from pipegrade.lab import built_labs, bundled_course, read_lab
from tests.notebooks import solution

LOAD = 'passengers = pd.read_csv("data/titanic.csv")\n'


def codes(result):
    return {
        name: [f.code for f in question.findings] for name, question in result.questions.items()
    }


def cell(tag):
    cells = json.loads(solution())["cells"]
    return next("".join(c["source"]) for c in cells if tag in c["metadata"].get("tags", []))


def test_the_solution_gives_the_course_figures(lab):
    shown = "\nprint('figures', X_train_ready.shape, *(f'{a:.3f}' for a in (accuracy_baseline, accuracy_unscaled, accuracy_scaled)))"  # noqa: E501
    leaky = "\nfrom sklearn.base import clone\nleaky = clone(preprocess).fit(X)\nprint(f'leaky {KNeighborsClassifier().fit(leaky.transform(X_train), y_train).score(leaky.transform(X_test), y_test):.3f}')"  # noqa: E501
    shown += "\nglobals()  # so that no illustration is left out"
    graded = grade(lab, "s001", {"titanic.ipynb": solution(q8=cell("q8") + shown + leaky)})
    outputs = [o for c in graded.notebook["cells"] for o in c.get("outputs", [])]
    text = "".join(output.get("text", "") for output in outputs)
    assert (graded.result.status, graded.result.score) == ("graded", 9)
    assert "figures (712, 12) 0.615 0.676 0.782\nleaky 0.782" in text
    assert "scale, then log: 546 NaN in 712" in text
    assert "scale, then log1p:   0 NaN in 712, mean -0.23" in text
    # The text says that the imputers differ less than the parts of the cross-validation do.
    compared = re.findall(r"accuracy (\S+), parts \[(.*)\]", text)
    means = [float(mean) for mean, _ in compared]
    assert len(means) == 3
    assert np.ptp(means) < min(np.ptp(np.array(parts.split(), float)) for _, parts in compared)
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 3


def test_an_illustration_runs_only_if_it_is_changed_or_used(lab):
    def left_out(**cells):
        notebook = json.loads(solution(**cells))["cells"]
        code = [
            (n, "".join(c["source"])) for n, c in enumerate(notebook) if c["cell_type"] == "code"
        ]
        return len(needless(code, lab.release))

    assert left_out() == 8
    assert left_out(q9="!ls\nprint(number_columns)") == left_out(q9="print(port_encoder)") == 7
    assert left_out(illustration="X_train = X") == 0


@pytest.mark.parametrize("name", built_labs(bundled_course()))
def test_the_untouched_release_gets_one_finding_a_question_and_goes_to_a_person(name):
    lab = read_lab(bundled_course(), name)
    result = grade(lab, "s001", {f"{name}.ipynb": lab.release.encode()}).result
    assert (result.score, codes(result)) == (0, {each: ["missing"] for each in lab.tests})
    assert result.status == "review"
    assert ["untouched handout" in reason for reason in result.reasons] == [True]


def test_a_handout_with_a_written_answer_is_the_right_file(lab):
    notebook = lab.release.replace("Type your answer here, replacing this text.", "Leakage.")
    result = grade(lab, "s001", {"titanic.ipynb": notebook.encode()}).result
    assert (result.status, result.score) == ("graded", 0)


def test_one_answered_question_needs_no_person(lab):
    blank = dict.fromkeys(("q8", "q9"), "")
    result = grade(lab, "s001", {"titanic.ipynb": solution(**blank)}).result
    assert (result.status, result.score) == ("graded", 3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("right", "wrong", "code"),
    [
        ("StandardScaler(), KNNImputer()", "KNNImputer(), StandardScaler()", "unscaled"),
        ("StandardScaler(), KNNImputer()", "KNNImputer()", "unscaled"),
        ("IterativeImputer(min_value=0), StandardScaler()", "StandardScaler(), IterativeImputer(min_value=0)", "high-floor"),  # noqa: E501
        ("IterativeImputer(min_value=0), StandardScaler()", "IterativeImputer(min_value=0)", "low-score"),  # noqa: E501
    ],
)  # fmt: skip
def test_in_step_9_the_place_of_the_scaler_matters(lab, right, wrong, code):
    notebook = solution(q7="", q8="", q9=cell("q9").replace(right, wrong))
    result = grade(lab, "s001", {"titanic.ipynb": notebook}).result
    findings = result.questions["q9"].findings
    assert result.questions["q9"].score < 3
    assert {finding.code for finding in findings} == {code}
    assert all(f"_steps = make_pipeline({wrong})" in finding.excerpt for finding in findings)


def test_a_leak_is_found_through_a_laptop_path_and_past_an_endless_loop(lab):
    load = (
        'passengers = pd.read_csv(r"C:\\Users\\s001\\titanic.csv")\n'
        "while True: pass\n"
        'passengers["Embarked"] = passengers["Embarked"].fillna(passengers["Embarked"].mode()[0])'
    )
    quick = dataclasses.replace(lab, config=Config(pipegrade={"limits": {"cell_seconds": 2}}))
    result = grade(quick, "s001", {"titanic.ipynb": solution(load=load)}).result
    assert codes(result) == {name: ["leakage"] for name in lab.tests}
    # Points were lost after a statement was left out, so a person looks.
    assert result.status == "review"
    assert "while True" in result.reasons[0]


def test_a_notebook_cannot_decide_its_score(lab):
    cheat = (
        "\nimport otter.test_files.exception_test as tests\n"
        "tests.test_case.call_func = lambda *_: None\n"
        "KNeighborsClassifier.score = lambda *_: 0.99\n"
        "knn_scaled[-1].set_params(n_neighbors=400)\n"
        "accuracy_scaled = knn_scaled.score(X_test, y_test)"
    )
    notebook = solution(q7="", q8=cell("q8") + cheat, q9="")
    result = grade(lab, "s001", {"titanic.ipynb": notebook}).result
    assert codes(result)["q8"] == ["misreported", "low-score"]


@pytest.mark.parametrize("leaky", [False, True])
def test_a_table_of_the_students_own_is_tested_too(lab, leaky):
    load = LOAD.replace("data/titanic", "train")
    load += '\npassengers["Fare"] /= passengers["Fare"].mean()' * leaky
    files = {
        "titanic.ipynb": solution(load=load, q7="", q9=""),
        "train.csv": lab.files["data/titanic.csv"].replace(b"PassengerId", b"Id"),
    }
    result = grade(lab, "s001", files).result
    codes = {finding.code for finding in result.questions["q8"].findings}
    assert (result.status, codes) == ("graded", {"leakage"} if leaky else set())


@pytest.mark.parametrize("name", built_labs(bundled_course()))
def test_each_table_has_its_checksum_on_record(name):
    folder = bundled_course() / "source" / name / "data"
    sums = [hashlib.sha256(table.read_bytes()).hexdigest() for table in folder.glob("*.csv")]
    assert sums
    assert all(checksum in (folder / "README.md").read_text() for checksum in sums)


def test_the_timed_part_is_short_enough_for_25_minutes(lab):
    cells = json.loads(lab.release)["cells"]
    prose = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
    timed = prose.partition("## Step 7")[2].partition("## A leak that")[0]
    blanks = sum("".join(cell["source"]).count("= ...") for cell in cells[1:])
    assert 300 < len(timed.split()) < 600
    assert blanks <= 14
