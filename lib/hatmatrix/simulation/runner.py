"""`simulate`: run an experiment's batches on a thread pool, and collect their results."""

import os
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from hatmatrix._validation import get_row_labels, validate_probability, validate_same_labels
from hatmatrix.regression import inference, specification
from hatmatrix.regression.covariance import RobustKind, build_sandwich
from hatmatrix.regression.linalg.arrays import Array
from hatmatrix.regression.specification import HeteroskedasticityMethod
from hatmatrix.simulation.error_distributions import ErrorSampler
from hatmatrix.simulation.experiment import Experiment, RandomStream, validate_row_values
from hatmatrix.simulation.limits import validate_result_size
from hatmatrix.simulation.progress import track_progress
from hatmatrix.simulation.replications import Batch, Replications, Tests, make_f_tests

_MAX_QUEUED_BATCHES = 64


def simulate(
    X: Any,
    beta: Any,
    sigma: Any,
    *,
    reps: int = 100_000,
    seed: int | tuple[int, ...] = 0,
    errors: str | ErrorSampler = "normal",
    correlation: Any = 0.0,
    extra_mean: Any = 0.0,
    threads: int | None = None,
) -> Simulation:
    """Draw y = Xβ + ε `reps` times, and fit each sample by least squares.

    - `X` is used as given: no column of ones is added. To redraw it for each sample, give a
      function of (rng, reps) that returns an array of shape (reps, n, k).
    - `sigma` is the errors' standard deviation: a number, one for each row, or a function of X.
    - `errors` is "normal", "uniform", "laplace", "skewed", `student_t(df)`, or a function of
      (rng, shape). Its draws are multiplied by `sigma`.
    - `correlation` is φ, for error correlations φ^|i − j|, or a full correlation matrix.
    - `extra_mean` is the part of the true mean that the model omits, in the same forms as `sigma`.
    - The same `seed` gives the same numbers, whatever the number of `threads`.

    >>> X = np.column_stack([np.ones(10), np.arange(10)])
    >>> sim = simulate(X, beta=[1, 2], sigma=3, reps=50_000, seed=0)
    >>> sim.coef.shape, round(sim.s2.mean())
    ((50000, 2), 9)
    """
    if not (isinstance(reps, int | float | np.integer) and 1 <= reps < np.inf and reps % 1 == 0):
        raise ValueError(f"reps must be a positive integer, not {reps!r}.")
    experiment = Experiment(X, beta, sigma, seed, errors, correlation, extra_mean)

    def compute_fits(batch_index: int, size: int) -> list[Array]:
        fits = experiment.fit_batch(batch_index, size)
        results = [fits.coef, fits.ss_residual, fits.ss_regression]
        return [*results, fits.W] if experiment.design_sampler else results

    threads = min(os.cpu_count() or 1, 8) if threads is None else threads
    coef, sse, ssr, *batch_factors = _collect_results(
        compute_fits, int(reps), experiment.batch_size, threads
    )
    W = batch_factors[0] if batch_factors else experiment.W
    return Simulation(experiment.model, coef, sse, ssr, W, None, experiment, threads)


@cache
def _get_blas_controller() -> ThreadpoolController:
    """Cached, since finding the loaded libraries takes milliseconds."""
    return ThreadpoolController().select(user_api="blas")


