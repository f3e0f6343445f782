"""What several commands share: opening a course, and reporting on a set."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from publish.common import assets
from publish.homework import HomeworkError
from publish.homework.course import Course
from publish.homework.lms.enrolment import load_enrolment
from publish.homework.nbgrader_adapter.config import migrate_config
from publish.homework.nbgrader_adapter.gradebook import open_gradebook
from publish.homework.nbgrader_adapter.pages import PageWriter
from publish.homework.problem_sets import ProblemSet
from publish.homework.results import Result, ResultReader, write_marks
from publish.homework.submissions.holds import Holds


@contextmanager
def lock_course(root: Path) -> Iterator[Course]:
    """Open a course for one command. The lock ends with the process, even if it is killed."""
    course = Course.open(root)
    lock = FileLock(course.root / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise HomeworkError(f"Another command is using {root}. Wait for it to finish.") from None
    try:
        migrate_config(course)
        yield course
    finally:
        lock.release()


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print("".join(filter(str.isprintable, line)))  # file names come from students


def read_results(course: Course, problem_set: ProblemSet) -> list[Result]:
    students = load_enrolment(course).roster.students
    with open_gradebook(course) as gradebook:
        reader = ResultReader(course, gradebook, problem_set)
        return [reader.read_result(student) for student in students]


def write_pages(course: Course, problem_set: ProblemSet, results: Sequence[Result]) -> None:
    assets.resolve_package("katex")
    writer = PageWriter(course, problem_set)
    for result in results:
        writer.write_page(result)


def report_results(course: Course, problem_set: ProblemSet, results: Sequence[Result]) -> None:
    """Write the marks file, and print whatever needs the instructor's attention."""
    path = write_marks(course, problem_set, results)
    print_lines(f"{r.student.id}: {' '.join(r.notes)}" for r in results if r.notes)
    holds = Holds.load(course, problem_set.name)
    print_lines(holds.describe(None))
    if holds.by_path:
        print(
            f"Held files are copied to {course.root / 'held' / problem_set.name}. Mark the "
            'download again with --assign "FILE=ID" or --ignore "FILE". FILE is any unique part '
            "of its name."
        )
    counts = Counter(result.status for result in results)
    print(", ".join(f"{status}: {count}" for status, count in sorted(counts.items())))
    print(f"Marks: {path}\nFeedback: {course.root / 'feedback'}")


def refresh_reports(course: Course, problem_set: ProblemSet) -> None:
    results = read_results(course, problem_set)
    write_pages(course, problem_set, results)
    report_results(course, problem_set, results)
