"""Who handed a submission in, as far as the download tells."""

import hashlib
import re
from datetime import UTC, datetime

from pydantic import BaseModel, field_validator

from pipegrade.intake.paths import safe_name
from pipegrade.text import folded

LONGEST_ID = 120
RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_GAP_IN_AN_ID = re.compile(r"[\W_]+|(?<=[^\W\d_])(?=\d)|(?<=\d)(?=[^\W\d_])")
ORDER_IN_DOUBT = (
    "These files replaced others of this student, and nothing says for sure which were handed in "
    "last. Check that the right ones were graded. If not, delete the student's `submission.zip` "
    "in the results, and grade the right ones."
)
"""A reason for review. Unlike the others, it leaves even the points so far unknown."""


class Student(BaseModel):
    """A student with one submission, to which the lateness, the time and the digest belong."""

    id: str
    """It is safe as a folder's name, and unique in the class even once folded."""
    name: str = ""
    email: str = ""
    lms_id: str = ""
    """The id as the download has it."""
    late: bool | None = None
    """None where the download doesn't say, or where two downloads differ."""
    submitted_at: str = ""
    """In ISO 8601 if it could be understood, and with an offset if the download names a zone."""
    files: list[str] = []
    """The student's files that were read, by path in the download."""
    notes: list[str] = []
    review: list[str] = []
    """Why a person should look."""
    partners: list[str] = []
    """The ids of those who share this submission."""
    digest: str = ""
    """The digest of the files' contents, whatever their names. Older folders have none."""
    source: str = ""
    """The path of the download that this submission came from, seen from the results folder."""
    replaced: list[str] = []
    """The digests of this student's earlier submissions."""
    earlier_sources: list[str] = []
    """The downloads that those came from."""
    order: float | None = None
    """A number that rises with each of the student's uploads: Canvas's attachment id, or a time.

    Added work keeps the number of the upload that it replaced.
    """
    file_time: float | None = None
    """The date of the newest file, in seconds. Moodle and plain folders have no other order."""
    replaced_file_time: float | None = None
    """The same for the upload that these files replaced."""
    last_run: float | None = None
    """When a cell last ran, in seconds, where the notebook says so."""
    progress_to_match: dict[str, float] = {}
    """How far their earlier files got in each question, where only dates say which are older."""
    downloaded_at: float | None = None
    """For Moodle, the latest date at which a download shows these files, in seconds."""
    added: bool = False
    """Whether a TA added these files to an LMS's class, so the LMS doesn't know when they came."""

    @field_validator("submitted_at")
    @classmethod
    def _in_iso_form(cls, text: str) -> str:
        time = parse_time(text)
        return time.isoformat() if time else text


def parse_time(text: str) -> datetime | None:
    """Read a time as downloads write it, such as `2025-03-02 10:00:00.5 -08:00` or `... UTC`."""
    compact = re.sub(r" (?=[+-]\d)", "", re.sub(r" ?(UTC|GMT|Z)$", "Z", text.strip()))
    try:
        return datetime.fromisoformat(compact)
    except ValueError:
        return None


def seconds_of(text: str) -> float | None:
    """Turn a time into a number by which to sort it. One without a zone counts as UTC."""
    time = parse_time(text)
    if time is None:
        return None
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()


def ids_within(student_id: str) -> list[str]:
    """List the shorter ids that an id begins or ends with, as `ann_final` does with `ann`."""
    text, ids = folded(student_id), []
    for gap in _GAP_IN_AN_ID.finditer(text):
        ids += [text[: gap.start()], text[gap.end() :]]
    return [each for each in ids if each not in ("", text)]


def safe_id(wanted: str) -> str:
    name = re.sub(r'[/:*?"<>|]', "_", safe_name(wanted))
    name = name.encode()[:LONGEST_ID].decode(errors="ignore").strip(". ")
    return f"_{name}" if not folded(name) or RESERVED_ON_WINDOWS.fullmatch(name) else name


def claim_id(student: Student, wanted: str, taken: set[str]) -> None:
    """Give the student the wanted id, or else a variant of it, and add that to those taken."""
    student.id = safe_id(wanted)
    while folded(student.id) in taken:
        # Not a counter: the id, and the marks filed under it, must outlast a later download.
        whose = f"{student.id} {wanted} {student.name} {student.email}"
        student.id += "-" + hashlib.sha256(whose.encode(errors="backslashreplace")).hexdigest()[:6]
    taken.add(folded(student.id))
