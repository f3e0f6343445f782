"""A limit is decided only if the hypotheses can hold at every large sample size."""

import pytest

from hatmatrix.proof import Model

ERRORS = Model("u: n x 1 random", "x: n x 1", "c, sigma: positive", "E[u] = 0")
SPHERICAL = ERRORS.given("V[u] = sigma^2 I")


@pytest.mark.parametrize(
    "hypothesis",
    [
        *("V[mean(u)] = c", "E[u'u] = 1", "V[u_i] = 1/n", "V[u] = I/n", "E[u'u] <= c"),
        *("c n < 10^12", "n < 10^12", "x'x < 10^12 c", "100 c > log(n)"),
    ],
)
def test_hypothesis_that_fails_for_large_samples_leaves_a_limit_undecided(hypothesis):
    model = SPHERICAL.given(hypothesis)
    for statement in "plim(c) = c", "plim(c) = 0":
        assert model.check(statement).verdict == "undecided"


@pytest.mark.parametrize(
    "hypothesis",
    [
        *("V[u] = sigma^2 I + c 1_n 1_n'", "V[u_i] = c", "E[u'u] = n c", "E[x'u] = 0"),
        *("V[u_i] <= c", "c > 1/n"),
    ],
)
def test_hypothesis_that_holds_for_large_samples_allows_a_limit(hypothesis):
    assert ERRORS.given(hypothesis).check("plim(c + 1/n) = c").verdict == "proved"


@pytest.mark.parametrize(
    "hypothesis",
    ["10^12 A > n I_k", "10^12 c - n positive definite", "sqrt(10^12 - n) >= 0"],
)
def test_definiteness_that_fails_for_large_samples_has_no_sequence(hypothesis):
    model = Model("x: n x 1", "A: k x k", "c: scalar", hypothesis)
    assert model.check("c = c").verdict == "proved"
    assert model.check("plim(c/n) = 0").verdict == "undecided"


@pytest.mark.parametrize(
    "hypotheses",
    [["X X' invertible"], ["X (X'X)^-1 X' = I"], ["x_i'x_j = 0 for i != j", "x_i'x_i = 1"]],
)
def test_hypothesis_that_bounds_the_row_count_leaves_a_limit_undecided(hypotheses):
    assert Model("X: n x m", *hypotheses).check("plim(m/n) = 0").verdict == "undecided"


def test_limit_of_a_power_of_the_ridge_inverse_is_proved():
    model = Model("X: n x k", "Q: k x k", "Q > 0", "lam: positive", "plim(X'X/n) = Q")
    assert model.check("plim(n^3 (X'X + lam I)^-3) = Q^-3").verdict == "proved"
