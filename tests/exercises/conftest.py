import pytest

from hatmatrix import exercises as ex
from hatmatrix.proof import linear_model
from tests.exercises.helpers import PROOF, TEXTS, make_json_marker


@pytest.fixture(scope="module")
def derive():
    model = linear_model(lesson=7)
    model.learn("e'e = y'M y", name="the goal")
    mistakes = {"y'y": "M is not I."}
    return make_json_marker(
        ex.derivation(
            "sse", "1", model=model, goal="e'e = y'M y", proof=PROOF, mistakes=mistakes, **TEXTS
        )
    )


@pytest.fixture(scope="module")
def number():
    return make_json_marker(
        ex.number("share", "2", answer=0.75, tolerance=0.001, mistakes={0.6: "By n."}, **TEXTS)
    )
