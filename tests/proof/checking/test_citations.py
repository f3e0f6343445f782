"""Resolution of citations, and the table of citable facts."""

import re

import pytest

from hatmatrix.proof import (
    CitationError,
    Model,
    linear_model,
)


@pytest.mark.parametrize(
    ("step", "citation"),
    [
        *[
            ("H = X C X'", c)
            for c in ("H", "definition of H", "def of H", "by the definition of H", "H = XCX'")
        ],
        *[
            ("M M' = M", c)
            for c in (
                "M symmetric and idempotent",
                "M is symmetric; M is idempotent",
                "MM = M, M = M'",
                "M symmetric idempotent",
                *("residual-maker", "Residual Maker", "Theorem 5.4", "by theorem 5.4", "Thm. 5.4"),
                "M is symmetric and idempotent",
                "M is idempotent and symmetric",
                "-M = -M', M M - M = 0",
                "M^2 = M and M′ = M",
            )
        ],
        *[("E[eps eps'] = sigma^2 I", c) for c in ("A2", "a2", "E[εε'] = σ²I")],
        *[("X'e = 0", c) for c in ("e'X = 0", "e, Normal Equations")],
        *[("s2 = SSE/(n - k)", c) for c in ("s2", "s²", "definition of s^2")],
        *[("C X'X = I", c) for c in ("A3", "X'X invertible", "X’X is invertible", "C inverts X’X")],
        *[("H = X C X'", c) for c in ("defn. H", "def. of H", "the definition H", "H' = X C'X'")],
        *[("X'e = 0", c) for c in ("0 = X'e", "0 = e'X", "-X'e = 0")],
        ("V[b] = sigma^2 C", "Cov[b, b] = sigma^2 C"),
        ("E[s2] = sigma^2", "s² unbiased"),
        ("tr(H M) = tr(M H)", "tr(AB) = tr(BA)"),
        ("n/n = 1", "cancel"),
        ("(X C)' = C'X'", "(AB)'=B'A'"),
        ("(X C)' = C'X'", "Theorem A.1"),
        ("V[H y] = H V[y] H'", "by theorem A.18"),
        ("(I - H)(I - H) = I - 2 H + H H", "multiply out"),
    ],
)
def test_citations_accept_informal_spellings(m, step, citation):
    assert [j.status for j in m.judge(f"{step} | {citation}")] == ["ok"]


@pytest.mark.parametrize(
    "citation",
    [
        *(
            "H = I",
            "H invertible",
            "h",
            "cyclic trace",
            "H = H",
            "e = -M y",
            "h' = h",
            "h symmetric",
        ),
        *("symmetric", "C symmetric idempotent", "k > n", "n > 2", "X'X positive definite"),
    ],
)
def test_citation_of_an_unestablished_fact_is_rejected(m, citation):
    assert m.judge(f"H = I | {citation}")[0].status == "bad citation"


@pytest.mark.parametrize("declared", ["H0", "H_0"])
@pytest.mark.parametrize("cited", ["H0", "H_0", "definition of H₀"])
def test_citation_accepts_each_subscript_spelling(m, declared, cited):
    (step,) = m.given(f"{declared} := 2 H").judge(f"H0 = 2 H | {cited}")
    assert step.status == "ok"


def test_only_restricts_the_facts(m):
    allowed = ["M", "H idempotent"]
    assert m.judge("M M = M | M, H H = H, algebra", only=allowed)[0].status == "ok"
    (step,) = m.judge("M M = M | M idempotent", only=allowed)
    assert (step.status, step.message) == ("bad citation", "“M idempotent” may not be cited here.")
    assert [fact.text for fact in m.facts.only(allowed)] == ["definition of M", "H idempotent"]
    with pytest.raises(CitationError):
        m.facts.only(["nonsense"])


def test_lesson_can_cite_earlier_lemmas_and_its_own_results():
    m = linear_model(lesson=5)
    for name in ("H idempotent", "Theorem 5.2"):
        assert m.judge(f"H H = H | {name}")[0].message == f"“{name}” has not been derived yet."
    m.check("H H = H")
    assert m.judge("H H = H | H idempotent")[0].status == "bad citation"
    m.prove("H H = H")
    m.prove("H e = 0", name="e is unexplained")
    extended = m.given("a: n x 1")
    result = extended.derive("a'H H e = a'H e | H idempotent \n = 0 | e is unexplained")
    assert result.assumptions == ("A3",)
    assert linear_model(lesson=5).judge("H e = 0 | H e = 0")[0].status == "bad citation"


def test_proved_lemma_is_listed_once(m):
    m.learn("H H = H")
    assert [fact.text for fact in m.facts].count("H idempotent") == 1


def test_name_with_a_prime_is_displayed_as_its_equation(m):
    m.prove("X'M = 0", name="X' kills M")
    assert "kills" not in m.derive("X'M y = 0 | X' kills M").markdown


def test_facts_display_as_a_table():
    table = linear_model(lesson=3).facts.to_mime_bundle()["text/markdown"]
    assert r"| `A2` | $\operatorname{E}[\varepsilon \varepsilon'] = \sigma^{2} I$ |" in table
    assert "mean of y" in table
    assert "normal equations" not in table
    assert Model("c: scalar", "d := 2 c", "c > 0").facts.to_mime_bundle() == {
        "text/plain": "c > 0\ndefinition of d",
        "text/markdown": "| Cite as | It says |\n|:--|:--|\n| `c > 0` | $c > 0$ |\n"
        "| `definition of d` | $d = 2 c$ |",
    }


@pytest.mark.parametrize("citation", ["<img src=x>", r"$\input{x}$", "[a](b)", "`x` *y*"])
def test_citation_is_escaped_in_messages(m, citation):
    (step,) = m.judge(f"H = H | {citation}")
    quoted = step.message.split("”")[0]
    assert not re.search(r"[<$\[`*\\]", re.sub(r"\\.", "", quoted))
