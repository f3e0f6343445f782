"""Limits, sums and derivatives that are right at every sample point, and wrong between them."""

import pytest
import sympy
from sympy import Derivative, I, Limit, Sum, acot, binomial, cos, exp, log, oo, sin, sqrt, tan

from hatmatrix.proof import ProofFailed, confirm, confirm_sign

v = sympy.Symbol("v", positive=True)
x, y = sympy.symbols("x y", real=True)
i = sympy.Symbol("i", integer=True)
m, n = sympy.symbols("m n", integer=True, positive=True)


@pytest.mark.parametrize(
    "limit",
    [
        Limit(1 / (1 + v * sin(v) ** 2), v, oo),
        Limit(exp(-v) / cos(v), v, oo),
        Limit(exp(-v) * tan(v), v, oo),
        Limit(v**2 / sin(1 / v), v, 0),
    ],
)
def test_limit_with_recurring_singularities_is_not_confirmed(limit):
    with pytest.raises(ProofFailed):
        confirm(limit, 0)


def test_limit_of_a_bounded_oscillation_is_confirmed():
    assert confirm(Limit(exp(-v) * sin(v), v, oo), 0)
    assert confirm(Limit(v / sin(v), v, 0), 1)


@pytest.mark.parametrize(
    ("derivative", "formula"),
    [
        (Derivative(log(exp(I * x)), x), I),
        (Derivative(sqrt(-1 + I * (x - 77)), x), I / (2 * sqrt(-1 + I * (x - 77)))),
    ],
)
def test_derivative_across_a_jump_is_not_confirmed(derivative, formula):
    with pytest.raises(ProofFailed):
        confirm(derivative, formula)


def test_inner_range_that_can_be_reversed_shows_its_condition():
    i, j, n = sympy.symbols("i j n", integer=True, positive=True)
    result = confirm(Sum(Sum(1, (j, i, 50)), (i, 1, n)), 51 * n - n * (n + 1) / 2)
    assert "where 51 - n >= 0" in result.text
    assert "where" not in confirm(Sum(Sum(1, (j, i, n)), (i, 1, n)), n * (n + 1) / 2).text


def test_limit_at_a_step_that_depends_on_a_parameter_is_not_confirmed():
    a = sympy.Symbol("a", positive=True)
    with pytest.raises(ProofFailed, match="as v tends to oo"):
        confirm(Limit(sympy.ceiling(a / 20 + 1 / v), v, oo), sympy.ceiling(a / 20))


def test_range_outside_the_index_domain_shows_its_condition():
    assert "where 30 - n > 0" in confirm_sign(Sum(sympy.atan(v), (v, 30 - n, 30)), ">").text


def test_kinks_of_arcsine_and_poles_of_tanh_are_excluded():
    z = sympy.Symbol("z")
    assert "where" in confirm(Derivative(sympy.asin(sin(x)), x) ** 2, 1).text
    assert "where cosh(z) != 0" in confirm(sympy.tanh(z) * sympy.cosh(z), sympy.sinh(z)).text


def test_derivative_away_from_the_jump_is_confirmed():
    assert confirm(Derivative(acot(v), v), -1 / (1 + v**2))


@pytest.mark.parametrize(
    ("order", "lower", "upper"), [(20, 0, n), (30, 30, n + 30), (12, 0, m + n)]
)
def test_sum_with_an_exceptional_bound_is_not_confirmed(order, lower, upper):
    term = (-1) ** i * binomial(n, i) * binomial(i, order)
    assert Sum(term.subs(n, order), (i, 0, order)).doit() == 1
    with pytest.raises(ProofFailed, match="for all values of its parameters"):
        confirm(Sum(term, (i, lower, upper)), 0)


@pytest.mark.parametrize(
    ("term", "total"),
    [
        (binomial(n, i), 2**n),
        ((-1) ** i * binomial(n, i), 0),
        (i * binomial(n, i), n * 2 ** (n - 1)),
        (2 ** (n - i), 2 ** (n + 1) - 1),
        ((n - i) / n, (n + 1) / 2),
        (1 / (i + n) - 1 / (i + n + 1), 1 / n - 1 / (2 * n + 1)),
    ],
    ids=str,
)
def test_sum_whose_term_contains_its_bound_is_confirmed(term, total):
    assert confirm(Sum(term, (i, 0, n)), total).verdict == "proved"


