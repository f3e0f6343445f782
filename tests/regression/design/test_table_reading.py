"""A file as people save it gives the original table, or an error that names a working option."""

import csv
import io
import re
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import hatmatrix as hm

DATA_SETS = ["savings_and_loan", "penguins", "penn_world_table", "engel"]
CSV_TEXT = (files("hatmatrix.data") / "savings_and_loan.csv").read_text(encoding="utf-8")
HEADER, BODY = CSV_TEXT.split("\n", 1)


@pytest.fixture
def read(tmp_path):
    def read_text(text, saved_as="utf-8", /, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(text.encode(saved_as))
        return hm.read_table(path, **options)

    return read_text


def to_csv(data, **options):
    return data.to_csv(index=False, lineterminator="\n", **options)


def to_german_csv(data):
    return to_csv(data, sep=";", decimal=",")


WRITERS = {
    "plain": to_csv,
    "bom": lambda data: "\ufeff" + to_csv(data),
    "crlf": lambda data: to_csv(data).replace("\n", "\r\n"),
    "cr": lambda data: to_csv(data).replace("\n", "\r"),
    "tabs": lambda data: to_csv(data, sep="\t"),
    "pipes": lambda data: to_csv(data, sep="|"),
    "semicolons": lambda data: to_csv(data, sep=";"),
    "decimal commas": to_german_csv,
    "quoted decimal commas": lambda data: to_csv(data, decimal=","),
    "all quoted": lambda data: to_csv(data, quoting=csv.QUOTE_ALL),
    "NA markers": lambda data: to_csv(data, na_rep="NA"),
    "sep line": lambda data: "sep=;\n" + to_german_csv(data),
    "padding": lambda data: to_csv(data, sep=";").replace(";", " ;  "),
    "blank lines": lambda data: to_csv(data).replace("\n", "\n\n"),
    "empty rows": lambda data: to_csv(data).replace("\n", "\n,\n", 3) + ",\n,\n",
    "trailing delimiters": lambda data: to_csv(data).replace("\n", ",\n"),
    "empty first column": lambda data: re.sub(r"(?m)^(?=.)", ",", to_csv(data)),
    "title": lambda data: "Table 1\n\n" + to_csv(data),
    "padded title": lambda data: '"Results, 2024",,,\n,,,\n' + to_csv(data),
    "title with commas": lambda data: "Results, by year, 2024\n" + to_german_csv(data),
    "comments": lambda data: "# Exported: 2022-07-04\n# Rows: all\n" + to_csv(data, sep="\t"),
    "footnotes": lambda data: to_csv(data) + "\nSource: annual reports\n* provisional\n",
}


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("name", DATA_SETS)
def test_read_table_restores_the_saved_frame(read, name, writer):
    expected = hm.load(name)
    assert_frame_equal(read(WRITERS[writer](expected)), expected, check_exact=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("name", ["García, Ana", "Zoë", "Hélène", "O’Brien", "20 €"])
def test_read_table_decodes_common_encodings(read, encoding, name):
    table = read(f"id;name\r\n007;{name}\r\n", encoding)
    assert table.to_dict("list") == {"id": ["007"], "name": [name]}


def test_encoding_option_decodes_other_code_pages(read):
    assert read("x;city\n1;Łódź\n", "cp1250", encoding="cp1250").city[0] == "Łódź"


@pytest.mark.parametrize(
    ("text", "options", "message", "remedy"),
    [
        (f"{HEADER}\n,$,-,%\n{BODY}", {}, r"skip_rows=\[2\]", {"skip_rows": [2]}),
        (f"when,size,size,result\n{CSV_TEXT}", {}, "header_row=2", {"header_row": 2}),
        (BODY, {}, "no header.*column_names", {"column_names": HEADER.split(",")}),
        (f"{CSV_TEXT}26,4,5,9400,0.3\n", {}, "Row 27.*more values", {"skip_rows": [27]}),
        (
            f"year,revenue,offices\n{BODY}",
            {},
            "Row 2.*header_row= and column_names",
            {"header_row": 1, "column_names": HEADER.split(",")},
        ),
        (CSV_TEXT, {"encoding": "utf-32"}, "Cannot decode.*encoding=", {"encoding": "utf-8"}),
    ],
    ids=["units", "two headers", "no header", "long row", "short header", "encoding"],
)
def test_ambiguous_layout_error_names_a_working_option(read, text, options, message, remedy):
    with pytest.raises(ValueError, match=message):
        read(text, **options)
    assert_frame_equal(read(text, **remedy), hm.load("savings_and_loan"))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "is empty"),
        (" \n,,\n", {}, "is empty"),
        ("x,y\n", {}, "no data"),
        ('x,y\n1,"a\n2,b\n', {}, "quotation mark"),
        ("x,y\n1,5,2,5\n2,5,3,5\n", {}, "contain the delimiter"),
        ("x,y\n1,2\n", {"decimal": ";"}, "decimal must be"),
        ("x,y\n1,2\n", {"sep": ",,"}, "one character"),
        ("x,y\n1,2\n", {"header_row": 0}, "header_row=0"),
        ("x,y\n1,2\n", {"as_text": ["z"]}, "as_text names the column 'z'"),
        ("x,y\n1,2\n", {"na_values": {"z": [1]}}, "na_values names the column 'z'"),
        ("1,2\n", {"column_names": [*"abc"]}, "3 names"),
        ("%PDF-1.7\n" + "\0\1\2\3" * 100, {}, "not a text file"),
    ],
)
def test_invalid_file_or_option_is_rejected(read, text, options, message):
    with pytest.raises(ValueError, match=message):
        read(text, **options)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x\n1.5\n2\n", {"x": [1.5, 2]}),
        ("Title\ncountry,2019,2020\nPeru,1,2\n", {"country": ["Peru"], "2019": [1], "2020": [2]}),
        ('"","x"\n"a",1\n"b",2\n', {"Unnamed: 0": ["a", "b"], "x": [1, 2]}),
        ("x,y,\n1,2,\n3,4,late\n", {"x": [1, 3], "y": [2, 4], "Unnamed: 2": [None, "late"]}),
        ("x,y\n1,2,\n3,4,\n", {"x": [1, 3], "y": [2, 4]}),
        ("x,y,z\n1,2,3\n4,5\n6,7,8\n", {"x": [1, 4, 6], "y": [2, 5, 7], "z": [3, None, 8]}),
        ("g,x\na,\nb,1\nc,\n", {"g": [*"abc"], "x": [None, 1, None]}),
        ('"body\nmass",note\n1,"a,\nb"\n2,c;d\n', {"body mass": [1, 2], "note": ["a,\nb", "c;d"]}),
        ("Rows,2\nx,y,z\n1,2,3\n4,5,6\n", {"x": [1, 4], "y": [2, 5], "z": [3, 6]}),
        ("Size,,Result\nx,y,z\n1,2,3\n", {"x": [1], "y": [2], "z": [3]}),
        ("x,tags\n1,a;\n2,c;d;\n3,e;\n", {"x": [1, 2, 3], "tags": ["a;", "c;d;", "e;"]}),
    ],
)
def test_read_table_locates_header_and_body(read, text, expected):
    assert_frame_equal(read(text), pd.DataFrame(expected))


