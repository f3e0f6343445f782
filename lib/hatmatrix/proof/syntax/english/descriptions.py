"""The grammar of a predicate, such as "is a fixed n x k matrix of rank k".

    predicate  = copula [adverb] complement | "has" attribute | verb phrase
    complement = "the" [shape] phrase | [article] {adjective} [noun] {modifier}

The parser reads from left to right, and each word must belong to a production in the tables
below. A formula extends to the end of the predicate, and the expression parser reads all of it.
"""

import re
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from typing import Any

from hatmatrix.proof.syntax.english import phrases
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.names import normalize_name
from hatmatrix.proof.syntax.parsing.tokens import FUNCTIONS
from hatmatrix.proof.syntax.printer import GREEK

SUBJECT = "§"  # stands for the subject in a relation
ARBITRARY = re.compile(r"\b(?:any|arbitrary)\b")
COPULA = r"is|are|be|denotes?"
VERB = rf"(?:{COPULA}|has|have|exists?|converges|contains|includes|equals)\b"
DESCRIPTION_HINT = """Describe a symbol as in "W is an n x n positive definite matrix" or "u is \
a random n-vector with mean 0", and state anything else as a relation, such as "E[u | X] = 0"."""

_SIZE_NAME = r"(?:\d+|[^\W\d_](?:\d+|[₀-₉]+|_\w+|_\{\w+\})?)"
_SIZE_SUM = rf"{_SIZE_NAME}(?: ?[-+−] ?{_SIZE_NAME}){{0,5}}"
SIZE = rf"(?:\( ?{_SIZE_SUM} ?\)|{_SIZE_SUM})"
_UNBRACKETED_SHAPE = rf"({SIZE}) ?(?:×|x|by|-by-|\*) ?({SIZE})"
SHAPE = rf"\(?{_UNBRACKETED_SHAPE}\)?"
_FORMULA = r"([^=<>≤≥≠~]+)$"
_VALUE = rf"(?:= ?|equal to |of )?{_FORMULA}"
_PARAMETERS = r" ?\(((?:[^,()]|\([^()]*\))+), ?(.+)\)"
_SEMI = r"[- ]?semi[- ]?definite"
_ROLES = r"parameters|coefficients|observations|regressors|instruments|weights|responses|data"


@dataclass(frozen=True)
class Description:
    """What a predicate says of its subject."""

    rows: str = ""
    columns: str = ""
    flags: frozenset[str] = frozenset()
    properties: tuple[str, ...] = ()
    rank: str = ""
    mean: str = ""
    variance: str = ""
    function_of: str = ""
    relations: tuple[str, ...] = ()  # formulas in SUBJECT
    partners: tuple[tuple[str, str], ...] = ()  # such as ("uncorrelated with", "v")
    phrase: str = ""  # after "the"
    definition: str = ""
    # Of coefficients that are a block of `definition`: their regressors, and all the regressors.
    regressors: tuple[str, ...] = ()
    ends_with_formula: bool = field(default=False, compare=False)

    @property
    def has_moments(self) -> bool:
        joint = {"identical", "independent", "uncorrelated", "normal"}
        return bool(self.flags & joint or self.mean or self.variance)

    @property
    def is_random(self) -> bool:
        return self.has_moments or "random" in self.flags

    @property
    def has_matrix_property(self) -> bool:
        pattern = "symmetric|idempotent|definite|projection|diagonal"
        return any(re.search(pattern, name) for name in self.properties)

    @property
    def has_only_properties(self) -> bool:
        return self == Description(properties=self.properties)

    def merge(self, other: Description) -> Description:
        """Return the conjunction of both. Raise if they give one part two values."""
        merged: dict[str, Any] = {
            "flags": self.flags | other.flags,
            "ends_with_formula": other.ends_with_formula,
        }
        for name in (part.name for part in fields(self) if part.name not in merged):
            first, second = getattr(self, name), getattr(other, name)
            if isinstance(first, str) and first and second and first != second:
                raise NotationError(
                    f'One subject is given both "{first}" and "{second}" as its {name}. Describe '
                    'each symbol in its own clause: "A is n x k and B is k x p".'
                )
            merged[name] = first or second if isinstance(first, str) else first + second
        return Description(**merged)


