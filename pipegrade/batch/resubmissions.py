"""Which submission counts, when a download has one for a student who has another on file."""

from enum import Enum, auto

from pipegrade.intake.student import ORDER_IN_DOUBT, Student

_SAME_SITTING = 3600
"""Dates that differ by fewer seconds may only show the order in which files were copied."""


class Age(Enum):
    """How the download's submission stands to the one on file."""

    OLDER = auto()
    CURRENT = auto()
    IN_DOUBT = auto()


def age_of(new: Student, old: Student, was_replaced: bool) -> Age:
    """Go by the best evidence there is. `was_replaced` says that `new` was on file before `old`."""
    if _is_less(new.order, old.order):
        return Age.OLDER
    if new.digest == old.digest:
        return Age.CURRENT
    if old.added and not new.added:
        is_the_same_upload = new.order is not None and new.order == old.order
        if was_replaced or is_the_same_upload:
            return Age.OLDER
        return Age.IN_DOUBT
    if _is_less(old.order, new.order):
        return Age.CURRENT
    if new.downloaded_at is None or new.added:
        return _age_in_a_plain_folder(new, old, was_replaced)
    return _age_on_moodle(new, old, was_replaced)


def _age_in_a_plain_folder(new: Student, old: Student, was_replaced: bool) -> Age:
    """Files that we haven't seen are newer. Copying changes dates, so those only raise a doubt."""
    # Whoever edits a file in place and then undoes the edit means to go back.
    if new.source == old.source:
        return Age.CURRENT
    if was_replaced:
        was_a_mistake = ORDER_IN_DOUBT in old.review and _is_less(old.file_time, new.file_time)
        return Age.CURRENT if was_a_mistake else Age.OLDER
    if new.file_time and _is_less(new.file_time + _SAME_SITTING, old.file_time):
        return Age.IN_DOUBT
    return Age.CURRENT


def _age_on_moodle(new: Student, old: Student, was_replaced: bool) -> Age:
    """Only the files' dates tell the order of Moodle's uploads."""
    if new.file_time is None or old.file_time is None:
        return _age_in_a_plain_folder(new, old, was_replaced)
    if new.file_time < old.file_time:
        return Age.OLDER
    if new.file_time > old.file_time and not was_replaced:
        return Age.CURRENT
    if new.source == old.source:  # The download was fetched again, or edited in place.
        return Age.CURRENT
    is_seen_download = was_replaced and new.source in old.earlier_sources
    if is_seen_download and new.file_time == old.file_time:
        return Age.OLDER
    return Age.IN_DOUBT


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
    elif old.digest and old.source not in new.earlier_sources:
        new.earlier_sources.append(old.source)

    trusted, other = (old, new) if new.added else (new, old)
    for name in ("name", "email", "lms_id"):
        setattr(new, name, getattr(trusted, name) or getattr(other, name))
    if not new.added:
        return
    new.order, new.partners = old.order, old.partners
    # The LMS knows the submission by the old files' names, which the feedback must have.
    new.files = list(dict.fromkeys(old.files + new.files))
    if is_same_work:
        new.late, new.submitted_at, new.added = old.late, old.submitted_at, old.added
        new.file_time = old.file_time


def _keep_doubts(old: Student, new: Student) -> None:
    """The same files settle no doubt, and raise one if their lateness differs."""
    if ORDER_IN_DOUBT in old.review:
        new.review.append(ORDER_IN_DOUBT)
    is_same_upload = new.order == old.order and not old.added
    if is_same_upload and new.late != old.late:
        # Canvas's flag changes with the due date, and nothing says which download is the newer.
        new.late = None
