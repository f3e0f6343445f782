"""Checks that the rows of a fit are one time series, as HAC and autocorrelation tests assume."""

import numpy as np
import pandas as pd

from hatmatrix._formatting import format_list, format_row_labels
from hatmatrix.regression.design.matrices import Design
from hatmatrix.regression.linalg.arrays import Array

_CALENDAR_NAMES = frozenset(("year", "yr", "fyear", "date"))
_COUNTER_NAMES = frozenset(("time", "period", "wave"))  # these may also hold measurements
_SUBPERIOD_NAMES = frozenset(("quarter", "qtr", "month", "week", "day", "hour"))


def validate_time_order(operation: str, design: Design) -> None:
    """Raise if the used rows are known not to be consecutive periods of one series, in order."""
    index, used_mask = design.input_index, design.complete_mask
    if index is not None:
        _reject_panel(operation, index, design.data, used_mask)
    if len(design.y) < len(used_mask):
        first, last = used_mask.nonzero()[0][[0, -1]]
        if len(gaps := first + np.flatnonzero(~used_mask[first:last])):
            labels = pd.Index(gaps) if index is None else index[gaps]
            raise ValueError(
                f"{operation} requires consecutive periods, but the fit dropped "
                f"{format_row_labels(labels)} from the middle of the series. Fill in the missing "
                "values, or fit a range of rows without gaps."
            )
    if index is not None and isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
        _validate_dates(operation, index[used_mask])


def _validate_dates(operation: str, dates: pd.DatetimeIndex | pd.PeriodIndex) -> None:
    if not (dates.is_monotonic_increasing and dates.is_unique):
        raise ValueError(
            f"{operation} requires one time series in time order, but the index has repeated or "
            "unsorted dates. Use data.sort_index(); for a panel, use robust('CR1', cluster=...)."
        )
    if isinstance(dates, pd.PeriodIndex):
        if dates.freqstr in ("B", "D"):  # daily data may skip weekends and holidays
            return
        steps = np.diff(dates.asi8)
    elif dates.is_normalized and ((dates.day == dates.day[0]) | dates.is_month_end).all():
        steps = np.diff(dates.year * 12 + dates.month)
    else:
        return
    if len(steps) and steps.max() > steps.min():
        raise ValueError(
            f"{operation} requires consecutive periods, but the index has a gap after "
            f"{dates[steps.argmax()]}. Fill in the missing periods, or fit a range without gaps."
        )


def _reject_panel(
    operation: str, index: pd.Index, data: pd.DataFrame | None, used_mask: Array
) -> None:
    """Raise if the time columns and index levels show that a period occurs in several places."""
    if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
        return  # `_validate_dates` is stricter
    time_names = _CALENDAR_NAMES | _COUNTER_NAMES | _SUBPERIOD_NAMES
    candidates = [(name, index.get_level_values(i)) for i, name in enumerate(index.names)]
    if data is not None:
        candidates += [
            (name, data.iloc[:, j])
            for j, (name, dtype) in enumerate(data.dtypes.items())
            if str(name).lower() in time_names or _is_date_type(dtype)
        ]
    columns = {
        str(name): pd.Index(values)[used_mask]
        for name, values in candidates
        if str(name).lower() in time_names or _is_date_type(values.dtype)
    }
    names = {name.lower() for name in columns}
    has_calendar = bool(names & _CALENDAR_NAMES) or any(
        _is_date_type(values.dtype) for values in columns.values()
    )
    if not (has_calendar or names & _COUNTER_NAMES) or any(
        values.is_monotonic_increasing and values.is_unique for values in columns.values()
    ):
        return
    keys = pd.DataFrame(columns).dropna()
    periods = keys.groupby(list(columns), sort=False).ngroup().to_numpy()  # by first occurrence
    is_repeat = periods < np.maximum.accumulate(periods)
    if has_calendar:
        is_panel = is_repeat.any()
    else:  # a counter runs through the same sequence again, and a measurement does not
        is_panel = 6 * np.count_nonzero(is_repeat[1:] & (np.diff(periods) == 1)) >= len(periods) > 0
    # Adjacent rows may share a year, as months do, but not a date.
    if not is_panel and any(
        name.lower() == "date" or _is_date_type(values.dtype) for name, values in columns.items()
    ):
        is_repeat = keys.duplicated().to_numpy()
        is_panel = is_repeat.any()
    if is_panel:
        period = keys.iloc[[is_repeat.argmax()]].astype(str).iloc[0]
        raise ValueError(
            f"{operation} requires one time series in time order, but the period "
            f"{', '.join(period)} in {format_list(columns)} occurs again in a later row. For a "
            "panel, use robust('CR1', cluster=...) or fit one unit. For one series, sort it by "
            "time and give it an index of distinct dates."
        )


def _is_date_type(dtype: object) -> bool:
    return getattr(dtype, "kind", "") == "M" or isinstance(dtype, pd.PeriodDtype)
