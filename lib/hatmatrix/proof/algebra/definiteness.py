"""Whether a term is invertible, of full column rank, or positive, and by which givens."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, reduce
from typing import Any

from hatmatrix.proof.algebra import prover
from hatmatrix.proof.algebra.normal_form.expansion import Expander, get_radicand, split_border
from hatmatrix.proof.algebra.normal_form.factoring import factor_poly
from hatmatrix.proof.algebra.sum_of_squares import (
    get_claim_subject,
    is_sum_of_squares,
)
from hatmatrix.proof.syntax.declarations import get_definitions
from hatmatrix.proof.syntax.quantifiers import (
    has_distinct_indices,
    is_limit_claim,
    iter_index_renamings,
)
from hatmatrix.proof.syntax.scope import Fact, Scope, UndecidedError
from hatmatrix.proof.syntax.terms import (
    SCALAR,
    Size,
    Term,
    get_factors,
    make_identity,
    make_index,
    make_number,
    make_part,
    make_term,
    make_zero,
    transpose_term,
)

Assumptions = frozenset[Fact]
NO_ASSUMPTIONS: Assumptions = frozenset()
Factors = tuple[Term, ...]
_NONSINGULAR_RELATIONS = ("invertible", ">", "positive definite")


def union_or_none(parts: Iterable[Assumptions | None]) -> Assumptions | None:
    assumptions = NO_ASSUMPTIONS
    for part in parts:
        if part is None:
            return None
        assumptions |= part
    return assumptions


def collect_assumptions(facts: Iterable[Fact]) -> Assumptions:
    """Return the givens that `facts` depend on."""
    assumptions: set[Fact] = set()
    for fact in facts:
        assumptions |= {fact} if fact.kind == "given" else fact.assumptions
    return frozenset(assumptions)


def find_first_proof(attempts: Iterable[Assumptions | None]) -> Assumptions | None:
    return next((assumptions for assumptions in attempts if assumptions is not None), None)


def _get_givens(scope: Scope, *relations: str) -> list[Fact]:
    return [
        fact
        for fact in scope.givens
        if any(c.relation in relations and not is_limit_claim(scope, c) for c in fact.claims)
    ]


def _get_declared_subjects(scope: Scope, term: Term, *relations: str) -> list[tuple[Term, Fact]]:
    """Return the subjects of the hypotheses, at the free indices of `term`."""
    return [
        (subject, fact)
        for fact in _get_givens(scope, *relations)
        for claim in fact.claims
        if claim.relation in relations
        for general in _iter_with_radicand(scope, get_claim_subject(claim))
        for subject in iter_index_renamings(general, term)
    ]


def _iter_with_radicand(scope: Scope, subject: Term) -> Iterator[Term]:
    """A root is positive, or invertible, exactly when its square is."""
    yield subject
    if (root := scope.get_body(subject) or subject).op in ("sqrt", "norm"):
        yield get_radicand(root)


def _find_needed_givens(
    scope: Scope, term: Term, relations: Sequence[str], is_proved: Callable[[list[Fact]], bool]
) -> Assumptions | None:
    """Return a minimal set of the givens with `relations` that `is_proved` accepts."""
    givens = _get_givens(scope, *relations)
    if not scope.has_moments(term):
        givens = [fact for fact in givens if not scope.has_moments(fact.claims[0].left)]
    if not is_proved([*get_definitions(scope), *givens]):
        return None
    for fact in reversed(givens[:]):
        reduced = [other for other in givens if other is not fact]
        if is_proved([*get_definitions(scope), *reduced]):
            givens = reduced
    return frozenset(givens)


@lru_cache(maxsize=4096)
def prove_equal(scope: Scope, left: Term, right: Term) -> Assumptions | None:
    """Return the givens by which a short search proves `left = right`."""
    limit = prover.QUICK_STEP_LIMIT
    return _find_needed_givens(
        scope,
        make_term("sub", left, right),
        ["="],
        lambda facts: prover.is_provable(scope, left, right, facts, limit),
    )


def _are_equal_by_definition(scope: Scope, left: Term, right: Term) -> bool:
    # Factoring is tried next on a scalar, and finds most of what a longer search would.
    limit = prover.QUICK_STEP_LIMIT // (10 if left.is_scalar else 1)
    return left.shape == right.shape and prover.is_provable(
        scope, left, right, get_definitions(scope), limit
    )


# Products


def multiply_factors(factors: Sequence[Term]) -> Term:
    return reduce(lambda left, right: make_term("mul", left, right), factors)


def transpose_factors(factors: Factors) -> Factors:
    return tuple(map(transpose_term, reversed(factors)))


@lru_cache(maxsize=4096)
def split_product(scope: Scope, term: Term) -> tuple[Factors, Factors]:
    """Return the scalar and the matrix factors of `term`, with its definitions written out."""
    if body := scope.get_body(term):
        return split_product(scope, body)
    if term.op == "transpose":
        scalars, matrices = split_product(scope, term.args[0])
        return scalars, transpose_factors(matrices)
    if term.op == "div":
        scalars, matrices = split_product(scope, term.args[0])
        return (*scalars, make_term("power", term.args[1], value=-1)), matrices
    is_column_block = term.op == "part" and len(term.value[0]) == 1 and not term.is_scalar
    if is_column_block and term.args[0].op != "identity":
        scalars, matrices = split_product(scope, term.args[0])
        total = term.args[0].shape[1]
        return scalars, (*matrices, _make_selector(total, term.value[1], term.value[3]))
    if term.op == "mul" and (not term.is_scalar or term.args[0].is_scalar):
        (scalars, matrices), (more_scalars, more) = (split_product(scope, x) for x in term.args)
        return scalars + more_scalars, matrices + more
    return ((term,), ()) if term.is_scalar else ((), (term,))


def _make_selector(total: Size, sizes: tuple[Size, ...], position: int) -> Term:
    return make_part(make_identity(total), (total,), sizes, 0, position)


@lru_cache(maxsize=256)
def get_partitions(scope: Scope) -> list[tuple[Size, tuple[Size, ...]]]:
    """Return each size that the model partitions, with the sizes of its parts."""
    sides = [side for claim in scope.claims for side in (claim.left, claim.right)]
    bodies = [symbol.body for symbol in scope.symbols.values() if symbol.body]
    partitions = (
        pair
        for part in scope.iter_reachable(*sides, *bodies)
        if part.op in ("block", "part")
        for pair in zip(
            (part if part.op == "block" else part.args[0]).shape, part.value, strict=False
        )
    )
    return [pair for pair in dict.fromkeys(partitions) if len(pair[1]) > 1]


def _get_side_by_side_blocks(scope: Scope, term: Term) -> Iterator[tuple[Term, Assumptions]]:
    """Yield each matrix of which `term` is known to be some of the columns."""
    for symbol in scope.symbols.values():
        if (body := symbol.body) and body.op == "block" and len(body.value[0]) == 1:
            yield from [(body, NO_ASSUMPTIONS)] if term in body.args else []
    for fact in _get_givens(scope, "="):
        for claim in fact.claims:
            for block, whole in (claim.left, claim.right), (claim.right, claim.left):
                is_row = claim.relation == "=" and block.op == "block" and len(block.value[0]) == 1
                is_general = not has_distinct_indices(block, whole)
                if is_row and is_general and term in block.args and term != whole:
                    yield whole, frozenset([fact])


@lru_cache(maxsize=4096)
def prove_injective(scope: Scope, factors: Factors, uses_blocks: bool = True) -> Assumptions | None:
    """Return the givens by which the product of matrix `factors` has full column rank.

    `uses_blocks` is False while a matrix is examined for one of its blocks, to avoid a cycle.
    """
    product = multiply_factors(factors)

    def iter_attempts() -> Iterator[Assumptions | None]:
        # If a product is invertible, then each of its right ends is injective.
        declared = _get_declared_subjects(scope, product, *_NONSINGULAR_RELATIONS)
        for fact in _get_givens(scope, "="):
            equations = (
                claim
                for claim in fact.claims
                if claim.relation == "=" and not has_distinct_indices(claim.left, claim.right)
            )
            declared += [
                (claim.left, fact) for claim in equations if _is_plainly_invertible(claim.right)
            ]
        for subject, fact in declared:
            matrices = split_product(scope, subject)[1] or tuple(get_factors(subject))
            for candidate in matrices, transpose_factors(matrices):
                if candidate[-len(factors) :] == factors and not product.is_scalar:
                    yield frozenset([fact])
        for cut in range(1, len(factors)):
            halves = factors[:cut], factors[cut:]
            yield union_or_none(prove_injective(scope, half, uses_blocks) for half in halves)
        if len(factors) > 1:
            if factors[-1].op == "part":
                yield _prove_invertible_block(
                    scope, make_term("mul", transpose_term(product), product)
                )
            return
        if product.op in ("ones", "index", "identity") or _has_kind(
            scope, product, "ones", "groups"
        ):
            yield NO_ASSUMPTIONS
        if uses_blocks and (border := split_border(product)):
            others, _, _, complement = border
            gram = make_term("mul", transpose_term(others), others)
            yield union_or_none(prove_invertible(scope, part) for part in (gram, complement))
        if product.op == "part" and product.args[0].op == "identity":
            yield NO_ASSUMPTIONS if len(product.value[0]) == 1 else None
        for whole, assumptions in _get_side_by_side_blocks(scope, product):
            # A wider matrix has another size, which rules out a circular argument.
            scalars, matrices = split_product(scope, whole)
            if whole.shape != product.shape and matrices and not scalars:
                yield union_or_none([assumptions, prove_injective(scope, matrices, False)])
        if product.shape[0] == product.shape[1]:
            untransposed = product.args[0] if product.op == "transpose" else product
            yield _prove_invertible_as_written(scope, untransposed)

    return find_first_proof(iter_attempts())


def _is_plainly_invertible(term: Term) -> bool:
    return term.op == "identity" or (term.op == "power" and term.value < 0)


def _has_kind(scope: Scope, term: Term, *kinds: str) -> bool:
    return term.op == "name" and term.value in scope.get_names_of_kind(*kinds)


def split_quadratic_form(factors: Factors) -> Iterator[tuple[Factors, Factors]]:
    """Yield each P and Z for which `factors` is Z'P Z, the longest Z first."""
    for count in reversed(range(1, len(factors) // 2 + 1)):
        if factors[:count] == transpose_factors(factors[-count:]):
            yield factors[count:-count], factors[-count:]


# Invertibility


@lru_cache(maxsize=4096)
def prove_invertible(scope: Scope, term: Term) -> Assumptions | None:
    """Return the givens that make `term` invertible, or None if that is not proved."""

    def iter_attempts() -> Iterator[Assumptions | None]:
        yield _prove_invertible_as_written(scope, term)
        if body := scope.get_body(term):
            yield prove_invertible(scope, body)
            return
        declared = _get_declared_subjects(scope, term, *_NONSINGULAR_RELATIONS)
        for subject, fact in declared:
            forms = [subject] if term.is_scalar else [subject, make_term("transpose", subject)]
            if any(_are_equal_by_definition(scope, form, term) for form in forms):
                yield frozenset([fact])
        scalars, matrices = split_product(scope, term)
        if scalars and matrices:  # σ² X'X is written (σ² X') X
            parts = (*scalars, multiply_factors(matrices))
            yield union_or_none(prove_invertible(scope, part) for part in parts)
        yield prove_positive(scope, term)
        if term.is_scalar:
            yield _prove_nonzero_by_factoring(scope, term, declared)
        elif not scalars:
            yield prove_injective(scope, matrices)
            yield prove_injective(scope, transpose_factors(matrices))
        yield _prove_invertible_update(scope, term)
        yield _prove_invertible_block(scope, term)
        yield _prove_by_search(scope, term, True)

    return find_first_proof(iter_attempts())


def _prove_invertible_as_written(scope: Scope, term: Term) -> Assumptions | None:
    for subject, fact in _get_declared_subjects(scope, term, *_NONSINGULAR_RELATIONS):
        if subject == term:
            return frozenset([fact])
    if term.op in ("number", "identity") or _has_kind(scope, term, "size", "positive"):
        return NO_ASSUMPTIONS
    if term.op == "power" and term.value <= 0:
        return NO_ASSUMPTIONS  # its base is checked when the power itself is visited
    if term.op == "norm":
        return prove_invertible(scope, get_radicand(term))
    if term.op == "diag":
        return prove_invertible(scope, _make_diagonal_entry(term))
    is_product = term.op in ("neg", "transpose", "power", "mul", "div", "sqrt", "det", "size_power")
    if is_product and all(part.shape[0] == part.shape[1] for part in term.args):
        return union_or_none(prove_invertible(scope, part) for part in term.args)
    return None


def _make_diagonal_entry(diagonal: Term) -> Term:
    """Return the entry of `diagonal` at an index of its own."""
    (column,) = diagonal.args
    if (
        column.op == "sum"
        and column.args[0].op == "mul"
        and column.args[0].args[0] == column.args[1]
    ):
        return column.args[0].args[1]  # the column of an indexed definition
    return make_term("entry", column, make_index("diagonal", column.shape[0]))


def _prove_invertible_update(scope: Scope, term: Term) -> Assumptions | None:
    """A ± u v' is invertible if A is and 1 ± v'A⁻¹u is not 0."""
    if term.op not in ("add", "sub") or term.is_scalar:
        return None
    base, (scalars, factors) = term.args[0], split_product(scope, term.args[1])
    cut = next((i + 1 for i, factor in enumerate(factors) if factor.shape[1] == 1), None)
    if cut is None or (assumptions := prove_invertible(scope, base)) is None:
        return None
    inverse = make_term("power", base, value=-1)
    product = multiply_factors(
        [*scalars, multiply_factors([*factors[cut:], inverse, *factors[:cut]])]
    )
    denominator = make_term(term.op, make_number(1), product)
    return union_or_none([assumptions, prove_invertible(scope, denominator)])


def _prove_invertible_block(scope: Scope, term: Term) -> Assumptions | None:
    """A Schur complement is invertible: its inverse is a block of the whole matrix's inverse."""
    for subject, fact in _get_declared_subjects(scope, term, *_NONSINGULAR_RELATIONS):
        for total, sizes in get_partitions(scope):
            for position, size in enumerate(sizes):
                if (total, size) == (subject.shape[0], term.shape[0]):
                    inverse = make_term("power", subject, value=-1)
                    block = make_part(inverse, sizes, sizes, position, position)
                    one = make_number(1) if term.is_scalar else make_identity(size)
                    assumptions = prove_equal(scope, make_term("mul", term, block), one)
                    if assumptions is not None:
                        return assumptions | {fact}
    return None


def _prove_nonzero_by_factoring(
    scope: Scope, term: Term, declared: list[tuple[Term, Fact]]
) -> Assumptions | None:
    """A scalar is nonzero if each factor of its numerator divides a declared nonzero scalar."""

    def try_factoring(facts: list[Fact]) -> Assumptions | None:
        with suppress(UndecidedError):
            expander = prover.make_expander(scope, facts, prover.QUICK_STEP_LIMIT)
            expander.expand(term)
            expander.complete_rules(20)
            nonzero_factors = {
                factor: frozenset([fact])
                for subject, fact in declared
                if subject.is_scalar
                for factor in _factor_numerator(expander, subject)
                if factor
            }
            return union_or_none(map(nonzero_factors.get, _factor_numerator(expander, term)))
        return None

    equations = _find_needed_givens(
        scope, term, ["="], lambda facts: try_factoring(facts) is not None
    )
    if equations is None:
        return None
    ordered = [fact for fact in scope.givens if fact in equations]
    return union_or_none([equations, try_factoring([*get_definitions(scope), *ordered])])


def _factor_numerator(expander: Expander, term: Term) -> list[frozenset[Any]]:
    """Return the factors of the numerator of `term`, except those that are plainly positive.

    An empty one stands for 0, or for what is too large to factor.
    """
    poly = expander.clear_denominators(expander.expand(term))
    if not (found := factor_poly(poly, expander.algebra.budget)):
        return [frozenset()]
    positive = expander.algebra.positive
    return [
        frozenset(factor.items())
        for factor, _ in found[1]
        if not all(value > 0 and positive.issuperset(dict(s)) for (s, _), value in factor.items())
    ]


# Signs


def prove_inequality(scope: Scope, term: Term, strictly: bool) -> Assumptions | None:
    """Like `prove_positive`, but `term` need not be written as a sum of squares."""
    assumptions = prove_positive(scope, term, strictly)
    return _prove_by_search(scope, term, strictly) if assumptions is None else assumptions


@lru_cache(maxsize=4096)
def _prove_by_search(scope: Scope, term: Term, strictly: bool) -> Assumptions | None:
    limit = prover.QUICK_STEP_LIMIT
    return _find_needed_givens(
        scope,
        term,
        ["=", ">", ">=", "positive definite"],
        lambda facts: is_sum_of_squares(scope, term, facts, limit, strictly),
    )


@lru_cache(maxsize=4096)
def prove_positive(scope: Scope, term: Term, strictly: bool = True) -> Assumptions | None:
    """Return the givens that make `term`, as written, positive (definite) or nonnegative."""
    relations = (">", "positive definite", *(() if strictly else (">=",)))
    for subject, fact in _get_declared_subjects(scope, term, *relations):
        if subject == term:
            return frozenset([fact])
    if term.op in ("number", "identity") or _has_kind(scope, term, "size", "positive"):
        return NO_ASSUMPTIONS
    if body := scope.get_body(term):
        return prove_positive(scope, body, strictly)
    if not strictly and term.op in ("zero", "V", "norm", "sqrt", "rank"):
        return NO_ASSUMPTIONS
    match term.op:
        case "add":
            return find_first_proof(
                union_or_none(prove_positive(scope, *pair) for pair in ((a, strictly), (b, False)))
                for a, b in (term.args, term.args[::-1])
            )
        case "power" if term.is_scalar and term.value % 2 == 0:
            return prove_invertible(scope, term.args[0]) if strictly else NO_ASSUMPTIONS
        case "power" if strictly and term.value < 0:  # its base is invertible, or it is undefined
            return find_first_proof(prove_positive(scope, term.args[0], x) for x in (True, False))
        case "power" | "transpose" | "tr" | "E" | "div" | "sqrt" | "det" | "size_power":
            return union_or_none(prove_positive(scope, arg, strictly) for arg in term.args)
        case "norm":
            return prove_invertible(scope, get_radicand(term))
        case "sum" if not (strictly and any(x.op == "distinct" for x in term.args[1].args)):
            return prove_positive(scope, term.args[0], strictly)
        case "diag":
            return prove_positive(scope, _make_diagonal_entry(term), strictly)
        case "name" if not term.is_scalar:
            return _prove_positive_diagonal(scope, term, relations)
        case "entry" if len(term.args) == 3 and term.args[1] == term.args[2]:
            return prove_positive(scope, term.args[0], strictly)
        case "entry" if _is_group_count(scope, term):
            return NO_ASSUMPTIONS
        case "part" if term.value[0] == term.value[1] and term.value[2] == term.value[3]:
            return prove_positive(scope, term.args[0], strictly)
        case "mul":
            return find_first_proof(_iter_product_attempts(scope, term, strictly))
    return None


def _prove_positive_diagonal(
    scope: Scope, term: Term, relations: Sequence[str]
) -> Assumptions | None:
    """Return the givens that `term` is 0 off its diagonal, and has `relations` to 0 on it."""
    if term.shape[0] != term.shape[1]:
        return None
    row = make_index("diagonal", term.shape[0])
    column = make_index("off_diagonal", term.shape[0], Term("distinct", (row,)))
    entry = make_term("entry", term, row, row)
    for subject, fact in _get_declared_subjects(scope, entry, *relations):
        if subject == entry:
            off_diagonal = make_term("entry", term, row, column)
            is_diagonal = prove_equal(scope, off_diagonal, make_zero(SCALAR))
            return union_or_none([frozenset([fact]), is_diagonal])
    return None


def _is_group_count(scope: Scope, entry: Term) -> bool:
    scalars, matrices = split_product(scope, entry.args[0])
    return (
        not scalars
        and len(matrices) == 2
        and _has_kind(scope, transpose_term(matrices[0]), "groups")
        and (matrices[1].op == "ones" or _has_kind(scope, matrices[1], "ones"))
    )


def _iter_product_attempts(
    scope: Scope, term: Term, strictly: bool
) -> Iterator[Assumptions | None]:
    """Match Z'Z, or Z'P Z with P positive, times positive scalars."""
    if any(arg.is_scalar for arg in term.args):
        yield union_or_none(prove_positive(scope, arg, strictly) for arg in term.args)
    written = get_factors(term)
    weights = [f for f in written if f.is_scalar and prove_positive(scope, f, strictly) is not None]
    rest = tuple(factor for factor in written if factor not in weights)
    splits = [(tuple(weights), rest)]
    if not any(factor.is_scalar for factor in rest):
        parts = [split_product(scope, factor) for factor in rest]
        scalars, matrices = (sum(column, ()) for column in zip(*parts or [((), ())], strict=True))
        splits.append(((*weights, *scalars), matrices))
    for scalars, matrices in splits:
        for middle, outer in split_quadratic_form(matrices):
            signed = [*scalars, *([multiply_factors(middle)] if middle else [])]
            assumptions = union_or_none(prove_positive(scope, part, strictly) for part in signed)
            if assumptions is not None and strictly:
                assumptions = union_or_none([assumptions, prove_injective(scope, outer)])
            yield assumptions
