"""Residual plots, and the added-variable plot of one coefficient."""

from typing import Protocol

import numpy as np
from scipy import special
lazy import matplotlib.pyplot as plt
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from hatmatrix._formatting import format_list, format_number
from hatmatrix.regression.design.hypothesis_parser import CoefficientIndex
from hatmatrix.regression.diagnostics import compute_influence
from hatmatrix.regression.estimates import Estimates
from hatmatrix.regression.linalg.arrays import Array
from hatmatrix.regression.linalg.solver import solve_least_squares

_ANNOTATED_ROW_COUNT = 3


class HasEstimates(Protocol):
    """A `Fit`. Lessons pass one to these functions, and `fit` imports this module."""

    @property
    def estimates(self) -> Estimates: ...


def plot_residuals(fit: HasEstimates) -> Figure:
    """Residuals against fitted values and row order, a Q-Q plot, and a leverage plot."""
    estimates = fit.estimates
    estimates.require_residual_variance("plot_residuals()")
    design, influence = estimates.design, compute_influence(estimates)
    e, df = estimates.solution.residuals, estimates.df_residual - 1
    fitted = design.y - estimates.remove_weights(e)
    studentized, h = influence["studentized"].to_numpy(), estimates.leverage
    ordered = np.sort(studentized[np.isfinite(studentized)])
    quantiles = special.stdtrit(df, (np.arange(len(ordered)) + 0.5) / len(ordered))
    residual_label = "residual" if estimates.weights is None else "weighted residual"
    panels = [
        ("Curve or fan?", f"fitted {design.response}", residual_label, fitted, e),
        ("Runs?", "row, in order", residual_label, np.arange(1, estimates.n + 1), e),
        ("Heavy tails?", f"quantile of t({df})", "studentized residual", quantiles, ordered),
        ("Influential rows?", "leverage", "studentized residual", h, studentized),
    ]
    figure, axes = plt.subplots(2, 2, figsize=(7.5, 5.5), layout="constrained")
    for ax, (title, x_label, y_label, x, y) in zip(axes.flat, panels, strict=True):
        _plot_points(ax, x, y)
        reference_line = (quantiles, quantiles) if x is quantiles else ([x.min(), x.max()], [0, 0])
        ax.plot(*reference_line, "--", color="0.4", linewidth=1)
        ax.set(title=title, ylabel=y_label)
        ax.set_xlabel(x_label, parse_math=False)
        ax.locator_params(axis="x", nbins=5)  # leverages and large values have long tick labels
    _annotate_rows(axes[1, 1], estimates, h, studentized, influence["cooks_distance"].to_numpy())
    return figure


def plot_added_variable(fit: HasEstimates, name: str) -> Figure:
    """The residuals of y against those of one column, each regressed on the other columns."""
    estimates = fit.estimates
    estimates.require_residual_variance("plot_added_variable()")
    design, solution, j = estimates.design, estimates.solution, _resolve_column(estimates, name)
    X, e = design.X, solution.residuals
    if others := [column for column in solution.independent_columns if column != j]:
        x = solve_least_squares(X[:, others], X[:, j], root_weights=solution.root_weights).residuals
    else:
        x = estimates.apply_weights(X[:, j])
    slope = solution.coef[solution.independent_columns.index(j)]
    y, x_range = slope * x + e, np.array([x.min(), x.max()])
    figure, ax = plt.subplots(figsize=(6.4, 3.8), layout="constrained")
    _plot_points(ax, x, y)
    ax.plot(x_range, slope * x_range, "--", color="0.4", linewidth=1.5)
    ax.set_title(f"slope {format_number(slope, 3)}", loc="center")
    suffix = ", given the rest" if estimates.weights is None else ", given the rest (weighted)"
    ax.set_xlabel(design.names[j] + suffix, parse_math=False)
    ax.set_ylabel(design.response + suffix, parse_math=False)
    # Deleting row i changes the coefficient in proportion to xi·ei/(1 − hi).
    h = np.where(estimates.has_unit_leverage, np.nan, estimates.leverage)
    _annotate_rows(ax, estimates, x, y, np.abs(x * e / (1 - h)))
    return figure


def coefficient_name(fit: HasEstimates, name: str) -> str:
    """The fit's own label for one coefficient, from any spelling that a hypothesis accepts.

    >>> import hatmatrix as hm
    >>> fit = hm.ols("body_mass_g ~ sex + I(bill_length_mm^2)", hm.load("penguins"))
    >>> coefficient_name(fit, "sex"), coefficient_name(fit, "I(bill_length_mm^2)")
    ('sex[T.male]', 'I(bill_length_mm ** 2)')
    """
    return fit.estimates.design.names[_resolve_column(fit.estimates, name)]


def _resolve_column(estimates: Estimates, name: str) -> int:
    """The index of the one column that `name` denotes, whose coefficient must be estimable."""
    index, names = CoefficientIndex(estimates.design), estimates.design.names
    columns = (
        index.find_columns(str(name)) or index.find_columns(f"C({name})") or index.get_columns(name)
    )
    if len(columns) > 1:
        choices = format_list((names[j] for j in columns), 20)
        raise ValueError(f"{name!r} has several coefficients. Name one of {choices}.")
    (j,) = columns
    for aliased, others in estimates.aliased.items():
        if names[j] in (aliased, *others):
            raise ValueError(
                f"The coefficient of {names[j]!r} is not estimable, since {aliased!r} is "
                f"aliased with {format_list(others) or 'zero'}. Drop a redundant term."
            )
    return j


def _plot_points(ax: Axes, x: Array, y: Array) -> None:
    ax.plot(x, y, "o", markeredgewidth=0, markersize=4 if len(x) < 1000 else 2.5, alpha=0.75)


def _annotate_rows(ax: Axes, estimates: Estimates, x: Array, y: Array, influence: Array) -> None:
    labels = estimates.design.get_row_labels()
    for i in np.argsort(-influence)[:_ANNOTATED_ROW_COUNT]:
        direction = -1 if x[i] > (x.min() + x.max()) / 2 else 1
        ax.annotate(
            str(labels[i]),
            (x[i], y[i]),
            xytext=(5 * direction, 0),
            textcoords="offset points",
            ha="left" if direction > 0 else "right",
            va="center",
            fontsize="small",
            parse_math=False,
        )
