"""A clause is refused where adding it would discard a part of its meaning."""

import pytest

from hatmatrix.proof import Model, NotationError, linear_model
from tests.proof.syntax.helpers import SIMPLE_MODEL

EMPTY, LINEAR = Model(), linear_model()


@pytest.mark.parametrize(
    ("base", "given", "message"),
    [
        (LINEAR, "b is arbitrary", "introduces a new symbol"),
        (LINEAR, "let beta_hat be any k-vector", "introduces a new symbol"),
        (LINEAR, "let H be a projection", "introduces a new symbol"),
        (SIMPLE_MODEL, "let e_1, ..., e_n be any real numbers", "introduces a new symbol"),
        (LINEAR, "y = X beta + Z u + eps", "u stands for eps"),
        (LINEAR, "y = X beta + u + ε", "u stands for eps"),
        (SIMPLE_MODEL, "Cov(u_i, eps_i) = 0", "u stands for eps"),
        (Model("x: n x 1"), "d_ij := x_i x_j for i != j", "equal indices too"),
        (Model("x: n x 1"), "d_ij := 1/(x_i - x_j), i != j", "equal indices too"),
        (EMPTY, "x_i ~ iid N(mu, Sigma)", "may be a matrix"),
        (EMPTY, "x_i ~ iid N(0, I)", "may be a matrix"),
        (EMPTY, "the u_i are iid with mean 0 and variance Ω", "may be a matrix"),
        (EMPTY, "A is an n-dimensional matrix", "Give both sizes"),
        (EMPTY, "A is a matrix of dimension n", "Give both sizes"),
    ],
)
def test_given_refuses_a_clause_with_another_reading(base, given, message):
    with pytest.raises(NotationError, match=message):
        base.given(given)


def test_declared_u_is_distinct_from_eps():
    model = LINEAR.given("u: q x 1 random", "y = X beta + Z u + eps", "E[u] = 0")
    assert model.check("E[b] = beta").verdict == "proved"


@pytest.mark.parametrize("restatement", ["eps ~ N(0, sigma^2 I)", "V[eps] = sigma^2 I"])
def test_other_error_variance_is_refused_beside_a_restatement_of_a2(restatement):
    with pytest.raises(NotationError, match="would still be assumed"):
        LINEAR.given(restatement, "V[eps] = sigma^2 Omega")


@pytest.mark.parametrize(
    ("base", "given", "message"),
    [
        (EMPTY, "x has length c", "Could not read"),
        (EMPTY, "x has length 2", "Could not read"),
        (EMPTY, "x is a vector of length r", "Could not read"),
        (EMPTY, "Q is orthonormal", "has orthonormal columns"),
        (EMPTY, "Q is an orthonormal matrix", "has orthonormal columns"),
        (EMPTY, "Q is k x n and orthonormal", "has orthonormal columns"),
        (EMPTY, "A_1, ..., A_m are n x n matrices", "cannot have an index"),
        (EMPTY, "W_i is k x k", "cannot have an index"),
        (EMPTY, "z_i is k x p", "cannot have an index"),
        (EMPTY, "the u_i are iid with mean mu_i", "share their moments"),
        (EMPTY, "the u_i are iid with variance sigma^2 x_i", "share their moments"),
        (EMPTY, "u is a random n-vector, V[u | X] is constant", "Give the value"),
        (LINEAR, "let u be arbitrary", "introduces a new symbol"),
        (LINEAR, "s is real", "introduces a new symbol"),
        (SIMPLE_MODEL, "let r be real", "introduces a new symbol"),
    ],
)
def test_given_refuses_words_with_two_readings(base, given, message):
    with pytest.raises(NotationError, match=message):
        base.given(given)


@pytest.mark.parametrize(
    "given", ["E[u | x] is constant", "V[u | x] is positive", "let m = E[u | x]"]
)
def test_condition_in_any_clause_is_random(given):
    model = Model("u and x are random scalars", given)
    assert model.check("V[x] = 0").verdict == "refuted"
    assert Model("u is a random scalar, x is a scalar", given).scope.design_names == {"x"}


@pytest.mark.parametrize(
    ("base", "given", "statement"),
    [
        (EMPTY, "u is a random scalar, E[u | x] = 0, V[u | x] is constant", "V[u | x] = V[u]"),
        (EMPTY, "u is a random scalar, E[u | x] is constant", "E[u | x] = E[u]"),
        (EMPTY, "u is a random n-vector, E[u | X] = 0, V[u | X] is known", "V[u | X] = V[u]"),
        (LINEAR, "X is orthonormal", "X'X = I"),
        (EMPTY, "Q is n x n and orthonormal", "Q Q' = I"),
        (LINEAR, "C is the identity", "C = I_k"),
        (LINEAR, "X'X is the identity matrix", "X'X = I"),
        (Model("A: n x k"), "A is a matrix of ones", "A = 1_n 1_k'"),
        (LINEAR, "h_ii is a scalar", "h_ii <= 1"),
        (LINEAR, "beta_1 is a constant", "E[b_1] = beta_1"),
        (SIMPLE_MODEL, "x_h is a fixed number", "V[x_h b_1] = x_h^2 sigma^2/Sxx"),
        (Model("A: n x n"), "a_ij are real numbers", "a_ij = A_ij"),
        (
            SIMPLE_MODEL,
            "the eps_i are independent with E(eps_i) = 0 and Var(eps_i) = sigma^2 x_i",
            "V[sum_i eps_i] = sigma^2 sum_i x_i",
        ),
    ],
)
def test_words_have_their_usual_meaning(base, given, statement):
    assert base.given(given).check(statement).verdict == "proved"