def test_as_text_keeps_every_cell_as_a_string(read):
    text = 'Student,ID,Set 1\n    Points Possible,,25.00\n"Lee, Min",007,NA\nAna,8,\nBo,,\n,,\n'
    assert read(text, as_text=True).to_dict("list") == {
        "Student": ["Points Possible", "Lee, Min", "Ana", "Bo"],
        "ID": ["", "007", "8", ""],
        "Set 1": ["25.00", "NA", "", ""],
    }
    assert read("id,name\n", as_text=True).columns.tolist() == ["id", "name"]


@pytest.mark.parametrize("name", DATA_SETS)
def test_excel_sheet_with_a_title_is_read(tmp_path, name):
    expected, path = hm.load(name), tmp_path / "book.XLSX"
    with pd.ExcelWriter(path, engine="openpyxl") as writer:
        pd.DataFrame({"About": ["A note"]}).to_excel(writer, sheet_name="About", index=False)
        expected.to_excel(writer, sheet_name="Data", index=False, startrow=3, startcol=1)
        writer.sheets["Data"]["A1"] = "Table 1"
    assert_frame_equal(hm.read_table(path), expected, rtol=1e-15)


def test_excel_cells_keep_their_types(tmp_path):
    data = pd.DataFrame(
        {
            "zip": ["02102", "10001"],
            "x": [1.234, 2e17],
            "flag": [True, False],
            "day": pd.to_datetime(["2024-01-02", "2024-03-04"]),
        }
    )
    data.to_excel(tmp_path / "book.xlsx", index=False)
    expected = data.assign(day=["2024-01-02", "2024-03-04"])
    for decimal in None, ",":
        assert_frame_equal(hm.read_table(tmp_path / "book.xlsx", decimal=decimal), expected)


def test_workbook_with_several_tables_requires_sheet(tmp_path, six_row_frame):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as writer:
        six_row_frame.head(3).to_excel(writer, sheet_name="2019", index=False)
        six_row_frame.to_excel(writer, sheet_name="2020", index=False)
    with pytest.raises(ValueError, match="'2019', '2020'.*sheet="):
        hm.read_table(path)
    with pytest.raises(ValueError, match="sheet must be one of"):
        hm.read_table(path, sheet="2021")
    assert_frame_equal(hm.read_table(path, sheet="2020"), six_row_frame)
    path.write_text("x,y\n1,2\n")
    with pytest.raises(ValueError, match="not an Excel workbook"):
        hm.read_table(path)


def test_stata_labels_become_categories_only_if_every_value_has_one(tmp_path):
    data = pd.DataFrame({"sex": [1, 2, 1], "age": [30, 99, 41], "zip": ["02102", "", "NA"]})
    labels = {"sex": {1: "male", 2: "female"}, "age": {99: "refused"}}
    data.to_stata(tmp_path / "survey.dta", write_index=False, value_labels=labels)
    table = hm.read_table(tmp_path / "survey.dta", na_values={"age": [99]})
    assert table.sex.tolist() == ["male", "female", "male"]
    np.testing.assert_array_equal(table.age, [30, np.nan, 41])
    assert table.zip.dropna().tolist() == ["02102", "NA"]
    assert hm.read_table(tmp_path / "survey.dta", as_text=True).zip.tolist() == ["02102", "", "NA"]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    rows=st.lists(
        st.tuples(
            st.integers(-999, 10**6),
            st.from_regex(r"""[a-c][a-c ,;'"\n]{0,8}[a-c]""", fullmatch=True),
            st.integers(0, 10**6).map(lambda cents: cents / 100),
        ),
        min_size=8,
        max_size=30,
    ),
    dialect=st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ",")]),
    title=st.sampled_from(["", "Title\n", "Title\n\n"]),
)
def test_read_table_round_trips_generated_tables(tmp_path_factory, rows, dialect, title):
    expected, buffer = pd.DataFrame(rows, columns=["n", "note", "x"]), io.StringIO()
    expected.to_csv(buffer, index=False, sep=dialect[0], decimal=dialect[1], lineterminator="\n")
    path = tmp_path_factory.getbasetemp() / "generated.csv"
    path.write_text(title + buffer.getvalue())
    assert_frame_equal(hm.read_table(path), expected)
