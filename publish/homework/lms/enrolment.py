"""The course's stored roster. A student who drops is kept, with their work, but not listed."""

from dataclasses import asdict, dataclass, replace

from publish.homework.course import Course, read_state, write_state
from publish.homework.lms.roster import GradeColumn, Roster, Student
from publish.homework.nbgrader_adapter.gradebook import open_gradebook


@dataclass(frozen=True)
class Enrolment:
    roster: Roster
    dropped: list[Student]

    @property
    def all_students(self) -> list[Student]:
        return [*self.roster.students, *self.dropped]


def load_enrolment(course: Course) -> Enrolment:
    """nbgrader's gradebook lists the students. Our file adds the fields that it has no room for."""
    state = read_state(course.roster_path)
    details_by_id = {fields["id"]: Student(**fields) for fields in state.get("students", [])}
    with open_gradebook(course) as gradebook:
        students = [
            replace(details_by_id.get(fields["id"], Student(fields["id"])), **fields)
            for fields in gradebook.read_students()
        ]
    dropped_ids = set(state.get("dropped", []))
    enrolled = [student for student in students if student.id not in dropped_ids]
    columns = [GradeColumn(**column) for column in state.get("columns", [])]
    return Enrolment(
        Roster(enrolled, state.get("lms", ""), columns),
        [student for student in students if student.id in dropped_ids],
    )


def save_roster(course: Course, roster: Roster, keep_others: bool = False) -> list[Student]:
    """Enrol `roster`, and return the students whom it drops. With `keep_others` it drops none."""
    previous = load_enrolment(course)
    listed_ids = {student.id for student in roster.students}
    unlisted = [student for student in previous.all_students if student.id not in listed_ids]
    already_dropped = set(previous.dropped)
    dropped = [student for student in unlisted if student in already_dropped or not keep_others]
    has_gradebook = bool(roster.columns) or roster.lms not in ("", previous.roster.lms)
    source = roster if has_gradebook else previous.roster
    state = {
        "lms": source.lms,
        "columns": [asdict(column) for column in source.columns],
        "students": [asdict(student) for student in (*roster.students, *unlisted)],
        "dropped": [student.id for student in dropped],
    }
    write_state(course.roster_path, state)
    with open_gradebook(course) as gradebook:
        gradebook.save_students(roster.students)
    return [student for student in dropped if student not in already_dropped]