DELTA = sympy.KroneckerDelta
GAP = 2 * n - 3 * m + 36  # 0 at n = 3 and m = 14, which is no sample point


@pytest.mark.parametrize(
    "operator",
    [
        sympy.Integral(exp(I * GAP * x), (x, 0, 2 * sympy.pi)),
        sympy.Integral(exp(2 * sympy.pi * I * GAP * x), (x, 0, 1)),
        sympy.Integral(exp(I * (n + 1) * x) * cos(50 * x), (x, 0, 2 * sympy.pi)),
        Sum((-1) ** i * binomial(GAP, i), (i, 0, GAP)),
        Sum((-1) ** i * binomial(GAP, i), (i, 1, GAP)),
        Sum((-2) ** i / 2**i * binomial(GAP, i), (i, 0, GAP)),
        Sum(sympy.KroneckerDelta(2 * i, n), (i, 50, 100)),
        Sum(sympy.KroneckerDelta(i, n / 2), (i, 50, m + 100)),
        sympy.Product(1 + sympy.KroneckerDelta(2 * i, n), (i, 50, 100)),
        sympy.Product(1 + DELTA(i, 500) + DELTA(i, 501), (i, n**2 + 1, n**2 + 1000)),
        sympy.Product(1 + DELTA(i, 0) + DELTA(i, 1), (i, n**2 - 200, n**2 + 3)),
        sympy.Product((1 + DELTA(i, m)) * (2 + DELTA(i, 7)), (i, 1, 9)),
        sympy.Integral(sympy.Piecewise((1, (x < n) & (m > 3)), (2, True)), (x, 0, 500 - n**2)),
        sympy.Integral(sympy.Max(x, n, 100), (x, 0, 500 - n**2)),
        sympy.Integral(sympy.Max(x, 1) * sympy.Max(n, 9), (x, n**2, 500)),
        sympy.Product((i * GAP) ** v, (i, 1, n)),
        sympy.Product(sqrt(i * x - 200), (i, 1, n)),
        sympy.Product((200 - i) ** v, (i, 1, n)),
    ],
)
def test_operator_with_exceptional_parameter_values_is_refused(operator):
    with pytest.raises(ProofFailed, match="not established for all values"):
        confirm(operator, 0)


@pytest.mark.parametrize(
    ("operator", "expected"),
    [
        (sympy.Integral(exp(I * n * x), (x, 0, 2 * sympy.pi)), 0),
        (Sum(sympy.KroneckerDelta(i, n), (i, 1, n)), 1),
        (sympy.Integral(sympy.Max(x, 0), (x, -n, n)), n**2 / 2),
        (sympy.Product(i**v, (i, 1, n)), sympy.factorial(n) ** v),
    ],
)
def test_operator_without_exceptional_parameter_values_is_confirmed(operator, expected):
    assert confirm(operator, expected)


def test_derivative_of_symbolic_order_shows_that_the_order_is_nonnegative():
    derivative = Derivative(x**2, (x, i))
    assert "where i >= 0" in confirm(derivative, derivative).text


@pytest.mark.parametrize(
    ("frequency", "upper"),
    [(GAP, 2 * sympy.pi), (2 * sympy.pi * GAP, 1), (2 * GAP, sympy.pi)],
)
def test_cosine_whose_frequency_may_be_zero_is_not_confirmed(frequency, upper):
    with pytest.raises(ProofFailed):
        confirm(sympy.Integral(x * cos(frequency * x), (x, 0, upper)), 0)


def test_integral_that_is_right_at_a_zero_frequency_is_confirmed():
    integral = sympy.Integral(cos(n * x) * cos(m * x), (x, 0, 2 * sympy.pi))
    expected = sympy.Piecewise((0, sympy.Ne(m, n)), (sympy.pi, True))
    assert confirm(integral, expected).verdict == "proved"
