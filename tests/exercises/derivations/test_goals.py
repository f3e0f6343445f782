"""Marking of derivations whose goal is an inequality."""

import pytest

from hatmatrix import exercises as ex
from hatmatrix.proof import Model, linear_model
from tests.exercises.helpers import TEXTS, make_json_marker


def make_marker(model, goal, proof):
    return make_json_marker(
        ex.derivation("bound", "1", model=model, goal=goal, proof=proof, **TEXTS)
    )


@pytest.fixture(scope="module")
def mark_sse_bound():
    proof = """e'e = y'M y              | e = M y, M symmetric, M idempotent
                   = y'y - y'H y        | M
                   = y'y - (H y)'(H y)  | H symmetric, H idempotent
                   <= y'y"""
    return make_marker(linear_model(lesson=7), "e'e <= y'y", proof)


@pytest.mark.parametrize(
    ("answer", "status", "message"),
    [
        ("y'y = y_hat'y_hat + e'e >= e'e", "correct", "Every step holds"),
        (r"$y'y - e'e = y'Hy = (Hy)'(Hy) \geq 0$", "correct", "Every step holds"),
        ("0 <= y'y - e'e", "unsupported", "`0 <= y'y - e'e` is true, but too large"),
        ("e'e = y'My >= y'y", "wrong", "`y'My >= y'y` is false"),
        ("e'e = y'My < y'y", "wrong", "`y'My < y'y` is false"),
        ("e'e = y'My >= 0", "wrong", "They show `e'e >= 0`, and the goal is `e'e <= y'y`"),
        ("Assume e'e <= y'y. Then y'y - e'e >= 0.", "wrong", "circular"),
    ],
)
def test_inequality_goal_is_marked(mark_sse_bound, answer, status, message):
    feedback = mark_sse_bound(answer)
    assert feedback.status == status
    assert message in feedback.message


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("(a-c)^2 >= 0\nso a^2 + c^2 >= 2ac", "correct"),
        ("a^2 + c^2 - 2ac = (a-c)^2 >= 0", "correct"),
        ("a^2 + c^2 >= 0", "wrong"),
        ("a^2 + c^2 = c^2 + a^2", "wrong"),
        ("a^2 + c^2 >= 0\n2ac = 2ca", "wrong"),
    ],
)
def test_inequality_that_needs_no_facts_must_still_be_reached(answer, status):
    proof = "a^2 + c^2 = (a - c)^2 + 2 a c >= 2 a c"
    mark = make_marker(Model("a: scalar", "c: scalar"), "a^2 + c^2 >= 2 a c", proof)
    assert mark(answer).status == status


def test_weak_inequality_does_not_reach_a_strict_goal():
    model = Model("x: n x 1", "c: scalar", "c > 0", "q := x'x + c")
    mark = make_marker(model, "q > 0", "q = x'x + c | q\n>= c\n> 0 | c > 0")
    assert mark("0 < c <= x'x + c = q").status == "correct"
    assert mark("q = x'x + c >= 0").status == "wrong"
