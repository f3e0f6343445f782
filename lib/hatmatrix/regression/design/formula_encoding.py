"""Conversion of a formula and a DataFrame to X and y, and of new data to the same columns."""

import math
from collections import Counter
from dataclasses import replace
from functools import cache, reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from formulaic import Formula, ModelSpec
from formulaic.materializers import PandasMaterializer
from formulaic.parser.types import Factor, Term
from formulaic.transforms import C

from hatmatrix._formatting import format_list
from hatmatrix.regression.design.categories import (
    CategoricalValues,
)
from hatmatrix.regression.design.columns import (
    Columns,
    select_complete_rows,
    to_data_frame,
)
from hatmatrix.regression.design.data_validation.frames import (
    reject_shifted_columns,
)
from hatmatrix.regression.design.data_validation.summary_rows import reject_summary_rows
from hatmatrix.regression.design.factor_evaluation import FactorEvaluator
from hatmatrix.regression.design.factors import FUNCTIONS, compile_factor
from hatmatrix.regression.design.formula_parser import ParsedFormula, parse_formula
from hatmatrix.regression.design.matrices import (
    MAX_COLUMNS,
    Design,
    validate_design_size,
)
from hatmatrix.regression.design.rounding_errors import compute_rounding_error, get_multiplicands
from hatmatrix.regression.linalg.arrays import Array, stack_columns
from hatmatrix.regression.linalg.extended_precision import DoubleDoubleMatrix
from hatmatrix.regression.linalg.solver import LowParts


class _NumericSpec(NamedTuple):
    """The attributes of a ModelSpec that a formula without categorical factors needs."""

    column_names: list[str]
    term_indices: dict[tuple[str, ...], list[int]]


def build_formula_design(
    formula: str, data: Any, row_mask: Array | None = None
) -> tuple[Design, LowParts]:
    """Build the design for `ols`, and a callback that computes the rounding errors of X.

    Rows that are false in `row_mask` are dropped, like those with a missing value.
    """
    if not isinstance(formula, str):
        raise ValueError(
            f"formula must be a string such as 'y ~ x', not {type(formula).__name__}. To fit "
            "arrays, use ols_arrays."
        )
    data = to_data_frame(data)
    if data.empty:
        raise ValueError(
            f"The data are empty, with shape {data.shape}. Check the file, and any filter applied "
            "to it."
        )
    parsed = parse_formula(formula, tuple(str(label) for label in data.columns))
    encoder = FormulaEncoder(parsed)
    columns, complete_mask = encoder.evaluator.select_columns(
        data, [parsed.response, *parsed.factors], row_mask
    )
    reject_shifted_columns(data)
    reject_summary_rows(data, list(columns), complete_mask)
    if not complete_mask.any():
        empty_names = [name for name in columns if not select_complete_rows(data, [name])[1].any()]
        raise ValueError(
            f"Every row has a missing value in {format_list(empty_names or columns)}. Inspect "
            "data.isna().sum(), and remove the columns with most missing values from the formula."
        )
    row_labels = data.index if complete_mask.all() else data.index[complete_mask]
    response = parsed.restore_names(parsed.response)
    y = encoder.evaluator.evaluate_factor(parsed.response, columns, row_labels)
    if not isinstance(y, np.ndarray):
        raise ValueError(
            f"The response {response!r} must be one numeric column, not categories or several "
            "columns. For a binary response, write a comparison: I(y == 'yes') ~ x."
        )
    X, spec = encoder.fit_transform(columns, row_labels)
    names = list(spec.column_names)
    duplicate_names = [name for name, count in Counter(names).items() if count > 1]
    if duplicate_names:
        raise ValueError(
            f"Two terms produce the column {format_list(duplicate_names)}. Rename a column."
        )
    terms = dict(zip(encoder.get_term_factors(), spec.term_indices.values(), strict=True))
    encoder.evaluator.validate_row_lookups(data, columns)
    if not complete_mask.all():
        encoder.evaluator.reject_row_dependence(
            [parsed.response, *parsed.factors], "it would skip the rows that have a missing value"
        )
    logarithm = compile_factor(parsed.response).logarithm
    if logarithm:
        logarithm = logarithm[0], parsed.restore_names(logarithm[1])
    index = data.index.copy()
    design = Design(
        X,
        y.copy(),
        names,
        terms,
        encoder,
        complete_mask,
        index=index,
        input_index=index,
        formula=formula,
        response=response,
        logarithm=logarithm,
        data=data.copy(deep=False),  # pandas copies a column when the caller changes it
    )
    return design, lambda: encoder.compute_rounding_errors(X, columns)


