"""Fixtures for the homework's tests."""

import shutil
from importlib.util import find_spec

import pytest

from tests.publish.homework.support import MockCourse, read_example_set

# Plain `pytest` runs without the homework group, and these modules import nbgrader.
collect_ignore = []
if not find_spec("nbgrader"):
    collect_ignore += ["commands", "nbgrader_adapter", "submissions", "lms/test_export.py"]
    collect_ignore += ["test_totals.py"]


@pytest.fixture
def write_example(tmp_path):
    """`write_example(old, new, ...)` writes the manual's example set, with replacements."""

    def write(*replacements):
        text = read_example_set()
        for old, new in zip(replacements[::2], replacements[1::2], strict=True):
            assert old in text
            text = text.replace(old, new)
        path = tmp_path / "sets" / "spring.toml"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    return write


@pytest.fixture(scope="session")
def built_quiz(tmp_path_factory):
    directory = tmp_path_factory.mktemp("quiz")
    (directory / "sets").mkdir()
    (directory / "sets" / "spring.toml").write_text(read_example_set(), encoding="utf-8")
    MockCourse(directory, "spring").build("--problems", directory / "sets")
    return directory


@pytest.fixture
def quiz(built_quiz, tmp_path):
    """A course of the manual's example set: 2 marks for numbers, 3 for a proof, 2 for words."""
    shutil.copytree(built_quiz, tmp_path, dirs_exist_ok=True)
    return MockCourse(tmp_path, "spring")
