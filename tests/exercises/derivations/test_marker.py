"""Marking of derivations."""

import pytest

from hatmatrix import exercises as ex
from hatmatrix.proof import Model, NotationError, linear_model
from tests.exercises.helpers import PROOF, TEXTS, make_json_marker

CORRECT_MESSAGE = (
    "Every step holds, for all sizes.\n\n"
    "- Line 1: $e = M y$.\n- Line 2: $M$ symmetric.\n- Line 3: $M$ idempotent."
)
TOO_LARGE = (
    "is true, but too large a step: it combines 3 facts. Add a line in between, so that a reader "
    "can see each fact act."
)


@pytest.mark.parametrize(
    "answer",
    [
        PROOF,
        """M'M = M M   | M symmetric
               = M     | M idempotent

           e'e = y'M'M y  | e = M y, A3
               = y'M y    | M'M = M""",
        "e'e = y'M'M y | Theorem 5.4, algebra\n= y'M M y | by Theorem 5.4.\n= y'M y | Thm 5.4",
        "y'My = y'MMy | MM = M\n= y′M′My | M is symmetric\n= e'e | e = My",
        """e'e = e'(y - X b) | e
               = e'y         | X'e = 0
               = y'M'y       | e = M y
               = y'M y       | M symmetric""",
        "e'e = (My)'(My) = y'My",
        "e'e = (My)'(My) | Definition of e\n= y'M'My | distribute\n= y'My | ?",
        "e'e - y'My = (My)'(My) - y'My = 0",
        "LHS = (My)'(My) = y'MMy\nRHS = y'MMy",
        "We want to show that e'e = y'My.\ne'e = y'M'My = y'My. QED",
        "e'e = y'My\nProof.\ne'e = y'M'My = y'My",
        "Let u = My. Then e'e = u'u = y'M'My = y'My.",
        "u := My\ne'e = u'u = y'M'My = y'My",
        "e'e = y'M'My\ne'e = y'MMy\ne'e = y'My",
        "e'e = y'M'My\nNow M'M = M, so\n= y'My",
        "Recall that (PQ)' = Q'P'.\ne'e = y'M'My = y'My",
    ],
)
def test_any_valid_derivation_is_correct(derive, answer):
    assert derive(answer).status == "correct"


