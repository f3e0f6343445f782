"""True identities are proved, false ones are refuted, and unsound claims are never proved."""

import os
import subprocess
import sys
from itertools import islice

import pytest

from hatmatrix.proof import Model, ProofFailed, linear_model
from hatmatrix.proof.algebra import prover
from hatmatrix.proof.evaluation.evaluator import Evaluator
from hatmatrix.proof.evaluation.instances import get_instances
from hatmatrix.proof.syntax.declarations import get_definitions
from hatmatrix.proof.syntax.scope import StepBudget


def test_true_identity_is_proved_and_holds_on_instances(true_identity):
    model, statement = true_identity
    assert model.check(statement).verdict == "proved"
    left, right = model.parse_equation(statement)
    instances = list(islice(get_instances(model.scope), 4))
    assert instances
    for values in instances:
        evaluate = Evaluator(model.scope, values, StepBudget(10**6))
        assert evaluate(left) == evaluate(right)


def test_false_identity_is_refuted_and_not_provable(false_identity):
    model, statement = false_identity
    model.refute(statement)
    facts = [*get_definitions(model.scope), *model.scope.givens]
    sides = model.parse_equation(statement)
    assert not prover.is_provable(model.scope, *sides, facts, prover.QUICK_STEP_LIMIT)


def test_undeclared_inverse_is_reported(m):
    result = m.given("c: scalar").check("(c^2 + c)/(c^2 + c) = 1")
    assert result.verdict == "undecided"
    assert "give `c^2 + c > 0` or" in result.markdown


def test_contradictory_givens_are_reported(m):
    with pytest.raises(ProofFailed, match="contradict"):
        m.given("M invertible").prove("H = H")


@pytest.mark.parametrize(
    ("statement", "used"),
    [
        ("E[b] = beta", ("A1", "A3", "A4")),
        ("H H = H", ("A3",)),
        ("E[eps'eps] = n sigma^2", ("A2",)),
        ("E[s2] = sigma^2", ("A2", "A3", "A4", "n > k")),
        ("V[s2] = 2 sigma^4/(n - k)", ("A3", "A4", "A5", "n > k")),
        ("A A = A", ()),
        ("A e = e", ("A3", "intercept")),
    ],
)
def test_only_used_assumptions_are_reported(statement, used):
    assert linear_model(normal=True, intercept=True).prove(statement).assumptions == used


@pytest.mark.parametrize(
    "statement",
    [
        "((P + Q)^100)^100 = ((Q + P)^100)^100",
        "(((2^100)^100)^100)^100 = (((4^50)^100)^100)^100",
        "((a + c + 1)^100)^100 = ((c + a + 1)^100)^100",
        "E[(((u'u)^100)^100)^100] = 0",
        "diff(" * 12 + "1/(1 + a^2)^9" + ", a)" * 12 + " = 0",
    ],
)
def test_check_terminates_on_expensive_input(statement):
    model = Model("P, Q: n x n", "a, c: scalar", "u: n x 1 random")
    assert model.check(statement).verdict == "undecided"


def test_output_is_independent_of_hash_seed_and_numpy():
    script = """
import sys
from hatmatrix.proof import linear_model
m = linear_model(intercept=True).given("R: J x k", "r: J x 1", "R beta = r", "SST > 0")
for line in ("E[R b] = r", "V[R b] = R R'", "SSR/SST = 1 - SSE/SST", "tr(A) = n - k"):
    print(ascii(m.check(line).to_mime_bundle()))
assert "numpy" not in sys.modules
"""
    runs = [
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    ]
    assert runs[0] == runs[1]


@pytest.mark.parametrize(
    ("model", "declared", "step"),
    [
        (linear_model(), ["A: k x n", "A y is unbiased for beta"], "A X = I"),
        (linear_model(), ["a: n x 1", "c: k x 1", "a'y is unbiased for c'beta"], "X'a = c"),
        (
            Model(),
            ["u: n x 1 random", "X: n x k", "E[u | X] = 0", "the u_i are iid"],
            "V[u_1 | X] = V[u_2 | X]",
        ),
    ],
)
def test_step_is_not_judged_false_under_a_weakened_word(model, declared, step):
    (judgement,) = model.given(*declared).judge(step)
    assert judgement.status == "undecided"
    assert "says more than the hypothesis" in judgement.message
