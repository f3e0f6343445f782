"""The array type of this package, and blockwise operations on tall arrays."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack

Array = NDArray[Any]

_CELLS_PER_BLOCK = 2**15
_MAX_VECDOT_ROWS = 64


def get_row_blocks(X: Array, max_width: int | None = None) -> list[slice]:
    """Slices that split X into blocks of rows, each small enough for the CPU cache.

    If X has more than `max_width` columns, its blocks have as many rows as at that width.
    """
    n, k = X.shape[-2:]
    block_size = max(_CELLS_PER_BLOCK // (min(k, max_width or k) or 1), 4 * k)
    if n <= block_size:
        return [slice(0, block_size)]
    return [slice(start, start + block_size) for start in range(0, n, block_size)]


def stack_columns(*matrices: Array) -> Array:
    """The matrices side by side, in a new column-major array.

    Most operations on a tall matrix are fastest in that layout, and LAPACK takes it without a copy.
    """
    n, k = len(matrices[0]), 0
    for matrix in matrices:
        k += matrix.shape[1]
    result = np.empty((k, n)).T
    if n * k <= _CELLS_PER_BLOCK or matrices[-1].strides[0] <= result.itemsize:
        return np.concatenate(matrices, 1, result)
    block_size = max(_CELLS_PER_BLOCK // k, 64)  # transposing is faster within the cache
    for start in range(0, n, block_size):
        rows = slice(start, start + block_size)
        np.concatenate([matrix[rows] for matrix in matrices], axis=1, out=result[rows])
    return result


def compute_qr_r_factor(blocks: Iterable[Array]) -> Array:
    """The triangular factor of the stacked blocks' QR factorization, one block at a time."""
    T: Any = None
    for block in blocks:
        k = block.shape[1]
        previous = np.zeros((k, k)).T if T is None else T
        T = lapack.dtpqrt(0, min(k, 4 + k // 16), previous, block, overwrite_a=True)[0]
    return T


def compute_upper_gram(Z: Array) -> Array:
    """The upper triangle of Z'Z, for a loop whose other products use SciPy's BLAS.

    NumPy has a thread pool of its own, and alternating between the two makes both wait.
    """
    return blas.dsyrk(1.0, Z, trans=1)


def compute_gram_factor(make_blocks: Callable[[], Iterable[Array]]) -> Array:
    """A square L with LL' = S'S, where `make_blocks()` yields the rows of S, or of a stack of S."""
    blocks = iter(make_blocks())
    first = next(blocks)
    if first.ndim > 2:
        zeros = np.zeros((*first.shape[:-2], first.shape[-1], first.shape[-1]))
        return np.linalg.qr(np.concatenate([zeros, first, *blocks], axis=-2), mode="r").mT
    gram = first.T.dot(first)
    for block in blocks:
        gram += block.T.dot(block)
    T, error_code = lapack.dpotrf(gram)
    # Forming S'S squares the condition number, and small singular values decide which tests exist.
    if error_code or lapack.dtrcon(T)[0] < 0.03 / len(T):
        T = compute_qr_r_factor(make_blocks())
    return T.T


def extend_basis(Q: Array, Z: Array) -> Array:
    """An orthonormal basis of the part of Z's span that is orthogonal to the orthonormal Q.

    Either may be a stack of matrices, if the result has the same rank for all of them.
    """
    Z = Z / np.maximum(np.sqrt(sum_squares(Z.mT)), 1e-300)[..., None, :]
    Z = Z - Q @ (Q.mT @ Z)
    Z -= Q @ (Q.mT @ Z)
    U, singular_values, _ = np.linalg.svd(Z, full_matrices=False)
    # Q and Z are computed, so the tolerance is far above machine epsilon.
    return U[..., : np.count_nonzero(singular_values > 1e-8, axis=-1).max()]


def is_filled_with(values: Array, value: float) -> bool:
    """Whether every entry of the nonempty vector `values` equals `value`."""
    differs = values != value
    return not differs[differs.argmax()]  # this has a third of the overhead of any()


def sum_squares(rows: Array) -> Array:
    """The sum of squares along the last axis."""
    # On a small k × k factor, vecdot takes half the time. On data, it would warn of overflow.
    if rows.ndim == 2 and len(rows) == rows.shape[1] <= _MAX_VECDOT_ROWS:
        return np.vecdot(rows, rows)
    return np.einsum("...i,...i->...", rows, rows)


def scale_rows(values: Array, factors: Array | None) -> Array:
    """Multiply row i of `values` by `factors[i]`. If `factors` is None, return `values` itself."""
    return values if factors is None else (values.T * factors).T


def subtract_mean(values: Array, weights: Array | None = None) -> Array:
    """Subtract the (weighted) mean along the first axis."""
    total_weight = len(values) if weights is None else np.add.reduce(weights)
    compute_sum: Any = np.add.reduce if weights is None else weights.dot
    deviations = values - compute_sum(values) / total_weight
    # With a large offset, the first mean's rounding error is not small relative to the deviations.
    deviations -= compute_sum(deviations) / total_weight
    return deviations
