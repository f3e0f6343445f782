"""One attempt to satisfy a model's hypotheses at given sizes, from one seed."""

import random
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, combinations_with_replacement, product
from typing import Any

import sympy
from sympy.polys.polyerrors import BasePolynomialError, PolynomialError

from hatmatrix.proof.evaluation.arithmetic import (
    UndefinedValueError,
    compute_sign,
    decompose_ldl,
)
from hatmatrix.proof.evaluation.distribution import SUPPORT_POINT_KEY
from hatmatrix.proof.evaluation.evaluator import (
    Evaluator,
    Key,
    NotLinearError,
    Values,
    Variant,
    evaluate_shape,
)
from hatmatrix.proof.evaluation.linear_systems import is_linear, solve_linear_system
from hatmatrix.proof.evaluation.matrices import ExactMatrix, make_symbolic_matrix, reduce_rows
from hatmatrix.proof.evaluation.replication import holds_for_large_samples, make_evaluator
from hatmatrix.proof.evaluation.support import holds_almost_surely
from hatmatrix.proof.syntax.dependencies import compute_moment_order
from hatmatrix.proof.syntax.quantifiers import (
    averages_over_design,
    is_limit_claim,
    uses_design,
)
from hatmatrix.proof.syntax.scope import Claim, Scope, StepBudget, UndecidedError
from hatmatrix.proof.syntax.terms import MOMENTS, ONE, Shape, Term, make_term

STEPS_PER_ATTEMPT = 30_000
_STEPS_PER_COSTLY_INSTANCE = 11_000
_FIRST_SCALED_SEED = 13
_MAX_REDRAWS = 12
# Tried in turn when hypotheses restrict the support: normal first, then ever more skewed.
_SUPPORT_POINTS = tuple(map(sympy.Rational, ("0", "1", "-1", "1/2", "-1/2", "1/8", "-1/8")))


def get_moment_shapes(scope: Scope) -> dict[Key, Shape]:
    rows = {name: scope.symbols[name].shape[0] for name in scope.random_names}
    pairs = combinations_with_replacement(rows, 2)
    means: dict[Key, Shape] = {(u,): (rows[u], ONE) for u in rows}
    return means | {(u, v): (rows[u], rows[v]) for u, v in pairs}


def _move_to_alternate(claim: Claim) -> Claim:
    """Return `claim` as it is stated of a random design's other outcome."""
    left, right = (Term("alternate", (side,), side.shape) for side in (claim.left, claim.right))
    return Claim(claim.relation, left, right)


def _get_base_key(key: Key) -> Any:
    return key.key if isinstance(key, Variant) else key


