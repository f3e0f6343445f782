"""Detection of rows of totals, means and other summary statistics among the observations.

A label such as "Total" only makes a row a candidate, since it may be the name of a company. The
row's numbers must also equal that statistic of other rows.
"""

import string
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_object_dtype

from hatmatrix._formatting import format_list, format_row_labels
from hatmatrix.regression.design.cell_parsing import is_number
from hatmatrix.regression.linalg.arrays import Array

_WORDS_BY_STATISTIC = {
    "total": "total totals subtotal subtotals sum overall all summe gesamt insgesamt zwischensumme "
    "gesamtergebnis totale totaal totalt somme suma soma итого всего 合计 合計 总计 小计 小計 합계",
    "mean": "mean means average averages avg mittelwert durchschnitt moyenne media média promedio "
    "gemiddelde среднее 平均 平均值 평균",
    "spread": "sd std stdev stddev dev deviation standardabweichung var variance se sem error err",
    "count": "count n obs observations anzahl",
    "minimum": "min minimum",
    "maximum": "max maximum",
    "median": "median 50%",
    "quartile": "q1 q3 25% 75%",
    "range": "range",
}
_STATISTIC_BY_WORD = {
    word: statistic for statistic, words in _WORDS_BY_STATISTIC.items() for word in words.split()
}
_QUALIFIERS = frozenset(("standard", "st", "sample", "size", "number", "no", "of", "value", "s"))
_PUNCTUATION = str.maketrans(dict.fromkeys(string.punctuation.replace("%", "") + "：", " "))
# Each maps a block of rows to the values that a summary row may have, with a row per alternative.
_CALCULATORS: dict[str, Callable[[Array], Any]] = {
    "total": lambda block: [np.nansum(block, axis=0), np.nanmean(block, axis=0)],
    "mean": lambda block: [np.nanmean(block, axis=0)],
    "spread": lambda block: [
        *(np.nanvar(block, axis=0, ddof=ddof) ** power for ddof in (0, 1) for power in (0.5, 1)),
        np.nanstd(block, axis=0, ddof=1) / np.sqrt(np.isfinite(block).sum(axis=0)),
    ],
    "count": lambda block: [np.isfinite(block).sum(axis=0), np.full(block.shape[1], len(block))],
    "minimum": lambda block: [np.nanmin(block, axis=0)],
    "maximum": lambda block: [np.nanmax(block, axis=0)],
    "median": lambda block: [np.nanmedian(block, axis=0)],
    "quartile": lambda block: np.nanquantile(block, [0.25, 0.75], axis=0),
    "range": lambda block: [np.nanmax(block, axis=0) - np.nanmin(block, axis=0)],
}
# A long frame is searched in full only if there is a label this near an end, or in the row with
# the largest value.
_EDGE_ROW_COUNT = 1000
# A label that occurs this often is judged by that many of its rows.
_MAX_ROWS_PER_LABEL = 5
_MIN_GROUP_CELLS = 6
_MAX_LABELS = 100
_MAX_NUMERIC_COLUMNS = 50


def reject_summary_rows(data: pd.DataFrame, used_names: list[str], complete_mask: Array) -> None:
    """Raise ValueError if a row in `complete_mask` summarizes other rows of `data`."""
    numeric_columns: list[int] = []
    label_columns = []
    if data.index.dtype.kind == "O":
        label_columns = [data.index.get_level_values(j).array for j in range(data.index.nlevels)]
    used = set(used_names)
    for j, (name, dtype) in enumerate(zip(data.columns.tolist(), data.dtypes.array, strict=True)):
        if dtype.kind in "OU":
            label_columns.append(data.iloc[:, j].array)
        if dtype.kind in "iuf" or (is_object_dtype(dtype) and str(name) in used):
            numeric_columns.insert(0 if str(name) in used else len(numeric_columns), j)
    used_count = sum(str(data.columns[j]) in used for j in numeric_columns)
    if not used_count or len(data) < 3:
        return

    def iterate_numbers(count: int) -> Iterator[Array]:
        for j in numeric_columns[:count]:
            column = data.iloc[:, j]
            if is_object_dtype(column):
                column = pd.to_numeric(column, errors="coerce")
            yield column.to_numpy(float)

    first_column = next(iterate_numbers(1))
    largest_row = int(first_column.argmax())
    if np.isnan(first_column[largest_row]):
        largest_row = int(np.nan_to_num(first_column, nan=-np.inf).argmax())
    labels: dict[int, str] = {}
    with np.errstate(all="ignore"):
        for column in label_columns:
            if _has_candidates(column, largest_row, data, numeric_columns):
                numbers = np.column_stack(list(iterate_numbers(_MAX_NUMERIC_COLUMNS)))
                labels |= _find_labelled_rows(column, numbers)
        may_have_unlabelled_total = not labels and used_count > 1 and len(data) > 8
        if may_have_unlabelled_total and all(
            _is_sum_of_others(column, largest_row) for column in iterate_numbers(used_count)
        ):
            labels[largest_row] = ""
    rows = [row for row in sorted(labels) if complete_mask[row]]
    if not rows:
        return
    names = list(dict.fromkeys(filter(None, map(labels.get, rows))))
    if names:
        description, escape = f"labelled {format_list(names)}", "change the label"
    else:
        description, escape = "equal to the sum of the other rows", "use ols_arrays"
    positions = str(rows) if len(rows) <= 20 else "[...]"
    raise ValueError(
        f"The data have totals or other summary statistics in {format_row_labels(data.index[rows])}"
        f", {description}. Keep only observations, as with data.drop(data.index[{positions}]). If "
        f"such a row is an observation, {escape}."
    )


