from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hatmatrix.regression.linalg import extended_precision

SEEDS = st.integers(0, 2**32 - 1)


@given(SEEDS)
@settings(max_examples=20)
def test_partial_products_have_27_digits(seed):
    rng = np.random.default_rng(seed)
    inner = rng.integers(1, 300)
    a, b = rng.normal(size=(2, inner)) * 10.0 ** rng.integers(-30, 30, (2, 1))
    a /= np.abs(a).max()
    parts = extended_precision.SplitMatrix.from_array(a[None]).compute_partial_products(b[:, None])
    expected = sum(Fraction(x) * Fraction(y) for x, y in zip(a, b, strict=True))
    error = sum(Fraction(part.item()) for part in parts) - expected
    assert abs(error) < 1e-27 * np.abs(a).max() * np.abs(b).max()


def test_two_sum_and_two_product_are_exact():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 300)) * 10.0 ** rng.integers(-9, 9, (2, 300))
    for operation, expected in (
        (extended_precision.add_exactly, Fraction.__add__),
        (extended_precision.multiply_exactly, Fraction.__mul__),
    ):
        for x, y, high, low in zip(a, b, *operation(a, b), strict=True):
            assert Fraction(high) + Fraction(low) == expected(Fraction(x), Fraction(y))


@pytest.mark.parametrize("length", [1, 3, 4, 255, 1023])
def test_leading_slices_multiply_exactly_at_maximum_magnitude(length):
    rng = np.random.default_rng(length)
    A, B = rng.uniform(0.97, 1, (2, length)), rng.uniform(0.97, 1, (length, 2)) * [1, 2.0**-70]
    A_low, B_low = A * 1e-17, B * 1e-17
    to_fraction = np.vectorize(Fraction)
    expected = (to_fraction(A) + to_fraction(A_low)) @ (to_fraction(B) + to_fraction(B_low))
    for split in (
        extended_precision.SplitMatrix.from_array(A, A_low),
        extended_precision.SplitMatrix.from_array(A.T, A_low.T).T,
    ):
        actual = sum(map(to_fraction, split.compute_partial_products(B, B_low)))
        assert np.abs(actual / expected - 1).max() < 1e-28
