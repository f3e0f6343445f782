"""Sums and products to about 28 digits, each as a rounded result and its rounding error."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import blas

from hatmatrix.regression.linalg.arrays import Array

_MIN_ROUNDED_SIZE = 10  # for a smaller preconditioner, rounding costs more than a product


def add_exactly(a: Array, b: Array) -> tuple[Array, Array]:
    """The rounded a + b and its rounding error, by Knuth's two-sum.

    >>> [float(part) for part in add_exactly(np.array(1.0), np.array(1e-20))]
    [1.0, 1e-20]
    """
    total = a + b
    b_rounded = total - a
    return total, (a - (total - b_rounded)) + (b - b_rounded)


def multiply_exactly(a: Array, b: Array) -> tuple[Array, Array]:
    """The rounded elementwise a × b and its rounding error, by Dekker's two-product.

    >>> [float(part) for part in multiply_exactly(np.array(1e9 + 1), np.array(1e9 + 1))]
    [1.000000002e+18, 1.0]
    """
    a1, b1 = _round_low_bits(a, a * 2**27), _round_low_bits(b, b * 2**27)
    a2, b2, product = a - a1, b - b1, a * b
    return product, (a1 * b1 - product) + a1 * b2 + a2 * b1 + a2 * b2


class SplitMatrix(NamedTuple):
    """A matrix as the sum of three slices. The first two have `bits` bits, and multiply exactly.

    Its entries lie between −1 and 1. A product's error is near 1e-28 of the largest in B's column.

    >>> A, B = np.array([[1e9 + 1, -1e9]]) / 2**30, np.array([[1e9 - 1], [1e9]])
    >>> SplitMatrix.from_array(A).multiply(B).item() * 2**30
    -1.0
    """

    first: Array
    second: Array
    remainder: Array
    bits: int

    @classmethod
    def from_array(cls, A: Array, low: Array | None = None) -> SplitMatrix:
        """Split A + low, leaving enough spare bits for an exact sum along either axis of A."""
        bits = (52 - max(A.shape).bit_length()) // 2
        first, second, remainder = _split_bits(A, 1.0, bits)
        return cls(first, second, remainder if low is None else remainder + low, bits)

    @property
    def T(self) -> SplitMatrix:
        return SplitMatrix(self.first.T, self.second.T, self.remainder.T, self.bits)

    def compute_partial_products(
        self, B: Array, B_low: Array | None = None
    ) -> tuple[Array, Array, Array]:
        """Three matrices, from large to small, that sum to A @ (B + B_low). Two are exact."""
        A1, A2, A3, bits = self
        B1, B2, B3 = _split_bits(B, np.ldexp(1.0, np.frexp(np.abs(B).max(axis=0))[1]), bits)
        if B_low is not None:
            B3 += B_low
        middle, small = A1.dot(B2), A1.dot(B3)
        middle += A2.dot(B1)
        small += A2.dot(B2 + B3)
        small += A3.dot(B)
        return A1.dot(B1), middle, small

    def multiply(self, B: Array) -> Array:
        """A @ B, rounded only after the large terms have cancelled."""
        product, middle, small = self.compute_partial_products(B)
        product += middle
        product += small
        return product


@dataclass
class DoubleDoubleMatrix:
    """The matrix `high` + `low`, where `low` is the rounding error of `high`, or None for 0."""

    high: Array
    low: Array | None = None

    def __getitem__(self, key: slice | Array | tuple[slice, list[int]]) -> DoubleDoubleMatrix:
        return DoubleDoubleMatrix(self.high[key], None if self.low is None else self.low[key])

    def split(self, scale: Array) -> SplitMatrix:
        """Split this matrix times `scale`, whose entries are powers of 2."""
        low = None if self.low is None else self.low * scale
        return SplitMatrix.from_array(self.high * scale, low)

    def scale_rows(self, factors: Array | None) -> DoubleDoubleMatrix:
        """Multiply row i by `factors[i]`, keeping the rounding error. None leaves it unchanged."""
        if factors is None:
            return self
        high, low = multiply_exactly(self.high, factors[:, None])
        if self.low is not None:
            low += self.low * factors[:, None]
        return DoubleDoubleMatrix(high, low)


class TriangularMultiplier:
    """Products A @ `matrix`, accurate although their terms cancel.

    `matrix` is the upper triangular preconditioner B, or a rounding of B that serves as well and
    needs fewer products. Its last column is never rounded. `cancellation` bounds the ratio of the
    terms to the result. Up to about 1e7 it takes two slices of A and B, and above that three.
    """

    def __init__(self, B: Array, cancellation: float) -> None:
        self.matrix, self._bits = B, (52 - len(B).bit_length()) // 2
        exponents = np.frexp(np.maximum.reduce(np.abs(B)))[1]
        shifter = np.ldexp(1.5 * 2.0 ** (52 - self._bits), exponents)
        self._first = _round_low_bits(B, shifter)
        self._rest = B - self._first
        self._second = None
        if cancellation > 2.0**self._bits:
            self._second = _round_low_bits(self._rest, shifter * 2.0**-self._bits)
            self._third = self._rest - self._second
            # For A with unit columns, rounding changes the product by about the third slice's norm.
            self._is_rounded = (
                len(B) >= _MIN_ROUNDED_SIZE and np.linalg.norm(self._third[:, :-1]) < 0.3
            )
            if self._is_rounded:
                self._rest[:, :-1] = self._second[:, :-1]
                self.matrix = self._first + self._rest

    def multiply(self, A: Array, low: Array | None) -> Array:
        """(A + low) @ `matrix`, for columns of A on a common scale. It overwrites A."""
        shifter = _compute_shifter(A, self._bits)
        A1 = _round_low_bits(A, shifter)
        A -= A1
        product = _multiply_triangular(A1, self._first)
        if self._second is None:
            small = _multiply_triangular(A1, self._rest, overwrite=True)
        else:
            A2 = _round_low_bits(A, shifter * 2.0**-self._bits)
            A -= A2
            small = _multiply_triangular(A2, self._rest)
            if self._is_rounded:
                small[:, -1] += blas.dgemv(1.0, A1, self._third[:, -1])
            else:
                small += _multiply_triangular(A1, self._third)
            middle = _multiply_triangular(A1, self._second, overwrite=True)
            middle += _multiply_triangular(A2, self._first, overwrite=True)
            product += middle
        small += _multiply_triangular(A if low is None else A + low, self.matrix, overwrite=True)
        product += small
        return product


def add_product(a: Array, B: Array, v: Array) -> tuple[Array, Array]:
    """a + B @ v as a rounded result and its rounding error, with B @ v to about 22 digits."""
    bits = (52 - len(v).bit_length()) // 2
    B1, v1 = (_round_low_bits(M, _compute_shifter(M, bits)) for M in (B, v))
    total, error = add_exactly(a, B1.dot(v1))
    return add_exactly(total, error + B1.dot(v - v1) + (B - B1).dot(v))


def _multiply_triangular(A: Array, B: Array, overwrite: bool = False) -> Array:
    """A @ B for an upper triangular B. With `overwrite`, the result may reuse the memory of A."""
    return blas.dtrmm(1.0, B, A, side=1, overwrite_b=overwrite)


def _split_bits(A: Array, bound: Any, bits: int) -> tuple[Array, Array, Array]:
    """The first `bits` bits below `bound` (a power of 2), the next `bits`, and the remainder."""
    shifter = bound * (1.5 * 2.0 ** (52 - bits))
    first = _round_low_bits(A, shifter)
    remainder = A - first
    second = _round_low_bits(remainder, shifter * 2.0**-bits)
    remainder -= second
    return first, second, remainder


def _compute_shifter(A: Array, bits: int) -> float:
    """The argument of `_round_low_bits` that keeps `bits` bits of the largest entry of A."""
    entries = A.ravel("K")
    return math.ldexp(1.5, math.frexp(entries[blas.idamax(entries)])[1] + 52 - bits)


def _round_low_bits(A: Array, shifter: Any) -> Array:
    """Round A to the precision of the much larger `shifter`, by adding and subtracting it."""
    rounded = A + shifter
    rounded -= shifter
    return rounded
