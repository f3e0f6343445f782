"""A new moment of the errors or of y, beside A1, A2 or A5: it replaces them, or is refused."""

from dataclasses import replace
from itertools import product

from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.givens.context import Context
from hatmatrix.proof.syntax.givens.fingerprints import are_identical
from hatmatrix.proof.syntax.givens.hypotheses import add_hypothesis
from hatmatrix.proof.syntax.printer import text
from hatmatrix.proof.syntax.quantifiers import has_distinct_indices
from hatmatrix.proof.syntax.scope import Claim, Fact, Scope
from hatmatrix.proof.syntax.terms import Term, make_zero


def _list_second_moment_factors(term: Term) -> tuple[Term, ...]:
    """Return the operands of V[a], Cov[a, c], E[a c'] or E[a^2]. Any other term has none."""
    if term.op != "E":
        return term.args if term.op in ("V", "Cov") else ()
    operand = term.args[0]
    is_square = operand.op == "power" and operand.value == 2
    is_outer_product = operand.op == "mul" and operand.args[0].op != "transpose"
    return operand.args if is_square or is_outer_product else ()


def _is_second_moment(term: Term) -> bool:
    """Return whether `term` is like V[u], E[u u'], E[u_i^2] or E[u_i u_j]."""
    factors = _list_second_moment_factors(term)
    return bool(factors) and all(
        (factor.args[0] if factor.op in ("entry", "transpose") else factor).op == "name"
        for factor in factors
    )


def _validate_error_mean(scope: Scope, fact: Fact, earlier: list[Fact]) -> None:
    """Raise if `fact` gives the errors another mean, which together with A1 could only be 0."""
    means = [other.claims[0].left for other in earlier if other.text == "A1"]
    for claim in fact.claims:
        is_equation = claim.relation == "=" and claim.left.op == "E" and claim.right.op != "zero"
        operand = claim.left.args[0] if is_equation else claim.left
        operand = operand.args[0] if operand.op == "entry" else operand
        if is_equation and any(mean.args[:1] == (operand,) for mean in means):
            raise NotationError('A1 gives the errors mean 0. Call without("A1", "A2") first.')


def _is_zero_covariance(claim: Claim) -> bool:
    return claim.right.op == "zero" and has_distinct_indices(claim.left)


def _drop_superseded_variance(scope: Scope) -> Scope:
    """Drop A2 and A5 if the last hypothesis gives the errors another variance.

    Kept together, `V[eps] = sigma^2 Omega` and A2 would only say that Omega is I.
    """
    *earlier, fact = scope.givens
    _validate_error_mean(scope, fact, earlier)
    claim = next((c for c in fact.claims if _is_second_moment(c.left)), None)
    replaced = next((other for other in earlier if other.text == "A2"), None)
    if not claim or not replaced or claim.relation != "=":
        return scope
    errors = scope.collect_names(replaced.claims[0].left)
    other_names = scope.collect_names(claim.right) - scope.collect_names(replaced.claims[0].right)
    if scope.collect_names(claim.left) != errors or not other_names or len(errors) > 1:
        return scope
    indices = [part for part in claim.left.walk() if part.op == "index"]
    if any(index.args or not index.free_indices for index in indices):
        raise NotationError(
            "This may or may not replace A2 for the other entries. Give the whole matrix, as in "
            '"V[eps] = sigma^2 Omega", or call without("A2") first.'
        )
    kept = [other for other in earlier if other.text not in ("A2", "A5")]
    for other in kept:
        # Uncorrelated errors may have any variances.
        equations = (c for c in other.claims if c.relation == "=" and not _is_zero_covariance(c))
        if any(_is_error_variance(scope, c.left, errors) for c in equations):
            raise NotationError(
                f'"{other.text}" would still be assumed in place of A2. Call '
                f'without("{other.text}") before giving another variance.'
            )
    scope = replace(scope, givens=(*kept, fact))
    if len(claim.left.free_indices) != 1:
        return scope
    given = f" | {', '.join(sorted(scope.condition_names))}" if scope.condition_names else ""
    covariance = "Cov[{0}_i, {0}_j{1}] = 0".format(min(errors), given)
    return add_hypothesis(scope, covariance, [("i", "j")])  # A2 still holds off the diagonal


