"""Parsing of statements as facts: chains of relations, properties and distributions."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal

from hatmatrix.proof.syntax import parser, terms
from hatmatrix.proof.syntax.building.blocks import convert_to_size
from hatmatrix.proof.syntax.building.indices import validate_no_generic_entry
from hatmatrix.proof.syntax.building.products import multiply
from hatmatrix.proof.syntax.building.shape_errors import convert_shape_error
from hatmatrix.proof.syntax.english import labels
from hatmatrix.proof.syntax.english.clauses import Clause
from hatmatrix.proof.syntax.english.descriptions import (
    SUBJECT,
    Description,
    make_unknown_words_error,
)
from hatmatrix.proof.syntax.english.lines import parse_claim_clauses
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.names import resolve_name
from hatmatrix.proof.syntax.parser import split_top_level
from hatmatrix.proof.syntax.parsing.tokens import read_script
from hatmatrix.proof.syntax.printer import format_equation_tex, format_equation_text, tex, text
from hatmatrix.proof.syntax.quantifiers import uses_design
from hatmatrix.proof.syntax.scope import Claim, Fact, Scope
from hatmatrix.proof.syntax.terms import ONE, ShapeError, Term, make_term, transpose_term

_DISTRIBUTION = re.compile(
    r"(?P<term>[^~∼]+)[~∼]\s*(?:(?P<normal>(?:MVN|N|Normal|normal)(?:_\w|_\{[^{}]*\})?)"
    r"|(?P<chi>(?:χ|[Cc]hi)(?:\^2|²|\^\{2\}|2|[-_ ]?sq(?:uared?)?)?)|(?P<family>[tF]))\s*"
    r"(?:(?P<script>_(?:\{.*?\}(?!\})|\(.*\)|\w+))(?P<square>\^2|²|\^\{2\})?)?"
    r"\s*(?:[(\[](?P<arguments>.*)[)\]])?"
)
_TEX_RELATIONS = {"<=": (r"\le", r"\preceq"), ">=": (r"\ge", r"\succeq"), "!=": (r"\neq",) * 2}
_TEX_RELATIONS |= {"<": ("<", r"\prec"), ">": (">", r"\succ"), "=": ("=", "=")}
_SIGNS = {"positive": ">", "nonnegative": ">=", "negative": "<", "nonzero": "!="}
_CLAIM_HINT = """State a relation, such as "E[b] = beta", or a property, such as "H is \
idempotent"."""
# The flags of a description that a claim may have.
_CLAIM_FLAGS = {"matrix", "vector", "indefinite", "each", "unbiased", "covariance", "orthonormal"}
_CLAIM_FLAGS |= {"stacked"}


@dataclass(frozen=True)
class Distribution:
    """`parameters` are a mean and a variance, or degrees of freedom and any non-centrality."""

    term: Term
    family: Literal["normal", "chi-squared", "t", "F"]
    parameters: tuple[Term, ...]


def make_equation_fact(sides: list[Term], kind: Any) -> Fact:
    claims = tuple(Claim("=", side, sides[-1]) for side in sides[:-1])
    markdown = f"${format_equation_tex(*sides)}$"
    return Fact(format_equation_text(*sides), markdown, markdown, kind, claims)


def describe_restrictions(sides: Iterable[Term]) -> tuple[str, str]:
    """Return " for i != j" in text and in Markdown, or empty strings."""
    indices = dict.fromkeys(index for side in sides for index in side.free_indices)
    pairs = [
        (index.args[0].args[0].value.name, index.value.name)
        for index in indices
        if index.args and index.args[0].op == "distinct"
    ]
    return (
        "".join(f" for {a} != {b}" for a, b in pairs),
        "".join(rf" for ${a} \neq {b}$" for a, b in pairs),
    )


def _make_gram_claim(matrix: Term, axis: int) -> Claim:
    """Return the claim that the rank of `matrix` is its size on `axis`."""
    if matrix.shape[0] != matrix.shape[1]:
        factors = (matrix, transpose_term(matrix))
        matrix = multiply(*(factors[::-1] if axis else factors))
    return Claim("invertible", matrix, matrix)


def _make_claim(left: Term, relation: str, right: Term, scope: Scope) -> Claim:
    if relation == "!=":
        difference = left if right.op == "zero" else make_term("sub", left, right)
        if not difference.is_scalar:
            difference = multiply(transpose_term(difference), difference)
            difference = difference if difference.is_scalar else make_term("tr", difference)
        return Claim("invertible", difference, difference)
    if relation == "=" and left.op == "rank":
        size, matrix = convert_to_size(right, scope), left.args[0]
        if size is not None and size in matrix.shape:
            lowered = _make_gram_claim(matrix, matrix.shape.index(size))
            return replace(lowered, stated=Claim("=", left, right))
    if relation[0] == "<":
        left, right = right, left
    return Claim(relation.replace("<", ">"), left, right)  # type: ignore[arg-type]


def _parse_chain_fact(scope: Scope, source: str, distinct: Iterable[tuple[str, str]]) -> Fact:
    parsed = parser.parse_relations(source, scope, distinct)
    if not parsed.relations:
        raise NotationError("Expected = and a right-hand side.", source, len(source.rstrip()))
    if parsed.relations.count("!=") > 1:
        message = 'a != b != c may or may not include a != c: join the relations with "and".'
        raise NotationError(message, source, parsed.positions[-1])
    sides = parser.unify_sides(parsed.sides, source)
    is_matrix = not sides[0].is_scalar
    for relation, position in zip(parsed.relations, parsed.positions, strict=True):
        if relation not in ("=", "!=") and sides[0].shape[0] != sides[0].shape[1]:
            message = "An inequality compares two scalars, or two square matrices."
            error = NotationError(message, source, position)
            shapes = {part.shape for side in sides for part in side.walk()}
            rows, columns = sides[0].shape
            # R beta >= r may compare entries, so inference must not make R a row.
            is_system = columns == ONE and any(x == rows and y != ONE for x, y in shapes)
            error.size_conflicts = () if is_system else (sides[0].shape,)
            raise error
    if set(parsed.relations) == {"="}:
        pairs = [(side, sides[-1]) for side in sides[:-1]]
    else:
        pairs = list(pairwise(sides))
    claims = tuple(
        _make_claim(left, relation, right, scope)
        for (left, right), relation in zip(pairs, parsed.relations, strict=True)
    )
    plain, formula = text(sides[0]), tex(sides[0])
    for relation, side in zip(parsed.relations, sides[1:], strict=True):
        plain += f" {'≠' if relation == '!=' and '≠' in source else relation} {text(side)}"
        formula += f" {_TEX_RELATIONS[relation][is_matrix]} {tex(side)}"
    suffix, markdown_suffix = describe_restrictions(sides)
    markdown = f"${formula}${markdown_suffix}"
    return Fact(plain + suffix, markdown, markdown, "given", claims)


def _make_rank_claims(term: Term, name: str, scope: Scope) -> list[Claim]:
    rows, columns = term.shape
    if name == "orthonormal columns":
        return [Claim("=", multiply(transpose_term(term), term), terms.make_identity(columns))]
    if name == "full rank" and rows != columns:
        if "n" not in (str(rows), str(columns)) and columns != ONE:
            raise NotationError(f'Write "{text(term)} has full row rank", or full column rank.')
        return [_make_gram_claim(term, int(str(columns) != "n"))]
    return [_make_gram_claim(term, int(name == "full column rank"))]


def validate_rank_reading(scope: Scope, fact: Fact) -> None:
    """Raise if "full rank" in the refuted `fact` could be about the rows or the columns."""
    orders = [
        [convert_to_size(side, scope) for side in (claim.left, claim.right)]
        for claim in scope.claims
        if claim.relation in (">", ">=")
    ]
    for claim in fact.claims if re.search("full[- ]rank", fact.text) else ():
        if claim.relation == "invertible" and claim.left.op == "mul":
            smaller, larger = claim.left.args[0].shape
            if smaller not in (ONE, larger) and [larger, smaller] not in orders:
                raise NotationError(
                    'Either size may be larger: write "full row rank" or "full column rank".'
                )


def _validate_no_index_capture(subject: Term) -> None:
    """Raise if the i or j that a predicate on entries introduces is also free in `subject`."""
    if letters := {index.value.name for index in subject.free_indices} & {"i", "j"}:
        raise NotationError(
            f"{text(subject)} depends on the index {min(letters)}. State a relation on its "
            'entries with other letters, such as "[A]_{s,t} = 0 for s != t".'
        )


def _make_property_claims(term: Term, name: str, scope: Scope) -> list[Claim]:
    zero = terms.make_zero(term.shape)
    if name not in _SIGNS:
        validate_no_generic_entry(term)
    if name.endswith(("rank", "columns")):
        return _make_rank_claims(term, name, scope)
    if relation := _SIGNS.get(name):
        if not term.is_scalar and name != "nonzero":
            error = NotationError(f'Only a scalar is "{name}". Write "B positive definite".')
            error.size_conflicts = tuple((size, ONE) for size in term.shape if size != ONE)
            raise error
        return [_make_claim(term, relation, zero, scope)]
    if term.shape[0] != term.shape[1]:
        error = NotationError(f"Only a square matrix can be {name}.")
        error.size_conflicts = (term.shape,)
        raise error
    if term.is_scalar and name in ("orthogonal", "diagonal"):
        raise NotationError(f"""{text(term)} is a scalar. State a relation, such as "u'v = 0".""")
    transposed, identity = make_term("transpose", term), terms.make_identity(term.shape[0])
    symmetric, idempotent = Claim("=", transposed, term), Claim("=", multiply(term, term), term)
    if name == "diagonal":
        _validate_no_index_capture(term)
        row = terms.make_index("i", term.shape[0])
        column = terms.make_index("j", term.shape[0], Term("distinct", (row,)))
        return [Claim("=", make_term("entry", term, row, column), terms.make_zero(terms.SCALAR))]
    return {
        "orthogonal projection": [symmetric, idempotent],
        "symmetric": [symmetric],
        "idempotent": [idempotent],
        "invertible": [Claim("invertible", term, term)],
        "singular": [Claim("=", make_term("det", term), terms.make_zero(terms.SCALAR))],
        "positive definite": [symmetric, Claim("positive definite", term, term)],
        "positive semidefinite": [Claim(">=", term, zero)],
        "negative definite": [Claim(">", zero, term)],
        "negative semidefinite": [Claim(">=", zero, term)],
        "orthogonal": [
            Claim("=", multiply(transposed, term), identity),
            Claim("=", multiply(term, transposed), identity),
        ],
    }[name]


def _make_property_fact(scope: Scope, clause: Clause) -> Fact:
    term, names = parser.parse_expression(clause.subject, scope), clause.description.properties
    if "orthogonal" in names and {"idempotent", "orthogonal projection"} & set(names):
        raise NotationError(
            'Only I is both orthogonal and idempotent. Write "P is an orthogonal projection".'
        )
    if clause.subject.startswith("[") and any(x.endswith(("rank", "columns")) for x in names):
        parser.parse_expression(f"rank({clause.subject})", scope)  # raises if [A B] is ambiguous
    try:
        claims = [claim for name in names for claim in _make_property_claims(term, name, scope)]
    except NotationError as error:
        raise error.with_source(clause.subject, 0) from None
    if clause.distinct:
        if not set(names) <= _SIGNS.keys():
            raise NotationError("State what holds for i != j as a relation: A_ij = 0, i != j.")
        relations = [f"{clause.subject} {_SIGNS[name]} 0" for name in names]
        return _join_facts([_parse_chain_fact(scope, x, clause.distinct) for x in relations])
    is_verbatim = not (clause.description.rank or clause.description.ends_with_formula)
    words = re.sub(r"^(?:is|are|has|have) (?:an? |both |each |all )?", "", clause.text)
    words = words if is_verbatim else " and ".join(names)
    markdown = f"${tex(term)}$ {words}"
    if term.is_scalar and names == ("invertible",):
        markdown = rf"${tex(term)} \neq 0$"
    return Fact(f"{text(term)} {words}", markdown, markdown, "given", tuple(dict.fromkeys(claims)))


def _bracket(source: str, scope: Scope) -> str:
    return source if resolve_name(source.strip(), scope) else f"({source})"


def _insert_subject(relation: str, subject: str, scope: Scope) -> str:
    """Return `relation` about `subject`, without the brackets that a name does not need."""
    relation = re.sub(rf"(?<!\w)\({SUBJECT}\)", lambda _: _bracket(subject, scope), relation)
    return relation.replace(SUBJECT, subject)


def _make_pair_fact(scope: Scope, clause: Clause, relation: str, partner: str) -> Fact:
    """Parse "a is orthogonal to c" or "a is uncorrelated with c"."""
    sources = (clause.subject, partner)
    operands = [parser.parse_expression(source, scope) for source in sources]
    letters = [index.value.name for term in operands for index in term.free_indices]
    distinct = list(clause.distinct)
    is_same_symbol = scope.collect_names(operands[0]) == scope.collect_names(operands[1])
    is_entry_pair = len(set(letters)) == 2 and all(len(x.free_indices) == 1 for x in operands)
    if is_same_symbol and is_entry_pair and not distinct:
        first, second = (term.free_indices[0] for term in operands)
        if operands[1].substitute({second.value: first}) != operands[0]:
            pair = " != ".join(letters)
            raise NotationError(f'This may hold only for {pair}: add "for {pair}", or write Cov.')
        distinct.append((letters[0], letters[1]))  # u_i and u_j are two different entries
    is_random = [scope.is_random(term) or uses_design(scope, term) for term in operands]
    bare = (term.args[0] if term.op == "entry" else term for term in operands)
    has_error_term = any(term.op == "name" and term.value in scope.random_names for term in bare)
    if relation in ("uncorrelated with", "independent of"):
        if not all(is_random) and not has_error_term:
            hint = "Data are uncorrelated if Sxy = 0, and random symbols if Cov[u, v] = 0."
            raise NotationError(f"{sources[is_random[0]]} is not random. {hint}")
        return _parse_chain_fact(scope, "Cov[{}, {}] = 0".format(*sources), distinct)
    if any(term.is_scalar for term in operands) or has_error_term:
        raise NotationError(
            """Write "a'c = 0" or "Cov[a, c] = 0". For independence, call `independent`."""
        )
    if relation == "orthogonal" and all(term.shape[0] == term.shape[1] for term in operands):
        raise NotationError("""Write "A and B are orthogonal matrices", or "A'B = 0".""")
    left, right = (_bracket(source, scope) for source in sources)
    are_rows = all(term.shape[0] == ONE for term in operands)
    product = f"{left} {right}'" if are_rows else f"{left}'{right}"
    return _parse_chain_fact(scope, f"{product} = 0", distinct)


def _validate_claim_description(scope: Scope, clause: Clause) -> None:
    """Raise if the predicate of `clause` says anything that `_list_facts` would leave out."""
    description = clause.description
    unclaimed = replace(description, properties=(), rank="", mean="", variance="", relations=())
    flags = description.flags - _CLAIM_FLAGS - {"intercept", "not joint"}
    if replace(unclaimed, partners=(), flags=flags) != Description():
        raise make_unknown_words_error(clause.text, clause.text, _CLAIM_HINT)
    term = parser.parse_expression(clause.subject, scope)
    if "vector" in description.flags and ONE not in term.shape:
        raise NotationError(f"{clause.subject} is not a vector.")
    if "column vector" in clause.text and term.shape[1] != ONE:
        raise NotationError(f"{clause.subject} is not a column vector.")
    if description.mean or description.variance:
        validate_moment_subject(scope, term, description.mean == "0" and not term.is_scalar)
        validate_entry_moments(term, description)
    for moment, value in (("mean|expect", description.mean), ("variance", description.variance)):
        if value and re.search(f"(?:common|constant|equal) (?:{moment})", clause.text):
            _validate_common_value(parser.parse_unsized_expression(value, scope), clause)


def _validate_common_value(value: Term, clause: Clause) -> None:
    """Raise if `value`, which `clause` calls constant, may differ between entries."""
    has_matrix = not value.is_scalar and any(
        part.op == "name" and not part.is_scalar for part in value.walk()
    )
    if value.free_indices or (has_matrix and len(clause.subjects) == 1):
        raise NotationError(
            f'{text(value)} may differ between entries: delete "common", "constant" or "equal".'
        )


def validate_moment_subject(scope: Scope, term: Term, may_be_centered: bool) -> None:
    """Raise if "has mean …" or "has variance …" could be about the sample moments of `term`."""
    is_random = scope.is_random(term) or uses_design(scope, term)
    is_statistic = any(map(scope.get_body, term.walk()))
    if not is_random or (may_be_centered and is_statistic):
        raise NotationError(
            f"A mean or variance of {text(term)} may be that of its entries. Write a relation, "
            'such as "mean(x) = 0" for the average or "E[x] = 0" for the expectation.'
        )


def validate_entry_moments(term: Term, description: Description) -> None:
    """Raise if `description` gives the entries `term` a covariance, or a vector or matrix."""
    if term.is_scalar and term.free_indices and description.flags & {"covariance", "stacked"}:
        raise NotationError(
            f"{text(term)} is a scalar, but this moment may be that of a column or of a pair. "
            'Write "V[u] = W", "V[u_i] = c" or "Cov[u_i, u_j] = c for i != j".'
        )


def _list_facts(scope: Scope, clause: Clause) -> list[Fact]:
    if clause.kind == "symbols":
        subject, *partners = split_top_level(clause.text, "⊥")
        if len(partners) == 1:
            return [_make_pair_fact(scope, replace(clause, subject=subject), "⊥", partners[0])]
        return [_parse_chain_fact(scope, clause.text, clause.distinct)]
    description, subject = clause.description, clause.subject
    if clause.is_remark and labels.restates_subject(scope, subject, description):
        return []
    is_plain_definition = description.definition and not (
        description.regressors or description.rows
    )
    if is_plain_definition and not clause.is_remark:
        labels.validate_definition(scope, description)
        fact = _parse_chain_fact(scope, f"{subject} = {description.definition}", ())
        left, right = (
            set(side.free_indices) for side in (fact.claims[0].left, fact.claims[0].right)
        )
        if left and right and left != right and not re.search(r"\b[ij](?:th)?\b", clause.text):
            raise NotationError(f'"{clause.text}" has other indices than {subject}: use i and j.')
        return [fact]
    if clause.is_remark and description.phrase in ("matrix", "matrices", "vector", "vectors"):
        clause = replace(clause, description=replace(description, phrase=""))
    _validate_claim_description(scope, clause)
    if any(f"[{SUBJECT}]_" in relation for relation in description.relations):
        _validate_no_index_capture(parser.parse_expression(subject, scope))
    moments = {"rank({}) = ": description.rank, "E[{}] = ": description.mean}
    moments["V[{}] = "] = description.variance
    sources = [template.format(subject) + value for template, value in moments.items() if value]
    sources += [_insert_subject(relation, subject, scope) for relation in description.relations]
    return [
        *([_make_property_fact(scope, clause)] if description.properties else []),
        *(_parse_chain_fact(scope, source, clause.distinct) for source in sources),
        *(_make_pair_fact(scope, clause, *pair) for pair in description.partners),
    ]


def _join_facts(facts: list[Fact]) -> Fact:
    markdown = " and ".join(fact.statement for fact in facts)
    plain = " and ".join(fact.text for fact in facts)
    claims = tuple(claim for fact in facts for claim in fact.claims)
    return Fact(plain, markdown, markdown, "given", claims)


def make_fact(scope: Scope, clauses: Iterable[Clause]) -> Fact:
    """Return the conjunction of `clauses`."""
    facts = []
    for clause in clauses:
        try:
            added = _list_facts(scope, clause)
        except ShapeError as error:
            raise convert_shape_error(error, clause.subject or clause.text, 0) from None
        claims = [claim for fact in added for claim in fact.claims]
        free_letters = [
            {index.value.name for side in (c.left, c.right) for index in side.free_indices}
            for c in claims
        ]
        parser.validate_distinct_pairs(clause.distinct, free_letters, clause.text)
        parser.validate_ranges(clause.ranges, [x for c in claims for x in (c.left, c.right)], scope)
        facts += added
    if not facts:
        raise NotationError(f"The statement claims nothing. {_CLAIM_HINT}")
    return _join_facts(facts)


def parse_independence(scope: Scope, source: str) -> tuple[str, str] | None:
    """Return a and c if `source` only says that these two statistics are independent."""
    with parser.translate_source(source) as translated:
        pattern = r"(\S+) (?:and (\S+) are independent|is independent of (\S+?))\.?"
        if not (match := re.fullmatch(pattern, " ".join(translated.split()))):
            return None
        pair = match[1], match[2] or match[3]
        operands = [parser.parse_expression(operand, scope) for operand in pair]
    # Fixed columns may be linearly independent, and indices may be meant to differ.
    return pair if all(scope.is_random(x) and not x.free_indices for x in operands) else None


def parse_statement(scope: Scope, source: str, distinct: Iterable[tuple[str, str]] = ()) -> Fact:
    """Parse equations, inequalities or properties as a fact.

    `distinct` holds pairs of index letters that differ.
    """
    with parser.translate_source(source) as translated:
        parser.validate_limit_variables(translated, scope)
        clauses = parse_claim_clauses(translated)
        for clause in clauses:
            if any(relation == "independent of" for relation, _ in clause.description.partners):
                hint = 'Call `independent`, or claim "a and c are uncorrelated".'
                raise make_unknown_words_error("independent", translated, hint)
        fact = make_fact(scope, (replace(c, distinct=(*c.distinct, *distinct)) for c in clauses))
        ranges = [pair for clause in clauses for pair in clause.ranges]
        if parser.ENUMERATION.search(translated):  # x_1, …, x_n adds a range on i
            ranges = [pair for pair in ranges if pair[0] != "i"]
        sides = [side for claim in fact.claims for side in (claim.left, claim.right)]
        parser.validate_unused_ranges(ranges, sides, scope)
        return fact


def parse_distribution(scope: Scope, source: str) -> Distribution | None:
    """Parse `a ~ N(m, v)`, `a ~ chi2(df)`, `a ~ t(df)` or `a ~ F(df1, df2)`. None without a `~`."""
    with parser.translate_source(source) as translated:
        plain = parser.split_quantifiers(translated)[0]
        if not re.search("[~∼]", plain):
            return None
        if not (match := _DISTRIBUTION.fullmatch(plain)):
            message = "Expected N(mean, variance), chi2(df), t(df) or F(df1, df2) after ~."
            raise NotationError(message, plain, len(re.split("[~∼]", plain)[0]))
        family: Any = "normal" if match["normal"] else match["family"] or "chi-squared"
        square_count = bool(match["square"]) + (match["chi"] not in (None, "χ", "chi", "Chi"))
        if square_count != (family == "chi-squared"):
            message = "Only chi2 is a square. For the square of t(df), write F(1, df)."
            raise NotationError(message, plain, match.end("term"))
        scripts = [read_script(match["script"]), match["arguments"]]
        sources = split_top_level(",".join(filter(None, scripts)), "[,;]")
        counts = {"normal": (2,), "chi-squared": (1, 2), "t": (1,), "F": (2, 3)}[family]
        if len(sources) not in counts:
            message = f"A {family} distribution takes {counts[0]} of its parameters here."
            raise NotationError(message, plain, match.end("term"))
        for parameter in (match["term"], *sources):
            parser.parse_unsized_expression(parameter, scope)  # raises for an equation
        # One chain, so that the term and the parameters share their indices.
        chain = " = ".join([match["term"], *sources]) + translated[len(plain) :]
        term, *parameters = parser.parse_sides(chain, scope)
        term = parser.unify_sides([term], plain)[0]
        if term.shape[1] != ONE or (family != "normal" and not term.is_scalar):
            kind = "a column or a scalar" if family == "normal" else "a scalar"
            raise NotationError(f"Only {kind} has a {family} distribution.", plain)
        dimension = (match["normal"] or "").partition("_")[2].strip("{}")
        size = dimension and convert_to_size(parser.parse_expression(dimension, scope), scope)
        if dimension and size != term.shape[0]:
            raise NotationError(f"{text(term)} does not have {dimension} entries.", plain)
        shapes = [term, make_term("V", term)] if family == "normal" else [term] * len(sources)
        pairs = zip(shapes, parameters, strict=True)
        return Distribution(term, family, tuple(parser.unify_sides([*p], plain)[1] for p in pairs))
