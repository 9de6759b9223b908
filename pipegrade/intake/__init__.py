"""From a download to each student's files, and from those to the cells that are graded."""
