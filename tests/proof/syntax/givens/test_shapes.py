"""An inferred shape is the most general one, or the result does not depend on it."""

import re

import pytest

from hatmatrix.proof import Model, NotationError, linear_model

LINEAR = linear_model()


def get_suggestion(error):
    return re.search(r'"(.+?)"', error.value.problem)[1]


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("y_i = x_i'beta + eps_i", "beta"),
        ("y_i = beta'x_i + eps_i", "beta"),
        ("z_i'z_i = 1", "z_i"),
        ("E[x_i u_i] = 0, E[x_i x_i'] = Q", "Q"),
        ("y = X beta + Z rho + eps", "rho"),
        ("R'lam = g", "lam"),
        ("x = Z pi + v", "pi"),
        ("omega is positive definite", "omega"),
        ("a is idempotent", "a"),
    ],
)
def test_name_that_is_used_as_a_vector_or_matrix_is_not_a_scalar(given, name):
    assert not Model(given).parse(name).is_scalar


@pytest.mark.parametrize(
    "given", ["A_i is symmetric", "A_1, ..., A_m are idempotent", "X_i'X_i is invertible"]
)
def test_indexed_matrix_is_not_inferred_as_a_scalar(given):
    with pytest.raises(NotationError, match="not declared"):
        Model(given)


@pytest.mark.parametrize("given", ["w > 0, w'1 = 1", "a is constant, z = a'x", "n'x = 0"])
def test_transposed_name_is_not_a_scalar_by_default(given):
    with pytest.raises(NotationError, match="is transposed"):
        Model(given)


@pytest.mark.parametrize("given", ["A x_i = lam_i x_i", "z_i = A x_i", "A x_i = 0"])
def test_matrix_before_an_indexed_name_is_not_a_scalar(given):
    assert not Model(given).parse("A").is_scalar


@pytest.mark.parametrize(
    "given", ["z = a_1 + a_2, E[a_i] = 0", "z = 2 a_1, V[a_i] = 1", "z = a_2, a_i > 0"]
)
def test_numbered_name_is_an_entry_of_the_indexed_one(given):
    assert not {"a_1", "a_2"} & Model(given).scope.symbols.keys()


@pytest.mark.parametrize("given", ["R beta >= r", "A beta >= 0", "c < A beta"])
def test_inequality_does_not_make_an_inferred_matrix_a_row(given):
    with pytest.raises(NotationError, match="An inequality compares"):
        LINEAR.given(given)


@pytest.mark.parametrize(
    ("given", "statement"),
    [
        ("Y is invertible", "Y = Y'"),
        ("Y is orthogonal", "Y = Y'"),
        ("Y has full column rank", "rank(Y) = 1"),
        ("P pi = pi", "P = P'"),
        ("pi = P'pi", "P = P'"),
        ("P pi - pi = 0", "P = P'"),
        ("A has rank n", "A A' invertible"),
        ("rank(A) = n", "A A' invertible"),
        ("A is idempotent and has rank n", "A = I"),
    ],
)
def test_inferred_matrix_has_the_most_general_shape(given, statement):
    assert Model(given).check(statement).verdict == "refuted"


@pytest.mark.parametrize(
    "givens",
    [
        ["A and B are symmetric", "A >= B", "B >= 1"],
        ["M = 1 - H", "H is idempotent"],
        ["A is positive definite", "B = log(A)"],
        ["tr(A Y) = 0"],
        ["A x = lam"],
        ["A x = 1"],
        ["A^2 = 1"],
        ["(A - lam) x = 0"],
        ["A is nonnegative"],
        ["A x = B"],
        ["x: n x 1", "x'x = Q", "Q is idempotent"],
    ],
)
def test_matrix_gets_a_dimension_of_one_only_from_the_suggested_declaration(givens):
    with pytest.raises(NotationError, match="is read as a matrix") as error:
        Model(*givens)
    suggestion = get_suggestion(error)
    assert 1 in Model(suggestion).parse(suggestion.split()[0]).shape


@pytest.mark.parametrize(
    "givens", [["x: n x 1", "plim(x'x/n) = Q"], ["Q is a row vector", "Q x = 1"], ["Q = x'x"]]
)
def test_capital_has_one_row_if_words_or_an_equation_state_it(givens):
    assert Model(*givens).parse("Q").shape[0] == 1