def _is_error_term(scope: Scope, term: Term, errors: set[str]) -> bool:
    """Return whether `term` is `errors` or y, or an entry of one, less anything fixed."""
    is_centered = term.op == "sub" and not scope.uses_random_symbol(term.args[1])
    if is_centered or term.op in ("entry", "transpose"):
        return _is_error_term(scope, term.args[0], errors)
    random_names = scope.collect_names(term).intersection(scope.random_names)
    return term.op == "name" and term.value in (*errors, "y") and random_names == errors


def _is_error_variance(scope: Scope, term: Term, errors: set[str]) -> bool:
    """Return whether `term` is a second moment whose factors are each an error term."""
    factors = _list_second_moment_factors(term)
    return bool(factors) and all(_is_error_term(scope, factor, errors) for factor in factors)


def _contradicts_mean(scope: Scope, moment: Term, value: Term, assumed: Claim) -> bool:
    """Return whether `moment = value` gives the errors or y another mean than `assumed`."""
    errors, operand = assumed.left.args[0], moment.args[0]
    if not _is_error_term(scope, operand, {errors.value}):
        return False
    # E[y] = mu names the mean, and E[y] = 0 restricts the coefficients.
    column, value_column = (x.args[0] if x.op == "entry" else x for x in (operand, value))
    if column.value == "y" and value_column.op == "name":
        return False
    if "y" in scope.symbols and (body := scope.symbols["y"].body):
        operand = operand.substitute({"y": body})
    expected = operand.substitute({errors.value: assumed.right})
    kept_names = scope.collect_free_names(value)
    if not scope.collect_names(value):
        return not scope.collect_free_names(expected) and not are_identical(scope, value, expected)
    # A restriction sets the coefficients that `value` omits to 0.
    omitted_names = scope.collect_free_names(expected) - kept_names
    zeros = {name: make_zero(scope.symbols[name].shape) for name in omitted_names}
    return not any(are_identical(scope, value, x) for x in (expected, expected.substitute(zeros)))


def _contradicts_variance(scope: Scope, side: Term, value: Term, assumed: Claim) -> bool:
    """Return whether `side = value` gives the errors or y a variance with further symbols."""
    errors = scope.collect_names(assumed.left)
    known_names = scope.collect_names(assumed.right)
    if side.op == "E":  # E[y y'] contains the mean
        known_names |= scope.collect_names(side)
    has_variance = any(_is_error_variance(scope, part, errors) for part in side.walk())
    return has_variance and bool(scope.collect_free_names(value) - known_names)


def _validate_error_moments(scope: Scope, new_facts: list[Fact]) -> None:
    """Raise if one of `new_facts` reads as a replacement of A1, A2 or A5, which is still given."""
    equations = [
        pair
        for fact in new_facts
        for claim in fact.claims
        if claim.relation == "="
        for pair in ((claim.left, claim.right), (claim.right, claim.left))
        if not scope.has_moments(pair[1])
    ]
    assumptions = [
        (fact.text, claim)
        for fact in scope.givens
        if fact.text in ("A1", "A2", "A5") and fact not in new_facts
        for claim in fact.claims
        if claim.relation == "="
    ]
    for (side, value), (name, assumed) in product(equations, assumptions):
        if _is_second_moment(assumed.left):
            is_conflict = _contradicts_variance(scope, side, value, assumed)
        else:
            is_mean = side.op == assumed.left.op == "E" and assumed.left.args[0].op == "name"
            is_conflict = is_mean and _contradicts_mean(scope, side, value, assumed)
        if is_conflict:
            raise NotationError(
                f"{name} already determines {text(side)}, and would still be assumed beside this "
                f'given. To replace it, call without("{name}") first, or redefine y with instead().'
            )


def assume_hypothesis(
    scope: Scope, source: str, context: Context, distinct: tuple[tuple[str, str], ...] = ()
) -> Scope:
    """Add the hypothesis `source`, which may replace A2 and A5 but not contradict them."""
    extended = add_hypothesis(scope, source, distinct)
    is_new = context.is_informal and len(extended.givens) > len(scope.givens)
    new_facts = list(extended.givens[len(scope.givens) :])
    extended = _drop_superseded_variance(extended) if is_new else extended
    _validate_error_moments(extended, new_facts)
    return extended
