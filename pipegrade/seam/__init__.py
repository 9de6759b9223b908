"""How checks reach a student's work: in this process, or across a pipe to a worker."""
