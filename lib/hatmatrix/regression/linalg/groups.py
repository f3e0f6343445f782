"""Operations on groups of rows. `codes` numbers the group of each row, from 0."""

import numpy as np
lazy from scipy import sparse

from hatmatrix.regression.linalg.arrays import Array

_MAX_BINCOUNT_SIZE = 2**14  # up to here, building a sparse matrix costs more than it saves


def encode_distinct_rows(X: Array) -> Array:
    """Return codes that are equal exactly where the rows of X are."""
    rows = np.ascontiguousarray(X + 0.0)  # −0.0 becomes 0.0
    return np.unique(rows.view(f"V{rows[0].nbytes}")[:, 0], return_inverse=True)[1]


def sum_by_group(
    values: Array, codes: Array, group_count: int, multipliers: Array | None = None
) -> Array:
    """Sum the rows of `values` (its second-last axis), times `multipliers`, within each group.

    >>> sum_by_group(np.array([[1.0], [2], [4]]), np.array([1, 0, 1]), 2).tolist()
    [[2.0], [5.0]]
    """
    n, k = values.shape[-2:]
    if values.ndim == 2 and values.size <= _MAX_BINCOUNT_SIZE:
        cells = np.arange(group_count * k).reshape(group_count, k).take(codes, 0)
        terms = values if multipliers is None else values * multipliers[:, None]
        return np.bincount(cells.ravel(), terms.ravel(), group_count * k).reshape(group_count, k)
    entries = np.ones(n) if multipliers is None else multipliers
    indicator = sparse.csc_array((entries, codes, np.arange(n + 1)), shape=(group_count, n))
    rows_first = np.moveaxis(values, -2, 0)
    sums = indicator @ rows_first.reshape(n, -1)
    return np.moveaxis(sums.reshape(group_count, *rows_first.shape[1:]), 0, -2)


def decompose_group_grams(Q: Array, codes: Array) -> tuple[Array, Array, Array]:
    """The eigenvalues and eigenvectors (as rows) of each group's Qg'Qg, and the group of each.

    A group of m < k rows contributes only m of them, so the result is no larger than Q.
    """
    k, sizes, order = Q.shape[1], np.bincount(codes), np.argsort(codes, kind="stable")
    starts = np.cumsum(sizes) - sizes
    parts = []
    for size in np.unique(sizes):  # groups of one size are decomposed in one call
        groups = np.flatnonzero(sizes == size)
        blocks = Q[order[starts[groups, None] + np.arange(size)]]
        if size < k:
            _, singular_values, vectors = np.linalg.svd(blocks, full_matrices=False)
            eigenvalues = singular_values**2
        else:
            eigenvalues, columns = np.linalg.eigh(blocks.mT @ blocks)
            vectors = columns.mT
        parts.append((eigenvalues.ravel(), vectors.reshape(-1, k), groups.repeat(min(size, k))))
    eigenvalues, vectors, groups = map(np.concatenate, zip(*parts, strict=True))
    return eigenvalues, vectors, groups
