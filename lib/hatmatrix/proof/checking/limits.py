"""The replacement of each probability limit in a claim by its checked value."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from hatmatrix.proof.algebra.definiteness import (
    NO_ASSUMPTIONS,
    Assumptions,
    collect_assumptions,
    prove_equal,
    union_or_none,
)
from hatmatrix.proof.algebra.limits import compute_limit, get_declared_limits
from hatmatrix.proof.evaluation.verification import verify_claim
from hatmatrix.proof.syntax.printer import format_name_tex
from hatmatrix.proof.syntax.quantifiers import get_sample_size, has_operation, is_limit_claim
from hatmatrix.proof.syntax.scope import AmbiguousTermError, Claim, Fact, Scope, UndecidedError
from hatmatrix.proof.syntax.terms import (
    ONE,
    Term,
    make_identity,
    make_number,
    make_ones,
    make_term,
    make_zero,
    transpose_term,
)

_SAMPLE_SIZE_NAMES = frozenset(("n", "N", "T"))


def _make_limit_fact(quantity: Term, assumptions: Assumptions) -> Fact:
    claim = Claim("=", make_term("plim", quantity), make_zero(quantity.shape))
    return Fact.from_claims(claim, assumptions=assumptions)


def add_implied_limits(scope: Scope, *terms: Term) -> Scope:
    """Return `scope` with the limits that its moments imply, if it or `terms` has a limit."""
    if not (has_operation(scope, ("plim",), *terms) or _has_limit_claims(scope)):
        return scope
    _check_sample_size(scope, *terms, *(x for c in scope.claims for x in (c.left, c.right)))
    return _add_implied_limits(scope)


def _check_sample_size(scope: Scope, *terms: Term) -> None:
    """Raise if a limit in `terms` could be read as taken in another size than the sample size."""
    name, sizes = get_sample_size(scope).name, set(scope.get_names_of_kind("size"))
    is_conventional = name in _SAMPLE_SIZE_NAMES
    alternatives = set() if is_conventional else sizes & _SAMPLE_SIZE_NAMES
    for limit in (part for part in scope.iter_reachable(*terms) if part.op == "plim"):
        if name not in (used := scope.collect_names(limit) & sizes):
            alternatives |= used & _SAMPLE_SIZE_NAMES if is_conventional else used
    if alternatives:
        raise AmbiguousTermError(
            f"It is unclear whether a limit is taken as ${format_name_tex(name)}$ or as "
            f"${format_name_tex(min(alternatives))}$ grows. Call the size that grows $n$."
        )


def _check_shapes_allow_growth(scope: Scope) -> None:
    """Raise if a declared shape bounds the sample size, as that of (m − n) × 1 does."""
    size = get_sample_size(scope)
    for name, symbol in scope.symbols.items():
        rows, columns = symbol.shape
        counts = [rows, columns, *([rows - columns] if symbol.kind == "groups" else [])]
        if any(count.coeff(size) < 0 for count in counts):
            raise UndecidedError(
                f"A limit is taken as ${size}$ grows and the other sizes are constant, which the "
                f"shape of ${format_name_tex(name)}$ does not allow."
            )


@lru_cache(maxsize=1024)
def _has_limit_claims(scope: Scope) -> bool:
    return any(is_limit_claim(scope, claim) for claim in scope.claims)


@lru_cache(maxsize=64)
def _add_implied_limits(scope: Scope) -> Scope:
    """If E[u] = 0 and V[u] = c I, then W'u/n has variance c (W'W/n)/n, and so tends to 0."""
    if (size := get_sample_size(scope)).name not in scope.symbols:
        raise UndecidedError("A limit is taken as $n$ grows, and no size is declared.")
    _check_shapes_allow_growth(scope)
    count = scope.symbols[size.name].term
    # With this fact, instances are held to their hypotheses at every sample size.
    reciprocal = _make_limit_fact(make_term("div", make_number(1), count), NO_ASSUMPTIONS)
    if reciprocal in scope.givens:
        return scope
    facts = [reciprocal]
    for name in scope.random_names:
        errors = scope.symbols[name].term
        if errors.shape[0] != size or (spherical := _prove_spherical(scope, errors)) is None:
            continue
        for weights in _iter_fixed_regressors(scope):
            gram, average = (
                make_term("div", make_term("mul", transpose_term(weights), x), count)
                for x in (weights, errors)
            )
            with suppress(UndecidedError):
                assumptions = _compute_with_fewest_facts(scope, gram)[1]
                fixed = scope.get_fixed_hypotheses(weights)
                facts.append(_make_limit_fact(average, assumptions | spherical | fixed))
    return replace(scope, givens=(*scope.givens, *facts))


def _prove_spherical(scope: Scope, errors: Term) -> Assumptions | None:
    conditions = tuple(sorted(scope.design_names)) or None
    mean, variance = (make_term(op, errors, value=conditions) for op in ("E", "V"))
    names = set(scope.get_names_of_kind("positive", "fixed")) - scope.design_names
    scalars = [x.term for name, x in scope.symbols.items() if name in names - scope.unfixed_names]
    scales = [make_term("power", x, value=p) for x in scalars if x.is_scalar for p in (2, 1)]
    for scale in (*scales, make_number(1)):
        expected = make_term("mul", scale, make_identity(errors.shape[0]))
        if (assumptions := prove_equal(scope, variance, expected)) is not None:
            return union_or_none([assumptions, prove_equal(scope, mean, make_zero(mean.shape))])
    return None


def _iter_fixed_regressors(scope: Scope) -> Iterator[Term]:
    size = get_sample_size(scope)
    yield (ones := make_ones(size))
    for name in scope.get_names_of_kind("fixed"):
        term = scope.symbols[name].term
        if term.shape[0] == size and size not in term.shape[1].free_symbols:
            if not scope.is_random(term):
                yield term
            if not scope.is_random(term) and term.shape[1] == ONE:
                yield make_term("sub", term, make_term("mul", make_term("mean", term), ones))


@lru_cache(maxsize=1024)
def _compute_with_fewest_facts(scope: Scope, quantity: Term) -> tuple[Term, Assumptions]:
    limit_facts = list(dict.fromkeys(fact for _, _, fact in get_declared_limits(scope)))
    has_moments = scope.has_moments(quantity)
    facts = [
        fact
        for fact in scope.givens
        if fact in limit_facts or (has_moments and scope.has_moments(fact.claims[0].left))
    ]
    limit, assumptions = compute_limit(scope, quantity, facts)
    for fact in reversed(facts[:]):
        reduced = [other for other in facts if other is not fact]
        with suppress(UndecidedError):
            limit, assumptions = compute_limit(scope, quantity, reduced)
            facts = reduced
    return limit, assumptions | collect_assumptions(facts)


@lru_cache(maxsize=1024)
def _resolve_limit(scope: Scope, term: Term) -> tuple[Term, Assumptions]:
    limit, assumptions = _compute_with_fewest_facts(scope, term.args[0])
    try:
        verify_claim(scope, Claim("=", term, limit))
    except UndecidedError:
        raise UndecidedError("This limit could not be checked on a numerical example.") from None
    return limit, assumptions


def make_limit_resolver(scope: Scope, assumptions: set[Fact]) -> Callable[[Term], Term]:
    """Return a function that replaces the limits in a term, and adds to `assumptions`."""

    def resolve(term: Term) -> Term:
        if not has_operation(scope, ("plim",), term):
            return term
        if body := scope.get_body(term):
            return resolve(body)
        if term.op in ("diff", "call"):
            raise UndecidedError("Take the limit first, and then use its value.")
        term = replace(term, args=tuple(map(resolve, term.args)))
        if term.op != "plim":
            return term
        limit, used = _resolve_limit(scope, term)
        assumptions.update(used)
        return limit

    return resolve
