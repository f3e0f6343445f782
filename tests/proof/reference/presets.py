"""The ready-made models, restated from docs/proofs.md in the reference's syntax tree."""

from tests.proof.reference import arithmetic
from tests.proof.reference.models import (
    Definition,
    Hint,
    Hypothesis,
    Identity,
    ReferenceModel,
    Symbol,
)
from tests.proof.reference.syntax import (
    make_covariance,
    make_identity,
    make_log,
    make_mean,
    make_name,
    make_trace,
    make_variance,
    make_zero,
    to_node,
)

n, k, pi, sigma, v, SSE, SST, SSR, s2 = map(
    make_name, ["n", "k", "pi", "sigma", "v", "SSE", "SST", "SSR", "s2"]
)
y, e, eps, iota = (make_name(name, "n") for name in ["y", "e", "eps", "iota"])
b, beta = (make_name(name, "k") for name in ["b", "beta"])
A, H, M = (make_name(name, "n", "n") for name in "AHM")
C, G = (make_name(name, "k", "k") for name in "CG")
X = make_name("X", "n", "k")
I_n = make_identity("n")

FULL_RANK = Hypothesis("invertible", (X.T * X,), "A3")
FIXED_X = Hypothesis("fixed", (X,), "A4")
SUM_OF_SQUARES = Definition("S", (y - X * beta).T * (y - X * beta), (beta,))


def make_normal_hypothesis(symbol, mean, variance, factor, label):
    hints = (Hint("mean", symbol.value, mean), Hint("covariance_factor", symbol.value, factor))
    return Hypothesis("normal", (symbol, mean, variance), label, hints)


def _add_identities(model, premises, *equations):
    model.identities += [Identity(a, c, frozenset(premises.split())) for a, c in equations]


def _start_model(call):
    model = ReferenceModel(f"m = {call}")
    model.add_lines(
        Symbol(X),
        Symbol(beta),
        Symbol(sigma, "positive"),
        Hypothesis(">", (n, k)),
        Hypothesis(">", (n, to_node(1))),
    )
    return model


def _add_least_squares(model, inverse):
    model.add_lines(
        Definition("H", X * inverse * X.T),
        Definition("b", inverse * X.T * y),
        Definition("M", I_n - H),
        Definition("e", y - X * b),
        Definition("SSE", e.T * e),
        Definition("s2", SSE / (n - k)),
    )
    _add_identities(
        model,
        "G C H M b e SSE",
        (M * X, make_zero(X.shape)),
        (H * H, H),
        (M.T, M),
        (e, M * y),
        (X.T * e, make_zero(b.shape)),
        (SSE, y.T * M * y),
    )
    _add_identities(model, "A3 C H M", (make_trace(H), k), (make_trace(M), n - k))


def _add_sampling_identities(model, premises):
    _add_identities(
        model,
        f"A4 C H M b e SSE s2 y {premises}",
        (make_mean(y), X * beta),
        (make_mean(b), beta),
        (make_variance(b), sigma**2 * C),
        (make_variance(e), sigma**2 * M),
        (make_covariance(b, e), make_zero(("k", "n"))),
        (make_mean(s2), sigma**2),
    )
    _add_identities(model, "A4 A5 C b e SSE y", (make_variance(SSE), 2 * (n - k) * sigma**4))


def _insert_ones_column(builder):
    return tuple((arithmetic.to_matrix(1)[0][0], *row[1:]) for row in builder.values["X"])


def _add_intercept(model):
    model.add_lines(
        Symbol(iota, "ones"),
        Hypothesis("=", (H * iota, iota), "intercept", (Hint("value", "X", _insert_ones_column),)),
        Definition("A", I_n - iota * iota.T / n),
        Definition("SST", y.T * A * y),
        Definition("SSR", (X * b).T * A * (X * b)),
    )
    _add_identities(model, "", (iota.T * iota, n))
    _add_identities(
        model,
        "intercept C H M b e SSE A SST SSR",
        (SST, SSR + SSE),
        (SSR / SST, to_node(1) - SSE / SST),
    )


