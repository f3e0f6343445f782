"""Input that parses, but has another textbook meaning."""

import pytest

from hatmatrix.proof import Model, NotationError, likelihood_model, simple_model


@pytest.mark.parametrize("declaration", ["T: scalar", "T := 2 n", "w: T x 1"])
@pytest.mark.parametrize("source", ["c^T", "det(A)^{-T}", "x_1^T", "(1 + mean(x))^T"])
def test_parse_refuses_a_scalar_with_a_declared_scalar_as_its_superscript(declaration, source):
    model = Model("A: n x n", "x: n x 1", "c: positive", declaration)
    with pytest.raises(NotationError, match="may be a power or a transpose"):
        model.parse(source)


def test_prove_transposes_a_quadratic_form_beside_a_size_named_t():
    Model("A: T x T", "x: T x 1").prove("(x^T A x)^T = x^T A^T x")


@pytest.mark.parametrize(
    ("definition", "source"),
    [("a_i := y_i", "a_ii"), ("G_i := x_i x_i'", "G_{1,1}"), ("w_i := y_i^2", "w_jj")],
)
def test_parse_refuses_a_repeated_index_that_may_select_an_entry(definition, source):
    with pytest.raises(NotationError, match="takes one index"):
        Model("y: n x 1", "X: n x k", "W: n x n", definition).parse(source)


def test_prove_accepts_a_repeated_index_on_a_leverage():
    simple_model().given("h_ii := 1/n + (x_i - x_bar)^2/Sxx").prove("sum h_ii = 2")


@pytest.mark.parametrize("source", ["(x'x)^T", "(2 x'A x)^T", "x_i^T"])
def test_parse_refuses_a_scalar_product_or_entry_with_a_size_as_its_superscript(source):
    with pytest.raises(NotationError, match="may be a power or a transpose"):
        Model("A: T x T", "x: T x 1").parse(source)


@pytest.mark.parametrize("source", ["x'(I - 1/n) x", "I - 1'1/n", "tr(2 + I)"])
def test_parse_refuses_an_identity_that_is_added_to_a_constant(source):
    with pytest.raises(NotationError, match="would be 1×1"):
        Model("x: n x 1").parse(source)


@pytest.mark.parametrize(
    "statement",
    [
        "∂^2 ell/∂beta∂beta' = -X'X/sigma^2",
        "∂ell/∂β = X'(y - Xβ)/σ²",
        r"\sigma^2 \frac{\partial \ell}{\partial \beta} = X'(y - X \beta)",
    ],
)
def test_check_refuses_a_bare_function_beside_a_substitute_for_its_parameter(statement):
    with pytest.raises(NotationError, match="Write the arguments of ell"):
        likelihood_model().check(statement)


@pytest.mark.parametrize("source", ["[t^2]'", "[log p]'", "[a + t]'"])
def test_parse_refuses_a_prime_on_a_scalar_in_square_brackets(source):
    with pytest.raises(NotationError, match="may be a derivative"):
        Model("a, t: scalar", "p: positive").parse(source)


@pytest.mark.parametrize("source", ["y_i - y_i'", "Cov(eps_i, eps_i')", r"e_j^\prime + e_j"])
def test_parse_refuses_a_prime_that_may_mark_a_second_index(source):
    with pytest.raises(NotationError, match="a second index"):
        simple_model().parse(source)
