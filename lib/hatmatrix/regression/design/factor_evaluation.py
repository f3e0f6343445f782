"""Evaluation of a formula's factors on the data, and the checks on their values."""

from typing import Any

import numpy as np
import pandas as pd
from formulaic.materializers import FactorValues

from hatmatrix._formatting import format_list, suggest_name
from hatmatrix.regression.design.categories import (
    CategoricalValues,
    cast_to_ordered,
    encode_levels,
    find_levels,
)
from hatmatrix.regression.design.columns import (
    Columns,
    is_text,
    normalize_dtype,
    reject_dates,
    select_complete_rows,
    widen_floats,
)
from hatmatrix.regression.design.data_validation.frames import raise_missing_column
from hatmatrix.regression.design.data_validation.text import (
    describe_spelling_difference,
    find_spelling_variants,
    validate_text_column,
)
from hatmatrix.regression.design.factors import FUNCTIONS, LAG_ADVICE, FactorState, compile_factor
from hatmatrix.regression.design.formula_parser import ParsedFormula
from hatmatrix.regression.design.matrices import (
    validate_finite,
)
from hatmatrix.regression.linalg.arrays import Array

_MAX_SAMPLE_SIZE = 50


class FactorEvaluator:
    """Evaluates factors, and stores what new data need: dtypes, levels and fitted statistics."""

    def __init__(self, parsed: ParsedFormula, contrasts: Any = None) -> None:
        self.is_fitted = False  # Once it is true, the columns are those of new data.
        self._parsed = parsed
        self._contrasts = contrasts  # Overrides the coding of every factor.
        # By factor.
        self._states: dict[str, FactorState] = {}
        self.levels: dict[str, pd.Index] = {}
        # By column name.
        self._is_text: dict[str, bool] = {}
        self._dtypes: dict[str, Any] = {}
        # By factor, until `reject_row_dependence` has passed: some fitted rows, and its values.
        self._samples: dict[str, tuple[Columns, Array]] = {}

    def select_columns(
        self, data: pd.DataFrame, factors: list[str], row_mask: Array | None = None
    ) -> tuple[Columns, Array]:
        """Return the validated columns that `factors` read, and the mask of complete rows."""
        compiled_factors = [compile_factor(factor) for factor in factors]
        for compiled in compiled_factors:
            for name in compiled.unknown_columns:
                raise_missing_column(name, data)
            for name in compiled.unknown_functions:
                if name in ("lag", "lead", "diff", "shift"):
                    raise ValueError(f"A formula has no function {name!r}. {LAG_ADVICE}.")
                raise ValueError(
                    f"A formula has no function {name!r}.{suggest_name(name, FUNCTIONS)} "
                    f"It has {', '.join(FUNCTIONS)}, and NumPy's as np.name. C() makes categories."
                )
        names = self._parsed.columns
        value_names = {names[i] for compiled in compiled_factors for i in compiled.value_columns}
        label_names = {names[i] for compiled in compiled_factors for i in compiled.label_columns}
        columns, complete_mask = select_complete_rows(
            data, sorted(value_names | label_names), row_mask
        )
        for name, column in columns.items():
            columns[name] = column = normalize_dtype(column, keep_integers=name not in value_names)
            if not len(column):
                continue
            if name not in self._is_text:
                self._is_text[name] = is_text(column)
                is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
                if self._is_text[name] and not is_categorical and name in value_names:
                    validate_text_column(name, column.set_axis(data.index[complete_mask]))
            elif self._is_text[name] != is_text(column):
                raise ValueError(self._describe_type_mismatch(name, column))
            columns[name] = self._cast_to_fitted_dtype(name, column)
        return columns, complete_mask

    def _describe_type_mismatch(self, name: str, column: pd.Series) -> str:
        level_lists = "".join(
            f"; its levels are {format_list(levels, 20)}"
            for factor, levels in self.levels.items()
            if compile_factor(factor).columns == {self._parsed.columns.index(name)}
        )
        fitted_type = "text" if self._is_text[name] else "no text"
        return (
            f"Column {name!r} held {fitted_type} when the model was fitted, but the new data have "
            f"{format_list(column, 1)}. Give values like the fitted ones{level_lists}."
        )

    def _cast_to_fitted_dtype(self, name: str, column: pd.Series) -> pd.Series:
        """Give `column` the fitted order of categories, or the fitted time unit and zone."""
        fitted_dtype = self._dtypes.setdefault(name, column.dtype)
        if getattr(fitted_dtype, "ordered", False):  # These compare by position, not as strings.
            return cast_to_ordered(name, column, fitted_dtype)
        if getattr(column.dtype, "ordered", False):
            return normalize_dtype(column.astype(object))
        if column.dtype.kind in "mM" and column.dtype != fitted_dtype:
            try:
                return column.astype(fitted_dtype)
            except TypeError as error:
                raise ValueError(
                    f"Column {name!r} was {fitted_dtype} in the fit: {error}"
                ) from None
        return column

    def evaluate_factor(self, factor: str, columns: Columns, row_labels: pd.Index) -> Any:
        """Return a float array, a dictionary of float arrays, or `CategoricalValues`."""
        values = self._evaluate_to_columns(factor, columns, row_labels)
        compiled = compile_factor(factor)
        if compiled.compared_strings:
            self._reject_spelling_variants(factor, columns)
        if compiled.may_depend_on_other_rows and not self.is_fitted:
            row_count = len(row_labels)
            sample_size = min(row_count // 2 + 1, _MAX_SAMPLE_SIZE)
            rows = np.unique(np.linspace(0, row_count - 1, sample_size, dtype=int))[::-1]
            sample = {name: columns[name].iloc[rows] for name in self._get_column_names(factor)}
            self._samples[factor] = sample, _stack_columns(values, rows)
        return values

    def _get_column_names(self, factor: str) -> list[str]:
        return [self._parsed.columns[i] for i in compile_factor(factor).columns]

    def _reject_spelling_variants(self, factor: str, columns: Columns) -> None:
        """Raise ValueError if `factor` treats two spellings of a value differently."""
        literals = compile_factor(factor).compared_strings
        for name in self._get_column_names(factor):
            declaration = f"C(__{self._parsed.columns.index(name)}__"
            if not is_text(columns[name]) or any(
                other.startswith((f"{declaration})", f"{declaration},"))
                for other in self._parsed.factors
            ):
                continue
            variants = find_spelling_variants(
                dict.fromkeys(np.asarray(columns[name]).tolist()), literals
            )
            if not variants:
                continue
            merged = columns[name].astype(object).map(lambda value, v=variants: v.get(value, value))
            if getattr(columns[name].dtype, "ordered", False):
                merged = columns[name].mask(merged.isin(columns[name].cat.categories), merged)
            results = (
                self.execute_factor(factor, columns),
                self.execute_factor(factor, columns | {name: merged}),
            )
            before, after = (
                np.asarray(r.values if isinstance(r, CategoricalValues) else r) for r in results
            )
            changed = columns[name][(before != after).reshape(len(merged), -1).any(axis=1)]
            for value in changed[changed.isin(variants)].head(1):
                raise ValueError(
                    f"{self._parsed.restore_names(factor)!r} distinguishes {variants[value]!r} "
                    f"from the value {value!r} in column {name!r}, but they "
                    f"{describe_spelling_difference(variants[value], value)} If they really "
                    "differ, compute the term as a column of the data."
                )

    def _evaluate_to_columns(self, factor: str, columns: Columns, row_labels: pd.Index) -> Any:
        name = self._parsed.restore_names(factor)
        try:
            result = self.execute_factor(factor, columns)
        except Exception as error:  # A factor is arbitrary code, and can raise anything.
            reason = self._parsed.restore_names(str(error)).rstrip(".")
            text_names = [key for key in self._get_column_names(factor) if self._is_text[key]]
            hint = f" The data contain text in {format_list(text_names)}." if text_names else ""
            if reason.startswith("The truth value of a Series"):
                reason = "and, or, not, in, if, max and min do not work row by row"
                hint = " Use &, |, ~, x.isin, np.where, np.maximum and np.minimum."
            raise ValueError(f"Cannot compute {name!r}: {reason}.{hint}") from error

        def to_series(values: Any) -> pd.Series:
            if np.shape(values) != (len(row_labels),):
                raise ValueError(
                    f"{name!r} must give one value for each of the {len(row_labels):,} rows, but "
                    f"has shape {np.shape(values)}."
                )
            index = next(iter(columns.values())).index
            if not isinstance(values, pd.Series):
                return pd.Series(values, index)
            if not values.index.equals(index):
                raise ValueError(
                    f"{name!r} returns its values in another order than the rows, as sorting and "
                    "groupby do. Compute it as a column of the data."
                )
            return values

        def to_floats(values: Any) -> Array:
            series = to_series(values)
            if series.dtype.kind not in "biuf":
                reject_dates(name, series)
                raise ValueError(f"{name!r} must be real numbers, not {format_list(series, 1)}.")
            array = series.to_numpy(float, na_value=np.nan)
            validate_finite(name, array, lambda: row_labels)
            return array

        metadata = getattr(result, "__formulaic_metadata__", None)
        if not hasattr(result, "ndim"):
            result = getattr(result, "__wrapped__", result)
        if isinstance(result, CategoricalValues):
            return self._encode_categorical(factor, to_series(result.values), result, row_labels)
        if isinstance(result, dict):
            basis = {
                key: to_floats(v) for key, v in result.items() if not str(key).startswith("__")
            }
            # If they span the intercept, formulaic omits one column, as for a reference level.
            return FactorValues(basis, metadata) if metadata and metadata.spans_intercept else basis
        if np.ndim(result) == 2:
            keys = getattr(metadata, "column_names", None) or range(result.shape[1])
            return dict(zip(keys, map(to_floats, np.asarray(result).T), strict=True))
        series = normalize_dtype(to_series(result))
        if factor in self.levels or (series.dtype.kind == "O" and not self.is_fitted):
            reject_dates(name, series)
            return self._encode_categorical(factor, series, None, row_labels)
        return to_floats(series)

    def execute_factor(self, factor: str, columns: Columns) -> Any:
        compiled = compile_factor(factor)
        inputs = {
            f"__{i}__": widen_floats(
                columns[self._parsed.columns[i]], as_decimals=compiled.is_discontinuous
            )
            for i in compiled.columns
        }
        return compiled.evaluate(inputs, self._states.setdefault(factor, {}))

    def _encode_categorical(
        self,
        factor: str,
        values: pd.Series,
        declaration: CategoricalValues | None,
        row_labels: pd.Index,
    ) -> CategoricalValues:
        name = self._parsed.restore_names(factor)
        if factor not in self.levels:
            self.levels[factor] = find_levels(name, values, declaration)
        encoded = encode_levels(name, values, self.levels[factor], row_labels)
        contrasts = self._contrasts or (declaration.contrasts if declaration else None)
        return CategoricalValues(encoded, contrasts)

    def reject_row_dependence(self, factors: list[str], consequence: str) -> None:
        """Raise ValueError unless fitted rows encode identically when reordered or taken alone."""
        for factor in factors:
            if factor not in self._samples:
                continue
            if compile_factor(factor).is_order_dependent or not self._reproduces_sample(factor):
                raise ValueError(
                    f"{self._parsed.restore_names(factor)!r} depends on the other rows, so "
                    f"{consequence}. Compute it as a column of the data, and fit again."
                )
            self._samples.pop(factor, None)

    def _reproduces_sample(self, factor: str) -> bool:
        columns, expected = self._samples[factor]
        tolerance = 1e-12 * np.abs(expected).max(axis=0)
        for rows in slice(None), slice(1), slice(-1, None):
            subset = {name: column.iloc[rows] for name, column in columns.items()}
            for name, column in subset.items():  # New data need not list the unused categories.
                if isinstance(column.dtype, pd.CategoricalDtype) and not column.cat.ordered:
                    subset[name] = column.cat.remove_unused_categories()
            try:
                values = self._evaluate_to_columns(
                    factor, subset, pd.RangeIndex(len(expected[rows]))
                )
            except ValueError:
                return False
            actual = _stack_columns(values, slice(None))
            if (
                actual.shape != expected[rows].shape
                or (np.abs(actual - expected[rows]) > tolerance).any()
            ):
                return False
        return True

    def validate_row_lookups(self, data: pd.DataFrame, columns: Columns) -> None:
        """Raise ValueError if x[3] or x.iloc[3] is not the value that it is in `data`."""
        for factor in [self._parsed.response, *self._parsed.factors]:
            for i, is_position, key in compile_factor(factor).row_lookups:
                name = self._parsed.columns[i]
                used_row = columns[name].index[key] if is_position else key
                rows = [key % len(data)] if is_position else np.flatnonzero(data.index == key)
                if list(rows) != [used_row]:
                    raise ValueError(
                        f"{self._parsed.restore_names(factor)!r} would read another row than "
                        f"{key} of column {name!r}, since a formula sees only the complete rows, "
                        "labelled by position. Compute it as a column of the data."
                    )


def _stack_columns(values: Any, rows: Any) -> Array:
    """Return `rows` of an evaluated factor as a matrix, with categories as their codes."""
    if isinstance(values, CategoricalValues):
        return values.values.array.codes[rows, None].astype(float)
    arrays = values.values() if isinstance(values, dict) else [values]
    return np.column_stack([array[rows] for array in arrays])
