"""Validation of arguments, and conversion of lists, frames and mappings to float arrays."""

from collections import Counter
from collections.abc import Mapping
from numbers import Real
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hatmatrix._formatting import format_list


def to_float_array(name: str, values: Any) -> NDArray[Any]:
    """Convert the argument `name` to a float array, with NaN for missing or masked values."""
    if type(values) is np.ndarray and values.dtype == float:
        return values
    try:
        if isinstance(values, np.ma.MaskedArray):
            values = np.ma.filled(values.astype(float), np.nan)
        array = np.asarray(values)
        if array.dtype == object and not any(isinstance(cell, str) for cell in array.flat):
            array = np.where(pd.isna(array), np.nan, array).astype(float)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be a rectangular array of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        hint = (
            " For categories, use a formula: hm.ols('y ~ x + group', data)." if name == "X" else ""
        )
        raise ValueError(f"{name} must hold real numbers, not text, dates or complex values.{hint}")
    return array.astype(float, copy=False)


def align_by_label(
    name: str, values: Any, names: list[str], *, allow_extra: bool = False
) -> NDArray[Any]:
    """Convert `values` to a float array whose last axis follows `names`.

    A mapping, Series or DataFrame is matched by label. It must have each of `names` once and,
    unless `allow_extra`, no other label. Increasing numbers, such as pandas' default labels, are
    positions unless they match `names`.
    """
    if not isinstance(values, Mapping | pd.Series | pd.DataFrame):
        return to_float_array(name, values)
    labels = list(values.keys())
    counts = Counter(map(str, labels))
    missing = [expected for expected in names if expected not in counts]
    if missing:
        is_numbered = all(isinstance(label, Real) for label in labels) and labels == sorted(labels)
        if is_numbered and not isinstance(values, Mapping):
            return to_float_array(name, values)
        raise ValueError(f"{name} came with labels, but no column {format_list(missing)}.")
    if duplicates := [expected for expected in names if counts[expected] > 1]:
        raise ValueError(
            f"{name} has duplicate labels: {format_list(duplicates)}. Keep one of each."
        )
    expected_names = set(names)
    extra = [label for label in counts if label not in expected_names]
    if extra and not allow_extra:
        raise ValueError(
            f"{name} has values for {format_list(extra)}, but the columns are "
            f"{format_list(names)}. Add the missing columns (ones, for an intercept), or remove "
            "those values."
        )
    keys = {str(label): label for label in labels}
    columns = [to_float_array(name, values[keys[expected]]) for expected in names]
    return np.stack(np.broadcast_arrays(*columns), axis=-1)


def get_row_labels(values: Any) -> pd.Index | None:
    """Return the index of a Series or DataFrame, and None for anything else."""
    return values.index if isinstance(values, (pd.Series, pd.DataFrame)) else None


def validate_same_labels(description: str, first: pd.Index | None, second: pd.Index | None) -> None:
    """Raise if two arguments that are paired by position both have labels, and those differ."""
    if first is not None and second is not None and not first.equals(second):
        raise ValueError(
            f"{description} have different labels or label order: {format_list(first)} versus "
            f"{format_list(second)}. Align them, or pass .to_numpy() to pair them by position."
        )


def is_real_number(value: Any) -> bool:
    """Return whether `value` is a Python or NumPy integer or float, and not a bool."""
    return isinstance(value, (float, int, np.floating, np.integer)) and type(value) is not bool


def validate_integer(name: str, value: Any, minimum: int, maximum: int) -> int:
    """Return `value` as an int, or raise unless it is an integer from `minimum` to `maximum`."""
    if not is_real_number(value) or not minimum <= value <= maximum or value % 1:
        raise ValueError(f"{name} must be an integer from {minimum} to {maximum:,}, not {value!r}.")
    return int(value)


def validate_boolean(name: str, value: Any) -> None:
    """Raise unless `value` is True, False, 1 or 0. A string such as "no" would count as true."""
    if not isinstance(value, (int, np.integer, np.bool_)) or value not in (0, 1):
        raise ValueError(f"{name} must be True or False, not {value!r}.")


def validate_probability(name: str, value: float) -> float:
    """Return `value` as a float, or raise unless it lies strictly between 0 and 1."""
    if not is_real_number(value) or not 0 < value < 1:
        example = 0.05 if name == "alpha" else 0.95
        raise ValueError(f"{name} must lie between 0 and 1, like {example}, not {value!r}.")
    return float(value)


def validate_choice(name: str, value: str, choices: Any) -> None:
    """Raise unless `value` is in the Literal type `choices`."""
    if not isinstance(value, str) or value not in choices.__args__:
        raise ValueError(f"{name} must be one of {get_args(choices)}, not {value!r}.")
