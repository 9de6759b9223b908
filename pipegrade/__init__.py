"""Autograded scikit-learn labs and their grader. The public Python API is `pipegrade.checks`."""

__version__ = "0.1.0"
