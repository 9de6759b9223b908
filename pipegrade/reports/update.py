"""This writes everything in the results folder that follows from the results and the TAs' marks."""

from pathlib import Path

from pipegrade.files import write_if_changed
from pipegrade.marks.classes import ClassGrades, read_grades
from pipegrade.marks.copies import write_copies
from pipegrade.marks.folder import file_lock
from pipegrade.marks.grades_table import GRADES_NAME, grades_table
from pipegrade.reports.copying.saved_pairs import update_pairs
from pipegrade.reports.feedback import write_feedback
from pipegrade.reports.handback import write_handback
from pipegrade.reports.overview import answers_page, report_page


def write_reports(out: Path) -> ClassGrades:
    # The marking page writes them too, and the one who read the marks last must write last.
    with file_lock(out / ".reports-lock"):
        # First, so that nothing is written if the sheet can't be read.
        grades = read_grades(out)
        write_if_changed(out / GRADES_NAME, grades_table(grades.roster.lab, grades.grades))
        write_copies(grades)
        for grade in grades.grades:
            write_feedback(grades, grade)
        write_if_changed(out / "answers.html", answers_page(grades))
        write_handback(grades)
        write_if_changed(out / "report.html", report_page(grades, update_pairs(grades)))
    return grades
