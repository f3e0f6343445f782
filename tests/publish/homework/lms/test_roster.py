"""Reading rosters as spreadsheets and each LMS save them."""

import pandas as pd
import pytest

from publish.homework import HomeworkError
from publish.homework.lms.roster import Student, read_roster


@pytest.fixture
def read(tmp_path):
    def read(content, known=()):
        path = tmp_path / "roster.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_roster(path, known)

    return read


@pytest.mark.parametrize(
    "content",
    [
        'id,name\n007,"Núñez, Ana"\n',
        '\ufeffStudent ID, Full name\r\n\r\n 007 , "Núñez, Ana"\r\n,\r\n',
        "Name;ID;Tutor\nNúñez, Ana;007;Lee\n",
        "id\tname\r007\tNu\u0301n\u0303ez, Ana",
        "id;name\r\n007;Núñez, Ana\r\n".encode("cp1252"),
        "sep=;\r\nid;name\r\n007;Núñez, Ana\r\n",
        '"Username"\t"Last Name"\n"007"\t"Núñez, Ana"\n'.encode("utf-16"),
        'STAT 301,,\n,,\nid,name,email\n007,"Núñez, Ana",\n',
    ],
)
def test_read_roster_accepts_spreadsheet_formats(read, content):
    assert [(student.id, student.name) for student in read(content).students] == [
        ("007", "Núñez, Ana")
    ]


def test_read_roster_accepts_an_excel_workbook(tmp_path):
    pd.DataFrame({"Student ID": [40101, "007"], "Name": ["NA", "Bo"]}).to_excel(
        tmp_path / "class.xlsx", index=False
    )
    students = read_roster(tmp_path / "class.xlsx").students
    assert [(student.id, student.name) for student in students] == [("40101", "NA"), ("007", "Bo")]


@pytest.mark.parametrize(
    ("content", "lms", "expected"),
    [
        (
            "LastName,FirstName,ID,SIS User ID,SIS Login ID,Section,Set 1 (8)\n"
            "    Points Possible,,,,,,25\nRuiz,Ana,401,007,aruiz,S1,\nStudent,Test,499,,3fa9,S1,\n",
            "canvas",
            Student("401", "Ana", "Ruiz", "", "aruiz", "007", "401", section="S1"),
        ),
        (
            '"First name","Last name","Email address",Groups\nAna,Ruiz,a+b@uni.example,\n',
            "moodle",
            Student("a+b@uni.example", "Ana", "Ruiz", "a+b@uni.example"),
        ),
        (
            'Identifier,Status,Grade\n"Participant 71","No submission",\n',
            "moodle",
            Student("71", participant="71"),
        ),
        (
            '"Last Name","First Name","Username","Student ID","Last Access"\n'
            "Ruiz,Ana,aruiz,,x\nKim,Jo,jkim_previewuser,,x\n",
            "blackboard",
            Student("aruiz", "Ana", "Ruiz", username="aruiz"),
        ),
        (
            "OrgDefinedId,Username,End-of-Line Indicator\n#007,#aruiz,#\n",
            "brightspace",
            Student("007", username="aruiz", number="007"),
        ),
    ],
)
def test_read_roster_recognizes_each_lms(read, content, lms, expected):
    roster = read(content)
    assert (roster.lms, roster.students) == (lms, [expected])


def test_read_roster_keeps_known_ids_when_the_export_changes(read):
    known = read("Email,ID number\na@x.example,7\nb@x.example,\n").students
    students = read("Email,ID number\na@x.example,7\nb@x.example,8\n", known).students
    assert [student.id for student in students] == ["a@x.example", "b@x.example"]
    known = [Student("7", email="a@x.example")]
    assert (
        read("Identifier,Email address\nParticipant 3,A@x.example\n", known).students[0].id == "7"
    )
    with pytest.raises(HomeworkError, match="The id ANA was ana before"):
        read("id\nANA\n", [Student("ana")])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("id,name\n", "a row for each student"),
        ("name\nAna\n", "needs a column called id"),
        ("id,name\na,Ana\nA,Abe\n", "the id A is there twice"),
        ("id,ID\na,b\n", "two columns called id"),
        ("id,name\n../up,Ana\n", "cannot be an id"),
        ("id,name\ncon,Ana\n", "cannot be an id"),
        ("id,name\n1.2E+08,Ana\n", "spreadsheet has rounded it"),
        ("id,name\nb,Bo\n,Ana\n", "cannot be an id"),
        ("id,name\na,Lee, Ana\n", "[Qq]uote any name"),
        ('id,name\na,"Ana\nb,Bo\n', "quotation mark that is not closed"),
    ],
)
def test_read_roster_refuses_ambiguous_input(read, content, message):
    with pytest.raises(HomeworkError, match=message):
        read(content)
