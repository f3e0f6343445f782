"""Drawing data, and delivering them to the student unchanged."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from publish.homework import HomeworkError
from publish.homework.course import Course
from publish.homework.datasets import (
    draw_sample_data,
    draw_student_data,
    load_dataset,
    save_dataset,
    serialize_table,
)
from publish.homework.notebooks import SETUP_CODE, format_data_cell, strip_dataset
from publish.homework.problem_sets import read_problem_sets
from tests.publish.homework.support import SECRET


def run_data_cell(dataset):
    namespace = {}
    exec(f"{SETUP_CODE}\n{format_data_cell(dataset)}", namespace)
    assert strip_dataset(format_data_cell(dataset)) == "# Your data\n\ndata.head()"
    return namespace["data"]


def test_data_depend_only_on_the_secret_and_the_student():
    first = read_problem_sets()[0]
    own = draw_student_data(first, "ana", SECRET)
    assert own == draw_student_data(first, "ana", SECRET)
    others = draw_student_data(first, "bo", SECRET), draw_student_data(first, "ana", SECRET + "!")
    assert len({dataset.csv_text for dataset in (own, *others, draw_sample_data(first))}) == 4
    with pytest.raises(HomeworkError, match="16 characters"):
        draw_student_data(first, "ana", "password")


@pytest.mark.parametrize(
    "column",
    [
        ["NA", "EU", "null"],
        ["02102", "10001", None],
        ["True", "False", "True"],
        ["", " a ", 'x\r\n"""\\'],
        [0.1 + 0.2, np.nan, 1e-300],
        [2**62 + 1, 2, 3],
        pd.array([1, None, 3], dtype="Int64"),
        pd.array([True, None, False], dtype="boolean"),
        np.array([0.1, 2, 3], dtype="float32"),
        pd.Categorical(["low", "high", None], ["low", "mid", "high"], ordered=True),
        pd.Categorical([3, 1, None]),
        pd.to_datetime(["2027-01-02", None, "2027-03-04"]),
        pd.date_range("2027-03-27", periods=3, tz="Europe/London"),
    ],
)
def test_handout_restores_each_value_and_dtype(tmp_path, column):
    table = pd.DataFrame({"a b": column})
    save_dataset(Course(tmp_path), "set", "ana", serialize_table(table))
    restored = run_data_cell(load_dataset(Course(tmp_path), "set", "ana"))
    pd.testing.assert_frame_equal(restored, table, check_exact=True)


@given(st.lists(st.text(' \t\r\n",\\N/A01.<é\u2028'), min_size=1, max_size=4))
def test_handout_restores_any_text(values):
    table = pd.DataFrame({"text": values})
    pd.testing.assert_frame_equal(run_data_cell(serialize_table(table)), table)


def test_serialize_table_keeps_a_named_index_and_refuses_what_would_change():
    table = pd.DataFrame({"year": [2020], "x": [1]})
    assert serialize_table(table.set_index("year")).csv_text == "year,x\n2020,1\n"
    with pytest.raises(HomeworkError, match="the column 'x' .object. would change"):
        serialize_table(pd.DataFrame({"x": [1, "1"]}))
