"""Submitted notebooks: reading, matching to students, collection and merging."""