def _collect_results(
    compute_batch: Callable[[int, int], list[Array]], reps: int, batch_size: int, threads: int
) -> list[Array]:
    """Concatenate each array of `compute_batch(index, size)`, with few batches in memory."""
    probe = compute_batch(0, 2)
    # A statistic that gave integers in the probe may give floats in a later batch.
    dtypes = [bool if part.dtype == bool else float for part in probe]
    bytes_per_replication = sum(part[0].size * (1 if part.dtype == bool else 8) for part in probe)
    validate_result_size("The results", reps, bytes_per_replication, "store fewer values for each")
    outputs = [
        np.empty((reps, *part.shape[1:]), dtype) for part, dtype in zip(probe, dtypes, strict=True)
    ]

    def store_batch(start: int) -> int:
        stop = min(start + batch_size, reps)
        for output, part in zip(
            outputs, compute_batch(start // batch_size, stop - start), strict=True
        ):
            output[start:stop] = part
        return stop

    starts = range(0, reps, batch_size)
    with (
        # Otherwise each worker starts BLAS threads of its own, and they compete for the cores.
        _get_blas_controller().limit(limits=1),
        ThreadPoolExecutor(threads) as pool,
        track_progress(reps) as report_progress,
    ):
        for offset in range(0, len(starts), _MAX_QUEUED_BATCHES):
            for completed_count in pool.map(
                store_batch, starts[offset : offset + _MAX_QUEUED_BATCHES]
            ):
                report_progress(completed_count)
    for output in outputs:
        output.flags.writeable = False
    return outputs


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(Replications):
    """The result of `simulate`. Samples are not stored, but regenerated from the seed on demand."""

    _experiment: Experiment
    _threads: int

    def statistic(self, function: Callable[[Batch], Any]) -> Array:
        """Apply `function` to each `Batch` of the same samples, and concatenate the results.

        >>> sim = simulate(np.ones(9), beta=5, sigma=1, reps=1000, errors="laplace")
        >>> sim.statistic(lambda batch: np.median(batch.y, axis=1)).shape
        (1000,)
        """
        experiment = self._experiment

        def compute_statistic(batch_index: int, size: int) -> list[Array]:
            values = np.asarray(function(experiment.run_batch(batch_index, size)))
            if values.shape[:1] != (size,):
                raise ValueError(
                    "function(batch) must return one value or row for each replication, but "
                    f"returned shape {values.shape} for a batch of {size}. Reduce along axis=1, "
                    "not axis=0."
                )
            return [values]

        return _collect_results(compute_statistic, self.reps, experiment.batch_size, self._threads)[
            0
        ]

    @property
    def y(self) -> Array:
        return self.statistic(lambda batch: batch.y)

    @property
    def errors(self) -> Array:
        return self.statistic(lambda batch: batch.errors)

    @property
    def fitted(self) -> Array:
        return self.statistic(lambda batch: batch.fitted)

    @property
    def residuals(self) -> Array:
        return self.statistic(lambda batch: batch.residuals)

    @property
    def press(self) -> Array:
        return self.statistic(lambda batch: batch.press)

    @property
    def durbin_watson(self) -> Array:
        return self.statistic(
            lambda b: specification.compute_durbin_watson(self.model, b.residuals)
        )

    def robust(
        self, kind: RobustKind = "HC3", *, cluster: Any = None, max_lag: int | None = None
    ) -> Simulation:
        """The same fits, with the standard errors, tests and intervals of `Fit.robust`."""
        if self._experiment.design_sampler and str(kind) == "CR2":
            raise ValueError("kind='CR2' requires a fixed X, on which its df depend. Use 'CR1'.")
        sandwich = build_sandwich(kind, self.model.design, self._experiment.Q, cluster, max_lag)
        factor = self.statistic(lambda batch: batch.compute_robust_factor(sandwich))
        return replace(self, model=replace(self.model, sandwich=sandwich), robust_factor=factor)

    def test_heteroskedasticity(
        self, method: HeteroskedasticityMethod = "breusch-pagan", *, alpha: float = 0.05
    ) -> Tests:
        """`Fit.test_heteroskedasticity` in every replication."""
        return self._run_tests(
            lambda b: specification.compute_heteroskedasticity_lm(
                self.model, b.Q, b.residuals, method
            ),
            alpha,
        )

    def test_autocorrelation(self, max_lag: int = 1, *, alpha: float = 0.05) -> Tests:
        """`Fit.test_autocorrelation` in every replication."""
        return self._run_tests(
            lambda b: specification.compute_autocorrelation_lm(
                self.model, b.Q, b.residuals, max_lag
            ),
            alpha,
        )

    def test_functional_form(self, *, alpha: float = 0.05) -> Tests:
        """`Fit.test_functional_form` in every replication, with classical standard errors."""
        self.model.require_classical_covariance("test_functional_form()")

        def compute_reset(batch: Batch) -> tuple[Array, int, int]:
            Z = specification.build_reset_basis(self.model, batch.Q, batch.fitted)
            return specification.compute_added_columns_f(self.model, Z, batch.residuals)

        return self._run_tests(compute_reset, alpha)

    def test_lack_of_fit(self, *, alpha: float = 0.05) -> Tests:
        """`Fit.test_lack_of_fit` in every replication."""
        if self._experiment.design_sampler:
            raise ValueError("test_lack_of_fit() requires a fixed X, whose rows have replicates.")
        return self._run_tests(
            lambda batch: specification.compute_lack_of_fit_f(self.model, batch.residuals), alpha
        )

    def _run_tests(self, compute: Callable[[Batch], tuple[Any, ...]], alpha: float) -> Tests:
        """`compute` returns a χ² statistic and its df, or an F statistic and its two df."""
        alpha = validate_probability("alpha", alpha)
        _, *df = compute(self._experiment.run_batch(0, 2))
        statistic = self.statistic(lambda batch: compute(batch)[0])
        if len(df) == 2:
            return make_f_tests(statistic, df[0], df[1], alpha)
        pvalue = inference.compute_chi_squared_pvalue(statistic, df[0])
        return Tests(statistic, df[0], pvalue, pvalue < alpha)

    def new_response(self, x0: Any, *, sigma: Any = None, extra_mean: Any = None) -> Array:
        """y0 = x0'β + ε0 in each replication, with ε0 a new, independent draw of the error.

        If `sigma` or `extra_mean` varied by row in the simulation, pass its value at x0.
        """
        experiment, (rows, shape) = self._experiment, self.validate_x0(x0)
        validate_result_size("new_response()", self.reps, 8 * len(rows), "pass fewer rows")
        row_labels = get_row_labels(x0) if np.ndim(x0) == 2 else None

        def evaluate_at_x0(name: str, argument: Any) -> Array:
            validate_same_labels(f"x0 and {name}", row_labels, get_row_labels(argument))
            value = getattr(experiment, name)(experiment.X) if argument is None else argument
            if argument is None and np.ndim(value):
                raise ValueError(f"{name} varies by row. Pass its value at x0, as {name}=...")
            return validate_row_values(name, value(rows) if callable(value) else value, rows)

        # The stream depends on x0, so that responses at different rows are independent.
        rng = experiment.make_rng(RandomStream.NEW_ERRORS, zlib.crc32(rows.astype("<f4").tobytes()))
        draws = evaluate_at_x0("sigma", sigma) * experiment.draw_errors(rng, (self.reps, len(rows)))
        y0 = rows @ experiment.beta + evaluate_at_x0("extra_mean", extra_mean) + draws
        return y0.reshape(shape)
