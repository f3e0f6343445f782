"""A symbol that is fixed only by default is not fixed against the givens."""

import pytest

from hatmatrix.proof import Model, NotationError, linear_model
from tests.proof.syntax.helpers import RANDOM_MODEL

EMPTY, LINEAR = Model(), linear_model()


@pytest.mark.parametrize(
    ("base", "given", "statement"),
    [
        # In a moment or a limit
        (EMPTY, "E[a c] = 1", "V[a] = 0"),
        (EMPTY, "E[(y - mu)^2] = sigma^2", "V[y] = 0"),
        (EMPTY, "E[W'u] = 0", "E[W] = W"),
        (EMPTY, "E[sum_i a_i] = 0", "V[a_i] = 0"),
        (EMPTY, "a is uncorrelated with c + d", "V[c] = 0"),
        (EMPTY, "a is consistent for theta", "V[a] = 0"),
        # An error term or a response
        (EMPTY, "z = X beta + u", "V[z] = 0"),
        (EMPTY, "X beta + u = y", "V[y] = 0"),
        (EMPTY, "y = X beta + delta", "V[y] = 0"),
        (EMPTY, "y = u", "V[y] = 0"),
        (EMPTY, "y = X beta + u, E[u] = 0, X = Z G + U", "E[X'u] = 0"),
        (EMPTY, "b = (X'X)^-1 X'y, X has full column rank", "V[b] = 0"),
        (LINEAR, "w = y + eta", "V[w] = sigma^2 I"),
        # A regressor beside a random one
        (EMPTY, "y = X beta + u, E[u | Z] = 0", "E[X'u] = 0"),
        (EMPTY, "y = beta x + u, E[u] = 0, Cov(z, u) = 0", "Cov(x, u) = 0"),
        (EMPTY, "y = X beta + W gamma + u, E[u | X] = 0", "E[W'u] = 0"),
        # Tied to a random symbol by a hypothesis
        (EMPTY, "E[u | X] = 0, V[u | X] = Omega", "V[u] = Omega"),
        (EMPTY, "E[y | X] = mu", "E[y] = mu"),
        (RANDOM_MODEL, "X'X = Q", "E[X'X] = X'X"),
        (RANDOM_MODEL, "A X = I", "E[A] = A"),
        (EMPTY, "E[u] = 0, V[u] = 1, w >= u^2", "V[w] = 0"),
        # In the definition of a random name
        (EMPTY, "u is a random vector, u = A z", "V[u] = 0"),
        (EMPTY, "y = X beta + eps, eps = A z", "V[y] = 0"),
        (EMPTY, "X is n x k, X1 is a random n x p matrix, X = [X1 X2]", "E[X1] = X1"),
    ],
)
def test_statement_that_needs_a_default_fixed_symbol_is_not_proved(base, given, statement):
    assert base.given(given).check(statement).verdict != "proved"


@pytest.mark.parametrize(
    ("base", "given", "statement"),
    [
        (LINEAR, "E[A y] = beta", "V[A y] = sigma^2 A A'"),
        (EMPTY, "E[y] = mu, E[(y - mu)(y - mu)'] = Sigma", "V[y] = Sigma"),
        (EMPTY, "E[a c] = 1, c is a constant", "V[c] = 0"),
        (EMPTY, "z ~ N(0, I), y = mu + W z", "E[y] = mu"),
        (EMPTY, "V[z] = I, V[A z] = Sigma", "V[A z] = A A'"),
        (RANDOM_MODEL, "A X = I", "V[A y | X] = sigma^2 A A'"),
        (RANDOM_MODEL, "V[eps | X] = sigma^2 Omega", "V[b | X] = sigma^2 C X'Omega X C"),
        (EMPTY, "X is fixed, E[u | X] = 0", "E[X] = X"),
        (EMPTY, "X is a nonrandom n x k matrix, V[u | X] = I_n", "V[X'u] = X'X"),
        (EMPTY, "the x_i are constants, E[u_i | x] = 0", "V[x_i] = 0"),
    ],
)
def test_weights_parameters_and_stated_constants_remain_usable(base, given, statement):
    assert base.given(given).check(statement).verdict == "proved"


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("V[beta] = Sigma", "beta is fixed"),
        ("Cov(X beta, eps) = G", "X beta is fixed"),
        ("E[X'eps] = gamma", "A1 already determines"),
        ("plim(X'eps/n) = gamma", "A1 already determines"),
    ],
)
def test_given_refuses_a_new_name_for_a_trivial_moment(given, message):
    with pytest.raises(NotationError, match=message):
        LINEAR.given(given)


