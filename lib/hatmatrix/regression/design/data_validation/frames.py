"""Diagnosis of a DataFrame that was parsed from a file with the wrong options."""

import re
from typing import NoReturn

import pandas as pd

from hatmatrix._formatting import format_list, suggest_name
from hatmatrix.regression.design.cell_parsing import is_number
from hatmatrix.regression.design.data_validation.text import normalize_spelling, quote_column_name

_DELIMITERS = ";\t|,"
_USE_READ_TABLE = "Read the file with hm.read_table(file)."


def raise_missing_column(name: str, data: pd.DataFrame) -> NoReturn:
    """Raise ValueError for the absent column `name`, with the likely cause."""
    raise ValueError(f"The data have no column {name!r}. {_diagnose_missing_column(name, data)}")


def _diagnose_missing_column(name: str, data: pd.DataFrame) -> str:
    headers = [str(label) for label in data.columns]
    for header in headers:
        if name == _strip_field(header):
            return (
                f"The header {header!r} has spaces, quotes or a byte-order mark. {_USE_READ_TABLE}"
            )
        if _normalize_header(header) == _normalize_header(name):
            return (
                f"The header is spelled {header!r}: case, spaces and punctuation count. "
                f"Write `{header}` in the formula, or use data.rename(columns=...)."
            )
    if any(header.startswith(("ÿþ", "þÿ")) for header in headers):
        return f"The file appears to be UTF-16. {_USE_READ_TABLE}"
    for header in headers:
        if name in _split_fields(header):
            return (
                f"The header {header[:80]!r} was not split at its delimiter "
                f"(sep={max(_DELIMITERS, key=header.count)!r}). {_USE_READ_TABLE}"
            )
    if len(headers) == 1 and name in headers[0].split():
        return f"The header {headers[0][:80]!r} has several names. Read the file with sep=' '."
    # Under a title, the real header makes every column text, or the last column is unnamed.
    if data.select_dtypes("number").columns.size and not headers[-1].startswith("Unnamed"):
        for header, (_, column) in zip(headers, data.items(), strict=True):
            if column.dtype.kind == "O" and column.isin([name]).any():
                return (
                    f"It is a value of the column {header!r}. Name that column, or write "
                    f"I({quote_column_name(header)} == {name!r}) for an indicator of the value."
                )
    first_cells = data.head(30).reset_index(allow_duplicates=True).to_numpy(object).flat
    if any(isinstance(cell, str) and name in _split_fields(cell) for cell in first_cells):
        return (
            "That name is among the values, so a title precedes the header. Read the file with "
            "hm.read_table(file), and pass header_row= if necessary."
        )
    if len(headers) > 1 and sum(map(is_number, headers)) > len(headers) / 2:
        return (
            f"The headers are numbers ({format_list(headers)}), so the file may have no header "
            "row. Read it with hm.read_table(file, column_names=[...])."
        )
    return (
        f"A formula sees only the data's columns: {format_list(headers, 20)}."
        f"{suggest_name(name, headers)}"
    )


def _normalize_header(header: str) -> str:
    return re.sub(r"[\s_\-.,:;()\[\]/'\"%$#*?!]", "", normalize_spelling(header))


def _strip_field(text: str) -> str:
    return text.removeprefix("\ufeff").removeprefix("ï»¿").strip().strip('"')


def _split_fields(text: str) -> list[str]:
    return [_strip_field(field) for field in re.split(f"[{_DELIMITERS}]", text)]


def reject_shifted_columns(data: pd.DataFrame) -> None:
    """Raise ValueError if pandas made an index of the first fields of lines that were too long."""
    index = data.index
    if any(name is not None for name in index.names):
        return
    if index.nlevels > 1 and index.levels[0].dtype.kind in "if" and not _is_concatenated(data):
        raise ValueError(
            f"The index has {index.nlevels} unnamed levels, as when a file's lines have more "
            f"commas than its header. {_USE_READ_TABLE} If the index is intended, use "
            "data.reset_index()."
        )
    last_name = str(data.columns[-1])
    if (
        not index.equals(pd.RangeIndex(len(data)))
        and not last_name.startswith("Unnamed")
        and data.iloc[:, -1].isna().all()
    ):
        raise ValueError(
            f"The last column, {last_name!r}, is empty and the index is not 0, 1, 2, … If the "
            f"file's lines end with a delimiter, pandas has shifted every column by one. "
            f"{_USE_READ_TABLE} If the column really is empty and you have only dropped or "
            "sorted rows, use data.dropna(axis=1, how='all')."
        )


def _is_concatenated(data: pd.DataFrame) -> bool:
    """Return whether the index is like that of pd.concat(tables, keys=...)."""
    return bool(data.index.get_level_values(-1)[:2].tolist() == [0, 1])
