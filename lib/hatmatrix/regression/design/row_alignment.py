"""Arguments with a value for each row of the data: weights and cluster labels.

`index` labels the input rows, or is None for unlabelled arrays. `used_mask` selects the rows that
a fit uses.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hatmatrix._formatting import format_list, format_row_labels, suggest_name
from hatmatrix._validation import to_float_array

# Within this range, weighted squares of a valid design neither overflow nor underflow.
_MIN_WEIGHT, _MAX_WEIGHT = 1e-50, 1e50


def align_rows(name: str, values: Any, index: pd.Index | None, used_mask: NDArray[Any]) -> Any:
    """Return `values` on the used rows: a Series is matched by label, and an array by position."""
    if type(values) is np.ndarray and values.shape == used_mask.shape:  # the common case, quickly
        return values if not len(values) or used_mask[used_mask.argmin()] else values[used_mask]
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if isinstance(values, pd.Series) and index is not None and not values.index.equals(index):
        return values.array[_match_labels(name, values.index, index, used_mask)]
    if isinstance(values, list | tuple | range | pd.Series | pd.Index):
        values = pd.Series(values).array
    elif isinstance(values, np.ma.MaskedArray):
        values = values.astype(object).filled(np.nan)
    if not isinstance(values, np.ndarray | pd.api.extensions.ExtensionArray):
        actual = format_list([values]) if np.isscalar(values) else f"a {type(values).__name__}"
        raise ValueError(
            f"{name} must be one Series or array with a value for each row, such as "
            f"data['column'], not {actual}."
        )
    if values.shape not in [used_mask.shape, (len(used_mask), 1)]:
        raise ValueError(
            f"{name} has shape {values.shape}, but needs one value for each of the data's "
            f"{len(used_mask):,} rows, including any that were dropped for missing values."
        )
    values = values[:, 0] if values.ndim == 2 else values
    return values if used_mask.all() else values[used_mask]


def _match_labels(
    name: str, labels: pd.Index, index: pd.Index, used_mask: NDArray[Any]
) -> NDArray[Any]:
    # After a filter and reset_index(), the labels 0, 1, … belong to other rows of the full data.
    if len(labels) > len(index) and index.equals(pd.RangeIndex(len(index))):
        problem = f"has {len(labels):,} values for {len(index):,} rows"
    elif not (labels.is_unique and index.is_unique):
        problem = "has another index than the data, and duplicate labels prevent alignment"
    else:
        positions = labels.get_indexer(index[used_mask])
        if (positions >= 0).all():
            return positions
        problem = f"has no value for {format_row_labels(index[used_mask][positions < 0])}"
    raise ValueError(f"{name} {problem}. Take it from the same DataFrame as the data.")


def get_named_column(data: Any, parameter: str, name: str) -> pd.Series:
    """Return the column or index level of `data` that `parameter=name` denotes."""
    if name in data:
        return data[name]
    if isinstance(data, pd.DataFrame) and name in data.index.names:
        return pd.Series(data.index.get_level_values(name), data.index)
    hint = suggest_name(name, map(str, data.keys()))
    raise ValueError(f"{parameter}={name!r} is not a column of the data.{hint}")


def align_weights(weights: Any, index: pd.Index | None, used_mask: NDArray[Any]) -> NDArray[Any]:
    """Return a copy of the weights of the used rows. Zeros and NaNs are the caller's to handle."""
    values = to_float_array("weights", align_rows("weights", weights, index, used_mask)).copy()
    if (
        values.size
        and _MIN_WEIGHT <= values[values.argmin()] <= values[values.argmax()] <= _MAX_WEIGHT
    ):
        return values
    is_invalid = (values > _MAX_WEIGHT) | ((values < _MIN_WEIGHT) & (values != 0))
    if is_invalid.any():
        raise ValueError(
            f"weights must not be negative or infinite, but are {format_list(values[is_invalid])} "
            f"in {_format_rows(index, used_mask, is_invalid)}. Use values from {_MIN_WEIGHT:g} to "
            f"{_MAX_WEIGHT:g}, inversely proportional to the variances, or 0 to drop a row."
        )
    return values


def encode_clusters(
    cluster: Any, index: pd.Index | None, used_mask: NDArray[Any]
) -> tuple[NDArray[Any], int]:
    """Return the cluster of each used row, as an integer from 0 to G − 1, and G."""
    values = align_rows("cluster", cluster, index, used_mask)
    codes, labels = _encode_small_integers(values) or _encode_labels(values, index, used_mask)
    if len(labels) < 2:
        raise ValueError(
            f"cluster must have at least 2 clusters, but every row is in {format_list(labels)}. "
            "For one time series, use robust('HAC')."
        )
    return codes, len(labels)


def _encode_small_integers(values: Any) -> tuple[NDArray[Any], Any] | None:
    """Return codes and labels without hashing, or None unless `values` are small integers ≥ 0."""
    if not (isinstance(values, np.ndarray) and values.dtype.kind == "i"):
        return None
    if not 0 <= np.bitwise_or.reduce(values) < 4 * len(values):
        return None
    counts = np.bincount(values)
    labels = counts.nonzero()[0]
    counts[labels] = np.arange(len(labels))
    return counts.take(values), labels


def _encode_labels(
    values: Any, index: pd.Index | None, used_mask: NDArray[Any]
) -> tuple[NDArray[Any], Any]:
    try:
        codes, labels = pd.factorize(values)
    except TypeError as error:
        raise ValueError(f"cluster must hold one label for each row: {error}.") from None
    is_missing = codes < 0
    if labels.dtype.kind in "OU":
        stripped = [label.strip() if isinstance(label, str) else label for label in labels]
        is_missing |= np.isin(codes, [code for code, label in enumerate(stripped) if label == ""])
        is_duplicate = pd.Index(stripped, dtype=object).duplicated(keep=False)
        if is_duplicate.any() and not is_missing.any():
            raise ValueError(
                f"cluster has labels that differ only by whitespace: "
                f"{format_list(labels[is_duplicate])}. Remove it with .str.strip()."
            )
    if is_missing.any():
        raise ValueError(
            f"cluster is missing in {_format_rows(index, used_mask, is_missing)}. Label those "
            "rows, or drop them from the data and fit again."
        )
    return codes, labels


def _format_rows(index: pd.Index | None, used_mask: NDArray[Any], selection: NDArray[Any]) -> str:
    labels = pd.RangeIndex(len(used_mask)) if index is None else index
    return format_row_labels(labels[used_mask][selection])
