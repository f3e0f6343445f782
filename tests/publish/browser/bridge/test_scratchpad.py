"""The scratchpad's request handlers, run in CPython."""

import json
from urllib.parse import parse_qsl

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hatmatrix.proof import Model, data_model, linear_model, presets
from publish.browser.bridge import handle_request, scratchpad

BLANK_CONTENTS = {"model": "linear", "lesson": "", "givens": "", "known": "", "text": ""}


def check_scratchpad(text, **fields):
    return json.loads(
        handle_request(json.dumps(["scratchpad check", BLANK_CONTENTS | {"text": text} | fields]))
    )


def parse_link(link):
    fields = dict(parse_qsl(link.partition("#")[2]))
    assert fields.pop("v") == "1"
    return fields


def extract_text(tree):
    return "".join(node if isinstance(node, str) else extract_text(node[1:]) for node in tree)


@pytest.mark.parametrize(
    ("text", "status", "lines", "expected_message"),
    [
        ("E[b] = beta", "proved", ["proved"], "using A1, A3 and A4"),
        ("V[e] = sigma^2 I", "refuted", ["refuted"], "Take n = 2"),
        ("E[1/(1 + e'e)] = 1", "undecided", ["undecided"], "does not make it false"),
        ("e'e = y'M y\n = y'y", "refuted", ["proved", "refuted"], "Line 2"),
        ("tr(H) = n\ntr(H) = k", "refuted", ["refuted", "proved"], "Line 1"),
        ("M X = 0\ntr(H) = k", "proved", ["proved", "proved"], "for all sizes"),
        ("M X = (I - H) X | M\n = 0", "proved", ["proved", "proved"], "Line 1: definition of M"),
        ("M X = 0 | magic", "proved", ["proved"], "for all sizes"),
        ("H H = H | A2", "proved", ["proved"], "“A2” is not what this step uses"),
        ("Let u = X b. Then\nM u = 0", "proved", ["proved", "proved"], "for all sizes"),
        ("Since H = I, H H = H", "refuted", ["refuted"], "H = I is false"),
        ("Then X = Q, so H H = H", "unreadable", ["unreadable"], "Q is not declared"),
        ("X = (", "unreadable", ["unreadable"], "Line 1: Expected"),
        ("", "unreadable", [], "Type an equation"),
    ],
)
def test_check_returns_verdict_per_line(text, status, lines, expected_message):
    response = check_scratchpad(text)
    assert (response["status"], [verdict for _, verdict in sorted(response["lines"].items())]) == (
        status,
        lines,
    )
    assert expected_message in extract_text(response["message"])


@pytest.mark.parametrize(
    ("model", "text", "status"),
    [
        ("simple", "Var(b_1) = sigma^2/Sxx", "proved"),
        ("normal-simple", "E[b_1] = beta_0", "refuted"),
        ("anova", "SST = SSB + SSW", "proved"),
        ("normal-anova", "SST = SSB", "refuted"),
        ("random-design", "E[b | X] = beta", "proved"),
        ("normal-random-design", "V[b | X] = sigma^2 (X'X)^-1", "proved"),
    ],
)
def test_check_uses_selected_model(model, text, status):
    assert check_scratchpad(text, model=model)["status"] == status


def test_models_include_every_preset():
    offered = {getattr(create, "func", create) for _, create in scratchpad.MODELS.values()}
    assert offered >= {value for name, value in vars(presets).items() if name.endswith("_model")}


def test_chain_may_cite_earlier_chain_only_if_proved():
    contents = {"model": "empty", "givens": "P: n x n\nP P = P"}
    cube = "P P P = P P | P P = P\n = P | P P = P\n"
    assert check_scratchpad(f"{cube}P^3 P' = P P' | P P P = P", **contents)["status"] == "proved"
    assert (
        check_scratchpad("P = I | P P = P\nP' P = P' | P = I", **contents)["lines"]["2"] != "proved"
    )


@pytest.mark.parametrize(
    ("field", "value", "expected_message"),
    [
        ("givens", "a: n x 1\n\nK := a Q", "Given 3: Q is not declared"),
        ("known", "M X = 0\n\nH = I", "Earlier result 3: H = I is false"),
        ("known", "\n\nM X = 0 | one\n\nH X = X | one", "Earlier result 3: 'one' already names"),
    ],
)
def test_invalid_line_is_reported_in_its_field(field, value, expected_message):
    response = check_scratchpad("M X = 0", **{field: value})
    assert (response["status"], response["field"], list(response["lines"])) == (
        "unreadable",
        field,
        ["3"],
    )
    assert expected_message in extract_text(response["message"])


def test_field_over_length_limit_is_rejected():
    assert "at most 20,000" in extract_text(check_scratchpad("M X = 0\n" * 3000)["message"])


def test_lesson_limits_citable_lemmas():
    for lesson, is_used in [("", True), ("2", False)]:
        message = extract_text(check_scratchpad("tr(M) = n - k", lesson=lesson)["message"])
        assert ("Proved" in message, "trace of M" in message) == (True, is_used)


@pytest.mark.parametrize(
    ("model", "name", "givens"),
    [
        (linear_model(lesson=3), "linear", 1),
        (linear_model(normal=True, intercept=True), "normal-intercept", 1),
        (data_model(lesson=0), "data", 1),
        (Model("X: n x k", "X'X invertible", "M := I - X (X'X)^-1 X'"), "empty", 4),
    ],
)
def test_edit_link_restores_derivation_and_model(model, name, givens):
    model = model.given("a: n x 1")
    model.learn("M X = 0", name="kills X")
    contents = parse_link(scratchpad.make_edit_link(model.derive("a'M X = 0 | kills X").derivation))
    assert (contents["model"], len(contents["givens"].splitlines())) == (name, givens)
    assert contents.get("lesson") == (None if model.lesson is None else str(model.lesson))
    assert check_scratchpad(**contents)["status"] == "proved"
    assert "Line 1: kills" in extract_text(check_scratchpad(**contents)["message"])
    message = extract_text(check_scratchpad(**contents | {"known": ""})["message"])
    assert "Not checked: “kills X”" in message


@pytest.mark.published
def test_every_course_derivation_is_proved_from_its_edit_link(course):
    for lesson in course.lessons:
        recorded = [record.derivation for record in lesson.records if record.derivation]
        derives = any(".derive(" in cell.source for cell in lesson.cells if cell.records)
        assert bool(recorded) == derives, f"Execute {lesson.path.name} again."
        for derivation in recorded:
            response = check_scratchpad(**parse_link(scratchpad.make_edit_link(derivation)))
            assert response["status"] == "proved", derivation["source"]


TOKENS = [*"XHMeyI0()[]'+-=|?,\n $`<*", "E[", "^-1", "A1", ":=", ": n x 1", "__import__('os')"]
INPUTS = st.lists(st.sampled_from(TOKENS), max_size=12).map("".join)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(INPUTS, st.sampled_from(["text", "givens", "known"]), st.sampled_from(["", "H = "]))
def test_arbitrary_input_gets_response(value, field, prefix):
    contents = BLANK_CONTENTS | {"text": "M X = 0", field: prefix + value}
    assert extract_text(scratchpad.check_contents(contents)["message"])
    assert "rows" in scratchpad.preview_contents(contents)
