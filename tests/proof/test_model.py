"""The Model interface: derived models, named results and errors."""

import pytest

from hatmatrix.proof import (
    Model,
    ProofFailed,
    linear_model,
)
from hatmatrix.records import RECORD_MIME
from tests.proof.helpers import get_error_message, get_notation_error


@pytest.mark.parametrize("name", ["H", "A2", "a2", "M idempotent"])
def test_duplicate_result_name_is_rejected(m, name):
    conflict_message = f"{name!r} already names something else."
    assert get_error_message(ValueError, m.prove, "H e = 0", name=name) == conflict_message
    assert get_error_message(ValueError, m.derive, "H = H", name=name) == conflict_message


@pytest.mark.parametrize("name", ["<b>", "_a", "this and that", "a" * 41])
def test_invalid_result_name_is_rejected(m, name):
    expected = f"Name a fact with up to 40 letters, digits and spaces, not {name!r}."
    assert get_error_message(ValueError, m.given, f"n > 2 | {name}") == expected


def test_declaration_cannot_reuse_a_result_or_hypothesis_name(m):
    m.learn("H e = 0", name="Q")
    for name, line in [("Q", "Q: scalar"), ("Q", "n > 2 | q"), ("A1", "n > 2 | A1")]:
        assert (
            get_error_message(ValueError, m.given, line)
            == f"{name!r} already names something else."
        )


def test_result_keeps_all_names_and_a_chain_names_its_endpoints():
    m = linear_model(lesson=5)
    m.learn("H H = H", name="h Idempotent")
    assert m.to_json()["known"] == {"H H = H": None}
    m.learn("H H = H", name="fits twice")
    m.derive("H H H = H H | fits twice\n= H | fits twice", name="thrice")
    m.learn("M X = X - H X = 0", name="M X vanishes")
    assert m.given().to_json()["known"] == {
        "H H = H": "fits twice",
        "H H H = H": "thrice",
        "M X = X - H X": None,
        "M X = 0": "M X vanishes",
    }
    for name in ("fits twice", "H idempotent", "Theorem 5.2", "H H = H"):
        assert m.derive(f"H H = H | {name}").assumptions == ("A3",)
    assert m.facts.find("M X vanishes")[0].label == "$M X$ vanishes"
    assert m.derive("H H H = H | thrice").assumptions == ("A3",)
    assert [fact.text for fact in m.facts].count("fits twice") == 1


def test_without_discards_dependent_results():
    m = linear_model(normal=True)
    m.prove("V[b] = sigma^2 C")
    weakened = m.without("A2")
    assert weakened.judge("V[b] = sigma^2 C | variance of b")[0].status == "bad citation"
    weakened.refute("V[b] = sigma^2 C")
    weakened.prove("E[b] = beta")
    m.without("A5").prove("V[b] = sigma^2 C")
    assert m.without("A3").check("H H = H").verdict == "undecided"
    m.without("A1").refute("E[b] = beta")


def test_repr_lists_declarations_and_derived_models_keep_the_lesson():
    model = Model("c: scalar", "j: n x 1 ones", "c > 0 | A5", "β := 2 c", "c < 1", lesson=4)
    for changed, lines in [
        (model.without("c < 1"), ["c > 0 | A5", "β := 2 c"]),
        (model.without("c < 1", "A5", "j'j = n"), ["β := 2 c"]),
        (
            model.instead("a: scalar", "beta := a"),
            ["c > 0 | A5", "a: scalar", "beta := a", "c < 1"],
        ),
    ]:
        assert repr(changed).splitlines() == ["c: scalar", "j: n x 1 ones", *lines]
        assert changed.lesson == 4
    assert repr(Model()) == "Model()"
    for lines in ([], ["c: scalar"], ["a := c"], ["beta := c", "c < 1"]):
        assert (
            get_error_message(ValueError, model.instead, *lines)
            == 'End with a new definition of a defined name: "y := X beta + g + eps". '
            f"instead() received {lines}."
        )


def test_chain_length_and_declaration_count_are_limited():
    model = Model("c: scalar")
    assert model.check(" = ".join("c" * 60)).verdict == "proved"
    assert (
        get_notation_error(model.check, " = ".join("c" * 61))
        == "A chain may have at most 60 sides."
    )
    full = Model(
        ", ".join(f"c{i}" for i in range(148)) + ": scalar", "c0 > 0", "c1 > 0".ljust(2000)
    )
    for crowded, line in ((full, "c2 > 0"), (model, "c > 0".ljust(2001))):
        assert (
            get_notation_error(crowded.given, line)
            == "A model takes 150 declarations of 2000 characters at most."
        )


