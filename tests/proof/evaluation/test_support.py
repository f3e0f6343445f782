"""A hypothesis on normal symbols must hold with probability 1, not only at the sampled outcome."""

import pytest

from hatmatrix.proof import Model

NORMAL = Model("u: random", "u ~ N(1, 1)")


@pytest.mark.parametrize(
    "hypothesis",
    ["abs(u) + u != 0", "sqrt(u^2) + u != 0", "rank(abs(u) + u) != 0", "0/(abs(u) + u) + 1 > 0"],
)
def test_hypothesis_that_fails_on_an_interval_has_no_instance(hypothesis):
    assert "No example" in NORMAL.given(hypothesis).check("E[u] = 1").text


@pytest.mark.parametrize("hypothesis", ["abs(u) != 0", "u/abs(u - 5) != 0", "abs(u)^2 + 1 > 0"])
def test_hypothesis_that_holds_almost_surely_has_an_instance(hypothesis):
    assert NORMAL.given(hypothesis).check("E[u] = 1").verdict == "proved"


@pytest.mark.parametrize("body", ["abs(t) + t", "abs(t) - t", "abs(t) + abs(t - 1) - 1"])
def test_deferred_argument_that_vanishes_on_an_interval_has_no_instance(body):
    model = NORMAL.given("t: scalar", f"f(t) := {body} + E[u] - 1", "f(u) != 0")
    assert model.check("E[u] = 1").verdict == "undecided"