def _make_flags(*flags: str, **parts: Any) -> Description:
    return Description(flags=frozenset(flags), **parts)


def _make_properties(*names: str) -> Description:
    return Description(properties=names)


def _make_relation(relation: str, *flags: str) -> Description:
    return _make_flags(*flags, relations=(relation.replace("{}", SUBJECT),))


# Each table maps a pattern to its meaning, in which \1 and \2 are the groups of the pattern.
type _Productions = dict[str, Description]

_NO_MEANING = Description()
_SHAPED = Description(rows=r"\1", columns=r"\2")
_COLUMN = _make_flags("vector", rows=r"\1", columns="1")
_UNIT_LENGTH = _make_relation("({})'({}) = 1", "vector")
_SPANS_ONES = "({}) (({})'({}))^-1 ({})'1_n = 1_n"
_RANKS: _Productions = {
    r"full[- ]column[- ]rank": _make_properties("full column rank"),
    r"full[- ]row[- ]rank": _make_properties("full row rank"),
    r"full[- ]rank": _make_properties("full rank"),
}
_ARTICLES: _Productions = {r"an?|any|some": _make_flags("indefinite")}
_ADJECTIVES: _Productions = {
    r"(?:orthogonal|perpendicular|symmetric) project(?:ion|or)s?(?: operators?)?": _make_properties(
        "orthogonal projection"
    ),
    "symmetric": _make_properties("symmetric"),
    r"idempotent|(?:oblique )?project(?:ion|or)s?": _make_properties("idempotent"),
    r"invertible|non-? ?singular": _make_properties("invertible"),
    "singular": _make_properties("singular"),
    r"(?:strictly )?positive[- ]definite|p\.d\.?|s?pd|S?PD": _make_properties("positive definite"),
    rf"positive{_SEMI}|non-?negative[- ]definite|p\.s\.d\.?|psd|PSD|nnd": _make_properties(
        "positive semidefinite"
    ),
    r"negative[- ]definite": _make_properties("negative definite"),
    rf"negative{_SEMI}": _make_properties("negative semidefinite"),
    r"(?:mutually|pairwise) orthogonal": _make_flags("pairwise", properties=("orthogonal",)),
    r"orthogonal(?! to)": _make_properties("orthogonal"),
    "orthonormal": _make_flags("orthonormal", properties=("orthogonal",)),
    "diagonal": _make_properties("diagonal"),
    **_RANKS,
    r"non-?negative": _make_properties("nonnegative"),
    r"non-?zero": _make_properties("nonzero"),
    r"(?:strictly )?positive": _make_properties("positive"),
    r"(?:strictly )?negative": _make_properties("negative"),
    r"fixed|non-? ?random|non-? ?stochastic|deterministic|known": _make_flags("fixed"),
    r"constant(?= (?:\S+ )*(?:matri|vector|scalar))": _make_flags("fixed"),
    r"random|stochastic(?=$| vector| regressor)": _make_flags("random"),
    r"i\.?i\.?d\.?": _make_flags("identical"),
    r"pairwise(?= ind| uncorrelated)": _make_flags("not joint"),
    r"(?:mutually )?(?:independent(?:ly)?(?! of)|ind(?:ep)?\.?)": _make_flags("independent"),
    r"(?:mutually )?uncorrelated(?! with)": _make_flags("uncorrelated"),
    r"standard normal": _make_flags("normal", "default scalar", mean="0", variance="I"),
    rf"(?:distributed (?:as )?)?(?:N|[Nn]ormal){_PARAMETERS}": _make_flags(
        "normal", mean=r"\1", variance=r"\2"
    ),
    rf"NID{_PARAMETERS}": _make_flags("normal", "independent", mean=r"\1", variance=r"\2"),
    r"(?:jointly |multivariate )?(?:normal(?:ly distributed)?|Gaussian)": _make_flags("normal"),
    r"zero[- ]mean|mean[- ]zero": Description(mean="0"),
    r"scalar(?= random)": _make_flags("scalar"),
    "square": _make_flags("square"),
    "finite": _make_flags("finite"),
    r"all[- ]ones": _make_flags("ones"),
    SHAPE: _SHAPED,
    rf"({SIZE})-(?:dimensional|component)": _COLUMN,
    r"real(?:-valued)?": _NO_MEANING,
    r"arbitrary|given|unknown|(?:un)?observed": _make_flags("role"),
}
_NOUNS: _Productions = {
    r"matrix|matrices": _make_flags("matrix"),
    r"identity(?: matrix)?": _make_flags("identity"),
    r"zero vector": _make_relation("{} = 0", "vector"),
    r"zero(?: matrix)?": _make_relation("{} = 0"),
    r"(?:variance-)?covariance matrix$": _make_flags(
        "matrix", properties=("positive semidefinite",)
    ),
    r"(?:design|data|model|regressor|weight(?:ing)?|coefficient|restriction) matrix": _make_flags(
        "matrix", "role"
    ),
    r"row vectors?": _make_flags("row"),
    r"unit vectors?": _UNIT_LENGTH,
    r"(?:column )?vectors?|column(?= of (?:all )?(?:ones|1))": _make_flags("vector"),
    rf"({SIZE})-vectors?": _COLUMN,
    r"(?:parameter|coefficient|response|data|weight) vectors?": _make_flags("vector", "role"),
    r"(?:error|disturbance) vectors?": _make_flags("vector", "random", "error"),
    r"(?:error|disturbance)(?:s| terms?)?": _make_flags("random", "error"),
    rf"number of (?:{_ROLES}|restrictions|groups)": _make_flags("size", "role"),
    r"(?<=positive )integers?": _make_flags("size"),
    r"scalar(?: constant)?s?|numbers?": _make_flags("scalar"),
    r"(?:ridge|tuning|penalty) parameter": _make_flags("scalar", "role"),
    r"constant": _make_flags("fixed", "default scalar", "constant"),
    r"constants": _make_flags("fixed", "default scalar"),
    r"(?<=random )variables?": _make_flags("default scalar"),
    r"(?:value|level)s?(?: of (?:x|the (?:regressor|predictor)))?": _make_flags("default scalar"),
    rf"{_ROLES}|parameter|observation|regressor|weight|response": _make_flags("role"),
    rf"function of {_FORMULA}": Description(function_of=r"\1"),
}
_ATTRIBUTES: _Productions = {
    rf"full[- ]column[- ]rank ({SIZE})": Description(properties=("full column rank",), rank=r"\1"),
    rf"full[- ]row[- ]rank ({SIZE})": Description(properties=("full row rank",), rank=r"\1"),
    rf"full[- ]rank ({SIZE})": Description(properties=("full rank",), rank=r"\1"),
    **_RANKS,
    "linearly independent columns": _make_properties("full column rank"),
    "linearly independent rows": _make_properties("full row rank"),
    "orthonormal columns": _make_properties("orthonormal columns"),
    rf"rank {_VALUE}": Description(rank=r"\1"),
    rf"(?:size|dimensions?|order) {SHAPE}": _SHAPED,
    rf"order ({SIZE})": _make_flags("matrix", rows=r"\1", columns=r"\1"),
    rf"dimension ({SIZE})": _COLUMN,
    # "has length 2" and "of length c" may give the norm.
    rf"length (?=\(?[kmnpqJKMNT]|(?<=of length )(?!1$)\d)({SIZE})": _COLUMN,
    rf"({SIZE}) rows": Description(rows=r"\1"),
    rf"({SIZE}) columns": Description(columns=r"\1"),
    r"unit (?:length|norm)": _UNIT_LENGTH,
    r"positive diagonal (?:entries|elements)": _make_relation("[{}]_{ii} > 0"),
    r"positive (?:entries|elements)": _make_flags("positive entries"),
    # The relation follows from a constant column but does not imply one, so no claim has this flag.
    r"an? (?:column of (?:ones|1'?s)|(?:intercept|constant) column)": _make_relation(
        _SPANS_ONES, "intercept", "constant column"
    ),
    r"an? (?:intercept|constant)(?: term)?": _make_relation(_SPANS_ONES, "intercept"),
    r"zero means?|(?:means?|expectation) zero": Description(mean="0"),
    r"finite (?:variances?|(?:second |fourth )?moments)": _make_flags("random"),
    r"unit variances?": Description(variance="1"),
    # Of several subjects, these may be the moments of the column that stacks them.
    rf"mean vector {_VALUE}": _make_flags("stacked", mean=r"\1"),
    rf"(?:variance-covariance|covariance|dispersion|variance) matrix {_VALUE}": _make_flags(
        "stacked", variance=r"\1"
    ),
    rf"(?:(?:a )?common |constant |equal )?(?:means?(?: vector)?|expectation) {_VALUE}": (
        Description(mean=r"\1")
    ),
    r"(?:(?:a )?common |constant |equal )?(?:(?:variance-covariance|covariance|dispersion|variance)"
    rf" matrix|variances?) {_VALUE}": Description(variance=r"\1"),
    rf"covariance {_VALUE}": _make_flags("covariance", variance=r"\1"),
}
_MODIFIERS: _Productions = {
    r"of (?:all )?(?:ones|1'?s)": _make_flags("ones"),
    r"of (?:known |fixed |real |unknown )?constants": _make_flags("fixed"),
    r"of (?:random )?(?:errors|disturbances)|of random variables": _make_flags("random"),
    rf"of (?:unknown |observed )?(?:{_ROLES}|regressor values)": _make_flags("role"),
    rf"(?:in |∈ ?)[ℝR] ?\^ ?[{{(]{_UNBRACKETED_SHAPE}[}})]": _SHAPED,
    rf"(?:in |∈ ?)[ℝR] ?\^ ?\{{?({SIZE})\}}?": _COLUMN,
    r"(?:in |∈ ?)ℝ": _make_flags("scalar"),
    rf"uncorrelated with {_FORMULA}": Description(partners=(("uncorrelated with", r"\1"),)),
    rf"independent of {_FORMULA}": Description(partners=(("independent of", r"\1"),)),
    rf"orthogonal to (?:(?:the|all) columns of |(?:each|every) column of )?{_FORMULA}": (
        Description(partners=(("orthogonal to", r"\1"),))
    ),
    rf"unbiased (?:estimator )?(?:for|of) {_FORMULA}": _make_relation(r"E[{}] = \1", "unbiased"),
    rf"consistent (?:estimator )?(?:for|of) {_FORMULA}": _make_relation(r"plim({}) = \1"),
    rf"equal to {_FORMULA}": _make_relation(r"{} = \1"),
    rf"(?:greater|larger) than {_FORMULA}": _make_relation(r"{} > \1"),
    rf"(?:less|smaller) than {_FORMULA}": _make_relation(r"{} < \1"),
}
_VERB_PHRASES: _Productions = {
    r"exists?": _make_flags("finite"),
    rf"converges in probability to {_FORMULA}": _make_relation(r"plim({}) = \1"),
    rf"equals {_FORMULA}": _make_relation(r"{} = \1"),
}


