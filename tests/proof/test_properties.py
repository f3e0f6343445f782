"""Property tests of the prover and the printer on random well-shaped expressions."""

import random
from contextlib import suppress
from fractions import Fraction
from itertools import islice

import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from hatmatrix.proof import NotationError, linear_model, tex, text
from hatmatrix.proof.algebra import prover
from hatmatrix.proof.checking.verdicts import find_proof
from hatmatrix.proof.evaluation.evaluator import Evaluator
from hatmatrix.proof.evaluation.instances import get_instances
from hatmatrix.proof.syntax.declarations import get_definitions
from hatmatrix.proof.syntax.scope import StepBudget, UndecidedError

MODEL = linear_model(normal=True, intercept=True).given(
    *("P: n x n", "t: k x 1", "a: n x 1", "c: scalar", "a'X = t'", "u: n x 1", "u'u = 1")
)
LEAVES = {
    "nn": ["H", "M", "P", "A", "I_n", "(I_n + u u')^-1"],
    "nk": ["X"],
    "kk": ["C", "I_k", "(X'X)^-1"],
    "n1": ["y", "e", "eps", "a", "iota", "u"],
    "k1": ["b", "beta", "t"],
    "11": ["n", "k", "sigma", "c", "2", "SSE", "1/(n - k)", "1/(1 + c^2)"],
}


def generate_expression(rng, shape, depth):
    """Text for an expression whose rows and columns are each n, k or 1."""
    rows, columns = shape
    if depth == 0:
        return (
            f"({rng.choice(LEAVES[shape])})"
            if shape in LEAVES
            else f"{generate_expression(rng, shape[::-1], 0)}'"
        )

    def generate_operand(shape):
        return generate_expression(rng, shape, rng.randrange(depth))

    inner = rng.choice("nk1")
    forms = [
        lambda: f"({generate_operand(shape)} {rng.choice('+-')} {generate_operand(shape)})",
        *[lambda: f"({generate_operand(rows + inner)} {generate_operand(inner + columns)})"] * 4,
        lambda: f"{generate_operand(shape[::-1])}'",
        lambda: f"(-{generate_operand('11')} {generate_operand(shape)})",
        lambda: f"E[{generate_operand(shape)}]",
        lambda: f"Cov[{generate_operand(rows + '1')}, {generate_operand(columns + '1')}]",
        lambda: (
            f"diff({generate_operand(shape)}, c)"
            if columns != "k"
            else f"diff({generate_operand(rows + '1')}, t)" + ("'" if rows == "1" else "")
        ),
    ]
    if rows == columns:
        forms.append(
            lambda: (
                f"tr({generate_operand(inner * 2)})"
                if rows == "1"
                else f"({generate_operand(shape)}^2)"
            )
        )
    return rng.choice(forms)()


def generate_terms(seed, count, depth):
    rng = random.Random(seed)
    for _ in range(count):
        shape = rng.choice(["11", "11", "n1", "k1", "nn", "kk"])
        with suppress(NotationError):  # a^b^c, or a derivative through the definition of y
            yield MODEL.parse(generate_expression(rng, shape, depth))


def make_evaluators(count):
    general_instances = (v for v in get_instances(MODEL.scope) if 3 >= v["n"][0] > v["k"][0] > 1)
    return [
        Evaluator(MODEL.scope, values, StepBudget(10**9))
        for values in islice(general_instances, count)
    ]


def evaluate_polynomial(poly, expander, evaluate, shape):
    """The value of a normal form whose letters are names, moments of names, or inverses."""
    keys = {index: key for key, index in expander.algebra.by_key.items()}

    def evaluate_letter(index):
        if index not in keys:
            return evaluate_letter(index - 1).T
        match keys[index]:
            case str(name):
                return evaluate(MODEL.parse(name)).to_sympy()
            case ("mean", u):
                return evaluate(MODEL.parse(f"E[{keys[u]}]")).to_sympy()
            case ("Cov", u, v):
                return evaluate(MODEL.parse(f"Cov[{keys[u]}, {keys[v]}]")).to_sympy()
            case ("inverse", (rows, _), inverted):
                size = rows.subs({name: evaluate.values[name][0] for name in "nk"})
                return evaluate_polynomial(dict(inverted), expander, evaluate, (size, size)).inv()
        raise UndecidedError("The letter is an opaque expression.")

    def product(word):
        return sympy.prod(map(evaluate_letter, word[1:]), evaluate_letter(word[0]))

    total = sympy.zeros(*shape)
    for (scalars, word), coefficient in poly.items():
        weight = sympy.prod(product(inner).trace() ** power for (_, inner), power in scalars)
        matrix = product(word) if word else sympy.eye(shape[0])
        total += sympy.Rational(Fraction(coefficient)) * weight * matrix
    return total


def compare_normal_forms(seed, count):
    """Each term is expanded with all the facts, or with a few, as a step that cites them is."""
    rng, compared = random.Random(seed), 0
    all_facts = [*get_definitions(MODEL.scope), *MODEL.scope.givens]
    citable, evaluators = list(MODEL.facts), make_evaluators(3)
    for term in generate_terms(seed, count, depth=4):
        facts = rng.choice([all_facts, rng.sample(citable, rng.randint(0, 9))])
        with suppress(UndecidedError):
            expander = prover.make_expander(
                MODEL.scope, facts, prover.QUICK_STEP_LIMIT, rng.random() < 0.5
            )
            expander.expand(term)
            list(islice(expander.rules.complete(), 8))
            poly, evaluate = expander.expand(term), rng.choice(evaluators)
            evaluate.budget.remaining_steps = 20_000
            expected = evaluate(term).to_sympy()
            assert evaluate_polynomial(poly, expander, evaluate, expected.shape) == expected, text(
                term
            )
            compared += 1
    return compared


def test_normal_form_has_the_value_of_the_expression():
    assert compare_normal_forms(seed=1, count=250) > 175


def test_proved_equation_holds_on_instances():
    pool, evaluators = list(dict.fromkeys(generate_terms(3, count=35, depth=2))), make_evaluators(2)
    proved = 0
    for i, left in enumerate(pool):
        for right in pool[:i]:
            with suppress(UndecidedError):
                if (
                    left.shape == right.shape
                    and find_proof(MODEL.scope, left, right, 1000) is not None
                ):
                    proved += 1
                    assert all(value(left) == value(right) for value in evaluators)
    assert proved >= 3


def test_printing_then_parsing_gives_the_same_tree():
    for term in generate_terms(seed=4, count=300, depth=5):
        reparsed = MODEL.parse(text(term))
        assert (reparsed, text(reparsed), tex(reparsed)) == (term, text(term), tex(term))


FRAGMENTS = [
    *"XHMCbeyI0129 '()[]+-*/^=,|_.\n²β′−",
    "^-1",
    "tr",
    "E",
    "V",
    "diff",
    "log",
    "eps",
    "n",
]


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join) | st.text(max_size=12))
def test_any_text_parses_or_raises_value_error(source):
    for parse in (MODEL.parse_derivation, MODEL.given, MODEL.facts.find):
        with suppress(ValueError):
            parse(source)
    with suppress(ValueError):
        assert MODEL.parse(text(MODEL.parse(source))) == MODEL.parse(source)
