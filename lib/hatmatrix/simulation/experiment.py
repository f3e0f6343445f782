"""One batch of an experiment: draw the errors, form y = Xβ + ε, and solve least squares."""

from collections.abc import Callable
from enum import IntEnum
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hatmatrix._formatting import format_list, format_row_labels
from hatmatrix._validation import (
    align_by_label,
    get_row_labels,
    to_float_array,
    validate_same_labels,
)
from hatmatrix.regression.design.array_encoding import build_array_design
from hatmatrix.regression.estimates import FactorizedDesign
from hatmatrix.regression.linalg.arrays import Array, sum_squares
from hatmatrix.regression.linalg.solver import factorize_design
from hatmatrix.simulation.error_distributions import (
    ERROR_SAMPLERS,
    ErrorSampler,
    apply_ar1_filter,
    get_error_sampler,
)
from hatmatrix.simulation.replications import Batch, Replications

# Batch sizes determine which random numbers a seed gives, so this must not change.
_DRAWS_PER_BATCH = 2**16


class RandomStream(IntEnum):
    """Independent streams of one seed, so that drawing from one does not change another."""

    DESIGNS = 0
    ERRORS = 1
    USER = 2
    NEW_ERRORS = 3


class _BatchDesign(NamedTuple):
    """X and what depends only on it. If X is redrawn, each array has replications first."""

    X: Array
    Q: Array  # Q = XW, with Q'Q = I
    W: Array
    mean: Array  # E[y]
    centering: Array | None  # removes from Q'y its component along ι, if the model is centred


