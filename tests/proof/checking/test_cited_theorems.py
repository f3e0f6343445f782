"""A cited theorem raises when any of its premises fails."""

import pytest

from hatmatrix.proof import (
    Model,
    ProofFailed,
    linear_model,
    tex,
)
from hatmatrix.proof.checking.cited_theorems import CitedTheorem

M = linear_model(normal=True).given("c: k x 1", "c'C c > 0", "a: n x 1", "d: k x 1")
Z = Model("z, w: n x 1 random", "u: random", "z ~ N(0, I)", "u ~ N(0, 1)", "c: scalar")
ERROR = M.chi_squared("SSE/sigma^2", "n - k", "M")
FIT = M.chi_squared("eps'H eps/sigma^2", "k", "H")
NONCENTRAL = M.chi_squared("y'H y/sigma^2", "k", "H", "y", "beta'X'X beta/sigma^2")
NOT_NORMAL_MESSAGE = (
    "eps is not assumed normal: give `eps ~ N(…, …)`, or use linear_model(normal=True)."
)


@pytest.mark.parametrize(
    ("check", "arguments", "premise"),
    [
        (M.normal, ("b", "0", "sigma^2 C"), "E[b] = 0"),
        (M.normal, ("b", "beta", "s2 C"), "V[b] = s2 C"),
        (M.chi_squared, ("SSE", "n - k", "M"), "SSE = eps'M eps/sigma^2"),
        (M.chi_squared, ("SSE/sigma^2", "n - 1", "M"), "tr(M) = n - 1"),
        (M.chi_squared, ("2 SSE/sigma^2", "2 (n - k)", "2 M"), "2 M (2 M) = 2 M"),
        (M.chi_squared, ("a'eps d'X'eps/sigma^2", "1", "a d'X'"), "(a d'X')' = a d'X'"),
        (M.chi_squared, ("y'H y/sigma^2", "k", "H", "y"), "E[y]'H E[y]/sigma^2 = 0"),
        (M.chi_squared, ("SSE/sigma^2", "n", "I_n", "e"), "V[e] = I"),
        (M.independent, ("y", "s2"), "Cov[y, e] = 0"),
        (M.independent, ("b'b + e'e", "b"), "Cov[b, b] = 0"),
        (M.t_ratio, ("c'b", "s2 c'C c", ERROR), "E[c'b] = 0"),
        (
            M.t_ratio,
            ("c'(b - beta)", "(SSE/n) c'C c", ERROR),
            "(SSE/n) c'C c = V[c'(b - beta)] (SSE/sigma^2/(n - k))",
        ),
        (M.t_ratio, ("c'(b - beta)", "(eps'H eps/k) c'C c", FIT), "Cov[c'(b - beta), H eps] = 0"),
        (
            M.f_ratio,
            ("eps'H eps/SSE", FIT, ERROR),
            "eps'H eps/SSE = eps'H eps/sigma^2/k/(SSE/sigma^2/(n - k))",
        ),
        (M.f_ratio, ("1", ERROR, ERROR), "Cov[M eps, M eps] = 0"),
        (M.nonnegative, ("a'M a = a'a",), "a'M a = a'a"),
        (M.nonnegative, ("a'a = a'M a = a'a",), "a'M a = a'a"),
    ],
)
def test_false_premise_is_reported_with_a_counterexample(check, arguments, premise):
    with pytest.raises(ProofFailed) as failure:
        check(*arguments)
    prefix, _, counterexample = str(failure.value).partition(" is false. With n = ")
    assert (prefix.removeprefix("The premise "), bool(counterexample)) == (premise, True)
    assert prefix.startswith("The premise ")


