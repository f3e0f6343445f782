"""What a counterexample must satisfy when a given says "independent"."""

import pytest

from hatmatrix.proof import Model


@pytest.mark.parametrize(
    ("first", "second"), [("a'u", "c'u"), ("u_1 + u_2", "u_1 - u_2"), ("z", "c'u")]
)
def test_check_does_not_refute_what_independent_functions_of_one_column_imply(first, second):
    model = Model("a, c: n x 1", "u: n x 1 random", "E[u] = 0", "V[u] = I", "z := a'u")
    result = model.given(f"{first} is independent of {second}").check(
        f"E[({first})^2 ({second})^2] = E[({first})^2] E[({second})^2]"
    )
    assert result.verdict == "undecided"


@pytest.mark.parametrize("size", ["n", "N", "T"])
def test_limit_is_over_the_sample_size_whatever_is_declared_first(size):
    Model("w: k x 1", f"x: {size} x 1").prove(f"plim(k/{size}) = 0")


@pytest.mark.parametrize(
    ("sizes", "expected"), [("TN", "N"), ("Nn", "n"), ("kT", "T"), ("pq", "p")]
)
def test_limits_and_ones_use_the_preferred_sample_size(sizes, expected):
    model = Model(f"A: {sizes[0]} x {sizes[1]}")
    model.prove(f"plim(1/{expected}) = 0")
    model.prove(f"1'1 = {expected}")


@pytest.mark.parametrize(
    "statement",
    [
        *("a t = 0 for all t", "for every t, a t = 0", "w = 0 for all t", "s = 1 for all s"),
        *("every vector x is orthogonal to z", "t z ~ N(0, I) for all t"),
    ],
)
def test_claim_for_all_values_of_a_restricted_symbol_is_refused(statement):
    model = Model("a, t: scalar", "x, z: n x 1", "a t = 0", "x'z = 0", "w := a t", "s := 1")
    with pytest.raises(ValueError, match="The givens restrict"):
        model.check(statement)


@pytest.mark.parametrize("statement", ["a t = 0 for all t", "x'x >= 0 for all n"])
def test_claim_for_all_values_of_an_unrestricted_symbol_is_proved(statement):
    assert Model("a, t: scalar", "x: n x 1", "a = 0").check(statement).verdict == "proved"
