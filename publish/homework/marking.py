"""Marking a class in parallel, and writing its feedback pages."""

import atexit
import os
import shutil
import threading
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from multiprocessing import forkserver, get_start_method, parent_process

import nbformat
from nbformat import NotebookNode

from hatmatrix.homework import CELL_TIMEOUT
from publish.homework import HomeworkError
from publish.homework.class_file import load_pool
from publish.homework.course import Course, write_file
from publish.homework.execution.runner import Runner
from publish.homework.execution.sandbox import Sandbox
from publish.homework.lms.enrolment import load_enrolment
from publish.homework.lms.roster import Student
from publish.homework.nbgrader_adapter.gradebook import open_gradebook
from publish.homework.nbgrader_adapter.pages import PageWriter
from publish.homework.results import ResultReader
from publish.homework.submissions.matching import RosterIndex
from publish.homework.submissions.scoring import Scorer

DEFAULT_JOB_COUNT = min(os.process_cpu_count() or 1, 4)
_MIN_STUDENTS_PER_JOB = 4  # starting a job takes as long as marking several students
_FAILURE_PREFIX = "Marking failed: "


@dataclass(frozen=True)
class MarkingTask:
    course: Course
    set_name: str
    sandbox: Sandbox
    timeout: int = CELL_TIMEOUT


class Marker:
    """Marks students one at a time, reusing one sandbox, gradebook connection and page template."""

    def __init__(self, task: MarkingTask, runner: Runner, resources: ExitStack) -> None:
        course = self._course = task.course
        problem_set = self._problem_set = course.load_problem_set(task.set_name)
        self._gradebook = resources.enter_context(open_gradebook(course))
        index = RosterIndex(load_enrolment(course).all_students, task.set_name)
        pool = load_pool(course, task.set_name)
        self._scorer = Scorer(course, problem_set, index, pool, runner, task.timeout)
        self._reader = ResultReader(course, self._gradebook, problem_set)
        self._pages = PageWriter(course, problem_set)

    def score_student(self, student: Student) -> NotebookNode:
        """Run the stored submission, save its scores, and return the marked notebook."""
        notebook = self._scorer.score_submission(student)
        name = self._problem_set.name
        self._gradebook.save_scores(name, student.id, notebook.metadata.hatmatrix.scores)
        return notebook

    def mark_student(self, student: Student) -> None:
        """Earlier marks stand until the new ones are complete. A failure goes to the notes."""
        course, name = self._course, self._problem_set.name
        path = course.get_notebook_path("autograded", name, student.id)
        stored_notes = course.read_notes(name, student.id)
        notes = [note for note in stored_notes if not note.startswith(_FAILURE_PREFIX)]
        try:
            write_file(path, nbformat.writes(self.score_student(student)))
            self._pages.write_page(self._reader.read_result(student))
        except OSError:
            raise
        except Exception as error:  # one submission must not stop the class
            cause = str(error) if isinstance(error, HomeworkError) else repr(error)
            notes.append(_FAILURE_PREFIX + " ".join(cause.split())[:500])
            path.unlink(missing_ok=True)
            shutil.rmtree(course.get_feedback_path(name, student.id).parent, ignore_errors=True)
        if notes != stored_notes:
            course.write_notes(name, student.id, notes)


@contextmanager
def open_marker(task: MarkingTask, runner: Runner) -> Iterator[Marker]:
    with ExitStack() as resources:
        resources.callback(runner.close)
        yield Marker(task, runner, resources)


def _exit_with_parent() -> None:
    """A job must not write to the course after its command has been killed."""

    def wait_and_exit() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait_and_exit, daemon=True).start()


def preload_jobs() -> None:
    """Import this module for the jobs in the background, on a system with a fork server."""
    if get_start_method() == "forkserver":
        forkserver.set_forkserver_preload([__name__])
        forkserver.ensure_running()


@cache
def _get_job_marker(task: MarkingTask) -> Marker:
    resources = ExitStack()
    atexit.register(resources.close)
    return resources.enter_context(open_marker(task, Runner(task.sandbox)))


def _mark_in_job(task: MarkingTask, student: Student) -> None:
    _get_job_marker(task).mark_student(student)


def mark_students(
    task: MarkingTask, runner: Runner, students: Sequence[Student], job_count: int
) -> Generator[Student]:
    """Mark `students`, and yield each when it is done. This process is one job, with `runner`."""
    job_count = min(job_count, len(students) // _MIN_STUDENTS_PER_JOB)
    with ExitStack() as resources:
        marker = resources.enter_context(open_marker(task, runner))
        if job_count <= 1:
            for student in students:
                marker.mark_student(student)
                yield student
            return
        executor = ProcessPoolExecutor(job_count - 1, initializer=_exit_with_parent)
        resources.callback(executor.shutdown, cancel_futures=True)
        pending = {executor.submit(_mark_in_job, task, student): student for student in students}
        # The other jobs work from the front of the queue, and this one from the back.
        for future in reversed(list(pending)):
            if not future.cancel():
                break
            marker.mark_student(pending[future])
            yield pending.pop(future)
            for done in [other for other in pending if other.done()]:
                done.result()
                yield pending.pop(done)
        for done in as_completed(pending):
            done.result()
            yield pending[done]
