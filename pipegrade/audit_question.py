"""The setting `audit_points`, which adds a question that a notebook passes unless it leaks.

The question is an otter test like any other, so results, marks and reports need no special case.
"""

from dataclasses import replace

from pipegrade.config import AUDIT_QUESTION
from pipegrade.lab import Lab, Question

_TEST_FILE = '''\
from otter.test_files import test_case
from pipegrade.checks.whole_notebook import notebook_passes_audit

OK_FORMAT = False
name = "{name}"
points = {points}


@test_case(hidden=True)
def test_no_leakage(env):
    """No score in the notebook comes from rows that have shaped its model"""
    notebook_passes_audit(env)
'''


def with_audit_question(lab: Lab) -> Lab:
    """Give the lab as it is graded. A lab that has the question already keeps it."""
    points = lab.config.pipegrade.audit_points
    if not points or AUDIT_QUESTION in lab.tests:
        return lab
    question = Question(name=AUDIT_QUESTION, title="No leakage", points=points)
    questions = [*lab.manifest.questions, question]
    return replace(
        lab,
        manifest=lab.manifest.model_copy(update={"questions": questions}),
        tests=lab.tests | {AUDIT_QUESTION: _TEST_FILE.format(name=AUDIT_QUESTION, points=points)},
    )
