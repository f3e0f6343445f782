"""The declarations of a model that lacks a hypothesis, or has another definition of a name.

A line in words may state several things, and may change how earlier lines are read. So each
revision is built, compared with the original scope, and refused if anything else has changed.
"""

from collections import Counter
from collections.abc import Collection

from hatmatrix.proof.syntax.declarations import build_scope, split_fact_name
from hatmatrix.proof.syntax.english.lines import parse_given_clauses
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.givens.definitions import read_head
from hatmatrix.proof.syntax.names import resolve_name
from hatmatrix.proof.syntax.parsing.latex import translate
from hatmatrix.proof.syntax.parsing.tokens import MAX_LENGTH
from hatmatrix.proof.syntax.printer import text
from hatmatrix.proof.syntax.scope import Fact, Scope

type Lines = tuple[str, ...]


def _is_implied_by_kind(fact: Fact, scope: Scope) -> bool:
    """Return whether `fact` is the j'j = n that the declaration of a column of ones adds."""
    return any(
        fact.text == f"{name}'{name} = {scope.symbols[name].shape[0]}"
        for name in scope.get_names_of_kind("ones")
    )


def _list_differences(original: Scope, revised: Scope, dropped: Collection[str]) -> list[str]:
    """Return the hypotheses and names that differ in `revised`, other than by `dropped`."""
    expected = {fact.claims: fact.text for fact in original.givens if fact.text not in dropped}
    actual = {fact.claims: fact.text for fact in revised.givens}
    hypotheses = [(expected | actual)[claims] for claims in expected.keys() ^ actual.keys()]
    names = [
        name
        for name in {**original.symbols, **revised.symbols}
        if original.symbols.get(name) != revised.symbols.get(name) and resolve_name(name, revised)
    ]
    return sorted(hypotheses) or names


def drop_hypotheses(lines: Lines, hypotheses: Collection[str]) -> Lines:
    """Return `lines` without the hypotheses whose `Fact.text` is in `hypotheses`."""
    original = build_scope(lines)
    dropped = {
        fact.text
        for fact in original.givens
        if fact.text in hypotheses and not _is_implied_by_kind(fact, original)
    }
    if others := set(hypotheses) - {fact.text for fact in original.givens}:
        raise NotationError(f"without() drops a hypothesis, but {min(others)!r} is not one.")
    kept, removed = [], []
    for index, line in enumerate(lines):
        before, after = (Counter(build_scope(lines[:end]).givens) for end in (index, index + 1))
        if not (added := [fact for fact in after - before if fact.text in dropped]):
            kept.append(line)
            continue
        removed.append(line)
        if added[0].claims[0].relation == "fixed":  # a declared symbol is fixed by default
            kept.append(f"{text(added[0].claims[0].left).replace(' ', '')} not fixed")
    try:
        revised = build_scope(tuple(kept))
    except NotationError as error:
        reason = f"leaves a line that cannot be read ({error.problem})"
    else:
        if not (differences := _list_differences(original, revised, dropped)):
            # A symbol that only the dropped hypotheses treated as random may still be random.
            varying = (original.design_names | original.unfixed_names) & revised.symbols.keys()
            varying -= revised.design_names | revised.unfixed_names
            return (*kept, *(f"{name} not fixed" for name in sorted(varying)))
        reason = f"also changes {', '.join(differences)}"
    raise NotationError(
        f"without() cannot drop {', '.join(sorted(dropped))} alone: removing {removed} {reason}. "
        "Declare the shapes first, and give each hypothesis a line of its own."
    )


def _list_defined_names(line: str, scope: Scope) -> list[str | None]:
    """Return, for each clause of `line`, the defined name of `scope` that it equates, or None."""
    names: list[str | None] = []
    for clause in parse_given_clauses(translate(split_fact_name(line[:MAX_LENGTH])[0]).text):
        left, sign, _ = clause.text.partition("=")
        is_equation = clause.kind == "symbols" and sign
        head = read_head(left.removesuffix(":") if is_equation else clause.subject)
        reference = resolve_name(head[0], scope) if head else None
        if reference and reference.kind == "entry":
            reference = reference.base
        symbol = scope.symbols[reference.text] if reference and reference.kind == "symbol" else None
        if clause.kind != "range" and not clause.is_remark:
            names.append(symbol.name if symbol and symbol.body else None)
    return names


def _adds_definition(before: Scope, after: Scope, name: str) -> bool:
    symbol = after.symbols.get(name)
    return bool(symbol and symbol.body) and symbol != before.symbols.get(name)


def replace_definition(lines: Lines, declared: Lines) -> Lines:
    """Return `lines` with `declared` in place of the definition of the name that it ends with."""
    original = build_scope(lines)
    names = {name for line in declared[-1:] for name in _list_defined_names(line, original) if name}
    if len(names) != 1:
        raise ValueError(
            'End with a new definition of a defined name: "y := X beta + g + eps". '
            f"instead() received {list(declared)}."
        )
    (name,) = names
    indices = [
        index
        for index, line in enumerate(lines)
        if name in _list_defined_names(line, original)
        and _adds_definition(build_scope(lines[:index]), build_scope(lines[: index + 1]), name)
    ]
    if not indices or len(_list_defined_names(lines[indices[-1]], original)) > 1:
        raise NotationError(
            f"instead() cannot replace {name}: give its present definition a line of its own."
        )
    prefix, suffix = (*lines[: indices[-1]], *declared), lines[indices[-1] + 1 :]
    before, after = build_scope(prefix[:-1]), build_scope(prefix)
    if not _adds_definition(before, after, name):
        raise NotationError(f'{declared[-1]!r} does not define {name}: write "{name} := …".')
    if build_scope((*prefix, *suffix)).symbols.get(name) != after.symbols[name]:
        raise NotationError(
            f"instead() cannot replace {name}, because a later line changes {name} or a name in "
            f"{declared[-1]!r}. Call instead() before given()."
        )
    return (*prefix, *suffix)
