"""The results that later lessons cite, in the order of the course.

No lemma is assumed: each is proved on first use, in the model that cites it.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Lemma:
    """`result` is the syllabus id whose `proof:<id>` cell derives the statement in `lesson`.

    `hypotheses` are the named assumptions that it requires in `linear_model`, and `givens` the
    declarations that its symbols need there.
    """

    lesson: int
    result: str
    name: str
    statement: str
    hypotheses: str
    givens: tuple[str, ...] = ()


# The number under which a lesson states each result. A test compares these with the lessons.
THEOREMS = {
    "model-moments": "Theorem 2.1",
    "normal-equations": "Theorem 3.3",
    "hat-symmetric": "Theorem 5.1",
    "hat-idempotent": "Theorem 5.2",
    "hat-trace": "Theorem 5.3",
    "residual-maker": "Theorem 5.4",
    "residual-orthogonal": "Theorem 5.5",
    "ols-unbiased": "Theorem 6.1",
    "ols-covariance": "Theorem 6.2",
    "fitted-covariance": "Theorem 6.5",
    "sse-forms": "Theorem 7.1",
    "s2-unbiased": "Theorem 7.2",
    "s2-misses-bound": "Theorem 11.3",
    "centring-matrix": "Theorem 12.1",
    "deviation-intercept": "Theorem 12.3",
    "ss-decomposition": "Theorem 12.4",
    "linear-hypothesis": "Theorem 14.2",
}

RESTRICTION = ("R: J x k", "r: J x 1", "K := R C R'", "K invertible")

LEMMAS = (
    Lemma(2, "model-moments", "mean of y", "E[y] = X beta", "A1 A4"),
    Lemma(2, "model-moments", "variance of y", "V[y] = sigma^2 I", "A1 A2 A4"),
    Lemma(3, "normal-equations", "normal equations", "X'X b = X'y", "A3"),
    Lemma(3, "normal-equations", "C inverts X'X", "C X'X = I", "A3"),
    Lemma(3, "normal-equations", "X'X inverts C", "X'X C = I", "A3"),
    Lemma(3, "normal-equations", "C symmetric", "C' = C", "A3"),
    Lemma(5, "hat-symmetric", "fitted values", "X b = H y", "A3"),
    Lemma(5, "hat-symmetric", "H symmetric", "H' = H", "A3"),
    Lemma(5, "hat-idempotent", "H idempotent", "H H = H", "A3"),
    Lemma(5, "hat-idempotent", "H X = X", "H X = X", "A3"),
    Lemma(5, "hat-trace", "trace of H", "tr(H) = k", "A3"),
    Lemma(5, "residual-maker", "e = M y", "e = M y", "A3"),
    Lemma(5, "residual-maker", "M symmetric", "M' = M", "A3"),
    Lemma(5, "residual-maker", "M idempotent", "M M = M", "A3"),
    Lemma(5, "residual-maker", "trace of M", "tr(M) = n - k", "A3"),
    Lemma(5, "residual-maker", "M X = 0", "M X = 0", "A3"),
    Lemma(5, "residual-maker", "H M = 0", "H M = 0", "A3"),
    Lemma(5, "residual-orthogonal", "X'e = 0", "X'e = 0", "A3"),
    Lemma(6, "ols-unbiased", "sampling error", "b - beta = C X'eps", "A3"),
    Lemma(6, "ols-unbiased", "b unbiased", "E[b] = beta", "A1 A3 A4"),
    Lemma(6, "ols-covariance", "variance of b", "V[b] = sigma^2 C", "A1 A2 A3 A4"),
    Lemma(6, "fitted-covariance", "variance of e", "V[e] = sigma^2 M", "A1 A2 A3 A4"),
    Lemma(7, "sse-forms", "SSE = y'M y", "SSE = y'M y", "A3"),
    Lemma(7, "sse-forms", "SSE = eps'M eps", "SSE = eps'M eps", "A3"),
    Lemma(7, "s2-unbiased", "mean of SSE", "E[SSE] = (n - k) sigma^2", "A2 A3 A4"),
    Lemma(7, "s2-unbiased", "s2 unbiased", "E[s2] = sigma^2", "A2 A3 A4"),
    Lemma(11, "s2-misses-bound", "variance of s2", "V[s2] = 2 sigma^4/(n - k)", "A3 A4 A5"),
    Lemma(12, "centring-matrix", "A symmetric", "A' = A", ""),
    Lemma(12, "centring-matrix", "A idempotent", "A A = A", ""),
    Lemma(12, "centring-matrix", "A iota = 0", "A iota = 0", ""),
    Lemma(12, "centring-matrix", "A e = e", "A e = e", "A3 intercept"),
    Lemma(12, "deviation-intercept", "residuals sum to zero", "iota'e = 0", "A3 intercept"),
    Lemma(12, "ss-decomposition", "sums of squares", "SST = SSR + SSE", "A3 intercept"),
    Lemma(
        14,
        "linear-hypothesis",
        "variance of R b",
        "V[R b] = sigma^2 R C R'",
        "A1 A2 A3 A4",
        RESTRICTION,
    ),
)
