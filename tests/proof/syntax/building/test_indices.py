"""The size of an index that the summand does not use."""

import pytest

from hatmatrix.proof import Model, NotationError, anova_model, linear_model


@pytest.mark.parametrize(
    ("model", "statement"),
    [
        (linear_model(), "sum_i b_i + sum_i 1 = sum_i b_i + n"),
        (anova_model(), "sum (y_i - y_bar) = sum y_i - sum y_bar"),
        (anova_model(), "sum_j (mu_j + mu_i) = sum_j mu_j + sum_j mu_i"),
        (Model("x: m x 1", "X: m x n"), "sum x_bar = n x_bar"),
    ],
)
def test_check_refuses_a_default_size_that_the_statement_contradicts(model, statement):
    with pytest.raises(NotationError, match=r"Nothing here gives . a size"):
        model.check(statement)


def test_sum_with_a_stated_limit_may_differ_from_another_over_its_letter():
    linear_model().prove("sum_i b_i + sum_{i=1}^n 1 = sum_i b_i + n")


@pytest.mark.parametrize("name", ["z_it", "w_i1", "x_ik"])
def test_check_refuses_a_symbol_whose_name_contains_the_index(name):
    with pytest.raises(NotationError, match="declared as one symbol"):
        Model("y: n x 1", f"{name}: scalar").check(f"sum_i {name} = n {name}")


@pytest.mark.parametrize(
    "source", ["sum(e'e)", "sum(y - y_hat)'(y - y_hat)", "sum ||e||^2", "sum_1^n e", "sum_i y"]
)
def test_parse_refuses_a_sum_of_copies_that_may_be_one_of_entries(source):
    with pytest.raises(NotationError, match="may add the entries"):
        linear_model().parse(source)


@pytest.mark.parametrize("summand", ["y_bar^2", "sigma^2", "b_1", "mean(e)"])
def test_prove_sums_copies_of_a_scalar(summand):
    linear_model().prove(f"sum {summand} = n {summand}")


@pytest.mark.parametrize("source", ["sum_{n=1}^3 tr(I_n)", "sum_{k=1}^n tr(C)", "sum_{n=1}^2 s2"])
def test_parse_refuses_a_sum_over_a_size(source):
    with pytest.raises(NotationError, match="both a declared symbol and the index"):
        linear_model().parse(source)


@pytest.mark.parametrize("source", ["y_ij - y_j", "Cov(y_ij, eps_j)", "sum_{j=1}^{n_i} y_j"])
def test_parse_refuses_a_member_index_without_its_group(source):
    with pytest.raises(NotationError, match="members of one group only"):
        anova_model().parse(source)


@pytest.mark.parametrize("summand", ["sum_{j=1}^k b_j", "tr(I_k)", "1_k'b"])
def test_parse_refuses_a_size_that_is_the_index_of_an_enclosing_sum(summand):
    with pytest.raises(NotationError, match="the index of an enclosing sum"):
        linear_model().parse(f"sum_{{k=1}}^n y_k {summand}")


@pytest.mark.parametrize("source", ["sum_{t=1}^n e", "sum_{j=1}^k b", "sum_{i=1}^n e'"])
def test_parse_refuses_a_sum_of_a_vector_over_its_own_size(source):
    with pytest.raises(NotationError, match="may add the entries"):
        linear_model().parse(source)


@pytest.mark.parametrize("source", ["sum_j sum_i mu_j", "sum_l sum_i y_bar_l", "sum_i mu_j"])
def test_parse_refuses_an_unused_index_that_may_count_the_members_of_a_group(source):
    with pytest.raises(NotationError, match="gives i a size"):
        anova_model().parse(source)


@pytest.mark.parametrize("source", ["y_bar_ij_i", "y_bar_j_i", "y_bar_ij_i^-1"])
def test_parse_refuses_two_subscripts_on_one_name(source):
    with pytest.raises(NotationError):
        anova_model().parse(source)


@pytest.mark.parametrize(
    "statement",
    [
        *("[A_ij] is symmetric", "x_i x_j is positive semidefinite", "(A_ij)' = (A_ij)"),
        *("[A_ij][B_ij] = [B_ij][A_ij]", "det(A_ij) = A_ij", "tr[A_ij] = A_ij"),
        *("(A_ij)(B_ij) = (B_ij)(A_ij)", "(A_ij) B = B (A_ij)", "(A_ij)^-1 = 1/A_ij"),
        *("‖A_ij‖ >= A_ij", r"\{A_{ij}\}\{B_{ij}\} = 0", "inv(A_ij) = 1/A_ij"),
    ],
)
def test_check_refuses_an_entry_that_may_stand_for_its_matrix(statement):
    with pytest.raises(NotationError, match="an entry or its matrix"):
        Model("A, B: n x n", "x: n x 1").check(statement)


@pytest.mark.parametrize("statement", ["(x_i'x_j)' = tr(x_i x_j')", "sum_j [X_ij]^2 = x_i'x_i"])
def test_prove_accepts_a_scalar_with_two_indices_that_is_no_matrix(statement):
    Model("X: n x k").prove(statement)
