"""The design matrix X and the response y, with their names and size limits."""

from collections.abc import Callable
from dataclasses import InitVar, dataclass, field
from typing import Any, Protocol

import numpy as np
import pandas as pd

from hatmatrix._formatting import format_list, format_row_labels
from hatmatrix.regression.linalg.arrays import Array, is_filled_with, sum_squares
from hatmatrix.regression.linalg.extended_precision import DoubleDoubleMatrix

MAX_COLUMNS = 2_000
MAX_CELLS = 250_000_000
# For a norm between this and its reciprocal, squares and inverses neither overflow nor underflow.
_MAX_NORM = 1e120


class Encoder(Protocol):
    """Converts new data to rows of a fitted design matrix."""

    def encode(self, new: Any, *, precise: bool) -> tuple[DoubleDoubleMatrix, pd.Index]:
        """Return the rows of X for `new`, NaN where a value is missing, and their index.

        If `precise` is true, the rows include the rounding errors of powers and products.
        """


@dataclass
class Design:
    """A private copy of X and y, restricted to the rows without missing values."""

    X: Array  # column-major
    y: Array
    names: list[str]  # of the columns of X
    terms: dict[str, list[int]]  # term name -> column indices
    encoder: Encoder
    complete_mask: Array  # over the input rows: True for those in X
    index: pd.Index | None = None  # of the input rows; None for an array fit
    formula: str = ""
    response: str = "y"
    logarithm: tuple[float, str] | None = None  # (base, argument), if the response is a logarithm
    input_index: pd.Index | None = None  # like `index`, but also for an array fit to pandas objects
    data: pd.DataFrame | None = None  # of a formula fit, for the columns that a method names
    validated_norms: InitVar[Array | None] = None  # the result of `compute_norms_if_valid`
    column_norms: Array = field(init=False)

    def __post_init__(self, validated_norms: Array | None) -> None:
        if not len(self.y):
            raise ValueError("X and y have no complete row, so there is nothing to fit.")
        norms = validated_norms
        if norms is None:
            norms = compute_norms_if_valid(self.X, self.y)
        if norms is None:
            for name, column in zip([*self.names, self.response], [*self.X.T, self.y], strict=True):
                validate_finite(name, column, self.get_row_labels)
                _validate_magnitude(name, column)
            norms = np.sqrt(sum_squares(self.X.T))
            if not norms.any():
                raise ValueError(
                    f"Every column of X is zero ({format_list(self.names)}), so there is nothing "
                    "to fit."
                )
        self.column_norms = norms

    def get_row_labels(self, *, used: bool = True) -> pd.Index:
        """Return the labels of the rows in X, or of the dropped rows if `used` is false."""
        index = pd.RangeIndex(len(self.complete_mask)) if self.index is None else self.index
        return index if used and self.complete_mask.all() else index[self.complete_mask == used]


def validate_design_size(row_count: int, column_count: int, advice: str = "") -> None:
    """Raise ValueError if X would exceed the size limits. Call it before allocating X."""
    if column_count > MAX_COLUMNS or row_count * column_count > MAX_CELLS:
        raise ValueError(
            f"The design would have {row_count:,} rows and at least {column_count:,} columns, but "
            f"the limit is {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells. "
            + (advice or "Use fewer columns or a sample of the rows.")
        )


@np.errstate(all="ignore")
def compute_norms_if_valid(X: Array, y: Array) -> Array | None:
    """Return the column norms of X, or None unless they and the norm of y are all in range.

    This is the fast path of validation: a missing or infinite value puts a norm out of range.
    """
    squared_norms = np.vecdot(X.T, X.T)
    with_response = [*squared_norms.tolist(), float(y.dot(y))]
    if sum(with_response) < _MAX_NORM**2 and min(with_response) > _MAX_NORM**-2:
        return np.sqrt(squared_norms)
    return None


def _validate_magnitude(name: str, column: Array) -> None:
    if column.any() and not _MAX_NORM**-2 < sum_squares(column) < _MAX_NORM**2:
        raise ValueError(
            f"{name!r} is too large or small to square: its largest magnitude is "
            f"{np.abs(column).max():.1e}. Rescale it to lie between 1e-100 and 1e100."
        )


def validate_finite(name: str, values: Array, get_row_labels: Callable[[], pd.Index]) -> None:
    """Raise ValueError if `values` has an infinity or NaN. Only then is `get_row_labels` called."""
    finite_mask = np.isfinite(values)
    if not finite_mask.all():
        invalid_rows = get_row_labels()[~finite_mask.reshape(len(values), -1).all(axis=1)]
        raise ValueError(
            f"{name!r} is infinite or undefined in {format_row_labels(invalid_rows)}. Correct or "
            "drop those rows, or change the term: a log needs positive values."
        )


def find_constant_column(X: Array) -> int | None:
    """Return the index of the first constant, nonzero column of X, or None."""
    for j, first in enumerate(X[0].tolist()):
        if first == X.item(-1, j) != 0 and is_filled_with(X[:, j], first):
            return j
    return None
