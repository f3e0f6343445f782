import pytest

from publish.common.course import read_course
from publish.common.notebooks import list_notebooks


@pytest.fixture(scope="session")
def lessons_by_filename():
    return {lesson.path.name: lesson for lesson in read_course().all_lessons}


@pytest.fixture(params=[path.name for path in list_notebooks()])
def lesson(request, lessons_by_filename):
    return lessons_by_filename[request.param]
