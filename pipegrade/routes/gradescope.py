"""A result as Gradescope's results.json.

Apart from a hint, what a student sees at once never depends on a hidden test.
"""

from collections.abc import Hashable
from typing import Any

from pipegrade.config import Visibility
from pipegrade.lab import Lab, Question
from pipegrade.marks.cell_text import number_text, shortened
from pipegrade.reports.causes import cause_key, causes_of
from pipegrade.reports.markdown import finding_markdown, inline, note_markdown
from pipegrade.results import CaseResult, Graded, Note, QuestionResult, Result
from pipegrade.routes.rations import Allowance, hint_markdown
from pipegrade.text import one_line, printable

Test = dict[str, Any]

WHEN_SHOWN: dict[Visibility, str] = {
    "visible": "Your score and the findings of all tests are below.",
    "after_due_date": "The hidden tests' findings and your score appear after the due date.",
    "after_published": "The hidden tests' findings and your score appear with the grades.",
    "hidden": "The hidden tests' findings are for the course staff only.",
}
PAST_THE_LIMIT = "It was graded and counts as usual, but its results appear only with the grades."
_ANSWER_LIMIT = 20_000


def results_json(graded: Graded, lab: Lab, allowance: Allowance) -> dict[str, Any]:
    result = graded.result
    if result.score is None:
        output, tests = _not_graded(result)
    else:
        output, tests = _graded(graded, lab, allowance)
    if allowance.for_staff:
        tests.append(_test("For the course staff", inline(allowance.for_staff), "hidden"))
    # Later submissions read `hint` from their metadata.
    had_hint = allowance.gives_hint and result.score is not None
    return {
        "score": result.score or 0,
        "output": output,
        "stdout_visibility": "hidden",
        "extra_data": {"format": 1, "status": result.status, "hint": had_hint},
        "tests": tests,
    }


def _not_graded(result: Result) -> tuple[str, list[Test]]:
    # Gradescope shows the total unless some test is still to appear.
    no_score = _test("No score", "The 0 is a placeholder, not a mark.", "after_published")
    if result.status == "unreadable":
        output = "Not graded: your upload couldn't be read. This is not a score of zero."
        cause = _test("Not graded: please submit again", _listed(result.reasons), passed=False)
        return output, [cause, no_score]
    output = (
        "Not graded: the autograder failed. This is not a score of zero, and says nothing "
        "about your work. Submit again, and tell the course staff if it happens twice."
    )
    failed = _test("Not graded: the autograder failed", "", passed=False)
    cause = _test("The cause, for the course staff", _listed(result.reasons), "hidden")
    return output, [failed, cause, no_score]


def _graded(graded: Graded, lab: Lab, allowance: Allowance) -> tuple[str, list[Test]]:
    result, visibility = graded.result, lab.config.pipegrade.hidden_visibility
    tests = []
    if allowance.gives_hint:
        tests.append(_test("Hint", f"{hint_markdown(graded, lab)}\n\n{allowance.about_hints}"))
    elif allowance.about_hints:
        tests.append(_test("No hint this time", allowance.about_hints))
    if result.notes:
        notes = "\n\n".join(map(note_markdown, result.notes))
        tests.append(_test("Notes on your notebook", notes))
    told: set[Hashable] = set()
    tests += _public_tests(result, lab, told)
    tests += [_written_answer(question, result) for question in lab.written]
    tests += _about_the_run(result, visibility)
    tests += _hidden_findings(result, lab, told)
    tests += [_points(question, result, lab) for question in lab.autograded]
    if visibility == "hidden":  # Or Gradescope would show the total at once.
        tests.append(_test("Autograded", "The total is the autograded score.", "after_published"))

    if allowance.shows_results:
        output = f"Your notebook was run. {WHEN_SHOWN[visibility]} {allowance.about_limits}"
        return output.strip(), tests
    for test in tests:
        if test["visibility"] != "hidden":
            test["visibility"] = "after_published"
    return f"{allowance.about_limits} {PAST_THE_LIMIT}", tests


