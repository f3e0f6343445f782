"""Definitions of a name, an indexed name or blocks."""

import pytest

from hatmatrix.proof import Model, NotationError, data_model, linear_model, text
from tests.proof.syntax.helpers import SIMPLE_MODEL, describe_additions

LINEAR = linear_model()


def test_declared_name_replaces_an_abbreviation_without_changing_earlier_lines():
    model = LINEAR.given("C is a k x n matrix")
    assert model.parse("C").shape == model.parse("X'").shape
    assert model.check("b = (X'X)^-1 X'y").verdict == "proved"


def test_name_that_depends_on_a_redefined_one_must_be_defined_again():
    model = LINEAR.given("W: n x n", "b = (X'W X)^-1 X'W y")
    assert model.parse("beta_hat") != model.parse("b")
    with pytest.raises(NotationError, match="e was defined with the earlier b"):
        model.parse("e")
    assert text(model.given("e = y - X b").scope.symbols["e"].body) == "y - X b"


def test_indexed_definition_has_an_index_parameter():
    model = SIMPLE_MODEL.given("w_i := (x_i - x_bar)/Sxx")
    call, column = model.parse("w_j"), model.parse("w")
    assert (call.op, call.value, call.args[0].value.name) == ("call", "w", "j")
    assert (column.op, column.args[0].args[1]) == ("sum", model.parse("w_i"))


def test_indexed_definition_leaves_a_size_of_the_same_letter_alone():
    model = LINEAR.given("k_i = e_i/k")
    assert text(model.parse("k_j/k")) == "k_j/k"
    assert model.scope.symbols["k"].kind == "size"


def test_definition_refuses_a_free_index():
    with pytest.raises(NotationError, match="leaves the index j free"):
        LINEAR.given("d_i := h_ij")


@pytest.mark.parametrize(
    "givens",
    [["X = [X1 X2]"], ["X1: n x k1", "X2: n x k2", "X = [X1 : X2]"]],
)
def test_partition_defines_the_blocks_and_relates_their_sizes(givens):
    expected = "X1 := block(X, :, 1); X2 := block(X, :, 2); k = k1 + k2"
    assert describe_additions(LINEAR, *givens) == expected


def test_partition_of_a_column_conforms_to_that_of_the_design():
    model = LINEAR.given("X = [X1 X2]", "beta = (beta1', beta2')'")
    assert model.parse("X2 beta2").shape == model.parse("y").shape


def test_blocks_of_a_new_name_define_it():
    assert "X := [A, B]" in describe_additions(Model("A: n x p", "B: n x q"), "X = [A B]")


@pytest.mark.parametrize(
    ("given", "name"),
    [("let b be any k-vector", "e"), ("b: k x 1", "SSE"), ("H is any n x n matrix", "M")],
)
def test_name_that_depends_on_a_redeclared_one_must_be_defined_again(given, name):
    with pytest.raises(NotationError, match=f"{name} was defined with the earlier"):
        LINEAR.given(given).parse(name)


@pytest.mark.parametrize("words", ["positive", "a positive scalar", "a positive constant"])
def test_definition_keeps_the_described_sign(words):
    assert Model(f"a is {words}, a = c + d").check("c + d > 0").verdict == "proved"


@pytest.mark.parametrize("definition", ["a_i := y_i^2", "a_i = 2 y_i", "a_i := y_i - y_bar"])
def test_name_with_one_index_refuses_a_repeated_index(definition):
    with pytest.raises(NotationError, match="takes one index"):
        data_model().given(definition).parse("a_ii")


@pytest.mark.parametrize("given", ["Y := X beta + z + eps", "Y := z + eps", "Y := 2 X beta + eps"])
def test_definition_of_capital_y_replaces_the_model_equation(given):
    assert linear_model().given("z: n x 1", given).check("E[b] = beta").verdict == "refuted"


@pytest.mark.parametrize(
    "given", ["P = Z (Z'Z)^-1 Z'", "let P = 1_n 1_n'/n", "P is the projection onto Z"]
)
def test_new_projection_makes_the_residual_maker_stale(given):
    model = linear_model().given("Z: n x p", "Z'Z invertible", given)
    with pytest.raises(NotationError, match="define M again"):
        model.parse("M")
    assert model.given("M = I - P").check("M P = 0").verdict == "proved"


@pytest.mark.parametrize("given", ["P := 1_n 1_n'/n", "P = X C X'", "P = Z Z'"])
def test_other_definition_of_p_leaves_the_residual_maker_defined(given):
    assert linear_model().given("Z: n x p", given).check("M X = 0").verdict == "proved"


@pytest.mark.parametrize("source", ["g(t)", "g(2) + 1", "∂g/∂t"])
def test_call_of_a_stale_function_is_refused(source):
    model = Model("t: scalar", "f(t) := t^2", "g(t) := f(t) + 1", "f(t) := t^3")
    with pytest.raises(NotationError, match="g was defined with the earlier f"):
        model.parse(source)
    assert model.given("g(t) := f(t) + 1").check("g(t) = t^3 + 1").verdict == "proved"


@pytest.mark.parametrize("given", ["sigma^2 := SSE/n", "σ² := 1", "H^2 := M"])
def test_square_of_a_declared_symbol_cannot_be_defined(given):
    with pytest.raises(NotationError, match="square of a declared symbol"):
        LINEAR.given(given)


@pytest.mark.parametrize(
    "given",
    [
        "y_i = beta_1 + beta_2 x_i + eps_i",
        "Y_i = beta_1 + beta_2 X_i + u_i",
        "y := beta_0 x + beta_1 1_n + eps",
    ],
)
def test_intercept_named_beta_1_makes_the_estimators_stale(given):
    with pytest.raises(NotationError, match="b_1 was defined with the earlier y"):
        SIMPLE_MODEL.given(given).parse("beta_hat_1")
