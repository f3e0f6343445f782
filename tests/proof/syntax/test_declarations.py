"""Declarations of shapes, definitions and hypotheses."""

import pytest

from hatmatrix.proof import Model, NotationError
from hatmatrix.proof.syntax.printer import format_shape
from tests.proof.helpers import get_notation_error

INVALID_SHAPE = 'Expected a shape such as "n x p" or "scalar".'
INVALID_SIZE = "A size is a name, or a number from 1 to 12."
INVALID_KIND = "Only a column or a scalar can be random, or ones, and not both."
INVALID_PARAMETERS = "The parameters of a function are distinct fixed symbols."


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("E: n x n", "E is reserved."),
        ("I_p: n x n", "I_p is reserved."),
        ("X: k x n", "X is already declared as n×k."),
        ("X := H", "X is already declared."),
        ("O: n x sigma", "sigma is already declared."),
        ("a, 2x : scalar", "'2x' cannot be a name. Names look like x, b_r or SSE0."),
        *[(line, INVALID_SHAPE) for line in ("O: ‸n by p", "O, Q: ‸matrix random")],
        *[(f"O: n x {size}", INVALID_SIZE) for size in ("13", "0", "(n - 13)", "(n - n)")],
        *[(f"O: {x}", INVALID_KIND) for x in ("n x p random", "n x 2 ones", "n x 1 random ones")],
        ("O: n x 1 positive", 'Only a scalar is "positive". Write "B positive definite".'),
        ("‸X invertible", "Only a square matrix can be invertible."),
        (
            "X is ‸nice",
            'Could not read "nice". Describe a symbol as in "W is an n x n positive definite '
            'matrix" or "u is a random n-vector with mean 0", and state anything else as a '
            'relation, such as "E[u | X] = 0".',
        ),
        ("X ‸> 0", "An inequality compares two scalars, or two square matrices."),
        ("‸a + c := X", "Expected a name, or a function such as S(t), before :=."),
        ("K := X ‸X", "X is n×k, so X X has no meaning: did you mean X'X?"),
        ("f(t) := t't", 'Declare the shape of t first, as in "t: k x 1".'),
        ("f(t, u, w) := t + u + w + n", 'Declare the shape of t first, as in "t: k x 1".'),
        *[(f"‸f({x}) := n", INVALID_PARAMETERS) for x in ("beta, beta", "eps", "n", "b")],
        (
            "f(beta) := diff(beta'beta, beta)",
            "A function cannot be defined by diff: write the derivative out.",
        ),
        (
            "beta ~ N(0, I)",
            'Only a symbol declared as in "u: n x 1 random" has a distribution, not beta.',
        ),
        (
            "2 eps ~ N(0, I)",
            'Only a symbol declared as in "u: n x 1 random" has a distribution, not 2 eps.',
        ),
        ("‸y fixed", "y is random."),
        (
            "‸X'eps = 0",
            "An equation that is assumed may mention random symbols only inside E, V or Cov. "
            "Define the quantity with :=, or use data_model(), where y is fixed.",
        ),
        ("I = [X H]", "Side by side, X and H do not make a square matrix."),
        ("I = [H C]", "Side by side, H and C do not make a square matrix."),
    ],
)
def test_invalid_declaration_reports_the_expected_form(m, marked, message):
    assert get_notation_error(m.given, marked) == message


@pytest.mark.parametrize(
    ("line", "name", "shape", "kind"),
    [
        ("O: n x p", "O", "n×p", "fixed"),
        ("O : (n-k+1)×12", "O", "(n+1-k)×12", "fixed"),
        ("O: 1 x (k − 12) fixed", "O", "1×(k-12)", "fixed"),
        ("γ, δ: ν x 1, random", "delta", "nu×1", "random"),
        ("u: random", "u", "1×1", "random"),
        ("lambda: positive scalar", "lam", "1×1", "positive"),
        ("j: k x 1 ones", "j", "k×1", "ones"),
        ("O: n x p", "p", "1×1", "size"),
        ("f(t) := X t + y", "t", "k×1", "fixed"),
        ("f(t, u) := X t - u + y", "u", "n×1", "fixed"),
        ("f(λ) := log(λ)", "lam", "1×1", "fixed"),
        ("f(sigma, beta) := sigma X beta", "f", "n×1", "defined"),
    ],
)
def test_declaration_sets_shape_and_kind(m, line, name, shape, kind):
    symbol = m.given(line).scope.symbols[name]
    assert (format_shape(symbol.shape), symbol.kind) == (shape, kind)


@pytest.mark.parametrize(
    ("line", "cited", "statement_markdown"),
    [
        ("K:=P'P", "definition of K", "$K = P' P$"),
        ("f(a, c) := c a", "definition of f", "$f(a, c) = c a$"),
        ("P a = a = c a", "P a = a = c a", "$P a = a = c a$"),
        ("c<1", "c < 1", "$c < 1$"),
        ("a'a > c", "a'a > c", "$a' a > c$"),
        ("c != 1", "c != 1", r"$c \neq 1$"),
        ("c ≠ 0", "c ≠ 0", r"$c \neq 0$"),
        ("c invertible", "c invertible", r"$c \neq 0$"),
        ("c idempotent", "c idempotent", "$c$ idempotent"),
        ("P is invertible", "P invertible", "$P$ invertible"),
        (
            "P  symmetric and idempotent",
            "P symmetric and idempotent",
            "$P$ symmetric and idempotent",
        ),
        ("P positive definite", "P positive definite", "$P$ positive definite"),
        ("P fixed", "P fixed", "$P$ fixed"),
        ("j: n x 1 ones", "j'j = n", "$j' j = n$"),
        ("I = [Q, R]", "I = [Q R]", r"$I = [Q \; R]$"),
        ("u ~ N(a, P)", "u normal", r"$u \sim N(a, P)$ jointly with $v, w$"),
        ("c > 0 |  my_own  name", "my_own name", "$c > 0$"),
    ],
)
def test_declaration_has_citation_text_and_label(line, cited, statement_markdown):
    model = Model(
        *("P: n x n", "a: n x 1", "c: scalar", "Q: n x p", "R: n x (n - p)", "u: n x 1 random"),
        *("v, w: random", "v ~ N(0, 1)", "w ~ N(0, 1)", line),
    )
    (fact,) = model.facts.find(cited)
    assert (fact.text, fact.statement) == (cited, statement_markdown)
    labels = {"definition": f"definition of ${cited[-1]}$", "given": statement_markdown}
    assert fact.label == (r"my\_own name" if "|" in line else labels[fact.kind])


def test_assumed_equation_rejects_a_bare_random_symbol(m):
    for line in ("X'eps = 0", "b - beta = 0"):
        with pytest.raises(NotationError, match="random symbols only inside"):
            m.given(line)
