"""What the text of the clauses says of a name, before any of them can be parsed."""

import re
from collections.abc import Iterator
from dataclasses import replace

from hatmatrix.proof.syntax.english.clauses import Clause
from hatmatrix.proof.syntax.english.descriptions import SUBJECT, Description
from hatmatrix.proof.syntax.givens.definitions import read_head
from hatmatrix.proof.syntax.givens.described_moments import match_common_moment
from hatmatrix.proof.syntax.givens.fixedness import ERROR_STEMS
from hatmatrix.proof.syntax.givens.subjects import split_indexed_name
from hatmatrix.proof.syntax.names import Name, iter_index_splits, split_name
from hatmatrix.proof.syntax.parser import RELATION, split_top_level
from hatmatrix.proof.syntax.parsing.words import split_symbols
from hatmatrix.proof.syntax.printer import GREEK

_PRIME = r"(?:['′ᵀ]|\^\{?[T⊤]\}?)"
_MOMENT_OPENING = re.compile(r"(?<![^\W\d])(?:E|V|[Vv]ar|VAR|[Cc]ov|COV|[Cc]orr?) ?(?=[(\[{])")


def get_stem(name: Name) -> str:
    return str(split_indexed_name(name)[0])


def list_names(clause: Clause) -> list[Name]:
    return split_symbols(f"{clause.subject} {clause.text}")


def list_entry_bases(clause: Clause) -> list[Name]:
    """Return the names that `clause` may restrict: A, for `a_ii = 1`, `A^2 = B` or `A_bar = c`."""
    left, sign, right = (part.strip() for part in clause.text.partition("="))
    head = read_head(left) if sign and clause.kind == "symbols" else None
    name = split_name(head[0]) if head and not head[1] else None
    if name and name.modifiers in (("sq",), ("bar",)) and not name.subscripts:
        return [] if clause.is_introduced else [Name(name.stem)]
    if not re.fullmatch(r"[-−]?(?:[\d.]+(?:/n)?|[a-z]|[A-Za-z]_\{?\d\d\}?)", right):
        return []
    return [
        replace(base, stem=base.stem.capitalize()) if len("".join(indices)) > 1 else base
        for base, indices in (iter_index_splits(name) if name else ())
    ]


def is_mentioned(name: Name, clauses: tuple[Clause, ...]) -> bool:
    """Return whether `name` is a subject, is declared or is in a formula, with no index."""
    sources = (c.subject or re.split(":(?!=)", c.text)[0] for c in clauses)
    squares = rf"{re.escape(str(name))}(?:\^2|²|\^\{{2\}}|\*\*2)"  # s^2 may be a name
    return any(name in split_symbols(re.sub(squares, "", source)) for source in sources)


def merge_descriptions(clauses: tuple[Clause, ...], *names: Name) -> Description:
    """Return the flags and properties that `clauses` give to any of `names`."""
    descriptions = [c.description for c in clauses if split_name(c.subject) in names]
    flags = (d.flags | {"random"} if d.is_random else d.flags for d in descriptions)
    properties = tuple(name for d in descriptions for name in d.properties)
    properties += tuple("rank" for d in descriptions if d.rank)
    return Description(flags=frozenset().union(*flags), properties=properties)


def complete_shape(clause: Clause, clauses: tuple[Clause, ...]) -> Clause:
    """Give a clause that states one size the other, so that no property can equate the two."""
    description = clause.description
    if bool(description.rows) == bool(description.columns):
        return clause
    for other in (c.description for c in clauses if c.subject == clause.subject):
        if bool(other.rows) != bool(other.columns):
            rows, columns = description.rows or other.rows, description.columns or other.columns
            description = replace(description, rows=rows, columns=columns)
    return replace(clause, description=description)


def is_whole_side(name: Name, clauses: tuple[Clause, ...]) -> bool:
    """Return whether `name` is a whole side of an equation, or a mean or variance in words."""
    sides = [side for c in clauses for side in split_top_level(c.text, "(?<![<>!])=")[1:]]
    sides += [x for c in clauses for x in (c.description.mean, c.description.variance)]
    return any(split_name(side.strip()) == name for side in sides)


