"""The predefined models, and JSON serialization."""

import json

import pytest

from hatmatrix.proof import (
    Model,
    ProofFailed,
    data_model,
    from_json,
    likelihood_model,
    linear_model,
)
from tests.proof.helpers import get_error_message


@pytest.mark.parametrize(
    ("spec", "model"),
    [
        ({}, Model()),
        ({"base": "likelihood", "lesson": 9}, likelihood_model(9)),
        ({"base": "data", "options": {"intercept": True}, "lesson": 3}, data_model(True, lesson=3)),
        ({"base": "linear", "without": ["A2"], "lesson": None}, linear_model().without("A2")),
    ],
)
def test_from_json_accepts_a_preset_name(spec, model):
    assert from_json(spec).to_json() == model.to_json()
    assert model.lesson == spec.get("lesson")


def test_json_round_trip_proves_results_again():
    m = linear_model(lesson=5).given("a: n x 1")
    m.prove("a'H e = 0", name="mine")
    spec = json.loads(json.dumps(m.to_json()))
    assert [fact.text for fact in from_json(spec).facts] == [fact.text for fact in m.facts]
    with pytest.raises(ProofFailed):
        from_json(spec | {"known": {"H = I": None}})


EXPECTED_BASE = (
    "Expected a base (empty, linear, data, likelihood, simple, anova) and its own options"
)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"base": "x"}, f"{EXPECTED_BASE}, not base='x' with options=None."),
        (
            {"options": {"x": 1}},
            f"{EXPECTED_BASE}, not base=None with options={{'x': 1}}.",
        ),
        ({"givens": "a: n x 1"}, "A model's JSON cannot have 'givens' set to 'a: n x 1'."),
        ({"givens": [1]}, "Each declaration is one string, such as 'R: J x k', not 1."),
        ({"x": 1}, "A model's JSON cannot have 'x' set to 1."),
        ([], "spec must be a dict, such as {'base': 'linear'}, not []."),
        ({"lesson": "5"}, "A model's JSON cannot have 'lesson' set to '5'."),
    ],
)
def test_from_json_rejects_an_invalid_spec(spec, message):
    assert get_error_message(ValueError, from_json, spec) == message


def test_presets_declare_only_their_documented_names():
    names = ["n", "k", "X", "beta", "eps", "sigma", "y", "C", "H", "M", "b", "e", "SSE", "s2", "pi"]
    assert set(Model().scope.symbols) == {"pi"}
    assert set(linear_model(normal=True).scope.symbols) == set(names)
    assert set(linear_model(intercept=True).scope.symbols) == {*names, "iota", "A", "SST", "SSR"}


@pytest.mark.parametrize(
    ("spec", "statement"),
    [
        ({"base": "simple"}, "E[b_1] = beta_1"),
        ({"base": "anova"}, "SST = SSB + SSW"),
        ({"base": "linear", "options": {"random_design": True}}, "V[b | X] = sigma^2 C"),
    ],
)
def test_preset_proves_its_textbook_result(spec, statement):
    assert from_json(spec).check(statement).verdict == "proved"


@pytest.mark.parametrize("value", ["no", "false", [False]])
def test_from_json_refuses_an_option_that_is_not_boolean(value):
    with pytest.raises(ValueError, match="must be true or false"):
        from_json({"base": "linear", "options": {"normal": value}})
