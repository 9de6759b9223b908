"""Which submission counts, when a download has one for a student who has another on file."""

from dataclasses import dataclass
from enum import Enum, auto

from pipegrade.intake.student import ORDER_IN_DOUBT, Student
from pipegrade.results import Result, ReviewReason

_SAME_SITTING = 3600
"""Dates that differ by fewer seconds may only show the order in which files were copied."""


class Age(Enum):
    """How the download's submission stands to the one on file."""

    OLDER = auto()
    CURRENT = auto()
    LIKELY_NEWER = auto()
    """Only the files' dates say so, and copying renews those. The work must bear it out."""
    IN_DOUBT = auto()


class Arrival(Enum):
    """How a download's files got there, which tells what their dates are worth."""

    ZIPPED = auto()
    """In a zip, an LMS's dates outlast copying."""
    COPIED = auto()
    """All files of the folder have new dates, which may be those of a copying."""
    EDITED = auto()
    """The folder was graded before, and someone has since changed some of its files."""


@dataclass(frozen=True)
class Evidence:
    """What is known of the download's submission, beside its own fields."""

    was_replaced: bool
    """Whether it was on file before the one that is now."""
    arrival: Arrival


def age_of(new: Student, old: Student, evidence: Evidence) -> Age:
    """Go by the best evidence there is."""
    if _is_less(new.order, old.order):
        return Age.OLDER
    if new.digest == old.digest:
        return Age.CURRENT
    if old.added and not new.added:
        is_the_same_upload = new.order is not None and new.order == old.order
        if evidence.was_replaced or is_the_same_upload:
            return Age.OLDER
        return Age.IN_DOUBT
    if _is_less(old.order, new.order):
        return Age.CURRENT
    if new.downloaded_at is None or new.added:
        return _age_in_a_plain_folder(new, old, evidence)
    return _age_on_moodle(new, old, evidence)


def _age_in_a_plain_folder(new: Student, old: Student, evidence: Evidence) -> Age:
    """Files that we haven't seen are newer. Copying changes dates, so those only raise a doubt."""
    if evidence.was_replaced and new.source != old.source:
        was_a_mistake = ORDER_IN_DOUBT in old.review and _is_less(old.file_time, new.file_time)
        return Age.CURRENT if was_a_mistake else Age.OLDER
    if new.file_time and _is_less(new.file_time + _SAME_SITTING, old.file_time):
        return Age.IN_DOUBT
    if _is_edited_in_place(new, old, evidence):
        return Age.CURRENT
    if evidence.was_replaced:
        return Age.IN_DOUBT
    return _age_of_a_copy(new, old)


def _is_edited_in_place(new: Student, old: Student, evidence: Evidence) -> bool:
    """Whoever does that means it, even where it undoes an earlier edit."""
    return evidence.arrival is Arrival.EDITED and new.source == old.source


def _age_of_a_copy(new: Student, old: Student) -> Age:
    if _is_less(new.last_run, old.last_run):
        return Age.IN_DOUBT
    was_in_doubt = ORDER_IN_DOUBT in old.review
    if _is_less(old.last_run, new.last_run) and not was_in_doubt:
        return Age.CURRENT
    return Age.LIKELY_NEWER


def _age_on_moodle(new: Student, old: Student, evidence: Evidence) -> Age:
    """Only the files' dates tell the order of Moodle's uploads."""
    if new.file_time is None or old.file_time is None:
        return _age_in_a_plain_folder(new, old, evidence)
    if new.file_time < old.file_time:
        return Age.OLDER
    if _is_edited_in_place(new, old, evidence):
        return Age.CURRENT
    is_fetched_again = new.source == old.source
    seems_newer = new.file_time > old.file_time or is_fetched_again
    if not seems_newer:
        is_seen_download = evidence.was_replaced and new.source in old.earlier_sources
        return Age.OLDER if is_seen_download else Age.IN_DOUBT
    if evidence.was_replaced:
        return Age.IN_DOUBT
    if evidence.arrival is Arrival.ZIPPED:
        return Age.CURRENT
    return _age_of_a_copy(new, old)


