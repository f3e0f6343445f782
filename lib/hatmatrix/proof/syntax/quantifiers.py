"""What a statement ranges over besides its instance: free indices, the design, and growing n."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import product

import sympy

from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.scope import Claim, Scope, Symbol
from hatmatrix.proof.syntax.terms import MOMENTS, Size, Term


def iter_index_renamings(general: Term, specific: Term) -> Iterator[Term]:
    """Yield each case of `general` whose free indices are those of `specific`, if it has any."""
    indices = general.free_indices
    candidates = specific.free_indices or [index for index in indices if not index.args]
    for choice in product(candidates, repeat=len(indices)):
        renaming = {index.value: value for index, value in zip(indices, choice, strict=True)}
        if all(
            index.shape == value.shape
            and all(arg.substitute(renaming) in value.args for arg in index.args)
            for index, value in zip(indices, choice, strict=True)
        ):
            yield general.substitute(renaming)


def validate_quantified_symbol(scope: Scope, symbol: Symbol) -> None:
    """Raise if `scope` restricts `symbol`, so that a claim on it is not for all of its values."""
    sides = [x for c in scope.claims if c.relation != "fixed" for x in (c.left, c.right)]
    if symbol.kind != "size" and (symbol.body or symbol.name in scope.collect_names(*sides)):
        raise NotationError(
            f"The givens restrict {symbol.name}, so a claim cannot be for all {symbol.name}. "
            "Delete the quantifier, or declare another symbol and use that."
        )


def has_distinct_indices(*terms: Term) -> bool:
    """Return whether `terms` need a pair i ≠ j, which a size of 1 does not have."""
    indices = (index for term in terms for index in term.free_indices)
    return any(arg.op == "distinct" for index in indices for arg in index.args)


def find_unsupported_entry(
    scope: Scope, used: Iterable[Term], stated: Iterable[Term]
) -> Term | None:
    """Return an index in `used` that needs a larger size than `stated` presupposes."""
    hypotheses = (side for claim in scope.claims for side in (claim.left, claim.right))
    presupposed = _list_least_sizes(scope, stated) + [
        item for item in _list_least_sizes(scope, hypotheses) if not item[0].free_indices
    ]
    for index, least_size in _list_least_sizes(scope, used):
        sizes = [size for other, size in presupposed if other.shape == index.shape]
        if not index.shape[0].is_number and least_size > max(sizes, default=1):
            return index
    return None


def _list_least_sizes(scope: Scope, terms: Iterable[Term]) -> list[tuple[Term, int]]:
    """Return each constant index, and each free one that differs from another, with its size."""
    terms = list(terms)
    parts = scope.iter_reachable(*terms)
    sizes = [(x, int(x.value.name)) for x in parts if x.op == "index" and not x.free_indices]
    for index in (index for term in terms for index in term.free_indices):
        sizes.append((index, 1 + sum(arg.op == "distinct" for arg in index.args)))
    return sizes


def uses_design(scope: Scope, *terms: Term) -> bool:
    """Return whether `terms` may change with the outcome of a random design."""
    return bool(scope.design_names) and (
        scope.has_moments(*terms) or not scope.design_names.isdisjoint(scope.collect_names(*terms))
    )


def averages_over_design(scope: Scope, term: Term) -> bool:
    """Return whether `term` is a moment that is not conditional on the model's random design."""
    if term.op not in MOMENTS or not scope.design_names:
        return False
    conditions = (scope.symbols[name].term for name in term.value or ())
    return scope.design_names.isdisjoint(scope.collect_names(*conditions))


def get_degree(scope: Scope, term: Term) -> int:
    """Return a bound on the degree of `term` in the random symbols, or of any moment in it."""
    if term.op == "name" and term.value in scope.random_names:
        return 1
    body = scope.get_body(term)
    degrees = [get_degree(scope, part) for part in ([body] if body else term.args)]
    if term.op in ("mul", "Cov"):
        return sum(degrees)
    factor = 2 if term.op == "V" else abs(term.value) if term.op == "power" else 1
    return factor * max(degrees, default=0)


def find_weakened_word(scope: Scope, *terms: Term) -> str | None:
    """Return a word of the givens that a counterexample to a claim on `terms` may violate.

    "Unbiased" means for every value of the parameter, and is assumed for one. "Independent" is
    assumed as uncorrelated, which is all that it says of the first two moments. The entries of a
    single column are independent in a counterexample, but functions of them may not be.
    Uncorrelated normal symbols are independent.
    """
    if "unbiased" in scope.weakened_words:
        return "unbiased"
    if not scope.weakened_words:
        return None
    moments = (part for claim in scope.claims for part in claim.left.walk() if part.op == "Cov")
    operands = (arg.args[0] if arg.op == "entry" else arg for x in moments for arg in x.args)
    is_about_entries = len(scope.random_names) == 1 and all(
        operand.op == "name" and operand.value in scope.random_names for operand in operands
    )
    is_exact = is_about_entries or set(scope.random_names) <= set(scope.normal_names)
    is_quadratic = all(
        get_degree(scope, term) <= 2 and not scope.uses_random_symbol(term) for term in terms
    )
    is_design_fixed = not scope.design_names and not scope.unfixed_names
    return None if is_design_fixed and (is_exact or is_quadratic) else "independent"


@lru_cache(maxsize=4096)
def has_operation(scope: Scope, operations: tuple[str, ...], *terms: Term) -> bool:
    return any(part.op in operations for part in scope.iter_reachable(*terms))


def is_limit_claim(scope: Scope, claim: Claim) -> bool:
    return has_operation(scope, ("plim",), claim.left, claim.right)


def get_sample_size(scope: Scope) -> Size:
    """Return the size that grows in a limit: n, else N, else T, else the first declared."""
    names = scope.get_names_of_kind("size")
    return sympy.Symbol(next((name for name in ("n", "N", "T", *names) if name in names), "n"))


def varies_with_sample(scope: Scope, term: Term) -> bool:
    """Return whether `term` is random, or may change as the sample size grows."""
    size = get_sample_size(scope)
    return (
        scope.is_random(term)
        or uses_design(scope, term)
        or scope.has_moments(term)
        or size.name in scope.collect_names(term)
        or any(
            size in dimension.free_symbols
            for part in scope.iter_reachable(term)
            for dimension in (*part.shape, *([part.value] if part.op == "size_power" else []))
            if dimension is not None  # a 0 or an I that its context has not yet sized
        )
    )
