"""formulaic's spline and polynomial bases, with validated knots and full column rank."""

from typing import Any

import numpy as np
from formulaic.materializers import FactorValues
from formulaic.transforms import TRANSFORMS
from formulaic.utils.stateful_transforms import stateful_transform

from hatmatrix._formatting import format_list
from hatmatrix.regression.design.matrices import validate_design_size
from hatmatrix.regression.linalg.arrays import Array


@stateful_transform
def build_b_spline(
    x: Any,
    df: int | None = None,
    knots: Any = None,
    degree: int = 3,
    *args: Any,
    _state: Any = None,
    **options: Any,
) -> Any:
    """`bs(x)`. As in R, the knots are sorted, and the end polynomials continue beyond the data."""
    is_fitting = not _state
    sorted_knots = None if knots is None else np.sort(np.atleast_1d(knots)).tolist()
    validate_design_size(len(x), max(df or 0, len(sorted_knots or ()) + degree))
    options.setdefault("extrapolation", "extend")
    basis = TRANSFORMS["bs"](x, df, sorted_knots, degree, *args, _state=_state, **options)
    if is_fitting:
        lower, *inner_knots, upper = _state["knots"][degree : len(_state["knots"]) - degree]
        # A knot on a bound leaves a piece of width 0, which is then extrapolated.
        if not all(lower < knot < upper for knot in inner_knots):
            listed_knots = format_list([float(f"{knot:g}") for knot in inner_knots], 20)
            if knots is not None:
                raise ValueError(
                    f"the knots ({listed_knots}) must lie strictly between {lower:g} and {upper:g}"
                )
            quantiles = np.linspace(0, 1, len(inner_knots) + 2)[1:-1]
            suggestion = [float(f"{q:.12g}") for q in np.quantile(np.unique(x), quantiles)]
            raise ValueError(
                f"df={df} puts the knots at quantiles ({listed_knots}), but tied values put one "
                f"at an end of the range {lower:g} to {upper:g}. Lower df, or replace it by "
                f"knots={suggestion}"
            )
        columns = list(basis.values())
        if not basis.__formulaic_metadata__.spans_intercept:
            columns.append(np.ones(len(x)))
        _validate_rank(x, columns)
    return basis


def _wrap_cubic_spline(name: str) -> Any:
    @stateful_transform
    def build_cubic_spline(
        x: Any, df: int | None = None, *args: Any, _state: Any = None, **options: Any
    ) -> Any:
        is_fitting = not _state
        validate_design_size(len(x), df or 0)
        basis = TRANSFORMS[name](x, df, *args, _state=_state, **options)
        if is_fitting:
            _validate_rank(x, list(basis.values()))
        if _state["constraints"] is not None:
            return basis
        # The columns sum to 1, so the last is omitted if the model has an intercept.
        return FactorValues(basis, spans_intercept=True, drop_field=len(basis))

    return build_cubic_spline


build_natural_spline = _wrap_cubic_spline("cr")
build_cyclic_spline = _wrap_cubic_spline("cc")


@stateful_transform
def build_polynomial(x: Any, degree: int = 1, raw: bool = False, _state: Any = None) -> Any:
    """`poly(x, degree)`. Beyond the number of distinct values, its columns would be noise."""
    if not isinstance(degree, int | np.integer) or degree < 1:
        raise ValueError("poly takes one column and a positive integer degree, as in poly(x, 2)")
    validate_design_size(len(x), int(degree))
    if not (raw or _state) and len(np.unique(x[:1000])) <= degree:
        distinct_count = len(np.unique(x))
        if distinct_count <= degree:
            raise ValueError(
                f"degree={degree} must be less than the number of distinct values, {distinct_count}"
            )
    return TRANSFORMS["poly"](x, degree, raw, _state=_state)


def _validate_rank(x: Any, columns: list[Array]) -> None:
    def is_deficient(step: int) -> bool:
        basis = np.array([column[::step] for column in columns])
        gram = basis @ basis.T
        if not np.isfinite(gram).all():  # The caller reports the rows.
            return False
        norms = np.sqrt(gram.diagonal())
        return not norms.all() or np.linalg.eigvalsh(gram / np.outer(norms, norms))[0] < 1e-14

    # If a sample of the rows has full rank, so have all of them.
    if is_deficient(step=len(x) // 1000 + 1) and is_deficient(step=1):
        raise ValueError(
            f"the {len(np.unique(x))} distinct values are too few, between some knots, to "
            f"determine {len(columns)} spline coefficients. Lower df, or use fewer knots"
        )
