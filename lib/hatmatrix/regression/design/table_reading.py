"""`read_table`: reading a CSV, TSV, Excel or Stata file, and locating the table in it."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import chardet
import numpy as np
import pandas as pd

from hatmatrix._formatting import format_count, format_list, suggest_name
from hatmatrix.regression.design.cell_parsing import NUMERIC_MISSING_VALUES, is_number, parse_cells
from hatmatrix.regression.design.matrices import MAX_CELLS

# With more candidates, detection mistakes short Western files for other code pages.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
# Ties go to the earlier one, since the commas in "1,5;2,5" are as regular as the semicolons.
_DELIMITERS = "\t;|,"
_SEP_LINE = re.compile(r'"?sep=([^\n])"?[,;\t]*(?=\n)', re.IGNORECASE)
_QUOTED_FIELD = re.compile(r"""(?<![^\n,;\t| ])"(?:[^"]|"")*+"|['"]""")
_FOOTNOTE = re.compile(r"(sources?|notes?)\s*:|[*†©#] |```", re.IGNORECASE)
_YEAR = re.compile(r"(1[5-9]|20)\d\d")
_SAMPLE_ROW_COUNT = 200
_SAMPLE_LENGTH = 1_000_000


def read_table(
    path: str | os.PathLike[str],
    *,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    skip_rows: Collection[int] = (),
    column_names: Sequence[str] | None = None,
    na_values: Collection[Any] | Mapping[str, Collection[Any]] = (),
    as_text: bool | Collection[str] = False,
) -> pd.DataFrame:
    """Read the table in a CSV, TSV, Excel (.xlsx) or Stata (.dta) file.

    Titles, footnotes, empty rows and padding are removed. Codes such as 02102 stay text. If the
    file is ambiguous, a ValueError names the option to pass. Rows are numbered from 1, as in a
    spreadsheet.

    - `sep`, `decimal`, `encoding`: the delimiter, the decimal mark and the text encoding.
    - `sheet`: the name of the Excel sheet.
    - `header_row`: the row of column names. `column_names`: the names, if the file has none.
    - `skip_rows`: rows to omit, such as units or totals.
    - `na_values`: more values that mean "missing", for all columns or by column name.
    - `as_text`: columns to keep as text. If True, every cell is a string, and an empty one is "".

    >>> from importlib.resources import files
    >>> read_table(files("hatmatrix.data") / "savings_and_loan.csv").head(2)
       year  revenue  offices  profit_margin
    0     1     3.92     7298           0.75
    1     2     3.61     6855           0.71
    """
    path = Path(path).expanduser()
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}.")
    if path.suffix.lower() == ".dta":
        if skip_rows or header_row or column_names:
            raise ValueError("skip_rows, header_row and column_names do not apply to a .dta file.")
        return _read_stata(path, na_values, as_text)
    field_counts = None
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        decimal = decimal or "."
        cells = _read_excel_cells(path, sheet, decimal)
    else:
        cells, field_counts, sep = _read_delimited_cells(path, sep, encoding)
    cells = cells[(cells.to_numpy() != "").any(axis=1) & ~cells.index.isin(skip_rows)]
    if cells.empty:
        raise ValueError(f"{path.name} is empty.")

    numeric_columns = _find_numeric_columns(cells)
    field_count = cells.shape[1] if column_names is None else len(column_names)
    if column_names is None:
        if header_row is None:
            header_row = _find_header_row(cells, numeric_columns, strict=as_text is not True)
        elif header_row not in cells.index:
            raise ValueError(f"header_row={header_row!r} is not a non-empty row of {path.name}.")
        column_names = [" ".join(name.split()) for name in cells.loc[header_row]]
        if field_counts is not None:
            field_count = field_counts[header_row]
    cells = _drop_footnotes(cells.loc[(header_row or 0) + 1 :], numeric_columns)
    cells = _assign_column_names(cells, column_names, field_count)
    if as_text is True:
        return cells.reset_index(drop=True).astype("str")
    if cells.empty:
        raise ValueError(f"{path.name} has the header {format_list(cells.columns)}, but no data.")
    markers = _get_na_values_by_column(na_values, cells.columns)
    return parse_cells(
        cells,
        decimal=decimal,
        is_comma_separated=sep == ",",
        na_values={name: list(map(str, values)) for name, values in markers.items()},
        text_columns=_validate_column_names("as_text", as_text or (), cells.columns),
    )


def _read_delimited_cells(
    path: Path, sep: str | None, encoding: str | None
) -> tuple[pd.DataFrame, pd.Series, str]:
    """Return the cells and each row's number of fields, both by row number, and the delimiter."""
    content = path.read_bytes()
    if encoding is None:
        detection = chardet.detect(
            content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1
        )
        encoding = detection["encoding"]
    if encoding is None:
        raise ValueError(f"{path.name} is not a text file. Save it as .csv, .xlsx or .dta.")
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding).read().removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"Cannot decode {path.name}: {error}. Pass encoding=, or save it as CSV UTF-8."
        ) from None
    text = unicodedata.normalize("NFC", text).replace("\0", "")
    if sep_line := _SEP_LINE.match(text):
        sep, text = sep or sep_line[1], text[sep_line.end() :]
    sep = sep or _sniff_delimiter(text, path)
    if len(sep) != 1:
        raise ValueError(f"sep must be one character, not {sep!r}.")
    try:
        # pandas pads short rows, and needs the longest row's length in advance.
        records = csv.reader(io.StringIO(text), delimiter=sep, skipinitialspace=True)
        field_counts = pd.Series([0, *map(len, records)])
        column_count = max(field_counts.max(), 1)
        if column_count * len(field_counts) > MAX_CELLS:
            raise ValueError(f"{path.name} has more than {MAX_CELLS:,} cells.")
        cells = pd.read_csv(
            io.StringIO(text),
            sep=sep,
            names=range(column_count),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        )
    except (csv.Error, pd.errors.ParserError) as error:
        raise ValueError(
            f"Cannot parse {path.name} with sep={sep!r}: {str(error).strip().rstrip('.')}. Check "
            "for a quotation mark that is not closed."
        ) from None
    return _convert_cells(cells, str.strip), field_counts, sep


