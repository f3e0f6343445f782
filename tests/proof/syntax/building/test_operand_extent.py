"""Where the operand of a function or an operator ends."""

import pytest

from hatmatrix.proof import Model, NotationError, likelihood_model, tex, text

MODEL = Model("A, B: n x n", "x: n x 1", "u, v: n x 1 random", "c, d, t: positive")


@pytest.mark.parametrize(
    "source",
    [
        *("E[u_i - c]^2", "E[(u_i - c)]^2", "E[x'u]^2", "E[sum_i u_i]^2"),
        *("tr (I - A)^2", "tr(A B)^2", "log(2 pi c)^(-n/2)", "rank (A'A)^2"),
        *("E[u - x](u - x)'", "E[u - x]'A[u - x]", "E‖u‖² ‖v‖²"),
        *("Var (x)'u", "Cov (1/n) u", "Var{1/n} u", "Var (c)^2 u"),
        *("tr (I - A) A", "rank(I - A) x", "log(c)(d)", "mean (x)'(x)"),
        *("log 1/c", r"\det A/c", "tr A * B", r"\log c \cdot d", "√2πc"),
        *(r"\log c \sum_i x_i^2", "log c (d + t)", "rank A c", "√Σxᵢ² √Σxᵢ²", "√Σx_i^2/√n"),
        *("c^1/n", "c^1/3", "c^-1/3", "A^-1/2", "c^n/2", "c^-n/2"),
        r"\frac{\partial}{\partial t} t \frac{\partial}{\partial t} t^2",
        r"\frac{\partial}{\partial t} t^2 / \frac{\partial}{\partial t} t^3",
        r"∂/∂t c \frac{\partial t^2}{\partial t}",
    ],
)
def test_parse_refuses_an_operand_with_two_extents(source):
    with pytest.raises(NotationError, match=r"is ambiguous|unclear where"):
        MODEL.parse(source)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("E[u_i]^2", "(E[u_i])^2"),
        ("E[u'u]^-1", "(E[u'u])^-1"),
        ("V[u_i]^2", "(V[u_i])^2"),
        ("Var(u_i)^(1/2)", "(V[u_i])^(1/2)"),
        ("tr(A)^2", "(tr(A))^2"),
        ("tr(A B) A", "(tr(A B)) A"),
        ("tr A/n", "tr(A)/n"),
        (r"\log 2\pi c^2", "log(2 pi c^2)"),
        (r"\log c/\log d", "log(c)/log(d)"),
        (r"\log|A|/2", "log(det(A))/2"),
        (r"\det c A'A", "det(c A'A)"),
        ("√n(u - x)", "sqrt(n) (u - x)"),
        ("√Σxᵢuᵢ", "sqrt(sum_i x_i u_i)"),
        ("A^-1/n", "(A^-1)/n"),
        ("c^{n}/2", "(c^n)/2"),
    ],
)
def test_parse_accepts_an_operand_with_one_extent(source, expected):
    assert MODEL.parse(source) == MODEL.parse(expected)


@pytest.mark.parametrize("source", [r"\frac{c^n}{2}", r"\frac{A^{-1}}{2}", r"\frac{c^{-1}}{3}"])
def test_text_of_a_power_over_a_number_parses(source):
    assert MODEL.parse(text(MODEL.parse(source))) == MODEL.parse(source)


@pytest.mark.parametrize(
    "statement",
    [
        r"\frac{\partial^2 S(b)}{\partial \beta \partial \beta'} = 0",
        r"\frac{\partial \ell(b, \sigma^2)}{\partial \beta} = 0",
        "∂S(0)/∂beta = 0",
    ],
)
def test_check_refuses_a_derivative_that_may_be_evaluated_at_a_point(statement):
    with pytest.raises(NotationError, match="evaluated at a point"):
        likelihood_model().check(statement)


@pytest.mark.parametrize(
    "source",
    [
        *("sum_{i=1}^n(x_i)^2", "sum_i(x_i)^3", "sum(x_i) * u_i", "sum(x_i)^2 * u_i"),
        *("sum(x_i)/u_i", "√1/c", "√c^2 d", "√c²/n"),
        *("(A'A)_{jj}^{-1}", "(A + B)_12^-1", "(I - A)^2_ii"),
    ],
)
def test_parse_refuses_a_sum_a_root_or_a_subscript_with_two_extents(source):
    with pytest.raises(NotationError, match=r"is ambiguous|unclear where"):
        MODEL.parse(source)


@pytest.mark.parametrize("source", ["∂^2 g(c, 1)/∂c ∂d", "∂^2 g(c, t)/∂c ∂d", "∂^2 g(t, d)/∂d ∂c"])
def test_parse_refuses_a_second_derivative_at_a_point(source):
    with pytest.raises(NotationError, match="evaluated at a point"):
        MODEL.given("g(c, d) := c d^2").parse(source)


@pytest.mark.parametrize(
    "source",
    [
        *("[A B]^2_ii", "[A'A]^{1/2}_{jj}", "(A'A)^{-2}_{jj}", "inv(A)^2_ii", "(A'A)_{jj}^{-1/2}"),
        *("(A B)_{ij}^T", "A_ij'", "[A]_{12}^T"),
        *("sum_i(x_i)^-1", "sum_{i=1}^n(c)^{-2}", "sum_i(c x_i^2)^-1"),
    ],
)
def test_parse_refuses_a_superscript_with_two_operands(source):
    with pytest.raises(NotationError, match="is ambiguous"):
        MODEL.parse(source)


@pytest.mark.parametrize("source", ["√A'A", "√AB", "√A'B A"])
def test_parse_refuses_a_matrix_root_that_is_attached_to_a_factor(source):
    with pytest.raises(NotationError, match="where this sqrt ends"):
        MODEL.parse(source)


@pytest.mark.parametrize("source", ["tr (A)(B)", "rank (A)(B)", "det (I + A)(I - A)"])
def test_parse_refuses_conformable_brackets_that_are_attached_to_a_function(source):
    with pytest.raises(NotationError, match="It is unclear where"):
        MODEL.parse(source)


@pytest.mark.parametrize("source", ["Var(u_i)^2", "V(u_i)²", "Var{u_1}^3"])
def test_parse_refuses_a_power_after_a_variance_in_round_brackets(source):
    with pytest.raises(NotationError, match="is ambiguous"):
        MODEL.parse(source)


@pytest.mark.parametrize(
    "source",
    [
        *(r"\frac{\partial S}{\partial \beta}(0)", "∂S/∂beta' (b)", "(∂ell/∂v)(v)"),
        r"\frac{\partial^2 S}{\partial \beta \partial \beta'}(b)",
    ],
)
def test_parse_refuses_a_point_after_a_derivative(source):
    with pytest.raises(NotationError, match="may be the derivative at"):
        likelihood_model().parse(source)


@pytest.mark.parametrize("printer", [text, tex])
@pytest.mark.parametrize("source", ["diff(t^2, t) * (c + d)", "diff(x'x, x)' * (x + u)"])
def test_printed_product_of_a_derivative_and_brackets_parses(source, printer):
    assert MODEL.parse(printer(MODEL.parse(source))) == MODEL.parse(source)
