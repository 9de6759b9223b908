"""`nbgrader export`, with no score for a submission in which a test still needs a manual grade."""

from pathlib import Path

from nbgrader.api import Grade, Gradebook
from nbgrader.plugins import CsvExportPlugin

from pipegrade.results import DOUBT


class SettledGrades(CsvExportPlugin):
    """Writes nbgrader's own table, and then empties the scores that wait for a person."""

    def export(self, gradebook: Gradebook) -> None:
        super().export(gradebook)
        waiting = _waiting(gradebook)
        table = Path(self.to or "grades.csv")
        header, *rows = table.read_text().splitlines()
        columns = header.split(",")
        lines = [header]
        for row in rows:
            # nbgrader quotes nothing, and a name may hold a comma. So scores count from the end.
            cells = row.split(",")
            assignment = cells[columns.index("assignment")]
            student = cells[columns.index("student_id")]
            if (assignment, student) in waiting:
                for name in ("raw_score", "score"):
                    cells[columns.index(name) - len(columns)] = ""
                print(f"{DOUBT}{student} needs a manual grade in {assignment}, so has no score.")
            lines.append(",".join(cells))
        table.write_text("\n".join(lines) + "\n")


def _waiting(gradebook: Gradebook) -> set[tuple[str, str]]:
    """Give the assignment and the student of each submission with a doubtful test."""
    waiting = set()
    # A written answer has no automatic score. nbgrader's users know to mark those first.
    doubtful = gradebook.db.query(Grade).filter(Grade.needs_manual_grade, Grade.auto_score >= 0)
    for grade in doubtful:
        waiting.add((grade.assignment.name, grade.student.id))
    return waiting
