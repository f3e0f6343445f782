"""nbgrader's own commands, in our course."""

import json
import subprocess
import sys

import nbformat
import pytest

pytestmark = pytest.mark.published


def run_nbgrader(quiz, *arguments):
    command = [sys.executable, "-m", "nbgrader", *arguments]
    return subprocess.run(command, cwd=quiz.root, check=True, capture_output=True, text=True).stdout


def test_autograde_and_generate_feedback_use_our_marker(quiz):
    quiz.enrol("ana")
    path = quiz.layout.get_notebook_path("submitted", "spring", "ana")
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(quiz.solve("ana", slope_answer="stretch = 0")))
    run_nbgrader(quiz, "autograde", "spring")
    run_nbgrader(quiz, "generate_feedback", "spring")
    assert "So far" in quiz.read_feedback("ana")
    quiz.run("feedback", "spring")
    assert quiz.read_scores() == {"ana": [0, 3, None]}


def test_validate_finds_no_change_in_an_untouched_handout_or_class_file(quiz):
    from nbgrader.validator import Validator

    quiz.enrol("ana")
    path = quiz.layout.get_handout_path("spring", "ana")
    output = run_nbgrader(quiz, "validate", path)
    assert "CHANGED" not in output
    assert "You did not provide a response" in output  # the blank written answer
    class_file = nbformat.read(quiz.layout.get_class_file_path("spring"), 4)
    assert Validator()._get_changed_cells(class_file) == []
    class_file.cells[0].source += "!"
    assert Validator()._get_changed_cells(class_file) == class_file.cells[:1]
