"""Chains of relations, properties and distributions."""

import pytest

from hatmatrix.proof import Model, NotationError, linear_model, simple_model, text
from hatmatrix.proof.syntax.parser import parse_chain
from hatmatrix.proof.syntax.statements import parse_distribution, parse_statement
from tests.proof.syntax.helpers import MATRIX_MODEL

SCOPE = MATRIX_MODEL.given("R: J x k").scope


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("n = k = c", ["n = c", "k = c"]),
        ("0 ≤ h_ii < 1", ["h_ii >= 0", "1 > h_ii"]),
        (r"H \preceq I = H + M", ["I >= H", "I = H + M"]),
        ("c != 1", ["invertible c - 1"]),
        ("H is symmetric and idempotent.", ["H' = H", "H H = H"]),
        ("H and M are idempotent", ["H H = H", "M M = M"]),
        ("H - W is positive semi-definite", ["H - W >= 0"]),
        ("W is an orthogonal matrix", ["W'W = I", "W W' = I"]),
        ("W diagonal", ["W_ij = 0"]),
        ("R has full row rank", ["invertible R R'"]),
        ("rank(R) = J", ["invertible R R'"]),
        ("rank(X) = k", ["invertible X'X"]),
        ("rank(M) = n - k", ["rank(M) = n - k"]),
        ("H X = X and M X = 0", ["H X = X", "M X = 0"]),
        ("b is an unbiased estimator of beta", ["E[b] = beta"]),
        ("b and e are uncorrelated", ["Cov[b, e] = 0"]),
        (r"b \xrightarrow{p} \beta \text{ as } n \to \infty", ["plim(b) = beta"]),
        ("E[eps_i] = 0 for all i", ["E[eps_i] = 0"]),
    ],
)
def test_parse_statement_returns_the_claims(source, expected):
    fact = parse_statement(SCOPE, source)
    assert expected == [
        f"invertible {text(claim.left)}"
        if claim.relation == "invertible"
        else f"{text(claim.left)} {claim.relation} {text(claim.right)}"
        for claim in fact.claims
    ]
    assert parse_statement(SCOPE, fact.text).claims == fact.claims


def test_fact_text_keeps_the_restriction_on_its_indices():
    fact = parse_statement(SCOPE, r"Cov(e_i, e_j) = 0, \quad i \neq j")
    assert fact.text == "Cov[e_i, e_j] = 0 for i != j"
    assert parse_statement(SCOPE, fact.text).claims == fact.claims


@pytest.mark.parametrize(
    "source",
    ["y >= 0", "R has full rank", "beta and beta are independent", r"b \xrightarrow{d} \beta"],
)
def test_parse_statement_refuses_what_it_cannot_represent(source):
    with pytest.raises(NotationError):
        parse_statement(SCOPE, source)


def test_parse_chain_returns_sides_and_relations():
    sides, relations = parse_chain("0 ⪯ H = H H ≺ 2 I", SCOPE)
    assert (list(map(text, sides)), relations) == (["0", "H", "H H", "2 I"], ["<=", "=", "<"])


@pytest.mark.parametrize(
    ("source", "family", "parameters"),
    [
        (r"\hat\beta \sim \mathcal{N}_k(\beta, \sigma^2 C)", "normal", ["beta", "sigma^2 C"]),
        ("b_j ~ N(beta_j, sigma^2 C_jj)", "normal", ["beta_j", "sigma^2 C_jj"]),
        (r"SSE/\sigma^2 \sim \chi^2_{n-k}", "chi-squared", ["n - k"]),
        ("SSE/σ² ~ χ²(n − k)", "chi-squared", ["n - k"]),
        ("SSR/sigma^2 ~ chi2(k; c)", "chi-squared", ["k", "c"]),
        (r"b_1/s \sim t_{n-k}", "t", ["n - k"]),
        (r"SSR/s^2 \sim F_{k,\,n-k}", "F", ["k", "n - k"]),
    ],
)
def test_parse_distribution_returns_the_family_and_parameters(source, family, parameters):
    distribution = parse_distribution(SCOPE, source)
    assert (distribution.family, list(map(text, distribution.parameters))) == (family, parameters)


def test_parse_distribution_returns_none_for_an_equation():
    assert parse_distribution(SCOPE, "E[b] = beta") is None


def test_parse_distribution_refuses_an_equation_before_the_tilde():
    with pytest.raises(NotationError, match="not an equation"):
        parse_distribution(SCOPE, "SSE = e'e ~ chi2(n - k)")


@pytest.mark.parametrize(
    "source",
    ["h_ii > 0 for i != j", "sum_j h_ij = 1 for i != j", "h_ii = h_ii and h_ii < 1, i ≠ j"],
)
def test_restriction_needs_both_of_its_indices(source):
    for call in (MATRIX_MODEL.check, MATRIX_MODEL.given):
        with pytest.raises(NotationError, match="needs two free indices"):
            call(source)


def test_restriction_applies_to_a_distribution():
    model = linear_model(normal=True)
    assert model.check("eps_i - eps_j ~ N(0, 2 sigma^2) for i != j").verdict == "proved"


