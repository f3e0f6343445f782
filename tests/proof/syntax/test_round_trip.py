"""Seeded property tests: the parser reads what the printer prints, and rejects noise cleanly."""

import random
import re
from contextlib import suppress

import pytest

from hatmatrix.proof import Model, NotationError, tex, text
from hatmatrix.proof.syntax import declarations
from tests.proof.syntax.helpers import (
    ANOVA_MODEL,
    BLOCK_MODEL,
    MATRIX_MODEL,
    RANDOM_MODEL,
    SIMPLE_MODEL,
)

# The forms of each shape. <11>, <n1> and <nn> are operands.
FORMS = {
    "11": """n | 2 | 0.5 | c | s2 | s | RSS | R^2 | y_i | h_ij | y_2 | y_bar | y_hat_j
        | d_i | x_i'b_(i) | y'1 | s^4
        | (<11> + <11>) | (-<11>) | (<11>)/(<11>) | <11> * <11> | (<11>)^2 | (<11>)^n | sqrt(<11>)
        | (<11>)^(-3/2) | abs(<11>) | norm(<n1>) | det(<nn>) | rank(<nn>) | tr(<nn>) | mean(<n1>)
        | (sum_{i=1}^n <11>) | (<11> * sum_{j!=i}^n <11>) | [<n1>]_i | [<nn>]_{jj} | E[<11>]
        | Corr(<11>, <11>) | plim(<11>) | (<n1>)'(<n1>) | log(<11>) | diff(<11>, c) | S(b)""",
    "n1": """y | e | w | 1_n | y_hat | d | (<n1> - <n1>) | (<nn>) (<n1>) | (<11>) * (<n1>)
        | [X1 X2] [b_1; b_2] | block(X, :, 2) b_2 | (sum_{j=1}^n y_j (<n1>)) | E[<n1> | X]""",
    "nn": """H | W | I_n | J | M_1 | (<nn>)' | inv(<nn>) | sqrt(<nn>) | diag(<n1>) | V[<n1>]
        | (<n1>) (<n1>)' | (<nn> + <nn>) | (<nn>)^(-1/2) | X [X1'X1, 0; 0, I] X'""",
}
MODEL = MATRIX_MODEL.given("X = [X1 X2]", "d_i := e_i/c")
FRAGMENTS = re.split(
    r"\s+",
    r"""X y b H e n k i j x_i h_ij y_ij b_(i) _i _{ij} _1 _ ^ ^2 ^-1 ^{1/2} ' ( ) [ ] { } ,
    ; : := = <= ≠ | ‖ + - / * 0 1 0.5 1_n I_n I E V Cov tr det diag sum Σ \sum_{i=1}^n
    \frac \hat \bar \beta \sqrt
    \left \begin{pmatrix} \end{pmatrix} & \\ $ ∂ → ~ N( plim is are and with where let a matrix
    symmetric rank mean variance iid n×k 1..n … for all W Z X1 u block( s^2 fixed random of""",
)


def generate_source(rng, shape, depth):
    forms = [form.strip() for form in re.split(r"\s\| (?!X\])", FORMS[shape])]
    form = rng.choice([form for form in forms if ("<" in form) == (depth > 0)])
    return re.sub(r"<(..)>", lambda m: generate_source(rng, m[1], rng.randrange(depth)), form)


@pytest.mark.parametrize("printer", [text, tex])
def test_parser_reads_back_what_the_printer_prints(printer):
    rng = random.Random(0)
    for _ in range(300):
        term = MODEL.parse(generate_source(rng, rng.choice(list(FORMS)), 3))
        assert MODEL.parse(printer(term)) == term, printer(term)


def generate_noise(rng):
    count = rng.randint(1, 9)
    return "".join(rng.choice(FRAGMENTS) + rng.choice(["", " ", " "]) for _ in range(count))


def test_parser_returns_or_raises_notation_error():
    rng, parsed_count = random.Random(0), 0
    models = [MODEL, BLOCK_MODEL, SIMPLE_MODEL, ANOVA_MODEL, RANDOM_MODEL, Model()]
    for _ in range(1000):
        model, source = rng.choice(models), generate_noise(rng)
        with suppress(NotationError):
            text(model.parse(source))
            parsed_count += 1
        for parse in (declarations.parse_statement, declarations.parse_distribution):
            with suppress(NotationError):
                parse(model.scope, source)
        with suppress(NotationError):
            declarations.add_declaration(model.scope, source.replace("|", "‖"))
    assert parsed_count > 20


@pytest.mark.parametrize(
    "unit",
    ["(", "{", "[H ", "-", "|", "Σ", "√", "tr ", r"\hat", r"\frac{", "H ", "x_i", "n+", "^n"],
)
def test_parser_refuses_deep_nesting_within_the_length_limit(unit):
    with pytest.raises(NotationError):
        MODEL.parse(unit * (1990 // len(unit)) + "n")


@pytest.mark.parametrize("printer", [text, tex])
@pytest.mark.parametrize(
    "source", ["(0 * H) y", "H (0 * c)", "1 * y'", "inv(tr(H))", "inv(rank(H))", "inv(log(2 c))"]
)
def test_printer_avoids_ambiguous_forms(printer, source):
    term = MODEL.parse(source)
    assert MODEL.parse(printer(term)) == term


@pytest.mark.parametrize("printer", [text, tex])
@pytest.mark.parametrize("source", ["1_{T}", "(c^2)^⊤", "(V[u - c])^2", "(mean(u x))^2"])
def test_parser_reads_back_a_term_near_an_ambiguity(printer, source):
    model = Model("x: T x 1", "c: scalar", "u: random")
    term = model.parse(source)
    assert model.parse(printer(term)) == term
