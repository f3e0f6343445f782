"""Selection of the columns that a formula uses, and normalization of their dtypes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from hatmatrix.regression.design.data_validation.frames import raise_missing_column
from hatmatrix.regression.linalg.arrays import Array

type Columns = dict[str, pd.Series]

_BLOCK_LENGTH = 2**14  # Fits in the processor's cache.
# Results of pandas' infer_dtype.
_NUMERIC_TYPES = ("integer", "floating", "mixed-integer-float", "decimal", "empty")
_TEXT_TYPES = ("string", "bytes", "mixed", "mixed-integer")


def to_data_frame(data: Any) -> pd.DataFrame:
    """Convert a mapping of columns, or of the scalars of one row, to a DataFrame."""
    if isinstance(data, pd.DataFrame):
        return data
    if not isinstance(data, Mapping | pd.Series):
        raise ValueError(
            f"The data must be a pandas DataFrame or a dictionary of columns, not "
            f"{type(data).__name__}. Read a file with hm.read_table; fit arrays with ols_arrays."
        )
    columns = dict(data)
    is_single_row = all(pd.api.types.is_scalar(values) for values in columns.values())
    return pd.DataFrame(columns, index=[0] if is_single_row else None)


def select_complete_rows(
    data: pd.DataFrame, names: list[str], row_mask: Array | None = None
) -> tuple[Columns, Array]:
    """Return the columns `names` without the rows that miss a value, and the mask of kept rows.

    The columns are copies, indexed by row position. A blank string counts as missing. Rows that
    are false in `row_mask` are dropped too.
    """
    headers = [str(label) for label in data.columns]
    arrays = {}
    complete_mask = np.ones(len(data), dtype=bool) if row_mask is None else row_mask.copy()
    for name in names:
        if name not in headers:
            raise_missing_column(name, data)
        if headers.count(name) > 1:
            raise ValueError(f"The data have several columns named {name!r}. Rename or drop one.")
        values = data[data.columns[headers.index(name)]].array
        if values.dtype.kind == "U":  # Strings read with dtype_backend="pyarrow".
            values = pd.array(values, dtype="string")
        arrays[name] = values
        if values.dtype.kind != "O":
            complete_mask &= ~pd.isna(values)
            continue
        unique_values = _get_unique_values(name, values)
        if pd.isna(unique_values).any():
            complete_mask &= ~pd.isna(values)
        blanks = [v for v in unique_values if isinstance(v, str) and not v.strip()]
        if blanks:
            complete_mask &= ~np.asarray(values.isin(blanks), dtype=bool)
    index = pd.RangeIndex(len(data))
    if not complete_mask.all():
        index = index[complete_mask]
        arrays = {name: values[complete_mask] for name, values in arrays.items()}
    columns = {name: pd.Series(values, index, copy=True) for name, values in arrays.items()}
    return columns, complete_mask


def _get_unique_values(name: str, values: Any) -> Any:
    try:
        return values.unique()
    except TypeError:
        raise ValueError(
            f"Column {name!r} must contain scalars, but has unhashable values such as lists."
        ) from None


def normalize_dtype(column: pd.Series, *, keep_integers: bool = False) -> pd.Series:
    """Cast numbers to floats, so that integer powers cannot overflow, and booleans to bool.

    float32 and float16 keep their width until `widen_floats`.
    """
    kind = column.dtype.kind
    if column.dtype == object:
        inferred_type = pd.api.types.infer_dtype(column)
        if inferred_type in _NUMERIC_TYPES:
            kind = "f"
        elif inferred_type == "boolean":
            kind = "b"
    if kind == "b":
        return column.astype(bool)
    if kind == "f" or (kind in "iu" and not keep_integers):
        dtype = getattr(column.dtype, "numpy_dtype", column.dtype)  # Unwrap a nullable dtype.
        target = dtype if dtype in (np.float32, np.float16) else np.dtype(float)
        return column if column.dtype == target else column.astype(target)
    return column


def widen_floats(column: pd.Series, *, as_decimals: bool) -> pd.Series:
    """Cast a float32 or float16 column to float64.

    The exact cast of float32 0.1 exceeds 0.1. With `as_decimals`, a value that is the rounding of
    a short decimal becomes that decimal, so that it compares as it is printed.
    """
    if column.dtype.kind != "f" or column.dtype.itemsize >= 8:
        return column
    narrow = column.to_numpy()
    wide = narrow.astype(float)
    if as_decimals:
        # For each binary exponent, the finest decimal grid that is coarser than the floats.
        info = np.finfo(narrow.dtype)
        exponents = np.arange(2**info.nexp) + (info.minexp - 1 - info.nmant)
        scales = np.tile(10.0 ** np.maximum(np.floor(-exponents * np.log10(2)), 0), 2)
        bits = narrow.view(f"u{narrow.itemsize}")
        for start in range(0, len(narrow), _BLOCK_LENGTH):
            rows = slice(start, start + _BLOCK_LENGTH)
            scale = scales.take(bits[rows] >> info.nmant)
            decimals = np.rint(wide[rows] * scale) / scale
            wide[rows] = np.where(
                decimals.astype(narrow.dtype) == narrow[rows], decimals, wide[rows]
            )
    return pd.Series(wide, column.index, copy=False)


def is_text(column: pd.Series) -> bool:
    """Return whether the values of `column`, or its categories, include strings."""
    return pd.api.types.infer_dtype(getattr(column.dtype, "categories", column)) in _TEXT_TYPES


def reject_dates(name: str, values: pd.Series) -> None:
    """Raise ValueError for dates and times, which are not numbers until a unit is chosen."""
    if pd.api.types.infer_dtype(values).startswith(("date", "time", "period")):
        raise ValueError(
            f"{name!r} contains dates or times, such as {values.iloc[0]}. Choose a unit of time "
            "and convert them to numbers, as in (dates - dates.min()) / pd.Timedelta(days=1)."
        )
