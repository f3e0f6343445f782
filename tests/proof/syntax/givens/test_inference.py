"""Givens in words, in any order, and with shapes left to inference."""

import pytest

from hatmatrix.proof import Model, NotationError, likelihood_model, linear_model
from tests.proof.syntax.helpers import BLOCK_MODEL, RANDOM_MODEL, SIMPLE_MODEL, describe_additions

LINEAR, EMPTY = linear_model(), Model()


@pytest.mark.parametrize(
    ("base", "givens", "expected"),
    [
        (LINEAR, ["W is an n x n positive definite matrix"], "W: n×n; W positive definite"),
        (
            LINEAR,
            [r"$A \in \mathbb{R}^{k \times n}$ with $AX = I$", r"let $\tilde\beta = Ay$"],
            "A: k×n; beta_tilde := A y; A X = I",
        ),
        (LINEAR, ["A is q × k of rank q, and c is a q-vector"], "A: q×k; c: q×1; rank(A) = q"),
        (LINEAR, ["A, B are symmetric k x k matrices"], "A: k×k; B: k×k; A symmetric; B symmetric"),
        (LINEAR, ["AX = I"], "A: k×n; A X = I"),
        (LINEAR, ["lambda > 0"], "lam: 1×1 positive; lam > 0"),
        (LINEAR, ["y* = cy, where c is a nonzero scalar"], "c: 1×1; y_star := c y; c nonzero"),
        (LINEAR, ["X is n x p"], "p := k"),
        (LINEAR, ["J is the n x n matrix of ones"], "J := 1_n 1_n'"),
        (LINEAR, ["H = (h_ij)", "x_i' is the i-th row of X", "e is the vector of residuals"], ""),
        (
            LINEAR,
            ["y_0 = x_0'β + ε_0", "ε_0 has mean 0 and is uncorrelated with ε"],
            "eps_0: 1×1 random; x_0: k×1; y_0 := x_0'beta + eps_0; Cov[eps_0, eps] = 0; "
            "E[eps_0] = 0",
        ),
        (
            EMPTY,
            ["E(u) = 0, Var(u) = σ²I", "y = Xβ + u", "X is n×p with full column rank"],
            "X: n×p; beta: p×1; sigma: 1×1 positive; u: n×1 random; y := X beta + u; E[u] = 0; "
            "V[u] = sigma^2 I; X full column rank",
        ),
        (
            EMPTY,
            ["y is n x 1", "E[y] = mu"],
            "mu: n×1; y: n×1 random; E[y] = mu",
        ),
        (
            EMPTY,
            ["Y_1, ..., Y_n are iid with mean mu and variance sigma^2"],
            "Y: n×1 random; mu: 1×1; sigma: 1×1 positive; E[Y] = mu 1_n; V[Y] = sigma^2 I",
        ),
        (
            EMPTY,
            ["u_i, i = 1..n, are uncorrelated with mean 0 and variance 1"],
            "u: n×1 random; E[u] = 0; V[u] = 1 I",
        ),
        (EMPTY, ["x_i are real numbers", "x_bar is the sample mean"], "x: n×1"),
        (EMPTY, ["$Y$ is a random $n$-vector"], "Y: n×1 random"),
        (EMPTY, ["$u$ is a $p$-dimensional random vector"], "u: p×1 random"),
        (
            BLOCK_MODEL,
            ["U and W are the projections onto X1 and X2"],
            "U := X1 (X1'X1)^-1 X1'; W := X2 (X2'X2)^-1 X2'",
        ),
        (EMPTY, ["$A$ is an $n$-by-$p$ matrix"], "A: n×p"),
        (
            EMPTY,
            [
                "group i has n_i observations y_ij, i = 1..g",
                "ybar_i is the mean of group i",
                "ybar is the mean of all the observations",
            ],
            "Z: N×g groups; y: N×1",
        ),
        (
            EMPTY,
            [
                "There are a groups, with m observations in each group",
                "Let $y_{ij}$ be the $j$th observation in the $i$th group",
            ],
            "Z: N×a groups; y: N×1; n_i = m",
        ),
        (
            LINEAR,
            [
                "X = [X_1, X_2]",
                "b_1 and b_2 are the OLS coefficients on X_1 and X_2 in the regression of y on X",
            ],
            "X_1 := block(X, :, 1); X_2 := block(X, :, 2); k = k1 + k2",
        ),
        (
            BLOCK_MODEL,
            ["c is the coefficient vector on X2 from regressing y on X1 and X2"],
            "c := block(([X1, X2]'[X1, X2])^-1 [X1, X2]'y, 2, :)",
        ),
        (
            EMPTY,
            ["X is n x p", "W = X'X + kI", "k > 0"],
            "W := X'X + k I; X: n×p; k: 1×1 positive; k > 0",
        ),
        (SIMPLE_MODEL, ["x_0 is fixed"], "x_0: 1×1"),
        (LINEAR, ["X contains a column of ones"], "X (X'X)^-1 X'1_n = 1_n"),
        (
            LINEAR,
            ["X_1 consists of the first p columns of X"],
            "X_1 := block(X, :, 1); X_2 := block(X, :, 2)",
        ),
        (EMPTY, ["y_ij, i = 1..g, j = 1..n_i"], "Z: N×g groups; y: N×1"),
        (
            EMPTY,
            ["y_ij = mu_i + eps_ij for i = 1..a, j = 1..m"],
            "Z: N×a groups; eps: N×1 random; mu: a×1; y := Z mu + eps; n_i = m",
        ),
        (
            SIMPLE_MODEL,
            [r"c_1, \dots, c_n are constants with \sum c_i = 0"],
            "c: n×1; sum_{i=1}^n c_i = 0",
        ),
    ],
)
def test_given_adds_the_described_symbols_and_hypotheses(base, givens, expected):
    assert describe_additions(base, *givens) == expected


