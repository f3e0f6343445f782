"""The verifier must reject each kind of false verdict."""

import random
from types import SimpleNamespace

import pytest
import sympy

from tests.proof.reference import presets
from tests.proof.reference.claims import Equation
from tests.proof.reference.models import Hypothesis
from tests.proof.reference.presets import H, X, b, beta, k, n, sigma, y
from tests.proof.reference.syntax import make_derivative, make_mean, make_trace
from tests.proof.reference.verdicts import FalseVerdictError, VerdictVerifier


@pytest.fixture
def verifier():
    return VerdictVerifier(presets.make_linear_model(), random.Random(0))


def make_counterexample(left, right, **values):
    values = {name: sympy.Matrix(value) for name, value in values.items()}
    return SimpleNamespace(
        left=sympy.Matrix([left]), right=sympy.Matrix([right]), values=values, text=""
    )


def test_verify_proof_confirms_a_true_claim(verifier):
    assert verifier.verify_proof(Equation(make_mean(b), beta))


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        (Equation(make_trace(H), n), "but n is"),
        (Equation((n - k - 1) / (n - k - 1), n / n), "undefined"),
        (Equation(make_derivative(y, beta), X), "ambiguous"),
    ],
)
def test_verify_proof_rejects_a_false_proof(verifier, claim, message):
    with pytest.raises(FalseVerdictError, match=message):
        verifier.verify_proof(claim)


def test_verify_proof_rejects_a_contradictory_model(verifier):
    verifier.model.given(Hypothesis("<", (sigma, -sigma), "negative"))
    verifier.model.contradictions.append({"negative"})
    with pytest.raises(FalseVerdictError, match="contradictory"):
        verifier.verify_proof(Equation(n, n))


def test_verify_refutation_confirms_a_valid_counterexample(verifier):
    counterexample = make_counterexample(1, 2, X=[1, 1])
    assert verifier.verify_refutation(Equation(make_trace(H), n), counterexample)


@pytest.mark.parametrize(
    ("claim", "values", "message"),
    [
        (Equation(make_trace(H), k, is_true=True), {}, "true by construction"),
        (Equation(make_trace(H), k), {"X": [1, 1]}, "sides are equal"),
        (Equation(make_trace(H), n), {"X": [0, 0]}, "violates .* A3"),
        (Equation(make_trace(H), n), {"X": [1, 1, 1]}, "really"),
        (Equation(sigma, n), {"sigma": [-1], "n": [2]}, "violates sigma: positive"),
        (Equation(k / (n - 2), n), {"X": [1, 1]}, "undefined"),
    ],
)
def test_verify_refutation_rejects_an_invalid_counterexample(verifier, claim, values, message):
    with pytest.raises(FalseVerdictError, match=message):
        verifier.verify_refutation(claim, make_counterexample(1, 2, **values))
