"""Conversion of a table of strings to numbers, booleans and text, for `read_table`."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hatmatrix.regression.design.data_validation.text import MISSING_VALUE_WORDS, may_be_region_code
from hatmatrix.regression.linalg.arrays import Array

# These are missing in any column: no one names a category with them.
_ERROR_VALUES = frozenset(
    ("", "NaN", "<NA>", "#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!")
)
# These are missing among numbers. A dash is not, since accounting formats print 0 as a dash.
NUMERIC_MISSING_VALUES = (
    _ERROR_VALUES | MISSING_VALUE_WORDS | {"nan", "na", "n.a.", "None", ".", "..", "?"}
)
_GROUP_SEPARATORS = " \u00a0\u202f\u2009'’"


def _compile_number_list(decimal: str, thousands: str) -> re.Pattern[str]:
    """Compile a pattern for newline-terminated numbers, so that one match tests a whole column."""
    mark, separator = re.escape(decimal), f"[{thousands}{_GROUP_SEPARATORS}]"
    ungrouped_pattern = rf"(?:\d++(?:{mark}\d*+)?|{mark}\d++)(?:[eE][-+]?\d++)?"
    # Groups of two digits are the Indian style: 12,34,567.
    grouped = rf"[1-9](?:\d?\d?|\d?(?:,\d\d)+(?=,\d{{3}}))(?:{separator}\d{{3}})+(?:{mark}\d+)?"
    return re.compile(rf"(?:[-+−–]?(?:{ungrouped_pattern}|{grouped}|(?i:inf|infinity))\n)++")


_THOUSANDS = {".": ",", ",": "."}
_NUMBER_LISTS = {mark: _compile_number_list(mark, other) for mark, other in _THOUSANDS.items()}
# Integers that are codes: with a leading zero, or more digits than float64 keeps.
_CODE = re.compile(r"\n(?:0\d++|\d{16,}+)\n")


@dataclass(frozen=True)
class _NumericColumn:
    """A column whose cells are all numbers or missing values."""

    text: str  # The numbers, each followed by a newline.
    missing_mask: Array
    decimal_marks: tuple[str, ...]  # Those with which every number is valid.


def is_number(cell: str) -> bool:
    """Return whether `cell` is a number, with either decimal mark."""
    return any(pattern.fullmatch(f"{cell}\n") for pattern in _NUMBER_LISTS.values())


def parse_cells(
    cells: pd.DataFrame,
    *,
    decimal: str | None,
    is_comma_separated: bool,
    na_values: Mapping[str, Collection[str]],
    text_columns: Collection[str],
) -> pd.DataFrame:
    """Convert each column of strings to its type. `cells` is indexed by row number in the file."""
    names = list(cells.columns)
    columns = [column.mask(column.isin(na_values[name]), "") for name, column in cells.items()]
    numeric = {}
    for j, column in enumerate(columns):
        if names[j] not in text_columns and (match := _match_numbers(column)):
            numeric[j] = match
    if decimal is None:
        decimal = _infer_decimal_mark(columns, numeric, is_comma_separated)
    numeric = {j: match for j, match in numeric.items() if decimal in match.decimal_marks}
    markers_among_numbers = {
        marker for j, match in numeric.items() for marker in columns[j][match.missing_mask].unique()
    }
    parsed = {}
    for j, column in enumerate(columns):
        if j in numeric:
            values = _parse_numbers(numeric[j], decimal)
            # The marker -999 also matches the cell -999.0.
            sentinels = pd.to_numeric(list(na_values[names[j]]), errors="coerce")
            sentinel_mask = np.isin(values, sentinels)
            parsed[j] = np.where(sentinel_mask, np.nan, values) if sentinel_mask.any() else values
        elif names[j] in text_columns:
            parsed[j] = column.mask(column == "").astype("str").array
        else:
            parsed[j] = _parse_text(column, markers_among_numbers)
    return pd.DataFrame(parsed).set_axis(names, axis="columns")


def _match_numbers(column: pd.Series) -> _NumericColumn | None:
    missing_mask = column.isin(NUMERIC_MISSING_VALUES).to_numpy()
    if missing_mask.all():
        is_empty = column.isin(_ERROR_VALUES).all()
        return _NumericColumn("", missing_mask, tuple(_THOUSANDS)) if is_empty else None
    values = column.to_numpy()[~missing_mask].tolist()
    text = "\n".join(values) + "\n"
    marks = tuple(mark for mark, pattern in _NUMBER_LISTS.items() if pattern.fullmatch(text))
    has_codes = "." not in text and "," not in text and _CODE.search(f"\n{text}")
    if not marks or has_codes or text.count("\n") != len(values):
        return None
    return _NumericColumn(text, missing_mask, marks)


def _infer_decimal_mark(
    columns: list[pd.Series], numeric: dict[int, _NumericColumn], is_comma_separated: bool
) -> str:
    """Return the decimal mark that the unambiguous columns use. Raise ValueError if in doubt."""

    def describe_example(j: int, marks: tuple[str, ...]) -> str:
        row, cell = next(
            (row, cell)
            for row, cell in columns[j].items()
            if re.search("[.,]", cell)
            and marks == tuple(m for m in _THOUSANDS if _NUMBER_LISTS[m].fullmatch(f"{cell}\n"))
        )
        return f"{cell!r} (column {columns[j].name!r}, row {row})"

    remedy = "Pass decimal='.' or decimal=',' to say which is the decimal mark."
    evidence = {match.decimal_marks: j for j, match in reversed(numeric.items())}
    if (".",) in evidence and (",",) in evidence and not is_comma_separated:
        point, comma = (describe_example(evidence[mark,], (mark,)) for mark in ".,")
        raise ValueError(f"The file has both {point} and {comma}. {remedy}")
    for mark in ".,":
        if (mark,) in evidence:
            return mark
    for j, match in numeric.items():
        # A program that separates fields with commas writes decimal points.
        if "," in match.text or ("." in match.text and not is_comma_separated):
            raise ValueError(
                f"{describe_example(j, match.decimal_marks)} may have a decimal mark or a "
                f"thousands separator. {remedy}"
            )
    return "."


def _parse_numbers(column: _NumericColumn, decimal: str) -> Array:
    text = column.text.replace("−", "-").replace("–", "-")
    for separator in _THOUSANDS[decimal] + _GROUP_SEPARATORS:
        text = text.replace(separator, "")
    values = np.full(len(column.missing_mask), np.nan)
    values[~column.missing_mask] = np.array(text.replace(decimal, ".").split(), dtype=float)
    is_integer = not (column.missing_mask.any() or re.search(r"[.,eEiI]", text))
    return values.astype(np.int64) if is_integer and np.abs(values).max() < 2**53 else values


def _parse_text(column: pd.Series, markers_among_numbers: set[str]) -> Any:
    """Convert to booleans or strings. A word such as NA is missing if it is so among numbers."""
    values = set(column.unique())
    missing_values = _ERROR_VALUES | (markers_among_numbers & MISSING_VALUE_WORDS)
    if "NA" in values & missing_values and may_be_region_code(str(column.name), values):
        raise ValueError(
            f"'NA' marks missing values among the file's numbers, but in column {column.name!r} "
            f"(row {column.eq('NA').idxmax()}) it may be a code. Pass as_text=[{column.name!r}] "
            "to keep it, or na_values=['NA'] if it is missing there too."
        )
    present_values = values - NUMERIC_MISSING_VALUES
    if present_values and all(value.lower() in ("true", "false") for value in present_values):
        booleans = column.map({value: value.lower() == "true" for value in present_values})
        return booleans.astype(bool if values == present_values else "boolean").array
    return column.mask(column.isin(missing_values)).astype("str").array
