"""The grouping of factors, and the 1 and I among them."""

import pytest

from hatmatrix.proof import Model, NotationError

MODEL = Model("A: n x n", "x: n x 1", "c: positive")


@pytest.mark.parametrize("source", ["x' 1/c x", "A 1/n x", "x'A 1/c^2 * x"])
def test_parse_refuses_a_reciprocal_whose_numerator_may_be_the_ones(source):
    with pytest.raises(NotationError, match="is ambiguous"):
        MODEL.parse(source)


@pytest.mark.parametrize("source", ["I * x' * x", "I x' * x", "I * x' * A * x"])
def test_identity_takes_no_size_from_a_factor_of_a_scalar_product(source):
    assert MODEL.parse(f"A + {source}").shape == MODEL.parse("A").shape
    with pytest.raises(NotationError, match="gives I a size"):
        MODEL.parse(f"tr({source})")


@pytest.mark.parametrize("source", ["A 1/c", "A'A 1/n", "x x' 1/c", "x' * 1", "A · 1 + A"])
def test_parse_refuses_a_final_one_that_may_be_a_number_or_the_ones(source):
    with pytest.raises(NotationError, match="This 1 is ambiguous"):
        MODEL.parse(source)


@pytest.mark.parametrize(
    "statement", ["x' 1/n = x_bar", "A'1/n = A'1_n/n", "1'A 1/n = 1'A 1_n/n", "A * 1/c = A/c"]
)
def test_prove_accepts_a_numerator_one_with_a_single_reading(statement):
    MODEL.prove(statement)


@pytest.mark.parametrize("source", ["A x'1 x", "c/x'1 x", "A x'A 1 x"])
def test_parse_does_not_drop_the_ones_from_a_scalar_product(source):
    with pytest.raises(NotationError):
        MODEL.parse(source)


@pytest.mark.parametrize(
    ("givens", "statement"),
    [
        (("y = 1 mu + u", "E[u] = 0"), "E[y_bar] = mu"),
        (("y = mu 1 + u", "E[u] = 0"), "E[y_bar] = mu"),
        (("x: n x 1", "m := x_bar 1"), "m'm = n x_bar^2"),
        (("x: n x 1", "z := (1/sqrt(n)) 1"), "z'z = 1"),
    ],
)
def test_given_reads_a_scaled_one_as_the_ones(givens, statement):
    Model(*givens).prove(statement)
