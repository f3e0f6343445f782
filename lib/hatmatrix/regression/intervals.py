"""Confidence intervals and regions for coefficients, and intervals for predictions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hatmatrix._formatting import format_list, format_number, format_row_labels
from hatmatrix._validation import (
    is_real_number,
    to_float_array,
    validate_integer,
    validate_probability,
)
from hatmatrix.regression import inference
from hatmatrix.regression.design.hypothesis_parser import CoefficientIndex, align_by_coefficient
from hatmatrix.regression.design.matrices import validate_finite
from hatmatrix.regression.design.row_alignment import align_weights, get_named_column
from hatmatrix.regression.diagnostics import flag_extrapolation
from hatmatrix.regression.estimates import Estimates
from hatmatrix.regression.hypotheses import compute_wald_test
from hatmatrix.regression.linalg.arrays import Array, sum_squares
from hatmatrix.regression.restrictions import validate_estimable

_LIMIT_COLUMNS = pd.Index(["lower", "upper"])


def compute_confidence_intervals(estimates: Estimates, level: float) -> pd.DataFrame:
    """bj ± t(α/2; n − k)·se(bj)."""
    estimates.require_residual_df("conf_int()")
    b, df = estimates.solution.coef, estimates.t_df
    limits = inference.compute_interval(b, estimates.se, df, level)
    values = np.array([estimates.insert_aliased(limit) for limit in limits]).T
    return pd.DataFrame(values, estimates.column_index.copy(), _LIMIT_COLUMNS.copy(), copy=False)


def build_coefficient_table(estimates: Estimates, level: float) -> pd.DataFrame:
    """Each coefficient's estimate, standard error, t test and confidence interval."""
    b, se = estimates.solution.coef, estimates.se
    lower, upper = inference.compute_interval(b, se, estimates.t_df, level)
    table = {
        "coef": b,
        "se": se,
        "t": estimates.t,
        "p": estimates.p,
        "lower": lower,
        "upper": upper,
    }
    columns = {name: estimates.insert_aliased(values) for name, values in table.items()}
    return pd.DataFrame(columns, estimates.design.names)


@dataclass(frozen=True, eq=False, repr=False)
class Region:
    """An ellipsoid that covers several coefficients jointly, with probability `level`."""

    names: tuple[str, ...]
    level: float
    _estimates: Estimates
    _centre: Array
    _coordinates: Array

    def _compute_factor(self) -> Array:
        """The region is the image of the unit ball under this matrix, translated to the centre."""
        J = len(self.names)
        scale, df = self._estimates.compute_f_approximation(self._coordinates)
        radius = np.sqrt(J * inference.compute_f_critical(1 - self.level, J, df) / scale)
        return radius * self._estimates.compute_covariance_factor(self._coordinates)

    def contains(self, point: ArrayLike | Mapping[str, float]) -> bool:
        """Whether the F test does not reject `point`, given by name or in the order of `names`."""
        design = self._estimates.design
        if isinstance(point, Mapping | pd.Series):
            aligned = align_by_coefficient("point", point, design)
            point = [aligned[design.names.index(name)] for name in self.names]
        values = np.atleast_1d(to_float_array("point", point))
        if values.shape != self._centre.shape or not np.isfinite(values).all():
            raise ValueError(
                f"point needs one finite value for each of {format_list(self.names)}, not "
                f"[{format_list(values.flat)}]."
            )
        F, df = compute_wald_test(self._estimates, self._centre - values, self._coordinates)
        return bool(inference.compute_f_critical(1 - self.level, len(values), df) >= F)

    def shadows(self) -> pd.DataFrame:
        """bj ± √(JF(α; J, n − k))·se(bj): intervals with joint coverage of at least `level`."""
        margin = np.sqrt(sum_squares(self._compute_factor()))
        limits = {"lower": self._centre - margin, "upper": self._centre + margin}
        return pd.DataFrame(limits, list(self.names))

    def boundary(self, points: int = 200) -> pd.DataFrame:
        """Points on the ellipse of two coefficients, for plotting."""
        if len(self.names) != 2:
            raise ValueError(
                f"boundary() requires a region of two coefficients, not {len(self.names)}. Use "
                "conf_region(['x', 'z'])."
            )
        angle = np.linspace(0, 2 * np.pi, validate_integer("points", points, 1, 10**7))
        circle = np.column_stack([np.cos(angle), np.sin(angle)])
        ellipse = self._centre + circle @ np.linalg.qr(self._compute_factor().T, mode="r")
        return pd.DataFrame(ellipse, columns=list(self.names))

    def __repr__(self) -> str:
        title = f"{100 * self.level:g}% joint confidence region, with these shadows on the axes:"
        return f"{title}\n{self.shadows().map(format_number)}"


