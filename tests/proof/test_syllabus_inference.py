"""Lessons 14-27: the checks behind each result that has a proof. Each call raises if it fails.

A test is named after the result's id. Its docstring says what is left to prose.
"""

import sympy as sp

from hatmatrix.proof import Model, confirm, confirm_sign, data_model, linear_model

n, d, J, F, v, SSE, SSE0 = sp.symbols("n d J F v SSE SSE0", positive=True)
b1, b2, b3, b4, b5, x = sp.symbols("beta1:6 x", real=True)
RESTRICTION = (
    *("R: J x k", "r: J x 1", "K := R C R'", "K invertible"),
    *("B := X C R'K^-1 R C X'", "q := (R b - r)'K^-1 (R b - r)"),
)
SLOPES = ("u: k x 1", "P: k x (k - 1)", "I = [u P]", "X u = iota", "Z := X P", "beta_z := P'beta")
RATIOS = ("k > 1", "SST > 0", "R2 := SSR/SST")
ADDED_VARIABLE_DECLARATIONS = (
    "z: n x 1",
    "z'M z > 0",
    "e1 := e - M z (z'e)/(z'M z)",
    "SSE1 := e1'e1",
)
ROW = ("u: n x 1", "u'u = 1", "x := X'u", "h := u'H u")
LEAVE_ONE_OUT_DECLARATIONS = (
    *ROW,
    "h < 1",
    "X'X - x x' invertible",
    "b_i := (X'X - x x')^-1 (X'y - x u'y)",
)
FORECAST_DECLARATIONS = ("x0: k x 1", "h := x0'C x0", "eps0: random", "y0 := x0'beta + eps0")


def prove_error_distribution(m):
    return m.chi_squared("SSE/sigma^2", df="n - k", matrix="M")


def test_linear_hypothesis():
    m = linear_model(lesson=14).given(*RESTRICTION)
    m.derive("E[R b] = R beta | b unbiased")
    m.derive("V[R b] = R V[b] R' \n = sigma^2 R C R' | variance of b")


def test_five_hypotheses():
    rows = sp.Matrix([[0, 0, 1, -1, 0], [0, 0, 1, 0, -1]])
    confirm(rows * sp.Matrix([b1, b2, b3, b4, b5]), sp.Matrix([b3 - b4, b3 - b5]))


def test_restriction_projector():
    m = linear_model(lesson=14).given(*RESTRICTION)
    for statement in ("B' = B", "B B = B", "tr(B) = J", "B M = 0"):
        m.prove(statement)
    m.given("R beta = r | H0").prove("q = eps'B eps")


def test_whitening():
    """Cited: K⁻¹ has a square root P."""
    m = linear_model(normal=True, lesson=14).given(
        *RESTRICTION, "P: J x J", "P invertible", "P P' = K^-1"
    )
    m.normal("P'R (b - beta)", "0", "sigma^2 I")


def test_lr_ratio():
    """The maximum over σ² is lesson 9's."""

    def compute_max_likelihood(squares):
        return ((2 * sp.pi * v) ** (-n / 2) * sp.exp(-squares / (2 * v))).subs(v, squares / n)

    confirm(compute_max_likelihood(SSE) / compute_max_likelihood(SSE0), (SSE0 / SSE) ** (n / 2))


def test_lr_point():
    m = linear_model(normal=True, lesson=15).given("SSE0 := (y - X beta)'(y - X beta)")
    m.prove("SSE0 - SSE = (b - beta)'X'X (b - beta) = eps'H eps")
    numerator = m.chi_squared("(SSE0 - SSE)/sigma^2", df="k", matrix="H")
    m.f_ratio("(SSE0 - SSE)/(k s2)", numerator, prove_error_distribution(m))


def test_restricted_ls():
    m = data_model(lesson=15).given(*RESTRICTION, "b_r := b - C R'K^-1 (R b - r)", "R beta = r")
    m.prove("R b_r = r")
    m.nonnegative("S(beta) - S(b_r) = (X (beta - b_r))'(X (beta - b_r))")
    m.prove("S(b_r) - SSE = q")