def _sniff_delimiter(text: str, path: Path) -> str:
    # The sniffer fails on quoted line breaks, and on short lines such as titles and notes.
    lines = _QUOTED_FIELD.sub("", text[:_SAMPLE_LENGTH]).split("\n")[:_SAMPLE_ROW_COUNT]
    counts = [sum(map(line.count, _DELIMITERS)) for line in lines]
    nonzero_counts = sorted(filter(None, counts))
    if not nonzero_counts:
        return ","
    min_count = nonzero_counts[(len(nonzero_counts) + 1) // 4]
    sample = "\n".join(
        line for line, count in zip(lines, counts, strict=True) if count >= min_count
    )
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_DELIMITERS)
    try:
        return sniffer.sniff(sample, _DELIMITERS).delimiter
    except csv.Error:
        raise ValueError(
            f"Cannot determine the delimiter of {path.name}. Pass sep=',', sep=';' or sep='\\t'."
        ) from None


def _read_excel_cells(path: Path, sheet: str | None, decimal: str) -> pd.DataFrame:
    try:
        sheets = pd.read_excel(
            path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="openpyxl"
        )
    except (BadZipFile, KeyError) as error:
        raise ValueError(f"{path.name} is not an Excel workbook: {error}.") from None
    if sheet is None:
        candidates = [name for name, cells in sheets.items() if min(cells.shape) > 1]
        if len(candidates) > 1:
            raise ValueError(
                f"{path.name} has tables on the sheets {format_list(candidates, 20)}. Choose one, "
                f"as in sheet={candidates[0]!r}."
            )
        sheet = candidates[0] if candidates else next(iter(sheets))
    if sheet not in sheets:
        raise ValueError(f"sheet must be one of {format_list(sheets, 20)}, not {sheet!r}.")

    def format_cell(cell: Any) -> str:
        if isinstance(cell, str):
            return unicodedata.normalize("NFC", cell.strip())
        if isinstance(cell, int | float):
            if pd.isna(cell):  # an error cell
                return ""
            # A large whole number gets an exponent, so that it is not taken for a code.
            text = f"{cell:.16e}" if abs(cell) >= 1e15 else str(cell)
            return text.replace(".", decimal)
        return str(cell).removesuffix(" 00:00:00")

    return _convert_cells(sheets[sheet], format_cell)


def _convert_cells(cells: pd.DataFrame, convert: Any) -> pd.DataFrame:
    """Apply `convert` to each cell, and number the rows from 1."""
    strings = np.frompyfunc(convert, 1, 1)(cells.to_numpy(object))
    return pd.DataFrame(strings, pd.RangeIndex(1, len(cells) + 1), dtype=object, copy=False)


def _read_stata(path: Path, na_values: Any, as_text: bool | Collection[str]) -> pd.DataFrame:
    table = pd.read_stata(path)
    # If only some values have labels, as in 99 = "refused", the variable is a measurement.
    partly_labelled = [
        name
        for name, column in table.select_dtypes("category").items()
        if not all(isinstance(level, str) for level in column.cat.categories)
    ]
    if partly_labelled:
        codes = pd.read_stata(path, columns=partly_labelled, convert_categoricals=False)
        table[partly_labelled] = codes
    for name, values in _get_na_values_by_column(na_values, table.columns).items():
        table[name] = table[name].mask(table[name].isin([*values, ""]))
    if as_text is True:
        return table.astype("str").fillna("")
    text_columns = _validate_column_names("as_text", as_text or (), table.columns)
    return table.astype(dict.fromkeys(text_columns, "str"))


