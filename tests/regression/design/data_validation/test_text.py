import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import hatmatrix as hm


def fit_coefficients(formula, data):
    return hm.ols(formula, data).coef.tolist()


def test_integers_mixed_with_strings_are_rejected(six_row_frame):
    with pytest.raises(ValueError, match="among its numbers it has 'none'"):
        hm.ols("y ~ x", six_row_frame.assign(x=[1, 2, 3, 4, 5, "none"]))


@pytest.mark.parametrize("duplicate", ["A", "a ", " a", "a\xa0"])
def test_levels_differing_by_case_or_whitespace_are_rejected(six_row_frame, duplicate):
    six_row_frame.loc[1, "g"] = duplicate
    for data in six_row_frame, six_row_frame.astype({"g": "category"}):
        with pytest.raises(ValueError, match="differ only by case or spaces"):
            hm.ols("y ~ g", data)


@pytest.mark.parametrize(
    ("duplicate", "may_differ"),
    [
        ("São  Paulo", False),
        (" São Paulo", False),
        ("São\u00a0Paulo", False),
        ("Sa\u0303o Paulo", False),
        ("são  paulo", True),
        ("São Paulo.", True),
        ("\uff33ão Paulo", True),
    ],
)
def test_duplicate_level_remedy_merges_the_levels(six_row_frame, duplicate, may_differ):
    data = six_row_frame.assign(g=["São Paulo", duplicate, "Leeds"] * 2)
    with pytest.raises(ValueError, match="differ only") as error:
        hm.ols("y ~ g", data)
    assert ("C(g)" in str(error.value)) == may_differ
    if may_differ:
        assert hm.ols("y ~ C(g)", data).k == 3
    remedy = re.search(r"Normalize the column with (.*?\))\.( |$)", str(error.value))[1]
    assert hm.ols("y ~ g", data.assign(g=eval("data.g" + remedy))).k == 2


def test_declared_categories_may_differ_by_case(six_row_frame):
    assert hm.ols("y ~ C(g)", six_row_frame.assign(g=["AA", "Aa", "aa"] * 2)).k == 3


@pytest.mark.parametrize(
    "style",
    ["%b %d %Y", "%B %d, %Y", "%d-%b-%y", "%d %B %Y", "%b-%y", "%d%b%Y", "%a, %d %b %Y %H:%M"],
)
def test_dates_with_month_names_are_rejected(six_row_frame, style):
    days = pd.date_range("2021-01-15", periods=3, freq="50D").repeat(2)
    with pytest.raises(ValueError, match="dates as text"):
        hm.ols("y ~ g", six_row_frame.assign(g=days.strftime(style)))


@pytest.mark.parametrize("levels", [["Jan", "Feb", "May"], ["Mark 1", "Mark 2", "Decile 3"]])
def test_strings_resembling_dates_are_categories(six_row_frame, levels):
    assert hm.ols("y ~ g", six_row_frame.assign(g=levels * 2)).k == 3


@pytest.mark.parametrize("values", [["2020-01", "2020-02", "2020-03"], ["AA", "Aa", "aa"]])
def test_suggested_categorical_term_is_a_valid_formula(six_row_frame, values):
    six_row_frame["flight date"] = values * 2
    with pytest.raises(ValueError, match="write C") as error:
        hm.ols("y ~ `flight date`", six_row_frame)
    term = re.search(r"write (C\(.*\))", str(error.value))[1]
    assert hm.ols(f"y ~ {term}", six_row_frame).k == 3


@pytest.mark.parametrize("dtype", [object, "string", "str"])
def test_numeric_strings_are_rejected_unless_declared_categorical(six_row_frame, dtype):
    with pytest.raises(ValueError, match=r"Column 'x'.*'\?' \(row 5\).*na_values"):
        hm.ols("y ~ x", six_row_frame.assign(x=pd.Series([*"12345?"], dtype=dtype)))
    codes = six_row_frame.assign(g=pd.Series([*"112255"], dtype=dtype))
    with pytest.raises(ValueError, match=r"to_numeric.*C\(g\)"):
        hm.ols("y ~ g", codes)
    assert (
        fit_coefficients("y ~ C(g)", codes)
        == fit_coefficients("y ~ g", six_row_frame.astype({"g": dtype}))
        == approx([2.5, 4, 9.5])
    )
    assert fit_coefficients("y ~ I(g == '5')", codes) == approx([4.5, 7.5])


@pytest.mark.parametrize("dtype", ["str", object, "category"])
@pytest.mark.parametrize("variant", ["Male", "male ", "MALE", "male\u200b", "ｍale"])
@pytest.mark.parametrize(
    "formula",
    [
        "y ~ I(sex == 'male')",
        "y ~ x:I('male' != sex)",
        "y ~ sex.isin(['male', 'other'])",
        "y ~ sex.eq('male')",
        "y ~ np.where(sex == 'male', x, 0)",
        "y ~ C(sex == 'male')",
        "I(sex == 'male') ~ x",
    ],
)
def test_comparison_that_misses_a_spelling_variant_is_rejected(
    six_row_frame, formula, variant, dtype
):
    six_row_frame["sex"] = pd.Series(["male", "female", variant] * 2, dtype=dtype)
    with pytest.raises(ValueError, match="distinguishes 'male'.*differ only"):
        hm.ols(formula, six_row_frame)