def test_restricted_equation_does_not_define_the_diagonal():
    model = Model("x: n x 1", "w_ij = x_i x_j for i != j")
    assert model.check("w_ii = x_i^2").verdict == "refuted"


def test_counterexample_to_a_full_rank_shows_the_ranks():
    counterexample = Model("A: n x k").refute("rank(A) = k").counterexample
    values = counterexample.values
    assert (counterexample.left[0], counterexample.right) == (values["A"].rank(), values["k"])


def test_sum_of_squares_is_printed_with_a_subscript():
    assert simple_model().check("Sxx > 0").statement_markdown == "$S_{xx} > 0$"


def test_sum_after_a_divisor_is_a_factor_only_after_a_number():
    model = simple_model()
    assert model.check("1/n sum x_i = x_bar").verdict == "proved"
    with pytest.raises(NotationError, match="ambiguous"):
        model.check("V[b_0] = sigma^2 (sum x_i^2)/n sum (x_i - x_bar)^2")


@pytest.mark.parametrize("statement", ["Hy is orthogonal to e", "Xb ⊥ e", "Hy ⊥ My"])
def test_orthogonality_transposes_a_whole_run_of_letters(statement):
    linear_model().prove(statement)


def test_orthogonality_of_a_product_does_not_follow_from_its_last_factor():
    Model("A: n x n", "x, y: n x 1", "x'y = 0").refute("Ax is orthogonal to y")


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("1 != 2 != 1", "may or may not include"),
        ("n ≠ 2 ≠ sigma", "may or may not include"),
        ("eps ⊥ X", "For independence"),
        ("X is orthogonal to eps", "For independence"),
        ("SSE/sigma^2 ~ chi2_{n-k}^2", "Only chi2 is a square"),
    ],
)
def test_check_refuses_an_ambiguous_relation(statement, message):
    with pytest.raises(NotationError, match=message):
        linear_model(normal=True).check(statement)


@pytest.mark.parametrize("subject", ["e_i e_j", "e_i - e_j", "e_i + e_j"])
def test_uncorrelated_does_not_restrict_two_indices_of_one_operand(subject):
    assert "!=" not in parse_statement(SCOPE, f"{subject} is uncorrelated with e'e").text


@pytest.mark.parametrize(
    "statement",
    [
        "k <= 3 for k = 1, ..., 3",
        "h_ii <= 1 for j = 1, ..., k",
        "sum_i e_i^2 = SSE for j = 1, ..., 3",
        "H is idempotent for t = 1, ..., m",
        "b ~ N(beta, sigma^2 C) for i = 1, ..., 3",
    ],
)
def test_check_refuses_a_range_on_a_letter_that_is_no_index(statement):
    with pytest.raises(NotationError, match="is on no index"):
        linear_model(normal=True).check(statement)


def test_prove_applies_each_range_to_the_clause_that_uses_its_letter():
    linear_model().prove("h_ii <= 1 and E[b_j] = beta_j for j = 1, ..., k")


@pytest.mark.parametrize("statement", ["e' is orthogonal to y_hat'", "e' ⊥ y'H", "y'M ⊥ b'X'"])
def test_prove_takes_the_inner_product_of_orthogonal_rows(statement):
    linear_model().prove(statement)


@pytest.mark.parametrize("predicate", ["full row rank", "full column rank", "orthonormal columns"])
def test_check_refuses_the_rank_of_a_row_that_is_also_a_product(predicate):
    with pytest.raises(NotationError, match="is ambiguous"):
        linear_model().check(f"[H M] has {predicate}")


@pytest.mark.parametrize(
    ("first", "second"),
    [("u_i + 2 v_i", "u_j - v_j"), ("(u + v)_i", "(u + 2 v)_j"), ("u_i", "2 u_j")],
)
def test_check_infers_distinct_indices_only_for_entries_of_one_expression(first, second):
    model = Model("u, v: n x 1 random", "V[u] = I", "V[v] = I", "Cov[u, v] = 0")
    statement = f"{first} is uncorrelated with {second}"
    with pytest.raises(NotationError, match="may hold only for i != j"):
        model.check(statement)
    model.prove(f"{statement} for i != j")


@pytest.mark.parametrize(
    "statement", ["h_jj is the leverage", "x_j are the rows of X", "H_st are the entries of H"]
)
def test_check_refuses_a_definition_with_other_indices_than_its_subject(statement):
    with pytest.raises(NotationError, match="has other indices"):
        linear_model().check(statement)


@pytest.mark.parametrize("subject", ["e'X", "y'M X", "b' - b'"])
def test_check_refuses_a_row_that_is_called_a_column_vector(subject):
    with pytest.raises(NotationError, match="not a column vector"):
        linear_model().check(f"{subject} is a column vector equal to 0")


@pytest.mark.parametrize(
    "statement",
    [
        "e_i has constant variance sigma^2 (1 - h_ii)",
        "y_i have a common mean x_i'beta",
        "y has constant mean X beta",
    ],
)
def test_check_refuses_a_common_moment_that_differs_between_entries(statement):
    with pytest.raises(NotationError, match="may differ between entries"):
        linear_model().check(statement)