@pytest.mark.parametrize(
    ("check", "arguments", "message"),
    [
        (linear_model().normal, ("b", "beta", "sigma^2 C"), NOT_NORMAL_MESSAGE),
        (linear_model().chi_squared, ("SSE/sigma^2", "n - k", "M"), NOT_NORMAL_MESSAGE),
        (linear_model().independent, ("b", "s2"), NOT_NORMAL_MESSAGE),
        (
            Z.independent,
            ("z", "w"),
            "w is not assumed normal: give `w ~ N(…, …)`, or use linear_model(normal=True).",
        ),
        (
            Z.independent,
            ("w", "z"),
            "w is not assumed normal: give `w ~ N(…, …)`, or use linear_model(normal=True).",
        ),
        *[
            (Z.normal, (u, "0", "1"), f"{u} is not a linear function of the random symbols.")
            for u in ("z'z", "u^2", "u + u u", "c", "E[u]", "u u/2")
        ],
        (
            Z.normal,
            ("1/u", "0", "1"),
            "(1)/(u) is not a polynomial: its expectation may not exist.",
        ),
        (
            Z.normal,
            ("u/c", "0", "1"),
            "c is not known to be nonzero. If it is, give `c > 0` or `c != 0`.",
        ),
        (
            Z.normal,
            ("u", "diff(E[u], c)", "1"),
            "The premise E[u] = diff(E[u], c) is undecided. An expectation is not "
            "differentiated: work it out first.",
        ),
        (Z.normal, ("u", "u - u", "1"), "u - u is random, and the theorem needs it fixed."),
        (
            Z.normal,
            ("u", "1", "1"),
            "The premise E[u] = 1 is false. Here the left side is 0 and the right side is 1.",
        ),
        (M.chi_squared, ("0", "0", "H M"), "The degrees of freedom, 0, may be zero."),
        (
            M.chi_squared,
            ("SSE/sigma^2", "1", "e e'"),
            "e e' is random, and the theorem needs it fixed.",
        ),
        (M.independent, ("b", "beta"), "Both statistics must be random."),
        (M.independent, ("beta", "b"), "Both statistics must be random."),
        (
            Z.independent,
            ("diff(c z'z, c)", "u"),
            "Write diff(c z'z, c) out: a derivative can depend on more than its parts.",
        ),
        (
            M.t_ratio,
            ("d'(b - beta)", "s2 d'C d", ERROR),
            "s2 d'C d is not known to be positive: give that each of its fixed factors is.",
        ),
        (M.t_ratio, ("a'e", "s2", NONCENTRAL), "The denominator's χ² must be central."),
        (M.t_ratio, ("s2", "s2", ERROR), "s2 is not a linear function of the random symbols."),
        (M.f_ratio, ("k s2/(y'H y)", ERROR, NONCENTRAL), "The denominator's χ² must be central."),
        (
            Z.nonnegative,
            ("(1/c)^2",),
            "c is not known to be nonzero. If it is, give `c > 0` or `c != 0`.",
        ),
        (
            Z.nonnegative,
            ("c = c",),
            "c is not written as a sum of squares, such as sigma^2 (M a)'(M a).",
        ),
    ],
)
def test_failed_premise_raises(check, arguments, message):
    with pytest.raises(ProofFailed) as failure:
        check(*arguments)
    assert str(failure.value) == message
    assert failure.value.markdown == str(failure.value)


WRONG_MODEL_MESSAGE = "Expected the result of chi_squared in this model, not {!r}."


@pytest.mark.parametrize(
    ("check", "arguments", "message"),
    [
        (linear_model().independent, (FIT, ERROR), WRONG_MODEL_MESSAGE.format(FIT.statement)),
        (
            M.without("c'C c > 0").independent,
            (FIT, ERROR),
            WRONG_MODEL_MESSAGE.format(FIT.statement),
        ),
        (
            M.instead("s2 := SSE/n").independent,
            (FIT, ERROR),
            WRONG_MODEL_MESSAGE.format(FIT.statement),
        ),
        (M.f_ratio, ("1", "SSE", ERROR), "top must be of type ChiSquared, not 'SSE'."),
        (
            M.t_ratio,
            ("b - beta", "s2", ERROR),
            "The numerator of a t ratio is a scalar, and b - beta is not.",
        ),
        (
            Z.normal,
            ("u", "0 = 1", "1"),
            "Expected an expression, not an equation.\n    0 = 1\n      ^",
        ),
        (Z.normal, ("z", "c", "I"), "E[z] is n×1 and c is 1×1, so they cannot be equal."),
    ],
)
def test_theorem_rejects_invalid_arguments(check, arguments, message):
    with pytest.raises(ValueError, match=".") as failure:
        check(*arguments)
    assert str(failure.value) == message


