"""`without` and `instead` change just what they are asked to, or raise."""

import pytest

from hatmatrix.proof import Model, NotationError, linear_model

WORDS = ("y = Xβ + u", "X is n×k of full column rank", "E(u) = 0", "Var(u) = σ²I")


def test_without_drops_a_hypothesis_among_lines_in_words():
    scope = Model(*WORDS).without("E[u] = 0").scope
    assert {fact.text for fact in scope.givens} == {"X full column rank", "V[u] = sigma^2 I"}
    scope = Model(*WORDS).without("V[u] = sigma^2 I").scope
    assert {fact.text for fact in scope.givens} == {"X full column rank", "E[u] = 0"}


@pytest.mark.parametrize(
    ("model", "hypothesis"),
    [
        (Model("u is a random n-vector", "E(u) = 0 and Var(u) = I"), "E[u] = 0"),
        (Model("X is n x p of full column rank", "W := X'X"), "X full column rank"),
        (linear_model().given("Var(ε) = σ²Ω"), "V[eps] = sigma^2 Omega"),
        (linear_model().given("lam > 0", "W = X'X + lam I"), "lam > 0"),
    ],
)
def test_without_refuses_to_change_anything_else(model, hypothesis):
    with pytest.raises(NotationError, match=r"without\(\) cannot drop"):
        model.without(hypothesis)


def test_without_keeps_a_random_design_random():
    assert linear_model(random_design=True).without("A1", "A2").scope.unfixed_names == {"X"}


@pytest.mark.parametrize(
    "definition",
    ["y = X beta + d + eps", r"let $y = X\beta + d + \varepsilon$", "y_i = x_i'beta + d_i + eps_i"],
)
def test_instead_takes_a_definition_in_any_notation(definition):
    model = linear_model().instead("d: n x 1", definition)
    assert model.check("E[b] = beta + C X'd").verdict == "proved"


def test_instead_replaces_a_definition_in_words():
    model = Model(*WORDS).instead("y = 2 X beta + u")
    assert model.check("E[y] = 2 X beta").verdict == "proved"


@pytest.mark.parametrize(
    ("given", "definition", "message"),
    [
        ("W = X'X and Q = X X'", "W := 2 X'X", "a line of its own"),
        ("b = (X'X)^-1 X'y", "b := 2 C X'y", "a later line changes b"),
    ],
)
def test_instead_refuses_to_change_anything_else(given, definition, message):
    with pytest.raises(NotationError, match=message):
        linear_model().given(given).instead(definition)


@pytest.mark.parametrize("name", ["algebra", "definition of b"])
def test_without_refuses_what_is_not_a_hypothesis(name):
    with pytest.raises(ValueError, match=r"is not one|may not be cited"):
        linear_model().without(name)
