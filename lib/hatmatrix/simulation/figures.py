"""The standard plot of each verdict: simulation in the first colour, theory dashed over it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hatmatrix.regression.linalg.arrays import Array
from hatmatrix.simulation.report import Quantity

_SIMULATED_STYLE: dict[str, Any] = {"color": "C0", "label": "simulated"}
_THEORY_STYLE: dict[str, Any] = {"color": "C1", "linestyle": "--", "linewidth": 2}
_MAX_TICK_LABELS = 15


def plot_density(sorted_values: Array, distribution: Any, ax: Any) -> None:
    lower, upper = np.quantile(sorted_values, [0.001, 0.995])
    edges = np.linspace(lower, upper, 61)
    # Dividing by all the draws, not only those in range, keeps the bars on the density's scale.
    heights = np.histogram(sorted_values, edges)[0] / (len(sorted_values) * np.diff(edges))
    ax.stairs(heights, edges, fill=True, alpha=0.45, **_SIMULATED_STYLE)
    grid = np.linspace(lower, upper, 400)
    pdf = distribution.pdf(grid)
    ax.plot(grid, pdf, label="theory", **_THEORY_STYLE)
    ax.set(xlabel="value", ylabel="density", ylim=(0, 1.1 * max(heights.max(), pdf[4:].max())))
    ax.legend()


def plot_running_mean(values: Array, theory: float, label: str, ax: Any) -> None:
    counts = np.unique(np.geomspace(20, len(values), 400).astype(int))
    means, margin = np.cumsum(values)[counts - 1] / counts, 2 * values.std() / np.sqrt(counts)
    ax.fill_between(counts, means - margin, means + margin, color="C0", alpha=0.15, linewidth=0)
    ax.plot(counts, means, color="C0", label="simulated, ± 2 standard errors")
    ax.axhline(theory, label=label, **_THEORY_STYLE)
    ax.set(xscale="log", xlabel="replications", ylabel="average so far")
    ax.legend()


def plot_z_scores(quantities: Sequence[Quantity], ax: Any) -> None:
    positions = np.arange(len(quantities))
    ax.axvspan(-2, 2, color="C1", alpha=0.12, linewidth=0)
    ax.axvline(0, label="theory, ± 2 standard errors", **_THEORY_STYLE)
    ax.plot([quantity.z_score for quantity in quantities], positions, "o", **_SIMULATED_STYLE)
    if len(quantities) <= _MAX_TICK_LABELS:
        ax.set_yticks(positions, [quantity.label for quantity in quantities], parse_math=False)
    ax.set(xlabel="simulated − theory, in Monte Carlo standard errors", ylim=(len(quantities), -1))
    ax.legend()


def plot_conditional_proportions(counts: Array, ax: Any) -> None:
    proportions = counts / counts.sum(axis=1, keepdims=True)
    bins = np.arange(1, len(counts) + 1)
    for column, style, label in [(0, "v-", "lowest"), (-1, "^-", "highest")]:
        ax.plot(bins, proportions[:, column], style, color="C0", label=f"second in its {label} bin")
    for column, label in [(0, "if independent"), (-1, "_")]:
        ax.axhline(counts[:, column].sum() / counts.sum(), label=label, **_THEORY_STYLE)
    ax.set(xlabel="bin of the first quantity, low to high", ylabel="share of replications")
    ax.set(xticks=bins, ylim=(0, max(0.35, 1.1 * proportions.max())))
    ax.legend()


def plot_convergence(
    sample_sizes: Sequence[int], quantities: Sequence[Quantity], tolerance: float, ax: Any
) -> None:
    limit = quantities[0].theory
    ax.axhspan(limit - tolerance, limit + tolerance, color="C1", alpha=0.12, linewidth=0)
    ax.axhline(limit, label="limit", **_THEORY_STYLE)
    means = [quantity.estimate.value for quantity in quantities]
    margins = [2 * quantity.estimate.se for quantity in quantities]
    ax.errorbar(sample_sizes, means, margins, marker="o", **_SIMULATED_STYLE)
    ax.set(xscale="log", xlabel="sample size n", ylabel="average")
    ax.legend()
