"""The cap on a step, by what the rest of the proof contributes."""

import pytest

from hatmatrix import exercises as ex
from hatmatrix.proof import Model
from tests.exercises.helpers import TEXTS, make_json_marker

GOAL = "(x + z)'(x + z) = 2"
EXPANDED = "x'x + 2 x'z + z'z"


def make_marker(most_facts):
    model = Model("x, z, w: n x 1", "x'x = 1", "z'z = 1", "x'z = 0", "u := x + z")
    proof = f"(x + z)'(x + z) = {EXPANDED}\n= 2 + 2 x'z\n= 2"
    arguments = {"model": model, "goal": GOAL, "proof": proof, "most_facts": most_facts}
    return make_json_marker(ex.derivation("length", "1", **arguments, **TEXTS))


@pytest.mark.parametrize(
    ("answer", "smallest_cap"),
    [
        (GOAL, 3),
        ("(x + z)'(x + z) = (z + x)'(z + x) = 2", 3),
        ("(x + z)'(x + z) = 2 + ((x + z)'(x + z) - 2) = 2", 3),
        ("(x + z)'(x + z) = (3 + 1)/2 = 2", 3),
        ("(x + z)'(x + z) = u'u = 2", 4),
        (f"(x + z)'(x + z) = {EXPANDED} = 2", 1),
        (f"2 = {EXPANDED} = (x + z)'(x + z)", 1),
        ("(x + z)'(x + z) = x'(x + z) + z'(x + z) = 2", 3),
        ("(x + z)'(x + z) = ‖x + z‖² = 2", 3),
        ("2 (w + x)'w = 2 w'w + 2 x'w\n(x + z)'(x + z) = (3 + 1)/2 = 2", 3),
        (f"(x + z)'(x + z) = {EXPANDED} = x'x + z'z = 2", 1),
    ],
)
def test_cap_grows_with_the_contribution_of_the_other_steps(answer, smallest_cap):
    assert make_marker(smallest_cap)(answer).status == "correct"
    if smallest_cap > 1:
        assert make_marker(smallest_cap - 1)(answer).status == "unsupported"
