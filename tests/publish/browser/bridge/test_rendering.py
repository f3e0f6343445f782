"""Feedback and previews as JSON trees."""

from hatmatrix.exercises.derivations.goals import Goal
from hatmatrix.proof import linear_model
from publish.browser.bridge.rendering import parse_markdown, preview_lines


def test_preview_lines_parses_incomplete_lines_independently():
    rows = preview_lines(linear_model(), "\n\nE[y] = X beta + ?  | y\n\n = (X\n = E[?] = q\n = H'")
    assert [row["line"] for row in rows] == [1, 3, 4, 5]
    assert rows[0]["parts"][-1] == ["math", r"\displaystyle X \beta+\boxed{?}"]
    assert rows[0]["reason"] == "y"
    assert [row["error"] for row in rows] == [
        "",
        "Expected a closing ) here.",
        "q is not declared.",
        "",
    ]


def test_preview_lines_shows_prose_reasons_and_run_on_lines():
    source = (
        "Expand it.\n\\begin{align}\nLHS &= H && \\text{by magic} \\\\\n& + M <= I\n\\end{align}"
    )
    model = linear_model()
    rows = preview_lines(model, source, Goal.parse("I_n = H + M", model.scope).step)
    assert [(row["line"], row["reason"], row["error"]) for row in rows] == [
        *[(1, "", ""), (3, "by magic", ""), (4, "", "")]
    ]
    assert rows[0]["parts"] == ["Expand it."]
    assert rows[1]["parts"][-1] == ["math", r"\displaystyle H + M"]
    assert rows[2]["parts"][0] == ["math", r"{}\leq{}"]


def test_preview_lines_does_not_let_a_proof_redefine_a_name_of_its_goal():
    model = linear_model()
    goal = Goal.parse("H X = X", model.scope).step
    rows = preview_lines(model, "Let H = X'X.\nH X = X", goal)
    assert rows[1]["error"] == ""
    assert preview_lines(model, "Let H = X'X.\nH X = X")[1]["error"]


def test_preview_lines_shows_an_expression_that_continues_a_chain():
    model = linear_model()
    goal = Goal.parse("M X = 0", model.scope).step
    rows = preview_lines(model, "M X = X - H X.\nBecause H X = X, it reduces to X - X.", goal)
    assert rows[1]["parts"][-1] == ["math", r"\displaystyle X - X"]
    assert rows[1]["reason"] == ""


def test_parse_markdown_keeps_no_html_and_only_lesson_links():
    tree = parse_markdown(
        "<img src=x> [a](https://example.org) ![b](c.png) [d](05-hat.ipynb#Trace)"
    )
    assert tree == [["p", "<img src=x> ", "a", " ", "b", " ", ["a", "05-hat.html#Trace", "d"]]]


def test_parse_markdown_splits_counterexample_between_values_only():
    assert parse_markdown(r"$$a = 1,\quad b = 2$$") == [["display", "a = 1,", "b = 2"]]
    assert parse_markdown(r"$$\left(1,\quad 2\right)$$") == [["display", r"\left(1,\quad 2\right)"]]
