"""Access to nbgrader's gradebook, in plain values.

Queries name their columns, since loading a whole nbgrader object sums the marks of the class.
"""

import os
import sysconfig
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from nbgrader import api

from publish.homework.course import Course
from publish.homework.lms.roster import Student
from publish.homework.problem_sets import ProblemSet

COURSE_ID = "hatmatrix"
_STUDENT_FIELDS = ("id", "first_name", "last_name", "email")


@dataclass(frozen=True)
class StoredGrade:
    auto_score: float | None
    manual_score: float | None
    extra_credit: float | None
    needs_manual_grade: bool


@dataclass(frozen=True)
class StoredSubmission:
    """`grades` and `comments` are by cell id."""

    id: str
    notebook_id: str
    timestamp: datetime | None
    extension: timedelta | None
    penalty: float
    grades: dict[str, StoredGrade]
    comments: dict[str, str]


def get_database_url(root: Path) -> str:
    return f"sqlite:///{root / 'gradebook.db'}?timeout=60"  # parallel jobs wait for the write lock


def _from_stored_time(time: datetime | None) -> datetime | None:
    return time.replace(tzinfo=UTC) if time else None


def _to_stored_time(time: datetime | None) -> datetime | None:
    return time.astimezone(UTC).replace(tzinfo=None) if time else None


class Gradebook:
    """Each method that writes is one transaction."""

    def __init__(self, connection: Any) -> None:
        self._connection, self._db = connection, connection.db

    def _update(self, table: Any, *conditions: Any, **values: Any) -> None:
        self._db.query(table).filter(*conditions).update(values, synchronize_session=False)

    def read_students(self) -> list[dict[str, str]]:
        columns = [getattr(api.Student, name) for name in _STUDENT_FIELDS]
        return [
            {name: value or "" for name, value in zip(_STUDENT_FIELDS, row, strict=True)}
            for row in self._db.query(*columns).order_by(api.Student.id)
        ]

    def save_students(self, students: Sequence[Student]) -> None:
        known_ids = {fields["id"] for fields in self.read_students()}
        for student in students:
            fields = {name: getattr(student, name) for name in _STUDENT_FIELDS}
            if student.id in known_ids:
                self._update(api.Student, api.Student.id == student.id, **fields)
            else:
                self._db.add(api.Student(**fields))
        self._db.commit()

    def get_due_date(self, set_name: str) -> datetime | None:
        query = self._db.query(api.Assignment.duedate).filter(api.Assignment.name == set_name)
        return _from_stored_time(query.scalar())

    def set_due_date(self, set_name: str, time: datetime) -> None:
        self._update(api.Assignment, api.Assignment.name == set_name, duedate=_to_stored_time(time))
        self._db.commit()

    def _find_submission(self, set_name: str, student_id: str) -> Any:
        submission, notebook = api.SubmittedAssignment, api.SubmittedNotebook
        columns = submission.id, notebook.id.label("notebook_id"), submission.timestamp
        return (
            self._db.query(*columns, submission.extension, notebook.late_submission_penalty)
            .select_from(submission)
            .join(notebook, notebook.assignment_id == submission.id)
            .join(api.Assignment, api.Assignment.id == submission.assignment_id)
            .filter(api.Assignment.name == set_name, submission.student_id == student_id)
            .one_or_none()
        )

    def _query_cells(self, table: Any, notebook_id: str, *columns: Any) -> Any:
        return (
            self._db.query(api.BaseCell.name, *columns)
            .select_from(table)
            .join(api.BaseCell, api.BaseCell.id == table.cell_id)
            .filter(table.notebook_id == notebook_id)
        )

    def read_submission(self, set_name: str, student_id: str) -> StoredSubmission | None:
        if (row := self._find_submission(set_name, student_id)) is None:
            return None
        columns = [getattr(api.Grade, name) for name in StoredGrade.__match_args__]
        grades = self._query_cells(api.Grade, row.notebook_id, *columns)
        comments = self._query_cells(api.Comment, row.notebook_id, api.Comment.manual_comment)
        return StoredSubmission(
            row.id,
            row.notebook_id,
            _from_stored_time(row.timestamp),
            row.extension,
            row.late_submission_penalty or 0,
            {name: StoredGrade(*values) for name, *values in grades},
            {name: comment for name, comment in comments if comment},
        )

    def save_scores(
        self, set_name: str, student_id: str, scores: Mapping[str, float | None]
    ) -> None:
        """Store `scores` as nbgrader's automatic ones. A mark given by hand overrides them."""
        if self._find_submission(set_name, student_id) is None:
            with warnings.catch_warnings():
                # nbgrader builds a submission before it adds it, and SQLAlchemy warns of that.
                warnings.filterwarnings("ignore", "Object of type .* not in session")
                self._connection.add_submission(set_name, student_id)
        notebook_id = self._find_submission(set_name, student_id).notebook_id
        grades = self._query_cells(api.Grade, notebook_id, api.Grade.id, api.Grade.manual_score)
        for name, grade_id, manual_score in grades.all():
            values: dict[str, Any] = {"auto_score": scores[name]}
            if manual_score is None:
                values["needs_manual_grade"] = scores[name] is None
            self._update(api.Grade, api.Grade.id == grade_id, **values)
        self._db.commit()

    def save_lateness(
        self, stored: StoredSubmission, time: datetime | None, penalty: float
    ) -> None:
        """Keep Formgrader's pages and nbgrader's own export in step with the marks file."""
        if (stored.timestamp, stored.penalty) == (time, penalty):
            return
        submission, notebook = api.SubmittedAssignment, api.SubmittedNotebook
        self._update(submission, submission.id == stored.id, timestamp=_to_stored_time(time))
        self._update(notebook, notebook.id == stored.notebook_id, late_submission_penalty=penalty)
        self._db.commit()

    def _flag_for_confirmation(self, condition: Any) -> None:
        is_manual = api.Grade.manual_score.is_not(None)
        self._update(api.Grade, condition, is_manual, needs_manual_grade=True)

    def flag_manual_marks(self, set_name: str, student_id: str) -> None:
        """For replaced work: ask to confirm the marks given by hand, and forget its time."""
        if row := self._find_submission(set_name, student_id):
            self._flag_for_confirmation(api.Grade.notebook_id == row.notebook_id)
            submission = api.SubmittedAssignment
            self._update(submission, submission.id == row.id, timestamp=None)
            self._db.commit()

    def flag_rescaled_marks(self, problem_set: ProblemSet) -> None:
        """Ask to confirm the marks given by hand to problems whose points have changed."""
        points = {problem.graded_cell_id: problem.points for problem in problem_set.problems}
        cells = (
            self._db.query(api.GradeCell.id, api.GradeCell.name, api.GradeCell.max_score)
            .join(api.Notebook, api.Notebook.id == api.GradeCell.notebook_id)
            .filter(api.Notebook.name == problem_set.name)
        )
        for cell_id, name, max_score in cells.all():
            if points.get(name) and max_score and points[name] != max_score:
                self._flag_for_confirmation(api.Grade.cell_id == cell_id)
        self._db.commit()


@contextmanager
def open_gradebook(course: Course) -> Iterator[Gradebook]:
    # To create a gradebook, nbgrader runs `alembic`, which is on PATH only in an activated venv.
    scripts, search_path = sysconfig.get_path("scripts"), os.environ.get("PATH", "")
    if scripts not in search_path.split(os.pathsep):
        os.environ["PATH"] = f"{search_path}{os.pathsep}{scripts}"
    with api.Gradebook(get_database_url(course.root), COURSE_ID) as connection:
        yield Gradebook(connection)
