"""LaTeX is read as the plain notation is."""

import pytest

from hatmatrix.proof import Model, NotationError
from hatmatrix.proof.syntax.statements import parse_statement
from tests.proof.helpers import get_notation_error
from tests.proof.syntax.helpers import BLOCK_MODEL, GENERAL_MODEL, MATRIX_MODEL


@pytest.mark.parametrize(
    ("latex", "plain"),
    [
        (r"$\hat\beta$", "b"),
        (r"\widehat{\boldsymbol{\beta}}_{\text{OLS}}", "b"),
        (r"(\mathbf{X}^\top\mathbf{X})^{-1}\mathbf{X}^{\mathsf{T}}\mathbf{y}", "(X'X)^-1 X'y"),
        (r"X^{\prime}X", "X'X"),
        (r"\mathbb{E}\left[\frac{e'e}{n-k}\right]", "E[e'e/(n - k)]"),
        (r"\operatorname{Var}\big(\hat{y}\big)", "V[X b]"),
        (r"\operatorname{tr} H + \tfrac12", "tr(H) + 1/2"),
        (r"E\{\varepsilon\epsilon^T\}", "E[eps eps']"),
        (r"\|e\|^2 + \lVert e\rVert_2^2", "norm(e)^2 + norm(e)^2"),
        (r"\left|W\right| + \det W", "det(W) + det(W)"),
        (r"W^{-\frac{1}{2}}", "sqrt(W)^-1"),
        (r"\sum\limits^n_{i=1}x_i^\top x_i", "sum_i x_i'x_i"),
        (r"\sum_ie_iy_i", "sum_i e_i y_i"),
        (r"\overline{y}\,\mathbf{1}_n", "mean(y) 1_n"),
        (r"\frac{\partial S(t)}{\partial t}", "diff(S(t), t)"),
        (r"\frac{\partial^2 S}{\partial t\,\partial t'}", "diff(diff(S(t), t), t)"),
        (r"\frac{\partial}{\partial t} (X t)'(X t)", "diff((X t)'(X t), t)"),
        (r"\lim_{n\to\infty} X'X/n", "plim(X'X/n)"),
        ("𝐗ᵀ𝐗", "X'X"),
    ],
)
def test_parse_reads_latex_as_the_plain_notation(latex, plain):
    assert MATRIX_MODEL.parse(latex) == MATRIX_MODEL.parse(plain)


def test_parse_reads_a_matrix_environment_as_blocks():
    latex = r"\begin{pmatrix} X_1'X_1 & X_1' X_2 \\ X_2'X_1 & X_2'X_2 \\ \end{pmatrix}"
    assert BLOCK_MODEL.parse(latex) == BLOCK_MODEL.parse("[[X1'X1, X1'X2], [X2'X1, X2'X2]]")


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        (r"\hat\beta + ‸\otimes", r"\otimes is not part of the notation."),
        (r"\frac{e'e}{n} + \mathbf{X} ‸X", "X is n×k, so X X has no meaning: did you mean X'X?"),
        (r"n + ‸\overline{y^2}", "bar(y^2) is not declared."),
    ],
)
def test_parse_error_points_into_the_latex_source(marked, message):
    assert get_notation_error(MATRIX_MODEL.parse, marked).startswith(message)


@pytest.mark.parametrize(
    "statement",
    [
        r"\sqrt{C_{jj}} = sqrt(C_jj)",
        r"\sqrt\sigma = sqrt(sigma)",
        r"n \sqrt n = n sqrt(n)",
        "E{b} = E[b]",
        r"\operatorname{Var}{b} = V[b]",
    ],
)
def test_statement_keeps_the_braces_around_a_single_name_argument(statement):
    (claim,) = parse_statement(MATRIX_MODEL.scope, statement).claims
    assert claim.left == claim.right


