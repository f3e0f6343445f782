"""What `name = …` means: a definition, a restatement, a partition or a hypothesis."""

import pytest

from hatmatrix.proof import Model, NotationError, data_model, linear_model
from tests.proof.syntax.helpers import BLOCK_MODEL, SIMPLE_MODEL, describe_additions

LINEAR = linear_model()
INTERCEPT = linear_model(intercept=True)


@pytest.mark.parametrize(
    ("base", "given"),
    [
        (LINEAR, "H = X(X'X)^{-1}X'"),
        (LINEAR, "M := I - H"),
        (LINEAR, "e = M y"),
        (LINEAR, r"Y = X\beta + u"),
        (LINEAR, "X: n x k"),
        (SIMPLE_MODEL, r"\hat\beta_1 = \sum (x_i - \bar x) y_i / \sum (x_i - \bar x)^2"),
        (SIMPLE_MODEL, r"y_i = \beta_0 + \beta_1 x_i + \varepsilon_i"),
    ],
)
def test_restating_a_definition_changes_nothing(base, given):
    scope = base.given(given).scope
    assert (scope.symbols, scope.givens) == (base.scope.symbols, base.scope.givens)


@pytest.mark.parametrize(
    ("base", "given"),
    [
        (LINEAR, "H = I"),
        (LINEAR, "beta_2 = 0"),
        (SIMPLE_MODEL, "x_bar = 0"),
        (SIMPLE_MODEL, "Sxx = n"),
        (data_model().given("S(b) = 0"), "e = 0"),
        (Model("A, B: n x n", "K := A B"), "K = A^-1"),
    ],
)
def test_equation_that_restricts_a_known_name_is_a_hypothesis(base, given):
    assert describe_additions(base, given) == given


def test_new_model_equation_changes_the_estimator():
    model = LINEAR.given("Z is n x q", "y = X beta + Z gamma + eps")
    assert model.check("E[b] = beta").verdict == "refuted"


@pytest.mark.parametrize(
    ("givens", "statement"),
    [
        (["A^2 = X X'", "A is symmetric"], "A A = X X'"),
        (["a^2 = sigma", "a > 0"], "a^2 = sigma"),
        (["z_i^2 = 1", "z is an n-vector"], "z_i^2 = 1"),
        (["w_bar = 0", "w is an n-vector"], "sum_i w_i = 0"),
        (["W is n x n", "let w_ii = y_i"], "W_ii = y_i"),
        (["D_ii = y_i"], "[D]_ii = y_i"),
        (["y_hat - y = 0"], "X b = y"),
        (["a_ii := y_i^2"], "a_jj = y_j^2"),
    ],
)
def test_equation_on_a_derived_name_keeps_its_meaning(givens, statement):
    assert data_model().given(*givens).check(statement).verdict == "proved"


@pytest.mark.parametrize("given", ["beta_k = 1", "y_n = 0", "X_{n,k} = 1", "X_1k = 2"])
def test_equation_on_a_last_entry_does_not_define_a_new_name(given):
    with pytest.raises(NotationError, match="a size is not an index"):
        data_model().given(given)


@pytest.mark.parametrize(
    ("base", "given"),
    [
        *((LINEAR, x) for x in ["MSE = sigma^2", "b = beta", "M = I - J/n", "H = Z Z'"]),
        *((LINEAR, x) for x in ["u = sigma z", "h_ii = c", "y_hat = y"]),
        *((INTERCEPT, x) for x in ["SSR = SSE", "SSE = SST/2"]),
        *((BLOCK_MODEL, x) for x in ["H = H_1 + H_2", "M = M_1 M_2", "P_1 = P_2"]),
        (data_model().given("W: n x n"), "S(beta) = (y - X beta)'W(y - X beta)"),
    ],
)
def test_equation_that_may_be_a_definition_or_a_hypothesis_is_refused(base, given):
    with pytest.raises(NotationError, match="already has a meaning"):
        base.given(given)


@pytest.mark.parametrize(
    ("base", "given"),
    [
        *((LINEAR, x) for x in ["let M = I - J/n", "let C = I_k", "b = A y", "P = Z Z'"]),
        *((INTERCEPT, x) for x in ["s^2 = SSE/n", "R^2 = SSR/SST", "SST = y'y"]),
        (SIMPLE_MODEL.given("w: n x 1"), "let x_bar = sum_i w_i x_i"),
    ],
)
def test_equation_that_must_be_a_definition_adds_no_hypothesis(base, given):
    model, name = base.given(given), given.removeprefix("let ").partition(" = ")[0]
    assert len(model.scope.givens) == len(base.scope.givens)
    assert model.scope.get_body(model.parse(name)) == model.parse(given.partition(" = ")[2])


def test_second_equation_on_a_given_name_infers_shapes_and_holds():
    assert Model("S = X'X", "S = L L'").check("X'X = L L'").verdict == "proved"


def test_definition_refuses_its_own_name():
    with pytest.raises(NotationError, match="in terms of itself"):
        LINEAR.given("let H = H W")


def test_equation_on_entry_zero_does_not_define_a_new_name():
    with pytest.raises(NotationError, match="numbered from 1"):
        LINEAR.given("beta_0 = 1")


def test_model_equation_uses_an_error_term_that_is_declared_later():
    model = LINEAR.given("y = X beta + u", "u is an n x 1 random vector", "V[u] = sigma^2 Omega")
    assert model.check("V[b] = sigma^2 C").verdict == "refuted"


@pytest.mark.parametrize(
    ("base", "given"),
    [
        (SIMPLE_MODEL, "let x_i = x_i - x_bar"),
        (SIMPLE_MODEL, "x_i = X_i - X_bar"),
        (LINEAR, "let X = W X"),
        (LINEAR, "let beta = 2 beta"),
    ],
)
def test_reassignment_of_a_declared_symbol_is_refused(base, given):
    with pytest.raises(NotationError, match="on both sides"):
        base.given(given)


@pytest.mark.parametrize(
    ("base", "given", "statement"),
    [
        (Model(), "let A = A'", "A is symmetric"),
        (Model(), "let A = A G A", "A G is idempotent"),
        (SIMPLE_MODEL, "let X_i = x_i - x_bar", "sum X_i = 0"),
    ],
)
def test_property_or_new_alias_is_not_a_reassignment(base, given, statement):
    assert base.given(given).check(statement).verdict == "proved"


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("X_{i.} = 0", "The dot in"),
        ("X_{.1} = 1_n", "The dot in"),
        ("X_{i.} = y_i", "The dot in"),
        ("X_1 = 1_n", "a row, a column or a block"),
        ("X_j = 0", "a row, a column or a block"),
        ("let y_hat_i = y_bar", "Define the whole column"),
        ("let e_i = y_bar", "Define the whole column"),
    ],
)
def test_part_of_a_declared_symbol_is_not_a_new_name(given, message):
    with pytest.raises(NotationError, match=message):
        LINEAR.given(given)
