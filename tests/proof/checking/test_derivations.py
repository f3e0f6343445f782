"""Parsing of derivations, and the judgement of each step."""

import pytest

from hatmatrix.proof import (
    Model,
    NotationError,
    ProofFailed,
    data_model,
    likelihood_model,
    linear_model,
    text,
)
from tests.proof.helpers import get_error_message

INFORMATION = likelihood_model(lesson=11).given("L := ell(beta, sigma^2)")
DERIVATIONS = {
    "Gauss-Markov": (
        linear_model(lesson=8).given("a: n x 1", "c: k x 1", "X'a = c"),
        """
        V[a'y] - V[c'b] = sigma^2 a'a - V[c'b]          | variance of y
            = sigma^2 a'a - sigma^2 c'C c               | variance of b
            = sigma^2 (a'a - a'X C X'a)                 | X'a = c
            = sigma^2 a'(I - H) a                       | H
            = sigma^2 a'M a                             | M
            = sigma^2 (M a)'(M a)                       | M symmetric, M idempotent
        """,
    ),
    "s2 is unbiased": (
        linear_model(lesson=7),
        """
        E[s2] = E[e'e]/(n - k)                          | s2, SSE
            = E[y'M y]/(n - k)                          | e = M y, M symmetric, M idempotent
            = E[eps'M eps]/(n - k)                      | y, M X = 0, M symmetric
            = tr(M E[eps eps'])/(n - k)
            = sigma^2 tr(M)/(n - k)                     | A2
            = sigma^2                                   | trace of M
        """,
    ),
    "information about beta": (
        INFORMATION,
        """
        -E[diff(diff(L, beta), beta)] = -E[diff(X'(y - X beta)/sigma^2, beta)] | L, ell, S
            = X'X/sigma^2
        """,
    ),
    "information across": (
        INFORMATION,
        """
        -E[diff(diff(L, beta), sigma^2)] = -E[diff(X'(y - X beta)/sigma^2, sigma^2)] | L, ell, S
            = X'(E[y] - X beta)/sigma^4
            = 0                                         | A5
        """,
    ),
    "information about sigma^2": (
        INFORMATION,
        """
        -E[diff(diff(L, sigma^2), sigma^2)] = E[S(beta)]/sigma^6 - n/(2 sigma^4) | L, ell
            = E[(y - X beta)'(y - X beta)]/sigma^6 - n/(2 sigma^4)  | S
            = n sigma^2/sigma^6 - n/(2 sigma^4)         | A5
            = n/(2 sigma^4)
        """,
    ),
    "restricted estimator": (
        data_model(lesson=15).given(
            *("R: J x k", "r: J x 1", "K := R C R'", "K invertible", "d := R b - r"),
            "b_r := b - C R'K^-1 d",
        ),
        """
        S(b_r) - S(b) = (b_r - b)'X'X (b_r - b)         | S, normal equations
            = (C R'K^-1 d)'X'X C R'K^-1 d               | b_r
            = (R'K^-1 d)'C R'K^-1 d                     | C
            = d'K^-1' K K^-1 d                          | K
            = d'K^-1 d
            = (R b - r)'K^-1 (R b - r)                  | d
        """,
    ),
}


