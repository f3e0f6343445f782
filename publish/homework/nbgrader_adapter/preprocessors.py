"""The steps that make nbgrader's own commands, and Formgrader's buttons, use our marker."""

from pathlib import Path
from typing import Any

from nbformat import NotebookNode, v4
from nbgrader.preprocessors import NbGraderPreprocessor
from traitlets import Integer, Unicode

from hatmatrix.homework import CELL_TIMEOUT
from publish.homework.course import Course
from publish.homework.execution.runner import Runner
from publish.homework.execution.sandbox import AUTOMATIC, create_sandbox
from publish.homework.lms.enrolment import load_enrolment
from publish.homework.lms.roster import Student
from publish.homework.marking import MarkingTask, open_marker
from publish.homework.nbgrader_adapter.gradebook import open_gradebook
from publish.homework.nbgrader_adapter.pages import prepare_page
from publish.homework.problem_sets import ProblemSet
from publish.homework.results import ResultReader

type Resources = dict[str, Any]


def _load_context(config: Any, resources: Resources) -> tuple[Course, ProblemSet, Student]:
    course = Course(Path(config.CourseDirectory.root))
    students = {student.id: student for student in load_enrolment(course).all_students}
    problem_set = course.load_problem_set(resources["nbgrader"]["assignment"])
    return course, problem_set, students[resources["nbgrader"]["student"]]


class ClearSubmission(NbGraderPreprocessor):
    """nbgrader saves this step's result in autograded/, where no unchecked notebook may be."""

    def preprocess(self, nb: NotebookNode, resources: Resources) -> tuple[NotebookNode, Resources]:
        return v4.new_notebook(), resources


class RunAndMark(NbGraderPreprocessor):
    """Runs and scores the stored submission. Instructors' settings name this class."""

    time_limit = Integer(CELL_TIMEOUT, help="The timeout of a cell, in seconds.").tag(config=True)
    sandbox = Unicode(AUTOMATIC, help="As the option --sandbox, or none.").tag(config=True)

    def preprocess(self, nb: NotebookNode, resources: Resources) -> tuple[NotebookNode, Resources]:
        course, problem_set, student = _load_context(self.config, resources)
        sandbox = create_sandbox(self.sandbox, course.root, problem_set.packages)
        task = MarkingTask(course, problem_set.name, sandbox, self.time_limit)
        with open_marker(task, Runner(sandbox)) as marker:
            return marker.score_student(student), resources


class AddFeedback(NbGraderPreprocessor):
    """Adds the marks and comments for `nbgrader generate_feedback`."""

    def preprocess(self, nb: NotebookNode, resources: Resources) -> tuple[NotebookNode, Resources]:
        course, problem_set, student = _load_context(self.config, resources)
        with open_gradebook(course) as gradebook:
            result = ResultReader(course, gradebook, problem_set).read_result(student)
        resources["nbgrader"].update(prepare_page(nb, problem_set, result))
        return nb, resources