def is_stated_rank(size: str, clauses: tuple[Clause, ...], excluded: str = "") -> bool:
    """Return whether `size` is the rank of a matrix other than `excluded`."""
    pattern = rf"rank\b\W*(.*?)\W*= ?{size}"
    subjects = [c.subject for c in clauses if c.description.rank == size]
    subjects += [match[1] for c in clauses if (match := re.fullmatch(pattern, c.text))]
    return any(subject != excluded for subject in subjects)


def _iter_moment_operands(source: str) -> Iterator[str]:
    """Yield each operand of each moment in `source`, without its conditions."""
    for match in _MOMENT_OPENING.finditer(source):
        call = split_top_level(source[match.end() :], r"(?<=[)\]}])")[0]
        operands = split_top_level(call[1:-1], r"(?<=[^\s|]) ?\|(?!\|)")[0]
        yield from split_top_level(operands, ",")


def is_standard_deviation(name: Name, clauses: tuple[Clause, ...]) -> bool:
    """Return whether `name` is a sigma that is not a covariance, and has no stated sign."""
    is_covariance = len(name.subscripts) > 1 or any(
        len(script) > 1 and script not in (*GREEK, "eps") for script in name.subscripts
    )
    bounded = [
        c.subject
        for c in clauses
        if c.kind == "words" and (c.description.properties or re.search("real|arbitrary", c.text))
        if "positive" not in c.description.properties
    ]
    for clause in clauses:
        sides = [side.strip() for side in re.split("[<>!]=|[≤≥≠]", clause.text)]
        if len(sides) > 1 and "0" in sides:
            bounded += sides
        sides = [side.strip() for side in split_top_level(clause.text, RELATION.pattern)]
        is_deviation = re.search("sqrt|√", clause.text)
        bounded += [
            x for x in sides if len(sides) > 1 and split_name(x) == name and not is_deviation
        ]
    has_stated_sign = any(
        [replace(symbol, modifiers=()) for symbol in split_symbols(source)] == [name]
        for source in bounded
    )
    return name.stem == "sigma" and not is_covariance and not has_stated_sign


def find_random_names(clauses: tuple[Clause, ...]) -> set[str]:
    """Return the names that the clauses treat as random, though none may say so."""
    found: set[str] = set()
    for clause in clauses:
        relations = (x.replace(SUBJECT, clause.subject) for x in clause.description.relations)
        for operand in _iter_moment_operands(" ; ".join([clause.subject, clause.text, *relations])):
            stems = {get_stem(name) for name in split_symbols(operand)}
            found |= stems if len(stems) == 1 else stems.intersection(ERROR_STEMS)
        # Its random error term is what makes an equation for y replace the model's own.
        if match := re.fullmatch(r"[yY][^=]*=.*\+ ?(\S+)", clause.text):
            found |= {get_stem(x) for x in split_symbols(match[1])[-1:] if x.stem in ERROR_STEMS}
        found |= {get_stem(name) for name in list_names(clause) if name.stem == "eps"}
        subject = re.split("[~∼|]", clause.text)[0] if re.search("[~∼]", clause.text) else ""
        subject = clause.subject if clause.description.is_random else subject
        subjects = [subject.strip()]
        for relation, partner in clause.description.partners:
            subjects += [] if relation.startswith("orthogonal") else [clause.subject, partner]
        found |= {get_stem(name) for name in map(split_name, subjects) if name}
    return found


def find_fixed_names(clauses: tuple[Clause, ...]) -> set[str]:
    """Return the names that the clauses call fixed in words."""
    subjects = (split_name(c.subject) for c in clauses if "fixed" in c.description.flags)
    return {get_stem(name) for name in subjects if name}


