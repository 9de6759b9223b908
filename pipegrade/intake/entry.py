"""One student's share of a download."""

import hashlib
import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from pipegrade.intake.archive import DAMAGE, Allowance
from pipegrade.intake.listing import Item
from pipegrade.intake.paths import printable
from pipegrade.intake.student import Student
from pipegrade.submission import Unreadable

LONGEST_ID = 120
RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


@dataclass
class Entry:
    student: Student
    items: list[Item] = field(default_factory=list)
    team: str = ""
    """The same for all who share a submission."""

    def read(self) -> dict[str, bytes]:
        """The student's files, by the paths that the student gave them."""
        readable = [item for item in self.items if item.open]
        if not readable and (shut := [item for item in self.items if item.problem]):
            raise Unreadable(
                f"`{shut[0].origin}` is {shut[0].problem}. Hand in the notebook itself."
            )
        Allowance().spend(self.student.id, sum(item.size for item in readable), len(readable))
        files: dict[str, bytes] = {}
        for item in readable:
            path = item.path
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


def settle(entries: list[Entry], ignored: dict[str, str]) -> list[Entry]:
    """Gives each student a safe id of their own, their partners and the list of their files."""
    taken: set[str] = set()
    teams = defaultdict(list)
    claims = Counter(entry.student.id for entry in entries)
    # Those whose id is safe as it stands keep it.
    for entry in sorted(entries, key=lambda entry: _safe_id(entry.student.id) != entry.student.id):
        student = entry.student
        wanted, student.id = student.id, _safe_id(student.id)
        while (key := unicodedata.normalize("NFC", student.id).casefold()) in taken:
            # Not a counter: the id, and the marks filed under it, must outlast a later download.
            whose = f"{student.id} {wanted} {student.name} {student.email}"
            student.id += "-" + hashlib.sha256(whose.encode(errors="replace")).hexdigest()[:6]
        taken.add(key)
        if claims[wanted] > 1:
            student.review.append(
                f"Several submissions have the id `{wanted}`: check whose they are."
            )
        elif student.id != wanted:
            student.notes.append(f"The id `{printable(wanted)}` is taken or unfit for a folder.")
        student.files = sorted({*student.files, *(i.origin for i in entry.items if i.open)})
        for item in entry.items:
            if item.problem:
                ignored[item.origin] = item.problem
                student.notes.append(f"`{item.origin}` was not read: it is {item.problem}.")
        if entry.team:
            teams[entry.team].append(student)
    for team in teams.values():
        for student in team:
            student.partners = [other.id for other in team if other is not student]
    return sorted(entries, key=lambda entry: entry.student.id)


def _safe_id(wanted: str) -> str:
    name = re.sub(r'[/\\:*?"<>|]', "_", printable(wanted))
    name = name.encode()[:LONGEST_ID].decode(errors="ignore").strip(". ")
    return f"_{name}" if not name or RESERVED_ON_WINDOWS.fullmatch(name) else name
