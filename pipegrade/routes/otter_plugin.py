"""The plugin that each autograder zip names. Only `otter run` loads it."""

import shutil
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from otter.plugins import AbstractOtterPlugin
from otter.test_files import GradingResults

from pipegrade.results import DOUBT
from pipegrade.routes import stock_review


class Safeguards(AbstractOtterPlugin):
    """Grades on the lab's own files, and says where a person should look."""

    _report = ""

    def before_grading(self, config: Any) -> None:
        # Otter leaves out a folder of the lab's if the submission has one of that name.
        submission = Path(self.submission_path).parent
        shutil.copytree(submission.parent / "source" / "files", submission, dirs_exist_ok=True)

    def before_execution(self, submission: NotebookNode) -> NotebookNode:
        stock_review.note_cells_that_ran(submission)
        return submission

    def after_grading(self, results: GradingResults) -> None:
        reasons = []
        for cell in results.notebook.cells:
            reasons += stock_review.printed_doubts(cell)
            if results.total < results.possible:
                reasons += stock_review.failures_only_here(cell)
        if reasons:
            self._report = DOUBT + " ".join(dict.fromkeys(reasons))
            results.set_output(self._report)

    def generate_report(self) -> str | None:
        return self._report or None
