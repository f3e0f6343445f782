"""Each rewriting rule proves a true step, and rejects a similar false one."""

import pytest

from hatmatrix.proof import Model
from hatmatrix.proof.algebra import prover
from hatmatrix.proof.algebra.prover import run_search
from hatmatrix.proof.syntax.declarations import get_definitions

BASE_MODEL = Model(
    *("P, Q, R: n x n", "X: n x k", "G: k x k", "a, v, t: n x 1", "g: k x 1", "c, d: scalar"),
    *("s: positive", "u, w: n x 1 random", "z: k x 1 random", "r: random", "Z: (k - 1) x 2"),
)


def is_provable(facts, statement, step_limit=prover.QUICK_STEP_LIMIT):
    """Return whether the prover alone proves `statement` from `facts`."""
    model = BASE_MODEL.given(*filter(None, facts.split("; ")))
    cited = [*get_definitions(model.scope), *model.scope.givens]
    return prover.is_provable(model.scope, *model.parse_equation(statement), cited, step_limit)


UPDATED_INVERSE = "(P^-1 - P^-1 a v'P^-1/(1 + v'P^-1 a))"  # Sherman and Morrison's inverse
STEPS = [
    # Products, traces and inverses
    ("", "(a'v) P a = P a (v'a)", "(a'v) P a = P v (a'a)"),
    ("", "tr(P a v') = v'P a", "tr(P a v') = a'P v"),
    ("", "tr(P Q R) = tr(Q'P'R')", "tr(P Q R) = tr(P'Q'R')"),
    ("", "tr(Z'Z + I) + tr(Z Z' + I) = 2 tr(Z'Z) + k + 1", "tr(Z Z' + I) = tr(Z'Z) + k"),
    ("", "P^0 + P^1 + P^3 = I + P (I + P P)", "P^0 = P"),
    ("", "(P Q)^-1 = Q^-1 P^-1", "(P Q)^-1 = P^-1 Q^-1"),
    ("", "(P')^-1 = (P^-1)'", "(P')^-1 = P^-1"),
    ("", "(P^2)^-1 = P^-1 P^-1", "(P^2)^-1 = P^2"),
    ("", "(P^-1)^-1 = P", "(P^-1)^-1 = I"),
    ("", "(P/c)^-1 = c P^-1", "(P/c)^-1 = P^-1/c"),
    ("", "(2 s P + 2 s Q)^-1 = (P + Q)^-1/(2 s)", "(P + Q)^-1 = P^-1 + Q^-1"),
    ("", "(P + P')^-1' = (P + P')^-1", "(P + Q)^-1' = (P + Q)^-1"),
    ("", "(X'X)^-1 X'X = I", "X (X'X)^-1 X' = I"),
    ("", "(I + P Q)^-1 P = P (I + Q P)^-1", "(I + P Q)^-1 P = P (I + P Q)^-1"),
    ("K := P Q", "K^-1 = Q^-1 P^-1", "K^-1 = K"),
    ("", "1/c + 1/d = (c + d)/(c d)", "1/c + 1/d = 2/(c + d)"),
    ("", "1/(1 + 1/(1 + c)) = (1 + c)/(2 + c)", "1/(1 + 1/c) = 1 + c"),
    ("", "1/(c + 1)^2 - 1/(c + 1) = -c/(c + 1)^2", "1/(c + 1)^2 = 1/(c + 1)"),
    ("", "1/(s + s^2) = 1/s - 1/(1 + s)", "1/(s + s^2) = 1/(1 + s)"),
    ("", "log(c + d) = log(d + c)", "log(c) = log(d)"),
    # Derivatives
    ("", "diff(c^3 + c^1 + c^0 - d, c) = 3 c^2 + 1", "diff(c^3, c) = 3 c^3"),
    ("", "diff(c^-3, c) = -3/c^4", "diff(c^-1, c) = 1/c^2"),
    ("", "diff(log(1 + c^2), c) = 2 c/(1 + c^2)", "diff(log(1 + c^2), c) = 1/(1 + c^2)"),
    ("", "diff(s^3, s^2) = 3 s/2", "diff(s^3, s^2) = 3 s^2"),
    ("", "diff(diff(s^6, s^2), s) = 12 s^3", "diff(diff(s^6, s^2), s^2) = 12 s^3"),
    ("", "diff(c a + v, c) = a", "diff(v, c) = v"),
    ("", "diff((P + c Q)^-1 a, c) = -(P + c Q)^-1 Q (P + c Q)^-1 a", "diff(c^2 a, c) = c a"),
    ("", "diff(tr((c P)^2 + c P^0), c) = 2 c tr(P P) + n", "diff(tr(c P), c) = n"),
    ("", "diff(t'P t, t) = (P + P') t", "diff(t'P t, t) = 2 P t"),
    ("", "diff(X g, g) = X", "diff(P t, t) = P'"),
    ("", "diff((a't) v, t) = v a'", "diff((a't) v, t) = a v'"),
    ("", "diff((t'a)^2 t, t) = (t'a)^2 I + 2 (t'a) t a'", "diff((t'a) t, t) = (t'a) I"),
    ("", "diff(diff(t'X g, t), g) = X", "diff(diff(t'P a, t), a) = P'"),
    ("", "diff(diff(diff(c (a't)^2, t), t) v, c) = 2 a a'v", "diff(diff(c t't, t), c) = t"),
    # Moments
    ("", "E[P u + c a] = P E[u] + c a", "E[r u] = E[r] E[u]"),
    ("", "E[r P] = E[r] P", "E[r P] = r P"),
    ("", "V[P u + a] = P V[u] P'", "V[P u] = P'V[u] P"),
    ("", "Cov[z, u] = Cov[u, z]'", "Cov[w, u] = Cov[u, w]"),
    ("", "V[u]' = V[u]", "Cov[u, w]' = Cov[u, w]"),
    ("", "E[u'P w] = tr(P Cov[w, u]) + E[u]'P E[w]", "E[u'P w] = tr(P Cov[u, w]) + E[u]'P E[w]"),
    ("", "E[(a'u) X z] = X Cov[z, u] a + X E[z] E[u]'a", "E[(a'u) w] = E[a'u] E[w]"),
    ("", "E[r u'] = Cov[r, u] + E[r] E[u]'", "E[r u'] = Cov[r, u]"),
    ("", "E[E[u] u'] = E[u] E[u]'", "E[u u'] = E[u] E[u]'"),
    ("", "E[2 r^3 + 1] = 2 E[r r r] + 1", "E[r^3] = E[r^4]"),
    ("r ~ N(c, s)", "E[r^3] = c^3 + 3 c s", "E[r^4] = 3 s^2"),
    ("u ~ N(0, P)", "E[u u'Q u u'] = P (Q + Q') P + tr(Q P) P", "E[u u'u u'] = 3 P P"),
    ("u ~ N(0, I)", "V[u'u] = 2 n", "E[r u'u] = n E[r] + 2 E[u]'Cov[u, r]"),
    ("E[u u'] = s I", "E[u'P u] = s tr(P)", "V[u] = s I"),
    # Equations that are cited
    ("P symmetric", "a'P v = v'P a", "P Q = Q'P"),
    ("P = Q'", "P' a = Q a", "P = Q"),
    ("P a = v", "t'P a + a'P't = 2 v't", "a'P = v'"),
    ("P Q = R", "tr(Q X X'P) = tr(X'R X)", "Q P = R"),
    ("P idempotent", "tr(P Q P) = tr(P Q)", "P Q P = P Q"),
    ("P P P = Q", "tr(P^4) = tr(P Q)", "tr(P) = tr(Q)"),
    ("a'a = 1", "(a a')^3 = a a'", "a a' = I"),
    ("a a' = P", "(v'a) (t'a) = v'P t", "a'a = 1"),
    ("a a' = P", "(a'v) a = P v", "(a'v) t = P v"),
    ("a a' = P", "(v'a) a' = v'P", "(v'a) t' = v'P"),
    ("a a' = P", "(v'a) (a't) Q = (v'P t) Q", "(v'a) Q = Q"),
    ("a v' = P", "(t'a) (v't) = t'P t", "(t'a)^2 = t'P t"),
    ("c P = Q", "c^2 P P = Q Q", "P = Q"),
    ("c^2 = d", "c^5 = c d^2", "c = d"),
    ("s P = s^2 Q", "P = s Q", "P = Q"),
    ("P/s + P = Q", "(1 + s) P = s Q", "P = Q"),
    ("c/(1 + d) = 2", "c = 2 + 2 d", "c = 2"),
    ("c P Q = R; d Q P = R", "d R P = c P R", "P R = R P"),
    ("tr(P) I = Q", "Q Q = tr(P) Q", "tr(P) = 0"),
    ("P Q = P; Q P = Q", "P P = P", "P = Q"),
    ("P Q = Q P", "Q^3 P^2 = P^2 Q^3", "P'Q = Q P'"),
    ("P Q = Q P; P invertible", "P^-1 Q = Q P^-1", "Q = P^-1"),
    # Cancelling: real matrices, and invertible ones
    ("X'X G = 0", "X G = 0", "G = 0"),
    ("G X'X = 0", "G X' = 0", "X G = 0"),
    ("P'Q R = 0", "R'Q'P = 0", "Q R = 0"),
    ("P'P = Q'P; Q'Q = P'Q", "P = Q", "P = 0"),
    ("P P' = P Q'; Q Q' = Q P'", "P = Q", "Q = 0"),
    ("P invertible; P X = 0", "X = 0", "P = 0"),
    ("G invertible; X G = 0", "X = 0", "G = 0"),
    ("P + Q invertible; P X + Q X = a g'", "X = (P + Q)^-1 a g'", "X = a g'"),
    ("P + Q invertible; P X = -Q X", "X = 0", "P = -Q"),
    ("G + G'G invertible; X G = -X G'G", "X = 0", "G = 0"),
    ("", f"(P + a v')^-1 X = {UPDATED_INVERSE} X", "(P + a v')^-1 X = P^-1 X"),
    ("", f"X'(P + a v')^-1 = X'{UPDATED_INVERSE}", "X'(P + a v')^-1 = X'P^-1"),
    ("P positive definite; P a = P v", "a = v", "a = 0"),
]


