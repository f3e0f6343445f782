"""The choice and formatting of counterexamples."""

import pytest
import sympy

from hatmatrix.proof import Model, ProofFailed


@pytest.mark.parametrize(
    ("declared", "statement", "example"),
    [
        ("c: scalar", "c = 1", "With c = 2: the left side is 2 and the right side is 1."),
        (
            "c: scalar",
            "(c - 1) (c - 2) (c - 3) c = 0",
            "With c = -1: the left side is 24 and the right side is 0.",
        ),
        ("c: scalar", "1/(c - 1) = 5", "With c = 2: the left side is 1 and the right side is 5."),
        ("c: positive", "c = 2", "With c = 3: the left side is 3 and the right side is 2."),
        ("c: positive; c != 2", "c = 1", "With c = 3: the left side is 3 and the right side is 1."),
        (
            "c: positive",
            "log(c) = pi",
            "With c = 2: the left side is log(2) and the right side is pi.",
        ),
        ("c: scalar; c < 0", "c = 0", "With c = -1: the left side is -1 and the right side is 0."),
        ("c: scalar; c > 2", "c = 0", "With c = 10: the left side is 10 and the right side is 0."),
        (
            "d: positive; d^2 = 5",
            "d = 2",
            "With d = sqrt(5): the left side is sqrt(5) and the right side is 2.",
        ),
        ("a: n x 1", "n = 1", "With n = 2: the left side is 2 and the right side is 1."),
        (
            "a: n x 1",
            "(n - 1) (n - 2) (n - 3) = 0",
            "With n = 4: the left side is 6 and the right side is 0.",
        ),
        ("X: n x k; n > k + 2", "k = 1", "With k = 2: the left side is 2 and the right side is 1."),
        (
            "X: n x k; R: J x 1",
            "(n - k) (k - J) (J - n) = 0",
            "With n = 5, k = 4, J = 3: the left side is -2 and the right side is 0.",
        ),
        (
            "a, c: n x 1",
            "a c' = c a'",
            "With n = 2, a = [[1], [0]], c = [[1], [1]]: the left side is [[1, 1], [0, 0]] and "
            "the right side is [[1, 0], [1, 0]].",
        ),
        (
            "a: 3 x 1; a'a = 1",
            "a a' = 0",
            "With a = [[1], [0], [0]]: the left side is [[1, 0, 0], [0, 0, 0], [0, 0, 0]] and "
            "the right side is [[0, 0, 0], [0, 0, 0], [0, 0, 0]].",
        ),
        (
            "a, c: 3 x 1; a'c = 0; c'c > 1",
            "a = 0",
            "With a = [[1], [1], [1]]: the left side is [[1], [1], [1]] and the right side is "
            "[[0], [0], [0]].",
        ),
        (
            "X: 3 x 2; X'X invertible",
            "X'X = I",
            "With X = [[1, 0], [1, -1], [2, 2]]: the left side is [[6, 3], [3, 5]] and the "
            "right side is [[1, 0], [0, 1]].",
        ),
        (
            "P, Q: n x n",
            "P Q = Q P",
            "With n = 2, P = [[1, -1], [-1, 1]], Q = [[1, 0], [-1, 0]]: the left side is [[2, "
            "0], [-2, 0]] and the right side is [[1, -1], [-1, 1]].",
        ),
        (
            "P: n x n; P symmetric",
            "P P = tr(P) P",
            "With n = 2, P = [[1, 0], [0, 1]]: the left side is [[1, 0], [0, 1]] and the right "
            "side is [[2, 0], [0, 2]].",
        ),
        (
            "P: 2 x 2; P symmetric idempotent",
            "tr(P) = 1",
            "With P = [[1, 0], [0, 1]]: the left side is 2 and the right side is 1.",
        ),
        (
            "P: 3 x 3; P symmetric idempotent; tr(P) = 2",
            "P = I",
            "With P = [[0, 0, 0], [0, 1, 0], [0, 0, 1]]: the left side is [[0, 0, 0], [0, 1, "
            "0], [0, 0, 1]] and the right side is [[1, 0, 0], [0, 1, 0], [0, 0, 1]].",
        ),
        (
            "P: 2 x 2; P invertible",
            "P = P'",
            "With P = [[1, -1], [0, 1]]: the left side is [[1, -1], [0, 1]] and the right side "
            "is [[1, 0], [-1, 1]].",
        ),
        (
            "P: 2 x 2; P positive definite",
            "P = I",
            "With P = [[3, -2], [-2, 5]]: the left side is [[3, -2], [-2, 5]] and the right "
            "side is [[1, 0], [0, 1]].",
        ),
        (
            "P: 3 x 3; P positive definite",
            "P = 0",
            "With P = [[3, 1, 2], [1, 10, 5], [2, 5, 7]]: the left side is [[3, 1, 2], [1, 10, "
            "5], [2, 5, 7]] and the right side is [[0, 0, 0], [0, 0, 0], [0, 0, 0]].",
        ),
        (
            "Q: 3 x 3; Q'Q = I",
            "Q' = Q",
            "With Q = [[0, 0, 1], [1, 0, 0], [0, 1, 0]]: the left side is [[0, 1, 0], [0, 0, "
            "1], [1, 0, 0]] and the right side is [[0, 0, 1], [1, 0, 0], [0, 1, 0]].",
        ),
        (
            "P, Q: 2 x 2; P symmetric idempotent; Q symmetric idempotent",
            "P Q = Q P",
            "With P = [[1/5, 2/5], [2/5, 4/5]], Q = [[0, 0], [0, 1]]: the left side is [[0, "
            "2/5], [0, 4/5]] and the right side is [[0, 0], [2/5, 4/5]].",
        ),
        (
            "X: 3 x 2; j: 3 x 1 ones; X'X invertible; X (X'X)^-1 X'j = j",
            "X'j = 0",
            "With X = [[1, -1], [1, 1], [1, 0]], j = [[1], [1], [1]]: the left side is [[3], "
            "[0]] and the right side is [[0], [0]].",
        ),
        (
            "X: 2 x 3; X X' invertible; tr(X X') > 12",
            "tr(X X') = 0",
            "With X = [[1, 0, 2], [0, 2, 2]]: the left side is 13 and the right side is 0.",
        ),
        (
            "X: 4 x 2; X'X = I",
            "tr(X X') = 0",
            "With X = [[0, 0], [1, 0], [0, 1], [0, 0]]: the left side is 2 and the right side "
            "is 0.",
        ),
        (
            "a, c, d, f: scalar; a < 0; c < a + 1; d > 2; f != 1",
            "a + c + d + f = 0",
            "With a = -1, c = -1, d = 5, f = 2: the left side is 5 and the right side is 0.",
        ),
        (
            "a, c, d: scalar",
            "a c d = a^2",
            "With a = 2, c = 1, d = -1: the left side is -2 and the right side is 4.",
        ),
        (
            "a, c, d: positive; a < 2; c > 2",
            "a + c + d = 0",
            "With a = 1, c = 3, d = 2: the left side is 6 and the right side is 0.",
        ),
        (
            "a, c: positive",
            "a = c",
            "With a = 2, c = 3: the left side is 2 and the right side is 3.",
        ),
        (
            "c: scalar",
            "log(2) = 693147180559945309417232/10^24",
            "Here the left side is log(2) and the right side is "
            "43321698784996581838577/62500000000000000000000.",
        ),
        (
            "u: 2 x 1 random; tr(V[u]) > 9",
            "tr(V[u]) = 0",
            "With E[u] = [[0], [0]], V[u] = [[64, 0], [0, 27]]: the left side is 91 and the "
            "right side is 0.",
        ),
        (
            "u: 4 x 1 random",
            "u'u = E[u]'E[u]",
            "With u = [[0], [2], [-1], [-1]], E[u] = [[0], [0], [0], [0]], V[u] = [[4, 0, 0, "
            "0], [0, 3, 0, 0], [0, 0, 3, 0], [0, 0, 0, 3]]: the left side is 6 and the right "
            "side is 0.",
        ),
        (
            "u: random",
            "u = E[u]",
            "With u = 1, E[u] = 0, V[u] = 3: the left side is 1 and the right side is 0.",
        ),
        (
            "u, w: random",
            "Cov[u, w] = 0",
            "With E[u] = 0, E[w] = 0, V[u] = 2, Cov[u, w] = 1, V[w] = 3: the left side is 1 "
            "and the right side is 0.",
        ),
        (
            "u, w: random; V[u] = 1; Cov[u, w] = 1",
            "V[w] = 0",
            "With E[w] = 0, V[w] = 4: the left side is 4 and the right side is 0.",
        ),
        (
            "u: random; c: scalar; E[u] = c",
            "E[u u] = V[u]",
            "With c = 1, V[u] = 3: the left side is 4 and the right side is 3.",
        ),
        (
            "u, w: random",
            "E[u^3] = E[u]^3 + 3 E[u] V[u]",
            "With E[u] = 0, V[u] = 2: the left side is 2 and the right side is 0. The entries "
            "of u are their means plus L z, where L D L' is their covariance and the z_j are "
            "independent: d_j with probability 1/(1 + d_j), and −1 otherwise.",
        ),
        (
            "u, w: random; Cov[u, w] = 1",
            "E[u w w] = 0",
            "With E[u] = 0, E[w] = 0, V[u] = 2, V[w] = 4: the left side is 1/2 and the right "
            "side is 0. The entries of u, w are their means plus L z, where L D L' is their "
            "covariance and the z_j are independent: d_j with probability 1/(1 + d_j), and −1 "
            "otherwise.",
        ),
        (
            "u: random; u ~ N(0, 2)",
            "E[u^4] = 4",
            "Here the left side is 12 and the right side is 4.",
        ),
    ],
)
def test_counterexample_is_deterministic(declared, statement, example):
    """Lessons store these, so they must be the same on every machine."""
    assert Model(*declared.split("; ")).refute(statement).counterexample.text == example


