"""From stored results to what people read: feedback, the class report, grades.csv."""
