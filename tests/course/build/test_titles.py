import pytest

from tests.course.build.helpers import changed, draft

QUESTION = "# %% [raw]\n# # BEGIN QUESTION\n"


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("No heading but the lab's own.", "q1"),
        ("## Part 1\n# ## Part 2: `sum` (5 minutes)\n# ### An aside", "Part 2: sum"),
        ("```python\n# ## a comment\n# ```", "q1"),
    ],
)
def test_a_question_is_called_by_the_heading_that_it_stands_under(tmp_path, text, label):
    master = changed(QUESTION, f"# %% [markdown]\n# {text}\n\n{QUESTION}")
    assert draft(tmp_path, master).lab.manifest.questions[0].label == label


def test_a_written_question_may_open_with_its_title_in_bold(lab):
    assert [question.label for question in lab.manifest.questions[2:]] == [
        "Step 9: smarter imputers",
        "Written answer",
    ]
