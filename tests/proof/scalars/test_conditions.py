"""Side conditions are proved or shown, and hold on the whole range of each operator."""

import re
from pathlib import Path

import pytest
import sympy as sp
from sympy import Derivative, I, Integral, Limit, Max, Subs, Sum, cos, exp, floor, log, oo, pi

from hatmatrix.proof import ProofFailed, confirm, confirm_maximum, confirm_sign
from hatmatrix.proof.scalars.operations import OPERATIONS

x, y = sp.symbols("x y", real=True)
a, v = sp.symbols("a v", positive=True)
n = sp.Symbol("n", positive=True, integer=True)
i = sp.Symbol("i", integer=True)
z = sp.Symbol("z")
MANUAL = (Path(__file__).parents[3] / "docs" / "scalars.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("left", "right", "condition"),
    [
        (sp.zeta(a / 30), sp.zeta(a / 30), "a/30 - 1 != 0"),
        (sp.gamma(x + 50), sp.gamma(x + 50), "x + 50 > 0"),
        (log(a, v / 50, evaluate=False) * log(v / 50), log(a), "v/50 - 1 != 0"),
        (Subs((x**2 - 400) / (x - 20), x, y), y + 20, "y - 20 != 0"),
        (Subs(Derivative(abs(x - 20), x), x, y), sp.sign(y - 20), "y - 20 != 0"),
        (Derivative(Subs(abs(x), x, y - 20), y), sp.sign(y - 20), "y - 20 != 0"),
        (Derivative(sp.acot(x - 77), x), -1 / (1 + (x - 77) ** 2), "x - 77 != 0"),
        (Derivative(sp.atan2(y, x), y), x / (x**2 + y**2), "x**2 + y**2 != 0 and y != 0"),
        (Sum(x**i, (i, 0, n - 1)), (1 - x**n) / (1 - x), "1 - x != 0"),
    ],
    ids=str,
)
def test_unproved_condition_is_shown(left, right, condition):
    assert confirm(left, right).text.endswith(f", where {condition}.")


@pytest.mark.parametrize(
    ("left", "right", "reason"),
    [
        (Integral(cos(x) ** -2, (x, 0, sp.atan(a) + pi * floor(a / 50))), a, "cos(x) != 0 for x"),
        (Integral(x**-2, (x, 50 - a, 60)), 1 / (50 - a) - sp.Rational(1, 60), "x != 0 for x"),
        (Integral(floor(x / 50), (x, 0, a)), 0, "sin(pi*x/50) != 0 for x"),
        (Integral((51 - a) * x ** (50 - a), (x, 0, 1)), 1, "may diverge at x = 0"),
        (
            Integral(floor(50 / a) / (x + floor(50 / a)) ** 2, (x, 0, oo)),
            1,
            "may diverge at x = 0",
        ),
        (Sum(log(v**2) - 2 * log(v), (v, 30 - n, 30)), 0, "v != 0 for v"),
        (Sum((a / 50) ** i - (a / 50) ** (i + 1), (i, 0, oo)), 1, ""),
        (Subs(x / (x - 20) - 20 / (x - 20), x, 20), 1, "0 != 0"),
        (Limit(exp(-v * (2 + exp(I * v) + exp(-I * v))), v, oo), 0, "must be real"),
        (Limit(exp(-v * sp.Mod(v, 1)), v, oo), 0, "sin(pi*v) != 0 as v"),
        (Limit(exp(-v) * sp.Function("f")(v), v, oo), 0, "unspecified f(v)"),
        (sp.besselj(0, x), 1, "besselj is not supported"),
        (Derivative(sp.arg(x + I * y), y), x / (x**2 + y**2), "arg is not supported"),
        (sp.Piecewise((1, x < 500)), 1, "must be True"),
    ],
    ids=str,
)
def test_unsupported_or_singular_claim_is_refused(left, right, reason):
    with pytest.raises(ProofFailed, match=f"not confirmed: .*{re.escape(reason)}") as failure:
        confirm(left, right)
    assert "numerical check" not in str(failure.value)