@pytest.mark.parametrize(
    ("answer", "status", "line", "message"),
    [
        (PROOF, "correct", None, CORRECT_MESSAGE),
        (
            "e'e = (M y)'(M y) | M idempotent\n= y'M'M y | H = I\n= y'M y",
            "correct",
            None,
            "Every step holds, for all sizes.\n\n"
            "- Line 1: $e = M y$. “M idempotent” is not what this step uses.\n"
            "- Line 2: algebra alone. The step holds, but its reason `H = I` is false.\n"
            "- Line 3: $M$ symmetric; $M$ idempotent.",
        ),
        *[
            (f"e'e = y'My{reason}", "unsupported", 1, f"Line 1: `e'e = y'My` {TOO_LARGE}")
            for reason in ("", " | the goal", " | e = M y, M symmetric, M idempotent")
        ],
        (
            "e'e = e'e\n= y'My + 0\n= y'My",
            "unsupported",
            2,
            f"Line 2: `e'e = y'My + 0` {TOO_LARGE}",
        ),
        ("y'My - e'e = 0", "unsupported", 1, f"Line 1: `y'My - e'e = 0` {TOO_LARGE}"),
        (
            "e = My\nM' = M\nMM = M\nSo e'e = y'My",
            "unsupported",
            4,
            f"Line 4: `e'e = y'My` {TOO_LARGE}",
        ),
        (
            "e'e = y'My\ny'M'My = y'My\ny'My = y'My",
            "unsupported",
            1,
            f"Line 1: `e'e = y'My` {TOO_LARGE}",
        ),
        (
            "e'e = (My)'(My)\n= y'My | y'M y = e'e",
            "wrong",
            2,
            "Line 2: `(My)'(My) = y'My` assumes the goal, so the proof is circular.",
        ),
        (
            "Assume e'e = y'My.\nThen y'My = y'M'My = e'e.",
            "wrong",
            1,
            "Line 1: `e'e = y'My` assumes the goal, so the proof is circular.",
        ),
        (
            "e'e = (My)'(My) | e = M y\n= y'y",
            "wrong",
            2,
            "Line 2: M is not I. `(My)'(My) = y'y` is false. Take $n = 2$, $k = 1$, $X = "
            r"(1, 1)'$, $\beta = 1$, $\varepsilon = (0, 0)'$. Then $(M y)' (M y) = 0$ but $y' "
            "y = 2$.",
        ),
        (
            "e'e = (M y)'(M y) | e = M y\n= y'M'My",
            "wrong",
            2,
            "Every step holds so far. Now get from `y'M'My` to `y'M y`.",
        ),
        (
            "M M = M | M idempotent",
            "wrong",
            1,
            "Every step holds, but none reaches the goal `e'e = y'M y`. Start from one side.",
        ),
        ("e'e = (M y)'(M y) | e = M y\n = ? | ?", "wrong", 2, "Line 2 still has a gap to fill."),
        ("\n\n e'e = ... = y'M y", "wrong", 1, "Line 1 still has a gap to fill."),
        (
            "e'e = (M y)'(M y) | e = M y\n = y M y",
            "unreadable",
            2,
            "Line 2: y is n×1 and M is n×n, so y M has no meaning: did you mean y'M?\n\n    = "
            "y M y\n        ^",
        ),
        (
            "M M = M | M idempotent\nH",
            "unreadable",
            2,
            "Line 2: Expected = at the start of this line.\n\n    H\n    ^",
        ),
        ("It is obvious.", "unreadable", None, "Type an equation or an inequality."),
        ("e'e = ?    | ?", "unanswered", None, ""),
        ("  …\t.\n", "unanswered", None, ""),
        ("H" * 20_001, "unreadable", None, "An answer has at most 20,000 characters."),
        (PROOF.ljust(20_000), "correct", None, CORRECT_MESSAGE),
        (3, "unreadable", None, "Write the derivation as text, between triple quotes."),
    ],
    ids=lambda value: str(value)[:30],
)
def test_derivation_feedback_names_the_line_and_cause(derive, answer, status, line, message):
    feedback = derive(answer)
    assert (feedback.status, feedback.line, feedback.message) == (status, line, message)


@pytest.mark.parametrize(
    ("defined", "assumed"),
    [("y1", "A1."), ("from y1", "By assumption A1"), ("using y1", "since E[eps] = 0.")],
)
def test_citation_accepts_filler_words(defined, assumed):
    model = Model("c: scalar", "eps: random", "E[eps] = 0 | A1", "y1 := c + eps")
    chain = "E[y1] = E[c + eps] | {}\n= c | {}".format
    mark = make_json_marker(
        ex.derivation("mean", "1", model=model, goal="E[y1] = c", proof=chain("y1", "A1"), **TEXTS)
    )
    for reasons, remark_count in [((defined, assumed), 0), ((assumed, defined), 2)]:
        feedback = mark(chain(*reasons))
        assert (feedback.status, feedback.message.count("is not what")) == ("correct", remark_count)


def test_false_step_fails_a_proof_that_does_not_need_it(derive):
    feedback = derive(f"{PROOF}\nH = I".replace("\n\n", "\n"))
    assert (feedback.status, feedback.line) == ("wrong", 4)
    assert feedback.line_verdicts == {1: "proved", 2: "proved", 3: "proved", 4: "wrong"}


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("e'e = (My)'(My)\n= y'My | idempotent", "unsupported"),
        ("e'e = (My)'(My) since e = My\n= y'M'My\n= y'MMy\n= y'My (it is a projection)", "correct"),
        ("By the residual maker,\ne'e = (My)'(My)\n= y'My | idempotent", "correct"),
    ],
)
def test_require_reasons_applies_to_steps_that_use_a_fact(answer, status):
    goal = {"model": linear_model(lesson=7), "goal": "e'e = y'M y", "proof": PROOF}
    mark = make_json_marker(ex.derivation("sse", "1", require_reasons=True, **goal, **TEXTS))
    assert mark(answer).status == status