@pytest.mark.parametrize("name", DERIVATIONS)
def test_derive_fails_if_any_line_or_citation_is_mutated(name):
    model, source = DERIVATIONS[name]
    lines = [line.partition("|") for line in source.strip().splitlines()]

    def find_first_fault(index, expression, reasons):
        rows = [
            f"{expression}|{reasons}" if i == index else "".join(line)
            for i, line in enumerate(lines)
        ]
        return next((j.line, j.status) for j in model.judge("\n".join(rows)) if j.status != "ok")

    for index, (expression, _, reasons) in enumerate(lines):
        left, right = expression.split("=")
        mutated = f"{left}= {right} + {'beta' if name == 'information across' else 'I'}"
        assert find_first_fault(index, mutated, reasons) == (index + 1, "false")
        cited = reasons.split(",") if reasons else []
        for replaced_index in range(len(cited)):
            others = [*cited[:replaced_index], "definition of e", *cited[replaced_index + 1 :]]
            assert find_first_fault(index, expression, ",".join(others)) == (
                index + 1,
                "unsupported",
            )
    assert model.given().derive(source).verdict == "proved"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            "\n H = H H | H idempotent \n = I",
            "Line 2: H H = I\n"
            "This is false. With n = 2, k = 1, X = [[1], [1]]: the left side is [[1/2, 1/2], "
            "[1/2, 1/2]] and the right side is [[1, 0], [0, 1]].",
        ),
        (
            "H H = H | H symmetric",
            "Line 1: H H = H\n"
            "H H = H is true, but does not follow from H symmetric alone. Citing 'H "
            "idempotent' as well would do.",
        ),
        (
            "H X = X | H idempotnet",
            "Line 1: H X = X\n"
            "“H idempotnet” is not a known fact. Did you mean `H idempotent` or `M idempotent` "
            "or `H X = X`?",
        ),
        (
            "M X + H M X + (tr(H) - k) X = 0",
            "Line 1: M X + H M X + (tr(H) - k) X = 0\n"
            "M X + H M X + (tr(H) - k) X = 0 is true, but needs a reason: cite one after `|`.",
        ),
        (
            "1/(k - 1) = 1/(k - 1)",
            "Line 1: 1/(k - 1) = 1/(k - 1)\n"
            "(1)/(k - 1) = (1)/(k - 1) could not be decided, so it may well be true. "
            "k - 1 is not known to be nonzero. If it is, give `k - 1 > 0` or `k - 1 != 0`.",
        ),
    ],
)
def test_derive_error_names_the_line_and_the_missing_citation(m, source, message):
    assert get_error_message(ProofFailed, m.derive, source) == message


def test_derive_error_has_markdown(m):
    with pytest.raises(ProofFailed) as failure:
        m.derive("H = H\n= H'")
    assert (
        failure.value.markdown
        == "Line 2: $H = H'$ is true, but uses `H symmetric` without saying so."
    )


@pytest.mark.parametrize(
    ("source", "status", "message"),
    [
        ("H H = H | H idempotent", "ok", ""),
        ("H H = H", "unsupported", "$H H = H$ is true, but needs a reason: cite one after `|`."),
        (
            "H H = H | algebra",
            "unsupported",
            "$H H = H$ is true, but needs a reason: cite one after `|`.",
        ),
        (
            "H H = H | algebra, A2",
            "unsupported",
            "$H H = H$ is true, but does not follow from algebra; A2 alone.",
        ),
        (
            "H H = H | M, A2",
            "unsupported",
            "$H H = H$ is true, but does not follow from definition of $M$; A2 alone.",
        ),
        (
            "H H = H | A2, M, b, H symmetric, e",
            "unsupported",
            "$H H = H$ is true, but does not follow from definitions of $M$, $b$ and $e$; A2; "
            "$H$ symmetric alone.",
        ),
        (
            "b' = y'X C | b",
            "unsupported",
            "$b' = y' X C$ is true, but uses `C symmetric` without saying so.",
        ),
        (
            "tr(H) = n | trace of H",
            "false",
            r"$\operatorname{tr}(H) = n$ is false. Take $n = 2$, $k = 1$, $X = (1, 1)'$. Then "
            r"$\operatorname{tr}(H) = 1$ but $n = 2$.",
        ),
        (
            "k/(k - 1) = k/(k - 1)",
            "undecided",
            r"$\frac{k}{k - 1} = \frac{k}{k - 1}$ could not be decided, so it may well be true. "
            "$k - 1$ is not known to be nonzero. If it is, give `k - 1 > 0` or `k - 1 != 0`.",
        ),
        (
            "E[1/SSE] = E[1/SSE]",
            "undecided",
            r"$\operatorname{E}\left[\frac{1}{\mathrm{SSE}}\right] = "
            r"\operatorname{E}\left[\frac{1}{\mathrm{SSE}}\right]$ could not be decided, so it "
            r"may well be true. $\frac{1}{\mathrm{SSE}}$ is not a polynomial: its expectation "
            "may not exist.",
        ),
        (
            "log(n + 1) >= log(n) - 1",
            "undecided",
            r"$\operatorname{log}(n + 1) \geq \operatorname{log}(n) - 1$ could "
            "not be decided, so it may well be true. Neither a proof nor a small "
            "counterexample was found. Try smaller steps.",
        ),
        (
            "H H = H | H idempotnet",
            "bad citation",
            "“H idempotnet” is not a known fact. Did you mean `H idempotent` or `M idempotent` "
            "or `H X = X`?",
        ),
        ("H H = H | qqqq", "bad citation", "“qqqq” is not a known fact."),
        ("H H = H | " + "q" * 90, "bad citation", f"“{'q' * 80}” is not a known fact."),
        ("H H = H | cyclic", "bad citation", "“cyclic trace” does not apply to this step."),
        ("H H = H | Theorem A.1", "bad citation", "“transpose” does not apply to this step."),
        (
            "H H = H | Theorem 9.1",
            "bad citation",
            "“Theorem 9.1” cannot be cited by its number. In its place, write the equation "
            "that you use, as in `| M X = 0`.",
        ),
        (
            "H H = H | result 4.2",
            "bad citation",
            "“result 4.2” cannot be cited by its number. In its place, write the equation that "
            "you use, as in `| M X = 0`.",
        ),
        (
            "H H = H | variance of s2",
            "bad citation",
            "“variance of s2” is not known to hold in this model.",
        ),
    ],
)
def test_judge_message_explains_the_status(m, source, status, message):
    (step,) = m.judge(source)
    assert (step.status, step.message) == (status, message)
    assert (step.counterexample is not None) == (status == "false")
    assert bool(step.facts) == ("|" in source and status != "bad citation")


