"""Reading givens in any order.

A clause waits until its names are declared, and a name is inferred when no clause can be added.
After a size conflict, a shape is made more specific and the clauses are read again.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import combinations

from hatmatrix.proof.syntax.english.clauses import Clause
from hatmatrix.proof.syntax.english.idioms import EXISTENTIAL
from hatmatrix.proof.syntax.english.line_breaks import join_lines
from hatmatrix.proof.syntax.english.lines import parse_given_clauses
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.givens import application, fixedness, partitions, symbols, usage
from hatmatrix.proof.syntax.givens.context import Context
from hatmatrix.proof.syntax.givens.fixedness import ERROR_STEMS
from hatmatrix.proof.syntax.givens.shapes import ShapeSolver
from hatmatrix.proof.syntax.names import Name, find_symbol, resolve_name, split_name
from hatmatrix.proof.syntax.parser import validate_limit_variables, validate_ranges
from hatmatrix.proof.syntax.parsing.tokens import WORD
from hatmatrix.proof.syntax.parsing.words import make_undeclared_error, split_symbols
from hatmatrix.proof.syntax.scope import Fact, Scope
from hatmatrix.proof.syntax.spellings import REPLACED_SUFFIX
from hatmatrix.proof.syntax.statements import parse_statement

MAX_DRAFT_CLAUSES = 40
_MAX_ATTEMPTS = 40
_MAX_BLOCK_GROUPS = 64
_UNASSUMED_RANK = re.compile(r",? \(?not necessarily (?:of )?(?:full|invertible)")
_PI_AS_CONSTANT = re.compile(r"log|sqrt|√|(?<![\w^])\d+ ?[*·]? ?(?:pi|π)|(?:pi|π) ?/|:=")
_SUM_LIMIT = re.compile(r"_\{([ij])=1\}\^\{?([A-Za-z])(?![_\w])")

type FactNamer = Callable[[str, Fact, Scope], Fact]


@dataclass(frozen=True)
class Draft:
    """Clauses that were read with inference, which a later line may change, and what precedes."""

    base: Scope
    clauses: tuple[Clause, ...]
    name_fact: FactNamer


def _is_defined_name(word: str | Name, scope: Scope) -> bool:
    """Return whether `word` is a defined or a conventional name, whose meaning can be replaced."""
    if not (reference := resolve_name(word, scope)):
        return False
    target = reference.base or reference
    symbol = scope.symbols[target.text] if target.kind == "symbol" else None
    return not symbol or bool(symbol.body) or reference.spelling[:1] != symbol.name[0]


def _uses_defined_name(clause: Clause, scope: Scope) -> bool:
    formula = clause.text if clause.kind == "symbols" else clause.description.definition
    source = f"{clause.subject} {formula}"
    words: list[str | Name] = [*re.findall(WORD, source), *split_symbols(source)]
    return any(_is_defined_name(word, scope) for word in words)


def _may_redefine(clause: Clause, scope: Scope) -> bool:
    return _is_defined_name(clause.subject or re.split(":?=", clause.text)[0].strip(), scope)


def _must_follow(clause: Clause, earlier: Clause, scope: Scope) -> bool:
    """Return whether `clause` restricts indices, or one may redefine a name that the other uses."""
    if re.fullmatch(r"[h-t] ?(?:!=|≠) ?[h-t]", clause.text):
        return True
    pair = (clause, earlier)
    return any(_may_redefine(x, scope) for x in pair) and all(
        _uses_defined_name(x, scope) for x in pair
    )


def _collect_used_names(scope: Scope) -> set[str]:
    """Return the names in the hypotheses and definitions of `scope`."""
    terms = [side for claim in scope.claims for side in (claim.left, claim.right)]
    return scope.collect_names(*terms, *(x.body for x in scope.symbols.values() if x.body))


def _release_pi(scope: Scope, clauses: tuple[Clause, ...]) -> Scope:
    """Remove the constant pi from `scope`, if `clauses` declare pi or use it as a parameter."""
    pi = Name("pi")
    uses = [c for c in clauses if pi in usage.list_names(c)]
    if not uses or "pi" not in scope.symbols:
        return scope
    heads = (c.subject or re.split("[:=~∼]| (?:not )?fixed", c.text)[0] for c in uses)
    is_declared = any(pi in map(split_name, re.split(" ?, ?", head.strip())) for head in heads)
    is_in_use = "pi" in _collect_used_names(scope)
    if is_declared and is_in_use:
        raise NotationError("An earlier line uses pi as the constant. Use another name, as pi_1.")
    if not is_declared and (is_in_use or all(_PI_AS_CONSTANT.search(c.text) for c in uses)):
        return scope
    return replace(scope, symbols={k: v for k, v in scope.symbols.items() if k != "pi"})


def _declare_ranges(scope: Scope, clauses: tuple[Clause, ...], limits: dict[str, str]) -> Scope:
    """Declare the sizes that indices run to, and the groups of a model with y_ij."""
    names = (name for c in clauses for name in usage.list_names(c))
    has_members = any(
        name.subscripts[-1:] == ("ij",)
        and name.stem in ("y", "Y", "x", "eps")
        and not resolve_name(name, scope)
        for name in names
    )
    if (
        limits.get("j") == "n_i"
        or "groups" in limits
        or has_members
        or (limits and scope.group_indicators)
    ):
        sums = (_SUM_LIMIT.findall(clause.text) for clause in clauses)
        limits = {index: limit for found in sums for index, limit in found} | limits
        group_size = None if limits.get("j", "n_i") == "n_i" else limits["j"]
        return partitions.add_groups(scope, limits.get("i", "g"), group_size)
    for limit in (clause.text for clause in clauses if clause.kind == "range"):
        scope = symbols.parse_size(scope, limit)[0]
    return scope


@dataclass
class _Reader(ShapeSolver):
    name_fact: FactNamer = field(kw_only=True)
    statements: tuple[str, ...] = ()  # claims whose operations equate unknown sizes too
    failed_clause: Clause | None = None

    def add_clause(self, scope: Scope, clause: Clause) -> Scope:
        for base in usage.list_entry_bases(clause):  # else A_ii = 1 would define a new name
            if not resolve_name(base, scope) and usage.is_mentioned(base, self.clauses):
                error = make_undeclared_error(str(base), scope, clause.text, 0)
                error.undeclared_name = base
                raise error
        context = replace(self.context, open_names=set(self.context.open_names))
        context.limits = context.limits | {c: limit for c, limit in clause.ranges if limit}
        extended = application.add_clause(scope, clause, context)
        self.context = replace(context, limits=self.context.limits)
        is_hypothesis = extended.givens and extended.givens[-1] not in scope.givens
        if clause.name and is_hypothesis and ":" not in clause.text:
            *others, fact = extended.givens
            return replace(extended, givens=(*others, self.name_fact(clause.name, fact, scope)))
        return extended

    def read_clauses(self) -> Scope:
        """Add each clause once its names are declared, and infer a name when none can be added."""
        clauses = self.clauses
        scope = _release_pi(self.base, clauses)
        limits = {clause.subject: clause.text for clause in clauses if clause.kind == "range"}
        self.context = Context(limits, usage.find_random_names(clauses))
        self.context.conditioned_names = usage.find_conditioned_names(clauses)
        self.context.stated_moments = usage.find_stated_moments(clauses)
        self.context.is_informal = bool(self.shapes) or any(map(_is_informal, clauses))
        if limits or re.search(
            "ij|ᵢⱼ", "".join(c.subject + c.text for c in clauses if ":" not in c.text)
        ):
            scope = _declare_ranges(scope, clauses, limits)
        pending = [usage.complete_shape(c, clauses) for c in clauses if c.kind != "range"]
        pending.sort(
            key=lambda c: (
                not (c.description.rows and not c.is_remark and c.subject not in scope.symbols)
            )
        )
        while pending:
            errors: dict[Clause, NotationError] = {}
            deferred: list[Clause] = []
            for clause in pending:
                waiting = (other for other, error in errors.items() if error.undeclared_name)
                if any(_must_follow(clause, other, scope) for other in waiting):
                    deferred.append(clause)
                    continue
                try:
                    scope = self.add_clause(scope, clause)
                except NotationError as error:
                    errors[clause] = error
                    deferred.append(clause)
            if len(deferred) == len(pending):
                scope = self.infer_name(scope, errors)
            pending = deferred
        return scope

    def infer_randomness(self, scope: Scope) -> Scope:
        """Return `scope` in which no symbol is fixed by default against the clauses."""
        fixed_names, random_names = (
            {symbol.name for name in names if (symbol := find_symbol(name, scope))}
            for names in (usage.find_fixed_names(self.clauses), self.context.random_names)
        )
        defaults = self.context.open_names.intersection(
            scope.get_names_of_kind("fixed", "positive")
        )
        defaults -= fixed_names | {c.left.value for c in scope.claims if c.relation == "fixed"}
        return fixedness.infer_randomness(scope, self.base, defaults, random_names)

    def infer_name(self, scope: Scope, errors: dict[Clause, NotationError]) -> Scope:
        """Declare the first undeclared name in `errors`, or raise the first of them."""
        unknown = set(self.list_unknown_sizes())
        for clause, error in errors.items():
            self.failed_clause = clause
            if any(unknown.intersection(pair) for pair in error.size_conflicts):
                raise error
        # Inferring one of these would turn the sizes that its clause states into definitions.
        shaped_names = {
            split_name(c.subject)
            for c, error in errors.items()
            if c.description.rows and c.description.columns and not error.undeclared_name
        }
        for clause, error in errors.items():
            size = error.undeclared_size
            if size.isalpha() and not find_symbol(size, scope) and ":=" not in clause.text:
                self.context.is_informal = True
                return symbols.parse_size(scope, size)[0]
            if error.undeclared_name in (Name("i"), Name("j")) and clause.kind == "symbols":
                raise NotationError(
                    f"{error.undeclared_name} is an index, and its only restriction is i != j. "
                    "To use it as a symbol, declare its shape."
                )
            if error.undeclared_name == Name("delta", (), ("ij",)) and not scope.group_indicators:
                raise NotationError('delta_ij may be an entry of I. Write "A = I" for all entries.')
            is_inferable = error.undeclared_name not in shaped_names and ":=" not in clause.text
            if error.undeclared_name and is_inferable:
                with suppress(NotationError):
                    if extended := self.declare_name(scope, error.undeclared_name):
                        return extended
        self.failed_clause, error = next(iter(errors.items()))
        raise error

    def validate_error_name(self, scope: Scope) -> None:
        """Raise if "the errors", which are the eps_i, are not those in the equation for y."""
        uses = [c for c in self.clauses if any(x.stem == "eps" for x in usage.list_names(c))]
        is_new = "eps" in self.context.open_names and all(c.subject == "eps_i" for c in uses)
        body = scope.symbols["y"].body if "y" in scope.symbols else None
        if is_new and body and (names := scope.collect_names(body).intersection(ERROR_STEMS)):
            name = min(names)
            raise NotationError(f'Name the errors of y, as in "the {name}_i have mean 0".')

    def conform_to_statements(self, scope: Scope) -> bool:
        """Equate two sizes that `statements` require to be equal. False if nothing changes."""
        try:
            for statement in self.statements:
                parse_statement(scope, statement)
        except NotationError as error:
            return not any(1 in pair for pair in error.size_conflicts) and self.repair(error, None)
        return False

    def solve(self) -> Scope:
        last_error = None
        for _ in range(_MAX_ATTEMPTS):
            try:
                scope = self.read_clauses()
            except NotationError as error:
                last_error = error
                if self.repair(error, self.failed_clause):
                    continue
                break
            if self.demote_unused_k(scope) or self.conform_to_statements(scope):
                continue
            if not self.name_observation_count(scope):
                self.validate_dimensions(scope)
                self.validate_error_name(scope)
                return replace(
                    self.infer_randomness(scope),
                    inferred_names=scope.inferred_names | self.context.inferred_names,
                    default_shaped_names=scope.default_shaped_names | self.default_shaped_names,
                )
        raise last_error or NotationError("Too many sizes are unknown. Declare the shapes first.")


def _is_informal(clause: Clause) -> bool:
    """Return whether `clause` goes beyond a hypothesis such as "B symmetric"."""
    return clause.kind == "range" or not clause.description.has_only_properties


def _validate_index_letters(previous: Scope, scope: Scope, line: str) -> None:
    """Raise if `line` makes a number of a letter that is a free index of a hypothesis."""
    sides = [side for claim in scope.claims for side in (claim.left, claim.right)]
    sizes = {str(size) for x in scope.symbols.values() for size in x.shape}
    for letter in sorted({index.value.name for side in sides for index in side.free_indices}):
        symbol = scope.symbols.get(letter)
        if not symbol or letter in sizes or ":" in line or symbol.parameters:
            continue
        is_formula = symbol.body and scope.collect_names(symbol.body) - sizes
        is_new = letter not in previous.symbols or (letter in "ij" and symbol.kind == "size")
        if is_new and not is_formula:
            raise NotationError(
                f"{letter} is an index, so each hypothesis on it holds for all its values. Use a "
                'number for one entry, as in "beta_2 = 0", or another letter for a symbol.'
            )


def _validate_single_definitions(previous: Scope, scope: Scope) -> None:
    """Raise if one line both introduces a name and replaces its definition."""
    for name in scope.symbols.keys() - previous.symbols.keys():
        if name + REPLACED_SUFFIX in scope.symbols.keys() - previous.symbols.keys():
            raise NotationError(
                f'{name} is defined twice in one line. Write a chain, as in "{name} = a = c".'
            )


def _validate_existential_name(previous: Scope, scope: Scope, line: str) -> None:
    """Raise if the G of "… for some matrix G" is a symbol that `previous` already uses."""
    match = EXISTENTIAL.match(join_lines(line))
    if not match or not (symbol := find_symbol(match[3], previous)):
        return
    is_redeclared = symbol.name + REPLACED_SUFFIX in scope.symbols.keys() - previous.symbols.keys()
    if not is_redeclared and (symbol.body or symbol.name in _collect_used_names(previous)):
        raise NotationError(
            f'"for some {match[3]}" introduces a new symbol, but an earlier line uses {match[3]}. '
            "Use another letter, or omit these words for the same symbol."
        )


def _validate_unassumed_rank(scope: Scope, line: str, clauses: tuple[Clause, ...]) -> None:
    """Raise if `line` says "not necessarily of full rank", but a hypothesis of `scope` says so."""
    if not (match := _UNASSUMED_RANK.search(line)):
        return
    subjects = [c.subject for c in clauses if c.subject and c.subject in line[: match.start()]]
    for fact in scope.givens if subjects else ():
        is_rank = any(c.relation == "invertible" or c.left.op == "rank" for c in fact.claims)
        if is_rank and scope.collect_free_names(*fact.sides) == {subjects[-1]}:
            raise NotationError(
                f'"{fact.text}" is still assumed of {subjects[-1]}. Call without("{fact.text}") '
                "first, or use data_model(full_rank=False)."
            )


def add_line(scope: Scope, line: str, name: str, name_fact: FactNamer) -> Scope:
    """Return `scope` extended by `line`, whose last hypothesis is called `name`."""
    *others, last = parse_given_clauses(line)
    clauses = (*others, replace(last, name=name))
    _validate_unassumed_rank(scope, line, clauses)
    draft: Draft | None = scope.draft
    if draft and len(draft.clauses) + len(clauses) <= MAX_DRAFT_CLAUSES:
        draft = replace(draft, clauses=draft.clauses + clauses)
    elif len(clauses) > MAX_DRAFT_CLAUSES:
        raise NotationError(f"A line may have at most {MAX_DRAFT_CLAUSES} clauses.")
    else:
        draft = Draft(scope, clauses, name_fact)
    reader = _Reader(draft.base, draft.clauses, name_fact=name_fact)
    extended = reader.solve()
    validate_limit_variables(line, extended)
    _validate_index_letters(scope, extended, line)
    _validate_single_definitions(scope, extended)
    _validate_existential_name(scope, extended, line)
    ranges = [(c.subject, c.text) for c in draft.clauses if c.kind == "range" and c.is_remark]
    for claim in extended.claims if ranges else ():
        validate_ranges(ranges, [claim.left, claim.right], extended)
    is_provisional = reader.context.is_informal or extended.partitions != draft.base.partitions
    bases = (base for clause in draft.clauses for base in usage.list_entry_bases(clause))
    is_provisional |= any(not resolve_name(base, draft.base) for base in bases)
    is_provisional |= bool(draft.base.draft or extended.default_shaped_names)
    is_provisional |= extended.group_indicators != draft.base.group_indicators and ":" not in line
    return replace(extended, draft=draft) if is_provisional else extended


def _read_without_defaults(
    scope: Scope, names: tuple[str, ...], statements: tuple[str, ...]
) -> Scope:
    """Read the givens of `scope` again, without the default shapes of `names`."""
    draft: Draft = scope.draft
    is_earlier = not draft.base.default_shaped_names.isdisjoint(names)
    base = _read_without_defaults(draft.base, names, statements) if is_earlier else draft.base
    generalized = {**scope.generalized_names, **dict.fromkeys(names, names[0])}
    base = replace(base, generalized_names=generalized)
    reader = _Reader(base, draft.clauses, name_fact=draft.name_fact, statements=statements)
    return replace(reader.solve(), draft=replace(draft, base=base))


@lru_cache(maxsize=256)
def generalize_shape(scope: Scope, name: str, statements: tuple[str, ...]) -> Scope | None:
    """Return `scope` without the default shape of `name`. None if a given or statement needs it.

    A block is generalized together with the fewest other blocks that must conform to it.
    """
    defaults = (x for x in scope.symbols.values() if x.name in scope.default_shaped_names)
    blocks = [x.name for x in defaults if x.body and x.body.op == "part"]
    others = [block for block in blocks if block != name] if name in blocks else []
    groups = (group for count in range(len(others) + 1) for group in combinations(others, count))
    for index, group in enumerate(groups):
        if index == _MAX_BLOCK_GROUPS:
            raise NotationError(f"Too many block sizes are unknown. State the shape of {name}.")
        with suppress(NotationError):
            general = _read_without_defaults(scope, (name, *group), statements)
            for statement in statements:
                parse_statement(general, statement)
            return general
    return None
