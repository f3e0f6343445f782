"""No range, restriction or word of a given is dropped or read in another sense."""

import pytest

from hatmatrix.proof import Model, NotationError, linear_model
from tests.proof.syntax.helpers import describe_additions

BASE = Model("x: n x 1", "A, B: n x n", "K: k x k", "u, v: n x 1 random", "s, t: scalar")


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("x_i = 0 for i = 1, ..., n", "x_i = 0"),
        ("A_ij = 0 and B_ij = 0 for i != j", "A_ij = 0 for i != j; B_ij = 0 for i != j"),
        ("A_ij = 0 and A_ii = 1, i != j", "A_ii = 1; A_ij = 0 for i != j"),
        ("s > 0 and s != t", "s != t; s > 0"),
        ("u and v are uncorrelated", "Cov[u, v] = 0"),
        ("u and v are independent with mean 0", "Cov[u, v] = 0; E[u] = 0; E[v] = 0"),
        (
            "u_i and v_i are iid with mean 0 and variance 1",
            "Cov[u, v] = 0; E[u] = 0; E[v] = 0; V[u] = 1 I; V[v] = 1 I",
        ),
        ("the u_i are iid with mean 0", "sd_u: 1×1; E[u] = 0; V[u] = sd_u^2 I"),
        ("u_1, ..., u_n are iid", "mean_u: 1×1; sd_u: 1×1; E[u] = mean_u 1_n; V[u] = sd_u^2 I"),
        ("W = A'A, which is the identity matrix", "W := A'A; W = I_n"),
        ("s = (n + k - 9) t", "s = (n + k - 9) t"),
    ],
)
def test_given_adds_all_that_it_says(given, expected):
    assert describe_additions(BASE, given) == expected


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("x_i = 0 for i = 1, ..., k", "i runs to n here, not to k"),
        ("x_i = 0 for i = 1, ..., n-1", "not to n-1"),
        ("x_1, ..., x_k > 0", "not to k"),
        ("x_i = 0 for i != n", "needs two free indices"),
        ("A_ij = 0 for i > j", "only condition on indices"),
        ("A_ij = 0, i > j", "is an index"),
        ("A and B are orthogonal", "orthogonal matrices"),
        ("u and v have mean 0 and covariance s", "or each pair"),
        ("u_i and v_i are independent", "which entries"),
        ("s and t are equal", 'Could not read "equal"'),
        ("A has nonzero diagonal", 'Could not read "nonzero diagonal"'),
        ("D is an n x n diagonal matrix of ones", "by a formula"),
    ],
)
def test_given_refuses_what_it_would_misread(given, message):
    with pytest.raises(NotationError, match=message):
        BASE.given(given)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("x_i = 0 for i = 1, ..., 1", "not to 1"),
        ("s ~ t_{n}^2", "Only chi2"),
        ("s ~ chi(n)", "Only chi2"),
        (r"u \overset{d}{=} -u", "overset"),
    ],
)
def test_check_refuses_what_it_would_misread(statement, message):
    with pytest.raises(NotationError, match=message):
        BASE.check(statement)


def test_full_rank_is_not_refuted_unless_the_larger_size_is_known():
    with pytest.raises(NotationError, match="full row rank"):
        Model("X: n x k").check("X has full rank")
    assert Model("X: n x k", "n > k").check("X has full rank").verdict == "refuted"


@pytest.mark.parametrize("given", ["E[eps_i^4] = kappa", "E[eps'eps] = n tau"])
def test_other_moment_keeps_a2(given):
    assert "A2" in {fact.text for fact in linear_model().given(given).scope.givens}


@pytest.mark.parametrize("given", ["A v = t v", "t v = A v", "A A = t A", "V[u] = t I"])
def test_undeclared_multiplier_is_the_only_scalar(given):
    symbols = Model(given).scope.symbols
    assert [name for name in "Avut" if name in symbols and symbols[name].term.is_scalar] == ["t"]


def test_definition_with_another_size_is_no_restatement():
    model = linear_model().given("O: n x p", "W: n x q", "s2 := e'e/(n - q)")
    assert "s2_old" in model.scope.symbols


@pytest.mark.parametrize("given", ["P positive definite", "P is invertible"])
def test_property_keeps_the_definition_of_its_subject(given):
    assert "P_old" not in Model("L: n x n", "P := L L'", given).scope.symbols


@pytest.mark.parametrize(
    "given",
    [
        "w has variance c, positive",
        "w has mean m, nonzero",
        "G is a function of K, invertible",
        "z'A z >= 0, where z is any vector",
        "A z = 0, z is arbitrary",
        "A G = G A, where G is any n x n matrix",
    ],
)
def test_given_refuses_an_ambiguous_subject_or_quantifier(given):
    with pytest.raises(NotationError, match="Could not read"):
        BASE.given(given)


@pytest.mark.parametrize(
    "given",
    [
        r"$Y$ is a random $n$-vector with $E[Y] = \mu$ and $\mathrm{Var}[Y] = \Sigma$",
        r"the $w_i$ are independent with $E(w_i) = 0$ and $Var(w_i) = \sigma^2 x_i$",
        r"$A_{ij} = 0$ for $i \neq j$, and $s = 1$",
        r"$G = A + W$, where $W$ is $n \times n$ and $W = W'$",
    ],
)
def test_dollar_signs_do_not_change_a_sentence(given):
    assert describe_additions(BASE, given) == describe_additions(BASE, given.replace("$", ""))


