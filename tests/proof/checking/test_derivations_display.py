"""Formatting of derivations as aligned display math."""

import re

import pytest

from hatmatrix.proof import (
    Judgement,
    aligned,
    tex,
)
from hatmatrix.records import RECORD_MIME


def test_derivation_is_aligned_with_its_reasons(m):
    result = m.derive("e'e = (M y)'(M y) | residual-maker \n = y'M y | M symmetric, M M = M")
    assert result.markdown.splitlines() == [
        "$$",
        r"\begin{aligned}",
        r"e' e &= (M y)' (M y) && \quad e = M y \\",
        r"&= y' M y && \quad M\text{ symmetric; }M M = M",
        r"\end{aligned}",
        "$$",
        "",
        "✓ Proved for all $n$ and $k$, using A3.",
    ]
    assert (result.statement, result.text) == ("e'e = y'M y", "e'e = y'M y: derived, using A3.")
    record = result.to_mime_bundle()[RECORD_MIME]
    assert (record["kind"], record["statement"], record["outcome"]) == (
        "proof",
        "$e' e = y' M y$",
        "proved",
    )


def format_rows(m, source, judged=True):
    derivation = m.parse_derivation(source)
    tex_source = aligned(derivation, m.judge(derivation)) if judged else aligned(derivation)
    return tex_source.splitlines()[2:-2]


def test_aligned_reasons_are_optional_and_names_are_text(m):
    m = m.given("n > 2 | my_name")
    assert format_rows(m, "M = I - H | M\n= M | M", judged=False) == [r"M &= I - H \\", "&= M"]
    assert format_rows(m, "H = H\n= H | my_name, M, H") == [
        r"H &= H \\",
        r"&= H && \quad \text{definitions of }M\text{ and }H\text{; my name}",
    ]


@pytest.mark.parametrize(
    ("left", "right", "reasons", "layout"),
    [
        (12, 70, "", ["L &= R"]),
        (13, 61, "", ["L &= R"]),
        (13, 62, "", [r"&L \\", "&= R"]),
        (13, 59, "A2", [r"L &= R && \quad \text{A2}"]),
        (13, 60, "A2", [r"&L \\", r"&= R && \quad \text{A2}"]),
        (1, 72, "A2", [r"L &= R && \quad \text{A2}"]),
        (1, 73, "A2", [r"L &= R \\", r"&\qquad \text{A2}"]),
    ],
)
def test_aligned_wraps_lines_over_74_symbols(m, left, right, reasons, layout):
    """A Greek letter counts as one symbol, and a prime as none."""
    m = m.given("c: scalar")
    sides = [f"{'c ' * (width - 1)}sigma'" for width in (left, right)]
    derivation = m.parse_derivation(" = ".join(sides))
    judgement = Judgement(derivation.steps[0], "ok", tuple(m.facts.only(reasons.split())))
    lines = aligned(derivation, [judgement]).splitlines()[2:-2]
    side_tex = {"L": tex(derivation.first), "R": tex(derivation.last)}
    assert lines == [re.sub("[LR]", lambda match: side_tex[match[0]], line) for line in layout]
