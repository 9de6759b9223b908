"""This decides what one student's feedback says, and writes its page."""

from dataclasses import dataclass, field

from pipegrade.digest import digest
from pipegrade.files import write_atomically
from pipegrade.intake.student import Student
from pipegrade.lab import Manifest, Question
from pipegrade.marks.cell_text import in_words, number_text
from pipegrade.marks.classes import ClassGrades
from pipegrade.marks.entries import Mark
from pipegrade.marks.folder import RESULT_NAME, read_result, student_folder
from pipegrade.marks.grades import QuestionGrade, StudentGrade
from pipegrade.reports.annotated import causes_html, notebook_html, notes_html
from pipegrade.reports.causes import Cause, causes_of, notes_beside
from pipegrade.reports.notebook import NOTEBOOK_NAME, OLD_PAGE_NAME, NotebookCell, read_notebook
from pipegrade.reports.pages import code_digest, render
from pipegrade.results import Note, Result

FEEDBACK_NAME = "feedback.html"
_ENVIRONMENTS = {
    "colab": "the Python and library versions of Colab",
    "current": "the current releases of the libraries",
}


@dataclass
class QuestionRow:
    """This is what the feedback says of one question."""

    question: Question
    points: str
    is_full: bool | None = None
    """It is None where there are no points to show."""
    remarks: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)


@dataclass
class Feedback:
    """This holds the words that a page, a notebook and a script of feedback have in common."""

    lab: Manifest
    grades: list[StudentGrade]
    """These are its readers' grades. A file that a group shares leaves out whatever differs."""
    result: Result
    cells: list[NotebookCell]

    def __post_init__(self) -> None:
        self.grade = self.grades[0]
        self.causes: list[Cause] = causes_of(self.result, self.lab)
        for cause in self.causes:
            self._follow_marks(cause)
        self.notes = [Note(message=note) for note in self.grade.submission.notes]
        self.notes += notes_beside(self.causes, self.result.notes)

    @property
    def readers(self) -> list[Student]:
        return [grade.student for grade in self.grades]

    @property
    def is_alike_for_all(self) -> bool:
        first = self.grade
        return all(
            (grade.parts, grade.total_mark, grade.lateness)
            == (first.parts, first.total_mark, first.lateness)
            for grade in self.grades
        )

    @property
    def headline(self) -> tuple[str, str]:
        """Give the score, and the words that follow it."""
        grade, most = self.grade, sum(question.points for question in self.lab.questions)
        if not self.is_alike_for_all:
            return "Your totals are in the gradebook", ""
        if grade.so_far is None:
            return "No score yet", ""
        if grade.pending:
            marked = most - self._pending_points
            return number_text(grade.so_far), f"of {number_text(marked)} points so far"
        return number_text(grade.so_far), f"of {number_text(most)} points"

    @property
    def sentences(self) -> list[str]:
        """List what to say beside the score. Reasons for a review stay out: they tell of tests."""
        grade, result, said = self.grade, self.result, []
        awaits_review = bool(grade.reasons) and not grade.settled
        if result.status == "unreadable":
            said += ["Your submission could not be read.", *result.reasons]
        elif result.status == "grader-error" and not grade.settled:
            said.append(
                "The grader failed on this submission. That is not your fault and not a zero: "
                "a person will look at it."
            )
        elif awaits_review or grade.ambiguity or grade.is_held:
            said.append("A person will look at this submission, so the score may change.")
        if not self.is_alike_for_all:
            return [*said, "This file reaches the whole group, so it shows only what you share."]
        if grade.pending:
            names = in_words([f"“{part.question.label}”" for part in grade.parts if part.pending])
            points = number_text(self._pending_points)
            said.append(f"Still to be marked: {names}, worth {points} more.")
        if grade.total_mark.points is not None:
            said.append("Your marker set this total.")
        return said + _change_remark(grade.total_mark)

    @property
    def comments(self) -> list[str]:
        return _comments(self.grade.total_mark) if self.is_alike_for_all else []

    @property
    def rows(self) -> list[QuestionRow]:
        rows = []
        for part, *others in zip(*(grade.parts for grade in self.grades), strict=True):
            if any(other.mark != part.mark for other in others):
                rows.append(QuestionRow(part.question, "marked for each of you"))
            elif self.result.score is not None or part.points is not None or part.mark.comment:
                rows.append(_row(part))
        return rows

    @property
    def lateness(self) -> str:
        return self.grade.lateness.text if self.is_alike_for_all else ""

    @property
    def penalty(self) -> float:
        return self.grade.penalty if self.is_alike_for_all else 0

    @property
    def about_the_run(self) -> str:
        name, said = self.result.environment, []
        if self.result.file:
            said.append(f"File: {self.result.file}.")
        if name in _ENVIRONMENTS:
            said.append(f"It ran with {_ENVIRONMENTS[name]} (the environment `{name}`).")
        elif name:
            said.append(f"It ran in the course's environment `{name}`.")
        return " ".join(said)

    @property
    def _pending_points(self) -> float:
        return sum(part.question.points for part in self.grade.parts if part.pending)

    def _follow_marks(self, cause: Cause) -> None:
        """Take out of a cause's costs whatever a marker has given back."""
        if not self._marks_are_shared(cause):
            cause.costs = {}  # They would tell one member of another's marks.
            return
        raised = []
        for part in self.grade.parts:
            cost = cause.costs.get(part.question.name)
            if cost and (part.points or 0) > (part.autograded or 0):
                cost.points = 0
                raised.append(part)
        sentences = []
        for words, in_full in [("the points", True), ("some of the points", False)]:
            labels = [f"“{part.question.label}”" for part in raised if _is_full(part) == in_full]
            if labels:
                sentences.append(f"Your marker gave {words} back in {in_words(labels)}.")
        if self.grade.total_mark.points is not None:
            for cost in cause.costs.values():
                cost.points = 0
            sentences = ["Your marker set your total, in place of the autograder's points."]
        cause.marker_remark = " ".join(sentences)

    def _marks_are_shared(self, cause: Cause) -> bool:
        """Tell whether all readers have the same marks wherever the cause costs points."""
        marks = set()
        for grade in self.grades:
            points = [part.points for part in grade.parts if part.question.name in cause.costs]
            marks.add((grade.total_mark.points, *points))
        return len(marks) == 1

    def page(self) -> str:
        return render(
            "feedback.html",
            feedback=self,
            causes=causes_html(self.causes, self.cells),
            notes=notes_html(self.notes, self.cells),
            notebook=notebook_html(self.cells, self.causes, notes=self.notes),
        )


