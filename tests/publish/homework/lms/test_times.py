"""Parsing times."""

import pytest

from publish.homework import HomeworkError
from publish.homework.lms.times import parse_time


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2027-02-01 9:05", "2027-02-01T09:05:00"),
        ("2027-02-01 11:59pm", "2027-02-01T23:59:00"),
        ("2027-02-01T09:05:00Z", "2027-02-01T09:05:00+00:00"),
        ("2027-02-01 09:05:00 UTC\n", "2027-02-01T09:05:00+00:00"),
        ("2027-02-01 09:05:00 -0600", "2027-02-01T09:05:00-06:00"),
        ("Monday, 1 February 2027, 12:05\u202fAM", "2027-02-01T00:05:00"),
        ("Monday, February 1, 2027, 9:05 PM", "2027-02-01T21:05:00"),
    ],
)
def test_parse_time_accepts_unambiguous_formats(text, expected):
    assert parse_time(text).isoformat() == expected


@pytest.mark.parametrize("text", ["01/02/2027 09:05", "2027-02-01", "2027-02-01 09:05 CST"])
def test_parse_time_never_guesses(text):
    with pytest.raises(HomeworkError, match="is not a date with a time"):
        parse_time(text)