class InstanceAttempt:
    """Draws every symbol at random, then changes one symbol per violated hypothesis."""

    def __init__(
        self, scope: Scope, sizes: Values, seed: int, identity_blocks: bool, exact_roots: bool
    ) -> None:
        self.exact_roots = exact_roots  # whether to draw definite matrices as squares
        self.scope, self.rng, self.identity_blocks = scope, random.Random(seed), identity_blocks
        self.is_first = seed == 0  # all ones, the easiest instance to verify by hand
        self.budget = StepBudget(STEPS_PER_ATTEMPT)
        self.values: dict[Key, Any] = {**sizes, "pi": ExactMatrix.column(sympy.pi)}
        self._dependencies: dict[Claim, list[Key]] = {}
        drawn_names = scope.get_names_of_kind("fixed", "positive", "ones", "groups")
        self.shapes: dict[Any, Shape] = {
            name: scope.symbols[name].shape for name in drawn_names if name != "pi"
        }
        self.shapes |= get_moment_shapes(scope)
        for key, shape in list(self.shapes.items()) if scope.design_names else ():
            if key in scope.design_names or isinstance(key, tuple):
                self.shapes[Variant("alternate", key)] = shape
        self.limit_claims = [claim for claim in scope.claims if is_limit_claim(scope, claim)]
        for name in scope.random_names if self.limit_claims else ():
            self.shapes[Variant("limit", name)] = scope.symbols[name].shape
        for key in self.shapes:
            self.values[key] = self._draw(key)
        # An inequality may fail only for small or for large numbers.
        for name in (
            scope.get_names_of_kind("fixed", "positive") if seed >= _FIRST_SCALED_SEED else ()
        ):
            if name != "pi" and seed % 2:
                self.values[name] *= sympy.Integer(10) ** self.rng.choice((-1, -1, 1))

    def _draw(self, full_key: Key, structured: bool = False) -> ExactMatrix:
        rows, columns = evaluate_shape(self.shapes[full_key], self.values)
        key = _get_base_key(full_key)
        choose, draw_uniform = self.rng.choice, self.rng.random
        if isinstance(key, tuple):
            if key == key[:1] * 2:
                return ExactMatrix.diagonal(
                    [choose((2, 3, 4)) ** (3 if structured else 1) for _ in range(rows)]
                )
            return ExactMatrix.from_function(rows, columns, lambda *_: choose((0, 0, 1)))
        symbol = self.scope.symbols[key]
        if symbol.kind == "ones":
            return ExactMatrix.full(rows, 1, 1)
        if symbol.kind == "groups":
            extra_rows = (self.rng.randrange(columns) for _ in range(rows - columns))
            groups = sorted([*range(columns), *extra_rows])
            return ExactMatrix.from_function(rows, columns, lambda i, j: int(groups[i] == j))
        if symbol.kind == "positive":
            default_choices = (1,) if self.identity_blocks else (2,) if self.is_first else (2, 2, 3)
            return ExactMatrix.column(choose((1, 2, 3) if structured else default_choices))
        if self.is_first and not (structured or self.identity_blocks):
            return ExactMatrix.full(rows, columns, 1)
        if (self.identity_blocks and not structured) or (structured and draw_uniform() < 0.3):
            shift = self.rng.randrange(rows) if structured else 0
            return ExactMatrix.from_function(
                rows, columns, lambda i, j: int(i == (j + shift) % max(rows, columns))
            )
        digits = (0, 1, 1, 2, -1) if rows * columns > 1 else (1, 2, 3, -1, 2, 0)
        entries = [choose(digits) for _ in range(rows * columns)]
        if rows > 1:  # a leading 1 makes the arithmetic short, and the example less degenerate
            entries[0] = choose((1, 1, 1, 0)) if structured else 1
        if structured and columns == 1 < rows and self._has_indexed_claims and draw_uniform() < 0.5:
            return ExactMatrix.from_function(rows, 1, lambda *_: choose((1, 2, 3, 4)))
        if structured and rows == columns and draw_uniform() < 0.8:
            return self._draw_structured_square(key, ExactMatrix(rows, columns, entries))
        if draw_uniform() < (0.6 if structured else 0):
            entries[::columns] = [1] * rows
        elif columns > 1 and draw_uniform() < 0.2:
            entries[columns - 1 :: columns] = entries[::columns]
        return ExactMatrix(rows, columns, entries)

    def _draw_structured_square(self, name: str, matrix: ExactMatrix) -> ExactMatrix:
        """Return a positive definite matrix or a projection, of the size of the random `matrix`."""
        size, draw_uniform = matrix.rows, self.rng.random
        if draw_uniform() < 0.35:
            definite = matrix @ matrix.T + ExactMatrix.identity(size)
            return definite @ definite if self.exact_roots else definite
        if size > 1 and not self._is_symmetric(name) and draw_uniform() < 0.4:
            return self._draw_oblique_projection(size)
        if draw_uniform() < 0.6:
            return ExactMatrix.diagonal([self.rng.choice((0, 1)) for _ in range(size)])
        spanning_rows = matrix.T.get_rows()[: self.rng.randint(1, size)]
        if not (basis_rows := reduce_rows(spanning_rows).values()):
            return ExactMatrix.full(size, size, 0)
        basis = ExactMatrix(len(basis_rows), size, chain(*basis_rows))
        gram_inverse = (basis @ basis.T).invert()
        assert gram_inverse is not None
        return basis.T @ gram_inverse @ basis

    @cached_property
    def _has_indexed_claims(self) -> bool:
        return any(
            claim.left.free_indices or claim.right.free_indices for claim in self.scope.claims
        )

    def _is_symmetric(self, name: str) -> bool:
        term = self.scope.symbols[name].term
        return Claim("=", make_term("transpose", term), term) in self.scope.claims

    def _draw_oblique_projection(self, size: int) -> ExactMatrix:
        """Return [[I, B], [0, 0]], which is idempotent for any B."""
        rank = self.rng.randrange(1, size)
        return ExactMatrix.from_function(
            size,
            size,
            lambda i, j: self.rng.choice((1, 2, -1)) if i < rank <= j else int(i == j < rank),
        )

    def _make_evaluator(
        self, overrides: Values, claims: Iterable[Claim] = (), linear: bool = False
    ) -> Evaluator:
        sides = [x for c in claims if c in self.limit_claims for x in (c.left, c.right)]
        return make_evaluator(self.scope, {**self.values, **overrides}, self.budget, sides, linear)

    def _get_dependencies(self, claim: Claim) -> list[Key]:
        """Return the keys that `claim` depends on, the most likely to be unconstrained first."""
        if claim not in self._dependencies:
            self._dependencies[claim] = self._find_dependencies(claim)
        return self._dependencies[claim]

    def _find_dependencies(self, claim: Claim) -> list[Key]:
        scope, sides = self.scope, (claim.left, claim.right)
        names, is_limit = scope.collect_names(*sides), claim in self.limit_claims
        is_alternate = claim.left.op == "alternate"
        uses_both = any(averages_over_design(scope, x) for x in scope.iter_reachable(*sides))

        def is_used(key: Key) -> bool:
            base = _get_base_key(key)
            if not set(base if isinstance(base, tuple) else [base]) <= names:
                return False
            if isinstance(key, Variant):
                return is_limit if key.label == "limit" else is_alternate or uses_both
            if isinstance(key, tuple) and is_limit:
                return scope.has_moments(*sides)
            is_replaced = is_alternate and Variant("alternate", base) in self.shapes
            return (uses_both or not is_replaced) and key not in scope.get_names_of_kind("ones")

        return list(filter(is_used, reversed(self.shapes)))

    def _solve_linear(self, key: Key, claims: list[Claim]) -> ExactMatrix | None:
        """Solve the `claims` that are linear in `key`. Free entries keep their current values."""
        current = self.values[key]
        variables = make_symbolic_matrix("x", *current.shape)
        shared = self._make_evaluator({key: variables}, linear=True)
        base = _get_base_key(key)
        equations = (
            list((variables - variables.T).entries)
            if isinstance(base, tuple) and base == base[:1] * 2
            else []
        )
        for claim in claims:
            try:
                if claim.relation == "=":
                    evaluate = shared
                    if claim in self.limit_claims:
                        evaluate = self._make_evaluator({key: variables}, [claim], linear=True)
                    difference = make_term("sub", claim.left, claim.right)
                    cases = evaluate.iter_index_cases(difference)
                    differences = [entry for case in cases for entry in case(difference).entries]
                    if not is_linear(differences, variables, self.budget):
                        raise NotLinearError
                    equations += differences
            except NotLinearError, UndefinedValueError, PolynomialError:
                if claim is claims[-1]:
                    return None
        return solve_linear_system(equations, variables, current)

    def _iter_stated_moments(self, claim: Claim) -> Iterator[tuple[Key, ExactMatrix]]:
        """Yield the mean or variance that `claim` states outright, which saves solving for it."""
        moment, scope = claim.left, self.scope
        if claim.relation != "=" or scope.design_names or scope.has_moments(claim.right):
            return
        for name in scope.random_names if moment.op in MOMENTS else ():
            u, mean = scope.symbols[name].term, self.values[name,]
            square = make_term("mul", u, make_term("transpose", u))
            if moment.args in ((u,), (square,)) and not claim.right.free_indices:
                value = self._make_evaluator({}, [claim])(claim.right)
                if (moment.op, moment.args) == ("E", (u,)):
                    yield (name,), value
                elif value == value.T:
                    yield (name, name), value - mean @ mean.T if moment.op == "E" else value

    def _iter_square_roots(self, key: Key, claim: Claim) -> Iterator[ExactMatrix]:
        """Yield a solution of d² = c, the notation's form of d = √c."""
        for square, value in ((claim.left, claim.right), (claim.right, claim.left)):
            is_square = square.op == "power" and square.value == 2 and square.is_scalar
            if is_square and (square.args[0].op, square.args[0].value) == ("name", key):
                number = next(self._make_evaluator({}, [claim]).iter_index_cases(value))(value)
                if compute_sign(number[0]) > 0:
                    yield ExactMatrix.column(sympy.sqrt(number[0]))

    def _iter_candidates(self, claims: list[Claim]) -> Iterator[tuple[Key, ExactMatrix]]:
        yield from self._iter_stated_moments(claims[-1])
        keys = self._get_dependencies(claims[-1])
        solvable_keys = [x for x in keys if x not in self.scope.get_names_of_kind("groups")]
        for key in solvable_keys if claims[-1].relation == "=" else ():
            value = self._solve_linear(
                key, [claim for claim in claims if key in self._get_dependencies(claim)]
            )
            must_be_positive = _get_base_key(key) in self.scope.get_names_of_kind("positive")
            if value is not None and (not must_be_positive or compute_sign(value[0]) > 0):
                yield key, value
        for key in keys[:2] if claims[-1].relation == "=" else ():
            yield from ((key, root) for root in self._iter_square_roots(key, claims[-1]))
        for _, key in product(range(_MAX_REDRAWS), keys[:3]):
            yield key, self._draw(key, structured=True)

    def _satisfy(self, claims: list[Claim]) -> bool:
        """Make the last of `claims` hold without violating the others."""
        if self._make_evaluator({}, claims[-1:]).satisfies(claims[-1]):
            return True
        for key, value in self._iter_candidates(claims):
            affected = [claim for claim in claims[::-1] if key in self._get_dependencies(claim)]
            if all(map(self._make_evaluator({key: value}, affected).satisfies, affected)):
                self.values[key] = value
                return True
        return False

    def _iter_distributions(self, random_claims: list[Claim]) -> Iterator[Values]:
        """Yield the support points to try, and then means that are far from 0, where free."""
        for point in _SUPPORT_POINTS if random_claims else (sympy.S.One,):
            yield {SUPPORT_POINT_KEY: point}
        fixed_claims = [
            c for c in self.scope.claims if c not in (*random_claims, *self.limit_claims)
        ]
        for name, shift in product(self.scope.random_names if random_claims else (), (50, -50)):
            mean = self.values[name,] + ExactMatrix.full(self.values[name,].rows, 1, shift)
            overrides: Values = {SUPPORT_POINT_KEY: sympy.S.One, (name,): mean}
            if all(map(self._make_evaluator(overrides).satisfies, fixed_claims)):
                yield overrides

    def _choose_distribution(self, random_claims: list[Claim]) -> bool:
        """Choose a distribution on which all claims hold with probability 1, and one outcome."""
        scope = self.scope
        if not scope.random_names:
            return True
        # A higher moment depends on the whole covariance, which later repairs may have changed.
        shape_claims = [
            claim
            for claim in scope.claims
            if compute_moment_order(scope, claim.left, claim.right) > 2
            and claim not in self.limit_claims
        ]
        fixed_shape_claims = [claim for claim in shape_claims if claim not in random_claims]
        for overrides in self._iter_distributions(random_claims):
            evaluate = self._make_evaluator(overrides)
            outcomes = [evaluate, evaluate.alternate] if scope.design_names else [evaluate]
            if not all(x.satisfies(claim) for x in outcomes for claim in fixed_shape_claims):
                continue
            for _ in range(_MAX_REDRAWS):
                components = self._draw_components(
                    evaluate, in_support=bool(shape_claims or random_claims)
                )
                at_outcome = evaluate.with_components(components)
                if all(map(at_outcome.satisfies, random_claims)):
                    break
            else:
                continue
            for outcome in outcomes:
                decompose_ldl(outcome.distribution.covariance)  # raises unless it is semidefinite
            if not random_claims or all(
                holds_almost_surely(random_claims, outcome, components) for outcome in outcomes
            ):
                self.values = dict(at_outcome.values)
                if random_claims or scope.design_names:  # slower than their step counts suggest
                    self.budget.remaining_steps -= _STEPS_PER_COSTLY_INSTANCE
                return True
        return False

    def _draw_components(self, evaluate: Evaluator, in_support: bool) -> list[Any]:
        """Draw an outcome. If only two moments are assumed, some distribution has any outcome."""
        components = []
        for support in evaluate.distribution.component_supports:
            if len(support) == 1:
                components.append(support[0])
            else:
                choices = support if support and in_support else (1, -1, 2, 0)
                components.append(self.rng.choice(choices))
        return components

    def _is_function_of_design(self) -> bool:
        """Return False if the two outcomes differ, but not in what is conditioned on."""
        changed = {
            key.key
            for key, value in self.values.items()
            if isinstance(key, Variant)
            and key.label == "alternate"
            and value != self.values[key.key]
        }
        return not changed or not changed.isdisjoint(self.scope.condition_names)

    def run(self) -> Values | None:
        scope = self.scope
        claims = [claim for claim in scope.claims if claim not in self.limit_claims]
        random_claims = [c for c in claims if any(map(scope.uses_random_symbol, (c.left, c.right)))]
        fixed_claims = [claim for claim in scope.claims if claim not in random_claims]
        if self.limit_claims:  # a limit may change σ, from which the moments are then solved
            fixed_claims.sort(
                key=lambda claim: (
                    scope.has_moments(claim.left, claim.right),
                    claim in self.limit_claims and claim.right.op != "zero",
                )
            )
        fixed_claims += [
            _move_to_alternate(claim)
            for claim in fixed_claims
            if uses_design(scope, claim.left, claim.right) and claim not in self.limit_claims
        ]
        with suppress(UndefinedValueError, UndecidedError, BasePolynomialError):
            if (
                all(self._satisfy(fixed_claims[: i + 1]) for i in range(len(fixed_claims)))
                and self._is_function_of_design()
                and self._choose_distribution(random_claims)
                and all(
                    holds_for_large_samples(scope, self.values, self.budget, claim)
                    for claim in (claims if self.limit_claims else ())
                )
            ):
                return self.values
        return None
