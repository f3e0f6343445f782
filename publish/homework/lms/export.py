"""The files that an LMS imports: a table of marks, and an archive of feedback for each set."""

import io
import re
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import nbformat

from hatmatrix._formatting import format_count
from publish.homework import HomeworkError
from publish.homework.course import Course, write_file
from publish.homework.feedback import build_feedback_notebook
from publish.homework.lms.naming import parse_entry_name
from publish.homework.lms.roster import GradeColumn, Roster, Student, normalize_header
from publish.homework.lms.spreadsheets import escape_cell, format_csv, format_score
from publish.homework.problem_sets import ProblemSet
from publish.homework.results import Result, Status
from publish.homework.totals import Total

TOTAL_TITLE = "Homework total"

type Table = list[list[str]]


@dataclass(frozen=True)
class ExportColumn:
    """`header` is the LMS's own for an assignment that it already has, and otherwise "".

    `participant_by_student_id` has Moodle's numbers for this assignment.
    """

    title: str
    header: str
    points: float
    value_by_student_id: dict[str, str]
    participant_by_student_id: dict[str, str]

    def get_value(self, student: Student) -> str:
        return self.value_by_student_id.get(student.id, "")


def _list_titles(problem_set: ProblemSet) -> list[str]:
    """Return what an LMS may call the set: its title or name, or their start, such as "Set 1"."""
    titles = [problem_set.title, problem_set.name, re.split(r"[.:] ", problem_set.title)[0]]
    short_name = problem_set.name.partition("-")[0]
    return [*titles, short_name] if short_name[-1].isdecimal() else titles


def _find_grade_column(roster: Roster, titles: Sequence[str]) -> GradeColumn | None:
    for title in titles:
        key = normalize_header(title)
        matches = [
            column
            for column in roster.columns
            if key in (normalize_header(column.title), normalize_header(column.header))
        ]
        if len(matches) > 1:
            raise HomeworkError(
                f"The LMS has several columns called {title!r}. Choose one, as in "
                f'--column "SET={matches[0].header}".'
            )
        if matches:
            return matches[0]
    return None


def build_set_column(
    problem_set: ProblemSet, results: Sequence[Result], roster: Roster, title: str | None
) -> ExportColumn:
    """Only finished marks get a value. They are scaled if the LMS has another maximum."""
    existing = _find_grade_column(roster, [title] if title else _list_titles(problem_set))
    points = (existing and existing.points) or problem_set.total_points
    scale = points / problem_set.total_points if problem_set.total_points else 1
    values, participants = {}, {}
    for result in results:
        student_id = result.student.id
        previous = existing.value_by_student_id.get(student_id, "") if existing else ""
        if previous.upper() == "EX":  # excused in Canvas
            values[student_id] = "EX"
        elif result.total is not None:
            values[student_id] = format_score(result.total * scale)
        elif result.status is Status.NO_SUBMISSION and re.fullmatch(r"\d[\d.,]*", previous):
            values[student_id] = previous  # a blank would erase a mark that was typed in the LMS
        entry = parse_entry_name(result.origin.entry if result.origin else "")
        if entry.lms == "moodle":
            participants[student_id] = entry.sender
    if existing:
        return ExportColumn(existing.title, existing.header, points, values, participants)
    return ExportColumn(escape_cell(title or problem_set.title), "", points, values, participants)


def build_total_column(totals: Sequence[Total], roster: Roster) -> ExportColumn:
    existing = _find_grade_column(roster, [TOTAL_TITLE])
    points = (existing and existing.points) or 100
    values = {
        total.student.id: format_score(total.total * points / 100)
        for total in totals
        if total.total is not None
    }
    return ExportColumn(TOTAL_TITLE, existing.header if existing else "", points, values, {})


def _build_canvas_table(students: Sequence[Student], columns: Sequence[ExportColumn]) -> Table:
    headers = [column.header or column.title for column in columns]
    table = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", *headers],
        ["    Points Possible", "", "", "", "", *(format_score(c.points) for c in columns)],
    ]
    for student in students:
        is_plain_id = student.identifiers <= {student.id, student.email}
        canvas_id, login = student.canvas_id, student.username
        if is_plain_id and student.id.isdecimal():
            canvas_id = student.id
        elif is_plain_id:
            login = student.id
        identity = [student.name or student.id, canvas_id, student.number, login, student.section]
        table.append([*map(escape_cell, identity), *(c.get_value(student) for c in columns)])
    return table


