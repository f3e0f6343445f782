"""Instances satisfy the model's hypotheses."""

from itertools import islice

import numpy as np
import pytest

from hatmatrix.proof import Model
from hatmatrix.proof.evaluation.instances import get_instances
from hatmatrix.proof.evaluation.matrices import ExactMatrix

allclose, rank, eigenvalues = np.allclose, np.linalg.matrix_rank, np.linalg.eigvalsh


def get_numpy_instances(declared, count):
    """Return instances as NumPy arrays. `Eu` is the mean of u, and `Vuw` its covariance with w."""

    def format_key(key):
        return key if isinstance(key, str) else " EV"[len(key)] + "".join(key)

    def to_array(value):
        return np.array(value.to_sympy() if isinstance(value, ExactMatrix) else value, dtype=float)

    actual = islice(get_instances(Model(*declared.split("; ")).scope), count)
    return [
        {format_key(key): to_array(value) for key, value in instance.items()} for instance in actual
    ]


def identity_like(matrix):
    return np.eye(len(matrix))


HYPOTHESES = {
    "c: positive; a: scalar; a + c = 1": lambda a, c, **_: c > 0 and a + c == 1,
    "a: scalar; c: positive; a + c = 1": lambda a, c, **_: c > 0 and a + c == 1,
    "a, c: scalar; a != c; a < 1; c > 1": lambda a, c, **_: a < 1 < c,
    "c, d, a: 3 x 1; c'a = 7; d'a = 9": lambda a, c, d, **_: allclose(
        a.T @ np.hstack([c, d]), [7, 9]
    ),
    "c: scalar; d: positive; d^2 = c + 4": lambda c, d, **_: d > 0 and allclose(d**2, c + 4),
    "d: positive; c: scalar; c^2 + 6 = d^2": lambda c, d, **_: d > 0 and allclose(d**2, c**2 + 6),
    "d: scalar; a: n x 1; n + 4 = d^2": lambda n, d, **_: allclose(d**2, n + 4),
    "a, c: scalar; a != 0; c = 1/a; a c > 0": lambda a, c, **_: allclose(a * c, 1),
    "j: n x 1 ones; a: n x 1; j'a = 0": lambda j, a, **_: (j == 1).all() and allclose(a.sum(), 0),
    "a: n x 1; a'a = 1": lambda a, **_: allclose(a.T @ a, 1),
    "P: n x n; P symmetric": lambda P, **_: allclose(P, P.T),
    "P: n x n; P symmetric idempotent": lambda P, **_: allclose(P, P.T) and allclose(P @ P, P),
    "P: n x n; P invertible": lambda P, **_: rank(P) == len(P),
    "P: n x n; P positive definite": lambda P, **_: allclose(P, P.T) and eigenvalues(P)[0] > 0,
    "Q: n x n; Q'Q = I": lambda Q, **_: allclose(Q.T @ Q, identity_like(Q)),
    "P, Q: n x n; P^-1 = Q": lambda P, Q, **_: allclose(P @ Q, identity_like(P)),
    "X: n x k; n > k; X'X invertible": lambda X, n, k, **_: n == len(X) > rank(X) == k,
    "X: n x k; G: k x n; X G X = X": lambda X, G, **_: allclose(X @ G @ X, X),
    "P: k x p; Q: k x (k - p); I = [P Q]": lambda P, Q, **_: (
        Q.size and allclose(np.hstack([P, Q]) @ np.vstack([P.T, Q.T]), identity_like(P))
    ),
    "u: n x 1 random; a: n x 1; E[u] = 2 a; V[u] = 3 I": lambda a, Eu, Vuu, **_: (
        allclose(Eu, 2 * a) and allclose(Vuu, 3 * identity_like(a))
    ),
    "u: n x 1 random; a: n x 1; V[u] a = 0": lambda a, u, Eu, Vuu, **_: (
        allclose(Vuu @ a, 0) and allclose(a.T @ (u - Eu), 0)
    ),
    "u, w: random; Cov[w, u] = 1; u > w": lambda u, w, Vuw, **_: Vuw == 1 and u > w,
    "u: random; V[u] = 0": lambda u, Eu, **_: u == Eu,
}


@pytest.mark.parametrize("declared", HYPOTHESES)
def test_instances_exist_and_satisfy_each_kind_of_hypothesis(declared):
    actual = get_numpy_instances(declared, 10)
    assert len(actual) == 10
    for example in actual:
        assert HYPOTHESES[declared](**example)
        if "Vuu" in example:
            assert allclose(example["Vuu"], example["Vuu"].T)
            assert eigenvalues(example["Vuu"])[0] > -1e-9


@pytest.mark.parametrize(
    "declared",
    [
        "c: positive; c = 0",
        "c: positive; c + 1 = 0",
        "d: scalar; d^2 = -1",
        "c: scalar; c > 0; c < 0",
        "c: scalar; c = 0; 1/c > 0",
        "u: random; V[u] = -1",
        "u: random; u u < 0",
        "j: 2 x 1 ones; j = 0",
        "P: 1 x 1; P positive definite; P = 0",
        "P: (p - q) x (q - p)",
    ],
)
def test_contradictory_model_has_no_instance_and_proves_nothing(declared):
    assert get_numpy_instances(declared, 1) == []
    assert Model(*declared.split("; ")).check("1 = 1").text == (
        "1 = 1: undecided. No example with n > k > 1 was found that satisfies all the "
        "givens, so they may contradict each other."
    )


@pytest.mark.parametrize(
    ("sizes", "verdict"),
    [
        ("X: n x k; n = 3; k = 2", "proved"),
        ("X: n x k; n = k", "undecided"),
        ("X: n x k; k = 1", "undecided"),
        ("X: n x p; n = p", "proved"),
        ("X: p x k; k = 1", "proved"),
        ("X: n x k; R: J x p; n > k; k > J; J > p; p > 2", "proved"),
    ],
)
def test_proof_requires_an_instance_with_general_sizes(sizes, verdict):
    assert Model(*sizes.split("; ")).check("1 = 1").verdict == verdict
