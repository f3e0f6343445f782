"""Matrix rows that are written with spaces in place of commas."""

import pytest

from hatmatrix.proof import Model, NotationError

MODEL = Model("A, B: n x n", "x, y: n x 1", "c, d: scalar")


@pytest.mark.parametrize(
    "source",
    [
        *("[1 -1] x", "[I -I] [x; y]", "(1 -1) [c; d]", "[c -d; d c]", "[c +d]"),
        *("[c d; -d c]", "(c d; d c)", "[[c d]; [d c]]", "[c+d d; d c+d]", "[c d; d 1/c]"),
        *("[0.5 0.5]'", "[c d]'", "[c 1/2]'", "rank([A B])", "rank([A x])", "det([c d])"),
        *("[A I]", "[I I]", "[-A 0]", "[c d 0]", "[1 x']"),
    ],
)
def test_parse_refuses_a_row_that_is_also_a_product_or_a_difference(source):
    with pytest.raises(NotationError, match="is ambiguous"):
        MODEL.parse(source)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("[-1 1]", "[-1, 1]"),
        ("[1 c; -c 1]", "[1, c; -c, 1]"),
        ("[-x y]", "[-x, y]"),
        ("[A x]_i", "(A x)_i"),
        ("[c I] x", "c I x"),
        ("[I - 1 1'/n]", "I - 1_n 1_n'/n"),
        ("[A x + B y; B x + A y]", "[(A x + B y); (B x + A y)]"),
        ("(x -y)", "x - y"),
        ("[(A'A)^-1 A']'", "((A'A)^-1 A')'"),
    ],
)
def test_parse_takes_the_only_reading_of_a_spaced_row(source, expected):
    assert MODEL.parse(source) == MODEL.parse(expected)


def test_parse_builds_nested_spaced_rows_once():
    assert MODEL.parse("[A " * 30 + "x" + "]" * 30).shape == MODEL.parse("x").shape


@pytest.mark.parametrize(
    "source",
    [
        *("rank[A B]", "rank[A I]", r"rank \left[ A \; x \right]"),
        *("[A+B 0]", "[0 1/c]", "[A+B I]", "[1 c+d]", "(0 I) x", "(0 c)", "(A 0)"),
        *("[x' c]'", "[c x']'", "[A' B']'"),
    ],
)
def test_parse_refuses_a_row_whose_product_has_a_redundant_factor_or_bracket(source):
    with pytest.raises(NotationError, match="is ambiguous"):
        MODEL.parse(source)


def test_parse_takes_the_square_brackets_of_rank_as_those_of_a_row():
    assert MODEL.parse("rank[x y]") == MODEL.parse("rank([x, y])")


@pytest.mark.parametrize("source", ["[1 I]", "[x', I]", "[x; I]"])
def test_parse_refuses_an_identity_block_of_order_one(source):
    with pytest.raises(NotationError):
        MODEL.parse(f"rank({source})")


@pytest.mark.parametrize("source", ["{c, d}", "{x, y}", "{c; d}"])
def test_parse_refuses_a_set(source):
    with pytest.raises(NotationError, match="may be a set"):
        MODEL.parse(source)
