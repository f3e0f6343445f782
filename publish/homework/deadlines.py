"""Due dates, extensions and late penalties. A time that is not known is never guessed."""

import math
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Self

from publish.homework import HomeworkError
from publish.homework.course import Course, read_state, write_state
from publish.homework.lms.times import parse_time, parse_timezone

PERIODS = {"day": timedelta(days=1), "hour": timedelta(hours=1)}
WAIVED = "waived"


def localize_time(course: Course, time: datetime) -> datetime:
    """Give a naive `time` the LMS's time zone. It stays naive if the course has none."""
    if time.tzinfo is None and (name := read_state(course.lms_path).get("timezone")):
        return time.replace(tzinfo=parse_timezone(name))
    return time


def save_timezone(course: Course, name: str) -> None:
    parse_timezone(name)
    write_state(course.lms_path, read_state(course.lms_path) | {"timezone": name})


def parse_deadline(course: Course, text: str) -> datetime:
    time = localize_time(course, parse_time(text))
    if time.tzinfo is None:
        raise HomeworkError(
            f"{text!r} has no time zone. Add the one that your LMS shows, as in "
            "--timezone America/Chicago. The course keeps it."
        )
    return time.astimezone(UTC)


@dataclass
class LatePolicy:
    """`percent` of the set's marks is deducted once, or for each `period` that has begun.

    With no `percent`, nbgrader's plugin decides. `extensions` has an ISO time or WAIVED, by id.
    The due date itself is in nbgrader's gradebook.
    """

    percent: float | None = None
    period: str | None = None
    extensions: dict[str, str] = field(default_factory=dict)

    @classmethod
    def load(cls, course: Course, set_name: str) -> Self:
        return cls(**read_state(course.get_state_path("deadline", set_name)))

    def save(self, course: Course, set_name: str) -> None:
        write_state(course.get_state_path("deadline", set_name), asdict(self))

    def compute_penalty(self, total_points: float, delay: timedelta | None) -> float | None:
        """Return the penalty for late work, or None if it depends on an unknown `delay`."""
        penalty = total_points * (self.percent or 0) / 100
        if self.period is None or not penalty:
            return penalty
        return None if delay is None else penalty * math.ceil(delay / PERIODS[self.period])


@dataclass(frozen=True)
class Lateness:
    """`is_late` is None if it cannot be decided, and `delay` if its length is unknown."""

    is_late: bool | None
    delay: timedelta | None = None
    note: str = ""


def _format_delay(delay: timedelta) -> str:
    hours, minutes = divmod(math.ceil(delay.total_seconds() / 60), 60)
    amounts = {"d": hours // 24, "h": hours % 24, "min": minutes}
    return " ".join(f"{amount} {unit}" for unit, amount in amounts.items() if amount)


def assess_lateness(
    time: datetime | None, flag: bool | None, due: datetime | None, has_extension: bool
) -> Lateness:
    """Judge a submission by its `time`, or else by the LMS's `flag`. `due` has any extension."""
    if time and due and time.tzinfo is None:
        return Lateness(None, note="The LMS's time zone is unknown. Run `due` with --timezone.")
    if time and due:
        if due.second == 0:  # "23:59" lasts until midnight
            time = time.replace(second=0, microsecond=0)
        delay = time.astimezone(UTC) - due
        if delay <= timedelta(0):
            return Lateness(False)
        return Lateness(True, delay, f"Late by {_format_delay(delay)}.")
    if flag and has_extension:
        return Lateness(None, note="The LMS flags this as late, but the student has an extension.")
    if flag:
        return Lateness(True, note="The LMS flags this as late.")
    return Lateness(False)
