"""Parsing the names in each LMS's download."""

from datetime import datetime

import pytest

from publish.homework.lms.naming import parse_entry_name

MORNING = datetime(2027, 2, 1, 9, 5)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("leemin_401_99001_hw_1_2_x.ipynb", ("canvas", "401", None, False)),
        ("leemin_LATE_401_99001_hw.ipynb", ("canvas", "401", None, True)),
        ("lee_min_late_401_99001_hw.ipynb", ("canvas", "401", None, True)),
        ("leemin_401_99001_LATE_1_2_hw.ipynb", ("canvas", "401", None, False)),
        ("LATE_anon_x7Kp2_99001_hw.ipynb", ("canvas", "anon_x7Kp2", None, True)),
        ("lee_401_99001_Bo_7_assignsubmission_file_a.ipynb", ("canvas", "401", None, False)),
        ("lee_401_99001_bo_attempt_2027-02-01-09-05-00_a.ipynb", ("canvas", "401", None, False)),
        ("Min Lee_71_assignsubmission_file", ("moodle", "71", None, None)),
        ("Min Lee_71_assignsubmission_file_a_401_99001_b.ipynb", ("moodle", "71", None, None)),
        (
            "HW_1_2_ml_attempt_2027-02-01-09-05-00_a.ipynb",
            ("blackboard", "HW_1_2_ml", MORNING, None),
        ),
        ("5-8 - Min Lee - Feb 1, 2027 905 AM", ("brightspace", "5", MORNING, None)),
        (
            "5-8 - Jo Lee-Kim - Feb 1, 2027 0905 AM - a - b.ipynb",
            ("brightspace", "5", MORNING, None),
        ),
        ("5-8 - Min Lee - 1 February 2027 0905", ("brightspace", "5", MORNING, None)),
        ("5-8 - Min Lee - 1 février 2027 0905", ("brightspace", "5", None, None)),
        ("lee_ana_set1.ipynb", ("", "lee_ana_set1.ipynb", None, None)),
    ],
)
def test_parse_entry_name_reads_only_the_part_that_the_lms_wrote(name, expected):
    entry = parse_entry_name(name)
    assert (entry.lms, entry.sender, entry.time, entry.is_late) == expected
