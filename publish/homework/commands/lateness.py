"""The commands for due dates, extensions and times of submission."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from hatmatrix._formatting import format_list
from publish.homework import HomeworkError
from publish.homework.commands.common import lock_course, refresh_reports
from publish.homework.course import Course
from publish.homework.deadlines import WAIVED, LatePolicy, parse_deadline, save_timezone
from publish.homework.lms.enrolment import load_enrolment
from publish.homework.lms.roster import Student, extract_fields, normalize_header, read_rows
from publish.homework.lms.times import parse_time
from publish.homework.nbgrader_adapter.gradebook import open_gradebook
from publish.homework.problem_sets import add_error_context
from publish.homework.submissions.matching import RosterIndex
from publish.homework.submissions.origins import Origin, load_origins
from publish.homework.submissions.storage import read_digest, record_origin

_TIME_HEADERS = ("lastmodifiedsubmission", "submitted", "submittedat", "datesubmitted", "timestamp")


@contextmanager
def _edit_set(options: Namespace) -> Iterator[tuple[Course, str]]:
    """Yield the course and the set's name, and then bring any marks up to date."""
    with lock_course(options.course) as course:
        problem_set = course.load_problem_set(options.set)
        if options.timezone:
            save_timezone(course, options.timezone)
        yield course, problem_set.name
        if course.list_student_ids("submitted", problem_set.name):
            refresh_reports(course, problem_set)


def _find_student(course: Course, set_name: str, identifier: str) -> Student:
    index = RosterIndex(load_enrolment(course).roster.students, set_name)
    if len(students := index.find_by_identifier(identifier)) != 1:
        raise HomeworkError(f"{identifier!r} is not the id, username or email of one student.")
    return students[0]


def run_due(options: Namespace) -> None:
    """Set the due date and the late penalty of a set."""
    if options.per and options.penalty is None:
        raise HomeworkError(f"--per {options.per} needs --penalty.")
    if options.penalty is not None and options.penalty > 100:
        raise HomeworkError(f"--penalty is a percentage of at most 100, not {options.penalty:g}.")
    with _edit_set(options) as (course, set_name):
        with open_gradebook(course) as gradebook:
            if options.time:
                gradebook.set_due_date(set_name, parse_deadline(course, options.time))
            due = gradebook.get_due_date(set_name)
        policy = LatePolicy.load(course, set_name)
        if options.penalty is not None:
            policy.percent, policy.period = options.penalty, options.per
            policy.save(course, set_name)
        print(f"{set_name} is due {due:%Y-%m-%d %H:%M} UTC." if due else "There is no due date.")
        if policy.percent is not None:
            period = f" for each {policy.period} begun" if policy.period else ""
            print(f"Late work loses {policy.percent:g}% of the set's marks{period}.")


def run_extend(options: Namespace) -> None:
    """Give one student another due date, or waive their penalty."""
    with _edit_set(options) as (course, set_name):
        student = _find_student(course, set_name, options.student)
        policy = LatePolicy.load(course, set_name)
        if options.cancel:
            policy.extensions.pop(student.id, None)
        elif options.waive:
            policy.extensions[student.id] = WAIVED
        else:
            policy.extensions[student.id] = parse_deadline(course, options.time).isoformat()
        policy.save(course, set_name)
        print(f"Extension for {student.id}: {policy.extensions.get(student.id, 'none')}")


def run_received(options: Namespace) -> None:
    """Record when one student submitted, where the download does not say."""
    with _edit_set(options) as (course, set_name):
        student = _find_student(course, set_name, options.student)
        digest = read_digest(course.get_notebook_path("submitted", set_name, student.id))
        if digest is None:
            raise HomeworkError(f"{student.id} has no submission to {set_name}. Run `mark` first.")
        time = parse_deadline(course, options.time).astimezone(UTC)
        origin = load_origins(course, set_name, student.id).get(digest, Origin())
        record_origin(course, set_name, student.id, digest, replace(origin, time=time.isoformat()))
        with open_gradebook(course) as gradebook:
            # Work that version 1 marked has no digest, so its time is read from the gradebook.
            if stored := gradebook.read_submission(set_name, student.id):
                gradebook.save_lateness(stored, time, stored.penalty)


def read_submission_times(course: Course, set_name: str, path: Path) -> dict[str, datetime]:
    """Read times by student id from Moodle's grading worksheet, or a table with `submitted`."""
    rows = read_rows(path)
    headers = [header for header in rows[0] if normalize_header(header) in _TIME_HEADERS]
    if not headers:
        raise HomeworkError(
            f'{path} needs a column called submitted or "Last modified (submission)". It has '
            f"{format_list(rows[0], 20)}."
        )
    index = RosterIndex(load_enrolment(course).all_students, set_name)
    times = {}
    for row in rows:
        if row[headers[0]] in ("", "-"):
            continue
        fields = extract_fields(row)
        identifiers = [
            fields[name] for name in ("id", "email", "username", "number", "participant")
        ]
        matches = [index.find_by_identifier(text) for text in identifiers if text]
        matches.append(index.find_by_name(f"{fields['first_name']} {fields['last_name']}"))
        student = next((students[0] for students in matches if len(students) == 1), None)
        label = next(filter(None, [*identifiers, fields["last_name"]]), "a row")
        if student is None:
            print(f"{path.name}: {label!r} is not one student on the roster, so has no time.")
            continue
        with add_error_context(f"{path}: {label}"):
            times[student.id] = parse_time(row[headers[0]])
    return times