def test_random_matrix_is_not_fixed_until_it_is_conditioned_on():
    model = Model("X is a random n x k matrix", "y = X beta + u")
    assert (model.scope.unfixed_names, model.scope.design_names) == ({"X"}, set())
    scope = model.given("E[u | X] = 0").scope
    assert (scope.unfixed_names, scope.design_names) == (set(), {"X"})


def test_matrix_in_a_moment_is_not_assumed_fixed():
    assert Model("y = X beta + u", "E[X'u] = 0").scope.unfixed_names == {"X"}


def test_function_of_the_design_joins_it():
    scope = RANDOM_MODEL.given("A is a k x n matrix that is a function of X").scope
    assert (scope.design_names, scope.condition_names) == ({"A", "X"}, {"X"})


def test_other_error_variance_replaces_a2():
    model = linear_model(normal=True).given("Var(ε) = σ²Ω, where Ω is positive definite")
    assert {"A1", "A2", "A5"} & {fact.text for fact in model.scope.givens} == {"A1"}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("W is an n x n Toeplitz matrix", 'Could not read "Toeplitz matrix"'),
        ("X is n x (k + 1)", "X is already declared as n×k"),
        ("X is random", "random_design=True"),
        ("v_i ~ N(0, 1)", "Give the joint distribution"),
        ("K := Q Q'", "Q is not declared"),
        ("the regressors are exogenous", 'Could not read "exogenous"'),
        ("k is the number of restrictions", "k is already a size"),
        ("mu is the mean of y", 'Could not read "mean of y"'),
        ("K is the Cholesky factor", 'Could not read "Cholesky factor". Define the name'),
        ("y_bar is the mean of group i", "Could not read|not declared"),
        ("b_1 is the coefficient on H in the regression of y on X", "H is not a block of X"),
    ],
)
def test_given_refuses_what_it_cannot_read(given, message):
    with pytest.raises(NotationError, match=message):
        LINEAR.given(given)


@pytest.mark.parametrize(
    "given", ["pi: scalar", "pi is a constant", "π ≠ 0", "pi = a - c, a > 0", "x_i = pi z_i + v_i"]
)
def test_declared_pi_replaces_the_constant(given):
    assert Model(given).check("pi > 0").verdict == "refuted"


def test_declared_pi_may_be_a_column_and_a_function_parameter():
    model = Model("Z: n x k", "pi: k x 1", "f(pi) := pi'Z'Z pi")
    assert model.check("diff(f(pi), pi) = 2 Z'Z pi").verdict == "proved"


def test_pi_remains_the_constant_beside_a_number():
    assert Model("c = 2 pi").check("c > 0").verdict == "proved"
    with pytest.raises(NotationError, match="uses pi as the constant"):
        likelihood_model().given("pi: scalar")


@pytest.mark.parametrize("given", ["Cov(u, v) = sigma", "sigma > -1", "sigma is real"])
def test_sigma_that_is_not_a_standard_deviation_has_no_sign(given):
    assert Model(given).scope.symbols["sigma"].kind == "fixed"


@pytest.mark.parametrize(
    "given",
    [
        "y = X beta + u, the errors have mean 0",
        "the errors are iid; y = X beta + e",
        "y_i = beta x_i + u_i, the disturbances have mean 0",
    ],
)
def test_the_errors_are_refused_beside_another_error_term(given):
    with pytest.raises(NotationError, match="Name the errors of y"):
        Model(given)


@pytest.mark.parametrize("error", ["v", "eta", "Z gamma + v"])
def test_equation_with_a_new_error_term_replaces_the_model_equation(error):
    assert LINEAR.given(f"y = X beta + {error}").check("E[b] = beta").verdict == "refuted"


