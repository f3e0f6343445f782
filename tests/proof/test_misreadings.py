"""Inputs that a reader and the checker could understand differently get no wrong verdict."""

from contextlib import suppress

import pytest
import sympy

from hatmatrix.proof import Model, NotationError, ProofFailed, confirm, linear_model


def get_verdict(declarations, statement):
    with suppress(NotationError):
        return Model(*declarations.split("; ")).check(statement).verdict
    return "refused"


@pytest.mark.parametrize(
    ("declarations", "statement"),
    [
        ("X: n x k", "rank(I_{n-k}) > 0"),
        ("x, y: n x 1; x'y = 0", "x and y are orthonormal"),
        ("u: n x 1 random; u_i is uncorrelated with u_j", "V[u] = 0"),
        ("X: n x k; u: k x 1 random; u ~ N(0, I)", "u ~ N_n(0, I)"),
        ("a, c: scalar; a > 0; c < 1", "0 < a, c < 1"),
        ("x: n x 1; x_i is positive in some observations", "x_i > 0"),
        ("a: scalar", r"\begin{Vmatrix} a \end{Vmatrix} = a"),
        ("a: scalar", "1 000 = 0"),
    ],
)
def test_false_statement_is_not_proved(declarations, statement):
    assert get_verdict(declarations, statement) != "proved"


@pytest.mark.parametrize(
    ("declarations", "statement"),
    [
        ("u, v: random; u ~ N(0, 1); v ~ N(0, 1); Cov[u, v] = 0", "u ⊥ v"),
        ("u, v: random; u and v are identically distributed", "E[u] = E[v]"),
        ("A: n x n; A is a stochastic matrix", "A 1_n = 1_n"),
        ("a, c: scalar; 0 < a, c < 1", "a < 1"),
        ("u: random; E[u] = 0; V[u] = 1", "rank(u^2 - 1) <= rank(V[u^2])"),
        ("u: random; u ~ N(0, 1)", "sqrt(-u^2) = 1"),
        ("u: random; u ~ N(0, 1)", r"u \overset{\text{in law}}{=} -u"),
        ("X: n x k; c: scalar; c = tr(I_{n-k})", "c > 0"),
        (
            "X is an n x k matrix of full column rank with a constant term",
            "X (X'X)^-1 X' 1_n = 1_n",
        ),
    ],
)
def test_true_or_undefined_statement_is_not_refuted(declarations, statement):
    assert get_verdict(declarations, statement) != "refuted"


@pytest.mark.parametrize(
    ("declarations", "statement"),
    [
        ("y = X w + eps", "V[y] = V[eps]"),
        ("y_i = w_0 + c x_i + eps_i, i = 1, ..., n", "V[y] = V[eps]"),
        ("A, B: n x n; A_ij = 0, i != j, B_ij = 0, i != j", "B is diagonal"),
        ("X: n x k; n > k", "rank(I_{n-k}) = n - k"),
        ("u: k x 1 random; u ~ N(0, I)", "u ~ N_k(0, I)"),
        ("the u_i are independent and identically distributed", "E[u_1] = E[u_2]"),
    ],
)
def test_unambiguous_neighbour_is_proved(declarations, statement):
    assert get_verdict(declarations, statement) == "proved"


@pytest.mark.parametrize("moment", ["E[eps_1^2] = c", "Cov[eps_i, eps_j] = c for i != j"])
def test_moment_of_some_entries_does_not_drop_a2(moment):
    with pytest.raises(NotationError, match="may or may not replace A2"):
        linear_model().given("c is a scalar", moment)


def test_indices_of_two_sums_run_independently():
    model = Model("u: n x 1 random", "u ~ N(0, I)")
    with pytest.raises(ProofFailed, match="premise"):
        model.independent("sum_i u_i^2", "sum_i (n - 2) (sum_{j != i} u_j)^2")
    assert model.independent("u_bar", "sum_i (u_i - u_bar)^2").verdict == "proved"


