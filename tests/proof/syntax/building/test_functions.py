"""Calls of the built-in functions."""

import pytest

from hatmatrix.proof import NotationError
from tests.proof.syntax.helpers import GENERAL_MODEL


@pytest.mark.parametrize("source", ["abs(A)", "abs(A B)", r"\operatorname{abs}(A')"])
def test_abs_of_a_matrix_is_refused(source):
    with pytest.raises(NotationError, match="abs takes a scalar"):
        GENERAL_MODEL.parse(source)


@pytest.mark.parametrize(("source", "meaning"), [("|A|", "det(A)"), ("|a|", "abs(a)")])
def test_bars_are_a_determinant_or_an_absolute_value(source, meaning):
    assert GENERAL_MODEL.parse(source) == GENERAL_MODEL.parse(meaning)


@pytest.mark.parametrize("source", ["diag(n)", "diag(3)", "diag(x_i + y_j)"])
def test_diag_of_a_scalar_is_refused(source):
    with pytest.raises(NotationError, match="diag takes a column"):
        GENERAL_MODEL.parse(source)


@pytest.mark.parametrize(
    "statement",
    [
        *("sum_j diag(y_j) = n diag(y)", "sum tr(diag(y_j)) = 0", "sum_{j=2}^n diag(y_j) = 0"),
        "x_i diag(y_j) = x_i diag(y) for i != j",
    ],
)
def test_diag_of_a_bound_or_restricted_entry_is_refused(statement):
    with pytest.raises(NotationError, match="bound or restricted"):
        GENERAL_MODEL.check(statement)


@pytest.mark.parametrize(("source", "meaning"), [("x_i y", "x_i diag(y)"), ("y_j", "diag(y)")])
def test_diag_in_a_sum_takes_a_column_or_another_index(source, meaning):
    statement = f"sum_i x_i diag({source}) = sum_i x_i {meaning}"
    assert GENERAL_MODEL.check(statement).verdict == "proved"
