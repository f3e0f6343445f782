"""Splitting of text into names, and the caret of a NotationError."""

import pytest

from hatmatrix.proof import Model, NotationError, linear_model, text
from tests.proof.helpers import EXTENDED_MODEL
from tests.proof.syntax.helpers import BLOCK_MODEL, MATRIX_MODEL, SIMPLE_MODEL, list_cases


def test_declared_name_takes_precedence_over_a_split():
    assert EXTENDED_MODEL.parse("Xb").is_scalar
    assert text(linear_model().parse("Xb")) == "X b"


EXPECTED_OPERAND = "Expected a name, a number or an opening bracket here."


def test_notation_error_aligns_the_caret_and_truncates_long_lines():
    def get_error_text(source):
        with pytest.raises(NotationError) as failure:
            EXTENDED_MODEL.parse(source)
        return str(failure.value).splitlines()

    assert get_error_text("H\t+ ?") == [
        "'?' is not part of the notation.",
        "    H + ?",
        "        ^",
    ]
    assert get_error_text("H " * 40 + "?" + " M" * 40)[1:] == [
        "    " + "H " * 25 + "?" + " M" * 14 + " ",
        " " * 54 + "^",
    ]
    assert get_error_text(" ") == [EXPECTED_OPERAND]


def test_numbered_name_accepts_a_subscript():
    assert Model().given("X1: n x k", "x0: k x 1").check("X_1 x_0 = X1 x0").verdict == "proved"


SIMILAR_NAMES_MODEL = linear_model().given(
    *("X_star: n x k", "w, Axx, w0, Sigma_1: n x n", "a, c, c_star, d, f, p, x, z1, z2: scalar")
)
REFUSED_SOURCES = {
    "order statistic": ["(y)_(1)", "(b)_(i)", "[X b]_(i)", "(H)_(ij)"],
    "label or a power": ["a^{(2)}", "H^{(n)}", "a^{[2]}", "H^(1)", "a^[2]"],
    "may be lagged": ["Cov(y_t, y_t-k)", "Cov(y_i, y_i-1)", "y_i - y_i-1", "yₜ yₜ+1"],
    "may be a unit vector": ["e_i'H e_i", r"\mathbf{e}_i^\top M y", "e_j'(X'X) e_j"],
    "is not a function": ["dcx(a)", r"c \text{ be } d", "c cap d"],
    "is not declared": [
        *("z^2", "z²", "z^{2}", "nu", "nu_i", "Hnu", "nu1", "exp(a)", "exp(a + c)", "exp a"),
    ],
    r"is ambiguous: write ._., or": ["X Ik", "H Jn", "1n'1n"],
    "row or a diagonal entry": [r"\mathbf{h}_i'\mathbf{h}_i", "m_j^T m_j", "hᵢ'hᵢ"],
    "higher root": ["sqrt[3]{p}", "√[3]p", "sqrt[n](p)"],
    "convergence in distribution": ["a ->d c", "a →d c", "a -->d c"],
    "continue the number": ["y_1.5", "a.5", "(a + c).5"],
    r"\* is ambiguous": ["X*β", r"X*\beta", "c*-d", "c* d"],
    r"\^0 is ambiguous": ["w^0", "w^{0}", "w⁰"],
    "matrix or to its entry": ["w^T_{ij}", "w^2_ij", "Axx^2_ij", "X^T_{i,10}"],
    "The power may apply": ["w^{1/2}_{ii}", "w^{-T}_{ij}", "w^2 _ij", "w0^2_ij"],
    "p is a symbol": ["p lim a", r"p\lim a", "2 p lim a"],
    "not a declared size|runs to": ["sum_{i=1}^n-1 y_i", "sum_{i=1}^n+1 y_i", "sum_i^n-k y_i"],
}


@pytest.mark.parametrize(("source", "message"), list_cases(REFUSED_SOURCES))
def test_tokenize_refuses_source_with_two_readings(source, message):
    with pytest.raises(NotationError, match=message):
        SIMILAR_NAMES_MODEL.parse(source)


