"""The grades of a whole class, as they follow from what its results folder holds."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pipegrade.marks.autograded import Verdict, verdict_of
from pipegrade.marks.cell_text import in_words
from pipegrade.marks.class_marks import ClassMarks
from pipegrade.marks.class_options import read_options
from pipegrade.marks.entries import EXTENSION, LATE, NO_MARK, SUBMISSION, TOTAL, Key, Mark
from pipegrade.marks.entry_rules import EntryRules
from pipegrade.marks.folder import (
    ROSTER_NAME,
    Roster,
    read_result,
    read_roster,
    read_stored,
)
from pipegrade.marks.grades import NOT_GRADED, QuestionGrade, StudentGrade
from pipegrade.marks.groups import Groups, HandIn, Person
from pipegrade.marks.lateness import FOR_THE_WHOLE_CLASS, LatePolicy
from pipegrade.marks.log import LOG_NAME, SHEET_NAME, Log, Overtaken, Step, marks_lock
from pipegrade.marks.mark_record import RESUBMITTED, Record
from pipegrade.marks.owners import Owners
from pipegrade.marks.sheet_file import SheetFile


class ClassGrades:
    """Reading the grades also takes in a saved mark sheet, and brings the sheet up to date."""

    def __init__(self, out: Path) -> None:
        self.out = out
        self.roster = read_roster(out)
        self.options = read_options(out)
        self.groups = Groups(self.roster, self.options)
        self.owners = Owners(self.groups)
        self.policy = LatePolicy(self.options, self.roster.system)
        self.lock = marks_lock(out)
        self.verdicts: dict[str, Verdict] = {}
        for hand_in in self.groups.hand_ins:
            if result := read_result(out, hand_in.id):
                self.verdicts[hand_in.id] = verdict_of(result, hand_in.submitters, self.roster.lab)
        self.read_marks()

    def read_marks(self) -> None:
        """A large class takes a second, so others are locked out only if one has got in between."""
        with suppress(Overtaken):
            return self._read_marks()
        with self.lock:
            while True:
                # A spreadsheet heeds no lock.
                with suppress(Overtaken):
                    return self._read_marks()

    def _read_marks(self) -> None:
        # The sheet comes first, so that it can't be ahead of the log.
        file = SheetFile(self.out)
        record = Record(Log(self.out), self.roster.lab)
        self.rules = EntryRules(record.points, self.owners, self.verdicts, self.policy)
        self.marks = ClassMarks(file, record, self.rules)
        self.record = record
        self.members: dict[HandIn, list[Person]] = defaultdict(list)
        for person, hand_in in self.marks.counted.items():
            if hand_in:
                self.members[hand_in].append(person)
        self.by_student: dict[str, StudentGrade] = {}
        self._update(self.groups.people)
        to_fill = [key for grade in self.grades for key in self._keys_to_fill(grade)]
        self.marks.write_sheet([*self.marks.sheet.rows, *to_fill, *self.marks.keys_with_entries()])

    def enter(self, step: Step) -> list[Person]:
        """Add a step to the log, and list those whose grades it bears on.

        Hold the lock, on grades that are current.
        """
        self.record.add(step)
        keys = [entry.key for entry in step.entries]
        if any(key.question == SUBMISSION for key in keys):
            self.read_marks()
            return self.groups.people
        people: dict[Person, None] = {}
        for key in dict.fromkeys(keys):
            self.marks.sheet.refusals.pop(key, None)
            people |= dict.fromkeys(self._people_of(key))
        self._update(people)
        self.marks.write_sheet(keys)
        return list(people)

    @property
    def grades(self) -> list[StudentGrade]:
        return list(self.by_student.values())

    @property
    def counts(self) -> dict[str, int]:
        """The number of students with each status."""
        return Counter(grade.status for grade in self.grades)

    @property
    def attention(self) -> dict[str, list[str]]:
        """Who needs a person, by id, and why."""
        reasons = {student: grade.attention for student, grade in self.by_student.items()}
        return {student: why for student, why in reasons.items() if why}

    @property
    def pending(self) -> int:
        """The number of answers that wait for a mark. A group's answer counts once."""
        return len({(g.submission.id, name) for g in self.grades for name in g.pending})

    @property
    def late_rule(self) -> str:
        return self.policy.rule(self.groups.hand_ins)

    @property
    def warnings(self) -> list[str]:
        warnings = [*self.marks.warnings, *self.groups.warnings]
        unknown = {grade.lateness.unknown for grade in self.grades}
        warnings += [cause for cause in FOR_THE_WHOLE_CLASS if cause in unknown]
        final = [grade.student.id for grade in self.grades if grade.lateness.spared]
        if final:
            warnings.append(
                f"A total that is set by hand is final, so {in_words(final)} lose no points for "
                "lateness. To keep the penalty, override questions and not the total."
            )
        unused = self._marked_in_vain()
        if unused:
            warnings.append(
                f"{SHEET_NAME} has marks for {in_words(unused)}, but those submissions "
                "count for nobody, so the marks are not used."
            )
        return warnings

    def _marked_in_vain(self) -> list[str]:
        ids = []
        for hand_in in self.groups.hand_ins:
            if hand_in not in self.members:
                keys = (Key(hand_in.id, question) for question in self.rules.questions)
                if any(self.record.mark(key).is_given for key in keys):
                    ids.append(hand_in.id)
        return sorted(ids)

    def _people_of(self, key: Key) -> list[Person]:
        if key.scope != "rubric":
            return self.owners.people_of(key)
        holders = []
        for held in self.record.log.keys:
            is_for_question = held.scope != "rubric" and held.question == key.question
            if not is_for_question or not self.owners.knows(held):
                continue
            if self.record.log.shown(held, "mark").rubric:
                holders += self.owners.people_of(held)
        return holders

    def _keys_to_fill(self, grade: StudentGrade) -> list[Key]:
        """List the rows that the sheet offers for a student, even while they are empty."""
        student, submission = grade.student.id, grade.submission.id
        keys = []
        if self.owners.people[student].ambiguity:
            keys.append(Key(student, SUBMISSION, "alone"))
        if not grade.has_result:
            return keys
        for question in self.roster.lab.questions:
            if question.manual and question.name in self.verdicts[submission].marked:
                keys.append(Key(submission, question.name))
        if grade.reasons:
            keys.append(Key(submission, TOTAL))
        if grade.lateness.needs_a_person:
            keys.append(Key(submission, LATE))
        return keys

    def _update(self, people: Iterable[Person]) -> None:
        for person in people:
            grade = self._unmarked_grade(person)
            hand_in = self.marks.counted[person]
            if hand_in and hand_in.id in self.verdicts:
                grade = self._with_marks(grade, hand_in, person)
            elif hand_in:
                grade.reasons = ["Not graded yet. Run the same `pipegrade grade` command again."]
            self.by_student[person.student.id] = grade

    def _note_ambiguity(self, grade: StudentGrade, person: Person) -> None:
        """Several submissions could count for the person, unless a TA has chosen one."""
        hand_in = self.marks.counted[person]
        choice = self.record.mark(Key(person.student.id, SUBMISSION, "alone"))
        if hand_in is None or hand_in.id != choice.typed:
            grade.ambiguity = person.ambiguity
        elif choice.changed and not choice.in_conflict:
            grade.ambiguity = f"{person.ambiguity} They have changed since one was chosen."
        if choice.in_conflict:
            grade.unconfirmed[SUBMISSION] = choice

    def _unmarked_grade(self, person: Person) -> StudentGrade:
        hand_in = self.marks.counted[person]
        grade = StudentGrade(
            student=person.student,
            submission=person.candidates[0].student,
            status="review",
            reasons=[],
            autograded=None,
            parts=[QuestionGrade(q, None, [], NO_MARK) for q in self.roster.lab.questions],
            group=next(iter(person.groups), ""),
            members=[person.student],
            has_result=False,
        )
        if hand_in:
            grade.submission, grade.status = hand_in.student, NOT_GRADED
            grade.submitted_at, grade.group = hand_in.submitted_at, hand_in.group or grade.group
            grade.members = [member.student for member in self.members[hand_in]]
        partners = [member.id for member in grade.members if member is not person.student]
        if partners != person.student.partners:
            grade.student = person.student.model_copy(update={"partners": partners})
        if person.ambiguity:
            self._note_ambiguity(grade, person)
        return grade

    def _with_marks(self, blank: StudentGrade, hand_in: HandIn, person: Person) -> StudentGrade:
        verdict = self.verdicts[hand_in.id]
        parts = []
        for question in self.roster.lab.questions:
            own, shared = self._marks(hand_in, person, question.name)
            score, codes = verdict.scores.get(question.name), verdict.codes.get(question.name, [])
            parts.append(QuestionGrade(question, score, codes, own.over(shared)))
        own, shared = self._marks(hand_in, person, TOTAL)
        grade = replace(
            blank,
            status=verdict.status,
            reasons=verdict.reasons,
            reason_questions=verdict.reason_questions,
            autograded=verdict.score,
            parts=parts,
            total_mark=own.over(shared),
            has_result=True,
            unread_rows=self.marks.unread_rows(hand_in.id, person.student.id),
        )
        self._add_lateness(grade, hand_in, person)
        return grade

    def _add_lateness(self, grade: StudentGrade, hand_in: HandIn, person: Person) -> None:
        """An entry that is in doubt doesn't count. One for an earlier submission may not matter."""
        is_final = grade.total_mark.points is not None
        entered, sure = {}, {}
        for name in (LATE, EXTENSION):
            own, shared = self._marks(hand_in, person, name)
            entered[name] = own.over(shared)
            if own.changed == RESUBMITTED and shared.changed not in ("", RESUBMITTED):
                entered[name] = shared  # An entry that doesn't count hides no doubt of the group's.
            sure[name] = _unless_in_doubt(own).over(_unless_in_doubt(shared))
        grade.lateness = self.policy.lateness(
            hand_in, person, sure[LATE], sure[EXTENSION], is_final
        )
        in_doubt = {name: mark for name, mark in entered.items() if mark.changed}
        if in_doubt:
            other = self.policy.lateness(
                hand_in, person, entered[LATE], entered[EXTENSION], is_final
            )
            matters = other.percent != grade.lateness.percent or bool(grade.lateness.unknown)
            for name, mark in in_doubt.items():
                if matters or mark.changed != RESUBMITTED:
                    grade.unconfirmed[name] = mark

    def _marks(self, hand_in: HandIn, person: Person, question: str) -> tuple[Mark, Mark]:
        """Give a member's own mark, and that of all who share the submission."""
        own = self.record.mark(Key(person.student.id, question, "alone"))
        return own, self.record.mark(Key(hand_in.id, question))


def _unless_in_doubt(mark: Mark) -> Mark:
    return NO_MARK if mark.changed else mark


def read_grades(out: Path) -> ClassGrades:
    """Read the class's grades, with what was saved in the mark sheet."""
    return ClassGrades(out)


def upgrade_marks(out: Path) -> None:
    """Start the log of an older folder while it still holds the work that was marked."""
    is_older = (out / SHEET_NAME).exists() and not (out / LOG_NAME).exists()
    if is_older and read_stored(out / ROSTER_NAME, Roster):
        read_grades(out)