def test_general_f():
    m = linear_model(normal=True, lesson=15).given(*RESTRICTION, "R beta = r | H0")
    distribution = m.f_ratio(
        "q/(J s2)", m.chi_squared("q/sigma^2", df="J", matrix="B"), prove_error_distribution(m)
    )
    assert distribution.statement == "q/(J s2) ~ F(J, n - k)"
    assert "H0" in distribution.assumptions


def test_lr_monotone():
    m = data_model(lesson=15).given(*RESTRICTION, "SSE > 0", "F := q/(J s2)")
    m.prove("(SSE + q)/SSE = 1 + J F/(n - k)")
    confirm_sign(sp.Derivative((1 + J * F / d) ** (n / 2), F), ">")


def test_analysis_of_variance():
    """anova-noncentral, anova-independent and overall-f."""
    m = linear_model(normal=True, intercept=True, lesson=16).given(
        *SLOPES, "k > 1", "lam := beta_z'Z'A Z beta_z/sigma^2"
    )
    explained = m.chi_squared("SSR/sigma^2", "k - 1", "A - M", vector="y", noncentrality="lam")
    m.chi_squared("SST/sigma^2", "n - 1", "A", vector="y", noncentrality="lam")
    m.prove("Z'A M = 0")
    m.independent(explained, prove_error_distribution(m))
    distribution = m.f_ratio("(SSR/(k - 1))/s2", explained, prove_error_distribution(m))
    assert distribution.statement.endswith("F(k - 1, n - k; lam)")
    null = m.given("beta_z = 0").chi_squared("SSR/sigma^2", "k - 1", "A - M", "y", "lam")
    assert null.statement == "SSR/sigma^2 ~ chi2(k - 1)"


def test_t_pivot():
    """Also coef-interval and mean-interval. Prose: c is a column of I, or x₀; invert the pivot."""
    m = linear_model(normal=True, lesson=17).given("c: k x 1", "c'C c > 0")
    m.t_ratio("c'b - c'beta", "s2 c'C c", prove_error_distribution(m))


def test_t_is_partial():
    m = data_model(lesson=17).given("c: k x 1", "c'C c > 0", "SSE > 0")
    m.prove("(c'b)^2/(s2 c'C c) = (c'b)'(c'C c)^-1 (c'b)/s2")


def test_subset_f():
    m = linear_model(normal=True, lesson=17).given(
        *("P: k x (k - J)", "Q: k x J", "I = [P Q]", "X0 := X P", "X0'X0 invertible"),
        *("H0 := X0 (X0'X0)^-1 X0'", "SSE0 := y'(I - H0) y", "Q'beta = 0"),
    )
    numerator = m.chi_squared("(SSE0 - SSE)/sigma^2", df="J", matrix="H - H0")
    m.f_ratio("(SSE0 - SSE)/(J s2)", numerator, prove_error_distribution(m))


def test_joint_region():
    """The F distribution is lr-point's. The intervals use Cauchy-Schwarz, as a square."""
    m = data_model(lesson=18).given("c: k x 1", "c'C c > 0", "d := b - beta")
    m = m.given("w := X d - X C c (c'd)/(c'C c)")
    m.nonnegative("d'X'X d - (c'd)^2/(c'C c) = w'w")


def test_r2_definition():
    m = data_model(intercept=True, lesson=19).given(*RATIOS)
    m.prove("R2 = 1 - y'M y/(y'A y)")
    m.nonnegative("R2 = (A X b)'(A X b)/SST")
    m.nonnegative("1 - R2 = e'e/SST")


def test_multiple_correlation():
    """Prose: take the square root; the covariance is SSR, which is positive."""
    m = data_model(intercept=True, lesson=19).given(*RATIOS, "SSR > 0")
    m.prove("y'A X b = SSR")
    m.prove("(y'A X b)^2/(SST SSR) = R2")


def test_r2_monotone():
    m = data_model(intercept=True, lesson=19).given(*ADDED_VARIABLE_DECLARATIONS)
    m.prove("X'e1 = 0")
    m.prove("z'e1 = 0")
    m.nonnegative("SSE - SSE1 = (z'e)^2/(z'M z)")


