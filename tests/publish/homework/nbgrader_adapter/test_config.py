"""A course that version 1 stored, in class-version-1.tar.gz."""

import tarfile
from pathlib import Path

import nbformat
import pytest

from tests.publish.homework.support import MockCourse, has_bubblewrap

pytestmark = pytest.mark.published


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "class-version-1.tar.gz") as archive:
        archive.extractall(tmp_path)
    mock = MockCourse(tmp_path, "spring")
    (tmp_path / "class").rename(mock.root)
    if not has_bubblewrap():
        mock.configure('c.RunAndMark.sandbox = "none"')
    return mock


def test_version_1_course_keeps_its_marks_comments_and_settings(stored):
    config = stored.root / "nbgrader_config.py"
    stored_config = config.read_text()
    expected = {key: row | {"penalty": ""} for key, row in stored.read_marks().items()}
    (stored.root / "marks" / "spring.csv").unlink()
    stored.run("feedback", "spring")
    assert stored.read_marks() == expected
    assert expected["ana"]["total"] == "6.5"
    assert "Give the units." in stored.read_feedback("ana")
    assert 'penalty_method = "zero"' in stored_config
    assert config.read_text() == stored_config.replace(".folder", ".nbgrader_adapter.config")


def test_version_1_course_is_marked_again_and_rebuilt_with_the_same_marks(stored, write_example):
    expected = stored.read_scores()
    replaced = nbformat.read(stored.root / "replaced" / "ana" / "spring-1.ipynb", 4)
    stored.submit("ana.ipynb", replaced)
    assert "is older than the work that stands" in stored.mark()
    assert stored.read_scores() == expected
    old_handout = stored.read_handout("di")
    stored.build("--problems", write_example().parent)
    assert "keep the data" not in stored.enrol(*expected)
    stored.submit("di.ipynb", old_handout)
    stored.mark()
    assert stored.read_scores() == expected | {"di": [0, 0, 0]}
    assert stored.read_column("notes")["di"] == ""
