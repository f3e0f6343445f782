"""Conversion of terms to NumPy values and SymPy matrices."""

import numpy as np
import pytest
import sympy as sp

from hatmatrix.proof import Model, linear_model

RNG = np.random.default_rng(0)
X = np.column_stack([np.ones(20), RNG.normal(size=20), 1e9 * RNG.normal(size=20)])
Y = RNG.normal(size=20)


def test_evaluate_matches_numpy():
    m = linear_model(intercept=True)
    b, (sse,), *_ = np.linalg.lstsq(X / X[0], Y)
    assert m.evaluate("b", X=X, y=Y) == pytest.approx(b / X[0])
    assert m.evaluate("s2", X=X, y=Y) == pytest.approx(sse / 17)
    assert m.evaluate("SST", y=Y) == pytest.approx(20 * Y.var())
    assert m.evaluate("sigma^2 C", X=X, σ=2) == pytest.approx(4 * np.linalg.inv(X.T @ X))
    assert m.evaluate(m.prove("tr(H) = k"), X=X) == pytest.approx((3, 3))


MATRIX_MODEL = linear_model(intercept=True).given(
    *("P: 2 x 2", "r: 1 x 2", "a: 2 x 1", "c: scalar", "Z: n x (k - 1)", "f(c) := c^2 + 1")
)
NUMBERS = {"P": [[1, 2], [3, 4]], "r": [[1, -1]], "a": [2, 1], "c": 3}


@pytest.mark.parametrize(
    ("source", "extra_values", "expected"),
    [
        ("P + P' - I", {}, [[1, 5], [5, 7]]),
        ("-P a", {}, [-4, -10]),
        ("r P", {}, [[-2, -2]]),
        ("a r c", {}, [[6, -6], [3, -3]]),
        ("c P/2 + 0", {}, [[1.5, 3], [4.5, 6]]),
        ("P^2 - P^1 + P^0", {}, [[7, 8], [12, 19]]),
        ("P^-2", {}, [[5.5, -2.5], [-3.75, 1.75]]),
        ("P^-1", {"P": [[0, 2], [-4, 0]]}, [[0, -0.25], [0.5, 0]]),
        ("P^-1", {"P": [[-1, 0], [0, 2]]}, [[-1, 0], [0, 0.5]]),
        ("tr(P) + a'a + f(2)", {}, 15),
        ("log(c/4) + pi", {}, np.log(0.75) + np.pi),
        ("2 iota", {"n": 3}, [2, 2, 2]),
        ("n - k", {"Z": [[1], [2], [3], [4], [5]]}, 3),
        ("tr(I_k) sigma", {"k": 1, "σ": 5}, 5),
        ("A y", {"y": [1, 2, 6]}, [-2, -1, 3]),
    ],
)
def test_evaluate_and_to_sympy_support_each_operation(source, extra_values, expected):
    actual = MATRIX_MODEL.evaluate(source, **NUMBERS | extra_values)
    assert np.shape(actual) == np.shape(expected)
    assert actual == pytest.approx(np.array(expected))
    exact = MATRIX_MODEL.to_sympy(source, **NUMBERS | extra_values)
    assert isinstance(exact, sp.MatrixBase) == isinstance(expected, list)
    assert np.array(exact, dtype=float).ravel() == pytest.approx(np.ravel(expected))


def test_evaluate_reads_a_flat_list_as_a_row_if_declared_so():
    assert MATRIX_MODEL.evaluate("r a", r=[1, -1], a=[2, 1]) == 1


def test_evaluate_does_not_mistake_scale_for_singularity():
    assert MATRIX_MODEL.evaluate("P^-1", P=np.diag([-1e-20, 1e20])) == pytest.approx(
        np.diag([-1e20, 1e-20])
    )