def _public_tests(result: Result, lab: Lab, told: set[Hashable]) -> list[Test]:
    """`told` collects the mistakes that are explained here, each at the first test that has it."""
    tests = []
    for question in lab.autograded:
        for position, case in enumerate(result.questions[question.name].cases):
            if case.hidden:
                continue
            if case.finding is None:
                output = _still_to_be_tested(question, position, result, lab)
            elif case.finding.code == "failed-test":  # Its title is this test's name.
                output = _listed([case.finding.message, case.finding.hint]).strip()
                told.add(cause_key(case.finding))
            elif cause_key(case.finding) in told:
                output = f"The same mistake as above: {inline(case.finding.title)}"
            else:
                output = finding_markdown(case.finding)
                told.add(cause_key(case.finding))
            name = f"{question.label} (public test): {case.title}"
            tests.append(_test(name, output, passed=case.passed))
    return tests


def _still_to_be_tested(question: Question, position: int, result: Result, lab: Lab) -> str:
    """Keep a passed public test from reading as full marks. The author's own words come last."""
    # Imported late, so that otter loads while the notebook's libraries do.
    from pipegrade.judge import otter_files

    sentences = []
    has_hidden = any(case.hidden for case in result.questions[question.name].cases)
    if has_hidden and lab.config.pipegrade.hidden_visibility != "visible":
        sentences.append(
            "Passing this doesn't mean that the answer is right. Hidden tests check the rest of "
            "what the question asks for."
        )
    test_file = otter_files.load(question.name, lab.tests[question.name])
    sentences.append(inline(test_file.test_cases[position].success_message or ""))
    return " ".join(sentences).strip()


def _written_answer(question: Question, result: Result) -> Test:
    written = result.written.get(question.name)
    answer = printable(written.answer).strip() if written else ""
    if not answer:
        advice = "No answer was found. Write it in the cell below the question, and submit again."
        return _test(question.label, advice, passed=False)
    text = f"The course staff will mark this answer:\n\n{shortened(answer, _ANSWER_LIMIT)}"
    return _test(question.label, text) | {"output_format": "text"}


def _about_the_run(result: Result, visibility: Visibility) -> list[Test]:
    tests = []
    if result.status == "review":
        tests.append(_test("For the course staff to look at", _listed(result.reasons), visibility))
    if result.environment:  # a second environment is tried only after a loss, hidden or not
        ran_in = f"Your notebook was graded in the environment `{result.environment}`."
        tests.append(_test("Environment", ran_in, visibility))
    return tests


def _hidden_findings(result: Result, lab: Lab, told: set[Hashable]) -> list[Test]:
    tests = []
    for cause in causes_of(result, lab.manifest):
        if cause_key(cause.finding) not in told:
            name = f"Finding: {one_line(cause.finding.title).replace('`', '')}"
            finding = finding_markdown(cause.finding, more=cause.other_messages)
            output = f"{inline(cause.costs_text)}\n\n{finding}"
            tests.append(_test(name, output, lab.config.pipegrade.hidden_visibility, passed=False))
    return tests


def _points(question: Question, result: Result, lab: Lab) -> Test:
    judged = result.questions[question.name]
    # In a lab that is pass or fail, each question's points depend on all the others.
    deciding = [judged] if lab.config.score_threshold is None else result.questions.values()
    is_hidden = any(case.hidden for each in deciding for case in each.cases)
    visibility = lab.config.pipegrade.hidden_visibility if is_hidden else "visible"
    test = _test(question.label, _verdict(judged), visibility, judged.score >= judged.max_score)
    return test | {"score": judged.score, "max_score": judged.max_score, "tags": [question.name]}


def _verdict(question: QuestionResult) -> str:
    return _listed([_case_line(case) for case in question.cases if case.points])


def _case_line(case: CaseResult) -> str:
    line = f"{case.title} (worth {number_text(case.points)})"
    if case.passed:
        return f"Passed: {line}"
    if case.finding is None or case.finding.code == "failed-test":
        return f"Failed: {line}"
    return f"Failed: {line}. See the finding “{case.finding.title}”."


def _listed(lines: list[str]) -> str:
    return "\n\n".join(note_markdown(Note(message=line)) for line in lines)


def _test(
    name: str, markdown: str, visibility: Visibility = "visible", passed: bool | None = None
) -> Test:
    test = {"name": name, "output": markdown, "output_format": "md", "visibility": visibility}
    if passed is not None:
        test["status"] = "passed" if passed else "failed"
    return test
