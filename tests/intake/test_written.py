import pytest

from pipegrade.intake.handed_in import read_submission
from pipegrade.lab import built_labs, bundled_course, read_lab
from tests.intake.helpers import PLACEHOLDER, Q1, WHY, cell, heights, notebook, read, stripped

ANSWER = "Each value is in the sum:\n\n- so one\n- is enough"
PROMPT, SLOT, NEXT = 5, 6, 7


def prompt_with(text):
    return cell("markdown", f"<!-- BEGIN QUESTION -->\n\n{WHY}{text}")


# Each replaces the prompt cell and the answer cell.
LAYOUTS = {
    "in its cell": [prompt_with(""), cell("markdown", ANSWER, "otter_answer_cell")],
    "below the placeholder": [prompt_with(""), cell("markdown", f"{PLACEHOLDER}\n\n{ANSWER}")],
    "in a new cell": [prompt_with(""), cell("markdown", PLACEHOLDER), cell("markdown", ANSWER)],
    "in two cells": [prompt_with(""), *(cell("markdown", part) for part in ANSWER.split("\n\n"))],
    "duplicated": [prompt_with(""), cell("markdown", ANSWER)] * 2,
    "in the prompt": [prompt_with(f"\n\n{ANSWER}"), cell("markdown", PLACEHOLDER)],
    "on the prompt's line": [prompt_with(f" {ANSWER}")],
    "in a raw cell": [prompt_with(""), cell("raw", ANSWER)],
    "in a code cell": [prompt_with(""), cell("code", ANSWER)],
    "as comments": [prompt_with(""), cell("code", "# " + ANSWER.replace("\n", "\n# "))],
    "after the end mark": [prompt_with(""), cell("markdown", f"<!-- END QUESTION -->\n{ANSWER}")],
    "without the prompt": [cell("code", "print(1)"), cell("markdown", ANSWER, "otter_answer_cell")],
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("tags_lost", [False, True])
def test_the_answer_is_found(layout, tags_lost):
    content = heights(when="With outliers.")
    content["cells"][PROMPT:NEXT] = [dict(part) for part in LAYOUTS[layout]]
    written = read(stripped(content) if tags_lost else content).written
    assert written == {"why": ANSWER, "when": "With outliers."}


@pytest.mark.parametrize("left", [PLACEHOLDER, "", " \n", "YOUR ANSWER HERE", "..."])
def test_a_placeholder_is_no_answer(left):
    assert read(heights(why=left, when=left)).written == {"why": "", "when": ""}


def test_accents_have_one_form():
    assert read(heights(why="me\u0301diane")).written["why"] == "m\xe9diane"


def test_an_answer_may_quote_the_lab():
    answer = "It says\nNow move the column to zero.\nand I did."
    assert read(heights(why=answer)).written["why"] == answer


def test_the_next_answer_cell_ends_an_answer_when_the_text_between_is_gone():
    content = heights(why=ANSWER)
    del content["cells"][NEXT]
    assert read(content).written["why"] == ANSWER


def test_nbgrader_names_the_answer_cell():
    answer = cell("markdown", ANSWER) | {"metadata": {"nbgrader": {"grade_id": "when"}}}
    assert read(notebook(cell("code", Q1), answer)).written == {"why": "", "when": ANSWER}


@pytest.mark.parametrize("name", built_labs(bundled_course()))
def test_bundled_releases(name):
    lab = read_lab(bundled_course(), name)
    for typed, expected in [(PLACEHOLDER, ""), ("My answer.", "My answer.")]:
        untagged = lab.release.replace(PLACEHOLDER, typed).replace("otter_answer_cell", "lost")
        written = read_submission({"a.ipynb": untagged.encode()}, lab).written
        assert written == {question.name: expected for question in lab.written}


ELSEWHERE = "Each value is in the sum, so one extreme value is enough to move it."
LONG_ENOUGH = "I would report it for skewed values, such as incomes."


@pytest.mark.parametrize("position", [0, PROMPT, 9, 99])
@pytest.mark.parametrize("in_place", [PLACEHOLDER, "See my other cell."])
@pytest.mark.parametrize("added", [cell("markdown", ELSEWHERE), cell("code", f"# {ELSEWHERE}")])
def test_an_answer_in_a_new_cell_elsewhere_reaches_the_marker(position, in_place, added):
    content = heights(why=in_place, when=LONG_ENOUGH)
    content["cells"].insert(position, added)
    submission = read(content)
    number = content["cells"].index(added) + 1
    assert submission.written["why"].endswith(f"cell {number}, outside the question]\n{ELSEWHERE}")
    assert submission.written["when"] == LONG_ENOUGH
    assert "little or no written answer below the question `why`" in submission.notes[0]


def test_an_answer_at_the_foot_of_the_last_cell_reaches_the_marker():
    content = heights(when=LONG_ENOUGH)
    content["cells"][-1]["source"].append(f"\n\n{ELSEWHERE}")
    assert read(content).written["why"].endswith(f"]\n{ELSEWHERE}")


def test_one_questions_answer_is_not_shown_for_another():
    assert read(heights(when=LONG_ENOUGH)).written["why"] == ""
