"""Categorical factors: finding their levels, and encoding values against those levels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hatmatrix._formatting import format_list, format_row_labels
from hatmatrix.regression.design.data_validation.text import validate_distinct_levels
from hatmatrix.regression.design.matrices import MAX_COLUMNS


@dataclass(frozen=True)
class CategoricalValues:
    """The result of `C(values, contrasts, levels)`, whose arguments are formulaic's."""

    values: Any
    contrasts: Any = None
    levels: Any = None


def find_levels(name: str, values: pd.Series, declaration: CategoricalValues | None) -> pd.Index:
    """Return the levels that occur in `values`, in their declared order or else sorted."""
    levels = pd.Categorical(values.unique()).remove_unused_categories().categories
    if declaration and declaration.levels is not None:
        levels = pd.Index([level for level in declaration.levels if level in levels]).unique()
    if levels.dtype == float and (np.abs(levels) < 2**53).all() and (levels % 1 == 0).all():
        levels = levels.astype(int)  # C(x)[T.2] rather than C(x)[T.2.0]
    if len(levels) < 2:
        raise ValueError(
            f"{name!r} needs at least two levels, but the complete rows have only "
            f"{format_list(levels)}. Remove it from the formula."
        )
    if len(levels) <= MAX_COLUMNS:  # Otherwise the size check rejects the design.
        # formulaic omits the columns of such levels, as if they were metadata.
        reserved_levels = [level for level in levels if str(level).startswith("__")]
        if reserved_levels:
            raise ValueError(
                f"A level of {name!r} begins with '__'. Rename {format_list(reserved_levels)}."
            )
        validate_distinct_levels(name, levels, case_sensitive=declaration is not None)
    return levels


def encode_levels(
    name: str, values: pd.Series, levels: pd.Index, row_labels: pd.Index
) -> pd.Series:
    """Return `values` as a categorical Series with `levels`. An unknown level is an error."""
    codes = levels.get_indexer(values)
    unknown_mask = codes < 0
    if unknown_mask.any():
        raise ValueError(
            f"{name!r} has the value {format_list(values[unknown_mask].unique())} in "
            f"{format_row_labels(row_labels[unknown_mask])}, but its levels are "
            f"{format_list(levels, 20)}. Use one of those, or leave the row out."
        )
    return pd.Series(pd.Categorical.from_codes(codes, levels, validate=False))


def cast_to_ordered(name: str, column: pd.Series, dtype: pd.CategoricalDtype) -> pd.Series:
    """Cast `column` to the ordered categorical `dtype`. An unknown level is an error."""
    codes = dtype.categories.get_indexer(column)
    unknown_mask = codes < 0
    if unknown_mask.any():
        raise ValueError(
            f"Column {name!r} has the value {format_list(column[unknown_mask].unique())}, but its "
            f"levels are {format_list(dtype.categories, 20)}. Use one of those, or leave the row "
            "out."
        )
    return pd.Series(pd.Categorical.from_codes(codes, dtype=dtype), column.index)