def doubt_the_rest_of_an_older_download(compared: list[tuple[Student, Student, Age]]) -> None:
    """A download that is behind another for one student may be so for all whom both have.

    Each of `compared` is a download's submission, the one that was on file, and its age.
    """
    ahead = {old.source for _, old, age in compared if age in (Age.OLDER, Age.IN_DOUBT)}
    for new, old, age in compared:
        if age is Age.LIKELY_NEWER and old.source in ahead:
            new.review.append(ORDER_IN_DOUBT)


def note_progress_to_match(new: Student, old: Student, old_result: Result | None) -> None:
    new.progress_to_match = dict(old.progress_to_match)
    for question, progress in _progress_of(old_result).items():
        new.progress_to_match[question] = max(progress, old.progress_to_match.get(question, 0))


def doubt_of_the_order(student: Student, result: Result) -> ReviewReason | None:
    """Files that fall short of those which they replaced, in any question, may be a draft."""
    behind = []
    for question, progress in _progress_of(result).items():
        if progress < student.progress_to_match.get(question, 0):
            behind.append(question)
    if not behind or ORDER_IN_DOUBT in student.review:
        return None
    # Whoever marks a written answer reads it beside this reason, which that settles.
    is_only_in_writing = set(behind) <= result.written.keys()
    return ReviewReason(ORDER_IN_DOUBT, tuple(behind) if is_only_in_writing else ())


def _progress_of(result: Result | None) -> dict[str, float]:
    """Measure how far each question has got: by its points, or by the length of its answer."""
    if result is None or result.score is None:
        return {}
    points = {name: question.score for name, question in result.questions.items()}
    return points | {name: len(written.answer) for name, written in result.written.items()}


def _is_less(first: float | None, second: float | None) -> bool:
    return first is not None and second is not None and first < second


def continue_from(old: Student, new: Student, old_digest: str) -> None:
    """Give `new` what is known of the student. Lateness stays with the files that it describes."""
    is_same_work = new.digest == old.digest
    replaced = dict.fromkeys([*old.replaced, old_digest])
    new.replaced = [digest for digest in replaced if digest not in ("", new.digest)]
    new.earlier_sources = list(old.earlier_sources)
    if is_same_work:
        _keep_doubts(old, new)
        if new.downloaded_at is None or _is_less(new.downloaded_at, old.downloaded_at):
            new.downloaded_at = old.downloaded_at
    elif old.digest:
        new.replaced_file_time = None if old.added else old.file_time
        if old.source not in new.earlier_sources:
            new.earlier_sources.append(old.source)

    _merge_identities(old, new)
    if not new.added:
        return
    new.order, new.partners = old.order, old.partners
    # The LMS knows the submission by the old files' names, which the feedback must have.
    new.files = list(dict.fromkeys(old.files + new.files))
    if is_same_work:
        new.late, new.submitted_at, new.added = old.late, old.submitted_at, old.added
        new.file_time = old.file_time


def _merge_identities(old: Student, new: Student) -> None:
    """The newer download says who the student is, unless a TA added the files by hand."""
    trusted, other = new, old
    if new.added:
        trusted, other = old, new
    new.name = trusted.name or other.name
    new.email = trusted.email or other.email
    new.lms_id = trusted.lms_id or other.lms_id


def _keep_doubts(old: Student, new: Student) -> None:
    """The same files settle no doubt, and raise one if their lateness differs."""
    new.progress_to_match, new.replaced_file_time = old.progress_to_match, old.replaced_file_time
    if ORDER_IN_DOUBT in old.review:
        new.review.append(ORDER_IN_DOUBT)
    is_same_upload = new.order == old.order and not old.added
    if is_same_upload and new.late != old.late:
        # Canvas's flag changes with the due date, and nothing says which download is the newer.
        new.late = None
