"""Matching an entry of a download to the roster."""

import pytest

from publish.homework.lms.naming import parse_entry_name
from publish.homework.lms.roster import Student
from publish.homework.submissions.matching import Claims, RosterIndex

STUDENTS = [
    Student("ann", last_name="Núñez, Ana"),
    Student("ann.lee", "Seán", "O'Brien"),
    Student("1", "Jo", "Kim", username="j_kim"),
    Student("lee", "Tom", "Lee"),
    Student("mlee", "Min", "Lee"),
    Student("mlee2", "Min", "Lee", participant="99"),
]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ann.lee_hw.ipynb", ["ann.lee"]),
        ("ANN", ["ann"]),
        ("annie.ipynb", []),
        ("ann_set-1 (1).ipynb", ["ann"]),
        ("ann_and_1.ipynb", ["1", "ann"]),
        ("Min Lee", ["mlee", "mlee2"]),
        ("Min Lee_7_assignsubmission_file", ["mlee", "mlee2"]),
        ("Participant_99_assignsubmission_file_", ["mlee2"]),
        ("Sara Lee_1_assignsubmission_file", []),
        ("Sean OBrien_8_assignsubmission_file_lee.ipynb", ["ann.lee"]),
        ("Ana Nu\u0301n\u0303ez_8_assignsubmission_file", ["ann"]),
        ("leetom_555_9001_ann.ipynb", ["lee"]),
        ("stranger_555_9001_ann.ipynb", []),
        ("Set_lee_j_kim_attempt_2027-01-01-10-00-00_ann.ipynb", ["1"]),
        ("1-88 - Tom Lee - Feb 1, 2027 905 AM - ann.ipynb", ["lee"]),
        ("1-88 - mlee2 Min Lee - Feb 1, 2027 905 AM", ["mlee2"]),
    ],
)
def test_find_senders_uses_the_lms_naming(name, expected):
    senders = RosterIndex(STUDENTS, "set-1").find_senders(parse_entry_name(name))
    assert [student.id for student in senders] == expected


@pytest.mark.parametrize(
    ("name", "owner_ids", "expected", "conflict"),
    [
        ("Min Lee_7_assignsubmission_file", ["mlee2"], ["mlee2"], ""),
        ("Min Lee_7_assignsubmission_file", [], ["mlee", "mlee2"], "could be from"),
        ("Min Lee_7_assignsubmission_file", ["lee"], ["mlee", "mlee2"], "could be from"),
        (
            "lee.ipynb",
            ["mlee"],
            ["lee"],
            "was sent by lee, but its notebook was handed out to mlee",
        ),
        ("ann_and_1.ipynb", ["ann"], ["1", "ann"], "could be from"),
        ("homework.ipynb", ["ann"], [], "names nobody on the roster. Its notebook says ann."),
    ],
)
def test_match_lets_a_notebook_choose_only_between_namesakes(name, owner_ids, expected, conflict):
    index = RosterIndex(STUDENTS, "set-1")
    match = index.match(parse_entry_name(name), Claims(frozenset(owner_ids)))
    assert [student.id for student in match.students] == expected
    assert match.conflict.startswith(conflict)
    assert bool(match.conflict) == bool(conflict)
