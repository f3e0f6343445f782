from itertools import product

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import hatmatrix as hm
from hatmatrix.regression.design import formula_parser


def test_caret_inside_i_is_a_power(six_row_frame):
    fit = hm.ols("y ~ x + I(x^2)", six_row_frame)
    assert fit.coef.to_dict() == approx(
        {"Intercept": 0.7, "x": 1.103571, "I(x ** 2)": 0.160714}, abs=1e-6
    )


def test_dot_expands_to_remaining_columns(six_row_frame):
    assert hm.ols("log(y) ~ . - g", six_row_frame).names == ["Intercept", "x", "z"]


@pytest.mark.parametrize(
    "name",
    [
        *["C", "I", "Q", "log", "np", "yield", "class", "in", "lambda", "None", "Intercept"],
        *["Sepal.Length", "2nd", "größe", "e3", "__0__", "levels", "contr"],
    ],
)
def test_column_name_may_be_a_keyword_or_function_name(six_row_frame, name):
    template = "{0} + np.log({0}):z + I({0}^2 * 1e3 / {0}.max())"
    renamed = six_row_frame.rename(columns={"x": name})
    if name in ("np", "contr"):  # np.max is NumPy's
        template = "{0} + np.log({0}):z + I({0}^2)"
    expected = hm.ols("y ~ " + template.format("x"), six_row_frame).coef.tolist()
    fit = hm.ols("y ~ " + template.format(name), renamed)
    assert fit.coef.tolist() == expected
    assert fit.predict(renamed).fit.tolist() == approx(fit.fitted.tolist())
    as_response = hm.ols(f"log({name}) ~ C(g, levels=['a', 'b', 'c'])", renamed)
    assert as_response.coef.tolist() == hm.ols("log(x) ~ g", six_row_frame).coef.tolist()
    assert hm.ols(f"y ~ C({name})", six_row_frame.rename(columns={"g": name})).k == 3


def test_column_named_intercept_is_distinct_from_the_intercept(six_row_frame):
    fit = hm.ols("y ~ Intercept", six_row_frame.rename(columns={"x": "Intercept"}))
    assert fit.names == ["Intercept", "`Intercept`"]
    for name in fit.names:
        assert fit.test(f"{name} = 0").pvalue == approx(fit.p[name])


@pytest.mark.parametrize("name", ["a b", "x^2", "a-b", "p~q", "it's", "1", "{0}", "1/0", "$x$"])
def test_backticked_name_is_not_evaluated(six_row_frame, name):
    renamed = six_row_frame.rename(columns={"x": name})
    fit = hm.ols(f"y ~ `{name}` + log(`{name}`)", renamed)
    assert fit.coef.tolist() == hm.ols("y ~ x + log(x)", six_row_frame).coef.tolist()
    assert fit.test(f"`{name}` = 0").pvalue == approx(fit.p.iloc[1])
    assert hm.ols("y ~ . - z - g", renamed).coef.tolist() == approx([-0.8, 2.228571])


def test_backticked_name_matches_integer_column_label(six_row_frame):
    assert hm.ols("y ~ `2020`", six_row_frame.rename(columns={"x": 2020})).names == [
        "Intercept",
        "2020",
    ]


@pytest.mark.parametrize("formula", ["Cost $ ~ x", "x ~ Cost $"])
def test_name_with_special_characters_error_suggests_backticks(six_row_frame, formula):
    with pytest.raises(ValueError, match="backticks"):
        hm.ols(formula, six_row_frame.assign(**{"Cost $": six_row_frame.y}))


def test_interaction_count_is_limited():
    data = pd.DataFrame(np.eye(40)).add_prefix("x")
    with pytest.raises(ValueError, match="too many interactions"):
        hm.ols("x0 ~ " + " * ".join(data.columns[1:]), data)


def test_high_order_interactions_below_the_limit_are_accepted():
    data = pd.DataFrame(list(product("lh", repeat=7)) * 2, columns=[*"abcdefg"])
    data["y"] = np.sin(np.arange(256))
    assert hm.ols("y ~ a*b*c*d*e*f*g", data).k == 128
    assert hm.ols("y ~ (a + b + c + d + e + f + g)^4", data).k == 99
    assert hm.ols("y ~ (a + b) * (a + c)", pd.concat([data, data], keys=[1, 2])).k == 7


@pytest.mark.parametrize(
    ("column", "spelling"),
    [
        *[(name, name) for name in ("शिक्षा", "รายได้", "கல்வி", "عُمْر", "temp°C")],
        ("\u00e9duc", "e\u0301duc"),
        ("e\u0301duc", "\u00e9duc"),
    ],
)
def test_name_with_combining_marks_needs_no_backticks(six_row_frame, column, spelling):
    template = "y ~ {0} + log({0}):z + I({0}^2 / {0}.max())"
    expected = hm.ols(template.format("x"), six_row_frame)
    fit = hm.ols(template.format(spelling), six_row_frame.rename(columns={"x": column}))
    assert fit.coef.tolist() == expected.coef.tolist()
    assert fit.test(f"{spelling} = 0").pvalue == approx(expected.p["x"])


def test_unknown_name_with_combining_marks_is_a_missing_column(six_row_frame):
    with pytest.raises(ValueError, match="no column 'शिक्षा'"):
        hm.ols("y ~ शिक्षा", six_row_frame)


@pytest.mark.parametrize(
    "rhs", [".", ". - x0", "0 + .", ". + .", "+".join(f"x{j}" for j in range(2500))], ids=len
)
@pytest.mark.parametrize("column_count", [2500, 10_000])
def test_too_many_terms_are_rejected_before_formulaic_parses(monkeypatch, rhs, column_count):
    monkeypatch.delattr(formula_parser, "Formula")
    data = pd.DataFrame(np.ones((3, column_count))).add_prefix("x").assign(y=1)
    with pytest.raises(ValueError, match="terms, but the limit is 2,000"):
        hm.ols(f"y ~ {rhs}", data)


@pytest.mark.parametrize(
    "term",
    [
        *[f"I({sign.join(['x'] * count)})" for sign in "+*^" for count in (600, 3000, 30_000)],
        f"I({'-' * 5000}x)",
        "abs(" * 400 + "x" + ")" * 400,
        "x + " * 60_000 + "x",
    ],
    ids=lambda term: f"{term[:5]}{len(term)}",
)
def test_oversized_expression_gets_a_short_value_error(six_row_frame, term):
    with pytest.raises(ValueError, match="too many|limit is") as error:
        hm.ols(f"y ~ {term}", six_row_frame)
    assert len(str(error.value)) < 500
