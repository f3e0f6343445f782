"""Where and when each version of a student's work was submitted."""

from dataclasses import asdict, dataclass
from datetime import datetime

from publish.homework.course import Course, read_state, write_state


@dataclass(frozen=True)
class Origin:
    """`path` is within the download. The other fields are None where the LMS does not say.

    `time` is ISO text, in the LMS's time zone unless it has an offset. `sequence` and
    `archive_time` only put two submissions in order, and never decide whether one is late.
    """

    path: str = ""
    time: str | None = None
    is_late: bool | None = None
    sequence: int | None = None
    archive_time: str | None = None

    @property
    def entry(self) -> str:
        return self.path.partition("/")[0]

    def is_older_than(self, other: Origin) -> bool | None:
        """Return None if nothing puts the two in order."""
        if self.time and other.time:
            times = [datetime.fromisoformat(origin.time or "") for origin in (self, other)]
            if (times[0].tzinfo is None) == (times[1].tzinfo is None) and times[0] != times[1]:
                return times[0] < times[1]
        if self.sequence and other.sequence and self.sequence != other.sequence:
            return self.sequence < other.sequence
        if self.archive_time and other.archive_time and self.archive_time != other.archive_time:
            return self.archive_time < other.archive_time
        return None


def load_origins(course: Course, set_name: str, student_id: str) -> dict[str, Origin]:
    """Return the origins by the digest of the work."""
    state = read_state(course.get_origins_path(set_name, student_id))
    return {digest: Origin(**fields) for digest, fields in state.items()}


def save_origin(
    course: Course, set_name: str, student_id: str, digest: str, origin: Origin
) -> None:
    path = course.get_origins_path(set_name, student_id)
    write_state(path, read_state(path) | {digest: asdict(origin)})
