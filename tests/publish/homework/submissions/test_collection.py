"""Taking in a download. No student code runs here."""

import io

import nbformat
import pytest

from publish.homework import HomeworkError
from publish.homework.submissions.collection import collect_submissions
from publish.homework.submissions.holds import IGNORED, Holds
from tests.publish.homework.support import write_zip

pytestmark = pytest.mark.published


def collect(quiz, content_by_name, decisions=frozendict(), day=1):
    path = write_zip(quiz.directory / "download.zip", content_by_name, (2027, 1, day, 0, 0, 0))
    return collect_submissions(quiz.layout, "spring", path, decisions)[0]


def read_essay(quiz, student_id):
    path = quiz.layout.get_notebook_path("submitted", "spring", student_id)
    return nbformat.read(path, 4).cells[-1].source


def list_holds(quiz):
    return {
        path: hold.student_ids for path, hold in Holds.load(quiz.layout, "spring").by_path.items()
    }


def test_disagreeing_identities_are_held_until_the_instructor_decides(quiz):
    quiz.enrol("lee", "mlee", names={"lee": "Tom Lee", "mlee": "Min Lee"})
    tom, min_lee = (
        "Tom Lee_1_assignsubmission_file/a.ipynb",
        "Min Lee_2_assignsubmission_file/a.ipynb",
    )
    files = dict.fromkeys([tom, min_lee], quiz.solve("mlee"))
    assert collect(quiz, files) == ["mlee"]
    assert list_holds(quiz) == {tom: ["lee"]}
    assert len(list((quiz.root / "held" / "spring").iterdir())) == 1
    with pytest.raises(HomeworkError, match="must name one sender"):
        collect(quiz, files, {"Lee": "lee"})
    assert collect(quiz, files, {"Tom": IGNORED}) == ["mlee"]
    assert list_holds(quiz) == {}
    assert collect(quiz, files, {"Tom": "lee"}) == ["mlee", "lee"]
    assert collect(quiz, files) == ["mlee", "lee"]  # the decision is kept


def test_namesakes_who_submit_the_same_handout_are_both_held(quiz):
    quiz.enrol("a", "b", names=dict.fromkeys("ab", "Min Lee"))
    names = [f"Min Lee_{number}_assignsubmission_file/a.ipynb" for number in (1, 2)]
    assert collect(quiz, dict.fromkeys(names, quiz.solve("a"))) == []
    assert list_holds(quiz) == {name: ["a"] for name in names}
    assert collect(quiz, dict.fromkeys(names, quiz.solve("a")), {"Lee_2": "a"}) == []
    assert list_holds(quiz) == {names[0]: ["a"]}
    assert collect(quiz, dict(zip(names, map(quiz.solve, "ba"), strict=True))) == ["b", "a"]
    assert list_holds(quiz) == {}


@pytest.mark.parametrize(
    ("old_name", "new_name", "new_day"),
    [
        ("ana_7_9001_hw.ipynb", "ana_LATE_7_9002_hw-1.ipynb", 1),
        ("Q_7_attempt_2027-01-01-10-00-00_a.ipynb", "Q_7_attempt_2027-01-02-09-00-00_a.ipynb", 1),
        ("5-8 - Ana - Jan 1, 2027 900 AM/a.ipynb", "5-8 - Ana - Jan 1, 2027 100 PM/a.ipynb", 1),
        ("Ana_3_assignsubmission_file/a.ipynb", "Ana_3_assignsubmission_file/a.ipynb", 2),
    ],
)
def test_older_download_never_replaces_newer_work(quiz, old_name, new_name, new_day):
    quiz.enrol("7", names={"7": "Ana"})
    collect(quiz, {new_name: quiz.solve("7", meaning_answer="new")}, day=new_day)
    collect(quiz, {old_name: quiz.solve("7", meaning_answer="old")})
    assert read_essay(quiz, "7") == "new"
    assert len(list((quiz.root / "replaced" / "7").iterdir())) == 1


def test_replaced_work_is_recognized_without_any_time(quiz):
    quiz.enrol("ana")
    for text in "old", "new", "old":
        collect(quiz, {"ana.ipynb": quiz.solve("ana", meaning_answer=text)})
    assert read_essay(quiz, "ana") == "new"
    collect(quiz, {"ana.ipynb": quiz.solve("ana", meaning_answer="old")}, {"ana.ipynb": "ana"})
    assert read_essay(quiz, "ana") == "old"


def test_latest_attempt_is_taken_from_a_wrapped_download_with_a_nested_zip(quiz):
    quiz.enrol("ana")
    nested = write_zip(io.BytesIO(), {"hw/a.ipynb": quiz.solve("ana", meaning_answer="second")})
    prefix = "week 1/Quiz_ana_attempt_2027-01-0"
    files = {
        f"{prefix}1-10-00-00_a.ipynb": quiz.solve("ana", meaning_answer="first"),
        f"{prefix}2-10-00-00_hw.zip": nested.getvalue(),
        f"{prefix}2-10-00-00.txt": "Name: Ana (ana)",
        "__MACOSX/._x": "",
    }
    assert collect(quiz, files) == ["ana"]
    assert read_essay(quiz, "ana") == "second"


def test_new_attachment_is_a_new_submission(quiz):
    quiz.enrol("ana")
    notebook = quiz.solve("ana", meaning_answer="![proof](attachment:image.png)")
    for image in "b25l", "b25l", "dHdv":
        notebook.cells[-1].attachments = {"image.png": {"image/png": image}}
        collect(quiz, {"ana.ipynb": notebook})
    (earlier,) = (quiz.root / "replaced" / "ana").iterdir()
    assert "b25l" in earlier.read_text("utf-8")
