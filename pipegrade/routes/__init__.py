"""Grading elsewhere than in our runner: a container, Gradescope, stock otter and nbgrader."""