def find_conditioned_names(clauses: tuple[Clause, ...]) -> set[str]:
    conditions = (x for c in clauses for x in re.findall(r"\|([^|=~∼)\]]+)[~∼)\]]", c.text))
    return {get_stem(name) for source in conditions for name in split_symbols(source)}


def find_stated_moments(clauses: tuple[Clause, ...]) -> set[tuple[str, str]]:
    """Return ("E", name) or ("V", name) for each name whose entries have one mean or variance."""
    equations = [clause.text for clause in clauses if clause.kind == "symbols"]
    for clause in clauses:
        moments = {"E": clause.description.mean, "V": clause.description.variance}
        equations += [f"{op}[{clause.subject}] = {value}" for op, value in moments.items() if value]
    return set(filter(None, map(match_common_moment, equations)))


def _make_stem_pattern(name: Name) -> str:
    spellings = {name.stem, GREEK.get(name.stem, name.stem), name.stem.replace("lam", "lambda")}
    return f"(?:{'|'.join(sorted(spellings))})"


def is_transposed(name: Name, clauses: tuple[Clause, ...]) -> bool:
    pattern = rf"(?<![\w^{{]){_make_stem_pattern(name)}{_PRIME}"
    return any(re.search(pattern, clause.text) for clause in clauses)


def is_indexed_vector(name: Name, clauses: tuple[Clause, ...]) -> bool:
    """Return whether `name` is used as x_i is in x_i'beta, beta'x_i or A x_i."""
    entry = rf"{_make_stem_pattern(name)}(?:_\{{?[ijt]\}}?|[ᵢⱼₜ])"
    pattern = rf"(?<![A-Za-z]){entry}{_PRIME}|(?<![_ᵢⱼₜ][ijt])(?<![ᵢⱼₜ}}]){_PRIME} ?{entry}"
    pattern += rf"|(?<![\w^{{])[A-DHMPQ] ?{entry}"
    return any(re.search(pattern, f"{clause.subject} {clause.text}") for clause in clauses)


def is_coefficient_vector(name: Name, clauses: tuple[Clause, ...]) -> bool:
    """Return whether `name` ends a product with a matrix, as rho does in Z rho + eps."""
    pattern = rf"(?<![A-Za-z])[A-HK-Z]{_PRIME}? ?{_make_stem_pattern(name)} ?(?:[-+−=)]|$)"
    return name.stem != "sigma" and any(re.search(pattern, clause.text) for clause in clauses)


def list_next_factors(name: Name, clauses: tuple[Clause, ...]) -> list[str]:
    """Return each lower-case factor that follows `name`, as u and v do in a u + (1 - a) v."""
    # The regressor of E[y | x] = b x, or of y = b x + u, is usually a scalar.
    regression = re.compile(rf"\||\+ ?(?:{'|'.join(ERROR_STEMS)}|epsilon|[εϵνη])$")
    formulas = (clause.text for clause in clauses if clause.kind == "symbols")
    source = " ; ".join(formula for formula in formulas if not regression.search(formula))
    subscript = "".join(rf"_?\{{?{re.escape(script)}\}}?" for script in name.subscripts)
    factor = r"([a-z](?:_?\d)?)(?![\w'′^(\[])"
    pattern = rf"(?<![\w^/'′]){_make_stem_pattern(name)}{subscript}\)?(?: ?[*·] ?| ){factor}"
    return re.findall(pattern, source)


def is_multiplier(name: Name, clauses: tuple[Clause, ...]) -> bool:
    """Return whether `name` precedes a matrix or a known column, as c does in A x = c x."""
    source = " ; ".join(clause.text for clause in clauses if clause.kind == "symbols")
    letter = GREEK.get(name.stem, name.stem)
    pattern = rf"(?<![\w^])(?:{name.stem}|{letter}) ?[*·]? ?([^\W\d_])(?![a-z])(['′ᵀ^])?"
    return not name.subscripts and any(
        factor.isupper() or (not script and re.search(rf"[A-Z] ?{factor}\b|{factor}['′ᵀ]", source))
        for factor, script in re.findall(pattern, source)
    )
