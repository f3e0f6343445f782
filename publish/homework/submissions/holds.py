"""Submissions that await the instructor's decision, and the decisions that were made."""

from dataclasses import asdict, dataclass
from typing import Self

from publish.homework.course import Course, read_state, write_state

IGNORED = ""


@dataclass(frozen=True)
class Hold:
    """`student_ids` may have sent the file, so none of them has a final mark."""

    reason: str
    student_ids: list[str]


@dataclass
class Holds:
    """`decisions` maps a file's path and digest to a student's id, or to IGNORED."""

    by_path: dict[str, Hold]
    decisions: dict[str, str]

    @classmethod
    def load(cls, course: Course, set_name: str) -> Self:
        state = read_state(course.get_state_path("held", set_name))
        by_path = {path: Hold(**fields) for path, fields in state.get("by_path", {}).items()}
        return cls(by_path, state.get("decisions", {}))

    def save(self, course: Course, set_name: str) -> None:
        write_state(course.get_state_path("held", set_name), asdict(self))

    def describe(self, student_id: str | None) -> list[str]:
        """Describe the holds on a student, or with None those that match no student."""
        return [
            f"{path} {hold.reason}"
            for path, hold in self.by_path.items()
            if (student_id in hold.student_ids if student_id else not hold.student_ids)
        ]