def test_counterexample_exposes_its_values():
    actual = Model("c: scalar").refute("c + 1 = c").counterexample
    one, two = sympy.Matrix([1]), sympy.Matrix([2])
    assert (actual.values, actual.left, actual.right) == ({"c": one}, two, one)


@pytest.mark.parametrize(
    ("declared", "statement", "markdown"),
    [
        ("c: scalar", "1 = 2", ""),
        ("c: scalar", "pi c = 3", r"Take $c = 1$. Then $\pi c = \pi$."),
        ("c: scalar", "2 c = 0", "Take $c = 1$. Then $2 c = 2$."),
        (
            "d: positive; d^2 = 5",
            "1 = d/2",
            r"Take $d = \sqrt{5}$. Then $\frac{d}{2} = \frac{\sqrt{5}}{2}$.",
        ),
        (
            "lam: scalar; a: 2 x 1",
            "0 = lam a + a + a + a + a + a + a + a",
            r"Take $\lambda = 1$, $a = (1, 1)'$. Then $\text{right side} = (8, 8)'$.",
        ),
        (
            "u, w: random",
            "E[u] = V[w] + Cov[u, w]",
            r"Take $\operatorname{E}[u] = 0$, $\operatorname{E}[w] = 0$, $\operatorname{V}[u] "
            r"= 2$, $\operatorname{Cov}[u, w] = 0$, $\operatorname{V}[w] = 4$. Then "
            r"$\operatorname{E}[u] = 0$ but $\operatorname{V}[w] + \operatorname{Cov}[u, w] = "
            "4$.",
        ),
        (
            "P, Q, R, S: 2 x 2",
            "P + Q = R - S",
            "Take\n\n"
            r"$$P = \begin{pmatrix} 1 & 1 \\ 1 & 1 \end{pmatrix},\quad Q = \begin{pmatrix} 1 & "
            r"1 \\ 1 & 1 \end{pmatrix},\quad R = \begin{pmatrix} 1 & 1 \\ 1 & 1 "
            "\\end{pmatrix},\\quad S = \\begin{pmatrix} 1 & 1 \\\\ 1 & 1 \\end{pmatrix}$$\n\n"
            "Then\n\n"
            r"$$P + Q = \begin{pmatrix} 2 & 2 \\ 2 & 2 \end{pmatrix},\quad R - S = "
            r"\begin{pmatrix} 0 & 0 \\ 0 & 0 \end{pmatrix}$$",
        ),
    ],
)
def test_counterexample_markdown_layout(declared, statement, markdown):
    assert Model(*declared.split("; ")).refute(statement).counterexample.markdown == markdown


