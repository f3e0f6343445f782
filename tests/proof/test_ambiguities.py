"""Input with a second textbook meaning is refused, and its unambiguous form is still proved."""

import pytest

from hatmatrix.proof import (
    Model,
    NotationError,
    anova_model,
    likelihood_model,
    linear_model,
    simple_model,
)

SYMBOLS = ("X: n x k", "A: n x n", "x: n x 1", "z: T x 1", "c, d, t: positive")
AMBIGUOUS_CLAIMS = {
    "not part|not declared|Expected": ["c-½ > 0", "c -½ t > 0", "4½ = 2"],
    "/2 is ambiguous": ["c^1/2 = c/2", "(x'x)^1/2 = x'x/2", "n**1/2 = n/2", "c^-1/2 = 1/(2 c)"],
    "continue the number": [r"2\frac{1}{2} = 1", r"3 \tfrac{1}{3} c = c", "1.5.2 = 0.3"],
    "entries of its operand": ["sum(x) = n x", r"\sum x = n x", "sum(A x) = n A x"],
    "limit ends": [
        r"\lim_{n\to\infty} (1 + 1/n)^n = 1",
        "lim 1 + 1/n > 1",
        "lim (1/n) (n + lim(1/n)) = 0",
    ],
    "derivative ends": [
        r"\frac{\partial}{\partial t}[t + 1][t + 2] = t + 2",
        "∂/∂t [t][t] = t",
        "∂/∂x [x'x][x'x] = 2 x x'x",
    ],
    "depends on the index": [
        "(I - [I_n]_i [I_n]_i') A is diagonal",
        "[I_n]_i [I_n]_i' has positive diagonal entries",
        "A - A [I_n]_j [I_n]_j' is diagonal",
    ],
    "equation number": [r"n + n = n \qquad (2)", "c + c + c = c   (3)", "$3 c = 2 c$ (1.5)."],
    "both a declared symbol": [
        "sum_{k=1}^n k = n k",
        "sum_{k=1}^n c^k = n c^k",
        "sum_t t x_t = t sum_i x_i",
    ],
    "T is a size": ["c^T = c", r"(1 + c)^{T} = 1 + c", "c^{-T} = 1/c"],
    "d is a symbol": [r"\frac{d}{dt} t^2 = t", r"\frac{d t^2}{d t} = t", r"\frac{d^2}{d t^2} = 0"],
}


@pytest.mark.parametrize(
    ("statement", "message"),
    [(claim, message) for message, claims in AMBIGUOUS_CLAIMS.items() for claim in claims],
)
def test_ambiguous_notation_is_refused(statement, message):
    with pytest.raises(NotationError, match=message):
        Model(*SYMBOLS).check(statement)


@pytest.mark.parametrize(
    "statement",
    [
        "c^½ = sqrt(c)",
        "sum_i A = n A",
        "(lim 1/n) + 1/n > 0",
        "lim 1/n + c = c",
        "c^(1 T) > 0",
        "(x^T x)^T = x'x",
        "sum_t x_t = n x_bar",
    ],
)
def test_unambiguous_notation_is_proved(statement):
    assert Model(*SYMBOLS).check(statement).verdict == "proved"


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("E(eps_i)^2 = 0", "expectation ends"),
        ("E(eps)'M eps = 0", "expectation ends"),
        ("E[eps][eps]' = 0", "expectation ends"),
        ("E(b - beta)_1^2 = 0", "expectation ends"),
        ("Var (1/n) X'eps = 0", "variance ends"),
        ("V(sigma) eps = 0", "variance ends"),
        ("Var(2) b = 0", "variance ends"),
        (r"\sigma^2\{b_1\} = \sigma^2 C_11", "variance or a product"),
        ("s^2(b_1) = s^2 C_11", "variance or a product"),
        ("s(b_1) = s sqrt(C_11)", "variance or a product"),
    ],
)
def test_ambiguous_moment_is_refused(statement, message):
    with pytest.raises(NotationError, match=message):
        linear_model().check(statement)


@pytest.mark.parametrize(
    ("make_model", "given", "assumption"),
    [
        (simple_model, "Var(eps_i) = sigma^2 x_i^2", "A2"),
        (linear_model, "Var(y) = sigma^2 Omega", "A2"),
        (linear_model, "sigma^2 Omega = Var(eps)", "A2"),
        (linear_model, "Corr(eps_i, eps_j) = rho for i != j", "A2"),
        (linear_model, "E[(y - X beta)(y - X beta)'] = sigma^2 Omega", "A2"),
        (anova_model, "Var(eps_ij) = sigma_i^2", "A2"),
        (anova_model, "Var(y_ij) = sigma_i^2", "A2"),
        (linear_model, "E[y - X beta] = d", "A1"),
        (likelihood_model, "Var(y) = sigma^2 Omega", "A5"),
        (linear_model, "E[y] = X beta + Z gamma", "A1"),
        (linear_model, "X beta + Z gamma = E[y]", "A1"),
        (simple_model, "E[y_i] = beta_0 + beta_1 x_i + x_i^2", "A1"),
    ],
)
def test_moment_that_conflicts_with_an_assumption_is_refused(make_model, given, assumption):
    with pytest.raises(NotationError, match=rf'without\("{assumption}"\)'):
        make_model().given(given)


