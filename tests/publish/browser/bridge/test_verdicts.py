"""The scratchpad's verdict covers the whole text, or names what it does not cover."""

import pytest

from hatmatrix.proof import NotationError, linear_model
from publish.browser.bridge.verdicts import judge_text


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("the trace of H = H", '"trace of" would change'),
        ("The mean of b = beta", '"mean of" would change'),
        ("twice H = H", '"twice" would change'),
        ("exp tr(H) = k", '"exp" would change'),
        ("It is not true that H H = H", '"not true that" would change'),
        ("H H = H squared", '"squared" would change'),
        (r"tr(H) = k \text{ times } 2", '"times" would change'),
        ("n = n . k", '"k" is in no equation'),
        ("1 = 1,5", '"5" is in no equation'),
        ("tr(H) = k -> 0", '"0" is in no equation'),
        ("- tr(H) = k", "list marker or a minus sign"),
        (r"eps \overset{d}{=} -eps", "not part of the notation"),
    ],
)
def test_judge_text_refuses_text_that_changes_a_formula(text, expected_message):
    with pytest.raises(NotationError, match=expected_message):
        judge_text(linear_model(), text)


@pytest.mark.parametrize(
    ("text", "expected_lines"),
    [
        ("H is idempotent", ["proved"]),
        ("H is idempotent\ntr(H) = n", ["proved", "refuted"]),
        ("M is positive semidefinite. Hence b is unbiased for beta.", ["proved"]),
        ("b ~ N(beta, sigma^2 C)\nb ~ N(0, I)", ["proved", "refuted"]),
        ("Cov(eps_i, eps_j) = 0 for i != j", ["proved"]),
        ("tr(H) = k and H is invertible", ["refuted"]),
        ("H is invertible, so tr(H) = k", ["refuted"]),
        ("tr(H) = k since H = I", ["refuted"]),
        ("H = I if n = k", ["undecided"]),
        ("Suppose that n = k.\nThen H = I", ["undecided", "undecided"]),
    ],
)
def test_judge_text_decides_statements_outside_chains(text, expected_lines):
    lines = judge_text(linear_model(normal=True), text)[2]
    assert [lines[str(number)] for number in range(1, len(lines) + 1)] == expected_lines


@pytest.mark.parametrize(
    ("text", "unchecked"),
    [
        ("H H = H. Therefore H has no use.", "H has no use"),
        ("tr(H) = k   (n - 1)", "n - 1"),
        ("Taking the transpose of H X = X gives X'H = X'", "Taking the transpose of"),
        ("Let u = X b. Then u is orthogonal to e. M u = 0", "u is orthogonal to e"),
    ],
)
def test_judge_text_quotes_what_it_did_not_check(text, unchecked):
    verdict, message, _ = judge_text(linear_model(), text)
    assert verdict == "proved"
    assert message.startswith("✓ **The formulas are proved**")
    assert f"**Not checked:** “{unchecked}”." in message.replace("\\", "")


def test_judge_text_drops_earlier_results_on_a_redefined_name():
    model = linear_model()
    model.learn("tr(H) = k")
    assert judge_text(model, "Let H = I. Then tr(H) = k")[0] == "refuted"


@pytest.mark.parametrize(
    "text", ["tr(H) = n\nLet H = I", "u := 1\nu = 2\nu := 2", "Let u = b\nLet u = 2 b"]
)
def test_judge_text_refuses_a_redefinition_of_a_name_in_an_earlier_step(text):
    with pytest.raises(NotationError, match="depends on the earlier meaning"):
        judge_text(linear_model(), text)


@pytest.mark.parametrize(
    "text", ["tr(H) = n, where H := I", "Let u = b\nu = b\nLet u = b", "H X = X\nLet e = 0"]
)
def test_judge_text_accepts_a_definition_that_changes_no_earlier_step(text):
    assert judge_text(linear_model(), text)[0] == "proved"


@pytest.mark.parametrize(
    "text",
    [
        "E[b] = beta since V[b] = sigma^2 C",
        "M X = 0 | V[e] = sigma^2 M",
        "M X = 0 | E[s2] = sigma^2",
        "k = k | " + "A1, " * 8 + "k = n",
        "tr(H) = k since n < k",
        "tr(H) = k since k ≥ n",
        "tr(H) = k since H is invertible",
        r"\underbrace{tr(H)}_{= n} = k",
        r"\overbrace{M X}^{=X} = 0",
        r"\underbrace{X'X}^{-1} = X'X",
    ],
)
def test_judge_text_refutes_a_false_reason_or_brace(text):
    assert judge_text(linear_model().without("A2"), text)[0] == "refuted"


@pytest.mark.parametrize(
    ("text", "expected_verdict"),
    [
        ("tr(H) = n iff n = k", "undecided"),
        ("For n = k, M = 0", "undecided"),
        ("Let n = k. Then M = 0", "undecided"),
        ("Given H = I, M = 0", "undecided"),
        ("e'e = 0 for some y", "undecided"),
        ("Cov[eps_i, eps_j] = 0 for i < j", "undecided"),
        ("Under A2, V[b] = C", "refuted"),
        ("Let u = b = 2 b", "refuted"),
    ],
)
def test_judge_text_refutes_only_without_a_condition(text, expected_verdict):
    assert judge_text(linear_model(), text)[0] == expected_verdict


@pytest.mark.parametrize("text", ["W' = W", "W is symmetric", "W = I", "W is idempotent"])
def test_judge_text_ends_with_the_inferred_shapes_once(text):
    message = judge_text(linear_model().given("W is positive definite"), text)[1]
    assert message.count(r"Here $W$ is $n \times n$.") == 1


@pytest.mark.parametrize("text", ["rank(W) = n", "W has rank n"])
def test_judge_text_refuses_a_claim_that_depends_on_a_default_shape(text):
    with pytest.raises(NotationError, match="depends on the shape of W"):
        judge_text(linear_model().given("W is positive definite"), text)
