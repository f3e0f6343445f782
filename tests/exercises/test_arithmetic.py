import math

import pytest

from hatmatrix.exercises.arithmetic import evaluate_arithmetic


@pytest.mark.parametrize(
    ("source_text", "value"),
    [
        (" 0.75\n", 0.75),
        ("+.5e1", 5),
        ("007 + 100.05 + 0", 107.05),
        ("(0.25 − 0.5)/0.125", -2),
        ("2 × 3^2 / 100", 0.18),
        ("2**-1", 0.5),
        ("sqrt(28/112)", 0.5),
        ("exp(1) * log(2) + ln(3)", math.e * math.log(2) + math.log(3)),
        ("0." + "1" * 198, 1 / 9),
    ],
)
def test_evaluate_arithmetic_follows_standard_precedence(source_text, value):
    assert evaluate_arithmetic(source_text) == pytest.approx(value)


@pytest.mark.parametrize(
    ("source_text", "value"),
    [
        *[("3²", 9), ("10⁻³", 0.001), ("2¹⁰", 1024), ("10⁺²", 100), ("5⁰", 1), ("2⁰⁵", 32)],
        *[("−3²", -9), ("(−3)²", 9), ("1/2²", 0.25), ("3² + 4²", 25), ("sqrt(3²+4²)", 5)],
        *[("2.5 × 10⁻³", 0.0025), ("2.5·10⁻³", 0.0025), ("10¯³", 0.001), ("10^⁻³", 0.001)],
        *[("3 ²", 9), ("2⁽⁻¹⁾", 0.5), ("sqrt(2)²", 2)],
    ],
)
def test_superscripts_are_exponents(source_text, value):
    assert evaluate_arithmetic(source_text) == pytest.approx(value)


@pytest.mark.parametrize(
    "source_text", ["1/0", "sqrt(-1)", "log(0)", "9^9^9", "9⁹⁹⁹⁹", "0⁻¹", "(-8)^0.5"]
)
def test_undefined_arithmetic_is_nan(source_text):
    assert math.isnan(evaluate_arithmetic(source_text))


@pytest.mark.parametrize(
    "source_text",
    [
        *["", "three", "True", "1 000", "1j", "'1'", "~1", "7 // 2", "abs(1)", "sqrt()", "1 if 1"],
        *["sqrt(4).real", "sqrt(x=4)", "__import__('os')", "0." + "1" * 199],
        *["²", "²3", "3²2", "2³ ²", "10⁻", "2².5", "10-³", "2⁽³", "2¹½"],
    ],
)
def test_other_syntax_is_rejected(source_text):
    with pytest.raises(ValueError, match=r"^Give a number, or arithmetic such as 3/4"):
        evaluate_arithmetic(source_text)
