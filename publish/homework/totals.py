"""One gradebook across the sets, with weights and "best six of seven"."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from publish.homework import HomeworkError
from publish.homework.course import Course, read_state, write_state
from publish.homework.lms.roster import Student
from publish.homework.lms.spreadsheets import format_score
from publish.homework.nbgrader_adapter.gradebook import open_gradebook
from publish.homework.results import (
    Result,
    ResultReader,
    Status,
    format_identity,
    write_spreadsheet,
)
from publish.homework.submissions.holds import Holds


@dataclass
class Weighting:
    """A set that is not in `weights` has weight 1. With `best`, only that many sets count."""

    weights: dict[str, float] = field(default_factory=dict)
    best: int | None = None

    @classmethod
    def load(cls, course: Course) -> Self:
        return cls(**read_state(course.weights_path))

    def save(self, course: Course) -> None:
        write_state(course.weights_path, asdict(self))

    def get_weight(self, set_name: str) -> float:
        return self.weights.get(set_name, 1)

    def compute_average(self, percent_by_set: Mapping[str, float]) -> tuple[float, list[str]]:
        """Return the highest weighted average of `best` sets, and the names of those dropped.

        With unequal weights the lowest mark is not always the one to drop, so this maximizes the
        ratio by Dinkelbach's iteration.
        """
        average = -1.0
        dropped: list[str] = []
        while True:
            ranked = sorted(
                percent_by_set,
                key=lambda name: self.get_weight(name) * (average - percent_by_set[name]),
            )
            kept = ranked[: self.best]
            weighted_sum = sum(self.get_weight(name) * percent_by_set[name] for name in kept)
            candidate = weighted_sum / sum(map(self.get_weight, kept))
            if candidate <= average:
                return average, sorted(dropped)
            average, dropped = candidate, ranked[len(kept) :]


@dataclass(frozen=True)
class Total:
    """`percent_by_set` has None for a set with no final mark. `subtotal` is of the other sets."""

    student: Student
    percent_by_set: dict[str, float | None]
    subtotal: float | None
    dropped: list[str]

    @property
    def total(self) -> float | None:
        return None if None in self.percent_by_set.values() else self.subtotal


def _compute_percentages(
    course: Course, set_name: str, students: Sequence[Student]
) -> list[float | None]:
    """Work that is missing counts as 0 once the set is marked, if it can no longer turn up."""
    problem_set = course.load_problem_set(set_name)
    is_collected = bool(course.list_student_ids("submitted", set_name))
    has_unmatched_file = bool(Holds.load(course, set_name).describe(None))
    with open_gradebook(course) as gradebook:
        reader = ResultReader(course, gradebook, problem_set)

        def compute_percentage(result: Result) -> float | None:
            if result.total is not None:
                return 100 * result.total / problem_set.total_points
            due = reader.get_due_date(result.student.id, None)
            is_open = has_unmatched_file or (due is not None and due > datetime.now(UTC))
            is_missing = result.status is Status.NO_SUBMISSION and is_collected and not is_open
            return 0 if is_missing else None

        return [compute_percentage(reader.read_result(student)) for student in students]


def compute_totals(
    course: Course, students: Sequence[Student], weighting: Weighting
) -> list[Total]:
    """A set counts if it has handouts, and its weight and points are above 0."""
    names = [
        name
        for name in course.list_set_names()
        if course.has_handouts(name)
        and weighting.get_weight(name)
        and course.load_problem_set(name).total_points
    ]
    if not names:
        raise HomeworkError("No set has both handouts and a weight above 0.")
    columns = [_compute_percentages(course, name, students) for name in names]
    totals = []
    for student, *percentages in zip(students, *columns, strict=True):
        percent_by_set = dict(zip(names, percentages, strict=True))
        final = {name: percent for name, percent in percent_by_set.items() if percent is not None}
        subtotal, dropped = weighting.compute_average(final) if final else (None, [])
        totals.append(Total(student, percent_by_set, subtotal, dropped))
    return totals


def write_totals(course: Course, totals: Sequence[Total]) -> Path:
    names = list(totals[0].percent_by_set) if totals else []
    rows = [["id", "name", "email", "status", "total", "so_far", *names, "dropped"]]
    for total in totals:
        status = "unfinished" if total.total is None else "marked"
        numbers = map(format_score, [total.total, total.subtotal, *total.percent_by_set.values()])
        rows.append([*format_identity(total.student), status, *numbers, " ".join(total.dropped)])
    path = course.root / "gradebook.csv"  # not in marks/, where a set could have this name
    write_spreadsheet(path, rows)
    return path
