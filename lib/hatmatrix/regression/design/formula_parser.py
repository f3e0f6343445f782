"""Parsing of a formula, with errors for syntax that could be mistaken for arithmetic.

formulaic does the parsing. Each column name is first replaced by a placeholder, so that no name is
evaluated as code and none can shadow a function.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any

from formulaic import Formula
from formulaic.errors import FormulaicError
from formulaic.parser import DefaultFormulaParser, DefaultOperatorResolver
from formulaic.parser.algos import tokenize

from hatmatrix.regression.design.matrices import MAX_COLUMNS

PLACEHOLDER = re.compile(r"\b__(\d+)__\b")
_TOKEN = re.compile(
    r"""
      `(?P<backticked>[^`]*)`
    | \bQ\(\s*(?P<quote>["'])(?P<quoted>.*?)(?P=quote)\s*\)
    | "[^"]*" | '[^']*' | %in%
    | (?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w.])
    # \w lacks combining marks, such as the vowel signs of Devanagari.
    | (?P<name>(?:[\w.]|[^\x00-\x7f\s])+)(?P<call_or_keyword>\(|\s*=(?!=))?
    | (?P<caret>\^)
    """,
    re.VERBOSE,
)
_MAX_FORMULA_LENGTH = 200_000
DEEP_EXPRESSION_MESSAGE = (
    "An expression has too many operations to parse. Compute it as a column of the data, as with "
    "data[names].sum(axis=1), or write 'y ~ .' for all columns."
)
_BACKTICK_HINT = "a name with spaces or special characters goes inside backticks"


@dataclass(frozen=True)
class ParsedFormula:
    """A response and terms. A term is a tuple of factors, and the intercept is the empty tuple."""

    columns: tuple[str, ...]  # The placeholder __3__ refers to columns[3].
    response: str
    terms: tuple[tuple[str, ...], ...]

    @property
    def factors(self) -> list[str]:
        """The distinct factors of the right-hand side."""
        return list(dict.fromkeys(factor for term in self.terms for factor in term))

    def restore_names(self, text: str) -> str:
        """Replace the placeholders in `text` by column names."""
        return _restore_names(text, self.columns)


@lru_cache(maxsize=256)
def parse_formula(formula: str, column_names: tuple[str, ...]) -> ParsedFormula:
    """Split `formula` into its response and terms, in formulaic's order.

    >>> parsed = parse_formula("log(yield) ~ a*b + I(a^2/100)", ("a", "b", "yield"))
    >>> parsed.restore_names(parsed.response)
    'log(yield)'
    >>> [parsed.restore_names(":".join(term)) for term in parsed.terms]
    ['', 'a', 'b', 'I(a ** 2 / 100)', 'a:b']
    """
    if len(formula) > _MAX_FORMULA_LENGTH:
        raise ValueError(
            f"formula has {len(formula):,} characters, but the limit is {_MAX_FORMULA_LENGTH:,}."
        )
    text, columns = _insert_placeholders(formula, column_names)
    try:
        _validate_tokens([token.token for token in tokenize(text)])
        parser = DefaultFormulaParser(operator_resolver=_ValidatingOperatorResolver())
        structure = Formula(text, _parser=parser)
    except (FormulaicError, SyntaxError, StopIteration) as error:
        reason = _restore_names(_get_first_line(error), columns)
        hint = f"Terms are joined by +, and {_BACKTICK_HINT}."
        if re.search(r"\)\.\w", formula):
            hint = "A chain of methods goes inside I()."
        raise ValueError(f"Cannot parse the formula {_quote(formula)}: {reason} {hint}") from None
    except ValueError as error:
        raise ValueError(f"In {_quote(formula)}: {_restore_names(str(error), columns)}") from None
    except RecursionError, MemoryError:  # Python's parser reports a stack overflow as either.
        raise ValueError(f"In {_quote(formula)}: {DEEP_EXPRESSION_MESSAGE}") from None

    responses = [factor.expr for term in structure.lhs for factor in term.factors]
    terms = tuple(
        tuple(factor.expr for factor in term.factors if factor.expr != "1")
        for term in structure.rhs
    )
    if len(responses) != 1 or not terms:
        raise ValueError(f"{formula!r} needs one response and at least one term, as in 'y ~ 1'.")
    parsed = ParsedFormula(columns, responses[0], terms)
    if parsed.response in parsed.factors:
        raise ValueError(
            f"The response {parsed.restore_names(parsed.response)!r} is also a regressor. Remove "
            "it from the right-hand side."
        )
    return parsed


def _quote(formula: str) -> str:
    return repr(formula if len(formula) <= 200 else f"{formula[:200]}…")


def _validate_term_count(term_count: int) -> None:
    """Reject a long formula before formulaic parses it, which takes quadratic time."""
    if term_count > MAX_COLUMNS:
        raise ValueError(
            f"The formula has at least {term_count:,} terms, but the limit is {MAX_COLUMNS:,} "
            "columns. Select fewer columns."
        )


def _validate_tokens(tokens: list[str]) -> None:
    token_counts = Counter(token for token in tokens[2:] if PLACEHOLDER.search(token))
    if any(token.endswith("-") for token in tokens):  # A term that is removed occurs twice.
        _validate_term_count(sum(count == 1 for count in token_counts.values()))
    else:
        _validate_term_count(len(token_counts))
    if sum(token.startswith("~") for token in tokens) != 1 or tokens[0].startswith("~"):
        raise ValueError(
            f"A formula has one response and one ~, as in 'y ~ x + z', and {_BACKTICK_HINT}."
        )
    if not tokens[1].startswith("~"):
        raise ValueError(
            "The left-hand side must be one response. Arithmetic goes inside I(), as in "
            f"'I(y - z) ~ x' or 'I(y^2) ~ x', and {_BACKTICK_HINT}."
        )
    if tokens[-1] == "~":
        raise ValueError(
            "The right-hand side is empty. Name the regressors, or write 'y ~ 1' for none."
        )
    depths = accumulate((token == "(") - (token == ")") for token in tokens)
    for depth, (token, next_token) in zip(depths, pairwise(tokens), strict=False):
        if depth and ("0" in (token, next_token) or (token[-1], next_token) == ("-", "1")):
            raise ValueError("Put 0 or - 1 outside the parentheses, or write I(x - 1) to subtract.")


def _get_first_line(error: Exception) -> str:
    line = error.msg if isinstance(error, SyntaxError) else str(error).partition("\n")[0]
    return line.rstrip(".") + "."


def _insert_placeholders(
    formula: str, column_names: tuple[str, ...]
) -> tuple[str, tuple[str, ...]]:
    """Return `formula` with placeholders for its columns, and the name of each placeholder."""
    # An accent may be one character or two, and a keyboard gives no choice.
    known_names = {unicodedata.normalize("NFC", name): name for name in column_names}
    known_names |= {name: name for name in column_names}
    expanded_count = 0
    placeholder_indices: dict[str, int] = {}
    response_columns: set[str] = set()

    def find_column(name: str) -> str | None:
        return known_names.get(name, known_names.get(unicodedata.normalize("NFC", name)))

    def get_placeholder(name: str) -> str:
        name = find_column(name) or name
        return f"__{placeholder_indices.setdefault(name, len(placeholder_indices))}__"

    def replace_token(token: re.Match[str]) -> str:
        nonlocal expanded_count
        name, suffix = token["name"], token["call_or_keyword"] or ""
        if token["caret"]:
            return "**"  # In Python, ^ is XOR and has lower precedence than * and /.
        if token["backticked"] is not None:
            return get_placeholder(token["backticked"])
        if token["quote"]:
            return f"Q({get_placeholder(token['quoted'])})"
        if name == ".":
            remaining = [column for column in column_names if column not in response_columns]
            expanded_count += len(remaining)
            if expanded_count > 5 * MAX_COLUMNS:  # Too many even to tokenize.
                _validate_term_count(expanded_count)
            if remaining:
                return f"({' + '.join(map(get_placeholder, remaining))})"
        if name and not suffix:
            # formulaic cannot tokenize combining marks, even to report an unknown name.
            has_marks = name.isidentifier() and not re.fullmatch(r"\w+", name)
            if has_marks or find_column(name) is not None:
                return get_placeholder(name)
        if name and not name.startswith(("np.", "contr.")):
            # A column followed by attributes, as in Sepal.Length.mean(): take the longest prefix.
            for end in reversed([index for index, char in enumerate(name) if char == "."]):
                if end and find_column(name[:end]):
                    return get_placeholder(name[:end]) + name[end:] + suffix
        return token[0]

    _TOKEN.sub(replace_token, formula.partition("~")[0])
    response_columns.update(placeholder_indices)
    placeholder_indices.clear()
    return _TOKEN.sub(replace_token, formula), tuple(placeholder_indices)


def _restore_names(text: str, columns: tuple[str, ...]) -> str:
    def format_name(placeholder: re.Match[str]) -> str:
        name = columns[int(placeholder[1])]
        if text.endswith("Q(", 0, placeholder.start()):
            return repr(name)
        is_unambiguous = placeholder[0] == text or name.replace(".", "_").isidentifier()
        return name if is_unambiguous and name not in ("Intercept", "1") else f"`{name}`"

    return PLACEHOLDER.sub(format_name, text)


class _ValidatingOperatorResolver(DefaultOperatorResolver):
    """formulaic's operators, each rejecting the uses that could be mistaken for arithmetic."""

    @property
    def operators(self) -> list[Any]:
        operators = super().operators
        for operator in operators:
            if operator.symbol not in "~+" and (operator.arity == 2 or operator.symbol == "-"):
                operator.to_terms = _add_validation(operator.symbol, operator.to_terms)
        return operators


def _add_validation(symbol: str, to_terms: Callable[..., Any]) -> Callable[..., Any]:
    def validate_and_apply(*operands: Any, **context: Any) -> Any:
        _validate_operation(symbol, operands[0] if len(operands) > 1 else (), operands[-1])
        return to_terms(*operands, **context)

    return validate_and_apply


def _format_as_arithmetic(operand: Any) -> str:
    """Format the terms of `operand` as they would be written inside I()."""
    terms = [" * ".join(map(str, term.factors)) for term in operand] or ["0"]
    is_compound = len(terms) > 1 or any(len(term.factors) > 1 for term in operand)
    return f"({' + '.join(terms)})" if is_compound else terms[0]


def _validate_operation(symbol: str, left: Any, right: Any) -> None:
    if symbol == "|":
        raise ValueError("| is not supported. Add a group as a term: 'y ~ x + C(group)'.")
    if symbol == "-":
        absent_terms = [term for term in right if term != "1" and term not in left]
        if absent_terms:
            raise ValueError(
                f"A minus removes a term, but {absent_terms[0]} is not in the model. Subtract "
                "inside I(), as in I(x - z), and put a name with a hyphen inside backticks."
            )
        return
    a, b = _format_as_arithmetic(left), _format_as_arithmetic(right)
    factors = [{factor for term in side for factor in term.factors} for side in (left, right)]
    has_literal = [any(f.eval_method.value == "literal" for f in side) for side in factors]
    if symbol == "/":
        raise ValueError(f"Write I({a} / {b}) for a ratio. A nested term is written as in g + g:x.")
    if symbol == "**":
        if len(left) < 2 or has_literal[0] or not b.isdigit():
            raise ValueError(
                f"Outside I(), ^ and ** form interactions, not powers. Write I({a}^{b}) instead."
            )
        # formulaic enumerates every ordered tuple of terms, which is more than it keeps.
        tuple_count = math.pow(len(left), min(int(b), 20))
        term_count = max(tuple_count / 20, math.comb(len(left), 2) if int(b) > 1 else 0)
    else:
        if any(has_literal):
            raise ValueError(f"Arithmetic goes inside I(). Write I({a} * {b}).")
        shared_factors = factors[0] & factors[1]
        if len(left) == len(right) == 1 and shared_factors:
            name = min(map(str, shared_factors))
            raise ValueError(
                f"The interaction of {name} with itself is just {name}. Write I({name}^2)."
            )
        term_count = len(left) * len(right)
    if term_count > 2 * MAX_COLUMNS:
        raise ValueError(
            f"The formula has too many interactions for the limit of {MAX_COLUMNS:,} columns."
        )
