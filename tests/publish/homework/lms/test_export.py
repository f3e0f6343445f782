"""Upload tables that the round trips in commands/test_reporting.py do not cover."""

from publish.homework.lms.export import TABLE_BUILDERS, ExportColumn
from publish.homework.lms.roster import Student


def test_moodle_table_of_one_set_is_a_grading_worksheet_with_that_sets_numbers():
    student = Student("a@x.example", "", "Ana", "a@x.example", participant="71")
    column = ExportColumn("Set 2", "", 25, {student.id: "20"}, {student.id: "93"})
    assert TABLE_BUILDERS["moodle"]([student], [column]) == [
        ["Identifier", "Email address", "Full name", "Grade", "Last modified (grade)"],
        ["Participant 93", "a@x.example", "Ana", "20", "-"],
    ]


def test_canvas_table_puts_a_plain_id_where_canvas_looks_for_it():
    column = ExportColumn("Set 1", "", 25, {"401": "20", "bo": "0"}, {})
    table = TABLE_BUILDERS["canvas"]([Student("401", "", "=1+1"), Student("bo")], [column])
    assert table[2:] == [["'=1+1", "401", "", "", "", "20"], ["bo", "", "", "bo", "", "0"]]
