"""Spreadsheets that people edit: the TA's mark sheet and the LMS gradebook."""
