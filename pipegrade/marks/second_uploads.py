"""Submissions that may be another student's second upload, as `ann_final` is beside `ann`.

An LMS names each student once, so only names that a person gave to files are in doubt.
"""

from pipegrade.intake.student import Student, ids_within
from pipegrade.marks.class_options import Options
from pipegrade.marks.folder import STUDENTS, Roster
from pipegrade.text import folded

SECOND_UPLOAD = "Another submission may be this student's too"
"""This starts a reason for review that leaves even the points so far unknown."""


def alike_pairs(roster: Roster) -> list[tuple[Student, Student]]:
    """Pair each student with each other one whose id begins or ends with theirs."""
    by_id = {folded(student.id): student for student in roster.students}
    pairs = []
    for other in roster.students:
        if roster.system != "folder" and not other.added:
            continue
        # Its `id` may have an ending of ours, which tells it from a namesake's.
        for part in dict.fromkeys(ids_within(other.lms_id or other.id)):
            if by_id.get(part, other) is not other:
                pairs.append((by_id[part], other))
    return pairs


def doubts_of_second_uploads(roster: Roster, options: Options) -> dict[str, list[str]]:
    """Give the reasons for review, by id. A gradebook or a groups file shows who is a student."""
    listed = [*options.enrolled, *(membership.student for membership in options.groups)]
    enrolled = set(map(folded, listed))
    doubts: dict[str, list[str]] = {}
    for student, other in alike_pairs(roster):
        if folded(other.id) not in enrolled:
            doubts.setdefault(student.id, []).append(_reason(student.id, other.id))
    return doubts


def _reason(student: str, other: str) -> str:
    return (
        f"{SECOND_UPLOAD}: `{other}`. If that one counts, grade it as `{student}` and delete "
        f"{STUDENTS}/{other} in the results. Otherwise accept this score."
    )