def test_derivation_does_not_eliminate_a_pair_of_distinct_indices():
    with pytest.raises(NotationError, match="need not exist"):
        Model("X: n x k", "i != j").derive("n = sum_l (1 - [I_n]_{l,i} - [I_n]_{l,j})^2 + 2\n >= 2")


def test_limit_of_exponentials_with_a_symbolic_rate_is_refused():
    rate, x = sympy.Symbol("a", positive=True), sympy.Symbol("x", real=True)
    ratio = (sympy.exp(rate * x) + sympy.exp(50 * x)) / sympy.exp(50 * x)
    with pytest.raises(ProofFailed, match="for all values of its parameters"):
        confirm(sympy.Limit(ratio, x, sympy.oo), 1)


@pytest.mark.parametrize(
    ("givens", "claim"),
    [
        (["X: n x k"], "sum_{i=1}^{n-k} 1 > 0"),
        (["X: n x k"], "1/(sum_{i=1}^{n-1} 1) > 0"),
        (["X: n x k", "A: k x k"], "rank([A; 0_{n-k×k}]) <= n"),
        (["A: n x n", "B: k x k", "A_ij B = I for i != j"], "B invertible"),
        (["A: n x n", "B: k x k", "A_ij B = I for i != j"], "rank(B) = k"),
        (
            ["A: n x n", "B: k x k", "x: k x 1", "B x = 0", "A_ij B = I for i != j"],
            "x = 0",
        ),
    ],
)
def test_claim_that_fails_only_at_the_smallest_sizes_is_not_proved(givens, claim):
    verdict = Model(*givens).check(claim)
    assert verdict.verdict != "proved"
    assert "fault in the checker" not in verdict.text


@pytest.mark.parametrize("claim", ["V[x] <= 1000", "E[x] <= x + 1000", "V[x] = 0"])
def test_result_is_dropped_when_a_given_makes_its_symbol_random(claim):
    model = Model("x: scalar", "u: random")
    model.prove(claim)
    assert model.given("V[u | x] = 1").check(claim).verdict != "proved"


@pytest.mark.parametrize(
    ("statement", "verdict"),
    [
        ("1/n = 2/n -> 0", "refuted"),
        (r"1 + 1/n \le 1 \to 1", "refuted"),
        ("0 < 1/n = n^-1 ->p 0", "proved"),
    ],
)
def test_relation_before_an_arrow_is_claimed_at_every_size(statement, verdict):
    assert get_verdict("x: n x 1", statement) == verdict


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("plim (1/n) X'X = 0", "limit ends"),
        (r"\lim_{n\to\infty} \frac{1}{n} \cdot n = 0", "limit ends"),
        ("plim (1/n) sum_i eps_i^2 = 0", "limit ends"),
        ("E(y - X beta)' M (y - X beta) = 0", "expectation ends"),
        ("E(M eps)'(M eps) = 0", "expectation ends"),
        ("E(y_i - x_i'beta)^4 = 0", "expectation ends"),
        ("E[b - beta][b - beta]' = 0", "expectation ends"),
        ("C^{-1}_{11} = 1/C_11", "matrix or to its entry"),
        ("C^{-1}_{ll} = 1/C_ll", "matrix or to its entry"),
        ("H^2_{st} = H_st^2", "matrix or to its entry"),
        ("sum(y_i - y_bar)^2.0 = 0", "ambiguous"),
        ("sum(y_i - y_bar)^(1/2) = 0", "ambiguous"),
        ("sum(y_i - y_bar)^n = 0", "ambiguous"),
        ("2 X has a column of ones", "Could not read"),
        ("X contains a column of 1s", "Could not read"),
        ("X has a constant column", "Could not read"),
        ("diag(b_1, ..., b_n) = diag(b)", "runs to k"),
        ("tr(diag(e_1, ..., e_k)) = 0", "runs to n"),
    ],
)
def test_ambiguous_claim_is_refused(statement, message):
    with pytest.raises(NotationError, match=message):
        linear_model(intercept=True).check(statement)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (r"\lim_{N\to\infty} x'x/n = 1", "as n grows"),
        ("x'x/n -> 1 as N -> inf", "as n grows"),
        ("plim_{N->inf} x'u/n = 0", "as n grows"),
        ("Omega^{-1}_{ii} = 1", "matrix or to its entry"),
        ("E[u | x_1, ..., x_N] = 0", "runs to n"),
        ("Omega_ij = Omega_ji. For i != j, Omega_ij = 0", "after the relation"),
        ("Omega_ij = Omega_ji; for i != j, Omega_ij = 0", "after the relation"),
        ("Omega_ij = Omega_ji, and for i != j, Omega_ij = 0", "after the relation"),
        ("Omega_ij = Omega_ji, for i != j, Omega_ij = 0", "after the relation"),
        ("Omega_ij = Omega_ji, where for i != j, Omega_ij = 0", "after the relation"),
        ("Omega_ij = Omega_ji. For all i, j with i != j, Omega_ij = 0", "after the relation"),
        ("P is an orthogonal n x n projection matrix", "Only I"),
        ("Omega is an orthogonal and symmetric projection", "Only I"),
        ("Omega is a projection and is orthogonal", "Only I"),
        ("the u_i are pairwise independent N(0, 1)", "joint distribution"),
        ("u_1, ..., u_n are pairwise independent standard normal", "joint distribution"),
        ("the u_i are pairwise uncorrelated N(0, 1)", "joint distribution"),
    ],
)
def test_ambiguous_given_is_refused(given, message):
    with pytest.raises(NotationError, match=message):
        Model("A: n x N", "Omega: n x n", "x: n x 1", "u: n x 1 random", given)


