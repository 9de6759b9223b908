"""Choosing among a student's attempts, where a download holds all of them."""

from dataclasses import dataclass, field

from pipegrade.intake.entry import Entry
from pipegrade.intake.listing import Item
from pipegrade.intake.student import Student
from pipegrade.intake.systems.plain_folder import holds_work


@dataclass
class Attempt:
    files: list[Item] = field(default_factory=list)
    receipts: list[Item] = field(default_factory=list)
    """What the LMS itself wrote about the attempt."""

    @property
    def has_code(self) -> bool:
        return holds_work(self.files) or any(item.path.endswith(".py") for item in self.files)


def latest_attempt(
    student: Student, attempts: dict[str, Attempt], ignored: dict[str, str]
) -> Entry:
    """Take the latest attempt that has code. `attempts` is by time, as `2026-03-14 09:30:00`."""
    times = sorted(attempts)
    taken = max(times, key=lambda time: (attempts[time].has_code, bool(attempts[time].files), time))
    student.submitted_at = taken.replace(" ", "T") if taken[:4].isdigit() else taken
    student.files = [receipt.origin for receipt in attempts[taken].receipts]
    if len(times) > 1:
        student.notes.append(f"Took attempt {times.index(taken) + 1} of {len(times)}, of {taken}.")
    if taken != times[-1]:
        student.review.append(
            f"The latest attempt, of {times[-1]}, has no file with code, so the one of {taken} "
            "was graded. Look at the latest in the download."
        )
    for time, attempt in attempts.items():
        if time != taken:
            for item in attempt.files + attempt.receipts:
                ignored[item.origin] = (
                    f"another attempt of {student.id}; the one of {taken} was taken"
                )
    return Entry(student, attempts[taken].files)
