"""Where an operand, a sum or a number ends, and which index letters are free."""

import pytest

from hatmatrix.proof import Model, NotationError, linear_model
from tests.proof.syntax.helpers import GENERAL_MODEL, RANDOM_MODEL, list_cases

REFUSED_SOURCES = {
    "sum takes one argument": ["sum(x_i, y_i)", "sum(x_i; y_i)^2", "sum(x_i, 5)"],
    "A sum runs from": [
        *("sum_{i=1..n}^2 x_i", "sum_{i=1,j≠i} A_ij", "sum_{j,i≠j} A_ij", "sum_{i2} x_i"),
        *("sum_{ii} x_i", "sum_i=10^n x_i"),
    ],
    "runs to n in one place": ["∑^2∑_{i≠j} x_i x_j", "∑^3∑_{j≠i} A_ij"],
    r"\^p is ambiguous": ["sum(x_i + y_i)^-1", "sum(x_i - a)^-2", "sum(x_i^2 + 1)¹/²"],
    "continue the number": ["[0.5 0.5]", r"1\,234.5", "3.141 592", "2 .5"],
    r"C\] is ambiguous": ["[A|B|A]", "(a | c | t)", r"(A \mid B \mid A)"],
    r"write Cov\(u, v\)": ["Cov[u][u]", "Cov(u)(u)", "Cov(u | x, y)"],
    "may be a range": ["[1:3]", "(1:n)", "[2:4]'"],
    r"x\[2\] is ambiguous": ["x[1]", "x(2)", "x[1, 2]", "(A x)[1]"],
    "between two numbers": [r"a \cdot 1\,500", "a * 2 1/2", "1 2 3"],
    r"\|d\| is ambiguous": ["|a|c|t|", r"\big|2|a| - 1\big|", "‖y ‖x‖ a‖"],
    "may be single or double": [
        *("A_ii + sum_{i≠j} A_ij", "sum_i x_i sum_{i≠j} y_j", "sum_i sum_j sum_{i≠j} A_ij"),
    ],
    r"\(a\)2 is ambiguous": [
        *("Σ(x_i - x_bar)2", "E(u_i)2", "‖x‖2/n", "[a + c]3 t", "Σ(x_i - x_bar) 2", "Σ x_i 2"),
        *("(a + c)2t", "(x'x)1/2", "(A B)11"),
    ],
    "for an inverse": ["(x'x)-1x'y", "n-1 Σ x_i", "(n-1)-1(a + c)"],
    "where this expectation ends": [
        *("Eu_i^2", "Eu'", "E u u'", "EAu", "Eu_i * u_j", "Eu_i/u_j", "Var(Eu | x)", "E(u_i)^2"),
    ],
    "may be a product": ["EA", "E x", "Ex_i"],
    r"Cov\{u\}": [r"\Cov{2u}{u_1}", r"\cov{u_1 + 1}{a}", r"\Cov{(u)}{a}"],
}


@pytest.mark.parametrize(("source", "message"), list_cases(REFUSED_SOURCES))
def test_parse_refuses_source_with_two_readings(source, message):
    with pytest.raises(NotationError, match=message):
        GENERAL_MODEL.parse(source)


@pytest.mark.parametrize(
    "statement",
    [
        r"\log 2\pi p = log(2 pi p)",
        "log p · log q = log(p) log(q)",
        "tr A B/n = tr(A B)/n",
        "E‖u‖^2/n = E[u'u]/n",
        "[1 0.5] = [1, 1/2]",
        "[a - c] = [a-c]",
        "x * 2 = x (2)",
        "(1/2)2A x = A x",
        "√n(a - c) = sqrt(n) (a - c)",
        "sum_{i=1,i≠j}^n x_i + x_j = sum x_i",
        "sum_{i:i≠j} A_ij = sum_{l≠j} A_lj",
        "∑^n∑_{i≠j} x_i x_j = (sum x_i)^2 - x'x",
        "sum_i sum_{i≠j} x_i x_j = (sum x_i)^2 - x'x",
        "sum_j sum_{j≠i} x_i y_j = sum_{i≠j} x_i y_j",
        "sum_j sum_{i≠j} x_i y_j = sum_{i≠j} x_i y_j",
        "|a| - 2|c| + |a||t| = abs(a) - 2 abs(c) + abs(a) abs(t)",
        "sum (x)ₜ = sum x_i",
        "(A x)ₘ = [A x]_m",
    ],
)
def test_check_proves_statement_with_one_reading(statement):
    assert GENERAL_MODEL.check(statement).verdict == "proved"


@pytest.mark.parametrize("source", ["E[b | x_i]", "E[b | X_{-i}]", "V[eps | X_ij]"])
def test_parse_refuses_an_index_that_occurs_only_in_a_condition(source):
    with pytest.raises(NotationError, match="Condition on whole"):
        RANDOM_MODEL.parse(source)


@pytest.mark.parametrize(
    "statement",
    [
        *("Ey = E(Xβ + ε)", "Eε = 0", r"\bar y - E\bar y = \bar\varepsilon", "ŷ − Eŷ = Hε"),
        *(r"\mathbb{E} y = X\beta", r"E\hat\beta_j = \beta_j", "E‖y - Ey‖² = nσ²"),
    ],
)
def test_prove_reads_e_before_one_symbol_as_its_mean(statement):
    linear_model().prove(statement)


def test_parse_refuses_e_before_a_name_that_is_typed_as_a_power():
    with pytest.raises(NotationError, match="where this expectation ends"):
        linear_model().parse("Es²")


def test_given_with_an_unbracketed_mean_keeps_its_operand_random():
    model = Model("y = Xβ + u, Eu = 0")
    model.prove("Ey = Xβ")
    assert model.check("u = 0").verdict == "refuted"
