"""A proof that relies on its goal, in symbols or in words."""

import pytest

from hatmatrix import exercises as ex
from hatmatrix.proof import Model
from tests.exercises.helpers import TEXTS, make_json_marker

EXPANSION = "(x + z)'(x + z) = x'x + 2 x'z + z'z.\n"
CONCLUSION = "\nHence (x + z)'(x + z) = x'x + z'z."


@pytest.fixture(scope="module")
def mark():
    arguments = {
        **TEXTS,
        "prompt": "Show that the squared lengths of the sides add up.",
        "model": Model("x, z: n x 1", "x'z = 0"),
        "goal": "(x + z)'(x + z) = x'x + z'z",
        "proof": "(x + z)'(x + z) = x'x + 2 x'z + z'z\n= x'x + z'z",
    }
    return make_json_marker(ex.derivation("sides", "1", **arguments))


@pytest.mark.parametrize(
    "sentence",
    [
        "This has to equal x'x + z'z, so 2 x'z = 0.",
        "The squared lengths of the sides add up, and therefore 2 x'z = 0.",
        "By the result to be proved, 2 x'z = 0.",
        "The stated formula has no cross term, so 2 x'z = 0.",
    ],
)
def test_premise_that_states_the_goal_is_circular(mark, sentence):
    feedback = mark(EXPANSION + sentence + CONCLUSION)
    assert (feedback.status, feedback.line) == ("wrong", 2)
    assert "circular" in feedback.message


@pytest.mark.parametrize(
    "sentence",
    [
        "The vectors are perpendicular, so 2 x'z = 0.",
        "We want to show that this is x'x + z'z. By hypothesis 2 x'z = 0.",
        "For this to be x'x + z'z we need 2 x'z = 0, which holds since x'z = 0.",
    ],
)
def test_other_premise_or_an_intention_is_not_circular(mark, sentence):
    assert mark(EXPANSION + sentence + CONCLUSION).status == "correct"


def test_goal_in_words_after_the_proof_is_not_circular(mark):
    answer = EXPANSION + "= x'x + z'z, which says that the squared lengths of the sides add up."
    assert mark(answer).status == "correct"
