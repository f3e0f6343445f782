"""The terms that entries, sums, blocks and functions are lowered to."""

import pytest
import sympy

from hatmatrix.proof import Model, NotationError
from hatmatrix.proof.syntax import terms
from hatmatrix.proof.syntax.terms import Term, make_index, make_term
from tests.proof.syntax.helpers import (
    ANOVA_MODEL,
    BLOCK_MODEL,
    MATRIX_MODEL,
    RANDOM_MODEL,
    SIMPLE_MODEL,
)

n, k, k1, k2, g = sympy.symbols("n k k1 k2 g")


def test_subscripts_are_entries_with_indices_sized_by_their_use():
    parse, i = MATRIX_MODEL.parse, make_index("i", n)
    assert parse("y_i") == make_term("entry", parse("y"), i)
    assert parse("x_i") == make_term("entry", parse("X"), i)
    assert parse("h_i") == parse("H_{ii}") == make_term("entry", parse("H"), i, i)
    assert parse("X_ij") == make_term("entry", parse("X"), i, make_index("j", k))
    assert parse("beta_2") == make_term("entry", parse("beta"), make_index("2", k))


def test_sum_over_other_indices_restricts_its_index():
    j = make_index("j", n, Term("distinct", (make_index("i", n),)))
    assert MATRIX_MODEL.parse(r"\sum_{j \ne i} h_{ij}").args[1] == j
    assert MATRIX_MODEL.parse("h_ij for i ≠ j").args[2] == j
    assert MATRIX_MODEL.given("i != j").parse("h_ij").args[2] == j


def test_member_of_a_group_is_an_entry_of_the_long_column():
    parse = ANOVA_MODEL.parse
    member = terms.make_group_index("j", parse("Z"), make_index("i", g))
    assert parse("y_ij") == make_term("entry", parse("y"), member)
    assert parse(r"\bar y_{i\cdot}") == parse("[Z'y]_i/[Z'1_N]_i")
    assert parse(r"\bar y_{..}") == parse("mean(y)")
    assert parse("ΣΣ ybar_i") == parse("sum_{i=1}^g sum_{j=1}^{n_i} ybar_i")


def test_block_has_the_size_that_its_partition_sums_to():
    block = BLOCK_MODEL.parse("[X1 X2]")
    assert (block.op, block.shape, block.value) == ("block", (n, k), ((n,), (k1, k2)))
    assert BLOCK_MODEL.parse("b_2") == terms.make_part(
        BLOCK_MODEL.parse("b"), (k1, k2), (terms.ONE,), 1, 0
    )


def test_conditional_moment_names_the_design():
    assert RANDOM_MODEL.parse("E[b | X]").value == ("X",)
    assert RANDOM_MODEL.given("X = [X1 X2]").parse(r"V[b \mid X_1, X_2]").value == ("X",)
    assert MATRIX_MODEL.parse("E[b | X]") == MATRIX_MODEL.parse("E[b]")


@pytest.mark.parametrize(
    ("model", "source", "explicit"),
    [
        (SIMPLE_MODEL, "Σ xᵢ eᵢ + n", "(sum_{i=1}^n (x_i e_i)) + n"),
        (SIMPLE_MODEL, "sum(x_i - xbar)^2", "sum_i ((x_i - x_bar)^2)"),
        (SIMPLE_MODEL, "sum(x_i)^2", "(sum_i x_i)^2"),
        (SIMPLE_MODEL, "sum(x_i - xbar)*y_i", "sum_i ((x_i - x_bar) y_i)"),
        (SIMPLE_MODEL, "sum(xi*yi)/sum(xi**2)", "(sum_i x_i y_i)/(sum_i x_i^2)"),
        (SIMPLE_MODEL, "1/n sum x_i", "(1/n) (sum_i x_i)"),
        (SIMPLE_MODEL, r"\sum_{i \ne j} x_i x_j", "sum_i sum_{j != i} x_i x_j"),
        (SIMPLE_MODEL, r"x_j \sum_{i \ne j} x_i", "x_j (sum_{i != j}^n x_i)"),
        (MATRIX_MODEL, "y_i - Σ h_ij y_j", "y_i - sum_j h_ij y_j"),
        (MATRIX_MODEL, "sum(x_i x_i')^-1", "(sum_i x_i x_i')^-1"),
        (MATRIX_MODEL, "e'e/y'y", "(e'e)/(y'y)"),
        (MATRIX_MODEL, "1/n X'X", "(1/n) X' * X"),
        (MATRIX_MODEL, "X e'e", "X (e'e)"),
        (MATRIX_MODEL, "H 1 - y_bar 1", "H 1_n - mean(y) 1_n"),
        (MATRIX_MODEL, "I - 11'/n", "I - (1_n 1_n')/n"),
        (MATRIX_MODEL, "[X b]", "X b"),
        (MATRIX_MODEL, "[1 X]", "[1_n, X]"),
        (MATRIX_MODEL, "x_bar", "X'1_n/n"),
        (MATRIX_MODEL, "0.25 |c| |W|", "(1/4) norm(c) det(W)"),
        (MATRIX_MODEL, "W^(1/2) W^-0.5", "sqrt(W) sqrt(W)^-1"),
        (MATRIX_MODEL, "c^(n/2)", "sqrt(c)^n"),
        (MATRIX_MODEL, "X_(i)'y_(i)", "X'y - x_i y_i"),
        (MATRIX_MODEL, "Corr(e_i, y_i)", "Cov[e_i, y_i]/sqrt(V[e_i] V[y_i])"),
        (BLOCK_MODEL, "[I 0] b", "[I, 0_{k1×k2}] b"),
        (BLOCK_MODEL, "(b_1', b_2')'", "[b1', b2']'"),
    ],
)
def test_parse_takes_the_conventional_reading(model, source, explicit):
    assert model.parse(source) == model.parse(explicit)


