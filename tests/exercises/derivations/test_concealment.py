"""A step that could have been copied from the goal must show its facts or name them."""

import pytest

from hatmatrix import exercises as ex
from hatmatrix.proof import Model
from tests.exercises.helpers import TEXTS, make_json_marker

START = "d'(y - r) = d'y - d'r\n"


@pytest.mark.parametrize(
    ("steps", "status"),
    [
        ("= d'y", "unsupported"),
        ("= d'y | it vanishes", "unsupported"),
        ("= d'y | definition of d, Z'r = 0", "correct"),
        ("= d'y - v'Z'r = d'y", "correct"),
    ],
)
def test_last_step_needs_a_line_or_a_reason_for_its_hidden_facts(steps, status):
    model = Model("Z: n x k", "y, r: n x 1", "v: k x 1", "d := Z v", "Z'r = 0")
    proof = START + "= d'y - v'Z'r\n= d'y"
    exercise = ex.derivation("sum", "1", model=model, goal="d'(y - r) = d'y", proof=proof, **TEXTS)
    assert make_json_marker(exercise)(START + steps).status == status
