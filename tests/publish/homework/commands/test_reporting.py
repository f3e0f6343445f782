"""The round trip with each LMS, and the gradebook across sets."""

import zipfile

import nbformat
import pytest

from tests.publish.homework.support import MockCourse, read_csv

pytestmark = pytest.mark.published

# Ana is marked, Min awaits marking by hand, and Seán has submitted nothing.
ROUND_TRIPS = {
    "canvas": (
        "Student,ID,SIS User ID,SIS Login ID,Section,Quiz (882),Current Score\n"
        ",,,,,Manual Posting,\n"
        "    Points Possible,,,,,14.00,(read only)\n"
        '"García, Ana",101,0071,agarcia,STAT 301,,\n'
        '"Lee, Min",102,0072,mlee,STAT 301,3.00,\n'
        '"O\'Brien, Seán",103,0073,sob,STAT 301,EX,\n'
        '"Student, Test",199,,8a7c,STAT 301,,\n',
        ["agarcia", "mlee"],
        ["garcíaana_101_9001_spring-1.ipynb", "leemin_102_9002_hw.ipynb"],
        "Student,ID,SIS User ID,SIS Login ID,Section,Quiz (882)\r\n"
        "    Points Possible,,,,,14\r\n"
        '"García, Ana",101,0071,agarcia,STAT 301,13\r\n'
        '"O\'Brien, Seán",103,0073,sob,STAT 301,EX\r\n',
        "garcíaana_101_9001_spring-1.ipynb",
    ),
    "moodle": (
        '"First name","Last name","ID number","Email address","Assignment: Quiz (Real)"\n'
        "Ana,García,0071,ana@uni.example,-\nMin,Lee,,min@uni.example,-\n"
        "Seán,O'Brien,,o'brien@uni.example,-\n",
        ["ana@uni.example", "min@uni.example"],
        [
            "Ana García_71_assignsubmission_file/spring.ipynb",
            "Min Lee_72_assignsubmission_file_hw.ipynb",
        ],
        "Email address,ID number,Full name,Assignment: Quiz (Real)\r\n"
        "ana@uni.example,0071,Ana García,6.5\r\n",
        "Ana García_71_assignsubmission_file/spring-feedback.html",
    ),
    "blackboard": (
        '"Last Name","First Name","Username","Student ID","Last Access",'
        '"Quiz [Total Pts: 7 Score] |6646"\n'
        '"García","Ana","a_garcia","0071","",""\n"Lee","Min","mlee","0072","","Needs Grading"\n'
        '"O\'Brien","Seán","sob","0073","",""\n',
        ["a_garcia", "mlee"],
        [
            "Quiz_1_a_garcia_attempt_2027-02-01-10-00-00_spring.ipynb",
            "Quiz_1_mlee_attempt_2027-02-01-11-00-00_hw.ipynb",
        ],
        '"Last Name","First Name","Username","Quiz [Total Pts: 7 Score] |6646"\r\n'
        '"García","Ana","a_garcia","6.5"\r\n',
        None,
    ),
    "brightspace": (
        "OrgDefinedId,Username,Last Name,First Name,"
        "Quiz Points Grade <Numeric MaxPoints:7 Weight:10>,End-of-Line Indicator\n"
        "#0071,#agarcia,García,Ana,,#\n#0072,#mlee,Lee,Min,,#\n#0073,#sob,O'Brien,Seán,,#\n",
        ["agarcia", "mlee"],
        [
            "501-88 - Ana García - Feb 1, 2027 905 AM/spring.ipynb",
            "502-88 - mlee Min Lee - Feb 1, 2027 1105 PM - hw.ipynb",
        ],
        "OrgDefinedId,Username,Quiz Points Grade <Numeric MaxPoints:7 Weight:10>,"
        "End-of-Line Indicator\r\n#0071,#agarcia,6.5,#\r\n",
        "501-88 - Ana García - Feb 1, 2027 905 AM/spring.ipynb",
    ),
}


@pytest.mark.parametrize("lms", ROUND_TRIPS)
def test_export_completes_the_round_trip(quiz, lms):
    roster, identifiers, names, expected_upload, expected_feedback = ROUND_TRIPS[lms]
    quiz.import_roster(roster)
    notebooks = [quiz.solve(quiz.read_class_file(identifier)) for identifier in identifiers]
    quiz.mark_zip(dict(zip(names, notebooks, strict=True)))
    assert list(quiz.read_column("status").values()) == [
        *("to mark by hand", "to mark by hand", "no submission")
    ]
    quiz.mark_by_hand(next(iter(quiz.read_marks())), "meaning_answer", 1.5, "Mind the units.")
    assert "Not exported, to mark by hand: 1" in quiz.run("export", "--lms", lms)
    assert (quiz.root / "upload" / f"{lms}.csv").read_bytes().decode() == expected_upload
    path = quiz.root / "upload" / f"{lms}-spring-feedback.zip"
    assert path.exists() == bool(expected_feedback)
    if expected_feedback:
        with zipfile.ZipFile(path) as archive:
            assert archive.namelist() == [expected_feedback]
            text = archive.read(expected_feedback).decode()
        assert "Mind the units." in text
        assert "6.5" in text
        if expected_feedback.endswith(".ipynb"):
            nbformat.validate(nbformat.reads(text, 4))


def test_gradebook_weights_the_sets_and_never_totals_an_unfinished_mark(quiz):
    sets = quiz.directory / "sets"
    text = (sets / "spring.toml").read_text("utf-8")
    (sets / "exam.toml").write_text(text.replace("Quiz. A spring", "Exam"), "utf-8")
    quiz.build("--problems", sets)
    exam = MockCourse(quiz.directory, "exam")
    quiz.import_roster("Student,ID,Section,Test 1 (5)\nAna,1,S,\nBo,2,S,\nCy,3,S,\n")
    for student_id in "123":
        quiz.submit(f"{student_id}.ipynb", quiz.solve(student_id, meaning_answer=""))
    quiz.mark()

    def read_totals(*options):
        quiz.run("gradebook", *options)
        return [(row["total"], row["dropped"]) for row in read_csv(quiz.root / "gradebook.csv")]

    assert read_totals() == [("", "")] * 3  # the exam is still to come
    exam.submit("1.ipynb", exam.solve("1"))
    exam.submit("2.ipynb", exam.solve("2"))
    exam.mark()
    exam.mark_by_hand("1", "meaning_answer", 2)
    assert read_totals("--weight", "exam=3") == [("92.86", ""), ("", ""), ("17.86", "")]
    assert read_totals("--best", 1) == [("100", "spring"), ("", ""), ("71.43", "exam")]
    quiz.run("export", "--lms", "canvas", "--total", "--column", "exam=Test 1")
    rows = read_csv(quiz.root / "upload" / "canvas.csv")[1:]
    assert [row["Test 1 (5)"] for row in rows] == ["7", "", ""]
    assert [row["Homework total"] for row in rows] == ["100", "", "71.43"]
    quiz.run("extend", "exam", "3", "2999-01-01 00:00Z")
    assert read_totals()[2] == ("", "")