def _build_moodle_table(students: Sequence[Student], columns: Sequence[ExportColumn]) -> Table:
    """For the gradebook's CSV import. With one set, it is also a valid grading worksheet."""
    # Only complete columns, since Moodle gives a row with a blank key to the student above it.
    fields = {"Email address": "email", "ID number": "number", "Username": "username"}
    identity = {
        header: [getattr(student, name) for student in students]
        for header, name in fields.items()
        if all(getattr(student, name) for student in students)
    }
    marks = {
        column.header or column.title: [column.get_value(student) for student in students]
        for column in columns
    }
    participants = [columns[0].participant_by_student_id.get(student.id) for student in students]
    has_worksheet = any(student.participant for student in students)
    if has_worksheet and len(columns) == 1 and all(participants):
        identity = {"Identifier": [f"Participant {number}" for number in participants], **identity}
        (values,) = marks.values()
        marks = {"Grade": values, "Last modified (grade)": ["-"] * len(students)}
    identity = identity or {"Username": [student.id for student in students]}
    identity["Full name"] = [student.name for student in students]
    cells = {header: [*map(escape_cell, values)] for header, values in identity.items()} | marks
    return [list(cells), *map(list, zip(*cells.values(), strict=True))]


def _build_blackboard_table(students: Sequence[Student], columns: Sequence[ExportColumn]) -> Table:
    headers = [column.header or column.title for column in columns]
    table = [["Last Name", "First Name", "Username", *headers]]
    for student in students:
        identity = [student.last_name, student.first_name, student.username or student.id]
        table.append([*map(escape_cell, identity), *(c.get_value(student) for c in columns)])
    return table


def _build_brightspace_table(students: Sequence[Student], columns: Sequence[ExportColumn]) -> Table:
    fields = {"OrgDefinedId": "number", "Username": "username"}
    fields = {
        header: name
        for header, name in fields.items()
        if all(getattr(student, name) for student in students)
    } or {"Username": "id"}
    headers = [column.header or f"{column.title} Points Grade" for column in columns]
    table = [[*fields, *headers, "End-of-Line Indicator"]]
    for student in students:
        identity = [escape_cell(f"#{getattr(student, name)}") for name in fields.values()]
        table.append([*identity, *(column.get_value(student) for column in columns), "#"])
    return table


TABLE_BUILDERS: Mapping[str, Callable[[Sequence[Student], Sequence[ExportColumn]], Table]] = {
    "canvas": _build_canvas_table,
    "moodle": _build_moodle_table,
    "blackboard": _build_blackboard_table,
    "brightspace": _build_brightspace_table,
}


def write_upload_table(
    course: Course, lms: str, students: Sequence[Student], columns: Sequence[ExportColumn]
) -> Path:
    """Students with no value are left out, since importing a blank erases a mark in the LMS."""
    students = [student for student in students if any(c.get_value(student) for c in columns)]
    path = course.root / "upload" / f"{lms}.csv"
    write_file(path, format_csv(TABLE_BUILDERS[lms](students, columns), lms == "blackboard"))
    return path


def _get_feedback_name(lms: str, set_name: str, result: Result) -> str | None:
    """Return the name under which `lms` attaches a file to the student's submission, if any."""
    entry = result.origin.entry if result.origin else ""
    parsed = parse_entry_name(entry)
    if parsed.lms != lms or lms == "blackboard" or result.total is None:
        return None
    if lms == "moodle":
        return f"{parsed.full_name}_{parsed.sender}_assignsubmission_file/{set_name}-feedback.html"
    if lms == "brightspace" and not parsed.file_name:
        return f"{entry}/{result.origin.path.split('/')[1] if result.origin else ''}"
    return entry


def write_feedback_archive(
    course: Course, lms: str, problem_set: ProblemSet, results: Sequence[Result]
) -> str | None:
    """Pack the feedback of finished marks, and return a line that describes the archive.

    Canvas and Brightspace return a file under the name of the submission, so they get a notebook.
    """
    path = course.root / "upload" / f"{lms}-{problem_set.name}-feedback.zip"
    named = [(_get_feedback_name(lms, problem_set.name, result), result) for result in results]
    result_by_name = {name: result for name, result in named if name}
    if not result_by_name:
        path.unlink(missing_ok=True)
        return None
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, result in result_by_name.items():
            if lms == "moodle":
                archive.write(course.get_feedback_path(problem_set.name, result.student.id), name)
                continue
            text = nbformat.writes(build_feedback_notebook(course, problem_set, result))
            archive.writestr(name, _wrap_in_zip(text) if name.lower().endswith(".zip") else text)
    write_file(path, content.getvalue())
    return f"Feedback for {format_count(len(result_by_name), 'student')}: {path}"


def _wrap_in_zip(notebook_text: str) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("feedback.ipynb", notebook_text)
    return content.getvalue()