def test_comparison_rejects_a_spelling_variant_in_new_data(six_row_frame):
    fit = hm.ols("y ~ I(g == 'a')", six_row_frame)
    with pytest.raises(ValueError, match="distinguishes 'a' from the value 'A'"):
        fit.predict({"g": "A"})


@pytest.mark.parametrize(
    ("term", "pattern"),
    [
        ("I(g == 'b')", [0, 0, 1]),
        ("I(g.str.lower() == 'aa')", [1, 1, 0]),
        ("g.isin(['AA', 'Aa'])", [1, 1, 0]),
        ("g.str.count('A')", [2, 1, 0]),
        ("I(g.map({'AA': 2, 'Aa': 1, 'b': 0}))", [2, 1, 0]),
        ("I(g == 'AA'):x + C(g):z", [1, 0, 0]),
    ],
)
def test_comparison_that_accounts_for_variants_is_accepted(six_row_frame, term, pattern):
    fit = hm.ols(f"y ~ {term}", six_row_frame.assign(g=["AA", "Aa", "b"] * 2, x=1))
    assert fit.X.iloc[:, 1].tolist() == pattern * 2


@pytest.mark.parametrize("invisible", [*"\u200b\u200c\u200e\u2060\ufeff\u00ad\ufe0f\0"])
@pytest.mark.parametrize("term", ["g", "C(g)"])
def test_levels_differing_by_an_invisible_character_are_rejected(six_row_frame, term, invisible):
    with pytest.raises(ValueError, match="invisible characters"):
        hm.ols(f"y ~ {term}", six_row_frame.assign(g=["North", f"No{invisible}rth", "South"] * 2))


@pytest.mark.parametrize(
    "template",
    [
        *["{} years", "{}°C", "{} °F", "{}kg", "{} km/h", "{} m²", "{} m2", "{} mg/dL", "{}歳"],
        *["{} dollars per hour", "{} лет", "{}%", "{} per 1000", "{}/10", "{} ft 3 in", "{}h30"],
        *["₹{}", "₩{}", "USD {}.50", "{}.50 USD", "R$ {},00", "Rs. {}", "CHF {}", "{} zł", "${}k"],
        *["-${}", "US${}", "({} €)", "R {}.00", "about {}", "{}\u200b", "{}:30", "{} g", "{}g"],
    ],
)
@pytest.mark.parametrize("values", [range(8, 20), [9, 12, 16] * 4], ids=["distinct", "repeated"])
def test_numbers_with_units_are_rejected(twelve_row_frame, template, values):
    data = twelve_row_frame.assign(x=list(map(template.format, values)))
    with pytest.raises(ValueError, match=r"Column 'x'.*C\(x\)"):
        hm.ols("y ~ x", data)
    assert hm.ols("y ~ C(x)", data).k == len(set(values))


@pytest.mark.parametrize(
    "values",
    [
        ["1 year", "2 years", "3 years"],
        ["1 year", "2 years"],
        ["500 g", "1.5 kg", "2 lb"],
        ["6 months", "2 years", "3 years"],
        ["12 years", "9 years", "unknown"],
    ],
)
def test_mixed_units_are_rejected(twelve_row_frame, values):
    with pytest.raises(ValueError, match="with units"):
        hm.ols("y ~ x", twelve_row_frame.assign(x=np.resize(values, 12)))


@pytest.mark.parametrize("template", ["{} years", "₹{}", "USD {}", "{}°C"])
def test_unit_remedy_recovers_the_numbers(twelve_row_frame, template):
    data = twelve_row_frame.assign(x=twelve_row_frame.x.map(template.format))
    with pytest.raises(ValueError, match="Remove the unit") as error:
        hm.ols("y ~ x", data)
    remedy = re.search(r"pd\.to_numeric.*\)\)", str(error.value))[0]
    assert eval(remedy, {"pd": pd, "data": data}).tolist() == twelve_row_frame.x.tolist()


@pytest.mark.parametrize(
    "levels",
    [
        ["Plot 1", "Plot 2", "Plot 3"],
        ["Q1", "Q2", "Q3"],
        ["ID001", "ID002", "ID003"],
        ["LOT 1", "LOT 2", "LOT 3"],
        ["1A", "1B", "2A"],
        ["10a", "10b", "11a"],
        ["1st year", "2nd year", "4th year", "5th year"],
        ["18-24", "25-34", "35-44", "45+"],
        ["0-5 years", "6-10 years", "11-20 years"],
        ["$0-$10k", "$10k-$20k", "$20k-$50k"],
        ["under 18", "18 to 64", "65 and over"],
        ["1 - Poor", "2 - Fair", "3 - Good"],
        ["1. Poor", "2. Fair", "3. Good"],
        ["1 Poor", "2 Fair", "3 Good"],
        ["2020Q1", "2020Q2", "2021Q1"],
        ["2020 Q1", "2020 Q2", "2021 Q1"],
        ["2019 Fall", "2020 Spring", "2020 Fall"],
        ["2WD", "4WD", "AWD"],
        ["3M", "IBM", "7-Eleven"],
        ["placebo", "10 mg"],
    ],
    ids=" ".join,
)
def test_labels_that_contain_numbers_are_categories(twelve_row_frame, levels):
    assert hm.ols("y ~ x", twelve_row_frame.assign(x=np.resize(levels, 12))).k == len(levels)
