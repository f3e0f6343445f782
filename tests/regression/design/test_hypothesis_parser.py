import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import hatmatrix as hm


@pytest.fixture
def fit():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(30, 3)), columns=["y", "x", "z"])
    return hm.ols("y ~ x + z + I(x^2) + g + x:z", data.assign(g=["a", "b, 1", "c = 2"] * 10))


@pytest.mark.parametrize(
    ("hypothesis", "expected"),
    [
        ("+x = 1; z = 2", "x = 1, z = 2"),
        ("(1/2)x = (2)(z)", "0.5 x − 2 z = 0"),
        ("1 = x = z", "−x = -1, x − z = 0"),
        ("x = z = 1", "x = 1, z = 1"),
        ("; x = 1,\t", "x = 1"),
        ("x = 1e12, z = 1, x + z = 1000000000001", "x = 1e+12, z = 1"),
        ("x = 0.1, z = 0.2, x + z = 0.3", "x = 0.1, z = 0.2"),
    ],
)
def test_equivalent_hypothesis_syntaxes_are_normalized(six_row_frame, hypothesis, expected):
    assert hm.ols("y ~ x + z", six_row_frame).test(hypothesis).hypothesis == expected


def test_coefficient_index_accepts_equivalent_spellings():
    data = pd.DataFrame(np.random.default_rng(0).random((20, 7)), columns=[*"yabcd", "a b", "ab"])
    fit = hm.ols("y ~ a:b:c:d + I(a/2.0) + I(b > 0.5):c + `a b` + ab + I(a^2 + b^2)", data)
    for spelling, name in [
        ("d:b:a:c", "a:b:c:d"),
        ("I( a / 2. )", "I(a / 2.0)"),
        ("c:I(b>0.5)", "I(b > 0.5):c"),
        ("I(((a)^2) + (b^2))", "I(a ** 2 + b ** 2)"),
        ("a b", "a b"),
        ("ab", "ab"),
    ]:
        assert fit.test(f"{spelling} = 0").hypothesis == f"{name} = 0"
    with pytest.raises(ValueError, match="no coefficient"):
        fit.test("a  b = 0")


# Columns: Intercept, x, z, I(x ** 2), g[T.b, 1], g[T.c = 2], x:z
@pytest.mark.parametrize(
    ("hypothesis", "R", "r"),
    [
        ("x = z = 0", [[0, 1, 0, 0, 0, 0, 0], [0, 0, 1, 0, 0, 0, 0]], [0, 0]),
        (["x = 0", "z == 1"], [[0, 1, 0, 0, 0, 0, 0], [0, 0, 1, 0, 0, 0, 0]], [0, 1]),
        ("x = z = x:z", [[0, 1, -1, 0, 0, 0, 0], [0, 1, 0, 0, 0, 0, -1]], [0, 0]),
        ("x = -1", [0, 1, 0, 0, 0, 0, 0], -1),
        ("x = −1", [0, 1, 0, 0, 0, 0, 0], -1),
        ("x = 1e-3", [0, 1, 0, 0, 0, 0, 0], 0.001),
        ("1/2 = x", [0, 1, 0, 0, 0, 0, 0], 0.5),
        ("x:z = 0", [0, 0, 0, 0, 0, 0, 1], 0),
        ("z : x = 0", [0, 0, 0, 0, 0, 0, 1], 0),
        ("I(x**2) = 0", [0, 0, 0, 1, 0, 0, 0], 0),
        ("I(x^2) = 0", [0, 0, 0, 1, 0, 0, 0], 0),
        ("I((x)^2) = 0", [0, 0, 0, 1, 0, 0, 0], 0),
        ("x + 5z = 2", [0, 1, 5, 0, 0, 0, 0], 2),
        ("2(x - z)/4 + 1 = Intercept * 3", [-3, 0.5, -0.5, 0, 0, 0, 0], -1),
        ("g[T.b, 1] = g[T.c = 2]", [0, 0, 0, 0, 1, -1, 0], 0),
        ("g = 0", [[0, 0, 0, 0, 1, 0, 0], [0, 0, 0, 0, 0, 1, 0]], 0),
    ],
)
def test_parse_hypothesis_gives_expected_restriction_matrix(fit, hypothesis, R, r):
    R = np.atleast_2d(R)
    discrepancy = R @ fit.coef - r
    F = discrepancy @ np.linalg.solve(R @ fit.cov.to_numpy() @ R.T, discrepancy) / len(R)
    for result in (
        fit.test(hypothesis),
        fit.test(R=R, r=r),
        fit.test(fit.test(hypothesis).hypothesis),
    ):
        assert (result.statistic, result.df) == (approx(F), (len(R), 23))
        assert result.pvalue == approx(stats.f.sf(F, len(R), 23))


def test_newlines_separate_equations(six_row_frame):
    fit = hm.ols("y ~ x + z", six_row_frame)
    assert fit.test("\n x = 1\n z = 2,\n").hypothesis == "x = 1, z = 2"
    with pytest.raises(ValueError, match="contradictory"):
        fit.test("Intercept = 1.7e12, z = 0, z = 1")
