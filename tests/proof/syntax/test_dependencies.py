"""An equation between entries ties the whole symbols, as an equation between columns does."""

import pytest

from hatmatrix.proof import Model, NotationError

BASE = Model("t: scalar", "x, z: n x 1", "A, B: n x n")


@pytest.mark.parametrize(
    ("given", "statement"),
    [
        ("x_i = t", "diff(x, t) = 0"),
        ("x_i/z_i = t", "diff(x'x, t) = 0"),
        ("A_ij = t B_ij", "diff(tr(A), t) = 0"),
    ],
)
def test_derivative_of_a_symbol_with_tied_entries_is_undecided(given, statement):
    assert BASE.given(given).check(statement).verdict == "undecided"


@pytest.mark.parametrize("given", ["B = t I", "B_ij = t"])
def test_derivative_of_a_function_of_a_tied_symbol_is_undecided(given):
    model = BASE.given("A is a function of B", given)
    assert model.check("diff(tr(A), t) = 0").verdict == "undecided"


def test_function_body_cannot_use_a_function_of_its_parameter():
    with pytest.raises(NotationError, match="ties A to B"):
        BASE.given("A is a function of B", "f(B) := tr(A)")