def test_named_assumption_is_usable_only_if_listed():
    goal = {"model": linear_model(), "goal": "E[y] = X beta", "proof": "E[y] = E[y]"}
    answer = "E[y] = X beta + E[eps] = X beta"
    for facts, status in [(["A1"], "correct"), (["A2"], "unsupported")]:
        mark = make_json_marker(ex.derivation("mean", "1", facts=facts, **goal, **TEXTS))
        assert mark(answer).status == status


def test_goal_of_pure_algebra_is_not_reached_by_an_unrelated_step():
    goal = "(a + c)^2 = a^2 + 2 a c + c^2"
    arguments = {"model": Model("a, c: scalar"), "goal": goal, "proof": goal, **TEXTS}
    mark = make_json_marker(ex.derivation("square", "1", **arguments))
    assert (mark(goal).status, mark("1 = 1").status) == ("correct", "wrong")


def test_known_mistake_infers_its_size_from_the_goal():
    arguments = {"model": linear_model(), "goal": "H H = H", "proof": "H H = H | H, C", **TEXTS}
    mark = make_json_marker(
        ex.derivation("twice", "1", mistakes={"I": "Not I.", "0": "No."}, **arguments)
    )
    assert "Not I." in mark("H H = I").message
    assert (mark("H H = M").status, "Not I." in mark("H H = M").message) == ("wrong", False)
    with pytest.raises(NotationError):
        ex.derivation("twice", "1", mistakes={"C": "Wrong size."}, **arguments)


RATIO = "E[eps'eps/(eps'eps)]"


@pytest.mark.parametrize(
    ("answer", "status", "line", "message"),
    [
        (
            f"{RATIO} = 1",
            "undecided",
            1,
            f"Line 1: `{RATIO} = 1` is undecided, which does not make it false. "
            r"$\frac{\varepsilon' \varepsilon}{\varepsilon' \varepsilon}$ is not a polynomial: "
            "its expectation may not exist.",
        ),
        (
            f"2 {RATIO} = 2\n{RATIO} = 1 | 2 {RATIO} = 2",
            "undecided",
            1,
            f"Line 1: `2 {RATIO} = 2` is undecided, which does not make it false. "
            r"$\frac{\varepsilon' \varepsilon}{\varepsilon' \varepsilon}$ is not a polynomial: "
            "its expectation may not exist.",
        ),
        (
            f"{RATIO} = 1\n= 2/2 + n - k",  # a false step after an undecided one
            "wrong",
            2,
            "Line 2: `1 = 2/2 + n - k` is false. Take $n = 2$, $k = 1$. "
            r"Then $\frac{2}{2} + n - k = 2$.",
        ),
    ],
)
def test_undecided_step_is_not_marked_wrong(answer, status, line, message):
    spec = {"kind": "derivation", "model": linear_model().to_json(), "goal": f"{RATIO} = 1"}
    feedback = ex.mark(spec | {"starter": "", "facts": [], "most_facts": 1, "mistakes": []}, answer)
    assert (feedback.status, feedback.line, feedback.message) == (status, line, message)


