"""Canvas: flat files named `lastfirst_[LATE_]userid_attachmentid_original`."""

import re
from collections import defaultdict
from dataclasses import dataclass

from pipegrade.intake.entry import Entry
from pipegrade.intake.listing import Item
from pipegrade.intake.student import Student
from pipegrade.intake.systems.folder import is_most_of

# Under anonymous grading there is no name. A text or a link has no attachment id.
NAME = re.compile(
    r"(?:(?P<name>[^/]*?)_)??(?:(?P<late>LATE|late)_)?(?P<user>(?<=_)\d+|anon_[A-Za-z0-9]+)_"
    r"(?:(?P<attachment>\d+)_(?P<original>.+)|(?P<page>(?:text|link)\.html))"
)
# As in the name of otter's export, `lab_2025_03_14T09_30_00_000000.zip`.
DATE = re.compile(r"20\d\d_[01]\d_")
# Canvas numbers a file whose name the student has uploaded before.
REUPLOAD = re.compile(r"-\d+(?=\.\w+$)")


@dataclass(frozen=True)
class Upload:
    attachment: int
    late: bool
    item: Item


def claim(items: list[Item], lab_name: str, ignored: dict[str, str]) -> list[Entry]:
    uploads = defaultdict(list)
    for item in items:
        match = NAME.fullmatch(item.path)
        if match and match["name"] != lab_name and not DATE.match(item.path, match.start("user")):
            named = item.at(match["original"] or match["page"])
            upload = Upload(int(match["attachment"] or 0), bool(match["late"]), named)
            uploads[match["user"], match["name"] or ""].append(upload)
    matched = [upload.item for own in uploads.values() for upload in own]
    # In `s001_7_9_lab.ipynb` the numbers are no ids, since all students share them.
    distinct = len({user for user, _ in uploads}) * 2 > len(uploads)
    if not (distinct and is_most_of(matched, items)):
        return []
    return [_entry(*who, own, lab_name, ignored) for who, own in uploads.items()]


def _entry(
    user: str, name: str, uploads: list[Upload], lab_name: str, ignored: dict[str, str]
) -> Entry:
    uploads.sort(key=lambda upload: upload.attachment)
    student = Student(id=user, lms_id=user, name=name, late=uploads[-1].late)
    # `part-1.ipynb` and `part-2.ipynb` are two files; `lab.ipynb` and `lab-1.ipynb` are versions.
    first_names = {f"{lab_name}.ipynb", *(upload.item.path for upload in uploads)}
    versions = defaultdict(list)
    for upload in uploads:
        path, unnumbered = upload.item.path, REUPLOAD.sub("", upload.item.path)
        # A module must get its name back for the notebook to import it.
        renamed = unnumbered in first_names or path.endswith(".py")
        versions[unnumbered if renamed else path].append(upload.item)
    for path, (*earlier, latest) in versions.items():
        ignored |= {item.origin: f"replaced by {latest.origin}" for item in earlier}
        if earlier:
            student.notes.append(f"Took the latest of {len(earlier) + 1} uploads of `{path}`.")
    return Entry(student, [items[-1].at(path) for path, items in versions.items()])
