"""The sizes of blocks, and what a subscript means beside a partition."""

import pytest

from hatmatrix.proof import Model, NotationError, linear_model


@pytest.mark.parametrize("given", ["beta_2 = 0", "d := b_2", "C_11 > 1"])
def test_partition_is_refused_after_a_numbered_entry(given):
    with pytest.raises(NotationError, match="Give the partition first"):
        linear_model().given(given, "X = [X1 X2]")


@pytest.mark.parametrize(
    ("givens", "statement"),
    [
        (["A: n x (p + 1)", "B: n x (q + 1)", "A = [A1 A2]", "B = [B1 B2]"], "p = q"),
        (["X: (n - 1) x (k + 1)", "X = [A, B; C, D]"], "n = k + 2"),
        (["z: (k + 1) x 1", "x: m x 1", "z = [z1; z2]", "x = [x1; x2]"], "m = k + 1"),
    ],
)
def test_partitions_of_different_sizes_do_not_share_block_sizes(givens, statement):
    assert Model(*givens).check(statement).verdict == "refuted"


@pytest.mark.parametrize(
    ("givens", "source"),
    [
        (["X = [1 x]", "beta = [beta_0; beta_1]"], "b_1"),
        (["X = [X0 X1]"], "beta_hat_1"),
        (["X = [1 x1 x2]"], "C_22"),
        (["c0, c1: scalar", "c := [c0; c1]", "d: 2 x 1"], "d_1"),
    ],
)
def test_subscript_is_refused_if_it_names_another_block(givens, source):
    with pytest.raises(NotationError, match="is ambiguous, because"):
        linear_model().given(*givens).parse(source)


def test_blocks_can_be_named_from_zero():
    model = linear_model().given("X = [1 x]", "beta = [beta_0; beta_1]", "b = [b_0; b_1]")
    assert model.check("E[b_1] = beta_1").verdict == "proved"