def _is_sum_of_others(values: Array, row: int) -> bool:
    total = values.sum()
    if np.isnan(total):
        total = np.nansum(values)
    # In a doubling series, the last value is also the sum of the others.
    return bool(
        abs(total - 2 * values[row]) < 1e-6 * values[row]
        and values[row] > 2 * np.nanmax(np.delete(values, row))
    )


def _split_words(text: str) -> list[str]:
    return text.lower().translate(_PUNCTUATION).split()


def _get_statistic(label: Any) -> str | None:
    """Return the statistic that `label` names. Only totals and means may also name a group."""
    words = _split_words(label) if isinstance(label, str) else []
    if _STATISTIC_BY_WORD.keys().isdisjoint(words):
        return None
    statistics = [_STATISTIC_BY_WORD.get(word) for word in words if word not in _QUALIFIERS]
    for statistic in "mean", "total":
        if statistic in statistics and len(words) <= 6:
            return statistic
    return statistics[0] if statistics and all(statistics) else None


def _has_candidates(
    column: Any, largest_row: int, data: pd.DataFrame, numeric_columns: list[int]
) -> bool:
    """Screen `column` for summary labels, in time that does not grow with its length."""
    is_long = len(column) > 2 * _EDGE_ROW_COUNT
    if is_long:
        column = column[np.r_[:_EDGE_ROW_COUNT, -_EDGE_ROW_COUNT:0, largest_row]]
    cells = np.asarray(column, dtype=object).tolist()
    try:
        text = " ".join(set(cells))
    except TypeError:  # Missing values, numbers or lists.
        cells = [cell if isinstance(cell, str) else "" for cell in cells]
        text = " ".join(set(cells))
    if _STATISTIC_BY_WORD.keys().isdisjoint(_split_words(text)):
        return False
    counts = []
    for label, count in Counter(cells).items():
        statistic = _get_statistic(label)
        # A frequent label in consecutive rows is a category, like "Average" in a rating.
        is_category = (
            statistic not in (None, "total")
            and count > _MAX_ROWS_PER_LABEL
            and (label, label) in pairwise(cells)
        )
        if statistic and not is_category:
            counts.append(count)
    if is_long and counts and min(counts) > 2 * _MAX_ROWS_PER_LABEL:
        # Frequent labels are categories or subtotals, and the first rows show which.
        head = data.iloc[:_EDGE_ROW_COUNT, numeric_columns[:_MAX_NUMERIC_COLUMNS]]
        numbers = head.select_dtypes("number").to_numpy(float, na_value=np.nan)
        return bool(_find_labelled_rows(column[:_EDGE_ROW_COUNT], numbers))
    return bool(counts)