def make_linear_model(*, normal=False, intercept=False):
    model = _start_model(f"linear_model(normal={normal}, intercept={intercept})")
    zero = make_zero(eps.shape)
    model.add_lines(
        Symbol(eps, "random"),
        Hypothesis("=", (make_mean(eps), zero), "A1", (Hint("mean", "eps", zero),)),
        Hypothesis(
            "=",
            (make_mean(eps * eps.T), sigma**2 * I_n),
            "A2",
            (Hint("second_moment_factor", "eps", sigma),),
        ),
        FULL_RANK,
        FIXED_X,
    )
    if normal:
        model.add_lines(make_normal_hypothesis(eps, zero, sigma**2 * I_n, sigma, "A5"))
    else:
        model.removed.add("A5")
    model.add_lines(Definition("y", X * beta + eps), Definition("C", (X.T * X) ** -1))
    _add_least_squares(model, C)
    _add_sampling_identities(model, "A1 A2")
    _add_identities(model, "y b C", (b, beta + C * X.T * eps))
    if intercept:
        _add_intercept(model)
    return model


def _compute_generalized_inverse(builder):
    """Invert a maximal nonsingular principal block of X'X, and add an arbitrary null part."""
    gram = builder.evaluate(X.T * X)
    size = len(gram)
    indices, block = [], ()
    for index in range(size):
        extended = [*indices, index]
        try:
            block = arithmetic.invert_matrix(
                [tuple(gram[i][j] for j in extended) for i in extended]
            )
        except arithmetic.UndefinedError:
            continue
        indices = extended
    entries = {(i, j): block[r][c] for r, i in enumerate(indices) for c, j in enumerate(indices)}
    builder.values["G"] = arithmetic.to_matrix(
        [[entries.get((i, j), 0) for j in range(size)] for i in range(size)]
    )
    builder.values["_U"] = builder.draw_matrix(size, size)
    U = make_name("_U", "k", "k")
    return builder.evaluate(G + U - G * X.T * X * U * X.T * X * G)


def _repeat_first_column(builder):
    if builder.rng.random() < 0.5:
        return builder.values["X"]
    return tuple((*row[:-1], row[0]) for row in builder.values["X"])


def make_data_model(*, full_rank=True, intercept=False):
    model = _start_model(f"data_model(full_rank={full_rank}, intercept={intercept})")
    model.add_lines(Symbol(y))
    if full_rank:
        model.add_lines(FULL_RANK, Definition("C", (X.T * X) ** -1))
    else:
        hints = (
            Hint("value", "X", _repeat_first_column),
            Hint("value", "G", _compute_generalized_inverse),
        )
        sides = (X.T * X * G * X.T * X, X.T * X)
        model.add_lines(Symbol(G), Hypothesis("=", sides, "generalized inverse", hints))
        model.removed.add("A3")
    _add_least_squares(model, C if full_rank else G)
    if not full_rank:
        # Without the hypothesis on G, none of the least-squares identities holds.
        model.identities = [
            Identity(i.left, i.right, i.premises | {"generalized inverse"})
            for i in model.identities
        ]
    model.add_lines(SUM_OF_SQUARES)
    if intercept:
        _add_intercept(model)
    return model


def make_likelihood_model():
    model = _start_model("likelihood_model()")
    model.add_lines(
        Symbol(y, "random"),
        FULL_RANK,
        FIXED_X,
        make_normal_hypothesis(y, X * beta, sigma**2 * I_n, sigma, "A5"),
        Definition("C", (X.T * X) ** -1),
    )
    _add_least_squares(model, C)
    _add_sampling_identities(model, "A5")
    log_likelihood = -(n / 2) * make_log(2 * pi * v) - SUM_OF_SQUARES(beta) / (2 * v)
    model.add_lines(
        SUM_OF_SQUARES, Symbol(v, "positive"), Definition("ell", log_likelihood, (beta, v))
    )
    return model


def make_empty_model():
    """Return `Model()` with the two sizes that every generated model has."""
    model = ReferenceModel()
    model.given(Symbol(X), Symbol(beta), Symbol(sigma, "positive"))
    return model