def test_distribution_counts_toward_the_fact_limit_and_a_condition_does_not():
    model = Model("u: random", "u ~ N(0, 1)", "c: scalar", "c > 0", "d := c u")
    goal = {"model": model, "goal": "E[d] = 0", "proof": "E[d] = c E[u] | d\n= 0 | u normal"}
    mark = make_json_marker(ex.derivation("law", "1", facts=["d", "u normal"], **goal, **TEXTS))
    assert mark("E[d] = c E[u] | d, c > 0\n= 0 | u normal").status == "correct"
    assert mark("E[d] = 0 | d, u normal").status == "unsupported"
    mark = make_json_marker(ex.derivation("law", "1", most_facts=2, **goal, **TEXTS))
    assert mark("E[d] = 0 | d, u normal").status == "correct"


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("p/r = c/d\np d = c r | multiply through", "unsupported"),
        ("p d = (a c) d = c r", "correct"),
    ],
)
def test_step_equivalent_to_the_goal_has_the_goals_fact_limit(answer, status):
    model = Model("a, c, d: positive", "p := a c", "r := a d")
    goal = {"model": model, "goal": "p d = c r", "proof": "p d = a c d | p\n= c r | r"}
    assert make_json_marker(ex.derivation("ratio", "1", **goal, **TEXTS))(answer).status == status


@pytest.mark.parametrize(
    ("reason", "has_remark"),
    [("multiply term by term", True), ("simplify, M idempotent", False), ("a projection", False)],
)
def test_algebra_reason_gets_a_remark_if_the_step_needs_a_fact(derive, reason, has_remark):
    feedback = derive(f"e'e = (My)'(My)\n= y'M'My | expand\n= y'My | {reason}")
    assert (feedback.status, feedback.message.count("is not enough")) == ("correct", has_remark)


@pytest.mark.parametrize(
    ("earlier", "status"),
    [
        ("M = I - H", "correct"),
        ("M M = M", "unreadable"),
        ("M = I - H\nC X'X = I", "unreadable"),
        ("C X'X = I", "wrong"),
    ],
)
def test_bare_identity_takes_the_only_earlier_size(derive, earlier, status):
    assert derive(f"{earlier}\ntr(I) = n\ne'e = y'M'My = y'My").status == status


@pytest.mark.parametrize(
    "answer",
    [
        "Let A = I. Then C = B, so C'C = B'B",
        "A := I\nC = A B = B\nC'C = B'B",
        "Define C = B. Then C'C = B'B",
    ],
)
def test_definition_cannot_change_the_problem(answer):
    model = Model("A, B and C are n x n matrices", "A B = C", "A is symmetric", "A A = I")
    proof = "C'C = B'A'A B\n= B'A A B\n= B'B"
    exercise = ex.derivation("own", "1", model=model, goal="C'C = B'B", proof=proof, **TEXTS)
    assert make_json_marker(exercise)(answer).status in ("wrong", "undecided")


@pytest.mark.parametrize(
    ("sentences", "status"),
    [
        ("Using x'z = 0, this becomes x'x + z'z. Both are unit vectors, so this is 2.", "correct"),
        ("Since x'z = 0, it simplifies to x'x + z'z = 2.", "correct"),
        ("Also x'z = 0, and therefore (x + z)'(x + z) = x'x + z'z, which gives 2.", "correct"),
        ("This is x'x - z'z. Hence (x + z)'(x + z) = 2.", "wrong"),
        ("Take the middle term. This is 0, leaving x'x + z'z = 2.", "correct"),
    ],
)
def test_expression_in_a_sentence_continues_the_chain(sentences, status):
    model = Model("x, z: n x 1", "x'x = 1", "z'z = 1", "x'z = 0")
    expansion = "(x + z)'(x + z) = x'x + 2 x'z + z'z"
    arguments = {"model": model, "goal": "(x + z)'(x + z) = 2", "proof": f"{expansion}\n= 2"}
    mark = make_json_marker(ex.derivation("length", "1", **arguments, **TEXTS))
    assert mark(f"We have {expansion}. {sentences}").status == status


def test_expression_in_a_sentence_continues_an_inequality():
    model = Model("x, z: n x 1", "x'x = 1")
    arguments = {"goal": "x'x + z'z >= 1", "proof": "x'x + z'z >= x'x\n= 1", **TEXTS}
    mark = make_json_marker(ex.derivation("bound", "1", model=model, **arguments))
    assert mark("We have x'x + z'z >= x'x, and this is 1.").status == "correct"
    assert mark("We have x'x + z'z >= x'x." + " This is 1." * 200).status == "unreadable"
