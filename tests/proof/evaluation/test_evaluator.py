"""Covariance factorization and higher moments in the exact evaluator."""

import pytest
import sympy

from hatmatrix.proof import Model
from hatmatrix.proof.evaluation.evaluator import UndefinedValueError, decompose_ldl
from hatmatrix.proof.evaluation.matrices import ExactMatrix


@pytest.mark.parametrize("rows", [[[-1]], [[0, 1], [1, 1]], [[1, 2], [2, 1]], [[2, 1], [0, 2]]])
def test_decompose_ldl_rejects_an_invalid_covariance(rows):
    with pytest.raises(UndefinedValueError):
        decompose_ldl(ExactMatrix.from_sympy(sympy.Matrix(rows)))


def test_normal_symbol_stays_normal_when_correlated_with_a_non_normal_one():
    model = Model("a, z: random", "z ~ N(0, 2)", "Cov[a, z] = 1")
    assert model.refute("E[z^4] = 4").counterexample.left[0] == 3 * 2**2
