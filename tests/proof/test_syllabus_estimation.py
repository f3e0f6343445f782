"""Lessons 1-13: the checks behind each result that has a proof. Each call raises if it fails.

A test is named after the result's id. Its docstring says what is left to prose.
"""

import pytest
import sympy as sp

from hatmatrix.proof import (
    Model,
    ProofFailed,
    confirm,
    confirm_maximum,
    data_model,
    likelihood_model,
    linear_model,
)

b1, b2, b3, b4, x, x2, x3 = sp.symbols("beta1:5 x x2 x3", real=True)
n, v, SSE = sp.symbols("n v SSE", positive=True)
OMITTED = ("O: n x p", "gamma: p x 1", "y := X beta + O gamma + eps")
SLOPES = ("u: k x 1", "P: k x (k - 1)", "I = [u P]", "X u = iota", "Z := X P", "b_z := P'b")


def test_partial_effect():
    confirm(sp.Derivative(b1 + b2 * x2 + b3 * x3, x2), b2)


def test_linear_in_parameters():
    confirm(sp.hessian(b1 + b2 * x + b3 * x**2 + b4 * x**3, [b1, b2, b3, b4]), sp.zeros(4))


def test_nonlinear_models():
    c, z = sp.symbols("c z", positive=True)
    confirm(sp.Derivative(b1 + b2 / (x - b3), b2, b3), 1 / (x - b3) ** 2)
    confirm(sp.log(c * z**b2), sp.log(c) + b2 * sp.log(z))


def test_model_moments():
    m = linear_model(lesson=2)
    m.derive("E[y] = X beta + E[eps] | y \n = X beta | A1")
    m.derive("V[y] = V[eps] | y \n = E[eps eps'] | A1 \n = sigma^2 I | A2")


def test_full_rank():
    """Prose: rank k means that Xc = 0 only for c = 0, and a sum of squares is 0 only if each is."""
    Model("X: n x k", "c: k x 1").nonnegative("c'X'X c = (X c)'(X c)")


def test_ols_gradient():
    Model("B: k x k", "B symmetric", "z: k x 1").derive(
        "diff(z'B z, z) = (B + B')z | differentiate \n = 2 B z | B symmetric"
    )
    m = data_model(lesson=3)
    m.derive("S(beta) = y'y - 2 beta'X'y + beta'X'X beta | S")
    m.prove("diff(S(beta), beta) = 2 X'X beta - 2 X'y")
    m.prove("diff(diff(S(beta), beta), beta) = 2 X'X")


def test_normal_equations():
    m = data_model(lesson=3)
    for statement in ("C X'X = I", "X'X C = I", "C' = C"):
        m.prove(statement)
    m.derive("X'X b = X'X C X'y | b \n = X'y | X'X C = I")
    m.given("t: k x 1", "X'X t = X'y").prove("t = b")


def test_ols_minimum():
    m = data_model(lesson=3)
    m.nonnegative("S(beta) - S(b) = (X (beta - b))'(X (beta - b))")
    m.prove("S(b) = y'y - b'X'X b = y'y - (X b)'(X b)")


def test_ginv_identities():
    """Prose: D'D = 0 gives D = 0."""
    m = data_model(full_rank=False, lesson=4).given("D := X G X'X - X")
    m.derive("D'D = 0 | D, generalized inverse")
    m.prove("X G X'X = X")
    m.prove("X'X G X' = X'")


def test_ginv_solutions():
    m = data_model(full_rank=False, lesson=4).given("w: k x 1")
    m.prove("X'X (G X'y + (I - G X'X) w) = X'y")
    m.given("X'X w = X'y").prove("w = G X'y + (I - G X'X) w")


def test_fit_invariant():
    m = data_model(full_rank=False, lesson=4).given("t: k x 1", "X'X t = X'y")
    m.prove("X t = X G X'y")
    m.nonnegative("S(beta) - S(t) = (X (beta - t))'(X (beta - t))")


