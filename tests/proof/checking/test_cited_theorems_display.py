"""The text, Markdown and ledger record of each cited theorem."""

import pytest

from hatmatrix.proof import linear_model
from tests.proof.helpers import assert_displayed_as

NONCENTRALITY = r"\frac{\beta' X' X \beta}{\sigma^{2}}"
ERROR_DISTRIBUTION = r"$\frac{\mathrm{SSE}}{\sigma^{2}} \sim \chi^{2}(n - k)$"
FIT_DISTRIBUTION = rf"$\frac{{y' H y}}{{\sigma^{{2}}}} \sim \chi^{{2}}(k; {NONCENTRALITY})$"


@pytest.fixture
def normal():
    return linear_model(normal=True).given("c: k x 1", "c'C c > 0")


def prove_error_distribution(m):
    return m.chi_squared("SSE/sigma^2", df="n - k", matrix="M")


def prove_fit_distribution(m):
    return m.chi_squared("y'H y/sigma^2", "k", "H", "y", noncentrality="beta'X'X beta/sigma^2")


def test_normal_displays_its_moments(normal):
    assert_displayed_as(
        normal.normal("b", mean="beta", variance="sigma^2 C"),
        "theorem",
        "b ~ N(beta, sigma^2 C): premises proved, using A3, A4 and A5.",
        r"$b \sim N(\beta, \sigma^{2} C)$",
        ", since a linear function of a normal vector is normal (Theorem A.21). Checked: "
        r"$\operatorname{E}[b] = \beta$, $\operatorname{V}[b] = \sigma^{2} C$, "
        "using A3, A4 and A5.",
    )


@pytest.mark.parametrize(
    ("name", "expected_tex", "phrase", "assumptions"),
    [
        ("e", "e", "", "A3, A4 and A5"),
        ("s2", "s^{2}", " functions of vectors that are", "A3, A4, A5 and $n > k$"),
    ],
)
def test_independent_displays_the_normal_vectors(normal, name, expected_tex, phrase, assumptions):
    assert_displayed_as(
        normal.independent("b", name),
        "theorem",
        f"b and {name} are independent: premises proved, using {assumptions.replace('$', '')}.",
        f"$b$ and ${expected_tex}$ are independent",
        f", since they are{phrase} jointly normal and uncorrelated (Theorem A.22). Checked: "
        rf"$\operatorname{{Cov}}[b, e] = 0$, using {assumptions}.",
    )


def test_chi_squared_displays_the_projection_and_noncentrality(normal):
    assert_displayed_as(
        prove_error_distribution(normal),
        "theorem",
        "SSE/sigma^2 ~ chi2(n - k): premises proved, using A3, A4, A5 and n > k.",
        ERROR_DISTRIBUTION,
        ", since it is the squared length of a projected standard normal vector (Theorem A.24). "
        r"Checked: $\frac{\mathrm{SSE}}{\sigma^{2}} = \frac{\varepsilon' M \varepsilon}"
        r"{\sigma^{2}}$, $M' = M$, $M M = M$, $\operatorname{tr}(M) = n - k$, "
        "using A3, A4, A5 and $n > k$.",
    )
    assert_displayed_as(
        prove_fit_distribution(normal),
        "theorem",
        "y'H y/sigma^2 ~ chi2(k; beta'X'X beta/sigma^2): premises proved, using A3, A4 and A5.",
        FIT_DISTRIBUTION,
        ", since it is the squared length of a projected normal vector with unit variances "
        r"(Theorem A.24). Checked: $H' = H$, $H H = H$, $\operatorname{tr}(H) = k$, "
        r"$\frac{\operatorname{E}[y]' H \operatorname{E}[y]}{\sigma^{2}} = "
        f"{NONCENTRALITY}$, using A3, A4 and A5.",
    )


def test_ratios_display_their_chi_squared_distributions(normal):
    assert_displayed_as(
        normal.t_ratio("c'b - c'beta", "s2 c'C c", prove_error_distribution(normal)),
        "theorem",
        "(c'b - c'beta)/sqrt(s2 c'C c) ~ t(n - k): premises proved, "
        "using A3, A4, A5, n > k and c'C c > 0.",
        r"$\dfrac{c' b - c' \beta}{\sqrt{s^{2} c' C c}} \sim t(n - k)$",
        r", since it is a standard normal over the root of an independent $\chi^{2}$ per degree "
        r"of freedom (Theorem A.25). Checked: $\operatorname{E}[c' b - c' \beta] = 0$, "
        rf"{ERROR_DISTRIBUTION}, $\operatorname{{Cov}}[c' b - c' \beta, M \varepsilon] = 0$, "
        "using A3, A4, A5, $n > k$ and $c' C c > 0$.",
    )
    assert_displayed_as(
        normal.f_ratio(
            "y'H y/(k s2)", prove_fit_distribution(normal), prove_error_distribution(normal)
        ),
        "theorem",
        "y'H y/(k s2) ~ F(k, n - k; beta'X'X beta/sigma^2): premises proved, "
        "using A3, A4, A5 and n > k.",
        rf"$\frac{{y' H y}}{{k s^{{2}}}} \sim F(k, n - k; {NONCENTRALITY})$",
        r", since it is a ratio of independent $\chi^{2}$ variables, each over its degrees of "
        rf"freedom (Theorem A.26). Checked: {FIT_DISTRIBUTION}, {ERROR_DISTRIBUTION}, "
        r"$\operatorname{Cov}[H y, M \varepsilon] = 0$, using A3, A4, A5 and $n > k$.",
    )


def test_nonnegative_displays_scalar_and_matrix_conclusions(normal):
    assert_displayed_as(
        normal.nonnegative("c'C c = (X C c)'(X C c)"),
        "theorem",
        "c'C c = (X C c)'(X C c) >= 0: premises proved, using A3.",
        r"$c' C c = (X C c)' (X C c) \geq 0$",
        ", since it is a sum of squares (Theorem A.6). Proved, using A3.",
    )
    assert_displayed_as(
        normal.nonnegative("M = M'M"),
        "theorem",
        "M = M'M is positive semidefinite: premises proved, using A3.",
        "$M = M' M$ is positive semidefinite",
        ", since each of its quadratic forms is a sum of squares (Theorem A.6). Proved, using A3.",
    )
