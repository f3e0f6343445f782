"""Detects a step that applies an invalid rule, although its equation is true in the model."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import combinations, product

from hatmatrix.exercises.derivations.goals import find_cancelled_factor, is_refuted
from hatmatrix.exercises.derivations.substitutions import gives_name
from hatmatrix.proof import Judgement, Term
from hatmatrix.proof.checking.justification import (
    Justification,
    collect_written_names,
    is_implied_by,
    is_routine,
)
from hatmatrix.proof.checking.review import Review, quote_code, quote_step
from hatmatrix.proof.syntax import declarations
from hatmatrix.proof.syntax.printer import tex
from hatmatrix.proof.syntax.scope import Claim, Scope
from hatmatrix.proof.syntax.terms import MOMENTS, ShapeError, get_factors, make_term

_VARIANCE_MESSAGE = (
    "variances neither add nor subtract in general: "
    r"$\operatorname{V}[P \pm Q] = \operatorname{V}[P] + \operatorname{V}[Q] "
    r"\pm (\operatorname{Cov}[P, Q] + \operatorname{Cov}[Q, P])$. Show the covariance terms."
)

_add, _subtract, _multiply = (partial(make_term, op) for op in ("add", "sub", "mul"))


def _iter_expansions(term: Term) -> Iterator[tuple[str, list[Term]]]:
    """For each two factors P ± Q and R ± S of `term`, yield the sign, PR, PS, QR and QS."""
    factors = get_factors(term)
    sums = {}
    for index, factor in enumerate(factors):
        inner = factor.args[0] if factor.op == "transpose" else factor
        if inner.op in ("add", "sub"):
            addends = [a if inner is factor else make_term("transpose", a) for a in inner.args]
            sums[index] = inner.op, addends
    for first, second in combinations(sums, 2):
        if sums[first][0] == sums[second][0]:
            products = []
            for one, other in product(sums[first][1], sums[second][1]):
                chosen = dict(enumerate(factors)) | {first: one, second: other}
                products.append(reduce(_multiply, chosen.values()))
            yield sums[first][0], products


def _subtract_squares(term: Term) -> Iterator[Term]:
    for sign, (first, _, _, last) in _iter_expansions(term):
        if sign == "sub":
            yield _subtract(first, last)


def _merge_cross_terms(term: Term) -> Iterator[Term]:
    for sign, (first, *cross_terms, last) in _iter_expansions(term):
        for cross_term in cross_terms:
            yield _add(make_term(sign, first, _add(cross_term, cross_term)), last)


def _keep_inner_sign(term: Term) -> Iterator[Term]:
    if term.op == "sub" and (bracket := term.args[1]).op in ("add", "sub"):
        yield make_term(bracket.op, _subtract(term.args[0], bracket.args[0]), bracket.args[1])


def _drop_moment(term: Term) -> Iterator[Term]:
    if term.op in MOMENTS:
        first, last = term.args[0], make_term("transpose", term.args[-1])
        yield from [first] if term.op == "E" else [_multiply(first, last)]


def _multiply_means(term: Term) -> Iterator[Term]:
    get_mean = partial(make_term, "E", value=term.value)
    if term.op == "Cov":
        yield _multiply(get_mean(term.args[0]), make_term("transpose", get_mean(term.args[1])))


def _factor_mean(term: Term) -> Iterator[Term]:
    get_mean = partial(make_term, "E", value=term.value)
    if term.op == "E" and (operand := term.args[0]).op in ("mul", "power"):
        if operand.op == "power":
            yield replace(operand, args=(get_mean(operand.args[0]),))
        else:
            yield reduce(_multiply, map(get_mean, get_factors(operand)))


def _omit_transposed_factor(term: Term) -> Iterator[Term]:
    if term.op == "V" and term.args[0].op == "mul":
        *coefficients, operand = get_factors(term.args[0])
        variance = make_term("V", operand, value=term.value)
        yield reduce(_multiply, [*coefficients, variance])
        if not any(coefficient.is_scalar for coefficient in coefficients):
            yield reduce(_multiply, [*coefficients, *coefficients, variance])


@dataclass(frozen=True)
class _InvalidRule:
    """`rewrite` yields what the rule makes of a term.

    The rule is excused by words that match `excuse`. With no `excuse`, it is excused wherever
    the rewritten term equals the original one.
    """

    rewrite: Callable[[Term], Iterator[Term]]
    message: str
    excuse: str = ""


_RULES = (
    _InvalidRule(
        _subtract_squares,
        "$(P - Q)'(P - Q)$ is not $P'P - Q'Q$ in general. Show the cross terms.",
        "cross|pythagor|=",
    ),
    _InvalidRule(_merge_cross_terms, "the two cross terms, such as $P Q'$ and $Q P'$, differ."),
    _InvalidRule(
        _multiply_means,
        "a covariance is not a product of means in general: "
        r"$\operatorname{Cov}[P, Q] = \operatorname{E}[P Q'] "
        r"- \operatorname{E}[P] \operatorname{E}[Q]'$. Show the first term.",
        "(?!)",
    ),
    _InvalidRule(_keep_inner_sign, "a minus sign applies to every term in the bracket after it."),
    _InvalidRule(_drop_moment, "a random quantity is not its mean."),
    _InvalidRule(
        _factor_mean,
        "the mean of a product is the product of the means only for uncorrelated factors.",
        "independ|uncorrelat|cov",
    ),
    _InvalidRule(
        _omit_transposed_factor,
        r"$\operatorname{V}[P z] = P \operatorname{V}[z] P'$ has a second factor, on the right.",
        "idempoten|=",
    ),
)


def _replace_part(term: Term, old: Term, new: Term) -> Term:
    if term == old:
        return new
    return replace(term, args=tuple(_replace_part(arg, old, new) for arg in term.args))


def _applies_rule(scope: Scope, rule: _InvalidRule, claim: Claim, routine: Justification) -> bool:
    """Return whether `rule` and the `routine` facts turn the left of `claim` into its right."""
    if not collect_written_names(claim.left) >= collect_written_names(claim.right):
        return False  # no rule adds a name, and this spares the prover
    for part in dict.fromkeys(claim.left.walk()):
        with suppress(ShapeError):
            for rewritten in (term for term in rule.rewrite(part) if term.shape == part.shape):
                remainder = replace(claim, left=_replace_part(claim.left, part, rewritten))
                if is_implied_by(scope, remainder, routine) and (
                    rule.excuse or is_refuted(scope, part, rewritten)
                ):
                    return True
    return False


def _splits_variance(scope: Scope, left: Term, right: Term, facts: Justification) -> bool:
    """Return whether `left` has V[P ± Q] and `right` has V[P] ± V[Q], with the same sign."""
    if any(claim.left.op == "Cov" for fact in facts for claim in fact.claims):
        operations: tuple[str, ...] = ("sub",)  # a known covariance justifies a sum
    else:
        operations = ("add", "sub")
    arguments = [part.args[0] for part in left.walk() if part.op == "V"]
    names = (*declarations.get_definitions(scope), *filter(gives_name, facts))
    for part in right.walk():
        if part.op in operations and all(operand.op == "V" for operand in part.args):
            first, second = (operand.args[0] for operand in part.args)
            for argument in arguments:
                if argument.shape == first.shape == second.shape:
                    claim = Claim("=", argument, make_term(part.op, first, second))
                    if is_implied_by(scope, claim, names):
                        return True
    return False


def _pair_moments(left: Term, right: Term) -> list[tuple[Term, Term]] | None:
    """Return each moment of a sum with the value in its position, or None if more has changed."""
    if left == right:
        return []
    if left.op in MOMENTS:
        return [(left, right)] if left.shape == right.shape else None
    if left.op != right.op or left.op not in ("add", "sub", "div"):
        return None
    first, second = map(_pair_moments, left.args, right.args, strict=True)
    return None if first is None or second is None else first + second


def _find_wrong_moment(scope: Scope, left: Term, right: Term) -> tuple[Term, Term] | None:
    """Return a moment and its false value, if the errors in several moments cancel."""
    pairs = _pair_moments(left, right) or []
    if len(pairs) < 2 or scope.has_moments(*(value for _, value in pairs)):
        return None
    for moment, value in pairs:
        # The terms may have been reordered, so the value of any of the moments will do.
        if all(is_refuted(scope, other, value) for other, _ in pairs):
            return moment, value
    return None


def _is_variance_rule_justified(words: str, earlier: Sequence[Judgement]) -> bool:
    """Return whether the proof has dealt with the covariance terms, up to this step."""
    if re.search(r"(?i)cov|hausman|uncorrelat|independ", words):
        return True
    for other in earlier:
        sides = (other.step.left, other.step.right)
        if any(part.op == "Cov" for side in sides for part in side.walk()):
            return True
        if any(side.op == "add" and all(arg.op == "V" for arg in side.args) for side in sides):
            return True  # V[P] = V[P - Q] + V[Q], which this step rearranges
    return False


def _describe_false_reason(review: Review, judgement: Judgement) -> str | None:
    """Return a clause about a false statement on a step's own symbols that it relies on."""
    step = judgement.step
    reasons = {quote_code(text): c for text, c in review.find_false_reasons(step).items()}
    for aside in review.rejected_asides:
        if aside.status == "false" and aside.line == step.line:
            reasons[quote_step(aside.step)] = aside.step.claim
    names = collect_written_names(step.left, step.right)
    for quoted, claim in reasons.items():
        if collect_written_names(claim.left, claim.right) <= names:
            return f"not because of {quoted}, which is false."
    return None