@pytest.mark.parametrize(
    ("declarations", "statement"),
    [
        ("u, v: random; Cov(u, v) = sigma_uv", "Cov(u, v) > 0"),
        ("u, v: random; Cov(u, v) = sigma_12", "Cov(u, v) > 0"),
        ("sigma^2 >= 0", "sigma^2 > 0"),
        ("sigma is nonnegative", "sigma > 0"),
        ("mu = E[a]", "V[a] = 0"),
        ("V[a] <= I", "V[a] = 0"),
        ("E{a} = 0", "V[a] = 0"),
        ("V[a] is diagonal", "V[a] = 0"),
        ("y = X beta - u", "V[y] = 0"),
        ("y = u + X beta", "V[y] = 0"),
        ("y = X beta + sigma u", "V[y] = 0"),
        ("y = X beta + w", "V[y] = 0"),
        ("y = X beta + u/2", "V[y] = 0"),
        ("y = X beta + Z u + eps", "V[y] = V[eps]"),
        ("A x = k x", "k >= 1"),
        ("a = k x", "k >= 1"),
        ("c = k + 1", "c >= 2"),
    ],
)
def test_inference_adds_no_unstated_restriction(declarations, statement):
    assert get_verdict(declarations, statement) in ("refuted", "undecided")


@pytest.mark.parametrize(
    ("statement", "verdict"),
    [
        ("h_jj is the j-th diagonal entry of H", "proved"),
        ("h_ii is the j-th diagonal entry of H", "refuted"),
        ("h_ii is the j-th leverage", "refuted"),
    ],
)
def test_ordinal_selects_its_own_index(statement, verdict):
    assert linear_model().check(statement).verdict == verdict


@pytest.mark.parametrize(
    ("statement", "verdict"),
    [
        ("p - lim (1 + 1/n) = 1", "refuted"),
        (r"p - \lim_{n\to\infty} 1/n = p", "proved"),
        ("p-lim (1 + 1/n) = 1", "proved"),
    ],
)
def test_spaced_minus_before_lim_is_a_subtraction(statement, verdict):
    assert get_verdict("x: n x 1; p: scalar", statement) == verdict


@pytest.mark.parametrize("source", ["- n = n", "- n\n = n", "- tr(H) = k | trace of H"])
def test_derive_refuses_a_leading_minus_that_may_be_a_list_marker(source):
    with pytest.raises(NotationError, match="list marker"):
        linear_model().derive(source)