@pytest.mark.parametrize(("facts", "true", "false"), STEPS)
def test_true_step_is_provable_and_a_similar_false_step_is_not(facts, true, false):
    assert is_provable(facts, true)
    assert not is_provable(facts, false, prover.QUICK_STEP_LIMIT // 5)


@pytest.mark.parametrize(
    ("step", "cited"),
    [
        ("K = P Q", "K"),
        ("f(a) = a'K a", "f"),
        ("f(a) = a'P Q a", "f, K"),
        ("f(a + v) = f(v + a)", ""),
        ("diff(f(t), t) = (K + K') t", "f"),
        ("diff(f(t), t) + diff(f(t), t) = 2 diff(f(t), t)", ""),
        ("diff(t'K a, t) = K a", ""),
        ("E[f(a) u] = f(a) E[u]", ""),
        ("E[f(u)] = tr(K E[u u'])", "f"),
        ("E[y] = K E[u]", "y"),
        ("E[Y] = E[r] K", "Y"),
        ("E[P Y Q] - E[Q] = E[P Y Q] - Q", ""),
    ],
)
def test_definition_is_not_expanded_unless_cited(step, cited):
    model = BASE_MODEL.given("K := P Q", "f(t) := t'K t", "y := K u", "Y := r K")
    names = cited.split(", ") if cited else []

    def holds(names):
        return prover.is_provable(
            model.scope, *model.parse_equation(step), list(model.facts.only(names)), 5000
        )

    assert holds(names)
    assert not any(holds(set(names) - {name}) for name in names)


@pytest.mark.parametrize(
    "step",
    [
        "f(a) = f(v)",
        "f(a) = h(a)",
        "E[f(u)] = f(u)",
        "E[Y] = Y",
        "E[Y a] = E[Y v]",
        "E[log(r)] = log(r)",
        "E[1/r] = 1/r",
        "E[Y^-1] = Y^-1",
        "diff(f(t), t) = diff(h(t), t)",
        "diff(E[r], c) = 0",
        "diff(m, c) = 0",
        "1/(c - c) = 1/(d - d)",
    ],
)
def test_unexpanded_terms_are_not_conflated(step):
    model = BASE_MODEL.given("f(t) := t't", "h(t) := a't", "Y := r P", "m := E[r]")
    assert not prover.is_provable(model.scope, *model.parse_equation(step), [], 5000)


def test_step_over_the_quick_limit_is_retried_with_the_thorough_limit():
    model, step = Model("P, Q: n x n"), "(P + Q)^12 = (Q + P)^12"
    assert not is_provable("", step)
    assert model.check(step).verdict == "proved"
    assert model.derive(step).verdict == "proved"


@pytest.mark.parametrize("step_limits", [(1000, 5000, 1000, 4000), (5000, 1000, 4000)])
def test_run_search_result_is_independent_of_earlier_limits(m, step_limits):
    def spend_steps(expander, facts):
        expander.algebra.budget.consume(3000)
        return True

    for step_limit in step_limits:
        assert run_search(spend_steps, (), m.scope, [], step_limit, True) == (step_limit > 3000)
