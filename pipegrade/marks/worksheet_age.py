"""Whether a Moodle worksheet is older or newer than the download, and tells of other uploads.

Saving or copying the file renews its date, so its rows are compared with the download too. Some
sites date each file in the download by its upload, and others date them all by the download.
"""

from collections import Counter

from pipegrade.intake.student import Student, parse_time, seconds_of
from pipegrade.marks.memberships import WorksheetRow

_SAME_SITTING = 3600
"""A worksheet that was saved this many seconds before a download came together with it."""
_QUARTER_HOUR = 900
_FURTHEST_WEST = 12 * 3600
_ZONES_APART = 26 * 3600

Rows = list[tuple[WorksheetRow, Student]]


class WorksheetAge:
    def __init__(self, rows: Rows, saved_at: float) -> None:
        """`saved_at` is the date of the worksheet's file, in seconds."""
        self._saved_at = saved_at
        rows = [(row, submission) for row, submission in rows if not submission.added]
        self._lacks_an_upload = _lacks_an_upload(rows)
        self._offset = _offset_of_upload_dates(rows)

    def predates(self, row: WorksheetRow, submission: Student) -> bool:
        if (
            self._lacks_an_upload
            or self._saved_at < (submission.downloaded_at or 0) - _SAME_SITTING
        ):
            return True
        if _ran_after_it(row, submission):
            return True
        gap = _seconds_until(row, submission.file_time)
        if gap is None or self._offset is None:
            return False
        return gap > self._offset + _SAME_SITTING

    def is_of_a_later_upload(self, row: WorksheetRow, submission: Student) -> bool:
        """Tell whether a row's time is after the download, so that its files can't be in that."""
        submitted = parse_time(row.submitted_at)
        if submitted is None or submission.downloaded_at is None:
            return False
        latest = submission.downloaded_at
        if self._offset is not None:
            # The download has the date of its last upload, whose student pressed Submit later.
            latest += _SAME_SITTING - min(self._offset, 0)
        return latest < submitted.timestamp() <= self._saved_at


def is_from_before_the_resubmission(row: WorksheetRow, submission: Student) -> bool:
    """The files that a submission replaced were still the latest at their own date."""
    gap = _seconds_until(row, submission.replaced_file_time)
    return gap is not None and gap >= 0


def _ran_after_it(row: WorksheetRow, submission: Student) -> bool:
    """Tell whether the notebook ran after the row's time, in whatever zone that is."""
    submitted = seconds_of(row.submitted_at)
    if submitted is None or submission.last_run is None:
        return False
    return submission.last_run > submitted + _FURTHEST_WEST


def _lacks_an_upload(rows: Rows) -> bool:
    """Only the latest download counts, since work in an earlier one may have been withdrawn."""
    latest = max((submission.downloaded_at or 0 for _, submission in rows), default=0)
    for row, submission in rows:
        if not row.submitted_at and (submission.downloaded_at or 0) > latest - _SAME_SITTING:
            return True
    return False


def _offset_of_upload_dates(rows: Rows) -> float | None:
    """Give how far the files' clock is ahead of the worksheet's, if their dates are uploads'."""
    dates = [submission.file_time for _, submission in rows if submission.file_time]
    if not dates or max(dates) - min(dates) < _SAME_SITTING:
        return None
    offsets: Counter[int] = Counter()
    for row, submission in rows:
        gap = _seconds_until(row, submission.file_time)
        if gap is not None and abs(gap) < _ZONES_APART:
            offsets[round(gap / _QUARTER_HOUR) * _QUARTER_HOUR] += 1
    usual = [offset for offset, count in offsets.items() if 3 * count >= len(dates)]
    return min(usual, key=abs, default=None)


def _seconds_until(row: WorksheetRow, date: float | None) -> float | None:
    """Give the seconds from a row's time of submission to a file's date, if both are known."""
    submitted = parse_time(row.submitted_at)
    if submitted is None or date is None:
        return None
    return date - submitted.timestamp()
