"""Noun phrases that follow "the" and determine a quantity: "the hat matrix"."""

import re

from hatmatrix.proof.syntax.parsing.tokens import WORD

OLS = r"(?:OLS|(?:ordinary )?least[- ]squares)"
GROUP = r"(?:(?:[Gg]roup|[Tt]reatment) i|[Tt]he i-?th (?:group|treatment)|[Ee]ach group)"
_ORDINAL = r"\(?([ij])\)?(?:-?th|\^\{th\})?"
_OPERAND = rf"({WORD}|\([^()]+\)|\[[^\[\]]+\])"
# A regression on a column, such as x, may or may not have an intercept, so it is not a phrase.
_REGRESSION = (
    rf"(?:from|in|of) (?:the )?(?:OLS )?regress(?:ing|ion of) {_OPERAND} on (?![a-z]){_OPERAND}"
    r"(?: alone| only)?"
)
_DEFINITIONS = {
    r"\(?i, ?j\)?(?:-?th|\^\{th\})? (?:entry|element) of (.+)": r"[\1]_{ij}",
    r"(?:entries|elements) of (.+)": r"[\1]_{ij}",
    rf"{_ORDINAL} diagonal (?:entry|element) of (.+)": r"[\2]_{\1\1}",
    r"diagonal (?:entry|entries|elements?) of (.+)": r"[\1]_{ii}",
    rf"{_ORDINAL} (?:entry|element|component|row) of (.+)": r"[\2]_\1",
    r"row ([ij]) of (.+)": r"[\2]_\1",
    rf"{_ORDINAL} (?:{OLS} )?residual": r"[e]_\1",
    rf"{_ORDINAL} fitted value": r"[y_hat]_\1",
    r"rows of (.+)": r"[\1]_i",
    rf"{_ORDINAL} column of (.+)": r"[(\2)']_\1",
    rf"{_ORDINAL} (?:unit|standard basis) vector": r"[I_n]_\1",
    rf"{_ORDINAL} leverage": r"[H]_{\1\1}",
    r"leverages?(?: of (?:observation|point|case) i)?": "[H]_{ii}",
    r"(?:residual|error) sum of squares|sum of squared residuals": "sum_i (y_i - y_hat_i)^2",
    r"(?:regression|explained) sum of squares": "sum_i (y_hat_i - y_bar)^2",
    r"total sum of squares": "sum_i (y_i - y_bar)^2",
    r"hat matrix": "X (X'X)^-1 X'",
    r"(?:residual[- ]maker|annihilator)(?: matrix)?": "I - X (X'X)^-1 X'",
    r"cent(?:e?ring) matrix": "I - 1_n 1_n'/n",
    r"(?:orthogonal )?project(?:ion|or)s?(?: matrix| matrices)? onto "
    rf"(?:the column space of |(?:col|C)(?=\())?{_OPERAND}": r"\1 (\1'\1)^-1 \1'",
    rf"(?:{OLS} )?(?:estimator|coefficients?(?: vector)?) {_REGRESSION}": r"(\2'\2)^-1 \2'\1",
    rf"(?:{OLS} )?(?:residuals?(?: vector)?|vector of residuals) {_REGRESSION}": (
        r"\1 - \2 (\2'\2)^-1 \2'\1"
    ),
    rf"{OLS} (?:estimator|estimate)(?: of (?:β|beta))?": "(X'X)^-1 X'y",
    rf"(?:{OLS} )?(?:residuals?(?: vector)?|vector of (?:{OLS} )?residuals)": (
        "y - X (X'X)^-1 X'y"
    ),
    rf"(?:vector of )?(?:{OLS} )?fitted values": "X (X'X)^-1 X'y",
    r"(?:sample mean|(?:sample )?average) of (?:the )?([^\W_]+)(?:_\{?i\}?)?": r"mean(\1)",
    r"(?:symmetric |positive definite )*square root of (\S+)": r"sqrt(\1)",
    r"inverse of (\S+)": r"(\1)^-1",
    r"transpose of (\S+)": r"(\1)'",
    rf"{OLS} (?:estimator|estimate) (?:without|omitting|after deleting|leaving out"
    r"|with(?=.*(?:deleted|removed|left out)$)) "
    r"(?:observation i|the i-?th observation)(?: deleted| removed| left out)?": (
        "(X'X - [X]_i [X]_i')^-1 (X'y - [X]_i [y]_i)"
    ),
}
_COEFFICIENTS = re.compile(
    rf"(?:{OLS} |estimated )?(?:coefficients?(?: vectors?)?|estimators?|estimates?) (?:on|of|for) "
    rf"{_OPERAND} {_REGRESSION}"
)
_TWO_STAGE = "(X'{0} ({0}'{0})^-1 {0}'X)^-1 X'{0} ({0}'{0})^-1 {0}'y"
_ESTIMATOR = r"(?: estimator| estimate)(?: of (?:β|beta))?"
# Phrases that determine a formula only up to the symbols {0} and {1}.
_FORMULA_FAMILIES = {
    rf"(?:[GW]LS|(?:generali[sz]ed|weighted) least[- ]squares|Aitken){_ESTIMATOR}": (
        "(X'{0}^-1 X)^-1 X'{0}^-1 y",
        "(X'{0} X)^-1 X'{0} y",
    ),
    rf"ridge(?: regression)?{_ESTIMATOR}": ("(X'X + {0} I)^-1 X'y",),
    rf"(?:IV|instrumental[- ]variables?){_ESTIMATOR}": ("({0}'X)^-1 {0}'y", _TWO_STAGE),
    rf"(?:2SLS|two[- ]stage least[- ]squares){_ESTIMATOR}": (_TWO_STAGE,),
    rf"(?:restricted|constrained)(?: {OLS})?{_ESTIMATOR}": (
        "(X'X)^-1 X'y - (X'X)^-1 {0}'({0} (X'X)^-1 {0}')^-1 ({0} (X'X)^-1 X'y - {1})",
    ),
}


def find_definition(phrase: str) -> tuple[str, tuple[str, ...]] | None:
    """Return the formula of `phrase`. For a block of it, also its regressors and all of them."""
    for pattern, template in _DEFINITIONS.items():
        if match := re.fullmatch(pattern, phrase):
            return match.expand(template), ()
    if match := _COEFFICIENTS.fullmatch(phrase):
        return match.expand(r"(\3'\3)^-1 \3'\2"), (match[1], match[3])
    return None


def find_formula_templates(phrase: str) -> tuple[str, ...]:
    families = _FORMULA_FAMILIES.items()
    return next((forms for pattern, forms in families if re.fullmatch(pattern, phrase)), ())
