"""Linear restrictions Rβ = r: parsing, validation against a fit, and formatting."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hatmatrix._formatting import format_count, format_list
from hatmatrix._validation import align_by_label, to_float_array
from hatmatrix.regression.design.hypothesis_parser import parse_hypothesis
from hatmatrix.regression.estimates import FactorizedDesign
from hatmatrix.regression.linalg.arrays import Array
from hatmatrix.regression.linalg.solver import factorize_design

type Hypothesis = str | list[str] | None


@dataclass(frozen=True)
class Restrictions:
    """Rβ = r, where each row of R is estimable."""

    R: Array
    r: Array
    names: list[str]

    def format_equations(self, relation: str = "=") -> str:
        return ", ".join(
            f"{format_combination(row, self.names)} {relation} {value + 0:.12g}"
            for row, value in zip(self.R, self.r, strict=True)
        )

    def format_expressions(self) -> list[str]:
        """The rows of Rβ − r."""
        return [
            format_combination(row, self.names)
            + (f" {'−' if value > 0 else '+'} {abs(value):.12g}" if value else "")
            for row, value in zip(self.R, self.r, strict=True)
        ]


def format_combination(row: Array, names: list[str]) -> str:
    """Format the linear combination row'β.

    >>> format_combination(np.array([0, -1, 2.5]), ["Intercept", "x", "z"])
    '−x + 2.5 z'
    """
    text = ""
    for j in np.flatnonzero(row):
        multiplier = "" if abs(row[j]) == 1 else f"{abs(row[j]):.12g} "
        text += f" {'−' if row[j] < 0 else '+'} {multiplier}{names[j]}"
    return text[3:] if text.startswith(" +") else "−" + text[3:]


def build_restrictions(
    model: FactorizedDesign,
    hypothesis: Hypothesis,
    R: ArrayLike | None = None,
    r: ArrayLike | None = None,
) -> Restrictions:
    """Validate restrictions given as text or as R and r, and drop the redundant rows."""
    names = model.design.names
    if (hypothesis is None) == (R is None) or (R is None and r is not None):
        raise ValueError("Pass either a hypothesis as text, such as 'x = z = 0', or R= and r=.")
    if hypothesis is None:
        R, r = _convert_arrays(R, r, names)
    else:
        R, r = parse_hypothesis(hypothesis, model.design)
    _validate_rows(R, r, "hypothesis")
    if len(R) > 1:
        R, r = _drop_redundant_rows(R, r, names)
    validate_estimable(model, R)
    return Restrictions(R, r, names)


def build_combinations(
    model: FactorizedDesign, contrast: Hypothesis, R: ArrayLike | None
) -> Restrictions:
    """Validate linear combinations Rβ − r, given as text or as R. They may be redundant."""
    names = model.design.names
    if (contrast is None) == (R is None):
        raise ValueError("Pass either a contrast as text, such as 'x + 6 x:z', or R=.")
    if contrast is None:
        R, r = _convert_arrays(R, None, names)
    else:
        R, r = parse_hypothesis(contrast, model.design, allow_expressions=True)
    _validate_rows(R, r, "contrast")
    validate_estimable(model, R)
    return Restrictions(R, r, names)


def _validate_rows(R: Array, r: Array, parameter: str) -> None:
    if not (np.isfinite(R).all() and np.isfinite(r).all()):
        raise ValueError(f"The {parameter} contains an infinite or NaN value.")
    if not R.any(axis=1).all():
        raise ValueError(f"One row of the {parameter} involves no coefficient. Remove it.")


def validate_estimable(model: FactorizedDesign, R: Array) -> None:
    """Raise ValueError if a row of Rβ is not estimable."""
    if violation := model.factorization.find_violated_dependence(R):
        rows, dependence = violation
        names = model.design.names
        column = names[dependence.column]
        raise ValueError(
            f"{format_combination(R[rows][0], names)} is not estimable: {column!r} is aliased with "
            f"{format_list(model.aliased[column]) or 'zero'}, so their coefficients are not "
            f"identified. Drop {column!r} from the model; or, to test a whole term, "
            "use hm.compare on fits without and with it."
        )


def _drop_redundant_rows(R: Array, r: Array, names: list[str]) -> tuple[Array, Array]:
    factorization = factorize_design(R.T)
    rows = factorization.independent_columns
    for dependence in factorization.dependences:
        index = dependence.column
        tolerance = (1e-12 * np.abs(dependence.coef) + 1e-25) @ np.abs(r[rows])
        if abs(r[index] - dependence.coef @ r[rows]) > tolerance:
            equation = Restrictions(R[[index]], r[[index]], names).format_equations()
            raise ValueError(
                f"The hypothesis is contradictory: {equation} cannot hold together with the "
                "equations before it. Remove one of them."
            )
    return R[rows], r[rows]


def _convert_arrays(
    R: ArrayLike | None, r: ArrayLike | None, names: list[str]
) -> tuple[Array, Array]:
    matrix = np.atleast_2d(align_by_label("R", R, names))
    values = to_float_array("r", 0 if r is None else r)
    row_count = len(matrix)
    lengths_match = not values.ndim or values.size == row_count
    if matrix.shape[1:] != (len(names),) or not row_count or not lengths_match:
        raise ValueError(
            f"R has shape {matrix.shape} and r has {format_count(values.size, 'value')}. R needs a "
            f"column for each of the {len(names)} coefficients ({format_list(names)}), and r a "
            "value for each row."
        )
    return matrix.copy(), np.zeros(row_count) + values.ravel()
