"""The commands that mark submissions."""

import os
import subprocess
import sys
from argparse import Namespace
from contextlib import closing, suppress

from hatmatrix.homework import CELL_TIMEOUT
from publish import ROOT
from publish.common import assets
from publish.homework import HomeworkError
from publish.homework.commands.common import (
    lock_course,
    print_lines,
    read_results,
    refresh_reports,
    report_results,
)
from publish.homework.commands.lateness import read_submission_times
from publish.homework.course import Course
from publish.homework.execution.runner import Runner
from publish.homework.execution.sandbox import AUTOMATIC, create_sandbox
from publish.homework.lms.enrolment import load_enrolment
from publish.homework.lms.roster import Student
from publish.homework.marking import MarkingTask, mark_students, preload_jobs
from publish.homework.nbgrader_adapter.config import load_config
from publish.homework.submissions.collection import collect_submissions
from publish.homework.submissions.holds import IGNORED


def _select_students(course: Course, set_name: str, options: Namespace) -> list[Student]:
    """Collect the download, and return its students and any that an interrupted run left."""
    student_ids = set(course.list_student_ids("submitted", set_name))
    if options.download:
        decisions = dict(options.assign) | dict.fromkeys(options.ignore, IGNORED)
        times = read_submission_times(course, set_name, options.times) if options.times else {}
        student_ids -= set(course.list_student_ids("autograded", set_name))
        collected, messages = collect_submissions(
            course, set_name, options.download, decisions, times
        )
        student_ids.update(collected)
        print_lines(messages)
    return [s for s in load_enrolment(course).roster.students if s.id in student_ids]


def run_mark(options: Namespace) -> None:
    """Mark submissions, and write the feedback and the marks file."""
    if not options.download and (options.assign or options.ignore or options.times):
        raise HomeworkError("--assign, --ignore and --times need the download that they refer to.")
    with lock_course(options.course) as course:
        problem_set = course.load_problem_set(options.set)
        assets.resolve_package("katex")
        settings = load_config(course).RunAndMark
        setting = options.sandbox or settings.get("sandbox", AUTOMATIC)
        timeout = options.time_limit or settings.get("time_limit", CELL_TIMEOUT)
        sandbox = create_sandbox(setting, course.root, problem_set.packages)
        if options.jobs > 1:
            preload_jobs()
        with closing(Runner(sandbox)) as runner:
            runner.start()  # a broken sandbox is reported before any work is taken in
            students = _select_students(course, problem_set.name, options)
            task = MarkingTask(course, problem_set.name, sandbox, timeout)
            with closing(mark_students(task, runner, students, options.jobs)) as marked:
                for number, student in enumerate(marked, 1):
                    print(f"{number} of {len(students)}: {student.id}", flush=True)
        report_results(course, problem_set, read_results(course, problem_set))


def run_by_hand(options: Namespace) -> None:
    """Open nbgrader's pages for marking by hand."""
    with lock_course(options.course) as course:
        assets.resolve_package("katex")
    start_page = "--LabApp.default_url=/formgrader/gradebook"
    command = [sys.executable, "-m", "jupyterlab", "--allow-root", start_page]  # as in a container
    # nbgrader reads its configuration where the server starts. That imports this package, and the
    # checkout may have moved since it was written.
    environment = os.environ | {"PYTHONPATH": str(ROOT.resolve())}
    with suppress(KeyboardInterrupt):
        subprocess.run(command, cwd=course.root, env=environment, check=False)


def run_feedback(options: Namespace) -> None:
    """Rewrite the feedback and the marks file, after marking by hand."""
    with lock_course(options.course) as course:
        refresh_reports(course, course.load_problem_set(options.set))
