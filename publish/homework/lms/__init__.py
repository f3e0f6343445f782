"""File formats of learning management systems (LMS)."""
