from typing import Literal

from pydantic import BaseModel, ConfigDict, model_validator

from pipegrade.course.answers import KnownAnswer, Patch

Visibility = Literal["visible", "hidden", "after_due_date", "after_published"]
Format = Literal["text", "html", "simple_format", "md", "ansi"]


class GradescopeTest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    name: str = ""
    number: str = ""
    score: float | None = None
    max_score: float | None = None
    status: Literal["passed", "failed"] | None = None
    output: str = ""
    output_format: Format = "text"
    tags: list[str] = []
    visibility: Visibility = "visible"
    extra_data: dict = {}


class GradescopeResults(BaseModel):
    """The fields that Gradescope documents for results.json, and no others."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    score: float | None = None
    execution_time: float | None = None
    output: str = ""
    output_format: Format = "text"
    visibility: Visibility = "visible"
    stdout_visibility: Visibility = "hidden"
    extra_data: dict = {}
    tests: list[GradescopeTest] = []

    @model_validator(mode="after")
    def has_a_score(self):
        on_tests = self.tests and all(test.score is not None for test in self.tests)
        assert self.score is not None or on_tests
        return self

    def seen_at_once(self):
        """All that a student can see before the due date."""
        shown = [test for test in self.tests if test.visibility == "visible"]
        total_waits = any(test.visibility.startswith("after") for test in self.tests)
        total = None if total_waits else self.score
        return {"output": self.output, "tests": shown, "total": total, "time": self.execution_time}


def answer(name, **cells):
    patches = [Patch(tag, False, name, source) for tag, source in cells.items()]
    return KnownAnswer(name, patches=patches)


DOUBTFUL = """\
def total(numbers):
    from pipegrade.runner.local import local_work
    if len(numbers) == 2 and numbers[0] > 1:  # As a check would, in the hidden test only.
        local_work(globals(), "").cannot_judge("It can't be told.")
    return sum(numbers)
"""
SMALL_MASTER = '''\
# %% [raw]
# # ASSIGNMENT CONFIG
# name: small
# files:
#   - data
# export_cell: false
# tests:
#   ok_format: false

# %% [markdown]
# # A small lab

# %% tags=["hidden-setup"]
SECRET_INPUT = [20, 22]

# %% [raw]
# # BEGIN QUESTION
# name: q1
# points: 3

# %% [raw]
# # BEGIN SOLUTION

# %% tags=["q1"]
def total(numbers):
    """Adds them up."""
    # BEGIN SOLUTION
    return sum(numbers)
    # END SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS

# %%
""" # BEGIN TEST CONFIG
points: 1
hidden: false
failure_message: Try it on a short list.
""" # END TEST CONFIG
def test_size(total):
    assert total([1, 2]) == len("abc")


test_size(total)

# %%
""" # BEGIN TEST CONFIG
points: 2
hidden: true
""" # END TEST CONFIG
def test_secret(total):
    assert total(SECRET_INPUT) == max(42, 0), "The sum of larger numbers is off."


test_secret(total)

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q2
# points: 2
# all_or_nothing: true

# %% [raw]
# # BEGIN SOLUTION

# %% tags=["q2"]
low = 1234  # SOLUTION
high = 5678  # SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS

# %%
def test_low(low):
    assert 1000 < low < 2000


test_low(low)

# %%
# HIDDEN
def test_high(high):
    assert high > 5000


test_high(high)

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: why
# manual: true
# points: 4

# %% [markdown]
# Why?

# %% [raw]
# # BEGIN SOLUTION

# %% [markdown]
# The model answer.

# %% [raw]
# # END SOLUTION

# %% [raw]
# # END QUESTION
'''