def test_adjusted_r2():
    """Prose: the last equation has the sign of t² − 1."""
    m = data_model(intercept=True, lesson=19).given(
        *RATIOS, *ADDED_VARIABLE_DECLARATIONS, "n > k + 1", "SSE1 > 0"
    )
    m.prove("1 - s2/(SST/(n - 1)) = 1 - (1 - R2)(n - 1)/(n - k)")
    m = m.given("s2_1 := SSE1/(n - k - 1)", "t2 := (z'e)^2/(s2_1 z'M z)")
    m.prove("s2 - s2_1 = s2_1 (t2 - 1)/(n - k)")


def test_adjusted_negative_and_f_from_r2():
    m = data_model(intercept=True, lesson=19).given(*RATIOS, "SSE > 0", "F := (SSR/(k - 1))/s2")
    m.prove("1 - s2/(SST/(n - 1)) = (k - 1) s2 (F - 1)/SST")
    m.prove("F = (n - k) R2/((k - 1)(1 - R2))")
    confirm(sp.Derivative(x / (1 - x), x), 1 / (1 - x) ** 2)


def test_no_intercept_split():
    """Prose: ι'My = 0 for all y only if Mι = 0."""
    m = data_model(intercept=True, lesson=20).without("intercept")
    m = m.given("y_bar := iota'y/n", "d := X b - y_bar iota")
    m.prove("SST = d'd + SSE - 2 y_bar iota'e")
    m.refute("iota'e = 0")


def test_retransformation():
    """Prose: exp keeps the order, and so the median."""
    density = sp.exp(-(x**2) / (2 * v)) / sp.sqrt(2 * sp.pi * v)
    confirm(sp.Integral(sp.exp(x) * density, (x, -sp.oo, sp.oo)), sp.exp(v / 2))


def test_mean_response():
    m = linear_model(lesson=21).given(*FORECAST_DECLARATIONS)
    m.derive("E[x0'b] = x0'beta | b unbiased")
    m.derive("V[x0'b] = sigma^2 h | variance of b, h")


def test_forecast_error():
    m = linear_model(lesson=21).given(
        *FORECAST_DECLARATIONS,
        "E[eps0] = 0",
        "V[eps0] = sigma^2",
        "Cov[eps, eps0] = 0",
        "a: n x 1",
        "X'a = x0",
    )
    m.prove("E[y0 - x0'b] = 0")
    m.prove("V[y0 - x0'b] = sigma^2 (1 + h)")
    m.nonnegative("V[y0 - a'y] - V[y0 - x0'b] = sigma^2 (M a)'(M a)")


def test_prediction_interval():
    m = linear_model(normal=True, lesson=21)
    m = m.given(*FORECAST_DECLARATIONS, "eps0 ~ N(0, sigma^2)", "Cov[eps, eps0] = 0")
    m.t_ratio("y0 - x0'b", "s2 (1 + h)", prove_error_distribution(m))


def test_quadratic_model():
    confirm(sp.Derivative(b1 + b2 * x + b3 * x**2, x), b2 + 2 * b3 * x)


def test_log_log_model():
    c, x2, x3, u = sp.symbols("c x2 x3 u", positive=True)
    y = c * x2**b2 * x3**b3 * u
    confirm(sp.log(y), sp.log(c) + b2 * sp.log(x2) + b3 * sp.log(x3) + sp.log(u))
    confirm(sp.Derivative(y, x2) * x2 / y, b2)


def test_dummy_shift():
    mean = b1 + b2 * x + b3 * d
    confirm(mean.subs(d, 1) - mean.subs(d, 0), b3)


def test_slope_interaction():
    """D is the diagonal matrix of the indicator. Each group's own normal equations hold."""
    m = Model(
        *("Z: n x p", "y: n x 1", "D: n x n", "D symmetric idempotent", "a, g: p x 1"),
        *("e := y - Z a - D Z g", "Z'e = 0", "(D Z)'e = 0"),
    )
    m.prove("Z'D (y - Z (a + g)) = 0")
    m.prove("Z'(I - D)(y - Z a) = 0")


