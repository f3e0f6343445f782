"""Adding one clause to a scope."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any

from hatmatrix.proof.syntax import parser
from hatmatrix.proof.syntax.building.functions import list_conditioned_names
from hatmatrix.proof.syntax.english import labels
from hatmatrix.proof.syntax.english.clauses import Clause
from hatmatrix.proof.syntax.english.descriptions import (
    ARBITRARY,
    SIZE,
    SUBJECT,
    Description,
    is_english_word,
    make_unknown_words_error,
)
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.givens import (
    definitions,
    equations,
    hypotheses,
    partitions,
    symbols,
)
from hatmatrix.proof.syntax.givens.context import Context
from hatmatrix.proof.syntax.givens.described_moments import assume_moments
from hatmatrix.proof.syntax.givens.error_moments import assume_hypothesis
from hatmatrix.proof.syntax.givens.fingerprints import are_identical
from hatmatrix.proof.syntax.givens.subjects import (
    apply_shape,
    declare_subject,
    restate_shape,
    split_indexed_name,
)
from hatmatrix.proof.syntax.names import (
    Name,
    find_symbol,
    resolve_name,
    split_name,
)
from hatmatrix.proof.syntax.parser import RELATION, split_top_level
from hatmatrix.proof.syntax.parsing.tokens import WORD
from hatmatrix.proof.syntax.parsing.words import is_single_name, split_symbols
from hatmatrix.proof.syntax.printer import format_size, text
from hatmatrix.proof.syntax.quantifiers import has_operation
from hatmatrix.proof.syntax.scope import Scope, Symbol
from hatmatrix.proof.syntax.sizes import make_size_parameter_error
from hatmatrix.proof.syntax.spellings import get_aliases, get_fallbacks, is_predefined
from hatmatrix.proof.syntax.statements import make_fact
from hatmatrix.proof.syntax.terms import MOMENTS, ONE, SCALAR, Term, make_term

_EXPECTED_FORMS_HINT = """Expected a shape ("O: n x p"), a definition ("K := R C R'"), \
an equation, an inequality ("h < 1") or a property ("K invertible")."""
_DEFINITION_HINT = """Define the name by a formula, as in "K := R C R'", or omit these words if \
it is defined already."""
# The names of the predefined models that books also use for other quantities.
_REDEFINABLE_NAMES = ("A", "C", "G", "H", "M", "b", "e", "SSE", "SSR")
_KINDS = r"\b(random|positive|ones|fixed|groups)\b"


def add_shape_declaration(scope: Scope, source: str) -> Scope:
    """Add a declaration such as `a, u: n x 1 random`."""
    names, _, description = source.partition(":")
    kinds = re.findall(_KINDS, description)
    rest = re.sub(rf"{_KINDS}|,", "", description).strip()
    shape = SCALAR
    size = symbols.SIZE_PATTERN
    if match := re.fullmatch(rf"({size})\s*[x×]\s*({size})", rest):
        scope, rows = symbols.parse_size(scope, match[1])
        scope, columns = symbols.parse_size(scope, match[2])
        shape = (rows, columns)
    elif rest != "scalar" and (rest or not kinds):
        raise NotationError('Expected a shape such as "n x p" or "scalar".', source, len(names) + 2)
    kind: Any = kinds[0] if kinds else "fixed"
    if len(kinds) > 1 or (kind not in ("fixed", "groups") and shape[1] != ONE):
        raise NotationError("Only a column or a scalar can be random, or ones, and not both.")
    if kind == "positive" and shape != SCALAR:
        raise NotationError('Only a scalar is "positive". Write "B positive definite".')
    for raw_name in names.split(","):
        if kind == "groups" and (scope.group_indicators or not shape[0].is_Symbol):
            raise NotationError('A model has one matrix of groups, such as "Z: N x g groups".')
        name = symbols.read_name(raw_name)
        if name == "Y" and kind == "random" and name in get_aliases(scope):
            response = scope.symbols["y"]
            name = "y" if response.shape == shape and scope.is_random(response.term) else name
        scope = symbols.declare_symbol(scope, Symbol(name, shape, kind))
        if kind == "ones":
            scope = hypotheses.add_hypothesis(scope, f"{name}'{name} = {shape[0]}")
    return scope


def _mark_residual_maker_stale(previous: Scope, scope: Scope) -> Scope:
    """Mark M as stale if `scope` defines P as a projection other than H: books have M = I - P."""
    projection, hat_matrix = scope.symbols.get("P"), scope.symbols.get("H")
    if not projection or not projection.body or not hat_matrix or "P" in previous.symbols:
        return scope
    term = projection.term
    if term.shape != hat_matrix.shape or not is_predefined("M", scope):
        return scope
    is_projection = are_identical(scope, make_term("power", term, value=2), term)
    if not is_projection or are_identical(scope, term, hat_matrix.term):
        return scope
    return replace(scope, stale_names={**scope.stale_names, "M": "P"})


def _add_equation(scope: Scope, clause: Clause, context: Context) -> Scope | None:
    """Add `left = right` if it defines or restates a name. None if it is a hypothesis."""
    source = clause.text
    left, *others = split_top_level(source, RELATION.pattern)
    if not others or source[len(left)] != "=" or not all(map(str.strip, others)):
        return None
    if any(side.endswith("!") for side in (left, others[0])):
        return None
    if re.fullmatch(
        rf"[(\[{{]{WORD}(?:_\{{?i,?j\}}?|ᵢⱼ)[)\]}}](_\S+)?", others[0].strip()
    ):  # H = (h_ij)
        left, others = re.findall(WORD, others[0])[0], [f"[{left}]_{{ij}}"]
    match = re.fullmatch(rf"[(\[{{] ?({WORD}) ?[)\]}}](?:_\S+)?['′ᵀ]?", others[0].strip())
    entry = split_name(match[1]) if match and len(others) == 1 else None
    if match and entry and split_indexed_name(entry) == (split_name(left.strip()), 1):
        column_entry = f"[{left.strip()}]_{entry.subscripts[-1]}"  # x = (x_i) names its entries
        if are_identical(scope, *parser.parse_equation(f"{match[1]} = {column_entry}", scope)):
            return scope
    entry = split_name(others[0].strip())
    if entry and split_indexed_name(entry) == (split_name(left.strip()), 1):
        raise NotationError(
            f'{entry} is an entry of {left.strip()}. Write "x = (x_i)" for a column.'
        )
    if scope.group_indicators and re.fullmatch(r"n(_i|_\{i\}|ᵢ) ?", left):
        with suppress(NotationError):
            if re.fullmatch(r" ?\w+", others[0]):
                return partitions.add_group_size(scope, others[0].strip())
    replaceable = context.open_names - {*scope.normal_names, *scope.design_names}
    named = equations.add_naming_equation(scope, left, others[0], replaceable, clause.is_introduced)
    named = named and _mark_residual_maker_stale(scope, named)
    if named and clause.distinct and named.symbols != scope.symbols:
        return None  # a definition would hold for equal indices too
    if named and len(others) > 1:  # the rest of a chain is assumed, unless it is an identity
        return hypotheses.add_hypothesis(named, source[len(left) + 1 :], clause.distinct)
    return named


def _add_symbols(scope: Scope, clause: Clause, context: Context) -> Scope:
    source = clause.text
    if ":=" in source:
        head, body = source.split(":=", 1)
        if clause.distinct:
            raise NotationError(
                "A definition holds for equal indices too. Declare a matrix, and give a "
                'hypothesis such as "D_ij = x_i x_j for i != j".'
            )
        return definitions.add_definition(scope, head, body, context.open_names)
    if len(split_top_level(source, ":")) > 1:
        return add_shape_declaration(scope, source)
    if match := re.fullmatch(rf"({WORD}) not fixed", source):
        names = scope.collect_free_names(parser.parse_expression(match[1], scope))
        return replace(scope, declared_not_fixed=scope.declared_not_fixed | names)
    if match := re.fullmatch(rf"({WORD}) fixed", source):
        return symbols.add_fact(scope, hypotheses.make_fixed_fact(scope, match[1]))
    match = re.fullmatch(r"([h-t]) ?(?:!=|≠) ?([h-t])", source)
    if match and not {match[1], match[2]} & scope.symbols.keys():
        hypotheses.validate_no_restricted_hypothesis(scope, match[1], match[2])
        if match[1] in "ij" and match[2] in "ijl":  # it restricts the later statements
            return replace(scope, distinct_indices=scope.distinct_indices | {(match[1], match[2])})
    if not re.search(f"[~∼⊥]|{RELATION.pattern}", source):
        raise make_unknown_words_error(source, source, _EXPECTED_FORMS_HINT)
    extended = None if re.search("[~∼]", source) else _add_equation(scope, clause, context)
    return extended or assume_hypothesis(scope, source, context, clause.distinct)


# Clauses in words


def _define_constant(
    scope: Scope, subject: str, description: Description, context: Context
) -> Scope:
    """Add "J is the n x n matrix of ones", or the like for an identity matrix."""
    if not description.rows and not re.fullmatch(r"[1𝟙IJ](_\S+)?|iota|ι", subject):
        with suppress(NotationError):  # a subject that has a shape keeps it
            rows, columns = parser.parse_expression(subject, scope).shape
            description = replace(description, rows=str(rows), columns=str(columns))
    scope, rows = symbols.parse_size(scope, description.rows or "n")
    is_matrix = description.flags & {"matrix", "identity"}
    scope, columns = symbols.parse_size(
        scope, description.columns or (str(rows) if is_matrix else "1")
    )
    body = f"1_{{{format_size(rows).strip('()')}}}"
    if "identity" in description.flags:
        body = "I" + body[1:]
    elif columns != ONE:
        body += f" 1_{{{format_size(columns).strip('()')}}}'"
    if re.fullmatch(r"[1𝟙I](_\S+)?", subject):
        return scope
    is_own_name = find_symbol(subject, scope) and not is_predefined(subject, scope)
    is_introduced = "ones" in description.flags and not is_own_name
    equation = Clause("symbols", f"{subject} = {body}", is_introduced=is_introduced)
    return _add_symbols(scope, equation, context)


def _apply_dependency(scope: Scope, subject: str, argument: str) -> Scope:
    """Add "A is a function of X", which makes A random exactly if X is."""
    symbol, term = find_symbol(subject, scope), parser.parse_expression(argument, scope)
    names = list_conditioned_names([term], scope)
    if names & scope.unfixed_names:
        raise NotationError(f'Give a conditional moment first: "E[eps | {min(names)}] = 0".')
    is_design = bool(names & scope.design_names)
    # A derivative by a column or a scalar would hold the subject constant.
    is_constant = term.shape[1] != ONE and not scope.is_random(term)
    if not symbol or symbol.kind != "fixed" or not (is_design or is_constant):
        raise NotationError(f"Define {subject} by a formula in {argument}.")
    arguments = names.union(scope.function_arguments.get(symbol.name, ()))
    scope = replace(
        scope, function_arguments={**scope.function_arguments, symbol.name: frozenset(arguments)}
    )
    return hypotheses.propagate_randomness(scope)


def _apply_randomness(
    scope: Scope, subject: str, term: Term, flags: frozenset[str], context: Context
) -> Scope:
    """Check or add what `flags` say of whether `subject` is random."""
    symbol, is_random = find_symbol(subject, scope), scope.is_random(term)
    is_random |= not scope.design_names.isdisjoint(scope.collect_names(term))
    is_conditional = any(part.op in MOMENTS and part.value for part in term.walk())
    if "fixed" in flags and is_conditional and scope.design_names:
        if term.free_indices or ("constant" in flags and not term.is_scalar):  # or equal entries
            raise NotationError('Give the value of this moment, as in "V[u_i | X] = sigma^2".')
        name = next(x for x in map("const_{}".format, count(1)) if x not in scope.symbols)
        scope = symbols.add_symbol(scope, Symbol(name, term.shape))
        return assume_hypothesis(scope, f"{subject} = {name}", context)
    if "constant" in flags and (term.free_indices or term.shape[0] != ONE == term.shape[1]):
        raise NotationError('Write "x_i = c" for equal values, or "x is fixed" for nonrandom ones.')
    if "fixed" in flags and (is_random or "random" in flags):
        if "random" in flags:
            raise NotationError(f"{subject} cannot be both fixed and random.")
        return symbols.add_fact(scope, hypotheses.make_fixed_fact(scope, subject))
    whole = term.args[0] if term.op == "entry" and term.free_indices else term
    is_conditioned = (
        whole.op == "name" and str(split_name(whole.value)) in context.conditioned_names
    )
    if "fixed" in flags and is_conditioned and not scope.get_fixed_hypotheses(whole):
        return symbols.add_fact(scope, hypotheses.make_fixed_fact(scope, whole.value))
    if "random" not in flags or is_random:
        return scope
    if scope.get_fixed_hypotheses(term):
        raise NotationError(f"{subject} is fixed here: use linear_model(random_design=True).")
    if not symbol or symbol.kind != "fixed":
        raise NotationError(f'{subject} is not random here. Declare it as in "u: n x 1 random".')
    return replace(scope, declared_not_fixed=scope.declared_not_fixed | {symbol.name})


def _assume_finite(scope: Scope, subject: str, term: Term, context: Context) -> Scope:
    """Add that `subject` exists. Every symbol and moment does, but not an inverse or a limit."""
    if term.op == "power" and term.value < 0:
        return assume_hypothesis(scope, f"{text(term.args[0])} invertible", context)
    if term.op not in MOMENTS and has_operation(
        scope, ("plim", "div", "power", "sqrt", "log"), term
    ):
        raise NotationError('Write "plim(a) = Q" for a limit, or "B invertible".')
    return scope


def _assume_properties(scope: Scope, clause: Clause, term: Term) -> Scope:
    subject, description = clause.subject, clause.description
    properties, relations = list(description.properties), list(description.relations)
    symbol = find_symbol(subject, scope)
    if symbol and symbol.kind == "positive" and "positive" in properties:
        properties.remove("positive")
    if scope.uses_random_symbol(term) and term.is_scalar and "symmetric" in properties:
        raise NotationError('For a symmetric distribution, give a moment: "E[u^3] = 0".')
    if "positive entries" in description.flags:
        if "diagonal" not in properties and term.shape[1] != ONE:
            raise NotationError('Write "A_ij > 0" for all entries, or "A_ii > 0".')
        relations.append(f"[{SUBJECT}]_{{{'ii' if 'diagonal' in properties else 'i'}}} > 0")
    if description.rank:
        if re.fullmatch(SIZE, description.rank):
            scope, rank = symbols.parse_size(scope, description.rank)
            properties = [x for x in properties if x != "full rank" or rank not in term.shape]
        relations.insert(0, f"rank({SUBJECT}) = {description.rank}")
    is_verbatim = description.has_only_properties
    parts = [Description(properties=(*properties,))] if properties else []
    parts += [Description(relations=(relation,)) for relation in relations]
    parts += [Description(partners=(partner,)) for partner in description.partners]
    for part in parts:
        words = clause.text if is_verbatim else " and ".join(properties)
        single = replace(clause, text=words, description=part, is_remark=False, ranges=())
        scope = hypotheses.add_hypothesis_fact(scope, make_fact(scope, [single]), subject)
    return scope


def _find_block_number(scope: Scope, block: str, design: str) -> int:
    """Return which column block of `design` the regressors `block` are, counted from 1."""
    block_term, matrix = (parser.parse_expression(source, scope) for source in (block, design))
    for number in range(1, len(scope.partitions.get(matrix.shape[1], ())) + 1):
        candidate = parser.parse_expression(f"block({design}, :, {number})", scope)
        if are_identical(scope, candidate, block_term):
            return number
    raise NotationError(f'{block} is not a block of {design}: add a given such as "X = [X1 X2]".')


def _add_size_description(scope: Scope, clause: Clause) -> Scope:
    """Add "p is a positive integer" or "q is the number of restrictions"."""
    subject, description = clause.subject, clause.description
    if "role" in description.flags and get_fallbacks(scope) and subject in ("n", "k", "N", "g"):
        raise NotationError(f"{subject} is already a size in this model: use another letter.")
    if (
        get_fallbacks(scope)
        and labels.is_label(description.phrase)
        and subject not in scope.symbols
    ):
        raise NotationError(f'State which size {subject} is, as in "{subject} := n".')
    flags = description.flags - {"size", "role", "indefinite", "fixed", "each"}
    properties = tuple(set(description.properties) - {"positive"})
    rest = replace(description, flags=flags, properties=properties, phrase="")
    if rest != Description() or not re.fullmatch(WORD, subject):
        raise make_unknown_words_error(clause.text, clause.text, _EXPECTED_FORMS_HINT)
    return symbols.parse_size(scope, subject)[0]


def _add_definition_in_words(scope: Scope, clause: Clause, name: str, context: Context) -> Scope:
    description, symbol = clause.description, find_symbol(name, scope)
    definition = description.definition
    if description.regressors:
        definition = f"block({definition}, {_find_block_number(scope, *description.regressors)}, :)"
    equation = Clause("symbols", f"{name} = {definition}", is_introduced=True)
    extended = _add_symbols(scope, equation, context)
    is_changed = symbol and symbol.body and extended.symbols[symbol.name] != symbol
    if clause.is_remark or (symbol and is_changed and symbol.name not in _REDEFINABLE_NAMES):
        raise NotationError(
            f'By its definition, {name} is not "the {description.phrase}", which is {definition}. '
            "Omit these words, or state that equation as a given."
        )
    return extended


def _add_phrase(scope: Scope, clause: Clause, context: Context) -> Scope | None:
    """Add "… is the hat matrix". None if the phrase only describes its subject."""
    description = clause.description
    name = re.sub(r"(['′ᵀ]|\^\{?[T⊤]\}?)$", "", clause.subject)
    name = name if re.search(r"\brows? ", description.phrase) else clause.subject  # x_i' is row i
    # A later "P is symmetric" would declare a new P, unless this clause defines it.
    is_new = name == "P" and name not in scope.symbols and description.definition
    if (is_new and not clause.is_remark) or not labels.restates_subject(scope, name, description):
        if not description.definition:
            return None
        scope = _add_definition_in_words(scope, clause, name, context)
    sizes = (description.rows, description.columns)
    if not any(sizes):
        return scope
    return restate_shape(scope, name, parser.parse_expression(clause.subject, scope).shape, sizes)


def _validate_phrase(scope: Scope, clause: Clause) -> None:
    """Raise if the predicate points to one particular quantity, which the subject is not."""
    description, symbol = clause.description, find_symbol(clause.subject, scope)
    is_applicable = description.properties and symbol  # as a hypothesis on the symbol
    is_particular = description.phrase and (
        description.properties or (get_fallbacks(scope) and labels.is_label(description.phrase))
    )
    is_statistic = "error" in description.flags and symbol and symbol.body and not clause.is_remark
    if "unparsed" in description.flags or (is_particular and not is_applicable) or is_statistic:
        words = description.phrase or clause.text
        raise make_unknown_words_error(words, clause.text, _DEFINITION_HINT)


def _validate_new_subject(scope: Scope, clause: Clause, term: Term) -> None:
    """Raise if the words of `clause` introduce a symbol, but its subject `term` has a value."""
    description, reference = clause.description, resolve_name(clause.subject, scope)
    if clause.is_remark or description.phrase or not reference:
        return
    whole = term.args[0] if term.op == "entry" else term
    is_symbol = whole.op == "name" and not scope.get_body(whole)
    is_alias = is_symbol and get_aliases(scope).get(reference.spelling) == whole.value
    is_arbitrary = bool(ARBITRARY.search(clause.text))
    is_arbitrary |= reference.kind == "fallback" and description == Description()  # "s is real"
    has_hypotheses = description.properties or description.relations or description.has_moments
    is_introduced = clause.text.startswith("be ") and has_hypotheses
    is_block = (body := scope.get_body(whole)) and body.op == "part"
    is_defined = not is_symbol and not is_block
    if (is_defined and is_introduced) or ((is_defined or is_alias) and is_arbitrary):
        raise NotationError(
            f'{clause.subject} is already defined, but "{clause.text}" introduces a new symbol. '
            'Use another letter, or state a hypothesis with "is".'
        )


def _validate_error_alias(scope: Scope, clause: Clause) -> None:
    """Raise if `clause` has both eps and u, which is only another name of eps in `scope`."""
    source = f"{clause.subject} {clause.text}"
    if get_aliases(scope).get("u") == "eps" and re.search("eps|[εϵ]", source):
        words = re.findall(r"(?<![a-z])(?:u|eps|(?:var)?epsilon|[εϵ])(?![a-z\u0302])\w*", source)
        names = {split_indexed_name(name)[0] for word in words for name in split_symbols(word)}
        if {Name("u"), Name("eps")} <= names:
            raise NotationError(
                'u stands for eps in this model. Declare another u first, as in "u: q x 1 random".'
            )


def _resolve_orthonormal(clause: Clause, term: Term, context: Context) -> Clause:
    """Read "orthonormal" as being about the columns, if `term` has n rows and is not square."""
    description, (rows, columns) = clause.description, term.shape
    if "orthonormal" not in description.flags or rows == columns:
        return clause
    if str(rows) != "n" or term.value in context.inferred_names:
        raise NotationError(
            f'Write "{clause.subject} has orthonormal columns", or "{clause.subject} is '
            'orthogonal" for a square matrix.'
        )
    names = ("orthonormal columns" if x == "orthogonal" else x for x in description.properties)
    return replace(clause, description=replace(description, properties=(*names,)))


def _describes_definition(scope: Scope, clause: Clause) -> bool:
    """Return whether `clause` restates the shape of a name that an earlier given defines."""
    symbol, description = find_symbol(clause.subject, scope), clause.description
    if not symbol or not symbol.body or symbol.parameters or is_predefined(symbol.name, scope):
        return False
    sizes = zip((description.rows, description.columns), symbol.shape, strict=True)
    return not clause.text.startswith("be ") and all(x in ("", str(size)) for x, size in sizes)


def _add_words(scope: Scope, clause: Clause, context: Context) -> Scope:
    subject, description = clause.subject, clause.description
    flags, symbol = description.flags, find_symbol(subject, scope)
    if "row" in flags and description.columns == "1":
        description = replace(description, rows="1", columns=description.rows)
    if description.phrase and (extended := _add_phrase(scope, clause, context)):
        return extended
    if "size" in flags:
        return _add_size_description(scope, clause)
    if symbol and symbol.kind == "size" and flags:
        raise make_size_parameter_error(symbol.name)
    _validate_phrase(scope, clause)
    if re.search(r"\bnumbers\b", clause.text) and (description.mean or description.variance):
        raise NotationError('Write "mean(x) = m" for an average, or "E[x_i] = m" if x is random.')
    if clause.distinct and description.has_moments and len(clause.subjects) < 2:
        raise NotationError("State what holds for i != j as a relation: Cov[u_i, u_j] = 0.")
    if flags & {"ones", "identity"}:
        if description.properties:
            raise NotationError(f'Define {subject} by a formula, such as "I_n" or "1_n 1_n\'".')
        scope = _define_constant(scope, subject, description, context)
        if not find_symbol(subject, scope):
            return scope
    is_name = re.fullmatch(WORD, subject) and split_name(subject) and not is_english_word(subject)
    is_declarable = is_name and (resolve_name(subject, scope) or is_single_name(subject, scope))
    is_described = flags & {"ones", "identity"} or (symbol and clause.is_remark)
    if is_declarable and not is_described and not _describes_definition(scope, clause):
        scope = declare_subject(scope, subject, description, context)
    term = parser.parse_expression(subject, scope)
    if not flags & {"ones", "identity"}:
        _validate_new_subject(scope, clause, term)
    scope = apply_shape(scope, subject, term, description)
    if description.function_of:
        scope = _apply_dependency(scope, subject, description.function_of)
    scope = _apply_randomness(scope, subject, term, flags, context)
    if "finite" in flags:
        scope = _assume_finite(scope, subject, term, context)
    if description.has_moments:
        scope = assume_moments(scope, subject, description, context)
    is_independent = "independent of" in dict(description.partners)
    weakened = {"independent"} if is_independent or flags & {"independent", "identical"} else set()
    if weakened := weakened | (flags & {"unbiased"}):
        scope = replace(scope, weakened_words=scope.weakened_words | weakened)
    return _assume_properties(scope, _resolve_orthonormal(clause, term, context), term)


def add_clause(scope: Scope, clause: Clause, context: Context) -> Scope:
    if clause.kind == "words" or context.is_informal:  # "let m = E[u | x]" makes x random too
        scope = hypotheses.adopt_conditions(scope, f"{clause.subject} = {clause.text}")
    extended = (_add_words if clause.kind == "words" else _add_symbols)(scope, clause, context)
    _validate_error_alias(extended, clause)
    if get_aliases(scope).get("u") and re.search(
        r"\bu(?![a-z])", clause.subject + " " + clause.text
    ):
        context.is_informal = True  # a later line may declare u, so this one is then read again
    extended = hypotheses.propagate_randomness(extended)
    sides = []
    for side in split_top_level(clause.subject or clause.text, f":=|!=|[~∼|]|{RELATION.pattern}"):
        with suppress(NotationError):
            sides += [parser.parse_unsized_expression(side, extended)] if clause.ranges else []
    parser.validate_ranges(clause.ranges, sides, extended)
    used_names = {part.value for side in sides for part in side.walk() if part.op == "name"}
    for letter in used_names.intersection(letter for letter, _ in clause.ranges):
        raise NotationError(
            f"A given can hold for all values of an index, but {letter} is a symbol. State the "
            'consequence, such as "A = 0" or "A positive semidefinite".'
        )
    return extended
