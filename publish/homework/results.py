"""Each student's standing on a set, from the gradebook, and the marks file."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

from publish.homework.course import Course, write_file
from publish.homework.deadlines import WAIVED, LatePolicy, assess_lateness, localize_time
from publish.homework.lms.roster import Student
from publish.homework.lms.spreadsheets import escape_cell, format_csv, format_score
from publish.homework.nbgrader_adapter.config import LatePlugin
from publish.homework.nbgrader_adapter.gradebook import Gradebook, StoredGrade, StoredSubmission
from publish.homework.problem_sets import Problem, ProblemSet
from publish.homework.submissions.holds import Holds
from publish.homework.submissions.origins import Origin, load_origins


class Status(StrEnum):
    MARKED = "marked"
    BY_HAND = "to mark by hand"
    TIME_NEEDED = "time needed"
    HELD = "held"
    NOT_MARKED = "not marked"
    NO_SUBMISSION = "no submission"


@dataclass
class Result:
    """`scores` has None for a problem that awaits marking, and is empty if nothing was marked."""

    student: Student
    status: Status
    notes: list[str]
    scores: list[float | None] = field(default_factory=list)
    comments: dict[str, str] = field(default_factory=dict)
    penalty: float = 0
    late_note: str = ""
    origin: Origin | None = None

    @property
    def subtotal(self) -> float:
        return max(0, sum(score or 0 for score in self.scores) - self.penalty)

    @property
    def total(self) -> float | None:
        """None until the mark is final, so that an unfinished mark is never read as a low one."""
        return self.subtotal if self.status is Status.MARKED else None


def _resolve_score(problem: Problem, grade: StoredGrade, notes: list[str]) -> float | None:
    if not problem.points:
        return 0
    label = f"Problem {problem.number}"
    if grade.manual_score is not None and grade.manual_score > problem.points:
        notes.append(
            f"{label} was given {grade.manual_score:g} by hand, but is now out of "
            f"{problem.points:g}. Enter a new mark."
        )
        return None
    if grade.manual_score is not None and grade.needs_manual_grade:
        notes.append(
            f"{label} was given {grade.manual_score:g} by hand before the notebook or its points "
            "changed. Enter a mark again, or press Resolve, to confirm it."
        )
    score = grade.auto_score if grade.manual_score is None else grade.manual_score
    if grade.needs_manual_grade or score is None:
        return None
    if grade.extra_credit:
        notes.append(f"{label} includes {grade.extra_credit:g} of extra credit.")
    return score + (grade.extra_credit or 0)


class ResultReader:
    """Computes the results of one set. Penalties follow the current marks and policy."""

    def __init__(self, course: Course, gradebook: Gradebook, problem_set: ProblemSet) -> None:
        self._course, self._gradebook, self._problem_set = course, gradebook, problem_set
        self._plugin = LatePlugin(course)
        self._due = gradebook.get_due_date(problem_set.name)
        self._policy = LatePolicy.load(course, problem_set.name)
        self._holds = Holds.load(course, problem_set.name)

    def _read_marked_notebook(self, student_id: str) -> dict[str, Any] | None:
        path = self._course.get_notebook_path("autograded", self._problem_set.name, student_id)
        # nbgrader's own `autograde` leaves a partial notebook if it is killed.
        with suppress(FileNotFoundError, ValueError):
            notebook = json.loads(path.read_bytes())
            if "scores" in notebook["metadata"].get("hatmatrix", {}):
                return dict(notebook)
        return None

    def _has_current_points(self, notebook: dict[str, Any]) -> bool:
        gradings = [cell["metadata"].get("nbgrader", {}) for cell in notebook["cells"]]
        points = {grading.get("grade_id"): grading.get("points") for grading in gradings}
        return all(
            not problem.points or points.get(problem.graded_cell_id) == problem.points
            for problem in self._problem_set.problems
        )

    def read_result(self, student: Student) -> Result:
        result = self._read_marks(student)
        if held := self._holds.describe(student.id):
            result.status = Status.HELD
            result.notes = held + result.notes
        return result

    def _read_marks(self, student: Student) -> Result:
        course, problem_set, name = self._course, self._problem_set, self._problem_set.name
        notes = course.read_notes(name, student.id)
        notebook = self._read_marked_notebook(student.id)
        stored = self._gradebook.read_submission(name, student.id) if notebook else None
        if notebook is None or stored is None:
            is_submitted = course.get_notebook_path("submitted", name, student.id).exists()
            status = Status.NOT_MARKED if notes or is_submitted else Status.NO_SUBMISSION
            return Result(student, status, notes)
        if not self._has_current_points(notebook):
            notes.append("The points have changed. Run `mark` again.")
            return Result(student, Status.NOT_MARKED, notes)
        metadata = notebook["metadata"]["hatmatrix"]
        notes += metadata.get("notes", [])
        scores = [
            _resolve_score(problem, stored.grades[problem.graded_cell_id], notes)
            for problem in problem_set.problems
        ]
        status = Status.BY_HAND if None in scores else Status.MARKED
        origin = load_origins(course, name, student.id).get(metadata.get("digest", ""))
        result = Result(student, status, notes, scores, stored.comments, origin=origin)
        self._apply_penalty(result, stored)
        return result

    def get_due_date(self, student_id: str, stored: StoredSubmission | None) -> datetime | None:
        """Return the student's own due date, with any extension."""
        extension = self._policy.extensions.get(student_id)
        if extension and extension != WAIVED:
            return datetime.fromisoformat(extension)
        if self._due and stored and stored.extension:
            return self._due + stored.extension
        return self._due

    def _apply_penalty(self, result: Result, stored: StoredSubmission) -> None:
        student_id, origin = result.student.id, result.origin
        time = stored.timestamp
        if origin and origin.time:
            time = localize_time(self._course, datetime.fromisoformat(origin.time))
        flag = origin.is_late if origin else None
        due = self.get_due_date(student_id, stored)
        has_penalty = self._policy.percent or (
            self._policy.percent is None and self._plugin.is_enabled
        )
        penalty: float | None = 0
        if self._policy.extensions.get(student_id) != WAIVED:
            lateness = assess_lateness(time, flag, due, has_extension=due != self._due)
            result.late_note = lateness.note if lateness.is_late else ""
            if has_penalty and lateness.is_late is None:
                penalty = None
            elif lateness.is_late and self._policy.percent is None:
                penalty = self._plugin.compute_penalty(student_id, result.subtotal, lateness.delay)
            elif lateness.is_late:
                total_points = self._problem_set.total_points
                penalty = self._policy.compute_penalty(total_points, lateness.delay)
            result.notes += filter(None, [lateness.note])
            if has_penalty and due and origin and time is None and flag is None:
                result.notes.append("No submission time is known, so no late penalty applies.")
        if penalty is None:
            result.status = Status.TIME_NEEDED
            result.notes.append("Give the time with `received`, or use `extend --waive`.")
        result.penalty = min(max(penalty or 0, 0), result.subtotal)
        self._gradebook.save_lateness(
            stored, time if time and time.tzinfo else None, result.penalty
        )


def write_spreadsheet(path: Path, rows: Sequence[Sequence[str]]) -> None:
    write_file(path, "\N{BYTE ORDER MARK}" + format_csv(rows))  # Excel needs it to read UTF-8


def format_identity(student: Student) -> list[str]:
    return [escape_cell(text) for text in (student.id, student.name, student.email)]


def write_marks(course: Course, problem_set: ProblemSet, results: Sequence[Result]) -> Path:
    """nbgrader's own export quotes nothing, and counts a problem that awaits marking as 0."""
    problem_headers = [f"problem_{problem.number}" for problem in problem_set.problems]
    rows = [
        [
            *("id", "name", "email", "status", "total", "out_of", "so_far"),
            *(*problem_headers, "penalty", "notes"),
        ]
    ]
    for result in results:
        scores = result.scores or [None] * len(problem_set.problems)
        numbers = [result.total, problem_set.total_points, result.subtotal, *scores]
        rows.append(
            [
                *(*format_identity(result.student), result.status),
                *map(format_score, [*numbers, result.penalty or None]),
                escape_cell(" ".join(result.notes)),
            ]
        )
    path = course.root / "marks" / f"{problem_set.name}.csv"
    write_spreadsheet(path, rows)
    return path