@pytest.mark.parametrize(
    ("names", "lines"),
    [
        ("P Q R S", [4]),
        ("P Q R S T", [4, 1]),
        ("Q1 Phi Xi Psi", [4]),
        ("Q12 Phi Xi Psi", [3, 1]),
        (" ".join("ABCDFGHJK"), [4, 4, 1]),
    ],
)
def test_counterexample_matrices_wrap_at_the_line_width(names, lines):
    model = Model(f"{', '.join(names.split())}: 2 x 2")
    markdown = model.refute(f"tr({names}) = 0").markdown.split("$$")[1::2]
    assert [line.count("=") for line in markdown] == lines


def test_counterexample_values_reproduce_both_sides(m):
    counterexample = m.refute("X'eps = 0").counterexample
    assert set(counterexample.values) == {"n", "k", "X", "eps"}
    assert (
        counterexample.values["X"].T * counterexample.values["eps"]
        == counterexample.left
        != counterexample.right
    )


def test_counterexample_states_the_distribution_of_higher_moments(m):
    result = m.refute("E[(eps'eps)^2] = n (n + 2) sigma^4")
    n, v = result.counterexample.values["n"][0], result.counterexample.values["sigma"][0] ** 2
    assert f"{v} with probability {1 / (1 + v)}, and −1 otherwise" in result.markdown
    fourth = (v**4 + v) / (1 + v)
    assert result.counterexample.left == sympy.Matrix([n * fourth + n * (n - 1) * v**2])


