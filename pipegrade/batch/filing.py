"""Putting a download on file: the results folder keeps each student's latest submission."""

import os
from dataclasses import dataclass, field

from pipegrade.batch import older_folders
from pipegrade.batch.place import ANOTHER_FOLDER
from pipegrade.batch.resubmissions import (
    Age,
    Arrival,
    Evidence,
    age_of,
    continue_from,
    doubt_the_rest_of_an_older_download,
    note_progress_to_match,
)
from pipegrade.batch.roster import recognize
from pipegrade.batch.store import SUBMISSION_NAME, Store, content_digest
from pipegrade.errors import UserError
from pipegrade.intake.download import PLAIN, Download
from pipegrade.intake.entry import Entry
from pipegrade.intake.head_count import named_alike, nameless
from pipegrade.intake.run_times import last_run_of
from pipegrade.intake.student import ORDER_IN_DOUBT, Student
from pipegrade.lab import Lab
from pipegrade.marks.folder import Roster
from pipegrade.results import Result
from pipegrade.submission import Unreadable


@dataclass
class Filed:
    """What became of a download. Each list holds students' ids."""

    system: str
    students: list[str] = field(default_factory=list)
    refusals: dict[str, Result] = field(default_factory=dict)
    """The results of those whose files couldn't be taken from it, by id."""
    superseded: list[str] = field(default_factory=list)
    """Those who have a later submission on file."""
    replaced: list[str] = field(default_factory=list)
    """Those whose files took the place of others."""
    nameless: list[str] = field(default_factory=list)
    """Those whose file's name doesn't say who they are."""
    named_alike: list[str] = field(default_factory=list)
    """Those whose files' names may be those of one student's uploads."""


def file_download(download: Download, lab: Lab, roster: Roster, store: Store) -> Filed:
    """Add the download's students to the roster, and their files to the store."""
    if len({roster.system, download.system} - {PLAIN}) > 1:
        raise UserError(
            f"{store.out} holds results of a {roster.system} download, and this is a "
            f"{download.system} download, in which the same id may be another student. "
            + ANOTHER_FOLDER
        )
    store.begin(roster)
    _mark_added_work(download, roster)
    filed = Filed(download.system, nameless=nameless(download, lab.name))
    filed.named_alike = named_alike(download, [each.id for each in roster.students])
    source = os.path.relpath(download.path.resolve(), store.out.resolve())
    students, compared = {}, []
    earlier = recognize(download.entries, roster.students)
    arrival = _arrival(download, earlier, source)
    for entry, old in zip(download.entries, earlier, strict=True):
        new, files = entry.student, _read(entry, lab, filed)
        new.digest, new.source = content_digest(files), source
        new.last_run = last_run_of(files)
        if old:
            age = _age(new, files, old, arrival, store)
            compared.append((new, old, age))
            if age is Age.OLDER:
                filed.superseded.append(new.id)
                filed.refusals.pop(new.id, None)
                students[new.id] = old
                continue
            _take_the_place(new, old, age, store, filed)
        if new.id not in filed.refusals:
            store.keep_files(new, files)
        students[new.id] = new
    doubt_the_rest_of_an_older_download(compared)

    filed.students = list(students)
    roster.students = [*students.values(), *(s for s in roster.students if s.id not in students)]
    roster.ignored = download.ignored
    if download.system != PLAIN:
        roster.system = download.system
    return filed


def _mark_added_work(download: Download, roster: Roster) -> None:
    """In a class that comes from an LMS, a plain folder holds work that the LMS hasn't seen."""
    if download.system == PLAIN != roster.system:
        for entry in download.entries:
            entry.student.added = True
    elif roster.system == PLAIN != download.system:
        for student in roster.students:
            student.added = True


def _arrival(download: Download, earlier: list[Student | None], source: str) -> Arrival:
    if not download.path.is_dir():
        return Arrival.ZIPPED
    is_redated = []
    for entry, old in zip(download.entries, earlier, strict=True):
        if old and old.source == source:
            is_redated.append(entry.student.file_time != old.file_time)
    # One student's new date shows no more than an edit would.
    if len(is_redated) != 1 and all(is_redated):
        return Arrival.COPIED
    return Arrival.EDITED


def _read(entry: Entry, lab: Lab, filed: Filed) -> dict[str, bytes]:
    student = entry.student.id
    try:
        return entry.read()
    except Unreadable as error:
        filed.refusals[student] = Result.unscored(lab, student, "unreadable", str(error))
    except Exception as error:  # One submission never stops the batch.
        reason = f"The files couldn't be fetched from the download: {error!r}"
        filed.refusals[student] = Result.unscored(lab, student, "grader-error", reason)
    return {}


def _age(
    new: Student, files: dict[str, bytes], old: Student, arrival: Arrival, store: Store
) -> Age:
    # Deleting the files on file is the way to go back to older ones.
    if not (store.folder(old.id) / SUBMISSION_NAME).exists():
        return Age.CURRENT
    was_replaced = new.digest in old.replaced or older_folders.was_replaced(new, files, old)
    return age_of(new, old, Evidence(was_replaced, arrival))


def _take_the_place(new: Student, old: Student, age: Age, store: Store, filed: Filed) -> None:
    """Let `new` count from now on, with any doubt that its age leaves."""
    if age is Age.IN_DOUBT:
        new.review.append(ORDER_IN_DOUBT)
    if age is Age.LIKELY_NEWER:
        note_progress_to_match(new, old, store.record(old.id))
    if old.digest not in ("", new.digest):
        filed.replaced.append(new.id)
    continue_from(old, new, old.digest or older_folders.digest_of(old, store))
