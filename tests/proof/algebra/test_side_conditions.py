"""An inverse, a logarithm or a sign requires a justification, which is reported."""

import pytest

from hatmatrix.proof import Model, ProofFailed, tex
from hatmatrix.proof.algebra.side_conditions import check_side_conditions
from hatmatrix.proof.syntax.scope import UndecidedError

MODEL = Model(
    *("a, c, d, f, g: scalar", "s: positive", "P, Q, R: n x n", "X: n x k", "v: n x 1"),
    *("u: n x 1 random", "a != 0 | a0", "c > 0 | c0", "d < 1 | d1", "g = 2 a | g0"),
    *("P invertible | P0", "Q positive definite | Q0", "X'X invertible | X0", "v'v = 2 | v0"),
    *("P + R invertible | PR", "h := 1 - d", "W := R + P", "Z := R R"),
)


@pytest.mark.parametrize(
    ("source", "reasons"),
    [
        *[(x, "") for x in ("1/2", "1/n", "log(s)", "log(2 pi)", "I_n^-1", "R^0", "1/f^0")],
        *[(x, "") for x in ("1/(1 + f^2)", "log(f^2 + s)", "(s I + R'R)^-1", "1/((s + f) - f)")],
        *[(x, "") for x in ("1/(1 + v'v)", "log(1 + 0 + V[v'u])", "log(1 + tr(R R'))")],
        *[(x, "a0") for x in ("1/a", "1/(-a)", "a^-3", "1/a^3", "1/a^-1", "log(a^2)", "1/(a + a)")],
        *[(x, "c0") for x in ("1/c", "log(c)", "log(c^3)", "log(c/s)", "log(2 c)", "log(E[c])")],
        *[(x, "c0") for x in ("1/(c + f^2)", "log(f^2 + c)", "log(1 + c v'v)", "1/(c s + c)")],
        *[(x, "d1") for x in ("1/(1 - d)", "1/h", "log(h)", "1/(d - 1)", "1/(d^2 - 2 d + 1)")],
        *[(x, "P0") for x in ("P^-1", "P'^-1", "(-P)^-1", "(P P')^-2", "(P/s)^-1", "(P^2)^-1")],
        *[(x, "Q0") for x in ("Q^-1", "(Q + R'R)^-1", "log(tr(Q'))", "(I + R'Q R)^-1")],
        *[(x, "X0") for x in ("(X'X)^-1", "(s^2 X'X)^-1", "(X'(X))^-1")],
        *[(x, "PR") for x in ("W^-1", "(R + P)^-1", "(R' + P')^-1")],
        ("1/(a/c)", "a0 c0"),
        ("(a X'X)^-1", "X0 a0"),
        ("1/a + log(c)", "a0 c0"),
        ("1/g", "a0 g0"),
        ("1/(v'v)", "v0"),
    ],
)
def test_check_side_conditions_returns_the_required_givens(source, reasons):
    assumptions = check_side_conditions(MODEL.scope, MODEL.parse(source))
    assert sorted(fact.text for fact in assumptions) == reasons.split()


@pytest.mark.parametrize(
    ("requirement", "operand"),
    [
        *[("nonzero", x) for x in ("0", "f", "f^1", "f^2", "a f", "f/a", "a + 1", "a - a", "d")],
        *[("nonzero", x) for x in ("tr(P)", "v'P v", "v'Q v", "f^2 + d^2", "log(c)", "c - 1")],
        *[("invertible", x) for x in ("R", "Z", "P R", "f P", "X X'", "s X X'", "f X'X", "R'R")],
        *[("invertible", x) for x in ("P + Q", "I + R R", "I - R'R", "I + R'P R", "v v'")],
        *[("positive", x) for x in ("0", "a", "-c", "a^3", "f^2", "a c", "c/a", "c + a", "V[v'u]")],
        *[("positive", x) for x in ("tr(P^2)", "tr(R'R)", "1 + f v'v", "1 + v'P v", "1 + v'u")],
    ],
)
def test_check_side_conditions_suggests_the_missing_given(requirement, operand):
    source = {"nonzero": "1/({})", "invertible": "({})^-1", "positive": "log({})"}[requirement]
    term = MODEL.parse(source.format(operand))
    with pytest.raises(UndecidedError) as error:
        check_side_conditions(MODEL.scope, term)
    given = {
        "positive": f"{operand} > 0",
        "nonzero": f"{operand} > 0` or `{operand} != 0",
        "invertible": f"{operand} invertible",
    }[requirement]
    operand_tex = tex(term.args[-1])
    assert (
        str(error.value)
        == f"${operand_tex}$ is not known to be {requirement}. If it is, give `{given}`."
    )


SIGN_MODEL = Model("c: scalar", "s: positive", "a, v: n x 1", "P, Q: n x n", "Q positive definite")


@pytest.mark.parametrize(
    "square",
    ["0", "c^2", "c^4/s", "s a'a", "a'P P'a", "a a'", "(P a)'Q (P a)", "a'a + v'v", "(a'a) s v'v"],
)
def test_nonnegative_accepts_a_sum_of_squares(square):
    assert SIGN_MODEL.nonnegative(square).assumptions == ("Q positive definite",) * ("Q" in square)


@pytest.mark.parametrize(
    "other",
    ["c", "c^3", "-a'a", "c a'a", "a'v", "a'P a", "a'P P a", "P^2", "a'a - v'v", "a'a + c", "Q P"],
)
def test_nonnegative_rejects_other_forms(other):
    with pytest.raises(ProofFailed, match="is not written as a sum of squares"):
        SIGN_MODEL.nonnegative(other)


@pytest.mark.parametrize("divisor", ["(u'u)(v'v)", "u'u + v'v", "(u'u)/a", "a u'u"])
def test_nonnegative_divisor_is_not_assumed_nonzero(divisor):
    model = Model().given("u: n x 1", "v: n x 1", "a: positive")
    assert model.check(f"({divisor})/({divisor}) = 1").verdict != "proved"
    assert model.check(f"({divisor} + a)/({divisor} + a) = 1").verdict == "proved"


KINK_MODEL = Model("c, d: scalar", "x, z: n x 1", "d >= 0", "f := abs(c - 7)")


@pytest.mark.parametrize(
    "statement",
    [
        "diff(sqrt(d), d)^2 >= 0",
        "diff(f, c)^2 + 1 > 0",
        "diff(norm(x - 7 z), x)'diff(norm(x - 7 z), x) >= 0",
    ],
)
def test_derivative_at_a_possible_kink_is_undecided(statement):
    result = KINK_MODEL.check(statement)
    assert result.verdict == "undecided"
    assert "may have no derivative" in result.text


def test_derivative_of_an_unexpanded_definition_must_exist():
    assert KINK_MODEL.judge("0 diff(f, c) = 0")[0].status == "undecided"


@pytest.mark.parametrize(
    "statement",
    [
        "diff(norm(x)^2, x) = 2 x",
        "diff(c sqrt(d), c) = sqrt(d)",
        "diff(sqrt(d + 1), d)^2 >= 0",
    ],
)
def test_derivative_without_a_kink_is_proved(statement):
    assert KINK_MODEL.check(statement).verdict == "proved"


@pytest.mark.parametrize("given", ["W := [x, y]", "W := [X, x]", "[X, x] = A [X, y]"])
def test_check_terminates_on_a_block_of_a_matrix_with_unknown_rank(given):
    model = Model("x, y: n x 1", "X: n x k", "A: n x n", "A invertible", given)
    assert model.check("x'x/(x'x) = 1").verdict == "undecided"