def test_the_hat_matrix():
    """hat-symmetric, hat-idempotent, hat-trace, residual-maker and residual-orthogonal."""
    m = linear_model(lesson=5).given("y_hat := X b")
    m.derive("X b = X C X'y | b \n = H y | H")
    m.derive("""
        H' = (X C X')'  | definition of H
           = X C'X'     | transpose
           = X C X'     | C symmetric
           = H          | definition of H
    """)
    m.derive("H X = X C X'X | H \n = X | C X'X = I")
    m.derive("H H = H X C X' | H \n = X C X' | H X = X \n = H | H")
    m.derive("""
        tr(H) = tr(X C X')  | H
              = tr(C X'X)   | cyclic trace
              = tr(I_k)     | C X'X = I
              = k
    """)
    m.derive("e = y - X b | e \n = y - H y | X b = H y \n = M y | M")
    m.derive("M' = I - H' | M \n = I - H | H symmetric \n = M | M")
    m.derive("M M = I - 2 H + H H | M \n = I - H | H idempotent \n = M | M")
    m.derive("tr(M) = tr(I_n) - tr(H) | M \n = n - k | tr(H) = k")
    m.derive("M X = X - H X | M \n = 0 | H X = X")
    m.derive("H M = H - H H | M \n = 0 | H idempotent")
    m.derive("X'e = X'M y | e = M y \n = (M X)'y | M symmetric \n = 0 | M X = 0")
    m.derive("y_hat'e = b'X'e | y_hat \n = 0 | X'e = 0")


def test_ols_unbiased():
    m = linear_model(lesson=6)
    m.derive("b - beta = C X'(X beta + eps) - beta | b, y \n = C X'eps | C X'X = I")
    result = m.derive("E[b] = beta + C X'E[eps] | sampling error \n = beta | A1")
    assert result.assumptions == ("A1", "A3", "A4")


def test_omitted_variable():
    m = linear_model(lesson=6).instead(*OMITTED)
    m.derive("E[b] = C X'(X beta + O gamma) | b, y, A1 \n = beta + C X'O gamma | C X'X = I")


def test_ols_covariance():
    m = linear_model(lesson=6)
    m.prove("b - beta = C X'eps")
    m.derive("""
        V[b] = V[C X'eps]               | sampling error
             = C X'E[eps eps'] X C'     | A1
             = sigma^2 C X'X C'         | A2
             = sigma^2 C                | C X'X = I, C symmetric
    """)
    m.prove("E[(b - beta)'(b - beta)] = tr(V[b]) = sigma^2 tr(C)")


def test_fitted_covariance():
    m = linear_model(lesson=6)
    m.derive("V[X b] = H V[y] H' | X b = H y \n = sigma^2 H | variance of y, H symmetric, H H = H")
    m.prove("V[e] = sigma^2 M")
    m.prove("tr(V[X b])/n = sigma^2 k/n")


def test_ols_normal():
    m = linear_model(normal=True, lesson=6)
    m.normal("y", "X beta", "sigma^2 I")
    m.normal("b", "beta", "sigma^2 C")


def test_sse_forms():
    m = linear_model(lesson=7)
    m.derive("SSE = e'e | SSE \n = (M y)'(M y) | e = M y \n = y'M y | M symmetric, M idempotent")
    m.derive("SSE = e'(y - X b) | SSE, e \n = e'y | X'e = 0 \n = y'y - b'X'y | e")
    m.derive("""
        SSE = y'M y                             | SSE = y'M y
            = (X beta + eps)'M (X beta + eps)   | y
            = eps'M eps                         | M X = 0, M symmetric
    """)


def test_s2_unbiased():
    """The chain itself is in checking/test_derivations.py."""
    assert "A5" not in linear_model(normal=True, lesson=7).prove("E[s2] = sigma^2").assumptions


def test_s2_model_dependent():
    m = linear_model(lesson=7).instead(*OMITTED)
    m.prove("E[s2] = sigma^2 + (M O gamma)'(M O gamma)/(n - k)")


def test_quadratic_chi2():
    """Cited: a projection of trace p is a sum of p orthonormal directions."""
    m = linear_model(normal=True, lesson=7).given(
        *("B1, B2: n x n", "B1 symmetric idempotent", "B2 symmetric idempotent", "B1 B2 = 0"),
        *("p := tr(B1)", "q := tr(B2)", "p > 0", "q > 0"),
    )
    first = m.chi_squared("eps'B1 eps/sigma^2", df="p", matrix="B1")
    second = m.chi_squared("eps'B2 eps/sigma^2", df="q", matrix="B2")
    m.independent(first, second)
    with pytest.raises(ProofFailed, match="is false"):
        m.independent(first, first)


