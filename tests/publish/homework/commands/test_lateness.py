"""Late penalties, from each LMS's times and flags. The example set is out of 7."""

from datetime import datetime, timedelta

import pytest

pytestmark = pytest.mark.published


def solve_without_essay(quiz, student_id):
    """Earns a final 5 of 7."""
    return quiz.solve(student_id, meaning_answer="")


def test_penalty_per_day_follows_times_and_extensions(quiz):
    quiz.enrol("ana", "bo", "cy")
    with pytest.raises(SystemExit, match="has no time zone"):
        quiz.run("due", "spring", "2027-02-01 23:59")
    options = "--timezone", "America/Chicago", "--penalty", 10, "--per", "day"
    assert "2027-02-02 05:59 UTC" in quiz.run("due", "spring", "2027-02-01 23:59", *options)
    times = {"ana": "01-23-59-40", "bo": "02-00-00-05", "cy": "03-09-00-00"}
    files = {
        f"Quiz_{name}_attempt_2027-02-{time}_spring.ipynb": solve_without_essay(quiz, name)
        for name, time in times.items()
    }
    quiz.mark_zip(files)
    assert quiz.read_column("total") == {"ana": "5", "bo": "4.3", "cy": "3.6"}
    assert "Late by 1 d 9 h 1 min." in quiz.read_feedback("cy")
    timestamp = quiz.root / "submitted" / "bo" / "spring" / "timestamp.txt"
    assert timestamp.read_text() == "2027-02-02 06:00:05 UTC"
    quiz.run("extend", "spring", "cy", "2027-02-02 23:59")
    quiz.run("extend", "spring", "bo", "--waive")
    assert quiz.read_column("total") == {"ana": "5", "bo": "5", "cy": "4.3"}
    quiz.run("extend", "spring", "bo", "--cancel")
    assert quiz.read_column("penalty") == {"ana": "", "bo": "0.7", "cy": "0.7"}
    with quiz.open_nbgrader_gradebook() as gradebook:
        assert gradebook.find_submission("spring", "bo").late_submission_penalty == 0.7


def test_late_flag_gives_a_flat_penalty_and_never_a_guessed_time(quiz):
    quiz.enrol("101", "102")
    quiz.run("due", "spring", "2027-02-01 23:59", "--timezone", "UTC", "--penalty", "20%")
    quiz.mark_zip(
        {
            "ana_101_9001_spring.ipynb": solve_without_essay(quiz, "101"),
            "bo_LATE_102_9002_spring.ipynb": solve_without_essay(quiz, "102"),
        }
    )
    assert quiz.read_column("total") == {"101": "5", "102": "3.6"}
    assert not list(quiz.root.rglob("timestamp.txt"))
    quiz.run("due", "spring", "--penalty", 10, "--per", "day")
    assert quiz.read_column("status") == {"101": "marked", "102": "time needed"}
    assert quiz.read_column("total")["102"] == ""
    quiz.run("received", "spring", "102", "2027-02-04 08:00")
    assert quiz.read_column("total") == {"101": "5", "102": "2.9"}


def test_nbgrader_due_date_plugin_and_extension_apply(quiz):
    quiz.enrol("101", "102", "103", "104")
    quiz.configure('c.LateSubmissionPlugin.penalty_method = "zero"')
    with quiz.open_nbgrader_gradebook() as gradebook:
        gradebook.find_assignment("spring").duedate = datetime(2027, 1, 1)
    quiz.submit("ana_LATE_101_9001_spring.ipynb", quiz.solve("101"))
    for name, time in ("102", "2027-01-01 00:00:00 UTC"), ("103", "2027-01-02 10:00:00.5 +0100"):
        quiz.submit(f"{name}/spring.ipynb", solve_without_essay(quiz, name))
        quiz.submit(f"{name}/timestamp.txt", time)
    quiz.submit("104.ipynb", solve_without_essay(quiz, "104"))
    output = quiz.mark()
    assert "corrupt" not in output
    assert "104: No submission time is known" in output
    quiz.mark_by_hand("101", "meaning_answer", 2)  # the penalty covers marks that come later
    quiz.run("feedback", "spring")
    assert quiz.read_column("total") == {"101": "0", "102": "5", "103": "0", "104": "5"}
    with quiz.open_nbgrader_gradebook() as gradebook:
        gradebook.find_submission("spring", "103").extension = timedelta(days=2)
    quiz.run("feedback", "spring")
    assert quiz.read_column("total")["103"] == "5"


def test_moodle_worksheet_supplies_the_times_and_a_students_timestamp_does_not(quiz):
    worksheet = (
        'Identifier,"Full name","Email address",Status,Grade,"Last modified (submission)"\n'
        '"Participant 71","Ana Ruiz",ana@uni.example,Submitted,,'
        '"Tuesday, 2 February 2027, 9:05 AM"\n'
        '"Participant 72","Bo Chen",bo@uni.example,"No submission",,-\n'
    )
    quiz.import_roster(worksheet)
    quiz.run("due", "spring", "2027-02-01 23:59", "--timezone", "Europe/London", "--penalty", 50)
    files = {
        "Ana Ruiz_71_assignsubmission_file/a.ipynb": solve_without_essay(quiz, "ana@uni.example"),
        "Ana Ruiz_71_assignsubmission_file/timestamp.txt": "2027-01-01 00:00:00 UTC",
    }
    quiz.mark_zip(files, "--times", quiz.directory / "roster.csv")
    assert quiz.read_column("total") == {"ana@uni.example": "1.5", "bo@uni.example": ""}
