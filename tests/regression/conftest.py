from fractions import Fraction

import numpy as np
import pytest
from sympy import QQ
from sympy.polys.matrices import DomainMatrix

import hatmatrix as hm


@pytest.fixture
def solve_exactly():
    """Least squares in rational arithmetic, on the floats exactly as they are stored."""

    def to_rational(array):
        rows = [[QQ(*Fraction(value).as_integer_ratio()) for value in row] for row in array]
        return DomainMatrix(rows, array.shape, QQ)

    def to_floats(matrix):
        return np.array([[float(value) for value in row] for row in matrix.to_list()])

    def solve(X, y):
        n, k = X.shape
        X, y = to_rational(np.asarray(X)), to_rational(np.asarray(y, float)[:, None])
        C = (X.transpose() * X).inv()
        b = C * X.transpose() * y
        e = to_floats(y - X * b)[:, 0]
        return {
            "coef": to_floats(b)[:, 0],
            "se": np.sqrt(e @ e / (n - k) * to_floats(C).diagonal()),
            "residuals": e,
            "fitted": to_floats(X * b)[:, 0],
            "leverage": to_floats(X * C * X.transpose()).diagonal(),
        }

    return solve


@pytest.fixture
def savings_fit():
    return hm.ols("profit_margin ~ revenue + offices", hm.load("savings_and_loan"))