def test_prove_and_refute_raise_on_any_other_verdict(m):
    undecided = "diff(E[eps'eps], sigma^2) = n"
    assert m.check(undecided).verdict == "undecided"
    assert "does not make it false" in m.check(undecided).markdown
    for call, statement in [
        (m.prove, "H = I"),
        (m.refute, "H' = H"),
        (m.prove, undecided),
        (m.refute, undecided),
    ]:
        with pytest.raises(ProofFailed):
            call(statement)


def test_chain_is_refuted_by_any_false_equality(m):
    assert m.check("H = H H = I = H'").verdict == "refuted"


def test_prove_and_refute_errors_contain_the_actual_verdict(m):
    for call, statement, prefix in [
        (m.prove, "H = I", ""),
        (m.refute, "H = H", "No counterexample. "),
    ]:
        with pytest.raises(ProofFailed) as failure:
            call(statement)
        verdict = m.check(statement)
        assert str(failure.value) == prefix + verdict.text
        assert failure.value.markdown == verdict.markdown


def test_derive_records_its_source_and_the_prior_model():
    m = linear_model(lesson=3).given("a: n x 1")
    m.learn("M X = 0", name="kills X")
    result = m.derive("""
        a'M X = a'(M X)   | algebra
              = 0         | kills X
    """)
    saved_state = result.to_mime_bundle()[RECORD_MIME]["derivation"]
    assert saved_state["source"] == "a'M X = a'(M X)   | algebra\n      = 0         | kills X"
    assert saved_state["givens"].splitlines() == m.to_json()["givens"]
    assert (saved_state["lesson"], saved_state["known"]) == (3, {"M X = 0": "kills X"})


@pytest.mark.parametrize(
    ("method", "arguments", "parameter"),
    [
        ("instead", [3], "declared"),
        ("without", [["A1"]], "hypotheses"),
        ("derive", [None], "source"),
        ("check", [3], "statement"),
        ("prove", ["H = H", 3], "name"),
        ("judge", ["H = H", "A1"], "only"),
        ("evaluate", [None], "source"),
        ("t_ratio", ["b_1", "s2", "SSE"], "chi_squared"),
    ],
)
def test_argument_of_a_wrong_type_is_rejected_by_name(m, method, arguments, parameter):
    with pytest.raises(ValueError, match=f"{parameter} must be"):
        getattr(m, method)(*arguments)


@pytest.mark.parametrize(
    ("result", "declaration"),
    [("E[u] = 0", "u: n x 1"), ("P P = P", "P: n x n"), ("H Y = X b", "Y: n x 1")],
)
def test_given_drops_a_result_whose_text_changes_meaning(result, declaration):
    model = linear_model()
    model.learn(result, name="shadowed")
    model.learn("M X = 0")
    assert model.given(declaration).to_json()["known"] == {"M X = 0": None}


@pytest.mark.parametrize("source", ["2 $k = k$", "Not k = k", "k = k, n"])
def test_judge_refuses_unread_text(source):
    with pytest.raises(ValueError, match="Could not read"):
        linear_model().judge(source)


def test_counterexample_reports_the_size_in_an_exponent():
    assert "n" in Model("x: n x 1", "c: scalar").check("c^n >= 0").counterexample.values


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("check", ["tr(A'A) u ~ N(0, n^2 I)"]),
        ("check", ["tr(A'A) u'u/n ~ chi^2(n)"]),
        ("normal", ["tr(A'A) u", "0", "n^2 I"]),
        ("chi_squared", ["u'u", "tr(A'A)", "I_n", "u"]),
        ("independent", ["(tr(A'A) - n) u", "u"]),
    ],
)
def test_theorem_cannot_depend_on_a_default_shape(method, arguments):
    model = Model("u: n x 1 random", "sigma := 1", "u ~ N(0, I)", "A is orthogonal")
    with pytest.raises(ValueError, match="depends on the shape of A"):
        getattr(model, method)(*arguments)
    assert getattr(model.given("A is n x n"), method)(*arguments).verdict == "proved"
