import pytest

from hatmatrix.proof import Model


@pytest.mark.parametrize(
    ("declarations", "statement"),
    [
        (("X: T x N",), "plim(1/T) = 0"),
        (("beta: k x 1", "X: m x k"), "plim(1/m) = 0"),
        (("X: N x k", "Z: n x k"), "plim(1/N) = 0"),
    ],
)
def test_limit_with_an_ambiguous_sample_size_is_undecided(declarations, statement):
    result = Model(*declarations).check(statement)
    assert result.verdict == "undecided"
    assert "Call the size that grows n" in result.text


@pytest.mark.parametrize("size", ["n", "N", "T", "m"])
def test_limit_is_taken_in_the_row_count(size):
    assert Model(f"X: {size} x k").check(f"plim(k/{size}) = 0").verdict == "proved"


@pytest.mark.parametrize("declaration", ["z: (m - n) x 1", "Z: m x n groups", "Z: m x (5 - n)"])
def test_limit_is_undecided_if_a_shape_bounds_the_sample_size(declaration):
    result = Model("x: n x 1", declaration).check("plim(m/n) = 0")
    assert result.verdict == "undecided"
    assert "does not allow" in result.text
