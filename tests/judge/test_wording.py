"""Whether a loss may be due to an older wording of the question."""

import json

import pytest

from pipegrade.intake.script import parse_script
from pipegrade.judge.wording import lost_on_other_wording
from pipegrade.results import Finding, QuestionResult
from pipegrade.submission import Cell, Submission

FLOOR = "- **No imputed age is negative**: `min_value` sets a floor."
RULE = "3. **An unseen category doesn't crash**, be it in `Pclass`, `Sex` or `Embarked`."
CRASHED_CELL = 7


def reasons(lab, edit, code="impossible-value", **finding):
    cells = []
    for cell in json.loads(lab.release)["cells"]:
        if (source := edit("".join(cell["source"]))) is not None:
            cells.append(Cell(cell["cell_type"], source))
    judged = {name: QuestionResult(score=3, max_score=3) for name in lab.tests}
    found = Finding(code=code, title="An imputed age is negative", message="", **finding)
    judged["q9"] = QuestionResult(score=2, max_score=3, findings=[found])
    found = lost_on_other_wording(Submission("a.ipynb", cells), lab, judged, {CRASHED_CELL})
    assert {reason.questions for reason in found} <= {("q9",)}
    return [reason.text for reason in found]


def without_floor(text):
    return text.replace(FLOOR, "")


def test_the_reason_quotes_what_their_copy_lacks(lab):
    (reason,) = reasons(lab, without_floor)
    assert "copy of Step 9" in reason
    assert '"No imputed age is negative' in reason


def test_a_rule_for_all_questions_and_a_changed_number_count_too(lab):
    assert "An unseen category" in reasons(lab, lambda text: text.replace(RULE, ""))[0]
    assert "0.75" in reasons(lab, lambda text: text.replace("0.75", "0.70"))[0]


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text,
        lambda text: text.replace("\n", " \r\n").replace("**", ""),
        lambda text: text + "\n\nWe think that the imputer comes first.",
        lambda text: None if FLOOR in text else text,
        lambda text: "Our notes on step 9." if FLOOR in text else text,
        lambda text: text.replace("are **scaled**", "are on one scale"),
    ],
    ids=["unchanged", "laid out otherwise", "added to", "deleted", "replaced", "another question"],
)
def test_nobody_looks_if_their_copy_lacks_nothing_or_they_have_none(lab, edit):
    assert reasons(lab, edit) == []


@pytest.mark.parametrize(("stamp", "count"), [("Version of the text: ", 0), ("Version 0", 1)])
def test_a_script_without_text_needs_a_person_unless_it_is_from_todays_handout(lab, stamp, count):
    cells = json.loads(lab.release)["cells"]
    code = "\n\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    script = parse_script("a.py", code.replace("Version of the text: ", stamp))
    judged = {name: QuestionResult(score=3, max_score=3) for name in lab.tests}
    judged["q9"].findings = [Finding(code="impossible-value", title="Negative", message="")]
    found = lost_on_other_wording(Submission("a.py", script.cells), lab, judged, set())
    assert ["lacks the text of Step 9" in reason.text for reason in found] == [True] * count


def test_leakage_a_crash_and_a_blank_are_wrong_in_any_wording(lab):
    assert not reasons(lab, without_floor, "leakage")
    assert not reasons(lab, without_floor, "error", cell=CRASHED_CELL)
    assert not reasons(lab, without_floor, "missing", variable="model_iterative")


def test_an_error_on_new_input_and_a_name_that_their_copy_lacks_are_not(lab):
    def renamed(text):
        return text.replace("model_iterative", "second_model")

    assert reasons(lab, without_floor, "error", cell=CRASHED_CELL + 1)
    assert reasons(lab, renamed, "missing", variable="model_iterative")
