"""Each task's rows, and their passages."""
