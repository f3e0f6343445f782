"""Execution of student code: the runner and its sandboxes."""
