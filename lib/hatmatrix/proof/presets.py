"""The course's predefined models, and deserialization of a model from JSON."""

from collections.abc import Callable, Mapping
from typing import Any

from hatmatrix.proof.model import Model

_DESIGN = ("X: n x k", "beta: k x 1", "sigma: positive", "n > k", "n > 1")
_A3 = "X'X invertible | A3"
_FULL_RANK = ("C := (X'X)^-1", "H := X C X'", "b := C X'y")
_ANY_RANK = ("G: k x k", "X'X G X'X = X'X | generalized inverse", "H := X G X'", "b := G X'y")
_RESIDUALS = ("M := I - H", "e := y - X b", "SSE := e'e", "s2 := SSE/(n - k)")
_INTERCEPT = (
    "iota: n x 1 ones",
    "H iota = iota | intercept",
    "A := I - iota iota'/n",
    "SST := y'A y",
    "SSR := (X b)'A (X b)",
)
_SUM_OF_SQUARES = "S(beta) := (y - X beta)'(y - X beta)"


def _list_error_moments(given: str = "") -> tuple[str, str]:
    return f"E[eps{given}] = 0 | A1", f"E[eps eps'{given}] = sigma^2 I | A2"


def _list_normality(normal: bool, given: str = "") -> list[str]:
    return [f"eps{given} ~ N(0, sigma^2 I) | A5"] if normal else []


def linear_model(
    normal: bool = False,
    intercept: bool = False,
    lesson: int | None = None,
    random_design: bool = False,
) -> Model:
    """y = Xβ + ε under A1-A4. `normal` adds A5, and `intercept` puts ι in the column space.

    With `random_design`, X is random: A1, A2 and A5 are conditional on X, and there is no A4.

    >>> linear_model().prove("E[b] = beta")
    E[b] = beta: proved, using A1, A3 and A4.
    """
    given = " | X" if random_design else ""
    return Model(
        *_DESIGN,
        "eps: n x 1 random",
        *_list_error_moments(given),
        _A3,
        *([] if random_design else ["X fixed | A4"]),
        *_list_normality(normal, given),
        "y := X beta + eps",
        *_FULL_RANK,
        *_RESIDUALS,
        *(_INTERCEPT if intercept else ()),
        lesson=lesson,
    )


def simple_model(normal: bool = False, lesson: int | None = None) -> Model:
    """y_i = β₀ + β₁x_i + ε_i under A1-A4, with every statistic a sum. `normal` adds A5."""
    return Model(
        "x: n x 1",
        "beta_0, beta_1: scalar",
        "sigma: positive",
        "n > 2",
        "eps: n x 1 random",
        *_list_error_moments(),
        "Sxx := sum_i (x_i - x_bar)^2",
        "Sxx > 0 | A3",
        "x fixed | A4",
        *_list_normality(normal),
        "y := beta_0 1_n + beta_1 x + eps",
        "Sxy := sum_i (x_i - x_bar)(y_i - y_bar)",
        "Syy := sum_i (y_i - y_bar)^2",
        "b_1 := Sxy/Sxx",
        "b_0 := y_bar - b_1 x_bar",
        "y_hat := b_0 1_n + b_1 x",
        "e := y - y_hat",
        "SSE := sum_i e_i^2",
        "SST := sum_i (y_i - y_bar)^2",
        "SSR := sum_i (y_hat_i - y_bar)^2",
        "s2 := SSE/(n - 2)",
        lesson=lesson,
    )


def anova_model(normal: bool = False, lesson: int | None = None) -> Model:
    """y_ij = μ_i + ε_ij for g groups of n_i members, N in all. `normal` adds A5."""
    return Model(
        "Z: N x g groups",
        "mu: g x 1",
        "sigma: positive",
        "N > g",
        "g > 1",
        "eps: N x 1 random",
        *_list_error_moments(),
        *_list_normality(normal),
        "y := Z mu + eps",
        "SSB := sum_i n_i (y_bar_i - y_bar)^2",
        "SSW := sum_i sum_j (y_ij - y_bar_i)^2",
        "SST := sum_i sum_j (y_ij - y_bar)^2",
        lesson=lesson,
    )


def data_model(intercept: bool = False, full_rank: bool = True, lesson: int | None = None) -> Model:
    """y is data and β is free, with S(β) the sum of squares.

    Without `full_rank`, a generalized inverse G takes the place of C.

    >>> data_model().prove("diff(S(beta), beta) = 2 X'X beta - 2 X'y").verdict
    'proved'
    """
    return Model(
        *_DESIGN,
        "y: n x 1",
        *((_A3, *_FULL_RANK) if full_rank else _ANY_RANK),
        *_RESIDUALS,
        _SUM_OF_SQUARES,
        *(_INTERCEPT if intercept else ()),
        lesson=lesson,
    )


def likelihood_model(lesson: int | None = None) -> Model:
    """y is normal, and held fixed in a derivative. `ell(beta, sigma^2)` is the log-likelihood."""
    return Model(
        *_DESIGN,
        "y: n x 1 random",
        _A3,
        "X fixed | A4",
        "y ~ N(X beta, sigma^2 I) | A5",
        *_FULL_RANK,
        *_RESIDUALS,
        _SUM_OF_SQUARES,
        "v: positive",
        "ell(beta, v) := -(n/2) log(2 pi v) - S(beta)/(2 v)",
        lesson=lesson,
    )


_BASES: dict[str, Callable[..., Model]] = {
    "empty": Model,
    "linear": linear_model,
    "data": data_model,
    "likelihood": likelihood_model,
    "simple": simple_model,
    "anova": anova_model,
}


def from_json(spec: Mapping[str, Any]) -> Model:
    """A model from `{"base", "options", "lesson", "without", "givens", "known"}`, all optional.

    `known` maps equations to their names (or None). Each is proved again, so none can be forged.

    >>> from_json({"base": "linear", "givens": ["a: n x 1"]}).check("a'M X = 0").verdict
    'proved'
    """
    if not isinstance(spec, Mapping):
        raise ValueError(f"spec must be a dict, such as {{'base': 'linear'}}, not {spec!r}.")
    expected_types = {"base": str, "options": dict, "without": list, "givens": list, "known": dict}
    for key, value in spec.items():
        if not isinstance(value, expected_types.get(key, int | None if key == "lesson" else ())):
            raise ValueError(f"A model's JSON cannot have {key!r} set to {value!r}.")
    for option, value in spec.get("options", {}).items():
        if option != "lesson" and value not in (True, False, None):
            raise ValueError(f"The option {option!r} must be true or false, not {value!r}.")
    try:
        base = _BASES[spec.get("base", "empty")]
        model = base(**{"lesson": spec.get("lesson"), **spec.get("options", {})})
    except KeyError, TypeError:
        raise ValueError(
            f"Expected a base ({', '.join(_BASES)}) and its own options, "
            f"not base={spec.get('base')!r} with options={spec.get('options')!r}."
        ) from None
    model = model.without(*map(str, spec.get("without", ()))).given(*spec.get("givens", ()))
    for equation, name in spec.get("known", {}).items():
        model.learn(equation, name)
    return model
