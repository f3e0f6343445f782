"""The grammar, its limits, and the positions of errors."""

import pytest

from hatmatrix.proof import Model, NotationError, linear_model
from tests.proof.helpers import EXTENDED_MODEL, get_notation_error


@pytest.mark.parametrize(
    ("source_text", "expected_source"),
    [
        ("X'Xb_r", "X'X b_r"),
        ("X’X·b − X′y", "X'X b - X'y"),
        ("(XᵀX)⁻¹", "(X'X)^-1"),
        ("(X^T*X)^(-1) + (X^{T}X)^{-1} + (X'X)**-1", "(X'X)^-1 + (X'X)^-1 + (X'X)^-1"),
        ("Xβ+ε", "X beta + eps"),
        ("X beta + epsilon", "X beta + eps"),
        ("σ²λ + lambda", "sigma^2 lam + lam"),
        ("ŷ'ŷ", "y_hat'y_hat"),
        ("x₀ + x_0", "x0 + x0"),
        ("s² + s^2", "s2 + s2"),
        ("Var(b) + V[b]", "V[b] + V[b]"),
        ("2Xb", "2 * Xb"),
        ("X (b)", "X b"),
        ("X[b]", "X b"),
        ("trace(H) + ln(n)", "tr(H) + log(n)"),
        ("varepsilon + ϵ", "eps + eps"),
        ("X×b + X@b + X⋅b", "X b + X b + X b"),
        ("C^{-1} + C^ −1 + C**(2) + C²", "C^-1 + C^-1 + C^2 + C^2"),
        ("s^2 n + s²n", "s2 n + s2 n"),
        ("b_1 + b₁ + b1", "b_1 + b_1 + b_1"),
        ("β̂₁ + beta_hat_1", "beta_hat_1 + beta_hat_1"),
        ("ℓ + ell", "ell + ell"),
        ("(2) 3 + 2 (3)", "2 * 3 + 2 * 3"),
    ],
)
def test_parse_accepts_alternative_spellings(source_text, expected_source):
    assert EXTENDED_MODEL.parse(source_text) == EXTENDED_MODEL.parse(expected_source)


EXPECTED_OPERAND = "Expected a name, a number or an opening bracket here."
INVALID_DIFF_VARIABLE = "Differentiate by a fixed symbol, or by the square of a positive one."
AMBIGUOUS_DIVISION = "a/b c is ambiguous: write (a/b) c or a/(b c)."
UNSIZED_IDENTITY = "Nothing here gives I a size: write I_n or I_k."


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("X ‸X", "X is n×k, so X X has no meaning: did you mean X'X?"),
        ("X' ‸b", "X' is k×n and b is k×1, so X'b has no meaning: did you mean X b?"),
        ("b' ‸X", "b' is 1×k and X is n×k, so b'X has no meaning: did you mean b'X'?"),
        ("Z ‸b", "Z is n×(k-1) and b is k×1, so Z b has no meaning."),
        ("Z ‸* C", "Z is n×(k-1) and C is k×k, so Z C has no meaning."),
        ("H ‸+ C", "H is n×n and C is k×k, so they cannot be added."),
        ("y ‸- 1", "y is n×1 and 1 is 1×1, so one cannot be subtracted from the other."),
        ("n ‸+ H", "n is 1×1 and H is n×n, so they cannot be added: multiply n by I."),
        (
            "H ‸- 2",
            "H is n×n and 2 is 1×1, so one cannot be subtracted from the other: multiply 2 by I.",
        ),
        ("I ‸+ X", "I is n×n and X is n×k, so they cannot be added."),
        ("X‸^-1", "X is n×k, but only a square matrix has powers or an inverse."),
        (
            "y‸/H",
            "y is n×1 and H is n×n, but only a scalar can divide: "
            "put the whole divisor in brackets, or write ^-1.",
        ),
        ("‸log(y)", "y is n×1, but log takes a scalar."),
        ("‸tr(X)", "X is n×k, but only a square matrix has a trace."),
        ("‸V[X]", "X is n×k, but V takes scalars and columns."),
        ("‸Cov[y, X]", "y is n×1 and X is n×k, but Cov takes scalars and columns."),
        ("‸diff(H, lam)", "H is n×n and lam is 1×1, but diff takes scalars and columns."),
        ("‸diff(lam, Z)", "lam is 1×1 and Z is n×(k-1), but diff takes scalars and columns."),
        ("‸S(y)", "t is k×1 and y is n×1, so one cannot stand for the other."),
        ("‸Cov[b, b, b]", "Cov takes 2 arguments."),
        ("‸tr(H, M)", "tr takes 1 argument."),
        ("‸S(b, b)", "S takes 1 argument."),
        ("1/n ‸y'y", AMBIGUOUS_DIVISION),
        ("1/n‸k", AMBIGUOUS_DIVISION),
        ("n^2‸^3", "a^b^c is ambiguous: write (a^b)^c."),
        ("2 ‸3", "Expected an operator between two numbers."),
        ("n‸^+", "Expected a number, a size or T after ^."),
        ("n + ‸" + "9" * 31, "A number may have at most 30 digits."),
        ("H‸^101", "An exponent may be at most 100."),
        ("H‸^-101", "An exponent may be at most 100."),
        ("‸__import__('os')", "'_' is not part of the notation."),
        ("H ‸= H = H", "Expected an expression, not an equation."),
        ("(H + M‸", "Expected a closing ) here."),
        ("(H + M'‸  ", "Expected a closing ) here."),
        ("(E[b] + (b)‸", "Expected a closing ) here."),
        ("(n + 2‸]", "Expected a closing ) here."),
        ("(E[b]‸", "Expected a closing ) here."),
        ("E[b‸)", "Expected a closing ] here."),
        ("(tr[H^2‸)", "Expected a closing ] here."),
        ("(H)‸)", "Expected an operator or the end here."),
        ("H‸, M", "Expected an operator or the end here."),
        ("H +‸", EXPECTED_OPERAND),
        ("H + ‸'", EXPECTED_OPERAND),
        ("‸+ H", EXPECTED_OPERAND),
        ("", EXPECTED_OPERAND),
        ("‸V b", "V is not declared. For a variance, write V[…]."),
        ("n + 2 S‸", "Expected an opening bracket after S here."),
        ("‸tr(I)", UNSIZED_IDENTITY),
        ("n‸/I", UNSIZED_IDENTITY),
        ("‸2 I", UNSIZED_IDENTITY),
        *[
            (f"‸diff(b_r'b_r, {by})", INVALID_DIFF_VARIABLE)
            for by in ("n", "pi", "2", "X b_r", "b_r'")
        ],
        *[
            (f"‸diff(lam, {by})", INVALID_DIFF_VARIABLE)
            for by in ("sigma^3", "Xb^2", "pi^2", "eps", "b")
        ],
        (
            "‸diff(g'g, beta)",
            "g is defined by way of beta, so it is unclear what is held fixed. To hold y "
            "fixed, use data_model() or likelihood_model().",
        ),
    ],
)
def test_parse_error_reports_the_position(marked, message):
    assert get_notation_error(EXTENDED_MODEL.parse, marked) == message


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("P + ‸W = P", "W is not declared. Declared: n P"),
        ("‸P2 = P", "P2 is not declared. Declared: n P"),
        ("‸Q^2 = P", "Q is not declared. Declared: n P"),
        ("P P‸", "Expected = and a right-hand side."),
        ("P ‸= n = P", "P is n×n and n is 1×1, so they cannot be equal."),
        ("I ‸= I", UNSIZED_IDENTITY),
    ],
)
def test_parse_equation_error_reports_the_position(marked, message):
    assert get_notation_error(Model("P: n x n").check, marked) == message


