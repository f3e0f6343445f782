"""Signs of exact numbers."""

import pytest
from sympy import Rational, log, pi, sqrt

from hatmatrix.proof.evaluation.arithmetic import compute_sign

ZERO = log(6) - log(2) - log(3)


@pytest.mark.parametrize(
    ("number", "sign"),
    [
        *((ZERO, 0), (sqrt(ZERO), 0), (sqrt(3 + 2 * sqrt(2)) - 1 - sqrt(2), 0)),
        *((sqrt(2 + Rational(1, 10**200)) - sqrt(2), 1), (1 / (3 - pi), -1)),
    ],
)
def test_compute_sign_of_an_irrational_number(number, sign):
    assert compute_sign(number) == sign
