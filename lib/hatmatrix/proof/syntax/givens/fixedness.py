"""Which of the symbols that no given calls fixed or random are fixed.

Only a parameter, a constant or a regressor is, and only while no given treats it as random. Any
other name is `not fixed` or a function of the design. Both include the case that it is fixed.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from hatmatrix.proof.syntax.dependencies import compute_random_degree
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.givens.hypotheses import add_design_names, propagate_randomness
from hatmatrix.proof.syntax.names import split_name
from hatmatrix.proof.syntax.printer import GREEK, text
from hatmatrix.proof.syntax.quantifiers import has_operation, uses_design
from hatmatrix.proof.syntax.scope import Claim, Scope
from hatmatrix.proof.syntax.terms import MOMENTS, ONE, Term

ERROR_STEMS = ("eps", "u", "v", "e", "nu", "eta")
_PARAMETER_STEMS = tuple(set(GREEK) - {*ERROR_STEMS, "xi", "zeta"})
_CONSTANT_NAME = re.compile(r"[A-DF-TV]|[a-df-t](?![a-z])")  # its start, so Qzx is one
_ESTIMATOR_LABEL = re.compile("_(hat|tilde|ridge|[ogw]ls|[A-Z2]{2})")  # as in beta_GLS
_REGRESSOR_STEMS = tuple("XZWxzw")
_COEFFICIENT_STEMS = ("alpha", "beta", "gamma", "delta", "theta", "tau")
_RESPONSE_STEMS = ("y", "Y")
_TRANSFORMATION_STEMS = ("A", "B", "C", "D", "L", "R")
_AVERAGES = (*MOMENTS, "plim")


def _select_names(names: set[str], *stems: str) -> set[str]:
    return {name for name in names if (parts := split_name(name)) and parts.stem in stems}


def _remove_parameters(names: set[str]) -> set[str]:
    return names - _select_names(names, *_PARAMETER_STEMS)


def _collect_written_names(scope: Scope, term: Term) -> set[str]:
    """Return the names written in `term`, and those in the matrix of a named block or entry."""
    names: set[str] = set()
    for part in term.walk():
        if part.op in ("name", "call"):
            body = scope.symbols[part.value].body
            is_expanded = body and body.op in ("part", "entry")
            names |= scope.collect_names(part) if is_expanded else {part.value}
    return names


def _get_last_factor(term: Term) -> Term:
    if term.op in ("mul", "div", "neg", "entry"):
        return _get_last_factor(term.args[-1 if term.op == "mul" else 0])
    return term


def _has_error_addend(term: Term) -> bool:
    last = _get_last_factor(term.args[-1]) if term.op == "add" else term
    return last.op == "name" and bool(_select_names({last.value}, *ERROR_STEMS))


def _find_averaged_names(scope: Scope, average: Term, defaults: set[str]) -> Iterator[set[str]]:
    """Yield, for each operand of a moment or a limit, the `defaults` that may be random in it."""
    for operand in average.args:
        reached, is_random = scope.collect_names(operand), scope.is_random(operand)
        is_sequence = average.op == "plim" and not reached.isdisjoint(
            scope.get_names_of_kind("size")
        )
        if is_sequence and not is_random and not _select_names(reached, *ERROR_STEMS):
            continue  # X'W X/n has a limit for a fixed design too
        names = defaults & (_collect_written_names(scope, operand) if is_random else reached)
        if _select_names(reached, *_RESPONSE_STEMS):  # the A of E[A y] holds weights
            yield _select_names(names, *_REGRESSOR_STEMS, *ERROR_STEMS)
        elif is_random:
            yield _remove_parameters(names) - _select_names(names, *_TRANSFORMATION_STEMS)
        else:
            yield _remove_parameters(names) or names


def _find_random_names(
    scope: Scope, terms: list[Term], defaults: set[str], random_names: set[str]
) -> Iterator[set[str]]:
    """Yield operands of averages, error terms, and what defines `random_names`."""
    for part in (part for term in terms for part in term.walk()):
        if part.op in _AVERAGES:
            yield from _find_averaged_names(scope, part, defaults)
        elif part.op in ("add", "sub") and scope.is_random(part):  # a regressor has a coefficient
            addends = (x.args[0] if x.op == "entry" else x for x in part.args)
            yield _select_names({x.value for x in addends if x.op == "name"}, *_REGRESSOR_STEMS)
    for name, symbol in scope.symbols.items():
        if symbol.body and not scope.is_random(symbol.body):
            if name in random_names and not uses_design(scope, symbol.body):
                names = defaults & scope.collect_names(symbol.body)
                yield _remove_parameters(names) or names
            elif name in _RESPONSE_STEMS and symbol.body.op in ("add", "sub"):
                yield scope.collect_names(symbol.body.args[-1])
            elif name in _REGRESSOR_STEMS and symbol.body.op == "add":  # X = Z Pi + V
                yield _select_names(scope.collect_names(symbol.body.args[-1]), "V")


def _find_regressors(scope: Scope) -> set[str]:
    """Return the regressors in each model equation, if any regressor or instrument is random."""
    regressors: set[str] = set()
    for name, symbol in scope.symbols.items():
        body = symbol.body
        if not body or not (name in _RESPONSE_STEMS or _has_error_addend(body)):
            continue
        names = scope.collect_names(body)
        # The z of y = mu + W z is an error term.
        varying = {*scope.unfixed_names, *set(scope.random_names) - names}
        if scope.design_names or _select_names(varying, *_REGRESSOR_STEMS):
            regressors |= _select_names(names, *_REGRESSOR_STEMS)
            for product in (part for part in body.walk() if part.op == "mul"):
                factors = _collect_written_names(scope, product)
                if _select_names(factors, *_COEFFICIENT_STEMS):  # the d of beta d
                    regressors |= _remove_parameters(factors)
    return regressors


def _mark_not_fixed(scope: Scope, names: set[str]) -> Scope:
    names = names - scope.design_names - scope.declared_not_fixed
    return replace(scope, declared_not_fixed=scope.declared_not_fixed | names) if names else scope


def _propagate_through_claim(scope: Scope, claim: Claim, defaults: set[str]) -> Scope:
    """Return `scope` in which the `defaults` in `claim` vary with its other symbols."""
    sides = claim.left, claim.right
    names = defaults.intersection(name for x in sides for name in _collect_written_names(scope, x))
    names -= scope.unfixed_names | scope.design_names
    if not names:
        return scope
    if has_operation(scope, _AVERAGES, *sides):
        # In V[u | X] = sigma^2 Omega, only what has a row per observation can depend on X.
        moments = [x for side in sides for x in side.walk() if x.op in MOMENTS and x.value]
        row_counts = {x.shape[0] for x in moments} | {
            scope.symbols[name].shape[0] for moment in moments for name in moment.value
        }
        names -= scope.collect_names(*moments)
        # So can a scalar that names the moment, as in E[y | x] = m, unless it is a parameter or c.
        values = {x.value for x in sides if x.op == "name"}
        for side in (x for x in sides if not scope.has_moments(x)):
            written = scope.collect_names(side)
            if design := written & scope.condition_names:  # the coefficients of a + b x
                is_scalar = all(scope.symbols[name].term.is_scalar for name in design)
                names -= _select_names(names, "beta", *(("alpha", "a", "b") if is_scalar else ()))
            elif side.is_scalar:
                values |= written  # the d of sigma^2 d
        values = _remove_parameters(values) - {"c"}
        names = {
            name
            for name in names
            if scope.symbols[name].shape[0] in row_counts - {ONE} or (moments and name in values)
        }
    else:
        # An equation determines the Lambda of X'X = Lambda, but not a parameter of the model.
        bodies = (symbol.body for symbol in scope.symbols.values() if symbol.body)
        determined = names - scope.collect_names(*bodies) if claim.relation == "=" else set()
        names = _remove_parameters(names) | determined
        if any(map(scope.is_random, sides)):
            return _mark_not_fixed(scope, names)
        names = names if scope.design_names & scope.collect_names(*sides) else set()
    return add_design_names(scope, names) if names else scope


def _validate_moment(scope: Scope, claim: Claim, defaults: set[str]) -> None:
    """Raise if `claim` gives a new name to an average that fixed symbols or A1 make trivial."""
    moment = claim.left
    if claim.relation != "=" or moment.op not in _AVERAGES:
        return
    if not defaults & scope.collect_names(claim.right) - scope.collect_names(moment):
        return
    for operand in moment.args if moment.op in MOMENTS else ():
        if not scope.is_random(operand) and not uses_design(scope, operand):
            raise NotationError(
                f"{text(operand)} is fixed in this model, so {text(moment)} is trivial. Use a "
                'random symbol, declared as in "u: n x 1 random".'
            )
    has_errors = moment.op in ("E", "plim") and "eps" in _collect_written_names(scope, moment)
    is_linear = has_errors and compute_random_degree(scope, moment.args[0]) == 1
    if is_linear and any(fact.text == "A1" for fact in scope.givens):
        raise NotationError(
            f'A1 already determines {text(moment)}. Call without("A4") for endogenous regressors, '
            'or without("A1") for another mean.'
        )


def infer_randomness(
    scope: Scope, base: Scope, defaults: set[str], random_names: set[str]
) -> Scope:
    """Return `scope` in which `defaults` are fixed only if its additions to `base` allow it.

    `random_names` are described or used as random, and may have been defined since.
    """
    if not defaults:
        return scope
    conventional = _select_names(defaults, *_PARAMETER_STEMS, *_REGRESSOR_STEMS)
    conventional |= set(filter(_CONSTANT_NAME.match, defaults))
    accented = {name for name in defaults if _ESTIMATOR_LABEL.search(name)}
    conventional -= _select_names(accented, *_PARAMETER_STEMS, "b")  # estimators
    scope = _mark_not_fixed(scope, defaults - conventional)
    known_claims = set(base.claims)
    claims = [claim for claim in scope.claims if claim not in known_claims]
    terms = [side for claim in claims for side in (claim.left, claim.right)]
    terms += [x.body for name, x in scope.symbols.items() if x.body and x != base.symbols.get(name)]
    found = _find_random_names(scope, terms, defaults, random_names)
    scope, previous = _mark_not_fixed(scope, defaults & set().union(*found)), None
    while scope is not previous:
        previous = scope
        scope = propagate_randomness(_mark_not_fixed(scope, defaults & _find_regressors(scope)))
        for claim in claims:
            scope = _propagate_through_claim(scope, claim, defaults)
    for claim in claims:
        _validate_moment(scope, claim, defaults)
    return replace(scope, default_fixed_names=scope.default_fixed_names | defaults)