@pytest.mark.parametrize(
    ("at_limit", "over_limit", "message"),
    [
        ("H".ljust(2000), "H".ljust(2001), "A statement may have at most 2000 characters."),
        (
            "(" * 100 + "H" + ")" * 100,
            "(" * 101 + "‸H" + ")" * 101,
            "At most 100 operations may be nested.",
        ),
        ("H^100 + 1" + "0" * 29 + " H", "H‸^101", "An exponent may be at most 100."),
        (
            "S(b " * 5 + "n" + ")" * 5,
            "S(b " * 24 + "n" + ")" * 24,
            "With its definitions written out, this is too large or too deep.",
        ),
        (
            "y_hat" + "'" * 90,
            "y_hat" + "'" * 99,
            "With its definitions written out, this is too large or too deep.",
        ),
    ],
    ids=["length", "nesting", "digits", "size", "depth"],
)
def test_parse_accepts_input_at_each_limit_and_rejects_larger(at_limit, over_limit, message):
    EXTENDED_MODEL.parse(at_limit)
    assert get_notation_error(EXTENDED_MODEL.parse, over_limit) == message


def test_diff_through_a_random_definition_is_rejected(m):
    with pytest.raises(NotationError, match="y is defined by way of beta"):
        m.check("diff((y - X beta)'(y - X beta), beta) = 0")


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("sum_i e_i^2 = SSE for i = 1, ..., n - 1", "i runs to n here"),
        ("sum e_i^2 = SSE (i = 1..2)", "i runs to n here"),
        ("sum_j h_ij^2 = h_ii for j = 1, ..., k", "j runs to n here"),
        ("h_ii = 1 for i = 1, ..., m", "m is not a declared size"),
        ("e_i ~ N(0, 1) for i = 1, ..., m", "m is not a declared size"),
        ("tr(diag(h_1, ..., h_m)) = k", "m is not a declared size"),
        ("rank(diag(x_1, ..., x_n)) <= k", "a list of scalars"),
        ("tr(diag(e_1, ..., e_n, sigma)) = e_i + sigma", "not part of the notation"),
        ("tr(diag(e_1, ..., e_n/2)) = 0", "not part of the notation"),
        ("(b - sigma 1)'(b - sigma 1) = b'b - 2 sigma b'1 + sigma^2 1'1", "The ones here"),
        ("I - J/k is idempotent", "The ones here"),
        ("1'1 = k", "The ones here"),
    ],
)
def test_check_refuses_a_range_or_a_size_that_may_differ_from_n(statement, message):
    with pytest.raises(NotationError, match=message):
        linear_model().check(statement)


@pytest.mark.parametrize(
    "statement",
    [
        "sum_i e_i^2 = SSE for i = 1, ..., n",
        "h_tt >= 0 for t = 1, ..., T",
        "b_j^2 >= 0 for j = 1, ..., K",
        "1'1 - k = n - k",
    ],
)
def test_prove_accepts_a_range_or_a_size_that_is_whole(statement):
    linear_model().prove(statement)


def test_check_refuses_a_product_of_zeros_whose_inner_size_stays_open():
    with pytest.raises(NotationError, match="leave that product out"):
        Model("a: n x 1").check("(a' * 0) (0 * a) = 0")


@pytest.mark.parametrize(
    "statement", ["1 > 0.999...", "1/3 = 0.333... and n = n", "n = n . . .", "1 is less than 2.."]
)
def test_check_refuses_a_trailing_ellipsis(statement):
    with pytest.raises(NotationError, match="An ellipsis omits"):
        linear_model().check(statement)
