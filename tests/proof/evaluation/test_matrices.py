"""The evaluator's matrices and entries, against SymPy's."""

import random
from fractions import Fraction

import pytest
import sympy

from hatmatrix.proof.evaluation.arithmetic import estimate_cost
from hatmatrix.proof.evaluation.matrices import ExactMatrix

U, V = sympy.Dummy("u"), sympy.Dummy("v")
RATIONALS = [0, 0, 1, -2, Fraction(3, 4), Fraction(-1, 6), 10**30 + 1]


def draw_matrix(rng, rows, columns, choices=RATIONALS):
    return ExactMatrix.from_function(rows, columns, lambda *_: rng.choice(choices))


@pytest.mark.parametrize("others", [[], [U, V], [U, sympy.sqrt(2), 1 / V]], ids=str)
@pytest.mark.parametrize("seed", range(4))
def test_arithmetic_matches_sympy(seed, others):
    rng = random.Random(seed)
    left, right = (draw_matrix(rng, *shape, RATIONALS + others) for shape in ((2, 3), (3, 2)))
    factor = rng.choice(RATIONALS + others)
    product = left @ right
    actual = (product @ product - right.T @ left.T * factor + -product).to_sympy()
    expected = left.to_sympy() * right.to_sympy()
    expected = expected**2 - expected.T * factor - expected
    assert (actual - expected).expand().is_zero_matrix
    assert not actual.has(sympy.Float)


def test_rank_and_inverse_match_sympy():
    rng, singular_count = random.Random(0), 0
    for _ in range(40):
        size = rng.randint(1, 4)
        inner_size = rng.randint(1, size + 1)
        matrix = draw_matrix(rng, size, inner_size) @ draw_matrix(rng, inner_size, size)
        expected = matrix.to_sympy()
        assert matrix.compute_rank() == expected.rank()
        if expected.det() == 0:
            singular_count += 1
            assert matrix.invert() is None
        else:
            assert matrix.invert().to_sympy() == expected.inv()
    assert 0 < singular_count < 40


def test_product_over_an_empty_size_is_zero():
    empty = ExactMatrix.full(2, 0, 1)
    assert empty @ empty.T == ExactMatrix.full(2, 2, 0)
    assert estimate_cost(empty) == 0


def test_polynomial_that_cancels_is_rational():
    column = ExactMatrix.column(U, V)
    assert (column - column).is_rational
    rotation = ExactMatrix(2, 2, [0, 1, -1, 0])
    assert column.T @ rotation @ column == ExactMatrix.column(0)
