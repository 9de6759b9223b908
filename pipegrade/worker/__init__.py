"""The processes that run student code: a warm template, and a worker forked from it for each run."""