class Experiment:
    """The validated arguments of `simulate`. A batch depends only on them and on its index."""

    def __init__(
        self,
        X: Any,
        beta: Any,
        sigma: Any,
        seed: int | tuple[int, ...],
        errors: str | ErrorSampler,
        correlation: Any,
        extra_mean: Any,
    ) -> None:
        self.seed = np.atleast_1d(np.array(seed, dtype=object)).tolist()
        if not all(isinstance(part, int | np.integer) and part >= 0 for part in self.seed):
            raise ValueError(
                f"seed must be a nonnegative integer or a tuple of them, not {seed!r}."
            )
        self.design_sampler = X if callable(X) else None
        self.model = _build_model(self._draw_designs(0, 2)[0] if callable(X) else X)
        self.X = self.model.design.X
        self.Q = self.model.factorization.compute_q()
        self.W = self.model.factorization.basis.W
        _validate_row_labels(X, sigma=sigma, extra_mean=extra_mean, correlation=correlation)
        self.beta = self._validate_beta(beta)
        self.error_sampler = get_error_sampler(errors)
        self.sigma = self._make_row_function("sigma", sigma)
        self.extra_mean = self._make_row_function("extra_mean", extra_mean)
        self.apply_correlation = _make_correlation_filter(correlation, self.model.n)
        self._fixed_design = None
        if not self.design_sampler:
            self._fixed_design = self._prepare_design(self.X, self.Q, self.W)
        self.batch_size = max(_DRAWS_PER_BATCH // self.model.n, 2)
        if self.design_sampler:
            self.batch_size = max(4 * self.batch_size // self.model.k, 2)
        samplers = [name for name, value in [("X", X), ("errors", errors)] if callable(value)]
        if samplers and (self.run_batch(0, 2).y != self.run_batch(0, 2).y).any():
            raise ValueError(
                f"The function passed as {' or '.join(samplers)} gave different results for the "
                "same seed. It must draw only from its rng argument."
            )

    def make_rng(self, stream: RandomStream, *indices: int) -> np.random.Generator:
        # NumPy pads a seed with zeros, so its length distinguishes 7 from (7, 0).
        spawn_key = (len(self.seed), int(stream), *indices)
        return np.random.Generator(
            np.random.SFC64(np.random.SeedSequence(self.seed, spawn_key=spawn_key))
        )

    def draw_errors(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        draws = to_float_array("errors(rng, shape)", self.error_sampler(rng, shape))
        if draws.shape != shape:
            raise ValueError(f"errors(rng, shape) must return shape {shape}, not {draws.shape}.")
        # The result is modified in place, and a user's function may keep the array that it returns.
        return draws if self.error_sampler in ERROR_SAMPLERS.values() else draws.copy()

    def fit_batch(self, batch_index: int, reps: int) -> Replications:
        """The fits of `run_batch` without its samples, which saves three reps × n arrays."""
        design, y = self._draw_sample(batch_index, reps)
        y += design.mean
        return self._solve(y, design)[0]

    def run_batch(self, batch_index: int, reps: int) -> Batch:
        design, errors = self._draw_sample(batch_index, reps)
        y = errors + design.mean
        fits, residuals = self._solve(y, design)
        rng = self.make_rng(RandomStream.USER, batch_index)
        samples = {"y": y, "errors": errors, "fitted": y - residuals, "residuals": residuals}
        return Batch(**vars(fits), **samples, X=design.X, rng=rng, Q=design.Q)

    def _prepare_design(self, X: Array, Q: Array, W: Array) -> _BatchDesign:
        centering = None
        if self.model.centred:
            iota = Q.sum(axis=-2) / np.sqrt(self.model.n)
            centering = np.eye(self.model.k) - iota[..., :, None] * iota[..., None, :]
        return _BatchDesign(X, Q, W, X @ self.beta + self.extra_mean(X), centering)

    def _draw_sample(self, batch_index: int, reps: int) -> tuple[_BatchDesign, Array]:
        """Return the design and the errors of one batch."""
        design = self._fixed_design
        if design is None:
            X = self._draw_designs(batch_index, reps)
            design = self._prepare_design(X, *_orthonormalize_designs(X))
        rng = self.make_rng(RandomStream.ERRORS, batch_index)
        errors = self.apply_correlation(self.draw_errors(rng, (reps, self.model.n)))
        errors *= self.sigma(design.X)
        return design, errors

    def _solve(self, y: Array, design: _BatchDesign) -> tuple[Replications, Array]:
        """Return the least-squares fits to the rows of y, and their residuals."""
        Q, W = design.Q, design.W
        effects = _multiply_rows(y, Q)
        coef, fitted = _multiply_rows(effects, W.mT), _multiply_rows(effects, Q.mT)
        residuals = np.subtract(y, fitted, out=fitted)
        ss_residual = sum_squares(residuals)
        if not np.isfinite(ss_residual).all():
            raise ValueError(
                "A simulated residual sum of squares is infinite or NaN. Check that errors "
                "returns finite values, and rescale a very large beta or sigma."
            )
        if design.centering is not None:
            effects = _multiply_rows(effects, design.centering)
        return Replications(self.model, coef, ss_residual, sum_squares(effects), W, None), residuals

    def _draw_designs(self, batch_index: int, reps: int) -> Array:
        assert self.design_sampler
        rng = self.make_rng(RandomStream.DESIGNS, batch_index)
        X = to_float_array("X", self.design_sampler(rng, reps))
        if X.ndim != 3 or len(X) != reps:
            raise ValueError(
                f"X(rng, reps) must return an array of shape (reps, n, k), but returned shape "
                f"{X.shape} for reps={reps}."
            )
        return X

    def _validate_beta(self, beta: Any) -> Array:
        names = self.model.design.names
        values = np.atleast_1d(align_by_label("beta", beta, names)).copy()
        if values.shape != (len(names),):
            raise ValueError(
                f"beta must have a number for each of the {len(names)} columns of X, but has shape "
                f"{values.shape}. X is used as given: for an intercept, include a column of ones."
            )
        if not np.isfinite(values).all():
            raise ValueError(f"beta must be finite, not {format_list(values)}.")
        return values

    def _make_row_function(self, name: str, argument: Any) -> Callable[[Array], Array]:
        """Convert a number, a value for each row or a function of X to a function of X."""
        if callable(argument) and self.design_sampler:
            return lambda X: validate_row_values(name, argument(X), X)
        values = argument(self.X) if callable(argument) else argument
        values = validate_row_values(name, values, self.X)
        return lambda X: values


def _validate_row_labels(X: Any, **arguments: Any) -> None:
    """Raise unless X and the `arguments` that have labels agree on the order of the rows."""
    labels = {"X": get_row_labels(X)}
    for name, argument in arguments.items():
        labels[name] = get_row_labels(argument)
        if isinstance(argument, pd.DataFrame):
            labels[f"{name}.columns"] = argument.columns
    labelled = [(name, index) for name, index in labels.items() if index is not None]
    for (first_name, first), (second_name, second) in pairwise(labelled):
        validate_same_labels(f"{first_name} and {second_name}", first, second)


def validate_row_values(name: str, values: Any, X: Array) -> Array:
    """Validate the values of `sigma` or `extra_mean` at the rows of X, and return a copy."""
    array = to_float_array(name, values).copy()
    if array.shape not in [(), X.shape[-2:-1], X.shape[:-1]]:
        raise ValueError(
            f"{name} must be a number or have one value for each of the {X.shape[-2]} rows, but "
            f"has shape {array.shape}."
        )
    is_valid, requirement = np.isfinite(array), "finite"
    if name == "sigma":
        is_valid, requirement = is_valid & (array > 0), "finite and positive"
    if not is_valid.all():
        raise ValueError(f"{name} must be {requirement}, not {array[~is_valid][0]:g}.")
    return array


def _build_model(X: Any) -> FactorizedDesign:
    """Validate X, and find its basis and column names."""
    n = len(np.atleast_1d(to_float_array("X", X)))
    design = build_array_design(X, np.ones(n), intercept=False)  # its y is not used
    if len(dropped := design.get_row_labels(used=False)):
        raise ValueError(f"X has missing values in {format_row_labels(dropped)}. Drop them.")
    model = FactorizedDesign(design, factorize_design(design.X))
    if model.aliased:
        raise ValueError(
            "X must have full column rank, but these columns depend on the others: "
            f"{format_list(model.aliased)}."
        )
    if not model.df_residual:
        raise ValueError(f"X must have more rows than columns, but is {model.n} × {model.k}.")
    model.design.X.flags.writeable = False  # it is passed to user-supplied functions
    return model


def _make_correlation_filter(correlation: Any, n: int) -> Callable[[Array], Array]:
    """Return a function that gives each row of uncorrelated draws this correlation."""
    array = to_float_array("correlation", correlation)
    if array.ndim == 0 and abs(array) < 1:
        phi = float(array)
        return (lambda draws: apply_ar1_filter(draws, phi)) if phi else (lambda draws: draws)
    if array.ndim == 0:
        problem = f"is {array:g}"
    elif array.shape != (n, n):
        problem = f"has shape {array.shape}"
    elif not np.allclose(array, array.T):
        problem = "is not symmetric"
    elif not np.allclose(array.diagonal(), 1):
        problem = f"has the diagonal {format_list(array.diagonal())}"
    else:
        try:
            cholesky_factor = np.linalg.cholesky(array)
        except np.linalg.LinAlgError:
            raise ValueError("correlation must be a positive definite matrix.") from None
        return lambda draws: draws @ cholesky_factor.T
    raise ValueError(
        f"correlation must be a number between −1 and 1, or a symmetric {n} × {n} matrix with "
        f"ones on its diagonal, but {problem}. Pass standard deviations as sigma."
    )


def _multiply_rows(rows: Array, matrices: Array) -> Array:
    """Multiply each replication's row by a shared matrix, or by that replication's matrix."""
    return rows @ matrices if matrices.ndim == 2 else (rows[:, None] @ matrices)[:, 0]


def _orthonormalize_designs(X: Array) -> tuple[Array, Array]:
    """Return Q and W with Q = XW and Q'Q = I, by modified Gram-Schmidt on all designs at once."""
    reps, _, k = X.shape
    columns = X.transpose(2, 0, 1).copy()
    W = np.zeros((k, reps, k))
    original_squared_norms = sum_squares(columns)
    for j, column in enumerate(columns):
        W[j, :, j] = 1
        for i in range(j):
            projection = np.einsum("rn,rn->r", columns[i], column)[:, None]
            column -= projection * columns[i]
            W[j] -= projection * W[i]
        squared_norm = sum_squares(column)
        if not (squared_norm > 1e-14 * original_squared_norms[j]).all():
            raise ValueError(
                f"In some draws of X, column {j + 1} has missing values or is (almost) a linear "
                "combination of the earlier ones. Draw designs of full rank, and centre any large "
                "offset."
            )
        column /= np.sqrt(squared_norm)[:, None]
        W[j] /= np.sqrt(squared_norm)[:, None]
    return columns.transpose(1, 2, 0), W.transpose(1, 2, 0)
