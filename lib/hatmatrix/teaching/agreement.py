"""Numeric checks that a lesson's formula, evaluated on real data, equals the library's result."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from hatmatrix._display import Displayable, MimeBundle
from hatmatrix._formatting import escape_markdown, format_list, format_markdown_table
from hatmatrix.proof import Model, tex
from hatmatrix.records import CheckFailed, CheckKind, make_record
from hatmatrix.regression import Fit
from hatmatrix.regression.linalg.arrays import Array

_SIGNIFICANT_DIGITS = 8
_RELATIVE_ROUNDING_ERROR = 1e-10  # anything smaller, relative to the scale, is rounding error
_MAX_TABLE_ROWS = 4


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Displayable):
    """Named values of equal shape. `labels` names their entries; `tolerance` is absolute."""

    kind: CheckKind
    claim: str
    under: str
    sides: dict[str, Array]
    labels: list[str]
    tolerance: float
    outcome: str

    def _format_value(self, value: float) -> str:
        if abs(value) <= self.tolerance:
            return f"< {self.tolerance:.0e}" if self.tolerance else "0"
        return f"{value:,.0f}" if 1e5 <= abs(value) < 1e8 else f"{value:.6g}"

    def to_mime_bundle(self) -> MimeBundle:
        heading = "On the data" if self.kind == "data" else "Counterexample"
        conditions = f" ({self.under})" if self.under else ""
        claim = f"{self.claim.rstrip('.')}{conditions}."
        cells = {
            name: list(map(self._format_value, array[:_MAX_TABLE_ROWS]))
            for name, array in self.sides.items()
        }
        values = "; ".join(f"{name} {', '.join(texts)}" for name, texts in cells.items())
        rows = [list(cells), ["--:"] * len(cells), *map(list, zip(*cells.values(), strict=True))]
        if len(self.labels) > 1:
            names = ["Entry", "---", *map(escape_markdown, self.labels[:_MAX_TABLE_ROWS])]
            rows = [[name, *row] for name, row in zip(names, rows, strict=True)]
        table = format_markdown_table(rows).replace("| <", r"| \<")
        body = f"{self.outcome}."
        if max(np.abs(side).max() for side in self.sides.values()) > self.tolerance:
            if len(self.labels) > _MAX_TABLE_ROWS:
                body += f" The first {_MAX_TABLE_ROWS}:"
            body += f"\n\n{table}"
        assumptions = [self.under] if self.under else []
        return {
            "text/plain": f"{heading}: {claim} {self.outcome}: {values}.",
            "text/markdown": f"✓ **{heading}:** {claim} {body}",
        } | make_record(self.kind, self.claim, assumptions, f"{self.outcome}.")


def _flatten_values(
    sides: dict[str, Any], scale: float | None
) -> tuple[dict[str, Array], list[str], float]:
    """Return the values as flat arrays, their entries' labels, and the absolute tolerance."""
    arrays = {name: np.squeeze(np.asarray(value, dtype=float)) for name, value in sides.items()}
    shapes = {array.shape for array in arrays.values()}
    indexes = [side.index for side in sides.values() if hasattr(side, "iloc")]
    if len(shapes) > 1:
        shape_list = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise CheckFailed(f"The values differ in shape: {shape_list}.")
    column_indexes = [side.columns for side in sides.values() if hasattr(side, "columns")]
    if any(len(columns) == 1 for columns in column_indexes):
        column_indexes = []  # a single column is a vector, whatever its name
    for first, second in [*pairwise(indexes), *pairwise(column_indexes)]:
        if not first.equals(second):
            raise CheckFailed(
                f"The values have different labels or label order: {format_list(first)} "
                f"versus {format_list(second)}."
            )
    for name, array in arrays.items():
        if not array.size or not np.isfinite(array).all():
            raise CheckFailed(f"Cannot compare {name!r}: it is empty, NaN or infinite.")
    shape = shapes.pop()
    if indexes and len(shape) == 1:
        labels = [" ".join(map(str, np.atleast_1d(label))) for label in indexes[0]]
    else:
        labels = [", ".join(str(index + 1) for index in position) for position in np.ndindex(shape)]
    largest = max(np.abs(array).max() for array in arrays.values())
    tolerance = _RELATIVE_ROUNDING_ERROR * (scale or largest / 100)
    # A power of ten, so that the output is the same on every machine.
    tolerance = 10.0 ** np.floor(np.log10(tolerance) + 1e-6) if tolerance else 0.0
    return {name: array.ravel() for name, array in arrays.items()}, labels, float(tolerance)


