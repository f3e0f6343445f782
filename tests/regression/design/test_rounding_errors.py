import pytest

from hatmatrix.regression.design import rounding_errors


@pytest.mark.parametrize(
    ("factor", "count"),
    [("x ** 1", 1), ("x ** 2.0", 2), ("x ** 50", 50), ("(x * z) ** 25", 50), ("-x * z", 2)],
)
def test_get_multiplicands_expands_integer_powers(factor, count):
    assert len(rounding_errors.get_multiplicands(factor)) == count
    assert set(rounding_errors.get_multiplicands(factor)) <= {"x", "z"}


@pytest.mark.parametrize(
    "factor", ["x ** 2.5", "x ** 0", "x ** 51", "(x * z) ** 26", "poly(x, 3)", "log(x * z)"]
)
def test_get_multiplicands_leaves_other_factors_unexpanded(factor):
    assert rounding_errors.get_multiplicands(factor, 2) == (factor,)
