"""Completion of the rewrite system."""

import pytest

from hatmatrix.proof import (
    Model,
)
from hatmatrix.proof.algebra import prover


@pytest.mark.parametrize("outer", ["f({})", "log(1 + ({0})'({0}))", "E[({}) u]"])
def test_derived_rule_applies_inside_a_call_log_or_expectation(outer):
    """P P = P is cited nowhere: it follows from P Q P, read both ways."""
    m = Model("P, Q: n x n", "a: n x 1", "u: random", "P Q = P", "Q P = Q", "f(a) := a'a")
    m.derive(f"{outer.format('P P a')} = {outer.format('P a')} | P Q = P, Q P = Q")


def test_complete_yields_after_each_new_rule():
    scope = Model("P, Q: n x n", "P Q = P", "Q P = Q").scope
    rules = prover.make_expander(scope, scope.givens, prover.QUICK_STEP_LIMIT).rules
    before = len(rules.rules)
    next(rules.complete())
    assert len(rules.rules) > before


@pytest.mark.parametrize(
    ("scalar", "verdict"),
    [("tr(A B)", "proved"), ("tr(B)", "proved"), ("x'B x", "proved"), ("tr(B B)", "refuted")],
)
def test_scalar_that_is_minus_its_transpose_is_zero(scalar, verdict):
    model = Model("A, B: n x n", "x: n x 1", "A symmetric", "B' = -B")
    assert model.check(f"{scalar} = 0").verdict == verdict
