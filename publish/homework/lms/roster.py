"""Reading a class list, as a spreadsheet or an LMS exports it."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from hatmatrix._formatting import format_list
from hatmatrix.regression.design.table_reading import read_table
from publish.homework import HomeworkError

type Row = dict[str, str]

# The headers of each field, as `normalize_header` gives them, in order of preference.
_HEADERS_BY_FIELD = {
    "id": ("id",),
    "number": ("studentid", "studentnumber", "idnumber", "orgdefinedid", "sisuserid"),
    "username": ("username", "sisloginid", "loginid", "login", "netid", "userid"),
    "email": ("email", "emailaddress"),
    "participant": ("identifier",),
    "first_name": ("firstname", "givenname", "forename"),
    "last_name": (
        "lastname",
        "surname",
        "familyname",
        "name",
        "fullname",
        "student",
        "studentname",
    ),
    "section": ("section",),
}
_ID_FIELDS = ("id", "number", "username", "email", "participant")
_ID_PATTERN = re.compile(r"[^\W_]([\w.@'+-]{0,98}[^\W_])?")  # an id names a directory
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", flags=re.I)
_GRADE_COLUMN_BY_LMS = {
    "canvas": re.compile(r"(?P<title>.+) \(\d+\)"),
    "moodle": re.compile(r"(?:Assignment: )?(?P<title>.+) \(Real\)"),
    "blackboard": re.compile(
        r"(?P<title>.+?) ?(?:\[Total Pts: (?:up to )?(?P<points>[\d.]+)?[^\]]*\])? ?\|\d+"
    ),
    "brightspace": re.compile(
        r"(?P<title>.+) Points Grade(?: <Numeric MaxPoints:(?P<points>[\d.]+).*>)?"
    ),
}


@dataclass(frozen=True)
class Student:
    """A name that comes in one column is kept whole, as `last_name`.

    `number` is the institution's student number. `participant` is Moodle's number for the student
    in one assignment.
    """

    id: str
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    username: str = ""
    number: str = ""
    canvas_id: str = ""
    participant: str = ""
    section: str = ""

    @property
    def name(self) -> str:
        return " ".join(filter(None, [self.first_name, self.last_name]))

    @property
    def identifiers(self) -> set[str]:
        return {self.id, self.email, self.username, self.number, self.canvas_id} - {""}


@dataclass(frozen=True)
class GradeColumn:
    """An assignment in the LMS's gradebook, with the marks that it had when it was exported."""

    header: str
    title: str
    points: float | None = None
    value_by_student_id: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Roster:
    """`lms` is the system whose export this is, or ""."""

    students: list[Student]
    lms: str = ""
    columns: list[GradeColumn] = field(default_factory=list)


def normalize_text(text: str) -> str:
    """Return `text` as a file system that ignores case and Unicode normalization compares it."""
    return unicodedata.normalize("NFC", text).casefold()


def normalize_header(header: str) -> str:
    return re.sub(r"[\W_]", "", header).lower()


def read_rows(path: Path) -> list[Row]:
    """Read a table as text. A repeated header keeps its first column, unless it identifies."""
    try:
        table = read_table(path, as_text=True)
    except ValueError as error:
        # The reader's remedies name its own parameters, which a command line does not have.
        cause = re.split(r"(?<=\.) (?:Pass|If|Choose)\b", str(error))[0]
        raise HomeworkError(
            f"{path}: {cause} Save one table with a header row as CSV, and quote any name that "
            "has a comma."
        ) from None
    if table.empty:
        raise HomeworkError(f"{path} needs a header row, and then a row for each student.")
    identifying = {header for name in _ID_FIELDS for header in _HEADERS_BY_FIELD[name]}
    headers = [normalize_header(header) for header in table.columns]
    for header in identifying:
        if headers.count(header) > 1:
            raise HomeworkError(f"{path} has two columns called {header}. Remove one.")
    return list(table.loc[:, ~table.columns.duplicated()].to_dict("records"))


def _detect_lms(headers: Collection[str]) -> str:
    names = set(map(normalize_header, headers))
    if "id" in names and names & {"student", "lastname"} and "section" in names:
        return "canvas"
    if names & {"orgdefinedid", "endoflineindicator"}:
        return "brightspace"
    if "username" in names and (
        names & {"lastaccess", "availability"}
        or any(map(_GRADE_COLUMN_BY_LMS["blackboard"].fullmatch, headers))
    ):
        return "blackboard"
    if "identifier" in names or {"emailaddress", "firstname"} <= names:
        return "moodle"
    return ""


def extract_fields(row: Row) -> Row:
    """Return the student's fields in `row`, without the prefixes that an LMS adds."""
    value_by_header = {normalize_header(header): value for header, value in row.items()}
    fields = {
        name: next((value_by_header[header] for header in headers if header in value_by_header), "")
        for name, headers in _HEADERS_BY_FIELD.items()
    }
    for name in "number", "username":
        fields[name] = fields[name].removeprefix("#")  # Brightspace
    fields["participant"] = re.sub(r"^\D+(?=\d+$)", "", fields["participant"])  # "Participant 12"
    return fields


