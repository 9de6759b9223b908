"""Whose submission each one is. A group has one submission, and a grade for every member."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from pipegrade.intake.student import Student, safe_id
from pipegrade.marks.cell_text import in_words, letters, loose
from pipegrade.marks.class_options import Options
from pipegrade.marks.folder import Roster
from pipegrade.marks.index import Index
from pipegrade.marks.matching import participant_number
from pipegrade.marks.memberships import Membership, WorksheetRow
from pipegrade.text import folded


@dataclass(eq=False, slots=True)
class HandIn:
    """One submission of the download."""

    submitters: list[Student]
    """Only Gradescope names more than one. A Moodle group's folder names the group."""
    submitted_at: str
    group: str = ""
    is_shared: bool = False
    is_draft: bool = False
    """Whether Moodle has it as a draft that was never submitted."""
    has_newer_upload: bool = False
    """Whether Moodle's worksheet tells of an upload that came after these files."""

    @property
    def student(self) -> Student:
        return self.submitters[0]

    @property
    def id(self) -> str:
        return self.student.id


@dataclass(eq=False, slots=True)
class Person:
    student: Student
    own: HandIn | None = None
    """The submission that the download has under this person's id."""
    groups: list[str] = field(default_factory=list)
    candidates: list[HandIn] = field(default_factory=list)
    """The submissions that could count for them: their own, and those of their groups."""
    due_at: str = ""
    """Their own due time in Moodle, in ISO 8601, or as the worksheet has it if it is unreadable."""
    is_due_in_doubt: bool = False
    """Whether Moodle's worksheets differ on that."""

    @property
    def default(self) -> HandIn | None:
        """The submission that counts until a TA chooses one, if any is plainly first."""
        if len(self.candidates) == 1:
            return self.candidates[0]
        return self.own if self.own in self.candidates else None

    @property
    def ambiguity(self) -> str:
        """Why a TA must say which submission counts. It is empty where there is no ambiguity."""
        ids = in_words([hand_in.id for hand_in in self.candidates])
        if len(self.groups) > 1:
            noun = "submissions" if len(self.candidates) > 1 else "submission"
            return f"They are in more than one group: {in_words(self.groups)} ({noun} {ids})."
        if len(self.candidates) > 1:
            return f"The group {self.groups[0]} has more than one submission: {ids}."
        return ""