def _check_agreement(
    claim: str, sides: dict[str, Any], under: str, scale: float | None
) -> Comparison:
    arrays, labels, tolerance = _flatten_values(sides, scale)
    *others, (reference_name, reference) = arrays.items()
    for name, values in others:
        is_close = np.isclose(values, reference, rtol=10.0**-_SIGNIFICANT_DIGITS, atol=tolerance)
        if not is_close.all():
            index = int(is_close.argmin())
            location = f" at entry {labels[index]}" if len(labels) > 1 else ""
            raise CheckFailed(
                f"{claim} fails{location}: {name} {values[index]:.12g}, "
                f"{reference_name} {reference[index]:.12g}."
            )
    subject = f"All {len(labels):,} entries" if len(labels) > 2 else "The values"
    outcome = f"{subject} agree to {_SIGNIFICANT_DIGITS} digits"
    if np.abs(reference).max() <= tolerance:
        outcome = f"{subject} are 0, to within rounding error (< {tolerance:.0e})"
    return Comparison("data", claim, under, arrays, labels, tolerance, outcome).show()


def agree(claim: str, *, under: str = "", scale: float | None = None, **sides: Any) -> Comparison:
    """Show what the lesson computed beside the library's value, and raise if they differ.

    Keywords name the values, the library's last. If they should be 0, pass `scale`: the magnitude
    of the terms that cancel.

    >>> agree("half", lesson=0.1 + 0.4, library=0.5)
    On the data: half. The values agree to 8 digits: lesson 0.5; library 0.5.
    """
    if len(sides) < 2:
        raise ValueError(
            f"agree() requires at least 2 named values, not {len(sides)}, as in "
            "agree(claim, lesson=b, library=fit.coef)."
        )
    sides = {name.replace("_", " "): value for name, value in sides.items()}
    return _check_agreement(claim, sides, under, scale)


def on_data(
    model: Model,
    formula: str,
    fit: Fit,
    library: Any,
    *,
    name: str = "",
    scale: float | None = None,
    **values: Any,
) -> Comparison:
    """Evaluate `formula`, as written, on the fit's X and y, and compare it with `library`.

    Every side of an equation is compared. `name` is the TeX symbol of the result, and `values`
    supplies any further symbols.

    >>> import hatmatrix as hm
    >>> from hatmatrix.proof import linear_model
    >>> fit = hm.ols("foodexp ~ income", hm.load("engel"))
    >>> on_data(linear_model(), "y'M y/(n - k)", fit, fit.s2).outcome
    'The values agree to 8 digits'
    """
    terms = model.parse_equation(formula) if "=" in formula else [model.parse(formula)]
    evaluated = model.evaluate(formula, **{"X": fit.X, "y": fit.y} | values)
    sides = {"formula": evaluated}
    if len(terms) > 1:
        sides = {f"${tex(term)}$": value for term, value in zip(terms, evaluated, strict=True)}
    claim = f"${' = '.join([*filter(None, [name]), *map(tex, terms)])}$"
    fit_formula = " ".join(fit.estimates.design.formula.split())
    under = (
        f"`{fit_formula}`"
        if fit_formula and "`" not in fit_formula
        else escape_markdown(fit_formula)
    )
    return _check_agreement(claim, sides | {"library": library}, under, scale)


def differ(claim: str, values: dict[str, Any], *, by: float, under: str = "") -> Comparison:
    """A numeric counterexample: raise unless the two named `values` differ by more than `by`.

    >>> differ("A square need not be larger", {"x": 0.5, "x²": 0.25}, by=0.2).outcome
    'They differ by 0.25'
    """
    if len(values) != 2:
        raise ValueError(f"values must have 2 named entries, not {len(values)}.")
    if not by > 0:
        raise ValueError(
            f"by must be positive, not {by!r}. It is the smallest relevant difference."
        )
    arrays, labels, tolerance = _flatten_values(values, None)
    gap = np.abs(np.subtract(*arrays.values())).max()
    if not gap > by:
        raise CheckFailed(
            f"Not a counterexample: {claim}. The difference {gap:.4g} is not above by={by:g}."
        )
    outcome = f"They differ by up to {gap:.3g}" if len(labels) > 1 else f"They differ by {gap:.3g}"
    return Comparison("counterexample", claim, under, arrays, labels, tolerance, outcome).show()