def is_english_word(word: str) -> bool:
    """Return whether `word` is spelled like prose, and is no Greek letter or function."""
    is_name = normalize_name(word) in GREEK or word in FUNCTIONS
    return bool(re.fullmatch("[A-Za-z][a-z]{2,}", word)) and not is_name


def make_unknown_words_error(words: str, source: str, suggestion: str) -> NotationError:
    """Return the error for the `words` of `source` that are not understood."""
    message = f'Could not read "{words[:80]}". {suggestion}'
    return NotationError(message, source, max(0, source.rfind(words)))


def _expand_groups(value: Any, match: re.Match[str]) -> Any:
    if isinstance(value, tuple):
        return tuple(_expand_groups(part, match) for part in value)
    return match.expand(value).strip() if value and isinstance(value, str) else value


@lru_cache(maxsize=256)
def _compile_production(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{pattern})(?: |$)")


@dataclass
class _Parser:
    source: str
    position: int = 0
    description: Description = _NO_MEANING

    @property
    def rest(self) -> str:
        return self.source[self.position :]

    def accept(self, pattern: str) -> re.Match[str] | None:
        if match := _compile_production(pattern).match(self.source, self.position):
            self.position = match.end()
        return match

    def add_meaning(self, meaning: Description) -> None:
        self.description = self.description.merge(meaning)

    def accept_production(self, productions: _Productions, prefix: str = "") -> bool:
        for pattern, meaning in productions.items() if self.rest else ():
            if match := self.accept(f"{prefix}(?:{pattern})"):
                parts = {name: _expand_groups(part, match) for name, part in vars(meaning).items()}
                parts["ends_with_formula"] = _FORMULA in pattern
                self.add_meaning(Description(**parts))
                return True
        return False

    def parse_noun_phrase(self) -> bool:
        """Parse `{adjective} [noun] {modifier}`. False unless that is all of the rest."""
        start = self.position
        while self.accept_production(_ADJECTIVES):
            pass
        self.accept_production(_NOUNS)
        while self.accept_production(_MODIFIERS) or self.accept_production(_ATTRIBUTES, "of "):
            pass
        return self.position > start and not self.rest

    def parse_definite_phrase(self) -> None:
        """Parse what follows "the". An unknown phrase is kept, for the model may give it a name."""
        shaped = replace(self)
        shaped.accept_production({SHAPE: _SHAPED})
        if found := phrases.find_definition(shaped.rest):
            meaning = replace(shaped.description, definition=found[0], regressors=found[1])
            meaning = replace(meaning, ends_with_formula=bool(re.search(" o[fn]", self.rest)))
        elif (described := replace(self)).parse_noun_phrase():
            meaning = described.description
        else:
            meaning = shaped.description.merge(_make_flags("unparsed"))
        self.add_meaning(replace(meaning, phrase=shaped.rest or self.rest))
        self.position = len(self.source)

    def parse_complement(self) -> bool:
        if self.accept("both|each"):
            self.add_meaning(_make_flags("each"))
        self.accept("all(?! ones)|also")
        if self.accept("the(?= )"):
            self.parse_definite_phrase()
            return True
        self.accept_production(_ARTICLES)
        return self.parse_noun_phrase()

    def parse_predicate(self) -> bool:
        self.accept(rf"(?:both|each|all|also)(?= {VERB})")
        if self.accept(COPULA):
            return self.parse_complement()
        if self.accept("has|have|(?:contains|includes)(?= an? )"):
            return self.accept_production(_ATTRIBUTES) and not self.rest
        # With no verb: "and variance 1", "with rank k" or "X n x k".
        for productions in (_VERB_PHRASES, _ATTRIBUTES):
            attempt = replace(self)
            if attempt.accept_production(productions) and not attempt.rest:
                self.description = attempt.description
                return True
        return self.parse_complement()


@lru_cache(maxsize=4096)
def find_description(predicate: str) -> Description | None:
    """Return the meaning of `predicate`, or None unless the grammar consumes all of it."""
    parser = _Parser(predicate)
    return parser.description if parser.parse_predicate() else None


def parse_description(predicate: str, source: str) -> Description:
    """Return the meaning of `predicate`, which ends `source`."""
    parser = _Parser(predicate)
    if not parser.parse_predicate():
        raise make_unknown_words_error(parser.rest or predicate, source, DESCRIPTION_HINT)
    return parser.description