def test_chi_squared_needs_no_sigma_and_brackets_the_matrix():
    standard = Z.given("P: n x n", "P symmetric idempotent", "tr(I - P) > 0", "Cov[z, u] = 0")
    distribution = standard.chi_squared("z'z - z'P z", "tr(I - P)", "I - P", "z")
    assert distribution.markdown == (
        r"✓ $z' z - z' P z \sim \chi^{2}(\operatorname{tr}(I - P))$, since it is the "
        "squared length of a projected standard normal vector (Theorem A.24). Checked: $z' "
        "z - z' P z = z' (I - P) z$, $(I - P)' = I - P$, $(I - P) (I - P) = I - P$, using "
        r"$z \sim N(0, I)$, $P$ symmetric idempotent and $\operatorname{tr}(I - P) > 0$."
    )
    scaled = standard.given("sigma: positive")  # declared, but no part of the variance of z
    assert (
        scaled.chi_squared("z'z", "n", "I_n", "z", noncentrality="0 n").text
        == "z'z ~ chi2(n): premises proved, using z ~ N(0, I)."
    )
    assert standard.independent(distribution, "u").markdown == (
        "✓ $z' z - z' P z$ and $u$ are independent, since they are functions of vectors "
        "that are jointly normal and uncorrelated (Theorem A.22). Checked: "
        r"$\operatorname{Cov}[(I - P) z, u] = 0$, using $z \sim N(0, I)$, $u \sim N(0, 1)$ "
        r"jointly with $z$, $P$ symmetric idempotent, $\operatorname{tr}(I - P) > 0$ and "
        r"$\operatorname{Cov}[z, u] = 0$."
    )


@pytest.mark.parametrize(
    ("first", "second", "checked"),
    [
        ("b b'", "e'e + SSE", "Cov[b, e]"),
        ("b'", "(a'e)^2", "Cov[b, (a'e)]"),
        ("b'X'", "log(1 + (a'e)^2)", "Cov[(b'X')', (a'e)]"),
        ("b a'", "e/2", "Cov[b, e/2]"),
    ],
)
def test_independent_checks_the_maximal_linear_parts(first, second, checked):
    markdown = M.independent(first, second).markdown.partition("Checked: ")[2]
    assert markdown == f"${tex(M.parse(checked))} = 0$, using A3, A4 and A5."


def test_theorem_reports_a1_and_a2_unless_a5_restates_them():
    model = linear_model().given("eps ~ N(0, sigma^2 I)")
    assert model.normal("eps", "0", "sigma^2 I").assumptions == ("A1", "A2", "eps normal")
    assert M.nonnegative("E[eps'eps] = n sigma^2").assumptions == ("A2",)


def test_theorem_reports_its_premises():
    assert ERROR.assumptions == ("A3", "A4", "A5", "n > k")
    for premise in ("$M' = M$", "$M M = M$", r"$\operatorname{tr}(M) = n - k$"):
        assert premise in ERROR.markdown
    assert f"(Theorem {CitedTheorem.CHI_SQUARED.number})" in ERROR.markdown


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("independent", ("eps_i", "eps_j")),
        ("independent", ("y_j", "eps_i^2")),
        ("normal", ("eps_i", "0", "sigma^2 + [I_n]_ij")),
        ("chi_squared", ("eps_i^2/sigma^2", "1 + [I_n]_ij", "1", "eps_i")),
    ],
)
def test_theorem_applies_and_reports_distinct_indices(method, arguments):
    model = linear_model(normal=True).given("i != j")
    assert getattr(model, method)(*arguments).statement.endswith(" for i != j")
