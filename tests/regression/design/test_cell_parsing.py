"""The types that `read_table` gives to cells."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_series_equal

import hatmatrix as hm


@pytest.fixture
def read_columns(tmp_path):
    def read(columns, sep=";", **options):
        pd.DataFrame(columns).to_csv(tmp_path / "table.csv", sep=sep, index=False)
        return hm.read_table(tmp_path / "table.csv", **options)

    return read


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", "-2", ",25"], [1.5, -2, 0.25]),
        (["1.234,5", "12", "1.000.000"], [1234.5, 12, 1e6]),
        (["1,234.5", "12", "1,000"], [1234.5, 12, 1000]),
        (["1 234,5", "2\u00a0000", "3\u202f000"], [1234.5, 2000, 3000]),
        (["1'234.5", "−2", "+3e2"], [1234.5, -2, 300]),
        (["12,34,567", "1,000", "5"], [1234567, 1000, 5]),
        (["0,125", "1,250", "0"], [0.125, 1.25, 0]),
        (["1", "NA", "#DIV/0!"], [1, np.nan, np.nan]),
        (["", "", ""], [np.nan] * 3),
        (["1.5", "inf", "."], [1.5, np.inf, np.nan]),
        (["TRUE", "FALSE", "true"], [True, False, True]),
        (["None", "Some", "#N/A"], ["None", "Some", None]),
    ],
)
def test_cells_are_converted(read_columns, cells, expected):
    table = read_columns({"n": [1, 2, 3], "x": cells})
    assert_series_equal(table.x, pd.Series(expected, name="x"))


@pytest.mark.parametrize(
    "cells",
    [
        ["02102", "10001", "94110"],
        ["1234567890123456789", "1234567890123456788", "1"],
        ["01/02/2024", "03/04/2024", "05/06/2024"],
        ["1.2.3", "1.2.4", "2.0.0"],
        ["5", "-", "7"],
        ["12%", "$3", "4 kg"],
        ["1,5", "about 2", "3"],
        ["1\n2", "3", "4"],
    ],
)
def test_codes_and_unparsed_values_stay_text(read_columns, cells):
    assert read_columns({"n": [1, 2, 3], "x": cells}).x.tolist() == cells


@pytest.mark.parametrize(
    ("cells", "sep", "with_point", "with_comma"),
    [
        (["1.234", "950"], ";", [1.234, 950], [1234, 950]),
        (["1.234", "7.500"], "\t", [1.234, 7.5], [1234, 7500]),
        (["1,234", "950"], ",", [1234, 950], [1.234, 950]),
    ],
)
def test_ambiguous_separator_requires_evidence_or_decimal(
    read_columns, cells, sep, with_point, with_comma
):
    with pytest.raises(ValueError, match=rf"'{cells[0]}' \(column 'x', row 2\).*decimal="):
        read_columns({"n": [1, 2], "x": cells}, sep)
    for mark, expected in (".", with_point), (",", with_comma):
        assert read_columns({"n": [1, 2], "x": cells}, sep, decimal=mark).x.tolist() == expected
        assert read_columns({"n": [f"0{mark}5", "1"], "x": cells}, sep).x.tolist() == expected


def test_point_is_the_decimal_mark_in_a_comma_separated_file(read_columns):
    assert read_columns({"n": [1, 2], "x": ["1.234", "950"]}, ",").x.tolist() == [1.234, 950]
    assert read_columns({"n": [1.5, 2], "x": ["1,2", "3"]}, ",").x.tolist() == ["1,2", "3"]


def test_conflicting_decimal_marks_are_rejected(read_columns):
    columns = {"section": ["2.10", "3.1"], "x": ["1,5", "2"]}
    with pytest.raises(ValueError, match="both '2.10'.*'1,5'.*decimal="):
        read_columns(columns)
    assert read_columns(columns, decimal=",").to_dict("list") == columns | {"x": [1.5, 2]}


@pytest.mark.parametrize(
    ("name", "levels"), [("region", ["Asia", "NA"]), ("g", ["EU", "NA"]), ("g", ["APAC", "NA"])]
)
def test_na_as_a_region_is_kept_and_fitted(read_columns, name, levels):
    table = read_columns({"y": ["1", "2", "4", "", "3", "7"], name: levels * 3})
    assert table[name].tolist() == levels * 3
    assert hm.ols(f"y ~ {name}", table).coef.tolist() == pytest.approx([8 / 3, 4.5 - 8 / 3])
    columns = {"y": ["1", "NA"], name: levels}
    with pytest.raises(ValueError, match=rf"as_text=\['{name}'\].*na_values=\['NA'\]"):
        read_columns(columns)
    assert read_columns(columns, as_text=[name])[name].tolist() == levels
    assert read_columns(columns, na_values=["NA"])[name].isna().tolist() == [False, True]


def test_na_among_other_text_is_kept_but_not_fitted_silently(read_columns):
    columns = {"y": [1, 2, 4, 3, 7, 5], "sex": ["male", "female", "NA"] * 2}
    with pytest.raises(ValueError, match=r"'sex' contains 'NA'.*na_values=\['NA'\].*C\(sex\)"):
        hm.ols("y ~ sex", read_columns(columns))
    assert hm.ols("y ~ C(sex)", read_columns(columns)).n == 6
    assert hm.ols("y ~ sex", read_columns(columns, na_values=["NA"])).n == 4


def test_na_values_apply_to_all_or_to_named_columns(read_columns):
    columns = {"x": ["-999", "1.5", "-999.0"], "z": [-999, 2, 3]}
    assert read_columns(columns, na_values=[-999]).isna().sum().tolist() == [2, 1]
    assert read_columns(columns, na_values={"x": "-999"}).isna().sum().tolist() == [2, 0]


def test_long_integer_among_decimals_is_a_number(read_columns):
    table = read_columns({"n": [1, 2], "x": ["1234567890123456789", "–0.5"]})
    assert table.x.tolist() == [1.234567890123456789e18, -0.5]