@pytest.mark.parametrize(
    ("model", "source", "message"),
    [
        (MATRIX_MODEL, "b_0", "Entries are numbered from 1"),
        (MATRIX_MODEL, "X_1", "X_1 is not declared"),
        (MATRIX_MODEL, "b_r", "b_r is not declared"),
        (MATRIX_MODEL, "y_i b_i", "i runs to n in one place and to k in another"),
        (MATRIX_MODEL, "sum_{i=1}^k y_i", "i runs to n in one place and to k in another"),
        (MATRIX_MODEL, "sum_{i=0}^n y_i", "A sum runs from 1"),
        (MATRIX_MODEL, "Σ h_ij", "unclear which index"),
        (MATRIX_MODEL, "n/Σ y_i^2 * k", "unclear where the divisor ends"),
        (MATRIX_MODEL, "sum(w_i y_i)^2", "is ambiguous"),
        (MATRIX_MODEL, "H^2_{ij}", "the matrix or to its entry"),
        (MATRIX_MODEL, "E(b_1 - beta_1)^2", "unclear where this expectation ends"),
        (MATRIX_MODEL, "tr(X'X)^-1", "is ambiguous"),
        (MATRIX_MODEL, "[H W; W H]", "is ambiguous"),
        (MATRIX_MODEL, "X_(i) b", "has a meaning only in"),
        (MATRIX_MODEL, "∂(X t)/∂t", "Books disagree on the layout"),
        (MATRIX_MODEL, "c^(k - n)", "may be negative"),
        (MATRIX_MODEL, "E[b | y]", "Condition on whole declared symbols"),
        (MATRIX_MODEL, "E[b | eps]", "No hypothesis is conditional on eps"),
        (RANDOM_MODEL, "E[b | X, eps]", "is given X, not X, eps"),
        (RANDOM_MODEL.given("X = [X1 X2]"), "E[b | X1]", "Condition on all of X"),
        (ANOVA_MODEL, "sum_j sum_i y_ij", "sum over it first"),
        (ANOVA_MODEL, "sum_i sum_{j=1}^g y_ij", "j runs to n_i"),
        (Model("x_i: n x 1"), "sum_{i=1}^n x_i", "declared as one symbol"),
        (Model("W: n x n", "W positive definite"), "W^-1/2", "is ambiguous"),
    ],
)
def test_parse_refuses_an_ambiguous_or_inconsistent_term(model, source, message):
    with pytest.raises(NotationError, match=message):
        model.parse(source)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("X'e = 0_n", "cannot be equal"),
        ("e + 0_k = e", "cannot be added"),
        ("X'e = 0_{n×k×k}", "not a declared size"),
        ("[H, 0; 0, M]_{12} = 0", "blocks or entries"),
        ("[e; y]_2 = 0", "blocks or entries"),
        ("(X)_1 = 0", "a row, a column or a block"),
        ("tr(I_m) = n/2", "whole number"),
        ("sum_{i=1}^m 1 = n/2", "whole number"),
        ("tr(I_{*}) = 1", "not declared"),
        ("tr(I e'e) = e'e", "gives I a size"),
        ("det(I e'H e) = 0", "gives I a size"),
    ],
)
def test_check_refuses_an_inconsistent_or_ambiguous_size(statement, message):
    with pytest.raises(NotationError, match=message):
        MATRIX_MODEL.given("m := n/2").check(statement)


@pytest.mark.parametrize(
    "statement",
    ["X'e = 0_k", "H M = 0_n", "H + I e'e = H + SSE I", "(b')_1 = b_1'", "(e'X)_2 = 0"],
)
def test_prove_sizes_zeros_identities_and_row_blocks_by_their_context(statement):
    BLOCK_MODEL.given().prove(statement)


@pytest.mark.parametrize(
    "statement",
    [
        "(y_bar 1)'(y_bar 1) = n y_bar^2",
        "‖y_bar 1‖^2 = n y_bar^2",
        "(c 1 - y_bar 1)'y = n y_bar (c - y_bar)",
        "‖1‖^2 = n",
    ],
)
def test_prove_reads_a_final_one_in_brackets_as_the_ones(statement):
    Model("y: n x 1", "c: scalar").prove(statement)


@pytest.mark.parametrize("source", ["([X, y]'[X, y])_{22}", "([X, y]'e)_2", "V[[b; e]]_{12}"])
def test_parse_refuses_numbers_that_may_count_the_blocks_of_an_operand(source):
    with pytest.raises(NotationError, match="blocks or entries"):
        MATRIX_MODEL.parse(source)


@pytest.mark.parametrize("source", ["[b_2; b_1]_1", "([X2, X1]'y)_2", "block([X2, X1], :, 1)"])
def test_parse_refuses_a_block_of_a_matrix_with_another_partition(source):
    with pytest.raises(NotationError, match="differ from the model's partition"):
        BLOCK_MODEL.parse(source)
