"""Formatting of terms as text and TeX."""

import pytest

from hatmatrix.proof import (
    Model,
    tex,
    text,
)
from tests.proof.helpers import EXTENDED_MODEL


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("y - X beta", r"y - X \beta"),
        ("(n - k) sigma^4", r"(n - k) \sigma^{4}"),
        ("H H", "H H"),
        ("(X C X')'", "(X C X')'"),
        ("C^-1'", "(C^{-1})'"),
        ("s2^2", "(s^{2})^{2}"),
        ("y_hat'e", r"\hat{y}' e"),
        ("SSE/(n - k)", r"\frac{\mathrm{SSE}}{n - k}"),
        ("diff(diff(S(t), t), t)", r"\frac{\partial^{2} S(t)}{\partial t\,\partial t'}"),
    ],
)
def test_tex_preserves_the_written_form(source, expected):
    assert tex(EXTENDED_MODEL.parse(source)) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("x12", "x_{12}"),
        ("SSE0", r"\mathrm{SSE}_{0}"),
        ("b_ols_2", r"b_{\mathrm{ols},2}"),
        ("x0_i", "x_{0,i}"),
        ("b_12", "b_{12}"),
        ("b_lam", r"b_{\lambda}"),
        ("y_bar", r"\bar{y}"),
        ("R2_adj", r"R_{\mathrm{adj}}^{2}"),
        ("sigma2_tilde", r"\tilde{\sigma}^{2}"),
        ("s2_star", r"s^{2 \ast}"),
        ("X1", "X_{1}"),
        ("Psi", r"\Psi"),
    ],
)
def test_tex_formats_names_in_textbook_style(name, expected):
    assert tex(Model(f"{name}: scalar").parse(name)) == expected


@pytest.mark.parametrize(
    ("source", "expected_tex"),
    [
        ("n - -k", "n - (-k)"),
        ("n * 2", r"n \cdot 2"),
        ("SSE n", r"\mathrm{SSE}\,n"),
        ("n SSE", r"n\,\mathrm{SSE}"),
        ("s2^2", "(s^{2})^{2}"),
        ("C'^-1", "(C')^{-1}"),
        ("(1/n) I_n", r"\left(\frac{1}{n}\right) I_{n}"),
        ("n/k/2", r"\frac{n/k}{2}"),
        ("E[SSE/n]", r"\operatorname{E}\left[\frac{\mathrm{SSE}}{n}\right]"),
        ("diff(f(t_star), t_star)", r"\frac{\partial f(t^{\ast})}{\partial t^{\ast}}"),
        ("diff(X beta, beta)", r"\frac{\partial}{\partial \beta'}[X \beta]"),
        (
            "diff(diff(f(beta), beta), beta)",
            r"\frac{\partial^{2} f(\beta)}{\partial \beta\,\partial \beta'}",
        ),
    ],
)
def test_text_round_trips_and_tex_uses_textbook_style(m, source, expected_tex):
    term = m.given("t_star: k x 1", "f(t_star) := t_star't_star").parse(source)
    assert (text(term), tex(term)) == (source, expected_tex)


@pytest.mark.parametrize("printer", [text, tex])
@pytest.mark.parametrize("source", ["transpose(1)", "{11}'", "abs(abs(n))"])
def test_printer_brackets_an_operand_that_would_change_its_operator(m, printer, source):
    term = m.parse(source)
    assert m.parse(printer(term)) == term
