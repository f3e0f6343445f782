"""Users' text stays text in a spreadsheet."""

import csv

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from publish.homework.lms.spreadsheets import escape_cell, format_csv


@pytest.mark.parametrize("delimiter", ",;\t")
@given(st.text('a1 ,;\t\n"=+-@'))
@example("hw;=2+3;.ipynb")
def test_escape_cell_leaves_no_formula_under_any_delimiter(delimiter, text):
    lines = format_csv([["id", escape_cell(text)]]).splitlines()
    cells = [cell for row in csv.reader(lines, delimiter=delimiter) for cell in row]
    assert not [cell for cell in cells if cell.lstrip(' "\t').startswith(tuple("=+-@"))]


def test_escape_cell_keeps_ordinary_text():
    assert escape_cell("Lee-Kim, Jo; jo@uni.example") == "Lee-Kim, Jo; jo@uni.example"
