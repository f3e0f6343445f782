"""The search for small instances, integer where possible, that satisfy a model's hypotheses."""

import random
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import islice, product

from hatmatrix.proof.evaluation.evaluator import (
    Evaluator,
    Values,
    evaluate_shape,
)
from hatmatrix.proof.evaluation.instance_attempt import STEPS_PER_ATTEMPT, InstanceAttempt
from hatmatrix.proof.evaluation.matrices import ExactMatrix
from hatmatrix.proof.syntax.quantifiers import (
    has_operation,
)
from hatmatrix.proof.syntax.scope import Scope, StepBudget, UndecidedError
from hatmatrix.proof.syntax.terms import MOMENTS, ONE, Term

MAX_ATTEMPTS = 48
MAX_SIZE = 5
_STEPS_PER_SEARCH = 200_000
_VERIFICATION_SEEDS = (1, 2, 3)


def _filter_allowed_sizes(scope: Scope, choices: Iterable[Iterable[int]]) -> Iterator[Values]:
    """Yield the choices that give valid shapes and satisfy the hypotheses on sizes alone."""
    names = scope.get_names_of_kind("size")
    claims = [
        c
        for c in scope.claims
        if scope.collect_names(c.left, c.right) <= set(names)
        and not has_operation(scope, (*MOMENTS, "plim"), c.left, c.right)
    ]
    shapes = {symbol.shape for symbol in scope.symbols.values()}
    for name in scope.get_names_of_kind("groups"):  # no group is empty
        row_count, group_count = scope.symbols[name].shape
        shapes.add((row_count - group_count + 1, ONE))
    for choice in choices:
        sizes: Values = {name: ExactMatrix.column(n) for name, n in zip(names, choice, strict=True)}
        evaluate = Evaluator(scope, sizes, StepBudget(STEPS_PER_ATTEMPT))
        with suppress(UndecidedError):
            has_valid_shapes = all(min(evaluate_shape(shape, sizes)) > 0 for shape in shapes)
            if has_valid_shapes and all(map(evaluate.satisfies, claims)):
                yield sizes


def _iter_smallest_sizes(scope: Scope, choices: tuple[int, ...]) -> Iterator[Values]:
    combinations = product(choices, repeat=len(scope.get_names_of_kind("size")))
    return _filter_allowed_sizes(scope, sorted(islice(combinations, 3**6), key=sum))


def _has_residual_df(scope: Scope, sizes: Values, minimum: int) -> bool:
    """Return whether k > 1 and n - k >= `minimum`, where n and k count rows and regressors."""
    if "n" not in sizes or "k" not in sizes or scope.group_size:  # k groups of n have n k rows
        return True
    return bool(sizes["k"][0] > 1 and sizes["n"][0] - sizes["k"][0] >= minimum)


def _iter_sizes(scope: Scope) -> Iterator[Values]:
    """Yield sizes that the model allows: the smallest first, then random ones."""
    for sizes in islice(_iter_smallest_sizes(scope, (1, 2, 3)), 6):
        yield from (sizes, sizes)
    names = scope.get_names_of_kind("size")
    rng = random.Random(0)
    largest = MAX_SIZE + len(names) // 3
    # The size declared first is usually n, which the others must not exceed.
    draws = ([rng.randint(1, largest) for _ in names] for _ in range(40 * MAX_ATTEMPTS))
    yield from _filter_allowed_sizes(
        scope, (sorted(draw, reverse=True) if i % 2 else draw for i, draw in enumerate(draws))
    )


class InstanceSearch:
    """A model's instances, computed lazily and cached."""

    def __init__(self, scope: Scope, exact_roots: bool = False) -> None:
        self.scope, self.exact_roots = scope, exact_roots
        self._sizes = _iter_sizes(scope)
        self._size_choices: list[Values] = []
        self._results: dict[tuple[int, bool], tuple[Values | None, int]] = {}

    def _iter_instances(self, require_general_sizes: bool) -> Iterator[Values]:
        spent_steps = 0
        for index in range(MAX_ATTEMPTS):
            self._size_choices += islice(self._sizes, int(index == len(self._size_choices)))
            if index == len(self._size_choices) or spent_steps > _STEPS_PER_SEARCH:
                return
            sizes = self._size_choices[index]
            if require_general_sizes and not _has_residual_df(self.scope, sizes, 1):
                continue
            # Blocks of the identity satisfy hypotheses that no random draw would.
            for identity_blocks in (False, True):
                if (index, identity_blocks) not in self._results:
                    attempt = InstanceAttempt(
                        self.scope, sizes, index, identity_blocks, self.exact_roots
                    )
                    self._results[index, identity_blocks] = (
                        attempt.run(),
                        attempt.budget.remaining_steps,
                    )
                values, remaining_steps = self._results[index, identity_blocks]
                spent_steps += STEPS_PER_ATTEMPT - remaining_steps
                if values is not None:
                    yield values
                    break

    def __iter__(self) -> Iterator[Values]:
        return self._iter_instances(require_general_sizes=False)

    def is_satisfiable(self) -> bool:
        """Return whether an instance has n > k > 1. Without one, a proof could be vacuous."""
        return bool(self.verification_instances)

    @cached_property
    def smallest_instance(self) -> Values | None:
        """An instance at the smallest sizes, where a hypothesis on i ≠ j says nothing."""
        sizes = next(_iter_smallest_sizes(self.scope, (1, 2)), None)
        return sizes and InstanceAttempt(self.scope, sizes, 0, False, self.exact_roots).run()

    @cached_property
    def verification_instances(self) -> list[Values]:
        """The first instance with n > k > 1, and a less degenerate one if a few draws find it."""
        instances = list(islice(self._iter_instances(require_general_sizes=True), 1))
        # Many errors vanish where a size or n − k is 1.
        larger_sizes = (
            sizes
            for sizes in _iter_smallest_sizes(self.scope, (2, 3, 4))
            if _has_residual_df(self.scope, sizes, 2)
        )
        if instances and (sizes := next(larger_sizes, None)) is not None:
            attempts = (
                InstanceAttempt(self.scope, sizes, seed, False, self.exact_roots).run()
                for seed in _VERIFICATION_SEEDS
            )
            instances += islice(filter(None, attempts), 1)
        return instances


_get_search = lru_cache(maxsize=64)(InstanceSearch)


def get_instances(scope: Scope, *terms: Term) -> InstanceSearch:
    """Return the instances of `scope`, of a kind on which `terms` can be evaluated exactly."""
    sides = (side for claim in scope.claims for side in (claim.left, claim.right))
    parts = scope.iter_reachable(*terms, *sides)
    return _get_search(scope, any(part.op == "sqrt" and not part.is_scalar for part in parts))
