"""Helpers for lessons: numeric comparisons with the library, and figures in one style."""

from hatmatrix.teaching.agreement import agree, differ, on_data
from hatmatrix.teaching.figures import (
    BLUE,
    GOLD,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    SKY,
    show,
    slider,
    use_style,
)

__all__ = [
    "BLUE",
    "GOLD",
    "GREEN",
    "GREY",
    "ORANGE",
    "PINK",
    "SKY",
    "agree",
    "differ",
    "on_data",
    "show",
    "slider",
    "use_style",
]