@pytest.mark.parametrize(
    ("givens", "message"),
    [
        (["x_j = 0", "j = 1, ..., 2"], "not to 2"),
        (["j = 1, ..., 2", "x_j = 0"], "not to 2"),
        (["x_i > 0", "i = 1, ..., m"], "not to m"),
        (["x_j = 0", "j = 1"], "is an index"),
        (["x_j = 0, where j is fixed"], "is an index"),
        (["j is a positive integer", "x_j = 0"], "is an index"),
        (["x_k = 0, k < n"], "is an index"),
        (["x_t = 0", "t > 1"], "is an index"),
        (["m = 1/c, let m = sqrt(c)"], "defined twice"),
        (["m = c + 1; let m = 1/c"], "defined twice"),
        (["m := c; m := 2 c"], "defined twice"),
        (["sum_i A_i = I"], "not declared"),
        (["tr(A_i) = 0"], "not declared"),
        (["P_i P_j = 0 for i != j"], "not declared"),
        (["z_i'z_i = 1", "z'z = 1"], "not declared"),
        (["z_i'z_i = 1", "w'z = 0"], "not declared"),
        (["E[u_i u_j] = c delta_ij"], "entry of I"),
        (["A: n x n", "A_ij = δ_ij"], "entry of I"),
        (["x is n x p"], "already declared"),
        (["D_ii := x_i"], "entry of a matrix"),
    ],
)
def test_given_refuses_to_infer_one_of_two_readings(givens, message):
    with pytest.raises(NotationError, match=message):
        Model("x: n x 1", "c: positive", *givens)


@pytest.mark.parametrize(
    ("givens", "statement"),
    [
        (["let P = Z Z'", "G = P X"], "G = X"),
        (["P is symmetric", "t = sum_i p_ii"], "t = k"),
        (["W: n x k", "W = X C, where C is a matrix"], "W X' = H"),
        (["beta_hat = A y", "g = X beta_hat"], "g = H y"),
        (["a'C a = 1", "let C = X'X"], "a'C a = 1"),
    ],
)
def test_clause_with_an_inferred_name_keeps_its_order_around_a_redefinition(givens, statement):
    assert LINEAR.given(*givens).check(statement).verdict == "refuted"


@pytest.mark.parametrize(
    ("given", "name"), [("let b = A y", "e"), ("let H = Z Z'", "M"), ("e is a vector", "SSE")]
)
def test_redefinition_with_an_unknown_size_makes_dependent_names_stale(given, name):
    with pytest.raises(NotationError, match=f"define {name} again"):
        LINEAR.given(given).parse(name)


@pytest.mark.parametrize(
    ("base", "givens"),
    [
        (EMPTY, ["A, B, C: n x n", "A = B G for some matrix G", "C = B G for some matrix G"]),
        (LINEAR, ["z: n x 1", "z = X beta for some vector beta"]),
        (EMPTY, ["A x = c x for some scalar c", "$A z = c z$ for a scalar $c$."]),
    ],
)
def test_existential_name_is_refused_if_an_earlier_line_uses_it(base, givens):
    with pytest.raises(NotationError, match="an earlier line uses"):
        base.given(*givens)


def test_index_restriction_waits_for_an_earlier_clause_with_an_inferred_name():
    with pytest.raises(NotationError, match="may or may not restrict"):
        Model("a_i a_j = 0", "i != j")


@pytest.mark.parametrize(
    ("givens", "statement"),
    [
        (["A = A'", "A_ii = 1"], "[A]_ii = 1"),
        (["a_ii = 1", "A is symmetric"], "[A]_ii = 1"),
        (["x'y = c", "x_i = 1"], "x'x = n"),
        (["y = X beta + u", "beta_1 = 0"], "[beta]_1 = 0"),
    ],
)
def test_constant_entry_of_an_inferred_name_is_a_hypothesis(givens, statement):
    assert Model(*givens).check(statement).verdict == "proved"


@pytest.mark.parametrize(
    ("earlier", "given"),
    [
        ("X'X invertible", "X is n x k, not necessarily of full rank"),
        ("rank(X) = k", "X is n x k (not necessarily full column rank)"),
        ("A is invertible", "A is n x n, not necessarily invertible"),
    ],
)
def test_not_necessarily_full_rank_is_refused_while_it_is_assumed(earlier, given):
    with pytest.raises(NotationError, match="is still assumed"):
        Model("X: n x k", "A: n x n", earlier, given)


@pytest.mark.parametrize(
    ("givens", "statement"),
    [
        (["t^2 = 4", "t > 0"], "t t = 4"),
        (["A is n x n", "S^2 = A", "S is symmetric"], "S S = A"),
        (["x_bar = y_bar", "x'y = 0"], "mean(x) = mean(y)"),
        (["A_12 = A_21", "A is invertible"], "[A]_12 = [A]_21"),
    ],
)
def test_square_mean_or_entry_of_a_later_name_is_a_hypothesis(givens, statement):
    assert Model(*givens).check(statement).verdict == "proved"


@pytest.mark.parametrize("given", ["w := z pi", "g = pi/2", "t = pi/sqrt(n)"])
def test_coefficient_pi_remains_a_symbol_in_later_givens(given):
    assert Model("x = z pi + v", given).check("pi > 0").verdict == "refuted"


@pytest.mark.parametrize(
    "given",
    [
        "X = Q R, where Q is an n x k orthogonal matrix",
        "D is an n x p diagonal matrix and X = U D V'",
        "u and v are independent n-vectors with mean 0 and variance sigma^2",
        "x is a positive n-vector, and x'x = 1",
        "x has p rows, and x > 0",
    ],
)
def test_inference_does_not_override_a_stated_shape(given):
    with pytest.raises(NotationError):
        EMPTY.given(given)
