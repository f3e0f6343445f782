"""CSV variants read by pandas give the expected fit, or an error with a working remedy."""

import io
import re
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import hatmatrix as hm

CSV_TEXT = (files("hatmatrix.data") / "savings_and_loan.csv").read_text(encoding="utf-8")
HEADER, BODY = CSV_TEXT.split("\n", 1)
DECIMAL_COMMA_TEXT = CSV_TEXT.replace(",", ";").replace(".", ",")
FORMULA = "profit_margin ~ revenue + offices"
EXPECTED_COEFFICIENTS = approx([1.564496771, 0.237197475, -0.000249079], abs=5e-10)


def fit_csv(text, encoding="utf-8", /, **options):
    data = pd.read_csv(io.BytesIO(text.encode(encoding)), **options)
    return hm.ols(FORMULA, data)


def format_offices(style):
    return re.sub(r",(\d)(\d{3}),", f",{style},", CSV_TEXT)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CSV_TEXT,
        CSV_TEXT.replace("\n", "\r\n"),
        CSV_TEXT.replace("\n", "\n\n"),
        CSV_TEXT + ",,,\n,,,\n",
        CSV_TEXT.replace("\n", ",\n"),
        CSV_TEXT + "Source: annual reports,,,\n",
        HEADER + "\n" + BODY.replace(",", " , "),
    ],
    ids=["bom", "crlf", "blank lines", "empty rows", "empty column", "footnote", "padded values"],
)
def test_harmless_csv_variants_give_the_expected_fit(text):
    assert fit_csv(text).coef.tolist() == EXPECTED_COEFFICIENTS


@pytest.mark.parametrize(
    ("text", "pandas_options", "message", "remedy"),
    [
        (CSV_TEXT.replace(",", ";"), {}, "delimiter.*read_table", {}),
        (CSV_TEXT.replace(",", "\t"), {}, "delimiter.*read_table", {}),
        (CSV_TEXT.replace(",", " "), {}, "sep=' '", {"sep": " "}),
        (CSV_TEXT.replace(",", ", "), {}, "' profit_margin' has spaces.*read_table", {}),
        (DECIMAL_COMMA_TEXT, {}, "delimiter.*read_table", {}),
        (DECIMAL_COMMA_TEXT, {"sep": ";"}, "'0,75'.*read_table", {}),
        ("\ufeff" + DECIMAL_COMMA_TEXT, {}, "delimiter.*read_table", {}),
        (format_offices(r'"\1,\2"'), {}, "'offices'.*'7,298'.*read_table", {}),
        (format_offices(r"\1 \2"), {}, "'offices'.*'7 298'.*read_table", {}),
        ("Savings and loan\n" + CSV_TEXT, {}, "title.*read_table", {}),
        ("Savings and loan,,,\n,,,\n" + CSV_TEXT, {}, "title.*read_table", {}),
        (BODY, {}, "no header.*column_names", {"column_names": HEADER.split(",")}),
        (HEADER + "\n" + BODY.replace("\n", ",\n"), {}, "shifted.*read_table", {}),
        (
            CSV_TEXT + "26,-,9400,0.3\n",
            {},
            r"'-' \(row 25\).*na_values=\['-'\]",
            {"na_values": "-"},
        ),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_misparsed_frame_error_names_a_working_remedy(
    tmp_path, text, pandas_options, message, remedy
):
    with pytest.raises(ValueError, match=message):
        fit_csv(text, **pandas_options)
    (tmp_path / "table.csv").write_text(text)
    data = hm.read_table(tmp_path / "table.csv", **remedy)
    assert hm.ols(FORMULA, data).coef.tolist() == EXPECTED_COEFFICIENTS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER.upper() + "\n" + BODY, "spelled 'PROFIT_MARGIN'"),
        (CSV_TEXT.replace("profit_margin", "Profit Margin"), "spelled 'Profit Margin'"),
        (HEADER + "\n" + BODY.replace(".", ","), "more commas than its header"),
        (HEADER + "\n" + BODY.replace("\n", "%\n"), "'profit_margin'.*percent signs.*'0.75%'"),
        (format_offices(r"$\1\2"), "'offices'.*currency"),
        (format_offices(r"\1\2 pcs"), "'offices'.*units"),
        (format_offices(r"−\1\2"), "'offices'.*'−7298'"),
        (format_offices(""), "missing value in 'offices'"),
        (CSV_TEXT + CSV_TEXT, r"has 'offices' \(row 25\)"),
    ],
    ids=lambda value: value[-24:],
)
def test_misparsed_frame_error_names_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        fit_csv(text)


def test_misdecoded_byte_order_mark_is_diagnosed():
    data = pd.read_csv(io.StringIO("ï»¿" + CSV_TEXT))
    with pytest.raises(ValueError, match="byte-order mark.*read_table"):
        hm.ols("revenue ~ year", data)


def test_small_valid_frames_are_accepted(six_row_frame):
    assert hm.ols("y ~ x", {"x": [1, 2, 3], "y": [2, 5, 7]}).n == 3
    assert hm.ols("y ~ g", six_row_frame.assign(g=["mean", "kind"] * 3)).n == 6
    assert hm.ols("y ~ g", six_row_frame.assign(g=["1st", "2nd", "3rd"] * 2)).k == 3
    assert hm.ols("y ~ x", pd.concat({"early": six_row_frame, "late": six_row_frame})).n == 12


def test_incomplete_units_row_is_diagnosed():
    data = pd.read_csv(io.StringIO(f"{HEADER}\n,dollars,,\n{BODY}"))
    with pytest.raises(ValueError, match="row of units.*errors='coerce'"):
        hm.ols("profit_margin ~ revenue + offices", data)
    data["revenue"] = pd.to_numeric(data["revenue"], errors="coerce")
    assert hm.ols("profit_margin ~ revenue + offices", data).coef.tolist() == EXPECTED_COEFFICIENTS


def test_valid_frames_resembling_misparsed_ones_are_accepted(six_row_frame):
    def count_fitted_rows(data, formula="y ~ x"):
        return hm.ols(formula, data).n

    assert count_fitted_rows(six_row_frame.assign(note=np.nan)) == 6
    assert count_fitted_rows(six_row_frame.assign(**{"Unnamed: 4": np.nan})[::-1]) == 6
    assert count_fitted_rows(six_row_frame.assign(note=np.nan).set_index("g")) == 6
    assert count_fitted_rows(six_row_frame.set_index(["z", "g"])) == 6
    assert count_fitted_rows(pd.concat([six_row_frame, six_row_frame], keys=[2020, 2021])) == 12
    assert count_fitted_rows(six_row_frame.assign(g=[*"aabb", "Total", "Total"])) == 6
    assert count_fitted_rows(six_row_frame.assign(g=["Total", *"abbcc"])) == 6
    assert count_fitted_rows(six_row_frame.assign(g=[*"aabbc", "Total Energies"])) == 6
    assert count_fitted_rows(six_row_frame.assign(g=["3G", "4G", "5G"] * 2), "y ~ g") == 6
    assert count_fitted_rows({"y": range(10), "g": [f"Plot {i}" for i in range(10)]}, "y ~ g") == 10
    assert (
        count_fitted_rows(
            six_row_frame.assign(g=["1", "2", "none", "few", "many", "many"]), "y ~ g"
        )
        == 6
    )
