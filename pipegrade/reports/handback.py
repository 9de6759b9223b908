"""`feedback.zip`: each student's page, under the name that their LMS knows them by."""

import re
import zipfile
from pathlib import PurePosixPath

from pipegrade.intake.student import Student


def add_feedback(archive: zipfile.ZipFile, system: str, student: Student, page: str) -> None:
    # A ZipInfo has a fixed date, so that the same pages make the same zip.
    member = zipfile.ZipInfo(_member_name(system, student))
    member.external_attr = 0o644 << 16
    archive.writestr(member, page, zipfile.ZIP_DEFLATED)


def _member_name(system: str, student: Student) -> str:
    """Canvas and Moodle find an uploaded file's student from the start of the download's name."""
    lms_id = re.escape(student.lms_id)
    for part in (part for file in student.files for part in PurePosixPath(file).parts):
        if system == "canvas" and (start := re.match(rf"[^\\]*?_{lms_id}_\d+_", part)):
            return f"{start[0]}feedback.html"
        if system == "moodle" and (start := re.match(rf"[^\\]*_{lms_id}_assignsubmission_", part)):
            return f"{start[0]}file_/feedback.html"
    return f"{student.id}/feedback.html"
