"""Who is in the class: those in this download, and those whom earlier runs put in the folder."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable

from pipegrade.batch.terminal import say
from pipegrade.intake.entry import Entry
from pipegrade.intake.student import Student, claim_id
from pipegrade.text import folded

# The surest comes first. A suffix that told two students apart is missing in a download of one.
WAYS_TO_RECOGNIZE: list[Callable[[Student], Hashable]] = [
    lambda student: (student.id, student.lms_id, student.email, student.name),
    lambda student: student.lms_id and (student.lms_id, student.email, student.name),
    lambda student: student.lms_id and (student.lms_id, student.email),
    lambda student: folded(student.id),
]


def recognize(entries: list[Entry], earlier: list[Student]) -> list[Student | None]:
    """Find each entry's student among the earlier ones, and give the entry that student's id."""
    found: list[Student | None] = [None] * len(entries)
    unmatched = {student.id: student for student in earlier}
    for way in WAYS_TO_RECOGNIZE:
        candidates = defaultdict(list)
        for student in unmatched.values():
            candidates[way(student)].append(student)
        for position, entry in enumerate(entries):
            key = way(entry.student)
            if key and not found[position] and candidates[key]:
                found[position] = unmatched.pop(candidates[key].pop(0).id)

    _recognize_by_former_ids(entries, found, unmatched)
    _carry_over_ids(entries, found, {folded(student.id) for student in earlier})
    return found


def _recognize_by_former_ids(
    entries: list[Entry], found: list[Student | None], unmatched: dict[str, Student]
) -> None:
    """Fill in `found` for those to whom an earlier release gave another id."""
    sharing = Counter(entry.former_id for entry in entries)
    for position, entry in enumerate(entries):
        if found[position] or entry.former_id not in unmatched:
            continue
        if sharing[entry.former_id] == 1:
            found[position] = unmatched.pop(entry.former_id)
        else:
            say(
                f"Warning: an earlier pipegrade filed `{entry.student.id}` with others under "
                f"`{entry.former_id}`. Move that folder's marks to their owners, and delete it."
            )


def _carry_over_ids(entries: list[Entry], found: list[Student | None], taken: set[str]) -> None:
    new_ids = {}
    for entry, old in zip(entries, found, strict=True):
        student, given = entry.student, entry.student.id
        if old:
            student.id = old.id
        elif folded(given) in taken:
            claim_id(student, given, taken)
        taken.add(folded(student.id))
        new_ids[given] = student.id
    for entry in entries:
        entry.student.partners = [new_ids[partner] for partner in entry.student.partners]