def read_feedback(grades: ClassGrades, readers: list[StudentGrade]) -> Feedback | None:
    """The readers share one submission. There is no feedback while it has no result."""
    submission = readers[0].submission.id
    result = read_result(grades.out, submission) if readers[0].has_result else None
    if result is None:
        return None
    cells = read_notebook(student_folder(grades.out, submission))
    return Feedback(grades.roster.lab, readers, result, cells)


def write_feedback(grades: ClassGrades, grade: StudentGrade) -> None:
    """Bring one student's page up to date. It is made anew only if what it is made from changed."""
    path = student_folder(grades.out, grade.student.id) / FEEDBACK_NAME
    folder = student_folder(grades.out, grade.submission.id)
    sources = [folder / name for name in (RESULT_NAME, NOTEBOOK_NAME, OLD_PAGE_NAME)]
    inputs = {source.name: source.read_bytes() for source in sources if source.exists()}
    inputs[""] = ascii([code_digest(), grades.roster.lab, grade]).encode()
    stamp = f"\n<!-- {digest(inputs)} -->\n"
    if path.exists() and path.read_bytes().endswith(stamp.encode()):
        return
    if feedback := read_feedback(grades, [grade]):
        write_atomically(path, feedback.page() + stamp)
    else:
        path.unlink(missing_ok=True)


def _row(part: QuestionGrade) -> QuestionRow:
    most = number_text(part.question.points)
    if part.points is None:
        row = QuestionRow(
            part.question, f"pending, out of {most}" if part.pending else "not marked"
        )
    else:
        row = QuestionRow(part.question, f"{number_text(part.points)} / {most}")
        row.is_full = _is_full(part)
    if part.mark.is_given and part.autograded is not None:
        autograded = number_text(part.autograded)
        row.remarks.append(f"Your marker set this score. The autograder gave {autograded}.")
    row.remarks += _change_remark(part.mark)
    row.comments = _comments(part.mark)
    return row


def _is_full(part: QuestionGrade) -> bool:
    return part.points is not None and part.points >= part.question.points


def _change_remark(mark: Mark) -> list[str]:
    return ["A person will look at this mark again, so it may change."] if mark.changed else []


def _comments(mark: Mark) -> list[str]:
    comments = []
    for item in mark.rubric:
        # A typed mark takes the place of the items' points, so those would not add up to it.
        counts = item.points and mark.points is None
        comments.append(f"{item.comment} ({item.points:+g})" if counts else item.comment)
    return list(filter(None, [*comments, mark.comment]))