class Groups:
    """The people of a class, each with the submissions that could count for them."""

    def __init__(self, roster: Roster, options: Options) -> None:
        self.hand_ins = _hand_ins(roster.students)
        self.warnings: list[str] = []
        self._is_moodle = roster.system == "moodle"
        self._taken = {folded(student.id) for student in roster.students}
        self._people: list[Person] = []
        self._by_id: Index[Person] = Index(loose)
        self._members: dict[str, list[Person]] = defaultdict(list)
        self._named: dict[str, list[HandIn]] = defaultdict(list)

        self._names: Index[str] = Index(letters)
        for membership in [*options.worksheet, *options.groups]:
            if folded(membership.group) not in map(folded, self._names.all(membership.group)):
                self._names.add(membership.group, membership.group)
        self._add_submitters(options)
        self._add_listed_members(options)
        for row in options.worksheet:
            self._add_worksheet_row(row)
        self._join_parted_partners()
        self._give_candidates()
        self.people = [person for person in self._people if person.candidates]
        if options.groups or any(row.group for row in options.worksheet):
            self._warn()

    def _add_submitters(self, options: Options) -> None:
        """Tell the submissions that are named after a group from those named after a person."""
        listed = {loose(membership.student) for membership in options.groups}
        for hand_in in self.hand_ins:
            student = hand_in.student
            # The number of a Moodle group's folder may also be a participant's.
            is_listed = not self._is_moodle and not listed.isdisjoint(map(loose, _ids(student)))
            group = self._group_named_by(student, is_listed)
            if group and len(hand_in.submitters) == 1:
                self._named[group].append(hand_in)
                if not is_listed:
                    continue
                student = student.model_copy(update={"name": ""})
            for submitter in [student, *hand_in.submitters[1:]]:
                self._people.append(Person(submitter, hand_in))
        for person in self._people:
            is_unknown_group = self._is_moodle and self._named and person.student.name
            if not is_unknown_group:
                self._by_id.add(person, *_ids(person.student))

    def _group_named_by(self, student: Student, is_listed: bool) -> str | None:
        """Find the group that a submission is named after. A person's id names no group."""
        group = self._names.one(student.name)
        if group or is_listed:
            return group
        if self._is_moodle and student.name:
            return None
        return self._names.one(student.id)

    def _add_listed_members(self, options: Options) -> None:
        rows: Index[WorksheetRow] = Index(loose)
        for row in options.worksheet:
            rows.add(row, row.student, row.email, *row.other_ids)
        in_worksheet = {self._group(row.group) for row in options.worksheet}
        unknown = []
        for membership in options.groups:
            wanted = membership.student
            if self._is_moodle:
                wanted = participant_number(wanted) or wanted
            found = rows.one(membership.student) or rows.one(wanted) or rows.one(membership.email)
            if found or self._group(membership.group) not in in_worksheet:
                self._join(self._person(wanted, membership, found), membership.group)
            else:
                unknown.append(membership.student)
        if unknown:
            self.warnings.append(
                f"Moodle's worksheet doesn't know {in_words(unknown)} of the groups file, so the "
                "members of those groups are taken from the worksheet."
            )

    def _add_worksheet_row(self, row: WorksheetRow) -> None:
        if row.group:
            people = [self._person(row.student, row, row)]
            self._join(people[0], row.group)
            hand_ins = self._named[self._group(row.group)]
        else:
            people = self._by_id.all(row.student)
            hand_ins = [person.own for person in people if person.own]
        for person in people:
            person.due_at, person.is_due_in_doubt = row.due_at, row.is_due_in_doubt
        for hand_in in hand_ins:
            hand_in.has_newer_upload |= row.comes_after(hand_in.student)
            if row.describes(hand_in.student):
                hand_in.submitted_at = hand_in.submitted_at or row.submitted_at
                hand_in.is_draft |= row.is_draft

    def _person(self, wanted: str, membership: Membership, row: WorksheetRow | None) -> Person:
        """Find a member of a group, who is added if they handed in nothing themselves."""
        known = row or membership
        known_id = row.student if row else wanted
        person = self._by_id.one(known_id) or self._by_id.one(known.email)
        if person is None:
            person = self._add_person(wanted, known.email, row)
        if known.name and not person.student.name:
            person.student = person.student.model_copy(update={"name": known.name})
        return person

    def _add_person(self, wanted: str, email: str, row: WorksheetRow | None) -> Person:
        own_id = safe_id(wanted)
        while folded(own_id) in self._taken:
            own_id = f"student-{own_id}"
        self._taken.add(folded(own_id))
        person = Person(Student(id=own_id, email=email))
        if row:
            person.student.lms_id = row.student
        elif own_id != wanted:
            person.student.lms_id = wanted
        self._people.append(person)
        self._by_id.add(person, person.student.lms_id or wanted, email)
        return person

    def _group(self, name: str) -> str:
        return self._names.one(name) or name

    def _join(self, person: Person, name: str) -> None:
        if person not in (members := self._members[self._group(name)]):
            members.append(person)

    def _join_parted_partners(self) -> None:
        """Gradescope's partners stay a group when a file of one of them is graded later."""
        for hand_in in self.hand_ins:
            ids = sorted([hand_in.id, *hand_in.student.partners])
            if len(ids) > len(hand_in.submitters):
                for person in filter(None, map(self._by_id.one, ids)):
                    self._join(person, " + ".join(ids))

    def _give_candidates(self) -> None:
        # The file and the worksheet may give the same group two names.
        same: dict[frozenset[Person], list[str]] = defaultdict(list)
        for name, members in self._members.items():
            same[frozenset(members)].append(name)
        for name, *others in same.values():
            members = self._members[name]
            handed_in = [hand_in for each in (name, *others) for hand_in in self._named[each]]
            handed_in += [person.own for person in members if person.own]
            for hand_in in handed_in:
                hand_in.group = hand_in.group or name
                hand_in.is_shared |= len(members) > 1
            distinct = self._distinct(name, handed_in)
            for person in members:
                person.groups.append(name)
                person.candidates = list(dict.fromkeys(person.candidates + distinct))
        for person in self._people:
            if person.own and not person.groups:
                person.candidates = [person.own]

    def _distinct(self, group: str, hand_ins: Iterable[HandIn]) -> list[HandIn]:
        """Of submissions with the same files, keep the first that came in."""
        kept: dict[str, HandIn] = {}
        for hand_in in sorted(
            dict.fromkeys(hand_ins), key=lambda h: (bool(h.student.late), h.submitted_at, h.id)
        ):
            first = kept.setdefault(hand_in.student.digest or hand_in.id, hand_in)
            if first is not hand_in:
                self.warnings.append(
                    f"In the group {group}, both {first.id} and {hand_in.id} handed in the same "
                    f"files. The submission of {first.id} counts for the group."
                )
        return list(kept.values())

    def _warn(self) -> None:
        absent = [name for name, members in self._members.items() if not members[0].candidates]
        if absent:
            self.warnings.append(f"These groups have no submission: {in_words(absent)}.")
        alone = [p.student.name or p.student.id for p in self.people if not p.groups]
        if alone:
            self.warnings.append(f"These handed in, but are in no group: {in_words(alone)}.")


def _ids(student: Student) -> list[str]:
    return [each for each in (student.id, student.lms_id, student.email) if each]


def _hand_ins(students: list[Student]) -> list[HandIn]:
    """Join the partners whom the download lists one by one, unless one has handed in anew."""
    joined: dict[object, HandIn] = {}
    for student in students:
        key = frozenset([student.id, *student.partners]), student.digest, student.submitted_at
        joined.setdefault(key, HandIn([], student.submitted_at)).submitters.append(student)
    for hand_in in joined.values():
        hand_in.submitters.sort(key=lambda student: student.id)
        hand_in.is_shared = len(hand_in.submitters) > 1
    return list(joined.values())
