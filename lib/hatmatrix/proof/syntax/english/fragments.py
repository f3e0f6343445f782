"""Splitting a line into fragments, and a fragment into its subject and its predicate."""

import re

from hatmatrix.proof.syntax import parser
from hatmatrix.proof.syntax.english import phrases
from hatmatrix.proof.syntax.english.descriptions import (
    VERB,
    find_description,
)
from hatmatrix.proof.syntax.english.phrases import GROUP
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.parser import DISTINCT, FOR_ALL, RANGE, split_top_level
from hatmatrix.proof.syntax.parsing.tokens import WORD
from hatmatrix.proof.syntax.parsing.words import split_symbols

SIGN = re.compile(rf"[~∼⊥]|{parser.RELATION.pattern}")
UNIVERSAL = re.compile(r"(?:[Ff]or (?:all|each|every|any) |∀ ?)([h-t](?:(?:, ?| and )[h-t])?)")
RESTRICTION = re.compile(rf"({FOR_ALL}|(?:when|whenever|if) )?{DISTINCT}")
_COUNT = r"n_\{?i\}?|nᵢ|[^\W\d_]|\d+"
_MEMBERS = rf"({_COUNT}) (?:observations|members|units)"
GROUP_SIZE = re.compile(
    rf"{GROUP} (?:has|contains|having) {_MEMBERS}|(?:[Tt]here are )?{_MEMBERS} in {GROUP}"
    rf"|each (?:of size ({_COUNT})|with {_MEMBERS})|{_MEMBERS} (?:each|per group)"
)
GROUPS = re.compile(
    r"(?:[Tt]here are )?([^\W\d_]|\d+) (?:groups|treatments)"
    rf"(?: of (?:(?:equal )?sizes? )?({_COUNT})(?: observations| members)?(?: each)?)?"
)
PARENTHETICAL = "|".join(
    re.sub(r"\((?:\?P<\w+>|(?!\?))(?<!\\\()", "(?:", pattern)
    for pattern in (
        RANGE.pattern,
        rf"(?={FOR_ALL}|when|if){RESTRICTION.pattern}",
        rf"{UNIVERSAL.pattern}(?! ?[=≠!<>≤≥])",
        GROUP_SIZE.pattern,
        rf"{GROUPS.pattern}(?<!\w×)",
        r"as [nN] ?(?:→|->) ?(?:∞|inf\w*)",
    )
)
_CONJUNCTION = (
    r"(?:and(?: with| where)?|but|(?<!uncorrelated )(?<!estimator )with"
    r"|with(?= (?:means?|zero|variances?|common|constant|equal) )|where|such that|so that"
    rf"|satisfying|having|(?:which|that) satisf(?:y|ies)|(?:which|that)(?= {VERB})|s\.t\.)"
)
_PUNCTUATION = r";|,(?!(?<=_i,)j\b)|(?<![._])(?<![_.][a-z])\.(?= )|\.(?= [A-Z][a-z]{2})"
_SEPARATOR = re.compile(
    rf"([(\[{{⟦])|([)\]}}⟧])|(?<![\w^])(?P<parenthetical>{PARENTHETICAL})(?![\w'])"
    rf"|(?<![^ ,])(?P<conjunction>{_CONJUNCTION})(?= )|(?P<punctuation>{_PUNCTUATION})"
)
_DETERMINER = re.compile(r"(?:(?:[Aa]ll|[Ee]ach|[Bb]oth)(?: of(?= the))? |[Ee]very )?([Tt]he )?")
# One side of a relation, other than a number.
_OPERAND = rf"(?! ?[-−]?[\d.]+ ?(?:{SIGN.pattern}))(?:(?!{SIGN.pattern}| and | {VERB})[^\0;])++"
_MAX_PHRASE_WORDS = 12


def _detach_factors(line: str) -> str:
    """Double the comma between a quantifier and a letter that is no index: "1/n, i = 1, …, n"."""
    indices = "".join(list_index_letters(line))
    factor = rf"(?![ij{indices}])[h-t]\b"
    line = re.sub(rf"{FOR_ALL}[h-t](?=(?:, ?| and ){factor} ?[^ ,;.)])", r"\g<0>,", line)
    return re.sub(rf"\b{factor}(?=, ?[h-t] ?(?:=|in) ?\(?1 ?(?:,|\.\.|…|to))", r"\g<0>,", line)


def split_fragments(line: str) -> list[tuple[str, str]]:
    """Return each fragment of `line`, with the separators before it."""
    line = _detach_factors(line)
    fragments, start, depth, separators = [], 0, 0, ""
    for match in _SEPARATOR.finditer(line):
        depth += bool(match[1]) - bool(match[2])
        if match[1] or match[2] or depth > 0:
            continue
        if fragment := line[start : match.start()].strip():
            fragments.append((separators, fragment))
            separators = ""
        if match["parenthetical"]:
            fragments.append((separators, match[0]))
        separators, start = "" if match["parenthetical"] else separators + match[0], match.end()
    if line[start:].strip() or separators.strip(",;."):
        fragments.append((separators, line[start:].strip() or separators.strip(",;.")))
    return fragments