def build_confidence_region(
    estimates: Estimates, names: str | list[str] | None, level: float
) -> Region:
    """The joint region of the named coefficients, or of all of them if `names` is None."""
    design, solution = estimates.design, estimates.solution
    if names is None:
        names = design.names
    elif isinstance(names, str):
        names = [names]
    elif not isinstance(names, list | tuple | pd.Index) or not len(names):
        raise ValueError(
            f"names must list coefficients, not {names!r}. Write conf_region(['x', 'z'], 0.9)."
        )
    estimates.require_residual_variance("conf_region()")
    index = CoefficientIndex(design)
    columns = list(dict.fromkeys(j for name in names for j in index.get_columns(name)))
    R = np.eye(len(design.names))[columns]
    validate_estimable(estimates, R)
    centre, coordinates = solution.apply_coefficients(R), solution.compute_coordinates(R)
    if estimates.sandwich and estimates.sandwich.clusters is not None:
        compute_wald_test(estimates, centre, coordinates)  # raises if the ellipsoid is degenerate
    labels = tuple(design.names[j] for j in columns)
    return Region(labels, validate_probability("level", level), estimates, centre, coordinates)


def compute_predictions(estimates: Estimates, new: Any, level: float, weights: Any) -> pd.DataFrame:
    """ŷ0 = x0'b, with the intervals ŷ0 ± t·s√h and ŷ0 ± t·s√(1/w + h), where h = x0'Cx0."""
    solution = estimates.solution
    rows, labels = estimates.design.encoder.encode(new, precise=solution.X.low is not None)
    _validate_new_rows(estimates, rows.high, labels)
    estimate, coordinates = solution.apply_coefficients(rows), solution.compute_coordinates(rows)
    se, df = estimates.compute_standard_errors(coordinates), estimates.compute_t_df(coordinates)
    table = {"fit": estimate}
    table["mean_lower"], table["mean_upper"] = inference.compute_interval(estimate, se, df, level)
    if (w := _resolve_new_weights(estimates, new, labels, weights)) is not None:
        se = inference.compute_forecast_standard_error(estimates.s2, sum_squares(coordinates), w)
        table["lower"], table["upper"] = inference.compute_interval(estimate, se, df, level)
    table["extrapolating"] = flag_extrapolation(estimates, rows.high, coordinates)
    return pd.DataFrame(table, labels, copy=False)


def _resolve_new_weights(estimates: Estimates, new: Any, labels: pd.Index, weights: Any) -> Any:
    """The weights of the new rows, or None if the variance of a new error is unknown."""
    has_columns = isinstance(new, Mapping | pd.DataFrame | pd.Series)
    if weights is not None:
        estimates.require_classical_covariance("predict() with weights=")
    elif estimates.sandwich:
        return None
    elif estimates.weights is None:
        return 1.0
    elif has_columns and estimates.weights_column in new:
        weights = estimates.weights_column
    else:
        return None
    if isinstance(weights, str):
        weights = get_named_column(new if has_columns else {}, "weights", weights)
    if is_real_number(weights):
        weights = np.full(len(labels), weights)
    values = align_weights(weights, labels, np.ones(len(labels), dtype=bool))
    return np.where(values > 0, values, np.nan)


def _validate_new_rows(estimates: Estimates, rows: Array, labels: pd.Index) -> None:
    """Reject infinite and non-estimable rows. A row with a missing value is set to NaN in place."""
    names = estimates.design.names
    if not np.isfinite(rows).all():
        rows[np.isnan(rows).any(axis=1)] = np.nan
        for name, column in zip(names, rows.T, strict=True):
            validate_finite(name, np.where(np.isnan(column), 0, column), lambda: labels)
    if violation := estimates.solution.find_violated_dependence(rows):
        mask, dependence = violation
        name = names[dependence.column]
        raise ValueError(
            f"The prediction is not estimable in {format_row_labels(labels[mask])}. In the fitted "
            f"data {name!r} is aliased with {format_list(estimates.aliased[name]) or 'zero'}, and "
            f"the new values break that relation. Keep to it, or drop {name!r} from the model."
        )


def back_transform_predictions(
    estimates: Estimates, new: Any, level: float, weights: Any
) -> pd.DataFrame:
    """The median exp(x0'b), mean exp(x0'b + s²/(2w)) and forecast limits of a log-normal y."""
    estimates.require_classical_covariance("back_transform()")
    design = estimates.design
    if design.logarithm is None:
        raise ValueError(
            f"back_transform() requires a log response, but {design.response!r} is not a log. "
            "Use predict(), or write the log in the formula: 'log(y) ~ x'."
        )
    base, argument = design.logarithm
    logs, log_base = compute_predictions(estimates, new, level, weights), np.log(base)
    if (w := _resolve_new_weights(estimates, new, logs.index, weights)) is None:
        raise ValueError(
            "back_transform() on a weighted fit requires the new rows' weights, since the mean "
            "depends on their variance. Pass weights=."
        )
    median, lower, upper = (np.exp(log_base * logs[name]) for name in ("fit", "lower", "upper"))
    mean = median * np.exp(log_base**2 * estimates.s2 / (2 * w))
    table = {"median": median, "mean": mean, "lower": lower, "upper": upper}
    table["extrapolating"] = logs["extrapolating"]
    return pd.DataFrame(table).rename_axis(columns=argument)
