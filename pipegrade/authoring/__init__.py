"""What an instructor needs to write a lab: a course to edit, a lab to start from, and verify."""