def test_judge_gives_every_step_a_status(m):
    judgements = m.judge("""
        tr(H H) = tr(H)     | H idempotent
            = k             | A2
            = k             | H idempotnet

            = n
            = diff(E[eps'eps], sigma^2)
    """)
    assert [(j.line, j.status) for j in judgements] == [
        *[(1, "ok"), (2, "unsupported"), (3, "bad citation"), (5, "false"), (6, "undecided")]
    ]
    assert [fact.text for fact in judgements[0].facts] == ["H idempotent"]


def test_judge_names_an_uncited_symmetry_if_citable(m):
    source = "b' = y'X C | b"
    assert "uses `C symmetric` without saying so" in m.judge(source)[0].message
    assert "symmetric" not in m.judge(source, only=["b"])[0].message
    any_rank = data_model(full_rank=False)  # where the table's "H symmetric" cannot be proved
    assert any_rank.judge("M X = 0")[0].status == "unsupported"


@pytest.mark.parametrize(
    ("source", "markdown"),
    [
        ("e = M y | residual-maker", ["$e = M y$"]),
        ("M M' = M | Theorem 5.4", ["$M$ symmetric", "$M$ idempotent"]),
        ("e = M y | Theorem 5.4, A2, H", ["$e = M y$", "A2", "definition of $H$"]),
        ("H = H | Theorem 5.2", ["$H$ idempotent"]),
        ("e = M y | e = M y, M symmetric, M symmetric", ["$e = M y$", "$M$ symmetric"]),
        ("M = M' | M = M'", ["$M = M'$"]),
        ("M = M' | M symmetric idempotent", ["$M$ symmetric"]),
        ("C X'X = I | C inverts X'X", ["$C X' X = I$"]),
        ("E[y] = X beta | mean of y", ["mean of $y$"]),
    ],
)
def test_reasons_are_shown_as_cited_without_unused_lemmas(m, source, markdown):
    (step,) = m.judge(source)
    assert (step.status, [fact.label for fact in step.facts]) == ("ok", markdown)


def test_derivation_endpoints_compare_as_written(m):
    derivation = m.parse_derivation("(X')M\n= (M X)' | M symmetric\nX'M = 0 | M X = 0")
    assert [derivation.first, derivation.last] == m.parse_equation("X′ * M = 0")
    assert derivation.first != m.parse("(M'X)'")