def test_leverage_bounds():
    """Prose: u is a column of I, and the leverages sum to tr H."""
    m = linear_model(intercept=True, lesson=25).given(*ROW)
    m.nonnegative("h = (H u)'(H u)")
    m.nonnegative("1 - h = (M u)'(M u)")
    m.given("u'iota = 1").nonnegative("h - 1/n = ((A - M) u)'((A - M) u)")
    m.prove("V[u'e] = sigma^2 (1 - h)")


def test_leave_one_out():
    m = data_model(lesson=25).given(*LEAVE_ONE_OUT_DECLARATIONS)
    m.prove("(X'X - x x')^-1 = C + C x x'C/(1 - h)")
    m.prove("b - b_i = C x u'e/(1 - h)")
    m.prove("u'y - x'b_i = u'e/(1 - h)")


def test_cooks_distance():
    m = data_model(lesson=25).given(*LEAVE_ONE_OUT_DECLARATIONS, "SSE > 0")
    m.learn("b - b_i = C x u'e/(1 - h)")
    m.prove("(b - b_i)'X'X (b - b_i)/(k s2) = (u'e)^2 h/(k s2 (1 - h)^2)")


def test_studentized_t():
    m = data_model(lesson=25).given(*LEAVE_ONE_OUT_DECLARATIONS)
    m.learn("(X'X - x x')^-1 = C + C x x'C/(1 - h)")
    m.prove("S(b_i) - (u'y - x'b_i)^2 = SSE - (u'e)^2/(1 - h)")
    m = linear_model(normal=True, lesson=25).given(
        *ROW, "h < 1", "n > k + 1", "SSE_i := SSE - (u'e)^2/(1 - h)", "s2_i := SSE_i/(n - k - 1)"
    )
    rest = m.chi_squared("SSE_i/sigma^2", df="n - k - 1", matrix="M - M u u'M/(1 - h)")
    m.t_ratio("u'e", "s2_i (1 - h)", rest)


def test_partialling_out():
    m = data_model(lesson=25).given(
        *("P: k x (k - p)", "Q: k x p", "I = [P Q]", "X_a := X P", "X_c := X Q"),
        *("X_a'X_a invertible", "M_a := I - X_a (X_a'X_a)^-1 X_a'", "X_c'M_a X_c invertible"),
    )
    m.prove("Q'b = (X_c'M_a X_c)^-1 X_c'M_a y")


def test_variance_inflation():
    """X holds the other columns, and partialling-out gives the coefficient of x."""
    m = linear_model(intercept=True, lesson=25).given(
        "x: n x 1", "x'M x > 0", "S_j := x'A x", "S_j > 0", "R2_j := 1 - x'M x/S_j"
    )
    m.prove("V[x'M y/(x'M x)] = sigma^2/(S_j (1 - R2_j))")


def make_general_error_model():
    m = linear_model(lesson=26).without("A2")
    return m.given("Psi: n x n", "Psi positive definite", "V[eps] = sigma^2 Psi")


def test_sandwich():
    m = make_general_error_model()
    m.derive("E[b] = beta | b unbiased")
    m.derive("""
        V[b] = C X'V[eps] X C       | sampling error, C symmetric
             = sigma^2 C X'Psi X C  | V[eps] = sigma^2 Psi
    """)


def test_gls():
    m = make_general_error_model().given(
        "X'Psi^-1 X invertible", "G := (X'Psi^-1 X)^-1 X'Psi^-1", "N: k x n", "N X = I"
    )
    m.prove("E[G y] = beta")
    m.prove("V[G y] = sigma^2 (X'Psi^-1 X)^-1")
    m.nonnegative("V[N y] - V[G y] = sigma^2 (N - G) Psi (N - G)'")
    m.given("W: n x n", "W'W = Psi^-1").prove("(W X)'(W y - W X G y) = 0")


def test_qr_solution():
    """Prose: a triangular system is solved from the bottom row up."""
    m = data_model(lesson=27).given("Q: n x k", "T: k x k", "Q'Q = I", "T invertible", "X = Q T")
    m.prove("T b = Q'y")
    m.prove("H = Q Q'")