def _find_numeric_columns(cells: pd.DataFrame) -> list[int]:
    """Return the columns in which at least half of the sampled values are numbers."""
    numeric_columns = []
    for j, column in cells.head(_SAMPLE_ROW_COUNT).items():
        flags = [is_number(cell) for cell in column if cell not in NUMERIC_MISSING_VALUES]
        if flags and 2 * sum(flags) >= len(flags):
            numeric_columns.append(j)
    return numeric_columns


def _find_header_row(cells: pd.DataFrame, numeric_columns: list[int], *, strict: bool) -> int:
    """Return the number of the fullest row above the first row of numbers.

    If `strict` is true, a second row of labels above the numbers is an error.
    """
    sample = cells.head(_SAMPLE_ROW_COUNT)
    filled = sample != ""
    filled_counts = filled.sum(axis=1)
    is_wide = filled_counts > filled_counts.max() / 2
    candidates = sample[numeric_columns]
    number_counts = candidates.map(is_number).sum(axis=1)
    label_counts = (~candidates.isin(NUMERIC_MISSING_VALUES)).sum(axis=1) - number_counts
    is_data = is_wide & (number_counts > label_counts)
    first_data_row = is_data.idxmax() if is_data.any() else sample.index[-1] + 1
    # The first name may be empty, as above the row labels that R and pandas write.
    first_column = filled.any().idxmax()
    name_counts = (filled_counts + ~filled[first_column]).loc[: first_data_row - 1]
    if not (name_counts > filled_counts.max() / 2).any():
        numbers = filter(is_number, candidates.loc[first_data_row])
        if all(map(_YEAR.fullmatch, numbers)):
            return int(first_data_row)
        raise ValueError(
            f"The table starts in row {first_data_row} with numbers "
            f"({format_list(sample.loc[first_data_row])}), so it may have no header. Pass "
            f"column_names=[...], or header_row={first_data_row} if these are the names. If a "
            "shorter header precedes it, check for values that contain the delimiter, as 1,5 does."
        )
    header_row = int(name_counts.idxmax())
    is_label_row = (label_counts > len(numeric_columns) / 2).loc[
        header_row + 1 : first_data_row - 1
    ]
    if strict and is_label_row.any():
        row = is_label_row.idxmax()
        raise ValueError(
            f"Row {header_row} ({format_list(sample.loc[header_row], 4)}) and row {row} "
            f"({format_list(sample.loc[row], 4)}) both look like headers. Pass skip_rows=[{row}] "
            f"if row {row} has units or notes, or header_row={row} if it has the column names."
        )
    return header_row


def _drop_footnotes(cells: pd.DataFrame, numeric_columns: list[int]) -> pd.DataFrame:
    """Drop the last rows if they start like a note, or are one piece of text below numbers."""
    end = len(cells)
    while end:
        row = cells.iloc[end - 1]
        filled = row[row != ""]
        first_column, text = filled.index[0], filled.iloc[0]
        is_note = _FOOTNOTE.match(text) and not any(map(is_number, row[numeric_columns]))
        is_below_numbers = first_column in numeric_columns[:1] and not (
            is_number(text) or text in NUMERIC_MISSING_VALUES
        )
        if not (is_note or (is_below_numbers and len(filled) == 1 and len(row) > 1)):
            break
        end -= 1
    return cells.iloc[:end]


def _assign_column_names(
    cells: pd.DataFrame, names: Sequence[str], field_count: int
) -> pd.DataFrame:
    """Name the columns, and drop those with neither a name nor a value."""
    if len(names) > cells.shape[1]:
        raise ValueError(
            f"column_names has {len(names)} names, but the file has "
            f"{format_count(cells.shape[1], 'column')}."
        )
    names = [*names, *[""] * (cells.shape[1] - len(names))]
    has_overflow = (cells.iloc[:, field_count:] != "").any(axis=1)
    if has_overflow.any():
        row = has_overflow.idxmax()
        raise ValueError(
            f"Row {row} ({format_list(cells.loc[row], 12)}) has more values than the header's "
            f"{format_count(field_count, 'name')}. If a value contains the delimiter, as 1,5 "
            "does, quote it or pass another sep=. If a column has no name, pass header_row= and "
            "column_names=[...]."
        )
    kept = [j for j, name in enumerate(names) if name or (cells[j] != "").any()]
    return cells[kept].set_axis([names[j] or f"Unnamed: {j}" for j in kept], axis="columns")


def _get_na_values_by_column(na_values: Any, names: pd.Index) -> dict[str, list[Any]]:
    if isinstance(na_values, Mapping):
        _validate_column_names("na_values", list(na_values), names)
        return {name: _to_list(na_values.get(name, ())) for name in names}
    return dict.fromkeys(names, _to_list(na_values))


def _validate_column_names(parameter: str, requested: Any, names: pd.Index) -> list[str]:
    for name in _to_list(requested):
        if name not in names:
            raise ValueError(
                f"{parameter} names the column {name!r}, but the file has "
                f"{format_list(names, 20)}.{suggest_name(str(name), names)}"
            )
    return _to_list(requested)


def _to_list(values: Any) -> list[Any]:
    return [values] if pd.api.types.is_scalar(values) else list(values)