@pytest.mark.parametrize(
    "statement",
    [
        r"\begin{vmatrix} a & c \\ c & t \end{vmatrix} a = (a t - c^2) a",
        r"\begin{vsmallmatrix} a & c \\ c & t \end{vsmallmatrix} p = (a t - c^2) p",
        r"\begin{bmatrix} a \\[4pt] c \end{bmatrix} = [a; c]",
        r"\begin{aligned}[t] a + c &= c + a \end{aligned}",
        r"\lvert A\rvert = det(A)",
        r"{\bf 1}'x = sum x_i",
        r"{\bf AB}^{\rm T} = A B'",
        r"E{\bf u} = E[u]",
        r"\underline{1} a = a 1_n",
        r"\underline{a + c}^2 = (a + c)^2",
        r"a^2{}3 = 3 a^2",
        "𝔼[u] = E[𝐮]",
        r"\left|A\left|B\right|A\right| = det(A det(B) A)",
        r"\left\|2\left\|x\right\|y\right\| = norm(2 norm(x) y)",
        r"\left[2\left| a \right| - c\right] = 2 abs(a) - c",
        r"\left|\left|x\right|\right|^2 = \lvert\lvert x\rvert\rvert^2 = x'x",
        r"E\left|u_1\right|^2 = E[u_1^2]",
        r"[A \quad B] = [A, B]",
        r"\begin{bmatrix} a \qquad c \end{bmatrix} = [a, c]",
        r"\left(x' \quad \bar y\right) = [x', y_bar]",
        r"\left[a \right. \\ & \quad \left. + c\right] = a + c",
        r"\sqrt 25 = 5",
        r"[n \quad \sum x_i] = [n, sum x_i]",
        r"(a \quad -c) = [a, -c]",
        r"[|a| \quad \|x\|] = [abs(a), norm(x)]",
        r"\left(a \right. \\ & \quad \left. -c\right) = a - c",
        r"a \bf{1} = a \bf 1 = a 1_n",
        r"\operatorname{Cov}\{u, u\} = V[u]",
        r"\operatorname{diag}\{x_1, \dots, x_n\} = diag(x)",
        r"2\{a + [a, c] [a; c]\} = 2 (a + a^2 + c^2)",
    ],
)
def test_check_reads_latex_as_it_is_rendered(statement):
    assert GENERAL_MODEL.check(statement).verdict == "proved"


def test_parse_groups_the_content_of_a_box():
    assert GENERAL_MODEL.parse(r"2\boxed{a + c}") == GENERAL_MODEL.parse("2 (a + c)")


@pytest.mark.parametrize(
    "source",
    [
        *("𝒞", "𝓘 b", "𝕏", "𝔐", r"\exp(c)"),
        *(r"\overset{2}{c}", r"\stackrel{n}{c}", r"\overset{T}{X}"),
        r"\begin{Vsmallmatrix} c \\ c \end{Vsmallmatrix}",
        r"\begin{alignat}{2} c \end{alignat}",
        *(r"\widehat{\beta_j^2}", r"\hat{e_i^{2}}", r"\widehat{\varepsilon_i^3}"),
        *(r"\widehat{\beta^{2}}", r"\overline{X^{2}}", "hat(y^{2})"),
        *("[c & c]", r"[c, c \\ c, c]", r"(c \\ c)"),
        *(r"\left\{ c \\ c \right\}", r"{c \\ c}", "{c & c}", r"[c \\ \sum y_i]"),
    ],
)
def test_parse_refuses_markup_that_changes_the_meaning(source):
    with pytest.raises(NotationError, match=r"not part of the notation|is not declared"):
        MATRIX_MODEL.parse(source)


@pytest.mark.parametrize(
    "source",
    [
        *(r"\overline{R^2}", r"\overline{R^3}", r"\widehat{s^3}"),
        *(r"\mathcal{R}(A')", r"\mathcal{N}\left(A\right)", "𝓡(A)"),
    ],
)
def test_parse_does_not_drop_the_markup_of_a_declared_letter(source):
    model = Model("R: n x 1", "A, s_hat, N: scalar")
    with pytest.raises(NotationError, match=r"not part of the notation|is not declared"):
        model.parse(source)


def test_parse_reads_a_bar_over_r_squared_as_the_adjusted_r_squared():
    assert MATRIX_MODEL.parse(r"\overline{R^2}") == MATRIX_MODEL.parse("R2_adj")


@pytest.mark.parametrize("source", [r"\{a, c\}", r"\left\{a; c\right\}", r"\lbrace a, c\rbrace'"])
def test_parse_refuses_a_set(source):
    with pytest.raises(NotationError, match="may be a set"):
        GENERAL_MODEL.parse(source)


@pytest.mark.parametrize("name", ["A_{ii}", "x_i", "x_1"])
def test_parse_includes_the_subscript_in_an_unbraced_radicand(name):
    assert GENERAL_MODEL.parse(rf"\sqrt {name}") == GENERAL_MODEL.parse(f"sqrt({name})")