def _is_student(fields: Row, lms: str) -> bool:
    if lms == "canvas":
        name = f"{fields['first_name']} {fields['last_name']}".strip()
        is_test_student = name in ("Student, Test", "Test Student")
        is_settings_row = not fields["id"] and fields["last_name"] in ("", "Points Possible")
        return not is_settings_row and not (is_test_student and not fields["number"])
    return not fields["username"].endswith("_previewuser")  # Blackboard's


def _choose_id_field(path: Path, records: list[Row], known: Sequence[Student]) -> str:
    """Prefer the column that has the ids already in use, then the first that is complete."""
    present = [name for name in _ID_FIELDS if any(record[name] for record in records)]
    complete = [name for name in present if all(record[name] for record in records)]
    if "id" in present and "id" not in complete:
        return "id"  # so that the blank is reported
    known_ids = {normalize_text(student.id) for student in known}

    def count_known(name: str) -> int:
        return sum(normalize_text(record[name]) in known_ids for record in records)

    if not present:
        raise HomeworkError(
            f"{path} needs a column called id, Student ID, Username or Email, with values. "
            "Export the gradebook with its headers in English, or add such a column."
        )
    return max(complete or present, key=count_known)


def _validate_student(path: Path, student: Student, seen_ids: Collection[str]) -> None:
    if "\n" in student.id + student.name + student.email:
        raise HomeworkError(f"{path}: {student.name!r} has several lines. Is a quote left open?")
    if re.fullmatch(r"\d([.,]\d+)?E\+\d+", student.id, flags=re.I):
        raise HomeworkError(
            f"{path}: {student.id!r} cannot be an id, since a spreadsheet has rounded it. "
            "Export the roster again, and do not save it from the spreadsheet."
        )
    if not _ID_PATTERN.fullmatch(student.id) or _WINDOWS_DEVICE.fullmatch(student.id):
        raise HomeworkError(
            f"{path}: {student.id!r} cannot be an id for {student.name or 'a student'}. It names "
            "a directory, so use letters and digits, with . _ - + ' or @ between them."
        )
    if normalize_text(student.id) in seen_ids:
        raise HomeworkError(f"{path}: the id {student.id} is there twice.")


def _keep_known_ids(students: list[Student], known: Sequence[Student]) -> list[Student]:
    """Give each student the id that they had under another kind of export, with its details."""
    known_by_key = {
        (name, normalize_text(getattr(student, name))): student
        for student in known
        for name in ("id", "canvas_id", "number", "username", "email")
        if getattr(student, name)
    }
    listed_ids = {student.id for student in students}
    merged = []
    for student in students:
        previous = known_by_key.get(("id", normalize_text(student.id)))
        if previous and previous.id != student.id:
            raise HomeworkError(
                f"The id {student.id} was {previous.id} before. Spell it the same way."
            )
        for name in "canvas_id", "number", "username", "email":
            match = known_by_key.get((name, normalize_text(getattr(student, name))))
            if previous is None and match and match.id not in listed_ids:
                previous = match
                listed_ids.add(match.id)
        if previous:
            details = {name: value for name, value in vars(student).items() if value}
            if student.name:
                details |= {"first_name": student.first_name, "last_name": student.last_name}
            student = replace(previous, **details | {"id": previous.id})
        merged.append(student)
    return merged


def _parse_points(text: str | None) -> float | None:
    text = (text or "").replace(",", ".")
    return float(text) if re.fullmatch(r"\d+(\.\d+)?", text) else None


def _find_grade_columns(
    lms: str, rows: list[Row], row_by_student_id: dict[str, Row]
) -> list[GradeColumn]:
    points_row = next((row for row in rows if "Points Possible" in row.values()), {})
    columns = []
    for header in rows[0] if lms else ():
        if match := _GRADE_COLUMN_BY_LMS[lms].fullmatch(header):
            points = _parse_points(match.groupdict().get("points") or points_row.get(header))
            values = {key: row[header] for key, row in row_by_student_id.items() if row[header]}
            columns.append(GradeColumn(header, match["title"], points, values))
    return columns


def read_roster(path: Path, known: Sequence[Student] = ()) -> Roster:
    """Read the roster at `path`. Students who are already `known` keep their ids."""
    rows = read_rows(path)
    lms = _detect_lms(rows[0])
    student_rows = [row for row in rows if _is_student(extract_fields(row), lms)]
    if not student_rows:
        raise HomeworkError(f"{path} has the columns {format_list(rows[0])}, but no students.")
    records = [extract_fields(row) for row in student_rows]
    id_field = _choose_id_field(path, records, known)
    students = []
    seen_ids: set[str] = set()
    for record in records:
        canvas_id = record["id"] if lms == "canvas" else ""
        student = Student(**record | {"id": record[id_field], "canvas_id": canvas_id})
        _validate_student(path, student, seen_ids)
        seen_ids.add(normalize_text(student.id))
        students.append(student)
    students = _keep_known_ids(students, known)
    row_by_student_id = {
        student.id: row for student, row in zip(students, student_rows, strict=True)
    }
    return Roster(students, lms, _find_grade_columns(lms, rows, row_by_student_id))
