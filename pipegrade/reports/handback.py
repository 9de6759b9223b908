"""`feedback.zip` holds everyone's feedback, under the names by which their LMS delivers it."""

import filecmp
import os
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from pipegrade.files import copy_permissions
from pipegrade.intake.student import Student, safe_id
from pipegrade.marks.classes import ClassGrades
from pipegrade.marks.folder import student_folder
from pipegrade.marks.grades import StudentGrade
from pipegrade.reports.feedback import FEEDBACK_NAME, read_feedback
from pipegrade.reports.formats import FORMATS, add_to_zip, as_page

HANDBACK_NAME = "feedback.zip"


class CanvasUpload(NamedTuple):
    attachment: int
    suffix: str
    feedback_name: str


def write_handback(grades: ClassGrades) -> None:
    """Zip the feedback, one file at a time. The students' own pages must be up to date."""
    path = grades.out / HANDBACK_NAME
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with zipfile.ZipFile(partial, "w") as archive:
            for members in by_submission(grades).values():
                for name, content in _files_for(grades, members):
                    add_to_zip(archive, name, content)
        if not (path.exists() and filecmp.cmp(partial, path, shallow=False)):
            copy_permissions(path, partial)
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def by_submission(grades: ClassGrades) -> dict[str, list[StudentGrade]]:
    """Group the grades by the submission that they share, if it has a result."""
    members = defaultdict(list)
    for grade in grades.grades:
        if grade.has_result:
            members[grade.submission.id].append(grade)
    return members


def canvas_upload(submission: Student) -> CanvasUpload | None:
    """Choose the upload to attach feedback to: the latest of the best kind that we can write."""
    user = re.escape(submission.lms_id)
    pattern = re.compile(rf"(?s)(?:(?P<name>[^\\]*?)_)??(?:LATE_)?{user}_(?P<attachment>\d+)_.*")
    uploads = []
    for part in _path_parts(submission):
        suffix = PurePosixPath(part).suffix.lower()
        if (match := pattern.fullmatch(part)) and suffix in FORMATS:
            # Canvas takes the first two numbers between underscores for the ids.
            name = (match["name"] or "").replace("_", "")
            name = f"group{name}" if name.isdigit() else name
            pieces = [name, submission.lms_id, match["attachment"], f"feedback{suffix}"]
            file_name = "_".join(filter(None, pieces))
            uploads.append(CanvasUpload(int(match["attachment"]), suffix, file_name))
    kinds = list(FORMATS)
    return min(uploads, key=lambda up: (kinds.index(up.suffix), -up.attachment), default=None)


def _files_for(grades: ClassGrades, members: list[StudentGrade]) -> Iterator[tuple[str, bytes]]:
    """A member whom the LMS may not reach with all of their feedback gets a page under their id."""
    folders = {grade.student.id: grade.student.id for grade in members}
    if grades.roster.system == "canvas":
        yield from _canvas_file(grades, members, folders)
    elif grades.roster.system == "moodle":
        yield from _moodle_file(grades, members, folders)
    for student_id, folder in folders.items():
        page = student_folder(grades.out, student_id) / FEEDBACK_NAME
        if page.exists():
            yield f"{folder}/{FEEDBACK_NAME}", page.read_bytes()


def _canvas_file(
    grades: ClassGrades, members: list[StudentGrade], folders: dict[str, str]
) -> Iterator[tuple[str, bytes]]:
    """Make the file that Canvas attaches, and take whom it fully serves out of `folders`."""
    submission = members[0].submission
    upload = canvas_upload(submission)
    if upload is None:
        return
    feedback = read_feedback(grades, members)
    if feedback is None:
        return
    yield upload.feedback_name, FORMATS[upload.suffix](feedback)
    # The download doesn't tell whether Canvas knows of the group.
    if feedback.is_alike_for_all:
        folders.pop(submission.id, None)


def _moodle_file(
    grades: ClassGrades, members: list[StudentGrade], folders: dict[str, str]
) -> Iterator[tuple[str, bytes]]:
    """Make the page for a group's folder, or else give the members Moodle's `folders`."""
    submission = members[0].submission
    folder = _moodle_folder(submission)
    if folder is None:
        return
    if submission.id in folders:  # One member uploaded, and Moodle knows no group.
        for grade in members:
            if grade.student.lms_id:
                folders[grade.student.id] = _participant_folder(grade.student)
        folders[submission.id] = folder
        return
    feedback = read_feedback(grades, members)
    if feedback is None:
        return
    yield f"{folder}/{FEEDBACK_NAME}", as_page(feedback)
    if feedback.is_alike_for_all:
        folders.clear()


def _moodle_folder(submission: Student) -> str | None:
    pattern = rf"[^\\]*_{re.escape(submission.lms_id)}_assignsubmission_"
    for part in _path_parts(submission):
        start = re.match(pattern, part)
        if start:
            return f"{start[0]}file_"
    return None


def _participant_folder(student: Student) -> str:
    name = safe_id(student.name).replace("_", " ")
    return f"{name}_{safe_id(student.lms_id)}_assignsubmission_file_"


def _path_parts(submission: Student) -> list[str]:
    return [part for file in submission.files for part in PurePosixPath(file).parts]