@pytest.mark.parametrize(
    ("convert", "source", "values", "message"),
    [
        ("evaluate", "b", {"X": X}, "Give a value for beta, or for what is defined by it."),
        ("evaluate", "b", {"X": X, "y": Y[1:]}, "y is n×1, which 19×1 does not fit here."),
        ("evaluate", "b", {"X": X, "y": Y, "n": 5}, "X is n×k, which 20×3 does not fit here."),
        ("evaluate", "P", {"P": np.eye(3)}, "P is 2×2, which 3×3 does not fit here."),
        (
            "evaluate",
            "b",
            {"X": X, "y": [1, np.nan]},
            "y must be a number, column or matrix with no missing value.",
        ),
        (
            "evaluate",
            "b",
            {"X": np.ones((2, 2, 2))},
            "X must be a number, column or matrix with no missing value.",
        ),
        ("evaluate", "b", {"X": X[:, [0, 1, 1]], "y": Y}, "X'X has no inverse for these numbers."),
        ("evaluate", "1/c", {"c": 0}, "c has no inverse for these numbers."),
        ("evaluate", "log(c)", {"c": 0}, "log(c) does not exist for these numbers."),
        ("evaluate", "b", {"W": X}, "W is not declared in this model."),
        ("evaluate", "I_n", {}, "Give the size n."),
        ("evaluate", "n", {"n": 2.5}, "The size n must be a whole number, 1 or more, not 2.5."),
        *[
            ("evaluate", x, {"X": X}, f"{x} is not a formula in the data: give what it equals.")
            for x in ("E[b]", "V[b]", "Cov[b, e]", "diff(c, c)")
        ],
        ("to_sympy", "n", {"n": 0}, "The size n must be a whole number, 1 or more, not 0."),
        (
            "to_sympy",
            "n",
            {"n": sp.Symbol("n")},
            "The size n must be a whole number, 1 or more, not n.",
        ),
        ("to_sympy", "H", {"n": 3}, "Give the size k."),
        ("to_sympy", "n", {}, "Give the size n."),
        ("to_sympy", "tr(I_k)", {}, "Give the size k."),
        ("to_sympy", "H", {"X": [0, 0]}, "(X'X)^-1 does not exist for these values."),
        ("to_sympy", "1 + log(c)", {"c": -1}, "log(c) does not exist for these values."),
        ("to_sympy", "1 + 1/c", {"c": 0}, "1/c does not exist for these values."),
        ("to_sympy", "1 + diff(1/c, c)", {"c": 0}, "1/c does not exist for these values."),
        (
            "to_sympy",
            "V[s2]",
            {"X": [1, 2]},
            "The model does not state the moments that V[s2] needs.",
        ),
        (
            "to_sympy",
            "E[1/SSE]",
            {"X": [1, 2]},
            "Only a polynomial in the random symbols has a known expectation.",
        ),
        (
            "to_sympy",
            "diff(E[SSE], sigma)",
            {"X": [1, 2]},
            "An expectation is not differentiated: work it out first.",
        ),
        (
            "to_sympy",
            "((c^100)^100)^100",
            {"c": 3},
            "The numbers grew too large. Try smaller sizes, or numbers for some symbols.",
        ),
        (
            "to_sympy",
            "C",
            {"n": 9, "k": 9},
            "The step limit was reached. Try smaller sizes, or numbers for some symbols.",
        ),
    ],
)
def test_conversion_rejects_invalid_values(convert, source, values, message):
    with pytest.raises(ValueError, match=".") as failure:
        getattr(MATRIX_MODEL, convert)(source, **values)
    assert str(failure.value) == message


def test_to_sympy_names_entries_by_index():
    assert str(MATRIX_MODEL.to_sympy("P").tolist()) == "[[P_11, P_12], [P_21, P_22]]"
    assert str(MATRIX_MODEL.to_sympy("r a + c")) == "a_1*r_1 + a_2*r_2 + c"
    assert [MATRIX_MODEL.to_sympy("X", n=n, k=2)[-1].name for n in (9, 10)] == ["X_92", "X_10,2"]
    assert MATRIX_MODEL.to_sympy("c^2 - 1").args == tuple(
        sp.Symbol("c", real=True) + s for s in (1, -1)
    )


def test_to_sympy_returns_matrices_of_the_given_size(m):
    sigma = sp.Symbol("sigma", positive=True)
    hat = m.to_sympy("H", n=3, k=1)
    assert sp.simplify(hat * hat - hat) == sp.zeros(3)
    assert len(hat.free_symbols) == 3
    assert m.to_sympy("b", X=[1, 1, 1], y=[1, 2, 4]) == sp.Matrix([sp.Rational(7, 3)])
    assert m.to_sympy("b", X=np.ones((3, 1), int), y=np.array([1, 2, 4]))[0] == sp.Rational(7, 3)
    assert m.to_sympy("E[SSE]", X=[1, 2, 3]) == 2 * sigma**2
    assert linear_model(normal=True).to_sympy("V[s2]", X=[1, 2, 3]) == sigma**4