def test_limit_without_a_random_symbol_leaves_its_operand_fixed():
    assert not LINEAR.given("plim(X'W X/n) = Q").scope.unfixed_names


@pytest.mark.parametrize(
    ("base", "given", "statement"),
    [
        # A regressor or a response under any letter
        (EMPTY, "y = X beta + T gamma + u, E[u | X] = 0", "E[T'u] = 0"),
        (EMPTY, "q = beta p + u, Cov(z, u) = 0, E[u] = 0", "Cov(p, u) = 0"),
        (EMPTY, "y = X beta + u, E[u | w] = 0", "E[X'u] = 0"),
        # A Greek name that an equation determines
        (RANDOM_MODEL, "X'X = Lambda", "E[X'X] = X'X"),
        (RANDOM_MODEL, "tr(X'X) = lam", "V[tr(X'X)] = 0"),
        (EMPTY, "X is a random n x k matrix, X'X = Sigma", "E[X'X] = X'X"),
        # A scalar conditional moment
        (EMPTY, "y is a random scalar, E[y | x] = m", "E[y] = m"),
        (EMPTY, "u is a random scalar, V[u | x] = h", "V[h] = 0"),
        (RANDOM_MODEL, "V[b_1 | X] = w", "V[w] = 0"),
    ],
)
def test_name_that_may_vary_with_the_design_is_not_fixed(base, given, statement):
    assert base.given(given).check(statement).verdict != "proved"


@pytest.mark.parametrize("name", ["y", "Y", "u", "U", "v", "e", "xi", "eta"])
def test_letter_without_a_conventional_role_is_not_fixed(name):
    assert Model(f"{name} is n x 1").check(f"V[{name}] = 0").verdict == "undecided"


@pytest.mark.parametrize("name", ["beta", "pi", "a", "q", "A", "V", "Qzx", "X", "w", "x_0"])
def test_parameter_constant_or_regressor_is_fixed(name):
    assert Model(f"{name} is n x 1").check(f"V[{name}] = 0").verdict == "proved"


def test_regressor_without_a_coefficient_is_not_fixed_beside_a_random_term():
    assert Model("w = x + u", "E[u] = 0").check("Cov[x, u] = 0").verdict == "undecided"


@pytest.mark.parametrize("mean", ["x'beta", "a + b x", "beta_0 + beta_1 x"])
def test_coefficient_in_a_conditional_mean_is_fixed(mean):
    expected = mean.replace("x", "E[x]")
    assert Model(f"E[y | x] = {mean}").check(f"E[y] = {expected}").verdict == "proved"


@pytest.mark.parametrize(
    ("base", "given", "statement"),
    [
        (EMPTY, "y = X beta + u, E[u] = 0, X = Z Pi + V", "E[X'u] = 0"),
        (EMPTY, "E[u | x] = 0, V[u | x] = sigma^2 h", "V[u] = sigma^2 h"),
        (EMPTY, "theta_hat is a scalar", "V[theta_hat] = 0"),
        (LINEAR, "beta_tilde is k x 1", "V[beta_tilde] = 0"),
    ],
)
def test_estimator_or_first_stage_error_or_variance_factor_is_not_fixed(base, given, statement):
    assert base.given(given).check(statement).verdict != "proved"


@pytest.mark.parametrize(
    ("base", "given", "statement"),
    [
        (LINEAR, "b is k x 1", "V[b] = 0"),
        (LINEAR, "SSE is a positive scalar", "V[SSE] = 0"),
        (RANDOM_MODEL, "H is n x n", "E[H] = H"),
        (LINEAR, "beta_GLS is k x 1", "V[beta_GLS] = 0"),
        (LINEAR, "b_IV is k x 1", "V[b_IV] = 0"),
        (EMPTY, "theta_ML is a scalar", "V[theta_ML] = 0"),
        (EMPTY, "V[y | x] = h^2", "V[h] = 0"),
        (EMPTY, "V[y | x] = p (1 - p)", "V[p] = 0"),
        (EMPTY, "E[y | x] = g + h, y is a scalar", "V[E[y | x]] = 0"),
    ],
)
def test_statistic_or_value_of_a_conditional_moment_is_not_fixed(base, given, statement):
    assert base.given(given).check(statement).verdict != "proved"