def describe_invalid_rule(review: Review, index: int) -> str | None:
    """Return a clause about the invalid rule that step `index` of `review` applies, or None."""
    judgement, earlier = review.judgements[index], review.judgements[:index]
    step, scope = judgement.step, review.facts.scope
    if false_reason := _describe_false_reason(review, judgement):
        return false_reason
    if step.relation != "=" or all(map(is_routine, judgement.facts)):
        return None
    words = f"{step.prose} {step.reason}"
    premises = [claim for fact in judgement.facts for claim in fact.claims]
    if (
        [premise.relation for premise in premises] == ["="]
        and not re.search(r"(?i)lemma|theorem|thm|rank|space", words)
        and (factor := find_cancelled_factor(scope, premises[0], step.claim))
    ):
        return f"${tex(factor)}$ is not square, so it cannot simply be cancelled."
    routine = tuple(filter(is_routine, judgement.facts))
    earlier_results = {other.step.left for other in earlier}
    uses_own_result = any(fact.claims[0].left in earlier_results for fact in judgement.facts)
    for left, right in ((step.left, step.right), (step.right, step.left)):
        if wrong := _find_wrong_moment(scope, left, right):
            return f"only because errors cancel: ${tex(wrong[0])}$ is not ${tex(wrong[1])}$."
        if _splits_variance(scope, left, right, judgement.facts):
            return None if _is_variance_rule_justified(words, earlier) else _VARIANCE_MESSAGE
        for rule in () if uses_own_result else _RULES:
            is_excused = rule.excuse and re.search(rule.excuse, words, re.IGNORECASE)
            if not is_excused and _applies_rule(scope, rule, Claim("=", left, right), routine):
                return rule.message
    return None
