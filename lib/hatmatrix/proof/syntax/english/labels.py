"""Sentences that only say what a symbol already is: "SSE is the residual sum of squares"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import permutations

from hatmatrix.proof.syntax import parser
from hatmatrix.proof.syntax.english.descriptions import Description
from hatmatrix.proof.syntax.english.phrases import GROUP, OLS, find_formula_templates
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.givens.fingerprints import are_identical
from hatmatrix.proof.syntax.names import resolve_name
from hatmatrix.proof.syntax.scope import Scope
from hatmatrix.proof.syntax.spellings import get_original_name

_ALL = r"all (?:of )?(?:the )?(?:[nN] )?(?:observations|data|values|\w+_\{?ij?\}?)"
_MEAN = r"(?:sample )?(?:mean|average)s?"
_MEANS = {
    "mean": rf"(?:(?:grand|overall) )?{_MEAN}(?: (?:of|over) {_ALL})?",
    "group mean": rf"(?:i-?th )?(?:(?:sample|group|treatment) )*{_MEAN}"
    rf"(?: (?:of|in|for|within) (?:the observations (?:of|in) )?{GROUP})?",
    "group size": rf"(?:group |sample )?sizes?(?: of {GROUP})?"
    rf"|number of (?:observations|members) in {GROUP}",
}
_SQUARES = "sums? of squares"
# Each phrase, and the conventional names that it describes.
_LABELS = {
    r"(?:total )?(?:number of observations|sample size)": "n N",
    r"number of (?:groups|treatments)": "g",
    r"number of (?:columns(?: (?:of|in) X)?|regressors)": "k",
    r"number of (?:regression )?(?:parameters|coefficients)": "k",
    r"(?:response|outcome|dependent)(?: variable| vector)?": "y y_i",
    r"(?:design|model|regressor|data) matrix|matrix of (?:regressors|explanatory variables)": "X",
    r"(?:true |population )?(?:(?:parameter|coefficient) vector"
    r"|(?:vector of )?(?:regression )?(?:parameters|coefficients))": "beta",
    r"(?:true |population )?slope": "beta_1",
    r"(?:true |population )?intercept": "beta_0",
    rf"(?:true |population )?means? (?:of|in) {GROUP}": "mu_i",
    r"(?:error|disturbance) variance|variance of the (?:errors?|disturbances?)": "sigma^2",
    rf"{OLS} (?:estimators?|estimates?|coefficients?)": "b b_0 b_1 b_2",
    rf"(?:(?:{OLS}|estimated|fitted) )slope(?: estimator| estimate)?"
    rf"|{OLS} (?:estimator|estimate)s? of (?:the slope|(?:β|beta)_?\{{?1\}}?)": "b_1",
    rf"(?:(?:{OLS}|estimated|fitted) )intercept(?: estimator| estimate)?"
    rf"|{OLS} (?:estimator|estimate)s? of (?:the intercept|(?:β|beta)_?\{{?0\}}?)": "b_0",
    rf"(?:vector of |i-?th )?(?:{OLS} )?residuals?(?: vector)?": "e e_i",
    rf"(?:vector of |i-?th )?(?:{OLS} )?(?:fitted|predicted) values?": "y_hat y_hat_i",
    rf"(?:residual|error) {_SQUARES}|sum of squared (?:residuals|errors)": "SSE",
    rf"(?:regression|explained|model) {_SQUARES}": "SSR",
    rf"total {_SQUARES}": "SST",
    rf"(?:between(?:[- ]groups?)?|treatment) {_SQUARES}": "SSB",
    rf"within(?:[- ]groups?)? {_SQUARES}": "SSW",
    r"(?:usual |unbiased )+estimator of (?:the error variance|(?:σ|sigma)(?:\^2|²|\^\{2\}))"
    r"|residual mean square|mean squared? error": "s2",
    r"(?:error|disturbance)(?:s| terms?| vector)?|vector of (?:errors|disturbances)": "eps eps_i",
    r"(?:orthogonal )?projection matrix": "H",
    r"coefficient of determination": "R2",
}
_MAX_CANDIDATES = 8
_SLOPE_NAMES = ("b_0", "b_1", "beta_0", "beta_1")


def _denotes(subject: str, formula: str, scope: Scope) -> bool:
    with suppress(NotationError):
        return are_identical(scope, *parser.parse_equation(f"{subject} = {formula}", scope))
    return False


def validate_definition(scope: Scope, description: Description) -> None:
    """Raise if the formula of `description` needs X, H, e or y_hat, and `scope` lacks it."""
    for name in re.findall(r"^\[([He])\]|\b(y_hat)", description.definition)[:1]:
        name = "".join(name)
        symbol, is_named = scope.symbols.get(name), re.search(rf"\b{name}\b", description.phrase)
        if symbol and not symbol.body and not is_named:
            raise NotationError(f'"The {description.phrase}" needs a definition of {name}.')
    if "X'X" in description.definition and "X" not in scope.symbols and resolve_name("X", scope):
        raise NotationError(
            f'The model has no matrix X: write "{description.phrase}" as a formula.'
        )


def _iter_formulas(scope: Scope, subject: str, description: Description) -> Iterator[str]:
    """Yield each formula that the phrase of `description` can denote."""
    for pattern, names in _LABELS.items():
        for name in names.split() if re.fullmatch(pattern, description.phrase) else ():
            # Which entry of a column is the slope or the intercept is not known.
            if name in scope.symbols or name not in _SLOPE_NAMES or len(names.split()) > 1:
                yield get_original_name(name, scope)
    if description.definition and not description.regressors:
        validate_definition(scope, description)
        yield description.definition
    for template in find_formula_templates(description.phrase):
        used = scope.collect_names(parser.parse_expression(subject, scope)) - {"X", "y"}
        for choice in permutations(sorted(used)[:_MAX_CANDIDATES], 1 + ("{1}" in template)):
            yield template.format(*choice)


def is_label(phrase: str) -> bool:
    """Return whether `phrase` names a quantity of the predefined models."""
    return any(re.fullmatch(pattern, phrase) for pattern in _LABELS)


def restates_subject(scope: Scope, subject: str, description: Description) -> bool:
    """Return whether `subject` is, by its definition, what the phrase of `description` names."""
    reference = resolve_name(subject, scope)
    if reference and reference.kind in _MEANS:
        if re.fullmatch(_MEANS[reference.kind], description.phrase):
            return True
        if reference.kind == "mean" and reference.base:  # x_bar is the mean of the x_i
            name = rf"(?:the )?{reference.base.text}(?:_\{{?i\}}?)?"
            if re.fullmatch(f"{_MEAN} of {name}", description.phrase):
                return True
    formulas = _iter_formulas(scope, subject, description)
    return any(_denotes(subject, formula, scope) for formula in formulas)