def test_sse_chi2():
    linear_model(normal=True, lesson=7).chi_squared("SSE/sigma^2", df="n - k", matrix="M")


def test_b_s2_independent():
    m = linear_model(normal=True, lesson=7)
    m.derive("C X'M = C (M X)' | M symmetric \n = 0 | M X = 0")
    m.independent("b", "s2")


def test_linear_unbiased():
    """Prose: (X'a − c)'β is 0 for every β only if X'a = c."""
    m = linear_model(lesson=8).given("a: n x 1", "c: k x 1")
    m.derive("E[a'y] - c'beta = (X'a - c)'beta | mean of y")


def test_gauss_markov():
    """Prose: the gap is 0 only if Ma = 0."""
    m = linear_model(lesson=8).given("a: n x 1", "c: k x 1", "X'a = c")
    m.nonnegative("V[a'y] - V[c'b] = sigma^2 a'M a = sigma^2 (M a)'(M a)")
    m.given("M a = 0").prove("a'y = c'b")


def test_gauss_markov_matrix():
    m = linear_model(lesson=8).given("N: k x n", "N X = I")
    m.nonnegative("V[N y] - V[b] = sigma^2 N M N' = sigma^2 (N M)(N M)'")


def test_log_likelihood():
    """Prose: independent densities multiply."""
    density = sp.exp(-(x**2) / (2 * v)) / sp.sqrt(2 * sp.pi * v)
    confirm(sp.log(density), -sp.log(2 * sp.pi * v) / 2 - x**2 / (2 * v))


def test_mle_solution():
    m = likelihood_model(lesson=9).given("SSE > 0", "sigma2_tilde := SSE/n")
    m.prove("diff(ell(beta, sigma^2), beta) = X'(y - X beta)/sigma^2")
    m.prove("diff(ell(beta, sigma^2), sigma^2) = -n/(2 sigma^2) + S(beta)/(2 sigma^4)")
    m.prove("X'(y - X b)/sigma2_tilde = 0")
    m.prove("-n/(2 sigma2_tilde) + S(b)/(2 sigma2_tilde^2) = 0")


def test_mle_hessian():
    """Prose: a negative definite Hessian means a local maximum."""
    m = likelihood_model(lesson=9).given("SSE > 0", "w := SSE/n")
    m.prove("diff(diff(ell(beta, sigma^2), beta), beta) = -X'X/sigma^2")
    m.prove("diff(diff(ell(beta, sigma^2), beta), sigma^2) = -X'(y - X beta)/sigma^4")
    m.prove("diff(diff(ell(beta, sigma^2), sigma^2), sigma^2) = n/(2 sigma^4) - S(beta)/sigma^6")
    m.prove("n/(2 w^2) - S(b)/w^3 = -n/(2 w^2)")
    m.nonnegative(
        "ell(b, sigma^2) - ell(beta, sigma^2) = (X (beta - b))'(X (beta - b))/(2 sigma^2)"
    )
    confirm_maximum(-n / 2 * sp.log(2 * sp.pi * v) - SSE / (2 * v), v, at=SSE / n)


def test_mle_bias():
    m = linear_model(lesson=9).given("sigma2_tilde := SSE/n")
    m.derive("E[sigma2_tilde] - sigma^2 = -k sigma^2/n | sigma2_tilde, mean of SSE")


def test_b_mean_square():
    """Cited: Chebyshev's inequality."""
    linear_model(lesson=10).prove("V[b] = (sigma^2/n) (X'X/n)^-1")
    confirm(sp.Limit(v / n, n, sp.oo), 0)


def test_b_plim():
    """Cited: Slutsky's theorem."""
    linear_model(lesson=10).derive("b - beta = (X'X/n)^-1 X'eps/n | sampling error, C")


def test_s2_consistent():
    """Cited: the law of large numbers and Slutsky's theorem."""
    linear_model(lesson=10).prove(
        "s2 = (eps'eps/n - (eps'X/n)(X'X/n)^-1 (X'eps/n))/(1 - k/n)",
    )


def test_fisher_information():
    """The blocks are derived line by line in checking/test_derivations.py."""
    m = likelihood_model(lesson=11)
    m.prove("V[diff(ell(beta, sigma^2), beta)] = X'X/sigma^2")
    m.prove("V[diff(ell(beta, sigma^2), sigma^2)] = n/(2 sigma^4)")
    m.prove("Cov[diff(ell(beta, sigma^2), beta), diff(ell(beta, sigma^2), sigma^2)] = 0")