@pytest.mark.parametrize("given", ["J is symmetric", "J is idempotent", "J is n x n of rank 1"])
def test_described_j_is_not_the_matrix_of_ones(given):
    assert not LINEAR.given(given).scope.symbols["J"].body


@pytest.mark.parametrize(
    "givens",
    [
        ["A_ij = 0", "A symmetric", "i != j"],
        ["A_ij > 0", "c: scalar", "c > 0", "j != i"],
        ["A_st = 0", "s != t"],
    ],
)
def test_restriction_after_any_hypothesis_on_its_indices_is_refused(givens):
    with pytest.raises(NotationError, match="may or may not restrict"):
        Model("A: n x n", *givens)


@pytest.mark.parametrize(
    "givens", [["x = (x_i)"], ["x = [x_i]"], ["x: n x 1", "x = (x_i)"], ["x = (x_i)'"]]
)
def test_bracketed_entry_names_the_entries_of_a_column(givens):
    assert Model(*givens).check("x'x = sum_i x_i^2").verdict == "proved"


@pytest.mark.parametrize("given", ["Y: n x 1 random", "Y, w: n x 1 random"])
def test_random_capital_y_restates_the_response(given):
    assert linear_model().given(given).check("Y = X beta + eps").verdict == "proved"


@pytest.mark.parametrize(
    ("givens", "statement"),
    [
        (["let d = M y", "d is n x 1"], "X'd = 0"),
        (["t := y'y", "t is a scalar"], "t = y'y"),
        (["B = X X'", "B is a square matrix"], "B = B'"),
    ],
)
def test_shape_in_words_keeps_an_earlier_definition(givens, statement):
    assert linear_model().given(*givens).check(statement).verdict == "proved"


@pytest.mark.parametrize(
    ("base", "given", "message"),
    [
        (EMPTY, "x = x_i", "is an entry of x"),
        (EMPTY, "let w = w_j", "is an entry of w"),
        (EMPTY, "u_i have mean 0 and covariance matrix V", "of a column or of a pair"),
        (EMPTY, "u_1, ..., u_n have mean vector mu", "of a column or of a pair"),
        (EMPTY, "u_1, ..., u_n have covariance 0", "of a column or of a pair"),
        (EMPTY, "u and v are random variables with covariance matrix Sigma", "or each pair"),
        (EMPTY, "u and v have mean vector mu", "or each pair"),
        (EMPTY, "u and v are jointly normal with mean 0 and covariance matrix W", "or each pair"),
        (EMPTY, "u_i ~ iid N(0, sigma^2 I)", "may be a matrix"),
        (EMPTY, "u_i ~ iid N(0, Sigma_u)", "may be a matrix"),
        (EMPTY, "u_i ~ iid N(0, sigma^2 Omega)", "may be a matrix"),
        (EMPTY, "x_1, ..., x_n are numbers with mean 0", "for an average"),
        (EMPTY, "x_i are real numbers with mean m", "for an average"),
        (EMPTY, "x_i are numbers with variance 1", "for an average"),
        (LINEAR, "p is the number of regressors", "which size p is"),
        (LINEAR, "T is the number of observations", "which size T is"),
        (SIMPLE_MODEL, "p is the number of parameters", "which size p is"),
        (SIMPLE_MODEL, "E[y_i] = beta_1 x_i^2", "A1 already determines"),
        (SIMPLE_MODEL, "E[y_i] = beta_0 + x_i^2", "A1 already determines"),
        (SIMPLE_MODEL, "E[y_i] = beta_1 (x_i - x_bar)", "A1 already determines"),
    ],
)
def test_given_refuses_ambiguous_entries_moments_and_sizes(base, given, message):
    with pytest.raises(NotationError, match=message):
        base.given(given)


@pytest.mark.parametrize("given", ["x = {x_i}", "$x = {x_{i}}$", "let x = {x_i}."])
def test_entry_in_braces_declares_a_column(given):
    model = EMPTY.given(given)
    assert not model.parse("x").is_scalar
    assert model.check("x'x = sum_i x_i^2").verdict == "proved"


@pytest.mark.parametrize("given", ["E[y_i] = beta_0", "E[y_i] = beta_1 x_i", "E[y] = 0"])
def test_mean_may_restrict_coefficients_to_zero(given):
    assert SIMPLE_MODEL.given(given).check("E[b_1] = beta_1").verdict == "proved"
