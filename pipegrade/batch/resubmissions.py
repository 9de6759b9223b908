"""Which submission counts, when a download has one for a student who has another on file."""

from enum import Enum, auto

from pipegrade.intake.student import Student

ORDER_IN_DOUBT = (
    "These files replaced others of this student, and nothing says for sure which were handed in "
    "last. Check in the LMS that the right ones were graded."
)


class Age(Enum):
    """How the download's submission stands to the one on file."""

    OLDER = auto()
    CURRENT = auto()
    IN_DOUBT = auto()


def age_of(new: Student, old: Student, was_replaced: bool) -> Age:
    """Go by the best evidence there is. `was_replaced` says that `new` was on file before `old`."""
    is_ordered = new.order is not None and old.order is not None
    if _is_less(new.order, old.order):
        return Age.OLDER
    if new.digest == old.digest:
        return Age.CURRENT
    is_later = _is_less(old.order, new.order)
    if old.added and not new.added:
        is_what_was_replaced = was_replaced or (is_ordered and not is_later)
        return Age.OLDER if is_what_was_replaced else Age.IN_DOUBT
    if is_later:
        return Age.CURRENT
    if _is_less(new.file_time, old.file_time):
        return Age.OLDER
    # Whoever edits a file in place and then undoes the edit means to go back.
    if not was_replaced or new.source == old.source:
        return Age.CURRENT
    if new.file_time is None or old.file_time is None:
        return Age.OLDER
    # A download that is new to us brings back work that an older one may have replaced.
    is_new_download = new.source not in old.earlier_sources or new.file_time > old.file_time
    return Age.IN_DOUBT if is_new_download else Age.OLDER


def _is_less(first: float | None, second: float | None) -> bool:
    return first is not None and second is not None and first < second


def continue_from(old: Student, new: Student, old_digest: str) -> None:
    """Give `new` what is known of the student. Lateness stays with the files that it describes."""
    is_same_work = new.digest == old.digest
    new.replaced = [
        each for each in dict.fromkeys([*old.replaced, old_digest]) if each not in ("", new.digest)
    ]
    new.earlier_sources = list(old.earlier_sources)
    if old.digest and not is_same_work and old.source not in new.earlier_sources:
        new.earlier_sources.append(old.source)
    if is_same_work and ORDER_IN_DOUBT in old.review:
        new.review.append(ORDER_IN_DOUBT)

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
