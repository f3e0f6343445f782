"""A line break or a label is never read as a product where it may separate two things."""

import pytest

from hatmatrix.proof import Model, NotationError

MODEL = Model("A, B: n x n", "x: n x 1", "a, b, c, d: scalar")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("[a, b\nc, d] = [a, b c, d]", "may end a row"),
        ("[a b\nc d] = a b c d", "may end a row"),
        ("(a, b\nc, d) = (a, b c, d)", "may end a row"),
        (r"a = a \\ -c = -c", "may continue the line"),
        (r"a &= a \\ -c &= -c", "may continue the line"),
        ("a > 0\n- c > 0", "may continue the line"),
        (r"a c = a \quad (c)", "or a factor"),
        (r"a = c \quad [2]", "or a factor"),
        ("a = c (A1)", "or a factor"),
        ("(c) a = 1", "or a factor"),
        ("A = B (n × n)", "or a factor"),
    ],
)
def test_join_lines_refuses_an_ambiguous_break_or_label(source, message):
    for read in (MODEL.given, MODEL.check):
        with pytest.raises(NotationError, match=message):
            read(source)


@pytest.mark.parametrize("first", ["a = |c|", r"a = \bar x", "A = B′", "a = ‖x‖"])
@pytest.mark.parametrize("second", ["d = 2", r"\sum_i x_i = d", "√d = 2", "B is idempotent"])
def test_line_break_separates_two_statements(first, second):
    expected = MODEL.given(first, second).scope.claims
    assert set(MODEL.given(f"{first}\n{second}").scope.claims) == set(expected)


@pytest.mark.parametrize(
    "source",
    [r"a - c &= a \\ &\quad - c \\ &= -c + a", "a + c = a\n+ c = c + a", "[a,\nb] = [a, b]"],
)
def test_line_break_beside_an_operator_continues_the_formula(source):
    assert MODEL.check(source).verdict == "proved"
