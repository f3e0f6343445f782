"""The display and ledger record of a result."""

import pytest

from hatmatrix.proof import (
    Model,
    ProofFailed,
    likelihood_model,
    linear_model,
)
from hatmatrix.records import RECORD_MIME, CheckFailed


def test_proof_result_has_text_markdown_and_record(m):
    assert m.prove("M X = 0").to_mime_bundle() == {
        "text/plain": "M X = 0: proved, using A3.",
        "text/markdown": "✓ $M X = 0$. Proved for all $n$ and $k$, using A3.",
        RECORD_MIME: {
            "kind": "proof",
            "statement": "$M X = 0$",
            "assumptions": ["A3"],
            "outcome": "proved",
        },
    }


def test_record_kind_depends_on_the_check(m):
    assert RECORD_MIME not in m.check("M X = 0").to_mime_bundle()
    assert m.refute("H = H H = I").to_mime_bundle()[RECORD_MIME] == {
        "kind": "counterexample",
        "statement": "$H = H H = I$",
        "assumptions": [],
        "outcome": "refuted",
    }
    assert m.nonnegative("SSE").to_mime_bundle()[RECORD_MIME]["kind"] == "theorem"
    assert issubclass(ProofFailed, CheckFailed)
    assert [bool(r) for r in (m.check("H = I"), m.check("H = H"), m.refute("H = I"))] == [0, 1, 1]


@pytest.mark.parametrize(
    ("statement", "plain_text", "markdown"),
    [
        ("1 + 1 = 2", "proved.", "✓ $1 + 1 = 2$. Proved."),
        ("iota'iota = n", "proved.", r"✓ $\iota' \iota = n$. Proved for all $n$."),
        (
            "iota'e = 0",
            "proved, using A3 and the intercept.",
            r"✓ $\iota' e = 0$. Proved for all $n$ and $k$, using A3 and the intercept.",
        ),
        (
            "K K^-1 E[R b]/c = R beta/c",
            "proved, using A1, A3, A4, K invertible and c != 0.",
            r"✓ $\frac{K K^{-1} \operatorname{E}[R b]}{c} = \frac{R \beta}{c}$. Proved for all "
            r"$n$, $k$ and $J$, using A1, A3, A4, $K$ invertible and $c \neq 0$.",
        ),
    ],
)
def test_result_reports_sizes_and_assumptions(statement, plain_text, markdown):
    m = linear_model(intercept=True).given("R: J x k", "K := R C R'", "K invertible", "c: scalar")
    result = m.given("c != 0").check(statement)
    assert result.text.partition(": ") == (statement, ": ", plain_text)
    assert result.markdown == markdown
    assert result.statement == statement


def test_undecided_result_is_not_presented_as_false():
    result = Model().check("pi > 3")
    assert result.text == "pi > 3: undecided. Neither a proof nor a small counterexample was found."
    assert result.markdown == (
        r"$\pi > 3$ is undecided, which does not "
        "make it false. Neither a proof nor a small counterexample was found."
    )


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "diff(ell(beta, sigma^2), beta) = X'(y - X beta)/sigma^2",
            "(∂ ell(beta, sigma^2))/(∂ beta) = (X'(y - X beta))/(sigma^2)",
        ),
        ("E[s2] = (n (1/n)) sigma^2/(2 - k/k)", "E[s^2] = ((n ((1)/(n))) sigma^2)/(2 - (k)/(k))"),
        ("SSE tr(H) = k e'e", "SSE tr(H) = k e'e"),
    ],
)
def test_failed_step_is_plain_text_in_a_traceback(source, expected):
    with pytest.raises(ProofFailed) as failure:
        likelihood_model().derive(source)
    assert str(failure.value).splitlines()[1].partition(" is true")[0] == expected


def test_assumptions_are_formatted_as_plain_text():
    m = Model("eps: random", "eps ~ N(0, 1)", "P: n x p", "Q: n x (n - p)", "I = [P Q]")
    assert m.prove("E[eps] P'P = 0").text == "E[eps] P'P = 0: proved, using eps ~ N(0, 1)."
    assert m.prove("P'Q = 0").text.split() == [
        "P'Q",
        "=",
        "0:",
        "proved,",
        "using",
        "I",
        "=",
        "[P",
        "Q].",
    ]


def test_plain_text_keeps_a_suggested_hypothesis_parsable():
    model = Model("x: n x 1", "c := 1/sum_i (x_i - x_bar)^2")
    suggestion = model.check("c > 0").text.split("`")[1]
    assert model.given(suggestion).check("c > 0").verdict == "proved"


@pytest.mark.parametrize(
    ("givens", "statement", "expected"),
    [
        (["A x = c x"], "A A x = c^2 x", "Here A is n×n, x is n×1 and c is a scalar."),
        (["A and B are symmetric", "A B = 0"], "A = B", "Here A and B are n×n."),
        (["B is symmetric", "A x = 0"], "B' = B", "Here B is n×n."),
        (["X is n x k", "y = X beta + u"], "y - u = X beta", "Here beta is k×1 and u is n×1."),
        (
            ["y = X beta + u", "E[u] = 0"],
            "E[y] = X beta",
            "Here X is n×k, beta is k×1 and u is n×1; X and beta are fixed.",
        ),
        (["u: n x 1 random", "A is n x n", "u ~ N(0, I)"], "A u ~ N(0, A A')", "Here A is fixed."),
        (["A: n x n", "A is symmetric"], "A' = A", "using A symmetric."),
    ],
)
def test_result_ends_with_what_was_inferred(givens, statement, expected):
    assert Model(*givens).check(statement).text.endswith(expected)


def test_derivation_and_theorem_end_with_what_was_inferred():
    model = Model("u: n x 1 random", "u ~ N(0, I)", "z = A u")
    note = r"Here $A$ is $\mathrm{dim}_{1} \times n$"
    assert model.derive("z = A u | z").markdown.endswith(f"{note}.")
    assert model.normal("z", "0", "A A'").markdown.endswith(f"{note}; $A$ is fixed.")
