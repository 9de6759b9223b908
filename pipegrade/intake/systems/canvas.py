"""Canvas: flat files named `lastfirst_[LATE_]userid_attachmentid_original`."""

import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import median

from pipegrade.intake.entry import Entry
from pipegrade.intake.listing import Item
from pipegrade.intake.student import Student
from pipegrade.intake.systems.plain_folder import is_most_of

# Under anonymous grading there is no name. A text or a link has no attachment id.
NAME = re.compile(
    r"(?:(?P<name>[^/]*?)_)??(?:(?P<late>LATE|late)_)?(?P<user>(?<=_)\d{1,20}|anon_[A-Za-z0-9]+)_"
    r"(?:(?P<attachment>\d{1,20})_(?P<original>.+)|(?P<page>(?:text|link)\.html))",
    re.DOTALL,
)
# As in the name of otter's export, `lab_2025_03_14T09_30_00_000000.zip`.
DATE = re.compile(r"20\d\d_[01]\d_")
YEAR = range(2000, 2100)
# Canvas numbers a file whose name the student has uploaded before, and later gives it a UUID.
REUPLOAD = re.compile(r"-(\d+|(?P<uuid>[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}))(?=(\.\w+)?$)")


@dataclass(frozen=True, slots=True)
class Upload:
    name: str
    late: bool
    user: str
    attachment: int
    item: Item


def find_entries(items: list[Item], lab_name: str, ignored: dict[str, str]) -> list[Entry]:
    readings = []
    for item in items:
        if found := _readings(item, lab_name):
            readings.append(found)
    uploads, matched = defaultdict(list), []
    for upload in _likeliest(readings):
        uploads[upload.user, upload.name].append(upload)
        matched.append(upload.item)
    # In `s001_7_9_lab.ipynb` the numbers are no ids, since all students share them.
    distinct = len({user for user, _ in uploads}) * 2 > len(uploads)
    if not (distinct and is_most_of(matched, items)):
        return []
    return [_entry(*who, own, lab_name, ignored) for who, own in uploads.items()]


def _readings(item: Item, lab_name: str) -> list[Upload]:
    """List the ways to read a file's name. Both a group's name and a file's may hold numbers."""
    match = NAME.fullmatch(item.path)
    if not match or match["name"] == lab_name or DATE.match(item.path, match.start("user")):
        return []
    found = []
    while match:
        upload = _upload(item, match)
        if upload.late or not upload.user.isdigit():
            return [upload]
        found.append(upload)
        match = NAME.fullmatch(item.path, match.end("user"))
    return found


def _upload(item: Item, match: re.Match[str]) -> Upload:
    is_late = bool(match["late"])
    end_of_name = match.start("late" if is_late else "user")
    name = item.path[:end_of_name].removesuffix("_")
    named = item.at(match["original"] or match["page"])
    attachment = int(match["attachment"] or 0)
    return Upload(name, is_late, match["user"], attachment, named)


def _likeliest(readings: list[list[Upload]]) -> list[Upload]:
    """Choose each file's reading by the size of its ids, which is alike within a class."""
    usual = _usual_sizes(readings)
    attachments = Counter(upload.attachment for own in readings for upload in own)

    def oddness(upload: Upload) -> tuple[float, ...]:
        # An attachment's id is its own, so a number that several files share is none.
        is_shared = upload.attachment > 0 and attachments[upload.attachment] > 1
        return is_shared, *_distance_from(usual, upload)

    return [min(own, key=oddness) if len(own) > 1 else own[0] for own in readings]


def _usual_sizes(readings: list[list[Upload]]) -> list[float]:
    """Give the median sizes of both ids, among the names that can be read in one way only."""
    sizes = []
    for upload, *others in readings:
        if not others and upload.attachment and upload.user.isdigit():
            sizes.append(_sizes(upload))
    return [median(column) for column in zip(*sizes, strict=True)]


def _distance_from(usual: list[float], upload: Upload) -> tuple[float, ...]:
    """Measure how unlike ids the numbers are. `usual` is empty if no file's name is clear."""
    if usual:
        user, attachment = _sizes(upload)
        distance = abs(user - usual[0])
        if upload.attachment:
            distance += abs(attachment - usual[1])
        return (distance,)
    # A number in a name is mostly small, or a year.
    numbers = [int(upload.user)]
    if upload.attachment:
        numbers.append(upload.attachment)
    return any(number in YEAR for number in numbers), -min(numbers)


def _sizes(upload: Upload) -> tuple[float, float]:
    return math.log1p(int(upload.user)), math.log1p(upload.attachment)


def _entry(
    user: str, name: str, uploads: list[Upload], lab_name: str, ignored: dict[str, str]
) -> Entry:
    uploads.sort(key=lambda upload: upload.attachment)
    student = Student(id=user, lms_id=user, name=name, late=uploads[-1].late)
    student.order = uploads[-1].attachment or None
    # `part-1.ipynb` and `part-2.ipynb` are two files; `lab.ipynb` and `lab-1.ipynb` are versions.
    first_names = {f"{lab_name}.ipynb", *(upload.item.path for upload in uploads)}
    versions = defaultdict(list)
    for upload in uploads:
        versions[_original_path(upload.item.path, first_names)].append(upload.item)
    items = []
    for path, (*earlier, latest) in versions.items():
        items.append(latest.at(path))
        for item in earlier:
            ignored[item.origin] = f"replaced by {latest.origin}"
        if earlier:
            student.notes.append(f"Took the latest of {len(earlier) + 1} uploads of `{path}`.")
    return Entry(student, items)


def _original_path(path: str, first_names: set[str]) -> str:
    """Take off the suffix that Canvas gives a file that is uploaded again."""
    suffix = REUPLOAD.search(path)
    if suffix is None:
        return path
    unnumbered = REUPLOAD.sub("", path)
    # A module must get its name back for the notebook to import it.
    if unnumbered in first_names or path.endswith(".py") or suffix["uuid"]:
        return unnumbered
    return path
