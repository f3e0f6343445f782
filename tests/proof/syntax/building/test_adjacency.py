"""When an operand multiplies the brackets after it."""

import pytest

from hatmatrix.proof import NotationError, data_model, linear_model, tex, text
from tests.proof.syntax.helpers import list_cases

MODEL = linear_model().given(
    *("a, c, d, f, t: scalar", "A: n x n", "z: n x 1"),
    *("w := t^2", "W := A + t I", "Q := z'A z"),
)
REFUSED_SOURCES = {
    "is not a function": [
        *(r"\mathrm{MSE}(\hat\beta)", r"RSS(\beta)", "MSE[b]", "MSE(X b)", "f(2 a)", "f(a)^2"),
        *("f(-a)", "f'(a)", "RSS(b)'", "RSS((X'X)^-1 X'y)", r"\hat\beta(k)", "H I(n)"),
        *(r"H(\sigma)", "y(a)", r"\hat y_i(b)", "MSE(b - beta)", r"MSE[\hat\beta_1 - \beta_1]"),
        *("RSS(b/2)", "SS_E(b)", "MSE{b}", "MSE(b)_1", r"f^{\prime}(a)", "c(1, 2)", "f(a + c, d)"),
        *("sigma(b_1, b_2)", "w(t)", "W(t)", "W[t]", "w(-t)", "W(2 t)", "w(t)^2", "Q(-z)", "Q(y)"),
        *("a'(t)", "z'(t)", "A(t)", "I(sigma^2)", "t(A)", "b_j(y)", "MSE(e_i + 1)", "e_i(a, c)"),
        "H(sigma)'",
    ],
    "may be a variance": [
        *("σ²{b_1}", "s^2{b}", r"\sigma^{2}{b_1}", r"s^2\{b_1 + b_2\}", "s^2(b_1 - b_2)"),
        *("sigma^2(X'e)", "sigma^2(y_i - y_hat_i)", "s^2(2 b_1)", "s{b_1}"),
    ],
    r"x\[2\] is ambiguous": ["RSS(0)", "y[n]", "y[n-1]", "y[-1]", "E[b][1]", "(X'X)^-1[1]"],
}


@pytest.mark.parametrize(("source", "message"), list_cases(REFUSED_SOURCES))
def test_parse_refuses_brackets_that_may_hold_an_argument_or_index(source, message):
    with pytest.raises(NotationError, match=message):
        MODEL.parse(source)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        *(("H", "(X)"), ("X'", "(y)"), ("c", "(a d)"), ("c", "(z)"), ("w", "(1 - t)")),
        *(("n", "(y_bar)"), ("x_i", "(e_i)"), ("s2", "(C)"), ("sigma^2", "(I - H)")),
        ("X'", "(sigma^2)"),
        *(("z", "(z'y)"), ("f^2", "(t)"), ("sigma^2", "(SSE/sigma^2)"), ("b_1", "(y_bar)")),
    ],
)
def test_parse_multiplies_a_coefficient_or_matrix_by_brackets(left, right):
    assert MODEL.parse(left + right) == MODEL.parse(f"{left} * {right}")


@pytest.mark.parametrize("printer", [text, tex])
@pytest.mark.parametrize("source", ["z' * (t)", "(A_ij) * (A_ji)", "(A_ij) * z", "abs(A_ij)"])
def test_printer_avoids_a_refused_juxtaposition(printer, source):
    assert MODEL.parse(printer(MODEL.parse(source))) == MODEL.parse(source)


def test_parse_refuses_a_dispersion_of_estimates_from_fixed_data():
    with pytest.raises(NotationError, match="is not a function"):
        data_model().parse("s^2(b_1 - b_2)")
