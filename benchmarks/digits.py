"""Correct digits of hatmatrix and statsmodels, on NIST's certified problems and on random ones.

    python -m benchmarks.digits [NIST_DIRECTORY]

The directory holds each NIST problem as NAME.csv, and `certified.json`, which gives each NAME's
`formula`, `coefficients` and `standard_errors`. Without it, NIST's problems are skipped. The exit
status is 1 if hatmatrix has fewer than 13 correct digits on any problem.
"""

import json
import math
import sys
import warnings
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from sympy import QQ
from sympy.polys.matrices import DomainMatrix

import hatmatrix as hm

MIN_DIGITS = 13
DESIGNS_PER_CONDITION = 50
# For hatmatrix and each statsmodels method: the digits of b, and those of its standard errors.
type DigitCounts = list[list[float]]


def count_correct_digits(actual: Any, expected: list[Decimal]) -> float:
    """The minimum over the entries. The error is relative, or absolute where `expected` is 0."""
    max_error = max(
        Decimal(1) if math.isnan(value) else abs(Decimal(value) - exact) / (abs(exact) or 1)
        for value, exact in zip(actual, expected, strict=True)
    )
    return float(max(-max(max_error, Decimal("1e-15")).log10(), Decimal(0)))


def fit_peer(peer_model: Any, method: str) -> tuple[Any, Any]:
    try:
        fit = peer_model.fit(method=method)
    except np.linalg.LinAlgError:  # a failed fit has no correct digit
        return (np.full(peer_model.exog.shape[1], np.nan),) * 2
    return fit.params, fit.bse


def score_fits(
    fit: hm.Fit, peer_model: Any, expected_coef: list[Decimal], expected_se: list[Decimal]
) -> DigitCounts:
    estimates = [(fit.coef, fit.se), fit_peer(peer_model, "pinv"), fit_peer(peer_model, "qr")]
    return [
        [count_correct_digits(coef, expected_coef), count_correct_digits(se, expected_se)]
        for coef, se in estimates
    ]


def score_nist_problems(directory: Path) -> Iterator[tuple[str, DigitCounts]]:
    for name, problem in json.loads((directory / "certified.json").read_bytes()).items():
        data = pd.read_csv(directory / f"{name}.csv", float_precision="round_trip", dtype=float)
        expected = [list(map(Decimal, problem[key])) for key in ("coefficients", "standard_errors")]
        peer_model = sm.OLS.from_formula(problem["formula"], data)
        yield name, score_fits(hm.ols(problem["formula"], data), peer_model, *expected)


def solve_exactly(X: Any, y: Any) -> tuple[list[Decimal], list[Decimal]]:
    """b and its standard errors in rational arithmetic, for the floats as they are stored."""

    def to_rational(array: Any) -> DomainMatrix:
        rows = [[QQ(*value.as_integer_ratio()) for value in row] for row in array.tolist()]
        return DomainMatrix(rows, array.shape, QQ)

    def to_decimal(value: Any) -> Decimal:
        return Decimal(int(value.numerator)) / Decimal(int(value.denominator))

    (n, k), X, y = X.shape, to_rational(X), to_rational(y[:, None])
    C = (X.transpose() * X).inv()
    b = C * (X.transpose() * y)
    s2 = sum(e**2 for e in (y - X * b).to_list_flat()) / (n - k)
    return [*map(to_decimal, b.to_list_flat())], [to_decimal(s2 * c).sqrt() for c in C.diagonal()]


def score_random_problem(condition: float, rng: np.random.Generator) -> DigitCounts:
    """Use a design of that condition number, in random units, with noise from 1e-8 to 1e3."""
    n, p = rng.integers(12, 200), rng.integers(2, 9)
    rotation = np.linalg.qr(rng.normal(size=(p, p))).Q
    Z = rng.normal(size=(n, p)) * np.geomspace(1, 1 / condition, p) @ rotation + rng.normal(size=p)
    y = Z @ rng.normal(size=p) + rng.normal(size=n) * 10 ** rng.uniform(-8, 3)
    X = np.column_stack([np.ones(n), Z * 10 ** rng.uniform(-3, 3, p)])
    return score_fits(hm.ols_arrays(X, y), sm.OLS(y, X), *solve_exactly(X, y))


def main(nist_directory: Path | None = None) -> None:
    rng = np.random.default_rng(0)
    rows = dict(score_nist_problems(nist_directory)) if nist_directory else {}
    for exponent in 0, 1, 2, 4, 6, 8, 10, 12:
        scores = [score_random_problem(10.0**exponent, rng) for _ in range(DESIGNS_PER_CONDITION)]
        rows[f"Condition 1e{exponent}, worst of {len(scores)}"] = np.min(scores, axis=0).tolist()
    print("| Problem | hatmatrix | statsmodels | statsmodels, QR |\n|---|--:|--:|--:|")
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(f'{b:.1f} / {se:.1f}' for b, se in row)} |")
    if not nist_directory:
        print("\nSkipped NIST's problems: no directory of NIST files was given.")
    if failures := [name for name, row in rows.items() if min(row[0]) < MIN_DIGITS]:
        sys.exit(f"Fewer than {MIN_DIGITS} correct digits: {'; '.join(failures)}")


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        main(*map(Path, sys.argv[1:]))