def test_counterexample_uses_the_smallest_instance(m):
    result = m.refute("tr(H) = n")
    assert result.text == (
        "tr(H) = n: refuted. With n = 2, k = 1, X = [[1], [1]]: "
        "the left side is 1 and the right side is 2."
    )
    assert result.markdown == (
        r"✗ $\operatorname{tr}(H) = n$ is false in general. Take $n = 2$, $k = 1$, $X = (1, 1)'$. "
        r"Then $\operatorname{tr}(H) = 1$ but $n = 2$."
    )
    assert m.refute("1 = 2").text.endswith(". Here the left side is 1 and the right side is 2.")


def test_counterexample_displays_wide_values_and_omits_a_literal_zero(m):
    half = r"\begin{pmatrix} 1/2 & 1/2 \\ 1/2 & 1/2 \end{pmatrix}"
    identity = r"\begin{pmatrix} 1 & 0 \\ 0 & 1 \end{pmatrix}"
    assert m.refute("H = I").markdown.endswith(f". Then\n\n$$H = {half},\\quad I = {identity}$$")
    assert m.refute("H = 0").markdown.endswith(f". Then\n\n$$H = {half}$$")
    result = m.refute("tr(H) + tr(H H) + tr(H H H) + tr(M) = n")
    assert result.markdown.endswith(r"Then $\text{left side} = 4$ but $n = 2$.")


def test_counterexample_reports_its_moments_and_distribution(m):
    assert m.refute("V[s2] = 2 sigma^4/(n - k)").markdown.endswith(
        r"$\beta = 1$, $\sigma = 2$. The entries of $\varepsilon$ are independent: 4 with "
        r"probability 1/5, and −1 otherwise. Then $\operatorname{V}[s^{2}] = 34$ but "
        r"$\frac{2 \sigma^{4}}{n - k} = 32$."
    )
    assert Model("u: n x 1 random").refute("E[u u'] = V[u]").counterexample.text == (
        "With n = 2, E[u] = [[0], [1]], V[u] = [[4, 0], [0, 2]]: "
        "the left side is [[4, 0], [0, 3]] and the right side is [[4, 0], [0, 2]]."
    )


@pytest.mark.parametrize(
    ("declaration", "statement"),
    [
        ("a, c: scalar", "(a - c)/(a - c) = 1"),
        ("c: scalar", "1/(c - c) = 1"),
        ("X: 4 x 3", "(X'X)^-1 X'X = I"),
        ("P: n x n", "P P^-1 = I"),
    ],
)
def test_refute_raises_if_the_sides_differ_only_where_undefined(declaration, statement):
    with pytest.raises(ProofFailed, match="No counterexample.* is not known to be"):
        Model(declaration).refute(statement)


@pytest.mark.parametrize("template", ["{} > 0", "{} != 0", "rank({}) = 1", "{} I_n invertible"])
def test_value_below_the_working_precision_is_not_a_counterexample(template):
    statement = template.format("log(1 + ((10^-10)^10)^8)")
    assert Model("A: n x n").check(statement).verdict != "refuted"


@pytest.mark.parametrize("body", ["rank(t)", "rank(t - 1)", "sqrt(-t^2)"])
def test_deferred_normal_argument_refutes_nothing_at_a_single_outcome(body):
    model = Model("u: random", "u ~ N(0, 1)", "t: scalar", f"f(t) := {body} + E[u]")
    assert model.check("f(u) = 1").verdict == "undecided"


@pytest.mark.parametrize(
    "zero",
    [
        "log(6) - log(2) - log(3)",
        "log(15) - log(5) - log(3)",
        "sqrt(3) + sqrt(5) - sqrt(8 + 2 sqrt(15))",
    ],
)
def test_norm_of_an_irrational_zero_is_real(zero):
    assert Model().check(f"abs({zero}) = 1").verdict == "refuted"
