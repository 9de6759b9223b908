"""Started by run_autograder. The name is the one that `otter grade` copies into its image."""

from pathlib import Path

from pipegrade.routes.autograder import grade_submission

if __name__ == "__main__":
    grade_submission(Path("/autograder"))
