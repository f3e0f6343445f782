"""Grouping notebooks into lessons and parts."""

import pytest

from hatmatrix.exercises import EXERCISE_MIME
from publish import BuildError
from publish.common.course import read_course
from publish.common.settings import Settings
from tests.publish.cells import THEOREM, make_code_cell, make_markdown_cell


def test_read_course_takes_parts_from_first_lesson_and_new_lesson_joins_previous(add_lesson):
    table = (
        "| Part | Lessons |\n|---|---|\n| Lines | [1](01-a.ipynb) |\n| Planes | [3](03-c.ipynb) |"
    )
    add_lesson(make_markdown_cell(table), name="00-start", title="# 0. Start")
    for name in ("01-a", "02-b", "03-c"):
        add_lesson(name=name, title=f"# {name[1]}. Title")
    course = add_lesson(name="A-toolbox", title="# A. Toolbox")
    parts = {
        part.title: [lesson.label for lesson in lessons] for part, lessons in course.parts.items()
    }
    assert parts == {"Lines": ["1", "2"], "Planes": ["3"]}
    assert course["0"].part is course["A"].part is None


def test_read_course_names_untitled_or_corrupt_notebook(add_lesson, tmp_path):
    with pytest.raises(BuildError, match="01-one.ipynb must begin with a title"):
        add_lesson(title="No title")
    (tmp_path / "01-one.ipynb").write_text("<<<<<<< HEAD")
    with pytest.raises(BuildError, match="01-one.ipynb is not a readable notebook"):
        read_course(tmp_path)


def test_read_course_names_both_lessons_that_share_exercise_id_or_number(add_lesson):
    def make_cells(number):
        spec = {"id": "same", "title": number}
        return make_markdown_cell(THEOREM), make_code_cell(output_data=[{EXERCISE_MIME: spec}])

    add_lesson(*make_cells("1.1"))
    with pytest.raises(BuildError) as error:
        add_lesson(*make_cells("2.1"), name="02-copy", title="# 2. Copy")
    assert str(error.value).splitlines()[:-1] == [
        "The exercise id 'same' is used in 01-one.ipynb and in 02-copy.ipynb.",
        "Theorem 1.1 is used in 01-one.ipynb and in 02-copy.ipynb.",
    ]


def test_read_course_selects_lessons_and_rejects_unknown_label(add_lesson, tmp_path):
    add_lesson()
    add_lesson(name="02-two", title="# 2. Two")
    course = read_course(tmp_path, Settings(lessons=("2",)))
    assert (course.lessons[0].label, course.excluded_lessons[0].label) == ("2", "1")
    with pytest.raises(BuildError, match="lessons has 7, but .* only 1, 2"):
        read_course(tmp_path, Settings(lessons=("1", "7")))
