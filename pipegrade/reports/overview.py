"""`report.html` and `answers.html` show the class as a whole."""

import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from pipegrade.marks.classes import ClassGrades
from pipegrade.marks.folder import read_result
from pipegrade.marks.grades import StudentGrade
from pipegrade.reports.copying.pairs import Pair
from pipegrade.reports.explanations import EXPLANATIONS
from pipegrade.reports.handback import by_submission, canvas_upload
from pipegrade.reports.pages import render
from pipegrade.reports.plots import distribution


@dataclass
class Lesson:
    """A lesson counts the students with one finding code, across all questions."""

    code: str
    students: int = 0
    by_question: Counter[str] = field(default_factory=Counter)

    @property
    def title(self) -> str:
        """A course's own code has no general title."""
        return EXPLANATIONS[self.code].title if self.code in EXPLANATIONS else ""


def questions_by_code(grade: StudentGrade) -> dict[str, list[str]]:
    """List each of a student's finding codes once, with the questions that have it."""
    questions = defaultdict(list)
    for part in grade.parts:
        for code in part.codes:
            questions[code].append(part.question.name)
    return questions


def lessons_of(grades: list[StudentGrade]) -> list[Lesson]:
    """List the lessons, the commonest first. A student counts once for each code."""
    lessons: dict[str, Lesson] = {}
    for grade in grades:
        for code, names in questions_by_code(grade).items():
            lesson = lessons.setdefault(code, Lesson(code))
            lesson.students += 1
            lesson.by_question.update(names)
    return sorted(lessons.values(), key=lambda lesson: (-lesson.students, lesson.code))


def report_page(grades: ClassGrades, pairs: list[Pair]) -> str:
    lab, submissions = grades.roster.lab, by_submission(grades)
    scores = [grade.autograded for grade in grades.grades if grade.autograded is not None]
    max_score = sum(question.points for question in lab.questions if not question.manual)
    needy = defaultdict(list)
    for grade in grades.grades:
        if grade.attention:
            needy[grade.submission.id, *grade.attention].append(grade)
    return render(
        "report.html",
        lab=lab,
        grades=grades,
        submissions=submissions,
        needy=list(needy.values()),
        scores=scores,
        median=statistics.median(scores or [0]),
        max_score=max_score,
        bins=distribution(scores, max_score),
        lessons=lessons_of(grades.grades),
        questions_by_code=questions_by_code,
        pairs=pairs,
        unprotected=_unprotected(grades),
        undelivered=_undelivered(grades),
    )


def answers_page(grades: ClassGrades) -> str:
    submissions = by_submission(grades)
    return render("answers.html", lab=grades.roster.lab, grades=grades, submissions=submissions)


def _undelivered(grades: ClassGrades) -> list[str]:
    """List those for whom Canvas has no upload that feedback could be attached to."""
    if grades.roster.system != "canvas":
        return []
    firsts = [members[0] for members in by_submission(grades).values()]
    return [grade.student.id for grade in firsts if not canvas_upload(grade.submission)]


def _unprotected(grades: ClassGrades) -> set[str]:
    """Collect the protections that some student's code ran without."""
    results = filter(None, (read_result(grades.out, each) for each in grades.verdicts))
    return {name for result in results for name, held in result.protections.items() if not held}
