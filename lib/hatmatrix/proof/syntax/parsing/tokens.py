"""Tokens, their limits, and the patterns that several readers share."""

import unicodedata
from dataclasses import dataclass
from typing import Any

from hatmatrix.proof.syntax.names import LETTER, SUBSCRIPT_CHARACTERS

RESERVED = ("tr", "E", "log", "diff", "Cov", "I")
FUNCTIONS = {
    **{name: name for name in ("tr", "E", "V", "log", "diff", "Cov", "Corr", "rank", "det")},
    **{name: name for name in ("sqrt", "norm", "abs", "mean", "diag", "plim", "inv", "block")},
    "Var": "V",
    "var": "V",
    "VAR": "V",
    "cov": "Cov",
    "COV": "Cov",
    "ln": "log",
    "trace": "tr",
    "Tr": "tr",
    "Trace": "tr",
    "corr": "Corr",
    "Cor": "Corr",
    "cor": "Corr",
    "Rank": "rank",
    "rk": "rank",
    "Det": "det",
    "Diag": "diag",
    "lim": "plim",
    "Plim": "plim",
    "solve": "inv",
    "inverse": "inv",
    "transpose": "transpose",
    "lvert": "bars",  # the translation of \lvert
}
MAX_LENGTH = 2000
MAX_DIGITS = 30
MAX_EXPONENT = 100
MAX_NAME_LENGTH = 70
BRACES = r"\{(?:[^{}]|\{[^{}]*\})*\}"
# A superscript that is a label, as in b^{GLS}, is part of the name.
WORD = (
    rf"[{LETTER}](?:_{BRACES}|_\([^()]*\)|_[a-z]?[.·]{{1,2}}(?![\w(])"
    r"|\^\*|\^\{\*\}|\^\{(?:[A-Z]{2,}|[A-Za-z]{3,})\}|[-^](?:hat|bar|tilde)(?![a-z(])"
    rf"|[{LETTER}0-9_{SUBSCRIPT_CHARACTERS}\u0300-\u036f])*"
)
_EXPONENT = r"[-−–]?\s*[0-9]+"
PRIME = r"['’‘′ʹ´`ᵀ⊤]|\^\s*(?:[T⊤'′]|\{[T⊤'′]\}|\(T\))"
POWER = (
    rf"(?:\^|\*\*)\s*(?:{_EXPONENT}(?![0-9]*\.[0-9])|\({_EXPONENT}\)|\{{{_EXPONENT}\}})"
    r"|⁻?[⁰¹²³⁴-⁹]+(?![/ᐟ]²)"
)
SUBSCRIPT = rf"_(?:{BRACES}|\([^()]*\)|[0-9]+|[h-t]{{2}}|[a-zN][0-9]?)|[{SUBSCRIPT_CHARACTERS}]+"


@dataclass(frozen=True, slots=True)
class Token:
    kind: str
    text: str
    position: int
    value: Any = None
    spaced: bool = False  # whether white space precedes it


def read_script(script: str | None) -> str:
    """Return the content of a subscript or superscript, in ASCII and without its brackets."""
    script = unicodedata.normalize("NFKC", script or "").lstrip("_^").replace("−", "-")
    return (script[1:-1] if script[:1] in ("{", "(") else script).replace(" ", "")