def validate_no_bounded_list(line: str) -> None:
    """Raise for "0 < a, c < 1", whose bounds may apply to both operands."""
    marked = "\0".join(split_top_level(line, ","))
    for sign in ("[<≤⩽⪯≼≺]=?", "[>≥⩾⪰≽≻]=?"):
        names = rf"{sign} ?{WORD}(?: ?\0 ?{WORD})+"
        formulas = rf"(?<![^ \0])[-−]?[\d.]+ ?{sign}{_OPERAND}(?:\0{_OPERAND})+"
        if match := re.search(rf"(?:{names}|{formulas}) ?{sign}", marked):
            message = "Write the bounds of each name separately: 0 < a < 1 and 0 < c < 1."
            raise NotationError(message, line, match.start())


def split_predicate(fragment: str) -> tuple[str, str]:
    """Return the formula that starts `fragment`, and the predicate after it, if any."""
    head, *rest = split_top_level(fragment, rf" (?=(?:both |each |all )?{VERB})|(?=∈)")
    if rest:
        return head.strip(), fragment[len(head) :].strip()
    if SIGN.search(fragment):
        match = re.fullmatch(r"(.+) \(([a-z -]+)\)", fragment)  # Q (nonsingular)
        is_remark = match and (found := find_description(match[2])) and found.properties
        return (match[1], f"is {match[2]}") if match and is_remark else (fragment, "")
    words = split_top_level(fragment, " ")
    for count in range(max(1, len(words) - _MAX_PHRASE_WORDS), len(words)):
        predicate = " ".join(words[count:])
        # With no verb, the a of "B a nonzero" is a factor.
        is_factor = words[count] == "a" and not re.search("matrix|vector|scalar|const", predicate)
        if not is_factor and find_description(predicate):
            return " ".join(words[:count]), predicate
    return fragment, ""


def split_noun_phrase(fragment: str) -> tuple[str, str]:
    """Return "is the vector" and "x is …" for "the vector x is …". The first may be empty."""
    determiner = _DETERMINER.match(fragment)
    assert determiner
    fragment = fragment[determiner.end() :]
    words = split_top_level(fragment, rf" (?={VERB})|{SIGN.pattern}")[0].split()
    for count in range(min(len(words) - 1, _MAX_PHRASE_WORDS), 0, -1):
        phrase = " ".join(words[:count])
        if not re.search(r"(?:matri|vector|scalar|constant|error|weights|estimat|sum of)", phrase):
            continue
        phrase = re.sub(r"^(?:An?|Matrix|Matrices|Vector)\b", lambda m: m[0].lower(), phrase)
        predicate = f"is the {phrase}" if determiner[1] else f"is {phrase}"
        description = find_description(predicate)
        is_unparsed = not description or "unparsed" in description.flags
        if phrases.find_formula_templates(phrase) or not (
            is_unparsed or (description and description.ends_with_formula)
        ):
            return predicate, fragment.split(" ", count)[-1]
    return "", fragment


def get_remark_subject(relation: str) -> str:
    """Return what a predicate after `relation` describes, or "" if that is ambiguous."""
    sides = [side.strip() for side in split_top_level(relation, f":=|[!<>]=|{SIGN.pattern}")]
    if re.search("[~∼]", relation):
        return sides[0]
    if re.search("[<>≤≥⩽⩾≠!⪯⪰≼≽≺≻⊥]", relation.replace("->", "")):
        sides = [side for side in sides if not re.fullmatch(r"[-−]?[\d.]+", side)]
        return sides[0] if len(sides) == 1 else ""
    if re.search("→|->", relation):
        return re.sub(r"^[_^]?\{?[pP]\}? ", "", sides[-1]) if "->" not in relation else ""
    return next((side for side in sides if re.fullmatch(WORD, side)), sides[0])


def split_limit_chain(relation: str) -> list[str]:
    """Return "a = b" and "b → c" for "a = b → c", and otherwise only `relation`."""
    head, *limits = split_top_level(relation, "→|-+>")
    sides = split_top_level(head, f"[:!<>=]=|{parser.RELATION.pattern}")
    if len(limits) != 1 or len(sides) < 2:
        return [relation]
    return [head.strip(), sides[-1].lstrip() + relation[len(head) :]]


def list_index_letters(source: str) -> set[str]:
    scripts = [script for name in split_symbols(source) for script in name.subscripts]
    scripts += re.findall(r"[)\]]_\{?([a-z,]+)", source)
    return set("".join(x for x in scripts if re.fullmatch(r"[\d(]*[h-t](?:,?[h-t])?[\d.)]*", x)))
