"""Moments in words, such as "iid with mean 0", as hypotheses in symbols."""

import re

from hatmatrix.proof.syntax import parser
from hatmatrix.proof.syntax.english.descriptions import (
    Description,
)
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.givens import (
    symbols,
)
from hatmatrix.proof.syntax.givens.context import Context
from hatmatrix.proof.syntax.givens.error_moments import assume_hypothesis
from hatmatrix.proof.syntax.givens.subjects import split_indexed_name
from hatmatrix.proof.syntax.names import (
    split_name,
)
from hatmatrix.proof.syntax.parsing.tokens import WORD
from hatmatrix.proof.syntax.printer import text
from hatmatrix.proof.syntax.scope import Scope, Symbol
from hatmatrix.proof.syntax.statements import validate_entry_moments, validate_moment_subject
from hatmatrix.proof.syntax.terms import ONE

# A factor that is conventionally a matrix, and has no index.
_MATRIX_NAME = re.compile(r"(?:Sigma|Omega|Psi|[ΩΨ]|^Σ$|(?<![A-Za-z_])I\b)(?!_\{?[ijt]|[ᵢⱼ])")


def _bracket(source: str) -> str:
    return f"({source})" if re.search("[-+−/]", source) else source


def _is_moment_stated(scope: Scope, op: str, name: str, context: Context) -> bool:
    """Return whether another given makes the moment `op`, E or V, equal for all entries."""
    equations = (f"{text(claim.left)} = {text(claim.right)}" for claim in scope.claims)
    return (op, name) in {*context.stated_moments, *map(match_common_moment, equations)}


def match_common_moment(equation: str) -> tuple[str, str] | None:
    """Return ("E", "u") for `E[u_i] = mu` or `E[u] = 0`, and likewise ("V", "u")."""
    pattern = rf"(E|V|[Vv]ar) ?[(\[] ?({WORD})( \2')? ?[)\]] ?= ?(.+)"
    if not (match := re.fullmatch(pattern, equation)) or not (name := split_name(match[2])):
        return None
    base, index_count = split_indexed_name(name)
    if index_count:
        is_common = not re.search("[_ᵢ]", match[4])
    else:
        is_common = bool(re.fullmatch(r"0|[^-+]*(?:I(?:_\w)?|1_\w)", match[4]))
    return ("E" if match[1] == "E" and not match[3] else "V", str(base)) if is_common else None


def _declare_moment(scope: Scope, word: str) -> tuple[Scope, str]:
    name = symbols.read_new_name(word, scope)
    return symbols.add_symbol(scope, Symbol(name)), name


def assume_moments(scope: Scope, subject: str, description: Description, context: Context) -> Scope:
    term = parser.parse_expression(subject, scope)
    mean, variance, flags = description.mean, description.variance, description.flags
    is_uncorrelated = bool(flags & {"identical", "independent", "uncorrelated"})
    column = term.args[0] if term.op == "entry" and term.free_indices else None
    validate_moment_subject(scope, term, mean == "0")
    validate_entry_moments(term, description)
    is_matrix = _MATRIX_NAME.search(variance) and "default scalar" not in flags
    if column and term.is_scalar and is_matrix:
        raise NotationError(
            f"{subject} is a scalar, but its variance {variance} may be a matrix. Write "
            '"sigma^2" for a scalar, or give the moments of a whole column.'
        )
    if variance == "I" and (term.is_scalar or is_uncorrelated):
        variance = "1"
    if column and column.op == "name":
        subject = column.value
    elif is_uncorrelated and term.shape[0] == ONE:
        raise NotationError('Say what is uncorrelated, as in "Cov[u, v] = 0".')
    if "identical" in flags and "normal" not in flags:  # the moments are equal, though unnamed
        if not mean and not _is_moment_stated(scope, "E", subject, context):
            scope, mean = _declare_moment(scope, f"mean_{subject}")
        if not variance and not _is_moment_stated(scope, "V", subject, context):
            scope, deviation = _declare_moment(scope, f"sd_{subject}")
            variance = f"{deviation}^2"
    has_entry_moments = bool(column) or is_uncorrelated
    moments = [parser.parse_unsized_expression(m or "0", scope) for m in (mean, variance)]
    is_constant = [not moment.free_indices for moment in moments]
    if "identical" in flags and not all(is_constant):
        raise NotationError('iid entries share their moments. Write "independent" instead.')
    if has_entry_moments and mean and mean != "0" and is_constant[0]:
        mean = f"{_bracket(mean)} 1_{{{(column or term).shape[0]}}}"
    if has_entry_moments and is_uncorrelated and variance and is_constant[1]:
        variance = f"{_bracket(variance)} I"
    is_whole = [is_constant[0], is_constant[1] and (is_uncorrelated or not column)]
    if "normal" in flags:
        is_error = subject == "eps" and {"A1", "A2"} <= {fact.text for fact in scope.givens}
        if is_error and not mean and not variance:
            return assume_hypothesis(scope, "eps ~ N(0, sigma^2 I)", context)
        if not (mean and variance and all(is_whole)) or "not joint" in flags:
            raise NotationError(
                'Give the joint distribution, as in "eps_i ~ iid N(0, sigma^2)" or '
                '"y ~ N(X beta, sigma^2 I)".'
            )
        return assume_hypothesis(scope, f"{subject} ~ N({mean}, {variance})", context)
    entry = text(term)
    for op, moment, whole in zip("EV", (mean, variance), is_whole, strict=True):
        if moment:
            scope = assume_hypothesis(
                scope, f"{op}[{subject if whole else entry}] = {moment}", context
            )
    if is_uncorrelated and not (variance and is_whole[1]):
        covariance = f"Cov[[{subject}]_i, [{subject}]_j] = 0"
        scope = assume_hypothesis(scope, covariance, context, (("i", "j"),))
    return scope
