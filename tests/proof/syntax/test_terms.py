"""Size inference for I and 0."""

import pytest


@pytest.mark.parametrize(
    "statement",
    [
        "I X = X I",
        "0 = M X",
        "(I - H)(I + H) = M",
        "X'0 = 0 b",
        "2 I - I' = I H + M",
        "tr(I_n) = n",
        "I I X = X I I",
        "(0 * X)' = 0 X'",
        "(0 + I)' X = X",
        "X'(I * 0) = 0 b",
        "(2 I)^-1 X = X/2",
        "E[I] H = -(-H)",
        "I = I + 0 = H + M",
        "0' = X'M",
        "0 = 0",
    ],
)
def test_identity_and_zero_infer_their_size_from_context(m, statement):
    assert m.check(statement).verdict == "proved"


@pytest.mark.parametrize(
    "equation", ["(I I) X = X", "X (I I) = X", "(0 * I) X = 0", "X'(I (I I)) = X'"]
)
def test_product_of_identities_infers_its_size_from_context(m, equation):
    assert m.check(equation).verdict == "proved"
