"""Conversion of arrays to X and y for `ols_arrays`, and of new data to the same columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hatmatrix._formatting import format_list
from hatmatrix._validation import align_by_label, get_row_labels, to_float_array
from hatmatrix.regression.design.matrices import (
    Design,
    compute_norms_if_valid,
    find_constant_column,
    validate_design_size,
)
from hatmatrix.regression.linalg.arrays import Array, stack_columns
from hatmatrix.regression.linalg.extended_precision import DoubleDoubleMatrix


@dataclass
class ArrayEncoder:
    """Encodes new data for an array fit. Columns are matched by name if both sides have names."""

    input_names: list[str]
    has_column_labels: bool
    adds_intercept: bool
    constant_columns: dict[int, float]  # index -> value, of an input column used as the intercept

    def encode(self, new: Any, *, precise: bool) -> tuple[DoubleDoubleMatrix, pd.Index]:
        """Return the rows of X for `new`, and their index."""
        names = self.input_names
        keys = set(map(str, new.keys())) if isinstance(new, pd.DataFrame | pd.Series) else set()
        is_single_column = isinstance(new, pd.Series) and len(names) == 1
        requires_labels = self.has_column_labels and not is_single_column
        if isinstance(new, Mapping) or keys >= set(names) or requires_labels:
            rows = align_by_label("The new data", new, names, allow_extra=True)
        else:
            rows = to_float_array("The new data", new)
        if rows.ndim < 2:
            rows = rows.reshape((-1, 1) if len(names) == 1 else (1, -1))
        if rows.shape[1:] != (len(names),):
            raise ValueError(
                f"The new data have shape {rows.shape}, but each row needs the "
                f"{len(names)} columns that the fit was given: {format_list(names)}."
            )
        for j, value in self.constant_columns.items():
            if (np.abs(rows[:, j] - value) > 0).any():
                raise ValueError(
                    f"{names[j]!r} was {value:g} in every fitted row, and stands for the "
                    "intercept. Give it that value, and keep the columns in their order."
                )
        index = new.index if isinstance(new, pd.DataFrame) else pd.RangeIndex(len(rows))
        return DoubleDoubleMatrix(self.build_matrix(rows)), index

    def build_matrix(self, rows: Array) -> Array:
        """Return a copy of `rows`, with a leading column of ones if `adds_intercept` is true."""
        if self.adds_intercept:
            return stack_columns(np.ones((len(rows), 1)), rows)
        return stack_columns(rows)


def build_array_design(X: Any, y: Any, intercept: bool, row_mask: Array | None = None) -> Design:
    """Build the design for `ols_arrays`, without the rows that are false in `row_mask`.

    Unlabelled columns are named x1, x2, … in order.
    """
    pandas_types = pd.DataFrame, pd.Series
    if isinstance(X, pandas_types) and isinstance(y, pandas_types) and not X.index.equals(y.index):
        raise ValueError(
            f"X and y have different row labels: {format_list(X.index, 3)} in X and "
            f"{format_list(y.index, 3)} in y. Align them, or pass .to_numpy()."
        )
    column_labels = [str(label) for label in X.columns] if isinstance(X, pd.DataFrame) else None
    input_index = get_row_labels(X if isinstance(X, pandas_types) else y)
    X, y = to_float_array("X", X), to_float_array("y", y)
    if X.ndim == 1:
        X = X[:, None]
    if y.shape[1:] == (1,):
        y = y[:, 0]
    if X.ndim != 2 or y.shape != X.shape[:1]:
        raise ValueError(
            f"X has shape {X.shape} and y has shape {y.shape}. X needs a row for each "
            "observation and a column for each regressor, and y one value for each row."
        )
    if not (X.shape[1] or intercept):
        raise ValueError("X has no columns and intercept=False, so there is nothing to fit.")
    validate_design_size(len(X), X.shape[1] + intercept)
    input_names = column_labels or [f"x{j + 1}" for j in range(X.shape[1])]

    def encode_rows(rows: Array) -> tuple[Array, ArrayEncoder]:
        j = find_constant_column(rows) if len(rows) else None
        constants = {} if j is None else {j: rows.item(0, j)}
        encoder = ArrayEncoder(input_names, bool(column_labels), intercept and j is None, constants)
        return encoder.build_matrix(rows), encoder

    matrix, encoder = encode_rows(X)
    y = y.copy()
    if row_mask is not None:
        y[~row_mask] = np.nan
    complete_mask = y == y  # false for NaN
    norms = compute_norms_if_valid(matrix, y)
    if norms is None:  # Values may be missing, so encode the complete rows.
        del matrix
        complete_mask &= ~np.isnan(X).any(axis=1)
        matrix, encoder = encode_rows(X[complete_mask])
        y = y[complete_mask]
    names = ["Intercept", *input_names] if encoder.adds_intercept else input_names.copy()
    terms = {name: [j] for j, name in enumerate(names)}
    if len(terms) < len(names):
        raise ValueError(f"The columns of X need distinct names, but are {format_list(names)}.")
    return Design(
        matrix,
        y,
        names,
        terms,
        encoder,
        complete_mask,
        input_index=input_index,
        validated_norms=norms,
    )