@pytest.mark.parametrize(
    ("givens", "statement"),
    [
        (["x: n x 1", "A is symmetric"], "rank(A) <= n"),
        (["x: n x 1", "A is symmetric"], "tr(A + I) = tr(A) + n"),
        (["A'A = n I"], "rank(A) <= n"),
        (["Y'Y = I"], "rank(Y) = 1"),
        (["x: n x 1", "c: scalar", "A is orthogonal", "tr(A'A) = c"], "c = n"),
        (["x: n x 1", "B and C are invertible"], "rank(B C) = n"),
        (["X: n x k", "W: n x k1", "X = [X1 X2]"], "rank(X1) <= k1"),
        (["X, W: n x k", "X = [X1 X2]", "W = [W1 W2]"], "rank(W1) <= k1"),
    ],
)
def test_claim_that_depends_on_a_default_shape_needs_the_suggested_given(givens, statement):
    with pytest.raises(NotationError, match="depends on the shape of") as error:
        Model(*givens).check(statement)
    assert Model(*givens, get_suggestion(error)).check(statement).verdict == "proved"


@pytest.mark.parametrize(
    ("givens", "statement"),
    [
        (["W is positive definite"], "X'W X is positive definite"),
        (["W is positive definite"], "W is invertible"),
        (["X = [X1 X2]", "beta = [beta1; beta2]"], "X beta = X1 beta1 + X2 beta2"),
        (["A and B are symmetric"], "(A B)' = B A"),
        (["sum_i w_i = n"], "w_bar = 1"),
    ],
)
def test_default_shape_is_used_where_the_claim_requires_it_or_holds_without_it(givens, statement):
    assert LINEAR.given(*givens).check(statement).verdict == "proved"


@pytest.mark.parametrize("method", ["derive", "judge"])
def test_derivation_cannot_depend_on_a_default_shape(method):
    with pytest.raises(NotationError, match="depends on the shape of A"):
        getattr(LINEAR.given("A is symmetric"), method)("tr(A + I) = tr(A) + n")


def test_default_shapes_are_omitted_together():
    model = Model("x: n x 1", "A is symmetric", "Z = A Y")
    with pytest.raises(NotationError, match="depends on the shape of"):
        model.check("rank(Z) <= n")


def test_result_that_required_a_default_shape_does_not_prove_one_that_omits_it():
    model = Model("x: n x 1", "A is symmetric")
    model.prove("tr(A + I) = tr(A) + n = tr(A) + n + x'A x - x'A x")
    with pytest.raises(NotationError, match="depends on the shape of A"):
        model.check("tr(A + I) = tr(A) + n")


def test_default_shape_is_validated_after_the_draft_limit():
    model = Model("x: n x 1", "A is symmetric", *(f"c{i}: scalar" for i in range(42)))
    with pytest.raises(NotationError, match="depends on the shape of A"):
        model.check("rank(A) <= n")


@pytest.mark.parametrize(
    ("givens", "statement"),
    [
        (["X has full column rank", "A has rank k"], "rank(X) = rank(A)"),
        (["a has full column rank"], "rank(a) = 1"),
        (["A: dim2 x dim2", "x: n x 1", "B'B = I"], "rank(B) = dim2"),
        (["X: n x k", "X = [X1 X2]", "X = [Xa Xb]"], "tr(X1'X1) = tr(Xa'Xa)"),
    ],
)
def test_unrelated_sizes_are_not_equated(givens, statement):
    assert Model(*givens).check(statement).verdict == "refuted"


@pytest.mark.parametrize(
    "statement", ["rank(W1 + Z1) <= k1", "rank(W2 - Z2) <= k2", "rank(W1 Z1') <= k1"]
)
def test_blocks_that_conform_to_each_other_are_generalized_together(statement):
    model = Model("X, W, Z: n x k", "X = [X1 X2]", "W = [W1 W2]", "Z = [Z1 Z2]")
    with pytest.raises(NotationError, match="depends on the shape of W1"):
        model.check(statement)
    assert model.check("(W1 + Z1)' = W1' + Z1'").verdict == "proved"


@pytest.mark.parametrize(
    "given", ["w = a u + b v", "w = c_1 u + c_2 v", "w = t u + (1 - t) v", "w = alpha*u + beta*v"]
)
def test_coefficient_in_a_linear_combination_is_the_scalar(given):
    assert Model(given).check("u v' = v u'").verdict == "refuted"


def test_regressor_in_a_model_equation_remains_a_scalar():
    model = Model("y = alpha + beta x + u", "E[u | x] = 0")
    assert model.check("E[x u] = 0").verdict == "proved"


@pytest.mark.parametrize(
    "givens",
    [
        ("Q has k columns and is orthogonal", "Q has n rows"),
        ("Q has n rows and is orthogonal", "Q has k columns"),
        ("Q is symmetric", "Q has n rows", "Q has k columns"),
    ],
)
def test_sizes_that_are_stated_separately_are_not_equated(givens):
    with pytest.raises(NotationError, match="square"):
        Model(*givens)
