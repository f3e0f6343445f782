"""The reading of brackets as a group or as a block matrix."""

import pytest

from hatmatrix.proof import Model, NotationError

MODEL = Model("x: n x 1", "c: scalar")


@pytest.mark.parametrize("source", ["((1, 2), (3, 4))", "[[1 2] [3 4]]", "[(1, 2), (3, 4)]"])
def test_parse_reads_a_list_of_rows_as_a_matrix(source):
    assert MODEL.parse(source) == MODEL.parse("[1, 2; 3, 4]")


@pytest.mark.parametrize("source", ["(1 x)", "(x 1)", "(1 x_i)'", "(1 c)"])
def test_parse_refuses_a_one_in_round_brackets_that_may_be_a_block(source):
    with pytest.raises(NotationError, match="for blocks"):
        MODEL.parse(source)