@pytest.mark.parametrize(
    ("source", "meaning"),
    [
        ("s²³", "s^23"),
        ("s^2.5", "s^(5/2)"),
        ("X*'X^* * b", "X_star'X_star b"),
        ("c* - d", "c_star - d"),
        ("SSE(1 - a)", "SSE * (1 - a)"),
        ("MSE(1/n + y_bar^2)", "s2 (1/n + y_bar^2)"),
        ("MSE(C_11 + C_22)", "s2 (C_11 + C_22)"),
        ("c(a, d)'", "c * [a, d]'"),
        (r"2ac\sigma", "2 a c sigma"),
        ("MSE(X'X)^{-1}", "s2 (X'X)^-1"),
        ("MSE(b'(X'X)^-1 b)", "s2 (b'(X'X)^-1 b)"),
        (r"MSE\left(\mathbf{b}^\top(X'X)^{-1}\mathbf{b}\right)", "s2 (b'(X'X)^-1 b)"),
        ("Σ_1 y_i", "Sigma_1 y_i"),
        ("Σ_i y_i", "sum_i y_i"),
        (r"y_i\cdot\sigma", "y_i sigma"),
        ("a + y_i.", "a + y_i"),
        ("[H]_it", "H_{it}"),
        ("[H]_st", "H_{st}"),
        ("[X]_il", "X_{il}"),
        ("n(y_bar)^2", "n y_bar^2"),
    ],
)
def test_tokenize_keeps_similar_names_distinct(source, meaning):
    assert SIMILAR_NAMES_MODEL.parse(source) == SIMILAR_NAMES_MODEL.parse(meaning)


@pytest.mark.parametrize("name", ["R2", "R2_adj", "R2_bar"])
def test_tokenize_keeps_the_square_of_a_squared_name(name):
    assert MATRIX_MODEL.parse(f"{name}^2") == MATRIX_MODEL.parse(f"({name})^2")


@pytest.mark.parametrize("name", ["x_i", "x_bar", "s_1"])
def test_tokenize_squares_an_entry_beside_a_squared_name(name):
    model = Model("x, x_sq, s, s2: n x 1")
    assert model.parse(f"{name}^2") == model.parse(f"({name})^2")


@pytest.mark.parametrize("source", [r"\lVert x\rVert", r"\det A", r"\sqrt{4}", "mean(x)"])
def test_tokenize_refuses_a_call_of_a_declared_symbol(source):
    with pytest.raises(NotationError, match="is not a function"):
        Model("x: n x 1", "A: n x n", "norm, det, sqrt, mean: scalar").parse(source)


@pytest.mark.parametrize("prime", ["'", "^T", r"^\top"])
def test_tokenize_does_not_read_a_transposed_function_as_b(prime):
    model = linear_model().given("lam: positive", "beta_hat(lam) := (X'X + lam I)^-1 X'y")
    with pytest.raises(NotationError, match="an opening bracket after beta_hat"):
        model.parse(rf"\hat\beta{prime}(\lambda)")


@pytest.mark.parametrize("source", ["X'X", r"\mathbf{X}^\top y", "rank(X)"])
def test_tokenize_refuses_a_design_matrix_in_simple_regression(source):
    with pytest.raises(NotationError, match="not a design matrix"):
        SIMPLE_MODEL.parse(source)


@pytest.mark.parametrize("source", ["H^2_{11}", "H^T_{12}", "M^{-1}_{11}"])
def test_tokenize_reads_blocks_only_of_a_partitioned_size(source):
    with pytest.raises(NotationError, match="matrix or to its entry"):
        BLOCK_MODEL.parse(source)


@pytest.mark.parametrize("word", ["at", "to", "so", "wrt", "sd"])
def test_tokenize_refuses_an_english_word_between_operands(word):
    with pytest.raises(NotationError, match="for a product"):
        Model("a, c, d, o, r, s, t, w: scalar").parse(rf"c \text{{ {word} }} t")


@pytest.mark.parametrize("source", ["s_xx", "s_xy", "σ_xy"])
def test_tokenize_does_not_split_a_subscript_of_two_variables(source):
    with pytest.raises(NotationError, match="is not declared"):
        Model("s_x, sigma_x, x, y: scalar").parse(source)


@pytest.mark.parametrize("source", ["C^{22}", "(X'X)^{11}", "C^{12}"])
def test_tokenize_refuses_a_block_superscript(source):
    with pytest.raises(NotationError, match="a block of the inverse"):
        BLOCK_MODEL.parse(source)


@pytest.mark.parametrize("statement", ["(as)²/s = a²s", r"\frac{as}{s} = a", "(s+as)/s = 1 + a"])
def test_tokenize_splits_a_word_in_brackets_without_spaces(statement):
    Model("a, s: positive").prove(statement)


@pytest.mark.parametrize("source", ["a as s", "(a as s)", "(a)as(s)", "a (any)"])
def test_tokenize_refuses_a_logical_word_outside_a_bracketed_product(source):
    with pytest.raises(NotationError, match="Could not read"):
        Model("a, n, s, y: scalar").parse(source)