@pytest.mark.parametrize("given", ["E[y] = X beta", "Var(y) = sigma^2 I", "E[y_i] = x_i'beta"])
def test_restated_moment_keeps_the_assumptions(given):
    assert linear_model().given(given).check("V[b] = sigma^2 C").verdict == "proved"


@pytest.mark.parametrize(
    ("given", "statement"),
    [
        ("s^2 = SSE/n", "s = sqrt(SSE/(n - k))"),
        ("let SST = y'y", "R^2 = 1 - SSE/(y'A y)"),
        ("let b = 2 C X'y", "b_(i) = (X_(i)'X_(i))^-1 X_(i)'y_(i)"),
    ],
)
def test_conventional_name_does_not_outlive_a_redefinition(given, statement):
    with pytest.raises(NotationError, match=r"with the earlier|not declared"):
        linear_model(intercept=True).given(given).check(statement)


@pytest.mark.parametrize(
    "givens",
    [("X = [X1 X2]", "X1 fixed"), ("Q := X'X", "Q fixed"), ("x := X 1_k", "x fixed")],
)
def test_condition_on_a_partly_fixed_symbol_is_refused(givens):
    with pytest.raises(NotationError, match="Only a block or a function of X"):
        Model("X: n x k", "u: n x 1 random", *givens, "E[u | X] = 0")


@pytest.mark.parametrize("given", ["E[u | X] = 0", "X not fixed", "X is random"])
def test_function_of_a_symbol_becomes_random_with_it(given):
    model = Model("X: n x k", "A: k x n", "u: n x 1 random", "A is a function of X")
    assert model.check("E[A] = A").verdict == "proved"
    assert model.given(given).check("E[A] = A").verdict != "proved"


@pytest.mark.parametrize("hypothesis", ["E[u_i u_j] = 0", "A_ij = 0", "A_ij > 0"])
def test_restriction_on_the_line_after_a_hypothesis_is_refused(hypothesis):
    with pytest.raises(NotationError, match="may or may not restrict"):
        Model("A: n x n", "u: n x 1 random", hypothesis, "i != j")


@pytest.mark.parametrize(
    "source", ["the trace of H = H", "n = n . k", "n = n\n -> 0", "1 = 1,5", "twice n = n"]
)
def test_derive_refuses_text_that_it_would_skip(source):
    with pytest.raises(NotationError, match="Could not read"):
        linear_model().derive(source)


def test_derive_accepts_a_connective():
    assert linear_model().derive("Hence we have n + n = 2 n.").verdict == "proved"


def test_cited_theorem_reports_its_index_restriction():
    model = Model("u: n x 1 random", "u ~ N(0, I)", "i != j")
    results = [
        model.check("u_i - u_j ~ N(0, 2)"),
        model.independent("u_i", "u_i - u_i + u_j"),
        model.nonnegative("-[I_n]_ij = 0"),
    ]
    assert all(result.statement.endswith("for i != j") for result in results)


@pytest.mark.parametrize(
    "statement", ["lim(1/n) - 0 = 0", "lim(1/n) + 0 = 0", "plim(I_k/n) + I = I"]
)
def test_unsized_term_may_follow_a_limit(statement):
    assert Model("X: n x k").check(statement).verdict == "proved"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        *((x, "is ambiguous") for x in ["Var(z - c)^2", "V[z - c]^2", "mean(u - V u)^2"]),
        *((x, "variance or a product") for x in ["V{u}", r"V\{u\}", r"\sigma^2\{V u\}"]),
        *((x, "d is a symbol") for x in ["d(t^2)/(dt)", "d/dt (t^2)", "(d c)/(d t)"]),
        *((x, "single or double") for x in ["sum_{l != s} u_l u_s", "sum_{s != l} u_l u_s"]),
        *((x, "may be a derivative") for x in ["(t^2)'", "log(sigma)'", "(c t)''"]),
        *((x, "both signs") for x in ["c +- t", "c -+ t"]),
        ("u_t-1", "may be lagged"),
        (r"\vec(V)", "not part of the notation"),
    ],
)
def test_expression_with_a_second_textbook_reading_is_refused(source, message):
    model = Model("V: n x n", "u: n x 1 random", "z: random", "c, d, t: scalar", "sigma: positive")
    with pytest.raises(NotationError, match=message):
        model.parse(source)


def test_power_of_a_declared_v_multiplies_a_random_bracket():
    model = Model("V: n x n", "u: n x 1 random")
    assert model.parse("V^-1(u + u)") == model.parse("V^-1 * (u + u)")
