"""Linear systems in the entries of a symbolic matrix."""

import pytest
import sympy

from hatmatrix.proof.evaluation.linear_systems import is_linear, solve_linear_system
from hatmatrix.proof.evaluation.matrices import ExactMatrix, make_symbolic_matrix
from hatmatrix.proof.syntax.scope import StepBudget

VARIABLES = make_symbolic_matrix("x", 3, 1)


@pytest.mark.parametrize("scale", [1, sympy.sqrt(2)])
@pytest.mark.parametrize(
    ("constants", "expected"),
    [((1, 2), ExactMatrix.column(sympy.Rational(-7, 2), 8, 9)), ((1, 3), None)],
)
def test_solve_linear_system_keeps_free_entries_or_finds_no_solution(scale, constants, expected):
    residuals = ExactMatrix(2, 3, [2, 1, 0, 4, 2, 0]) @ VARIABLES - ExactMatrix.column(*constants)
    equations = (residuals * scale).multiply_out().entries
    assert is_linear(equations, VARIABLES, StepBudget(100))
    assert solve_linear_system(equations, VARIABLES, ExactMatrix.column(7, 8, 9)) == expected


@pytest.mark.parametrize("scale", [1, sympy.sqrt(2)])
def test_is_linear_rejects_a_square(scale):
    assert not is_linear((VARIABLES.T @ VARIABLES * scale).entries, VARIABLES, StepBudget(100))
