"""A limit with parameters is found only if it holds for all their values."""

import pytest
import sympy
from sympy import Integral, Limit, Sum, atan, cos, exp, gamma, log, oo, pi, sech, sin, sqrt

from hatmatrix.proof import ProofFailed, confirm
from hatmatrix.proof.scalars.asymptotics import LimitSolver

a, b, t, v = sympy.symbols("a b t v", positive=True)
c = sympy.Symbol("c", real=True)
z = sympy.Symbol("z", nonnegative=True)
n = sympy.Symbol("n", positive=True, integer=True)
constant = sympy.Function("f")(1)


@pytest.mark.parametrize(
    ("body", "generic_limit"),
    [
        ((v**a + v**50) / v**50, 1),
        ((1 + 1 / v**50) ** (v**a), 1),
        (v**a / (v**a + v**500), 0),
        ((exp(a * log(v)) + v**50) / v**50, 1),
        ((2 ** (a * log(v)) + v**50) / v**50, 1),
        (1 + sech(a * v) / sech(50 * v), oo),
        (gamma(v + a) / gamma(v + 50), 0),
        ((constant * v + 1) / (constant * v + 2), 1),
    ],
    ids=str,
)
def test_limit_that_depends_on_a_parameter_is_not_confirmed(body, generic_limit):
    with pytest.raises(ProofFailed, match="for all values of its parameters"):
        confirm(Limit(body, v, oo), generic_limit)


@pytest.mark.parametrize(
    "expression",
    [t**z, exp(-z / t), z / t, t / (t + z), atan(c / t), t ** (a - 50), (a / 50) ** (1 / t)],
    ids=str,
)
def test_find_limit_returns_none_if_a_parameter_has_an_exceptional_value(expression):
    assert LimitSolver(t).find_limit(expression) is None


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ((1 + c * t) ** (1 / t), exp(c)),
        ((sqrt(1 + c * t) - 1) / t, c / 2),
        (sin(c * t) / t, c),
        (t**a + 1, 1),
        (atan(a / t), pi / 2),
        (1 / (1 + exp(-a / t)), 1),
        (exp(-a / t) / t**b, 0),
        (t**a * log(t), 0),
        (exp(-a / t) * cos(c / t), 0),
    ],
    ids=str,
)
def test_find_limit_uses_expansions_limit_laws_and_logarithms(expression, expected):
    assert LimitSolver(t).find_limit(expression) == expected


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (Limit((v - a) * (exp(2 / v) - 1), v, oo), 2),
        (Limit((v - a) * (exp(log(v) / v) - 1), v, oo), oo),
        (Limit(v**a * exp(-v), v, oo), 0),
        (Integral(v * a * exp(-a * v), (v, 0, oo)), 1 / a),
        (Integral(1 / (a**2 + c**2), (c, -oo, oo)), pi / a),
        (Sum(a / (n * (n + 1)), (n, 1, oo)), a),
    ],
    ids=str,
)
def test_claim_that_holds_for_all_parameters_is_confirmed(left, right):
    assert confirm(left, right).verdict == "proved"
