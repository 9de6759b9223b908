"""Whose a row of the mark sheet is: a group's or one member's, whatever Excel did to the id."""

import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote, unquote

from pipegrade.marks.cell_text import is_respelt_id, loose
from pipegrade.marks.entries import SUBMISSION, Key
from pipegrade.marks.groups import Groups, HandIn, Person
from pipegrade.marks.index import Index
from pipegrade.text import folded, one_line

_REF = re.compile(r"v([0-9a-f-]{8,})/([^/]+)/(/?)(.+)", re.IGNORECASE)


class Ref(NamedTuple):
    """A `ref` cell, which no spreadsheet takes for a number or a date."""

    revision: str = ""
    """The last step of the log that bore on the row."""
    question: str = ""
    owner: str = ""

    @classmethod
    def parse(cls, cell: str) -> "Ref":
        match = _REF.fullmatch(cell)
        if not match:
            return cls()
        revision, question, is_quoted, owner = match.groups()
        return cls(revision.lower(), question, unquote(owner) if is_quoted else owner)

    @property
    def cell(self) -> str:
        is_plain = self.owner == one_line(self.owner) and ";" not in self.owner
        owner = self.owner if is_plain else f"/{quote(self.owner)}"
        return f"v{self.revision}/{self.question}/{owner}"


class Owners:
    """The students and the submissions of a class, by id."""

    def __init__(self, groups: Groups) -> None:
        self.people = {person.student.id: person for person in groups.people}
        self.hand_ins: dict[str, HandIn] = {}
        """Each submission is here under the id of each of its submitters."""
        self._groups: Index[HandIn] = Index()
        for hand_in in groups.hand_ins:
            self._groups.add(hand_in, hand_in.group)
            for student in hand_in.submitters:
                self.hand_ins[student.id] = hand_in
        self._ids: Index[str] = Index()
        self._alike: Index[str] = Index()
        for known in {*self.people, *self.hand_ins}:
            self._ids.add(known, known)
            self._alike.add(known, loose(known))
        self._other_names: Index[str] = Index(loose)
        self._by_lms_id: dict[str, Person] = {}
        self._people_of: dict[HandIn, list[Person]] = {}
        for person in groups.people:
            self._other_names.add(person.student.id, person.student.lms_id, person.student.email)
            if not person.own:
                self._by_lms_id[person.student.lms_id] = person
            for hand_in in person.candidates:
                self._people_of.setdefault(hand_in, []).append(person)

    def key(
        self, typed: str, ref: Ref, question: str, said: str, was_shared: Callable[[HandIn], bool]
    ) -> Key | None:
        """Find the key of a row from its cells. `said` is its `for` cell, folded.

        `was_shared` tells whether the TA knew of a submission that it is a group's.
        Returns None if the row is nobody's, and raises a ValueError if it could be two people's.
        """
        known = self._identify(typed, ref)
        is_ours = folded(known) == folded(ref.owner)
        if ref.owner and not is_ours:
            said = ""  # The row is a copy of another's.
        person, hand_in = self.people.get(known), self.hand_ins.get(known)
        if person is None and known in self._by_lms_id and hand_in:
            person = self._by_lms_id[known]
            is_ambiguous = not said and not is_ours
            if is_ambiguous:
                raise ValueError(
                    f"{typed!r} is the number of both a group and a student. Write the group's "
                    f"name, or {person.student.id!r}."
                )
        if person is None:
            if hand_in is None:
                hand_in = self._submission_of_group(typed)
            return _shared_key(hand_in, question)

        if question == SUBMISSION:
            is_alone = True
        elif said:
            is_alone = said == "alone"
        elif hand_in is None:
            is_alone = True
        elif is_ours:
            is_alone = False
        else:
            # A row that a TA adds is for the member whom it names.
            is_alone = was_shared(hand_in)
        if is_alone:
            return Key(person.student.id, question, "alone")
        return _shared_key(hand_in or person.default, question)

    def knows(self, key: Key) -> bool:
        if key.scope == "rubric":
            return True
        return key.owner in (self.people if key.scope == "alone" else self.hand_ins)

    def people_of(self, key: Key) -> list[Person]:
        """List those whose grades the entries of a student or a submission may bear on."""
        if key.scope == "alone":
            return [self.people[key.owner]]
        return self._people_of.get(self.hand_ins[key.owner], [])

    def hand_ins_of(self, key: Key) -> list[HandIn]:
        """List the submissions that the entries of a student or a submission may be about."""
        if key.scope == "alone":
            return self.people[key.owner].candidates
        return [self.hand_ins[key.owner]]

    def name(self, key: Key) -> str:
        """Say who a row is for, in its `name` cell."""
        if key.scope == "alone":
            return self.people[key.owner].student.name
        hand_in = self.hand_ins[key.owner]
        return hand_in.group or ", ".join(filter(None, (s.name for s in hand_in.submitters)))

    def _identify(self, typed: str, ref: Ref) -> str:
        alike = sorted(self._alike.all(loose(typed)))
        if typed in alike and not _may_have_lost_zeros(typed):
            return typed
        # A copied row keeps its ref, so the ref loses to another id that was typed over it.
        fits_ref = loose(typed) in ("", loose(ref.owner))
        if not alike:
            fits_ref |= is_respelt_id(typed, ref.owner)
        if ref.owner and fits_ref:
            return self._ids.one(ref.owner) or ref.owner
        if len(alike) > 1:
            raise ValueError(
                f"{typed!r} may be student {' or '.join(alike)}, which a spreadsheet doesn't "
                "tell apart. Start the row as a copy of one of that student's rows, `ref` included."
            )
        if alike:
            return alike[0]
        return self._other_names.one(typed) or typed

    def _submission_of_group(self, name: str) -> HandIn | None:
        found = self._groups.all(name)
        if len(found) > 1:
            ids = " or ".join(hand_in.id for hand_in in found)
            raise ValueError(
                f"the group {name!r} has several submissions. Write {ids} in its place, and "
                "'group' under `for`."
            )
        return found[0] if found else None


def _may_have_lost_zeros(typed: str) -> bool:
    """A spreadsheet turns `007` into `7`."""
    return typed.isdigit() and not typed.startswith("0")


def _shared_key(hand_in: HandIn | None, question: str) -> Key | None:
    if hand_in is None:
        return None
    return Key(hand_in.id, question)