def test_line_break_separates_a_sentence_from_relations():
    assert describe_additions(BASE, "s = 1\nA is symmetric\nt = 2") == "A symmetric; s = 1; t = 2"


@pytest.mark.parametrize(
    "given",
    ["$s = 1$ when $t = 2$", "$s = 1$ unless $t = 2$", "s = 1, iff, t = 2", "Possibly, s = 1"],
)
def test_english_word_is_not_read_as_a_name(given):
    with pytest.raises(NotationError):
        BASE.given(given)


@pytest.mark.parametrize(
    "given", ["A and B are constants", "A and B are constant", "A and c are known constants"]
)
def test_capital_among_constants_is_a_matrix(given):
    assert not Model(given).parse("A").is_scalar


@pytest.mark.parametrize(
    "given",
    ["C and D are matrices", "M and N are symmetric matrices", "u and v are random vectors"],
)
def test_plural_noun_introduces_new_symbols(given):
    assert not linear_model().given(given).scope.symbols[given[0]].body


@pytest.mark.parametrize(
    ("statement", "verdict"),
    [
        ("H + M is the identity", "proved"),
        ("C X'X is the identity matrix", "proved"),
        ("H is the identity", "refuted"),
    ],
)
def test_claim_may_name_the_identity(statement, verdict):
    assert linear_model().check(statement).verdict == verdict


def test_line_break_before_a_name_that_is_spelled_like_prose_separates():
    assert describe_additions(BASE.given("Sxx := x'x"), "s = 1\nSxx\n= t") == "Sxx = t; s = 1"


@pytest.mark.parametrize(
    "given",
    [
        "beta_j = 0 for i = 1, ..., 2",
        "beta_j is zero for i = 1, ..., q",
        "beta_i > 0, j = 1, ..., 2",
    ],
)
def test_given_refuses_a_range_on_another_letter(given):
    with pytest.raises(NotationError, match="is on no index"):
        linear_model().given(given)


@pytest.mark.parametrize(
    "given",
    [
        # A quantified symbol
        *("B = 0 for all t", "every x is orthogonal to A", "Ax = x, where x is any vector"),
        *("A x is nonzero, where x is any nonzero vector", "A x = 0, any vector x"),
        # A name that may not be a subject of the next relation
        *("consider s and assume t > 0", "given s, t = s^2", "given v, u ~ N(0, I)"),
        *("x is orthogonal to A and B, K = 0", "0 < s, t, r < 1"),
        # A predicate with two possible subjects
        *("z has variance t, less than 1", "u ~ N(0, A), which has full rank"),
        "u has mean 0 and v has mean 0, and are uncorrelated",
        # A definite matrix is symmetric
        "A is positive definite, not necessarily symmetric",
        "A is a not necessarily symmetric psd matrix",
        "A is positive semidefinite (not necessarily symmetric)",
    ],
)
def test_given_with_an_uncertain_subject_or_scope_is_refused(given):
    with pytest.raises(NotationError):
        BASE.given(given)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("consider a matrix A, and let G = A A'", "G := A A'"),
        ("consider a matrix A and B' = -B", "B' = -B"),
        ("under H_0, s = 0", "s = 0"),
        ("s = 2\nt ∈ ℝ", "s = 2"),
    ],
)
def test_given_does_not_join_a_name_to_an_adjacent_relation(given, expected):
    assert describe_additions(BASE, given) == expected


@pytest.mark.parametrize(
    "statement",
    [
        "u_1, ..., u_n are uncorrelated with v_1, ..., v_n",
        "w_1, ..., w_n are orthogonal to z_1, ..., z_n",
        "w_1, ..., w_n and z_1, ..., z_n are orthogonal",
    ],
)
def test_relation_between_two_lists_is_on_every_pair(statement):
    model = BASE.given("W, Z: n x k")
    assert model.given("Cov[u_i, v_i] = 0", "w_i'z_i = 0").check(statement).verdict == "refuted"


@pytest.mark.parametrize(
    "statement",
    ["s^3 > 0, s > 0.5", "s^2 > 0, s is nonzero", "A' = A, A symmetric", "A B is a zero vector"],
)
def test_claim_with_a_possible_condition_or_a_wrong_shape_is_refused(statement):
    with pytest.raises(NotationError):
        BASE.check(statement)


@pytest.mark.parametrize("statement", ["all matrices A are symmetric", "each A = A'", "all s > 0"])
def test_universal_claim_on_a_restricted_symbol_is_refused(statement):
    with pytest.raises(NotationError, match="cannot be for all"):
        BASE.given("A is symmetric", "s > 0").check(statement)


@pytest.mark.parametrize(
    "given",
    [
        *("all vectors x are orthogonal to A x", "every x'A x = 0", "each x is orthogonal to A"),
        *("some weights x_i are positive", "some constants x_i > 0", "some scalar x_i = 0"),
    ],
)
def test_given_with_a_quantifying_determiner_is_refused(given):
    with pytest.raises(NotationError, match=r'all values of a symbol|read "some"'):
        BASE.given(given)


def test_existential_claim_is_refused():
    with pytest.raises(NotationError, match='Could not read "some"'):
        BASE.check("some matrix A is symmetric")