def test_cramer_rao():
    """Cited: differentiation under the integral, which gives the moments that are assumed."""
    general = Model(
        "F: p x p", "F positive definite", "U, T: p x 1 random", "V[U] = F", "Cov[T, U] = I"
    )
    general.derive("""
        V[T - F^-1 U] = V[T] - Cov[T, U] F^-1' - F^-1 Cov[U, T] + F^-1 V[U] F^-1'
                      = V[T] - F^-1    | Cov[T, U] = I, V[U] = F
    """)
    general.nonnegative("V[T] - F^-1 = V[T - F^-1 U]")
    m = linear_model(normal=True, lesson=11).given(
        "T: k x 1 random", "U := X'eps/sigma^2", "E[T] = beta", "Cov[T, U] = I"
    )
    m.nonnegative("V[T] - sigma^2 C = V[T - sigma^2 C U]")
    m.prove("V[b] = (X'X/sigma^2)^-1")


def test_s2_misses_bound():
    m = linear_model(normal=True, lesson=11)
    m.prove("V[s2] = 2 sigma^4/(n - k) = (n/(n - k)) (2 sigma^4/n)")
    m.prove("Cov[b, s2] = 0")


def test_centring_matrix():
    m = data_model(intercept=True, lesson=12).given("y_bar := iota'y/n")
    m.derive("A y = y - y_bar iota | A, y_bar")
    m.derive("A' = A | A")
    m.derive("A A = A | A, iota'iota = n")
    m.derive("A iota = 0 | A, iota'iota = n")
    m.derive("iota'e = iota'H e | intercept, H symmetric \n = 0 | H, X'e = 0")
    m.derive("A e = e | A, iota'e = 0")


def test_deviation_slopes():
    m = data_model(intercept=True, lesson=12).given(*SLOPES, "Z'A Z invertible")
    m.prove("A y = A Z b_z + e")
    m.prove("b_z = (Z'A Z)^-1 Z'A y")


def test_deviation_intercept():
    m = data_model(intercept=True, lesson=12).given(*SLOPES)
    m.prove("u'b = iota'y/n - (Z'iota/n)'b_z")
    one = Model(
        *("iota: n x 1 ones", "x, y: n x 1", "b1, b2: scalar", "A := I - iota iota'/n"),
        *("x'A x > 0", "iota'(y - b1 iota - b2 x) = 0", "x'(y - b1 iota - b2 x) = 0"),
    )
    one.prove("b2 = x'A y/(x'A x)")


def test_ss_decomposition():
    m = data_model(intercept=True, lesson=12).given(*SLOPES, "y_bar := iota'y/n")
    m.prove("SST = y'y - n y_bar^2 = SSR + SSE")
    m.prove("SSR = b_z'Z'A Z b_z")


def test_units_matter():
    confirm((5 + (x2 + 1000) + 1000 * x3) - (5 + x2 + 1000 * (x3 + 1)), 0)


# D is the diagonal matrix of the √Sjj, w is √SST, and d is √(n − 1).
SCALED = Model(
    *("iota: n x 1 ones", "Z: n x p", "y: n x 1", "A := I - iota iota'/n", "Z'A Z invertible"),
    *("b_z := (Z'A Z)^-1 Z'A y", "D: p x p", "D positive definite", "w, d: positive"),
    *("W := A Z D^-1", "y_o := A y/w", "U := d W", "y_star := d y_o"),
    *("W'W invertible", "U'U invertible", "g := (U'U)^-1 U'y_star"),
)


def test_unit_normal():
    """Prose: each column of U is scaled as y is."""
    SCALED.prove("iota'U = 0")
    SCALED.given("w^2 = y'A y", "d^2 = n - 1", "n > 1").prove("y_star'y_star/(n - 1) = 1")


def test_unit_length():
    """Prose: the entries of D⁻¹(Z'AZ)D⁻¹ are correlations."""
    SCALED.prove("W'W = D^-1 Z'A Z D^-1")
    SCALED.given("w^2 = y'A y").prove("y_o'y_o = 1")


def test_scalings_agree():
    SCALED.prove("U'U = d^2 W'W")
    SCALED.prove("g = (W'W)^-1 W'y_o")


def test_unscale():
    SCALED.prove("b_z = w D^-1 g")
