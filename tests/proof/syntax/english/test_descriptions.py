"""A predicate is consumed whole, and each of its words is applied or refused."""

import re

import pytest

from hatmatrix.proof import Model, NotationError, linear_model
from hatmatrix.proof.syntax.english.descriptions import find_description
from tests.proof.syntax.helpers import RANDOM_MODEL, SIMPLE_MODEL, describe_additions

LINEAR = linear_model()
BASE = Model("x, z: n x 1", "A: n x n", "X: n x k", "u: n x 1 random", "t: scalar")
SENTENCES = [
    "let W be a symmetric n x n matrix of full rank",
    "the v_i are iid with mean 0 and variance 1",
    "x_i > 0 for all i",
    "suppose that B = A'A , which is invertible",
    "x and z are orthogonal unit vectors",
]
QUALIFIERS = ["not", "or", "approximately", "except", "if", "almost", "conditionally", "only"]


@pytest.mark.parametrize("sentence", SENTENCES)
def test_given_refuses_a_qualifier_at_every_position(sentence):
    BASE.given(sentence)
    words = sentence.split()
    for qualifier in QUALIFIERS:
        for index in range(len(words) + 1):
            with pytest.raises(NotationError):
                BASE.given(" ".join([*words[:index], qualifier, *words[index:]]))


@pytest.mark.parametrize(
    ("predicate", "is_accepted"),
    [
        ("is a nonzero diagonal matrix", True),
        ("has nonzero diagonal", False),
        ("is divisible by k", False),
        ("is a vector of length n", True),
        ("is a vector of length 1", False),
        ("is a stochastic matrix", False),
        ("is positive in some observations", False),
        ("is linearly independent", False),
    ],
)
def test_find_description_accepts_a_word_only_in_its_position(predicate, is_accepted):
    assert bool(find_description(predicate)) == is_accepted


@pytest.mark.parametrize(
    ("base", "given", "expected"),
    [
        (BASE, "(X'X)^-1 exists", "X'X invertible"),
        (BASE, "B is a square matrix", "B: n×n"),
        (BASE, "B = A'A, which is the projection matrix", "B := A'A; B idempotent"),
        (BASE, "X is n x k with a constant term", "X (X'X)^-1 X'1_n = 1_n"),
        (BASE, "B and D are n x k and k x k matrices, respectively", "B: n×k; D: k×k"),
        (RANDOM_MODEL, "v is a random n-vector with mean 0", "v: n×1 random; E[v] = 0"),
        (LINEAR, "P is the projection matrix", ""),
        (LINEAR, "u is the n x 1 error vector", ""),
        (LINEAR, "let g = (X'X)^-1 X'y be the OLS estimator", "g := (X'X)^-1 X'y"),
        (
            LINEAR.given("W: n x n"),
            "let g = (X'W X)^-1 X'W y be the GLS estimator",
            "g := (X'W X)^-1 X'W y",
        ),
    ],
)
def test_given_applies_every_word(base, given, expected):
    assert describe_additions(base, given) == expected


@pytest.mark.parametrize(
    ("base", "given", "message"),
    [
        (BASE, "A is symmetric or idempotent", 'Could not read "or idempotent"'),
        (BASE, "x_i > 0 for some i", 'Could not read "for some i"'),
        (BASE, "If x_i > 0, t = 1", 'Could not read "If'),
        (BASE, "x_i = 0 where z_i > 0", "only condition on indices"),
        (BASE, "x_i = z_i for all i such that z_i > 0", "only condition on indices"),
        (BASE, "x_i = 0, i = 1", "is an index"),
        (BASE, "t A = 0 for all t", "t is a symbol"),
        (BASE, "x has mean 0", "may be that of its entries"),
        (BASE, "x and z are independent", "is not random"),
        (BASE, "v and w are independent vectors", "independent random vectors"),
        (BASE, "Var(u_i) is constant", "for equal values"),
        (BASE, "lim X'X/n exists", "for a limit"),
        (BASE, "X is square", 'so not "square"'),
        (BASE, "v is a symmetric random variable", "symmetric distribution"),
        (BASE, "x_1, ..., x_n are orthogonal", "is a scalar"),
        (BASE, "f is a function of t", "by a formula"),
        (BASE, "w = f(t) + t", "is not declared|not a function"),
        (BASE, "u is uncorrelated with v, which has mean 0", "Name its subject"),
        (BASE, "y = A x + u with mean 0", "Name its subject"),
        (BASE, "B and D are orthogonal idempotent n x n matrices", "A'B = 0"),
        (Model(), "x_1, ..., x_n are positive, y_1, ..., y_m are negative", "i runs to"),
        (LINEAR, "let g = 2 b be the OLS estimator", "By its definition"),
        (LINEAR, "let g = 2 b be the GLS estimator", 'Could not read "GLS estimator"'),
        (LINEAR, "e is the error vector", 'Could not read "error vector"'),
        (LINEAR, "the errors have mean mu", "A1 gives the errors mean 0"),
        (SIMPLE_MODEL, "H is the hat matrix", "no matrix X"),
    ],
)
def test_given_refuses_words_that_it_cannot_apply(base, given, message):
    with pytest.raises(NotationError, match=message):
        base.given(given)


@pytest.mark.parametrize(
    ("statement", "quoted"),
    [
        ("V[b] = 0 as n -> infinity", "as n -> infinity"),
        ("b is asymptotically unbiased for beta", "asymptotically unbiased for beta"),
        ("H is symmetric where M is idempotent", "where M is idempotent"),
        ("log(h_ii) <= 0, h_ii > 0", "h_ii > 0"),
        ("the invertible matrix H is idempotent", "invertible matrix"),
        ("eps_i and eps_j are independent", "independent"),
        ("e has mean zero", "mean(x) = 0"),
        ("MSE(b_1) = V[b_1]", "MSE is not a function"),
        ("e_1 = 1e1", "1e1"),
        (r"b \overset{H_0}{=} beta", "overset"),
        (r"b = beta \tag{for large n}", "tag"),
        (r"\mathcal{H} = H", "mathcal"),
        (r"sigma\textsuperscript{2} = 2 sigma", "textsuperscript"),
    ],
)
def test_check_refuses_what_would_change_the_claim(statement, quoted):
    with pytest.raises(NotationError, match=re.escape(quoted)):
        LINEAR.check(statement)


@pytest.mark.parametrize("statement", [r"H = H' \\ M = M'", "$H = H'$ $M = M'$", "H = H'\nM = M'"])
def test_line_break_separates_two_relations(statement):
    assert LINEAR.check(statement).statement == "H = H' and M = M'"


@pytest.mark.parametrize(
    ("model", "statement", "verdict"),
    [
        (LINEAR.given("A is k x n", "A y is unbiased for beta"), "A X = I", "undecided"),
        (
            Model("w, u, v: random", "u and v are independent"),
            "E[u^2 v] = E[u^2] E[v]",
            "undecided",
        ),
        (Model("w, u, v: random", "u and v are independent"), "V[u + v] = V[u]", "refuted"),
        (Model("the u_i are iid", "E[u_1] = 0"), "E[u_i] = E[u_j]", "proved"),
    ],
)
def test_counterexample_respects_what_a_word_says_beyond_its_hypothesis(model, statement, verdict):
    assert model.check(statement).verdict == verdict


@pytest.mark.parametrize(
    "given",
    ["z has finite variance", "z has finite second moments", "z is a scalar with finite moments"],
)
def test_subject_with_finite_moments_is_random(given):
    assert Model(given).check("V[z] = 0").verdict == "refuted"
