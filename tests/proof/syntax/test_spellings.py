"""Conventional names, which apply only where the model does not declare them."""

import pytest

from hatmatrix.proof import Model, NotationError, linear_model, tex, text
from tests.proof.syntax.helpers import ANOVA_MODEL, BLOCK_MODEL, MATRIX_MODEL, SIMPLE_MODEL


@pytest.mark.parametrize(
    ("model", "spelling", "meaning"),
    [
        (MATRIX_MODEL, "beta_hat + β̂ + betahat + hat(beta) + b_OLS", "b + b + b + b + b"),
        (MATRIX_MODEL, "ŷ + u + e_hat + Y", "X b + eps + e + y"),
        (MATRIX_MODEL, "Syy", "S_yy"),
        (MATRIX_MODEL, "RSS + TSS + MSE + s", "SSE + SST + s2 + sqrt(s2)"),
        (MATRIX_MODEL, "R²", "1 - SSE/SST"),
        (MATRIX_MODEL, "P - J", "H - 1_n 1_n'"),
        (MATRIX_MODEL, "var(b) + Cov(b) + inv(C) + transpose(C)", "V[b] + V[b] + C^-1 + C'"),
        (MATRIX_MODEL, "b_(i)", "(X'X - x_i x_i')^-1 (X'y - x_i y_i)"),
        (BLOCK_MODEL, "M_1", "I - X1 (X1'X1)^-1 X1'"),
        (SIMPLE_MODEL, r"\hat\beta_1 S_{xx} + b0 + \bar{X}", "b_1 Sxx + b_0 + mean(x)"),
        (SIMPLE_MODEL, "SSXY + SSXX + SS_yx", "Sxy + Sxx + Sxy"),
        (ANOVA_MODEL, "SSE + MSB", "SSW + SSB/(g - 1)"),
    ],
)
def test_fallback_has_its_conventional_meaning(model, spelling, meaning):
    assert model.parse(spelling) == model.parse(meaning)


@pytest.mark.parametrize("name", ["ESS", "SSR", r"\hat\sigma^2"])
def test_name_on_which_books_disagree_is_refused(name):
    with pytest.raises(NotationError, match="Books disagree"):
        linear_model().parse(name)


def test_declared_name_takes_precedence_over_a_fallback():
    model = linear_model().given("P: k x k", "u: n x 1", "RSS: scalar")
    assert [model.parse(name).value for name in ("P", "u", "RSS")] == ["P", "u", "RSS"]


def test_fallback_needs_a_regression_model():
    with pytest.raises(NotationError, match="P is not declared"):
        Model("H: n x n").parse("P")


@pytest.mark.parametrize(
    ("model", "given", "names"),
    [
        (MATRIX_MODEL, "beta_hat = C X'W y", "e eps_hat y_hat SSE RSS s2 s R^2"),
        (MATRIX_MODEL, "beta_hat: k x 1 random", "e y_hat"),
        (MATRIX_MODEL, "b = w'y", "e SSE"),
        (MATRIX_MODEL, "y_hat = W y", "e SSE"),
        (MATRIX_MODEL, "e_hat = W y", "SSE MSE"),
        (MATRIX_MODEL, "TSS = y'y", "R^2 R2_adj"),
        (MATRIX_MODEL, "let H = W", "M P M_X"),
        (MATRIX_MODEL.given("g = y - y_hat"), "y_hat = W y", "g"),
        (BLOCK_MODEL, "let H_1 = 2 H", "M_1"),
        (SIMPLE_MODEL, "beta_hat_1 = sum x_i y_i/sum x_i^2", "beta_hat_0 e_i"),
        (SIMPLE_MODEL, "x_bar := 0", "Sxx b_1 r"),
    ],
)
def test_dependent_name_must_be_defined_again(model, given, names):
    model = model.given(given)
    for name in names.split():
        with pytest.raises(NotationError, match="was defined with the earlier"):
            model.parse(name)


@pytest.mark.parametrize("given", ["y_hat = H y", "P: n x n", "let C = W", "b: scalar", "u: n x 1"])
def test_restated_or_unrelated_name_leaves_the_residuals_defined(given):
    model = MATRIX_MODEL.given(given)
    assert model.check("X'e = 0").verdict == "proved"


@pytest.mark.parametrize("name", ["b_OLS", "beta_hat_OLS", "e_hat_OLS", "b_(i)"])
@pytest.mark.parametrize("definition", ["b := 2 C X'y", "C := (X'X + I)^-1"])
def test_least_squares_name_does_not_follow_another_estimator(name, definition):
    with pytest.raises(NotationError, match="is not declared"):
        linear_model().instead(definition).parse(name)


def test_least_squares_label_does_not_follow_a_new_slope():
    assert SIMPLE_MODEL.parse("b_1_OLS") == SIMPLE_MODEL.parse("b_1")
    with pytest.raises(NotationError, match="is not declared"):
        SIMPLE_MODEL.given("b_1 = sum x_i y_i/sum x_i^2").parse("b_1_OLS")


@pytest.mark.parametrize("name", ["X_{-j}'X_{-j}", "X_(j)'y_(j)", "b_(j)"])
def test_deleted_index_that_may_be_a_column_is_refused(name):
    with pytest.raises(NotationError, match="a row or a column"):
        linear_model().parse(name)


def test_fallback_is_printed_as_typed():
    assert text(MATRIX_MODEL.parse("ŷ'ŷ + RSS")) == "y_hat'y_hat + RSS"


def test_s2_prints_differently_from_the_square_of_a_declared_s():
    model = linear_model().given("s: scalar")
    term = model.parse("s2 - s^2")
    assert tex(term) == r"\mathrm{s2} - s^{2}"
    assert model.parse(tex(term)) == term


@pytest.mark.parametrize("name", ["Y_hat", "Y_hat_i", "Y_hat_(i)"])
def test_declared_capital_y_has_no_conventional_fitted_values(name):
    with pytest.raises(NotationError, match="is not declared"):
        linear_model().given("Y: n x 1").parse(name)


@pytest.mark.parametrize("name", ["SS_reg", "RegSS", "MSR"])
def test_regression_sum_is_not_an_alias_of_a_given_ssr(name):
    with pytest.raises(NotationError, match="is not declared"):
        linear_model().given("SSR := e'e").parse(name)


@pytest.mark.parametrize(
    ("model", "given"),
    [(BLOCK_MODEL, "b_1 = (X1'X1)^-1 X1'y"), (SIMPLE_MODEL, "b_1 = y_bar/x_bar")],
)
def test_hat_alias_does_not_follow_a_new_coefficient(model, given):
    with pytest.raises(NotationError, match="is not declared"):
        model.given(given).parse("beta_hat_1")


def test_conventional_name_keeps_the_meaning_that_words_gave_it():
    model = linear_model().given("P is the hat matrix", "P is idempotent")
    assert model.check("P X = X").verdict == "proved"