class FormulaEncoder:
    """Builds X for a formula, for the fitted data and then for new data."""

    def __init__(self, parsed: ParsedFormula, contrasts: Any = None) -> None:
        self._parsed = parsed
        self.evaluator = FactorEvaluator(parsed, contrasts)
        self._fitted_columns: Columns = {}
        self._spec: ModelSpec | None = None

    def compute_rounding_errors(self, X: Array, columns: Columns) -> Array | None:
        """Return the rounding errors of the powers and products in X, or None if it has none."""
        assert self._spec is not None
        errors = None

        @cache
        def evaluate_multiplicand(source: str) -> Array:
            # Without parentheses, a literal such as 2 would be taken for a column name.
            values = np.asarray(self.evaluator.execute_factor(f"({source})", columns))
            is_numeric = values.dtype.kind in "biuf" and values.shape in [(), (len(X),)]
            return values.astype(float) if is_numeric else np.array(np.nan)

        for term, indices in zip(self._parsed.terms, self._spec.term_indices.values(), strict=True):
            numeric_factors = [factor for factor in term if factor not in self.evaluator.levels]
            for offset, j in enumerate(indices):
                sources = [s for f in numeric_factors for s in get_multiplicands(f, offset)]
                if len(sources) > 1:
                    if errors is None:
                        errors = np.zeros_like(X)
                    errors[:, j] = compute_rounding_error(X[:, j], sources, evaluate_multiplicand)
        return errors

    def fit_transform(self, columns: Columns, row_labels: pd.Index) -> tuple[Array, ModelSpec]:
        """Build X for the data being fitted, and store the state that `encode` reuses."""
        X, self._spec = self._build_matrix(columns, row_labels)
        self._fitted_columns = columns
        self.evaluator.is_fitted = True
        return X, self._spec

    def encode(self, new: Any, *, precise: bool) -> tuple[DoubleDoubleMatrix, pd.Index]:
        """Return the rows of X for `new`, NaN where a value is missing, and their index."""
        assert self._spec is not None
        self.evaluator.reject_row_dependence(
            self._parsed.factors, "it cannot be computed for new data"
        )
        is_single_column = isinstance(new, pd.Series) and new.name in self._parsed.columns
        new = new.to_frame() if is_single_column else to_data_frame(new)
        columns, complete_mask = self.evaluator.select_columns(new, self._parsed.factors)
        X = np.empty((0, len(self._spec.column_names)))
        if complete_mask.any():
            row_labels = new.index if complete_mask.all() else new.index[complete_mask]
            X = self._build_matrix(columns, row_labels)[0]
        errors = self.compute_rounding_errors(X, columns) if precise and len(X) else None
        if errors is not None:
            errors = _insert_incomplete_rows(errors, complete_mask, 0.0)
        return DoubleDoubleMatrix(
            _insert_incomplete_rows(X, complete_mask, np.nan), errors
        ), new.index

    def get_term_factors(self) -> dict[str, set[str]]:
        """Return the name of each term, with its factors."""
        return {self._get_term_name(term): set(term) for term in self._parsed.terms}

    def build_sum_coded_design(self, design: Design) -> Design | None:
        """Recode `design` with sum contrasts, or return None if no term's test would change."""
        terms, categorical = self._parsed.terms, self.evaluator.levels.keys()
        if not any(len(term) > 1 and categorical & set(term) for term in terms):
            return None
        if () not in terms and any(categorical >= set(term) for term in terms):
            terms = ((), *terms)  # otherwise a factor keeps a column for every level
        encoder = FormulaEncoder(replace(self._parsed, terms=terms), FUNCTIONS["Sum"]())
        X, spec = encoder.fit_transform(self._fitted_columns, design.get_row_labels())
        indices = dict(zip(encoder.get_term_factors(), spec.term_indices.values(), strict=True))
        return replace(design, X=X, names=list(spec.column_names), terms=indices, encoder=encoder)

    def describe_empty_cell(self) -> str | None:
        """Describe a combination of levels that an interaction needs and no row has, if any."""
        levels = self.evaluator.levels
        for term in self._parsed.terms:
            factors = [factor for factor in term if factor in levels]
            if len(factors) < 2:
                continue
            counts = np.zeros([len(levels[factor]) for factor in factors])
            np.add.at(counts, tuple(map(self._get_fitted_codes, factors)), 1)
            for cell in np.argwhere(counts == 0):
                conditions = (
                    f"{self._parsed.restore_names(f)} = {format_list([levels[f][code]])}"
                    for f, code in zip(factors, cell, strict=True)
                )
                return f"the interaction has an empty cell: no row has {' and '.join(conditions)}"
        return None

    def build_adjusted_mean_rows(self, name: str) -> tuple[pd.Index, Array]:
        """Return a factor's levels, and for each its row of X averaged over a reference grid.

        The grid has every level of the other factors, both values of a binary column and the mean
        of any other. Columns that do not interact with the factor cancel from differences between
        the rows, so they are held at their first value.
        """
        target = self._find_categorical_factor(name)
        self.evaluator.reject_row_dependence(
            self._parsed.factors, "adjusted means cannot be computed"
        )
        inputs = {
            factor: {self._parsed.columns[i] for i in compile_factor(factor).columns}
            for factor in self._parsed.factors
        }
        term_inputs = (set().union(*map(inputs.__getitem__, term)) for term in self._parsed.terms)
        remaining = set().union(*(names for names in term_inputs if names & inputs[target]))
        # Each axis of the grid gives some columns the values that they have in some fitted rows.
        axes = []
        for factor in dict.fromkeys([target, *self.evaluator.levels]):
            if names := inputs[factor] & remaining:
                axes.append(
                    (names, np.unique(self._get_fitted_codes(factor), return_index=True)[1])
                )
                remaining -= names
        means = {}
        for column_name in sorted(remaining):
            column = self._fitted_columns[column_name]
            rows = np.flatnonzero(~column.duplicated())
            if column.dtype.kind == "f" and len(rows) > 2:
                means[column_name] = column.astype(float).mean()
            else:
                axes.append(({column_name}, rows))
        assert self._spec is not None
        size = math.prod(len(rows) for _, rows in axes)
        validate_design_size(size, len(self._spec.column_names), "Remove some interactions.")
        grids = np.meshgrid(*(rows for _, rows in axes), indexing="ij")
        positions = {n: g.ravel() for (names, _), g in zip(axes, grids, strict=True) for n in names}
        grid = {
            key: column.iloc[positions.get(key, np.zeros(size, int))].reset_index(drop=True)
            for key, column in self._fitted_columns.items()
        }
        grid |= {key: pd.Series(np.full(size, mean)) for key, mean in means.items()}
        X, levels = self._build_matrix(grid, pd.RangeIndex(size))[0], self.evaluator.levels[target]
        return levels, X.reshape(len(levels), -1, X.shape[1]).mean(axis=1)

    def _find_categorical_factor(self, name: str) -> str:
        """Find a categorical factor by its name in the formula, or by that of its only column."""
        names = {self._parsed.restore_names(factor): factor for factor in self.evaluator.levels}
        text = "".join(str(name).strip("`").replace('"', "'").split())
        matches = [factor for key, factor in names.items() if "".join(key.split()) == text] or [
            factor
            for factor in self.evaluator.levels
            if [self._parsed.columns[i] for i in compile_factor(factor).columns] == [str(name)]
        ]
        if len(matches) != 1:
            raise ValueError(
                f"factor must name one categorical factor of the fit, not {name!r}. It has "
                f"{format_list(names, 20) or 'none'}. For a numeric column, write C(x) in the "
                "formula."
            )
        return matches[0]

    def _get_fitted_codes(self, factor: str) -> Array:
        row_labels = next(iter(self._fitted_columns.values())).index
        values = self.evaluator.evaluate_factor(factor, self._fitted_columns, row_labels).values
        return values.cat.codes.to_numpy()

    def _build_matrix(self, columns: Columns, row_labels: pd.Index) -> tuple[Array, ModelSpec]:
        values = {
            f: self.evaluator.evaluate_factor(f, columns, row_labels) for f in self._parsed.factors
        }
        self._validate_size(values, len(row_labels))
        context = {self._parsed.restore_names(f): _to_formulaic(v) for f, v in values.items()}
        if len(context) < len(values):
            [(name, _)] = Counter(map(self._parsed.restore_names, values)).most_common(1)
            raise ValueError(f"Column {name!r} has the name of a term of the formula. Rename it.")
        if all(
            isinstance(values[f], np.ndarray) or (type(values[f]) is dict and len(term) == 1)
            for term in self._parsed.terms
            for f in term
        ):
            return self._multiply_factors(values, len(row_labels))
        materializer = PandasMaterializer(pd.DataFrame(index=range(len(row_labels))), context)
        spec = self._spec or ModelSpec(self._build_formula(), na_action="ignore", output="numpy")
        try:
            with np.errstate(over="ignore"):  # The caller reports the rows that are not finite.
                X = materializer.get_model_matrix(spec)
        except (TypeError, ValueError, IndexError) as error:
            raise ValueError(
                f"Cannot encode the categories of {format_list(context)}: "
                f"{str(error).rstrip('.')}. To choose a reference level, write "
                "C(g, Treatment('b'))."
            ) from None
        return stack_columns(np.asarray(X, dtype=float)), X.model_spec

    def _multiply_factors(self, values: dict[str, Any], row_count: int) -> tuple[Array, Any]:
        """Build X from products of columns and from whole bases, which need no encoding."""
        names: list[str] = []
        columns: list[Array] = []
        term_indices = {}
        for term in self._parsed.terms:
            name, start = self._get_term_name(term), len(names)
            operands = [values[factor] for factor in term] or [np.broadcast_to(1.0, row_count)]
            if isinstance(operands[0], dict):
                names += [f"{name}[{key}]" for key in operands[0]]
                columns += operands[0].values()
            else:
                names.append(name)
                with np.errstate(over="ignore"):  # The caller reports rows that are not finite.
                    columns.append(reduce(np.multiply, operands))
            term_indices[term] = list(range(start, len(names)))
        X = np.array(columns).reshape(len(columns), row_count).T
        return X, _NumericSpec(names, term_indices)

    def _get_term_name(self, term: tuple[str, ...]) -> str:
        return ":".join(map(self._parsed.restore_names, term)) or "Intercept"

    def _build_formula(self) -> Formula:
        """Return a formulaic Formula whose factors are looked up by name, and not evaluated."""

        def build_term(term: tuple[str, ...]) -> Term:
            names = map(self._parsed.restore_names, term)
            factors = [Factor(name, eval_method="lookup") for name in names]
            return Term(factors or [Factor("1", eval_method="literal")])

        return Formula(list(map(build_term, self._parsed.terms)), _ordering="none")

    def _validate_size(self, values: dict[str, Any], row_count: int) -> None:
        levels, terms = self.evaluator.levels, self._parsed.terms
        widths = {factor: len(v) if isinstance(v, dict) else 1 for factor, v in values.items()}
        widths |= {factor: len(levels[factor]) for factor in values if factor in levels}
        column_count = max(math.prod(widths[factor] for factor in term) for term in terms)
        if column_count <= MAX_COLUMNS:
            # A term spans every subterm in which a categorical factor is either absent, or present
            # without its reference level.
            choices = ([(f, "") if f in levels else (f,) for f in term] for term in terms)
            subterms = {frozenset(filter(None, s)) for choice in choices for s in product(*choice)}
            column_count = sum(math.prod(widths[f] - (f in levels) for f in s) for s in subterms)
        widest_factor = max(widths, key=widths.__getitem__, default="")
        advice = ""
        if widest_factor in levels:
            advice = (
                f"{self._parsed.restore_names(widest_factor)!r} has {widths[widest_factor]:,} "
                "levels, and each takes a column. Remove it if it identifies rows, or merge levels."
            )
        validate_design_size(row_count, column_count, advice)


def _insert_incomplete_rows(rows: Array, complete_mask: Array, fill_value: float) -> Array:
    if complete_mask.all():
        return rows
    expanded = np.full((len(complete_mask), rows.shape[1]), fill_value)
    expanded[complete_mask] = rows
    return expanded


def _to_formulaic(values: Any) -> Any:
    if not isinstance(values, CategoricalValues):
        return values
    return values.values if values.contrasts is None else C(values.values, values.contrasts)
