"""Grading a whole class: in parallel, on one machine or many, and only what has changed."""
