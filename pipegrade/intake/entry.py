"""One student's share of a download."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from pipegrade.intake.archive import DAMAGE, RemainingLimits
from pipegrade.intake.listing import Item
from pipegrade.intake.paths import UNDECODED_BYTE, safe_name, safe_path
from pipegrade.intake.student import Student, claim_id, safe_id, seconds_of
from pipegrade.submission import Unreadable


@dataclass
class Entry:
    student: Student
    items: list[Item] = field(default_factory=list)
    team: str = ""
    """The same for all who share a submission."""
    former_id: str = ""
    """The id that older results folders have instead, where the download's name isn't UTF-8."""

    def note_the_file_time(self) -> None:
        """Give the student the date of their newest file, if the files have dates."""
        dates = [item.modified for item in self.items if item.modified]
        self.student.file_time = max(dates, default=None)

    def read(self) -> dict[str, bytes]:
        """Read the student's files, by the paths that the student gave them."""
        return read_items(self.student.id, self.items)


def read_items(owner: str, items: list[Item]) -> dict[str, bytes]:
    """Read the files by safe path, within the limits of one submission."""
    readable = [item for item in items if item.open]
    if not readable:
        for item in items:
            if item.problem:
                raise Unreadable(f"`{item.origin}` is {item.problem}. Hand in the notebook itself.")
    RemainingLimits().spend(owner, sum(item.size for item in readable), len(readable))
    files: dict[str, bytes] = {}
    for item in readable:
        path = safe_path(item.path)
        while path in files:
            path = f"other/{path}"
        files[path] = _content(item)
    return files


def _content(item: Item) -> bytes:
    assert item.open
    try:
        with item.open() as stream:
            return stream.read(item.size)
    except DAMAGE as error:
        cause = getattr(error, "strerror", None) or "it is damaged or locked with a password"
        raise Unreadable(
            f"`{item.origin}` can't be read from the download: {cause}. "
            "The person grading should download the submissions again."
        ) from None


def assign_ids(entries: list[Entry], ignored: dict[str, str]) -> list[Entry]:
    """Give each student a safe id of their own, their partners and the list of their files."""
    taken: set[str] = set()
    teams = defaultdict(list)
    claims = Counter(entry.student.id for entry in entries)
    # Those whose id is safe as it stands keep it.
    for entry in sorted(entries, key=lambda entry: safe_id(entry.student.id) != entry.student.id):
        _assign_id(entry, taken, is_contested=claims[entry.student.id] > 1)
        _describe_files(entry, ignored)
        if entry.team:
            teams[entry.team].append(entry.student)
    for team in teams.values():
        for student in team:
            student.partners = [other.id for other in team if other is not student]
    return sorted(entries, key=lambda entry: entry.student.id)


def _assign_id(entry: Entry, taken: set[str], is_contested: bool) -> None:
    student, wanted = entry.student, entry.student.id
    if UNDECODED_BYTE.search(student.name + student.lms_id):
        student.name, student.lms_id = safe_name(student.name), safe_name(student.lms_id)
    claim_id(student, wanted, taken)
    if UNDECODED_BYTE.search(wanted):
        entry.former_id = safe_id(UNDECODED_BYTE.sub("_", wanted))
    if is_contested:
        student.review.append(
            f"Several submissions have the id `{safe_name(wanted)}`: check whose they are."
        )
    elif student.id != safe_name(wanted):
        student.notes.append(f"The id `{safe_name(wanted)}` is taken or unfit for a folder.")


def _describe_files(entry: Entry, ignored: dict[str, str]) -> None:
    student = entry.student
    student.files = sorted({*student.files, *(item.origin for item in entry.items if item.open)})
    if student.order is None:
        student.order = seconds_of(student.submitted_at)
    for item in entry.items:
        if item.problem:
            ignored[item.origin] = item.problem
            student.notes.append(f"`{item.origin}` was not read: it is {item.problem}.")
