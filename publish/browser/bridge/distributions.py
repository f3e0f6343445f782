"""The part of `scipy.stats` that the exercises use, on mpmath. SciPy has no wasm wheel."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any

import mpmath

_METHODS = ("sf", "cdf", "isf", "ppf")


@dataclass(frozen=True)
class _Distribution:
    """`compute_tail(x, is_upper, *shapes)` returns a tail probability, for x above `minimum`."""

    compute_tail: Callable[..., Any]
    shape_names: tuple[str, ...]
    minimum: float

    def __call__(self, *args: Any, **kwargs: Any) -> SimpleNamespace:
        """Freeze the parameters, as SciPy does."""

        def call_method(method: str, x: Any) -> Any:
            return self._evaluate(method, x, *args, **kwargs)

        return SimpleNamespace(**{method: partial(call_method, method) for method in _METHODS})

    def __getattr__(self, method: str) -> Callable[..., Any]:
        if method not in _METHODS:
            raise AttributeError(f"This page has {', '.join(_METHODS)}, but not {method!r}.")
        return partial(self._evaluate, method)

    def _evaluate(self, method: str, x: Any, *args: Any, **kwargs: Any) -> Any:
        import numpy as np

        names = (*self.shape_names, "loc", "scale")
        parameters = {"loc": 0, "scale": 1} | dict(zip(names, args, strict=False)) | kwargs
        if set(parameters) != set(names) or len(args) > len(names):
            raise TypeError(f"{method}() takes a value, and then {', '.join(names)}.")
        *shapes, loc, scale = (np.asarray(parameters[name]) for name in names)
        is_upper = method in ("sf", "isf")
        if method in ("sf", "cdf"):
            get_tail = np.vectorize(self._get_tail, otypes=[float])
            return get_tail((np.asarray(x) - loc) / scale, is_upper, *shapes)[()]
        return loc + scale * np.vectorize(self._invert_tail, otypes=[float])(x, is_upper, *shapes)

    def _get_tail(self, x: float, is_upper: bool, *shapes: float) -> float:
        if math.isnan(x) or not all(shape > 0 for shape in shapes[:2]):
            return math.nan
        if x <= self.minimum or x == math.inf:
            return float(is_upper == (x <= self.minimum))
        return float(self.compute_tail(float(x), is_upper, *map(float, shapes)))

    def _invert_tail(self, probability: float, is_upper: bool, *shapes: float) -> float:
        if not 0 <= probability <= 1 or math.isnan(self._get_tail(1, is_upper, *shapes)):
            return math.nan
        if probability in (0, 1):
            return self.minimum if is_upper == (probability == 1) else math.inf
        # Bisection on a logarithmic scale, which gives the quantile to about 13 digits.
        transform = math.exp if self.minimum == 0 else math.sinh
        low, high = -100.0, 100.0
        for _ in range(52):
            middle = (low + high) / 2
            if (self._get_tail(transform(middle), is_upper, *shapes) > probability) == is_upper:
                low = middle
            else:
                high = middle
        return transform((low + high) / 2)


def _compute_normal_tail(x: float, is_upper: bool) -> float:
    return math.erfc((x if is_upper else -x) / math.sqrt(2)) / 2


def _compute_chi2_tail(x: float, is_upper: bool, df: float) -> Any:
    limits = (x / 2, mpmath.inf) if is_upper else (0, x / 2)
    return mpmath.gammainc(df / 2, *limits, regularized=True)


def _compute_f_tail(x: float, is_upper: bool, dfn: float, dfd: float) -> Any:
    shapes, numerator = ((dfd / 2, dfn / 2), dfd) if is_upper else ((dfn / 2, dfd / 2), dfn * x)
    return mpmath.betainc(*shapes, 0, numerator / (dfn * x + dfd), regularized=True)


def _compute_t_tail(x: float, is_upper: bool, df: float) -> Any:
    outer_tail = _compute_f_tail(x * x, True, 1, df) / 2
    return outer_tail if is_upper == (x > 0) else 1 - outer_tail


def _compute_noncentral_f_tail(x: float, is_upper: bool, dfn: float, dfd: float, nc: float) -> Any:
    """Sum the Poisson mixture of central tails, over all but 1e-15 of its weight."""
    mean = mpmath.mpf(nc) / 2
    radius = 9 * math.sqrt(mean) + 20
    total = 0
    for count in range(max(0, int(mean - radius)), int(mean + radius)):
        weight = mpmath.exp(-mean) * mean**count / mpmath.factorial(count)
        df = dfn + 2 * count
        total += weight * _compute_f_tail(x * dfn / df, is_upper, df, dfd)
    return total


norm = _Distribution(_compute_normal_tail, (), -math.inf)
t = _Distribution(_compute_t_tail, ("df",), -math.inf)
chi2 = _Distribution(_compute_chi2_tail, ("df",), 0)
f = _Distribution(_compute_f_tail, ("dfn", "dfd"), 0)
ncf = _Distribution(_compute_noncentral_f_tail, ("dfn", "dfd", "nc"), 0)