@pytest.mark.parametrize(
    ("check", "arguments"),
    [
        (confirm, (sp.Min(a, 500), a)),
        (confirm, (sp.sign(x - 50) ** 2, 1)),
        (confirm_sign, (Max(500 - a, 0), ">")),
        (confirm_maximum, (2 * Max(x - 500, 0) - abs(x), x, 0)),
        (confirm_maximum, (10**6 * sp.Heaviside(x - 50) - x**2, x, 0)),
    ],
)
def test_claim_that_fails_in_one_case_is_refused(check, arguments):
    with pytest.raises(ProofFailed):
        check(*arguments)


SOFT_THRESHOLD = sp.Piecewise((x - a, x > a), (x + a, x < -a), (0, True))


@pytest.mark.parametrize(
    ("check", "arguments"),
    [
        (confirm, (sp.sign(x) * Max(abs(x) - a, 0), SOFT_THRESHOLD)),
        (confirm, (Max(x, y) + sp.Min(x, y), x + y)),
        (confirm, (Sum(exp(-a * i), (i, 0, oo)), 1 / (1 - exp(-a)))),
        (confirm, (Limit(sp.Rational(-1, 2) ** n, n, oo), 0)),
        (confirm, (Limit((v**x - 1) / x, x, 0, "+-"), log(v))),
        (confirm, (Integral(z ** (a - 1), (z, 0, 1)), 1 / a)),
        (confirm_sign, (abs(x) - x, ">=")),
        (confirm_maximum, (-((x - a - v) ** 2) - 2 * a * abs(x), x, v)),
        (confirm_maximum, (-((x - v) ** 2) - 2 * (a + v) * abs(x), x, 0)),
    ],
)
def test_course_mathematics_is_confirmed(check, arguments):
    assert check(*arguments).verdict == "proved"


@pytest.mark.parametrize("invalid", [sp.Matrix([]), sp.zeros(0, 2), sp.Lambda(x, x**2), None])
def test_invalid_argument_type_raises_value_error(invalid):
    with pytest.raises(ValueError, match="Expected"):
        confirm(invalid, invalid)


def test_manual_lists_every_supported_function():
    names = {node.__name__ for node in OPERATIONS if issubclass(node, sp.Function)}
    assert names <= set(re.findall(r"`(\w+)`", MANUAL))


def test_manual_example_runs():
    (block,) = re.findall(r"```python\n(.*?)```", MANUAL, flags=re.DOTALL)
    exec(block, {})


@pytest.mark.parametrize(
    "operator",
    [
        Integral(1 / (v * log(v) ** (50 / a)), (v, sp.E, oo)),
        Integral((v**a + v**50) / v**52, (v, 1, oo)),
        Sum(1 / (n * log(n) ** (50 / a)), (n, 2, oo)),
    ],
    ids=str,
)
def test_operator_that_diverges_for_a_large_parameter_is_refused(operator):
    with pytest.raises(ProofFailed, match="may diverge"):
        confirm_sign(operator, ">")


@pytest.mark.parametrize("power", [2, 3, 4])
def test_integral_whose_bound_may_be_a_pole_is_not_confirmed(power):
    m = sp.Symbol("m", positive=True, integer=True)
    lower = (2 * n - 3 * m - 4) ** 2  # 0 at n = 5 and m = 2, which is no sample point
    integral = (power - 1) * Integral(x**-power, (x, lower, lower + 1))
    with pytest.raises(ProofFailed, match="may diverge"):
        confirm(lower ** (power - 1) * integral, 1 - (lower / (lower + 1)) ** (power - 1))


def test_integral_whose_bounds_avoid_its_pole_is_confirmed():
    assert confirm(Integral(1 / x, (x, a, v)), log(v) - log(a)).verdict == "proved"