@pytest.mark.parametrize(
    ("source", "line", "message"),
    [
        (
            "H = H \n = X X",
            2,
            "Line 2: X is n×k, so X X has no meaning: did you mean X'X?\n    = X X\n        ^",
        ),
        (
            "H = H\n\n= C | A3",
            3,
            "Line 3: H is n×n and C is k×k, so they cannot be equal.\n    = C\n    ^",
        ),
        ("H = H\nM = M", 2, "Line 2: Expected = at the start of this line.\n    M = M\n    ^"),
        ("H = H\nH", 2, "Line 2: Expected = at the start of this line.\n    H\n    ^"),
        ("\n\n= H", 1, "Line 1: Expected a first step, such as: a = b.\n    = H\n    ^"),
        (
            "k < n\n> 1",
            2,
            "Line 2: This chain has both < and >, so it does not compare its two ends.\n"
            "    > 1\n    ^",
        ),
        ("H = H | " + "A1, " * 13, 1, "Line 1: A step may cite at most 12 facts."),
        ("H = H |" + "a" * 1001, 1, "Line 1: A step may cite at most 12 facts."),
        ("H" + "\n= H" * 61, 62, "Line 62: A derivation may have at most 60 steps."),
        ("H", None, "A derivation needs at least one step, such as: a = b | reason."),
        ("I = I", None, "Nothing here gives I a size: write I_n or I_k."),
    ],
    ids=lambda value: str(value)[:20],
)
def test_parse_derivation_error_names_the_line(m, source, line, message):
    with pytest.raises(NotationError) as failure:
        m.parse_derivation(source)
    assert (failure.value.line, str(failure.value)) == (line, message)


@pytest.mark.parametrize(
    ("source", "steps"),
    [
        ("H\n== M = I | a; b", [(2, "H = M", ("a", "b")), (2, "M = I", ("a", "b"))]),
        ("H = M\nM = H'\nH = 0", [(1, "H = M", ()), (2, "M = H'", ()), (3, "H' = 0", ())]),
        ("H | a\n= M", [(2, "H = M", ("a",))]),
        ("I = 0\n= H", [(1, "I = 0", ()), (2, "0 = H", ())]),
        (
            "H = H | f(a, b) and  Cov[a, b],, x | y",
            [(1, "H = H", ("f(a, b)", "Cov[a, b]", "x | y"))],
        ),
        (
            "H = H | I - H symmetric, idempotent",
            [(1, "H = H", ("I - H symmetric", "I - H idempotent"))],
        ),
        ("H = H |" + ("a," * 12).rjust(1000), [(1, "H = H", ("a",) * 12)]),
        ("H" + "\n= H" * 60, [(line, "H = H", ()) for line in range(2, 62)]),
    ],
    ids=range(8),
)
def test_parse_derivation_splits_lines_into_steps(m, source, steps):
    actual = m.parse_derivation(source).steps
    assert [(s.line, f"{text(s.left)} = {text(s.right)}", s.citations) for s in actual] == steps


@pytest.mark.parametrize(
    ("source", "conclusion", "claim"),
    [
        ("k = k = n", "k = n", ("=", "k", "n")),
        ("1 <= k = k", "1 <= k", (">=", "k", "1")),
        (r"1 \le k < n", "1 < n", (">", "n", "1")),
        ("n > k ≥ 1", "n > 1", (">", "n", "1")),
    ],
)
def test_derivation_claim_combines_the_relations(m, source, conclusion, claim):
    derivation = m.parse_derivation(source)
    actual = derivation.claim
    assert (actual.relation, text(actual.left), text(actual.right)) == claim
    assert (derivation.fact.text, derivation.fact.claims) == (conclusion, (actual,))


@pytest.mark.parametrize(
    "source",
    [
        "x'x <= x'x + 2\nx'x <= x'x + 1",
        "x'x >= 0\nx'x >= x'x/2",
        "x'x + 1 > 0\nx'x + 1 = 1 + x'x",
    ],
)
def test_first_side_that_is_repeated_after_an_inequality_is_not_judged_false(source):
    with pytest.raises(NotationError, match="Line 2: Expected = at the start"):
        Model("x: n x 1").judge(source)


@pytest.mark.parametrize(
    "source", ["Cov[eps_i, eps_j] = 0 | A1, A2", "[I_n]_ij = 0", "[I_n]_ij = 0\n < 1"]
)
def test_derive_reports_the_restriction_on_its_indices(source):
    result = linear_model().given("i != j").derive(source)
    assert result.statement.endswith(" for i != j")
    assert r"for $i \neq j$" in result.statement_markdown
    assert r"for $i \neq j$" in result.markdown
