"""The judge holds the tests and computes the score. It never runs student code."""

from pipegrade.judge.grading import grade

__all__ = ["grade"]