def test_to_sympy_uses_stated_moments_and_rejects_undetermined_ones(m):
    with pytest.raises(
        ValueError, match=r"^The model does not state the moments that V\[b\] needs"
    ):
        m.without("A2").to_sympy("V[b]", X=[1, 2])
    pair_model = Model(
        "u, w: random", "c: scalar", "E[u] = c", "E[w] = 2", "Cov[w, u] = 3", "V[u] = 9"
    )
    assert pair_model.to_sympy("E[u w] = E[u^2] = Cov[w, u] = E[c]", c=5) == (13, 34, 3, 5)


def test_higher_moments_are_independent_of_declaration_order(m):
    normal_model = m.given("u, w: random", "w ~ N(0, 1)", "u ~ N(0, 1)", "eps ~ N(0, sigma^2 I)")
    assert normal_model.to_sympy("E[u^4]", n=2, k=1) == 3


def test_to_sympy_computes_moments_of_correlated_normals():
    pair_model = Model("u, w: random", "u ~ N(1, 4)", "w ~ N(0, 3)", "Cov[u, w] = 2")
    assert pair_model.to_sympy("E[u^3] = E[w^6] = E[w^5] = E[u^2 w^2] = E[u w^3]") == (
        13,
        405,
        0,
        23,
        18,
    )


def test_to_sympy_limits_numerator_and_denominator_to_20000_bits():
    assert MATRIX_MODEL.to_sympy("(c^100)^49", c=sp.Rational(3, 4)) == sp.Rational(3, 4) ** 4900
    with pytest.raises(ValueError, match="too large"):
        MATRIX_MODEL.to_sympy("(c^100)^56", c=sp.Rational(3, 4))


CONVERSIONS = pytest.mark.parametrize("convert", [Model.evaluate, Model.to_sympy])
FUNCTION_MODEL = Model("x: n x 1", "t, b_1, eps: scalar", "f(t) := t^2", "w_i := x_i^2")


@CONVERSIONS
@pytest.mark.parametrize(
    ("name", "spelling"), [("pi", "pi"), ("pi", "π"), ("b_1", "b1"), ("eps", "ε")]
)
def test_value_is_given_under_any_spelling(convert, name, spelling):
    assert convert(Model(f"{name}: scalar"), f"2 {name}", **{spelling: 3}) == 6


def test_value_is_given_under_a_conventional_name():
    assert linear_model().evaluate("b'b", beta_hat=[1, 2]) == 5


@CONVERSIONS
@pytest.mark.parametrize(
    ("source", "values", "message"),
    [
        ("2 pi", {"pi": 3}, "pi is a constant"),
        ("f(2)", {"f": 3}, "takes no value"),
        ("sum_i w_i", {"w": 3, "x": [1, 2]}, "takes no value"),
        ("eps", {"eps": 1, "ε": 2}, "eps is given twice"),
        ("t^n", {"t": 2}, "Give the size n"),
        ("x", {"x": None}, "x must be a number"),
        ("x", {"x": {1: 2}}, "x must be a number"),
        ("x", {"x": [float("nan"), 2]}, "x must be a number"),
    ],
)
def test_unusable_value_is_refused(convert, source, values, message):
    with pytest.raises(ValueError, match=message):
        convert(FUNCTION_MODEL, source, **values)


@pytest.mark.parametrize("source", ["E[b]", "V[b]", "E[SSE]"])
def test_to_sympy_treats_no_random_quantity_as_constant(source):
    with pytest.raises(ValueError, match="X is not assumed fixed"):
        linear_model().without("A4").to_sympy(source, n=2, k=1)
    with pytest.raises(ValueError, match="y takes no value"):
        linear_model().to_sympy(source, X=[1, 2], y=[1, 5])


@pytest.mark.parametrize("hypothesis", ["E[u^3] = 0", "E[u^4] = 3", "V[u]^2 = 1"])
def test_to_sympy_guesses_no_variance(hypothesis):
    with pytest.raises(ValueError, match="does not state the moments"):
        Model("u: random", "E[u] = 0", hypothesis).to_sympy("V[u]")


def test_to_sympy_needs_the_indicators_of_groups():
    with pytest.raises(ValueError, match="Give a value for Z"):
        Model("Z: N x g groups").to_sympy("Z'Z", N=3, g=2)


def test_evaluate_refuses_the_root_of_a_small_asymmetric_matrix():
    with pytest.raises(ValueError, match="does not exist"):
        Model("A: n x n").evaluate("sqrt(A)", A=[[1e-10, 5e-10], [0, 1e-10]])