def _find_labelled_rows(column: Any, numbers: Array) -> dict[int, str]:
    """Return the label of each row that is the statistic which its label in `column` names."""
    cells = np.asarray(column, dtype=object)
    codes, labels = pd.factorize(np.where([isinstance(cell, str) for cell in cells], cells, ""))
    statistics = {
        code: name for code, label in enumerate(labels) if (name := _get_statistic(label))
    }
    is_candidate = np.isin(codes, list(statistics))
    ordinary_rows, candidate_rows = np.flatnonzero(~is_candidate), np.flatnonzero(is_candidate)
    if len(ordinary_rows) < 2:
        return {}
    ordinary = numbers[ordinary_rows]
    largest = np.fmax.reduce(np.abs(ordinary))
    # The second block includes candidates that are not at an end, as they may be observations.
    whole_blocks = [ordinary, numbers[ordinary_rows[0] : ordinary_rows[-1] + 1]]
    if len(whole_blocks[1]) == len(ordinary):
        del whole_blocks[1]
    # The runs of ordinary rows between candidates, as bounds in `ordinary`.
    bounds = np.unique([0, *np.searchsorted(ordinary_rows, candidate_rows), len(ordinary)])

    codes_by_name: dict[str, list[int]] = {}
    for code, label in enumerate(labels[:_MAX_LABELS]):
        if code not in statistics and label:
            codes_by_name.setdefault(" ".join(_split_words(label)), []).append(code)

    def is_summary(row: int, statistic: str, is_frequent: bool) -> bool:
        def matches(block: Array, is_group: bool) -> bool:
            return _matches_block(numbers[row], statistic, block, largest, is_group=is_group)

        if not is_frequent and any(matches(block, is_group=False) for block in whole_blocks):
            return True
        # "Adelie mean" may stand anywhere, and summarizes the rows labelled "Adelie".
        group_words = [word for word in _split_words(cells[row]) if word not in _STATISTIC_BY_WORD]
        group_codes = codes_by_name.get(" ".join(group_words))
        if group_codes and matches(numbers[np.isin(codes, group_codes)], is_group=True):
            return True
        # At an end of the table, it may be a weighted mean, as in a pivot table's margin.
        if row in (0, len(cells) - 1) and statistic in ("total", "mean") and not group_words:
            distances = (pd.DataFrame(ordinary).mean() - numbers[row]).abs()
            z_scores = (distances / pd.DataFrame(ordinary).std()).dropna()
            if np.sum(codes == codes[row]) == 1 and len(z_scores) > 1 and (z_scores < 0.5).all():
                return True
        i = int(np.searchsorted(bounds, np.searchsorted(ordinary_rows, row)))
        adjacent_runs = pairwise(bounds[max(i - 1, 0) : i + 2])
        return statistic in ("total", "mean") and any(
            matches(ordinary[start:end], is_group=True) for start, end in adjacent_runs
        )

    is_confirmed = np.zeros(len(cells), dtype=bool)
    for code, statistic in list(statistics.items())[-_MAX_LABELS:]:
        rows = np.flatnonzero(codes == code)
        sample, is_frequent = rows[:_MAX_ROWS_PER_LABEL], len(rows) > _MAX_ROWS_PER_LABEL
        matches = [is_summary(row, statistic, is_frequent) for row in sample.tolist()]
        if 2 * sum(matches) > len(sample):
            is_confirmed[rows] = True
        elif statistic == "total" and not is_frequent:
            is_confirmed[sample[matches]] = True
    # Subtotals that are not next to their groups still add up to the total.
    total_rows = np.isin(codes, [code for code in statistics if statistics[code] == "total"])
    if total_rows.sum() > 1 and np.any(
        np.isclose(np.nansum(numbers[total_rows], axis=0), np.nansum(ordinary, axis=0), 1e-6, 0)
        & (np.fmax.reduce(numbers[total_rows]) > largest)
    ):
        is_confirmed |= total_rows
    # Below a column of numbers, the label is enough: the row may be a weighted average.
    if is_candidate[-1] and all(is_number(cell) for cell in map(str, cells[ordinary_rows[:20]])):
        is_confirmed[-1] = True
    # A row of a run of summaries may include the earlier ones in its statistic.
    run_ids = np.searchsorted(ordinary_rows, candidate_rows)
    confirmed_rows = candidate_rows[np.isin(run_ids, run_ids[is_confirmed[candidate_rows]])]
    return {int(row): cells[row] for row in confirmed_rows}


def _matches_block(
    row: Array, statistic: str, block: Array, largest: Array, *, is_group: bool
) -> bool:
    """Return whether `row` is `statistic` of `block`. `largest` is each column's magnitude.

    A small group can match by chance, so it must match in every column, and not just in most.
    """
    usable = np.isfinite(row) & (np.isfinite(block).sum(axis=0) > 1)
    if len(block) < 2 or not usable.any():
        return False
    row, block, largest = row[usable], block[:, usable], largest[usable]
    expected, deviation = np.array(_CALCULATORS[statistic](block)), np.nanstd(block, axis=0)
    # The row may be rounded to its last digit, if that is small beside the column's variation.
    scaled = row * 10.0 ** np.arange(8)[:, None]
    decimal_count = (np.abs(scaled - np.rint(scaled)) > 1e-6).sum(axis=0)
    tolerance = np.minimum(0.5 * 10.0**-decimal_count, 0.1 * deviation) + 1e-6 * np.abs(row)
    matches = (np.abs(expected - row) <= tolerance).any(axis=0)
    if statistic == "total":
        if np.any((np.abs(expected[0] - row) <= 1e-3 * np.abs(row)) & (np.abs(row) > 2 * largest)):
            return True
        # After some observations are filtered out, the total exceeds the sum of the rest.
        matches |= (np.abs(row) >= 0.9 * np.abs(expected[0])) & (np.abs(row) > 3 * largest)
    if statistic not in ("total", "mean", "spread"):
        return bool(matches.all() and (statistic == "count" or deviation.any()))
    # A column that is constant, like a group's key, matches by itself.
    matches = matches[(deviation > 0) | (row != np.nanmax(block, axis=0))]
    if is_group:
        return bool(matches.all() and len(matches) * len(block) >= _MIN_GROUP_CELLS)
    return bool(2 * matches.sum() > len(matches))
