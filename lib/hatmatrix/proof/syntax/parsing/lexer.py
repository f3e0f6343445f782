"""The tokenizer of the plain notation."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.names import (
    LETTER,
    Name,
    Reference,
    find_symbol,
    resolve_name,
    split_name,
)
from hatmatrix.proof.syntax.parsing.tokens import (
    BRACES,
    FUNCTIONS,
    MAX_DIGITS,
    MAX_EXPONENT,
    MAX_NAME_LENGTH,
    POWER,
    PRIME,
    SUBSCRIPT,
    WORD,
    Token,
    read_script,
)
from hatmatrix.proof.syntax.parsing.words import make_undeclared_error, split_symbols, split_word
from hatmatrix.proof.syntax.scope import Scope
from hatmatrix.proof.syntax.terms import ONE

# Never a product of names, even where each letter is declared.
_LOGICAL_WORD = re.compile(
    r"(?i:if|iff|or|nor|not|and|for|then|when|whenever|unless|some|any|all)|[Ii][ns]|[Nn]o|as|are|on"
)
# Before an operand, these are words or functions, and not products of single letters.
_WORD_BEFORE_OPERAND = re.compile(
    r"(?:[a-z]{3,}+|s[de])\s*[(\[{]|(?:[a-z]{3,}+|s[deot]|at|be|by|it|of|to|we)\s+[\w(\[{\\|‖√∑∂]"
)
_UNCALLED_V = re.compile(r"V(?!ar|AR|\s*[(\[{_])")  # a matrix, and not the variance
_STAR_OR_PRODUCT = re.compile(r"\*(?:[-−–]|\s*(?:[\w(\[{\\√∑∂]|\.\d)|[|‖][\w(])")

_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−–", "0123456789---")
_PATTERNS = {
    "SUM": rf"(?P<sum>∑|[Ss]um(?![a-z]))(?P<lower>_(?:{BRACES}|\([^()]*\)|i,?j(?!_)"
    rf"|[a-z](?:=[0-9]+|(?:!=|≠)[a-z])?|1(?![0-9]))|[ᵢⱼₖₗₜ](?:₌₁)?)?"
    rf"(?P<upper>\^(?:{BRACES}|\([^()]*\)|n_[a-z]|\w[-−+]\w+|[0-9]+|\w)|ⁿ)?",
    "LIMIT": r"(?:p-? *)?lim\s*_[{(]\s*[nN]\s*(?:→|->)\s*(?:∞|inf\w*)\s*[})]|p[- ] *lim\b",
    "INDEXED_ROOT": r"(?:sqrt|√)\[\w+\](?=\s*[\w({])",
    "ACCENTED": r"(?P<accent>hat|bar|tilde)\((?P<accented>[^()]*)\)"
    rf"(?P<accent_subscript>{SUBSCRIPT})?",
    "WORD": WORD,
    "SIZED": rf"[01](?:{SUBSCRIPT}|_[{LETTER}])",
    "SCIENTIFIC": r"[0-9]*\.?[0-9]+[eE][-+]?[0-9]+(?![\w'])",
    "DECIMAL": r"[0-9]*\.[0-9]+",
    "NUMBER": r"[0-9]+",
    "PRIME": PRIME,
    "INVERSE_PRIME": r"\^(?:-[T⊤]|\{-[T⊤]\}|\(-T\))|⁻ᵀ",
    "LABEL": r"\^\{[(\[]\w+[)\]]\}|\^\([01]\)|\^\[\w+\]",
    "POWER": POWER,
    "ROOT_POWER": r"⁻?¹[/ᐟ]²|(?:\^[-⁻]?|⁻)½",
    "CARET": r"\^|\*\*",
    "SUBSCRIPT": SUBSCRIPT,
    "DISTRIBUTION_ARROW": r"(?:→|-+>)d(?!\w)",
    "ARROW": r"(?:→|-+>)(?:[_^]?[pP](?!\w)|[_^]\{[pP]\}|ᵖ|ₚ)?",
    "RELATION": r"<=|>=|!=|==?|[<>≤≥⩽⩾≠⪯⪰≼≽≺≻≡]",
    "PLUS_OR_MINUS": r"\+[-−–]|[-−–]\+",
    "PLUS": r"\+",
    "MINUS": "[-−–]",
    "STAR": r"%\*%|[*·⋅×@∗]",
    "SLASH": "/",
    "COMMA": ",",
    "SEMICOLON": ";",
    "COLON": "[:⋮]",
    "OPEN": r"[(\[{⟦]",
    "CLOSE": r"[)\]}⟧]",
    "BAR": r"[|‖∥∣]",
    "FRACTION": r"\\frac",
    "PARTIAL": "∂",
    "ROOT": "√",
    "COMMAND": r"\\[A-Za-z]*",
    "OTHER": r"\S",
}
_TOKEN = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS.items()))
_RELATIONS = {
    **dict.fromkeys("≤⩽⪯≼", "<="),
    **dict.fromkeys("≥⩾⪰≽", ">="),
    "≺": "<",
    "≻": ">",
    "≠": "!=",
    "==": "=",
    "≡": "=",
}
_SUPERSCRIPT_FIRST = re.compile(
    rf"(?<=[{LETTER}∑\u0300-\u036f])(?P<above>{PRIME}|{POWER})(?P<below>{SUBSCRIPT})"
)
_SQUARE = re.compile(r"(?:\^2|²|\^\{2\}|\*\*2)(?![0-9⁰¹²³⁴-⁹]|\.[0-9])")
_ZERO_LABEL = re.compile(r"(?:\^0|\^\{0\}|⁰)(?![0-9⁰¹²³⁴-⁹]|\.[0-9])")


def _find_squared_name(word: str, scope: Scope) -> Reference | None:
    """Return what `word` squared refers to, if it is a name such as s2 and not a power."""
    symbol, name = find_symbol(word, scope), split_name(word)
    if (symbol and symbol.shape[0] == symbol.shape[1]) or not name:
        return None
    reference = resolve_name(word, scope)
    base = reference and reference.base
    if base and base.kind == "symbol" and scope.symbols[base.text].shape[1] == ONE:
        return None  # an entry or the mean of a column
    return resolve_name(name.add_modifier("sq"), scope)


def _make_word_token(text: str, position: int, meaning: Reference | str, scope: Scope) -> Token:
    if isinstance(meaning, str):
        return Token("FUNCTION", meaning, position)
    symbol = scope.symbols[meaning.text] if meaning.kind == "symbol" else None
    if symbol and symbol.parameters and not symbol.is_indexed:
        return Token("FUNCTION", symbol.name, position, symbol)
    return Token("NAME", text, position, meaning)


def _find_name_error(token: Token, source: str, end: int, scope: Scope) -> str | None:
    """Return why the name `token`, which ends at `end`, is ambiguous in its context."""
    reference: Reference = token.value
    is_transposed = re.compile(PRIME).match(source, end)
    is_diagonal = len(reference.indices) == 2 and re.fullmatch(r".(_.|_\{.\}|[ᵢⱼ])", token.text)
    if is_transposed and is_diagonal:
        return f"{token.text}' may be a row or a diagonal entry: write [H]_i' or h_ii."
    is_shadowed = token.text in FUNCTIONS and token.text != "V"  # \det A would refer to it too
    if is_shadowed and re.compile(r"\s*[\w(\[{⟦|\\]").match(source, end):
        return f"{token.text} is not a function in this model: write * after it for a product."
    is_repeated = re.search(rf"{re.escape(token.text)}[\s,−–-]*$", source[: token.position])
    is_series = token.text.endswith(("_t", "ₜ")) or (token.text.endswith("_i") and is_repeated)
    if is_series and re.compile(r"[-−–+](?:[0-9]|[hjks]\b)").match(source, end):
        return f"{token.text} may be lagged here: put spaces around the sign of a sum."
    base = reference.base and scope.symbols.get(reference.base.text)
    is_residual = base and base.body and base.name == reference.spelling == "e"
    if is_residual and is_transposed and re.match(r"[\s(]*[A-Z]", source[is_transposed.end() :]):
        return "e_i' may be a unit vector or a residual: write [H]_ij for an entry, or e_i."
    is_matrix = is_transposed or re.search(r"rank\W*$", source[: token.position])
    if is_matrix and token.text == "X" and reference.text == "x":
        return "X is not a design matrix in this model: write x, or [1_n, x]."
    return None


def _validate_size_suffixes(tokens: list[Token], source: str, scope: Scope) -> None:
    """Raise for In, Jn and 1n, in which the size may be a subscript or a factor."""
    for first, second in pairwise(tokens):
        if second.kind != "NAME" or second.spaced:
            continue
        kind = first.value.kind if first.kind == "NAME" and not first.value.text else ""
        is_constant = kind in ("identity", "ones matrix") or first.text == "1"
        size = second.value.text
        if is_constant and first.kind != "POWER" and size in scope.get_names_of_kind("size"):
            name = first.text[0]
            message = f"{name}{size} is ambiguous: write {name}_{size}, or {name} * {size}."
            raise NotationError(message, source, first.position)


def _is_bracketed_product(source: str, start: int, end: int, scope: Scope) -> bool:
    """Return whether `source[start:end]` is two names in brackets with no spaces, as in (as)."""
    is_opened = re.search(r"[(\[{][^\s)\]}]*\Z", source[:start])
    is_closed = re.match(r"[^\s(\[{]*[)\]}]", source[end:])
    return bool(
        end - start == 2 and is_opened and is_closed and split_word(source[start:end], scope)
    )


def _tokenize_word(source: str, start: int, end: int, scope: Scope) -> tuple[list[Token], int]:
    """Return the tokens of the word at `start`, and the position after them."""
    word = source[start:end]
    if not scope.group_indicators and re.search(r"_[a-z][.·]$", word):  # a full stop or a product
        word, end = word[:-1], end - (word[-1] == "·")
    is_word = _LOGICAL_WORD.fullmatch(word) and word not in scope.symbols
    if is_word and not _is_bracketed_product(source, start, end, scope):
        raise NotationError(
            f'Could not read "{source[start:].strip()[:80]}". The only condition on indices is '
            '"for i != j". State any other as its own given, and join claims with "and".',
            source,
            start,
        )
    pieces: list[tuple[int, Reference | str]] | None = None
    if square := _SQUARE.match(source, end):
        for offset in range(min(len(word), MAX_NAME_LENGTH)):  # s^2 is the name s2, and ks^2 too
            if reference := _find_squared_name(word[offset:], scope):
                head = split_word(word[:offset], scope) if offset else []
                if head is not None and not (offset and resolve_name(word, scope)):
                    pieces, end = [*head, (offset, reference)], square.end()
                    break
    elif re.compile(r"\*(?!\*)").match(source, end):
        pieces = split_word(word + "^*", scope)
        if pieces and _STAR_OR_PRODUCT.match(source, end) and split_word(word, scope):
            message = f"{word}* is ambiguous: write {word}^* for the name, or {word} * to multiply."
            raise NotationError(message, source, end)
        end += bool(pieces)
    elif (zero := _ZERO_LABEL.match(source, end)) and find_symbol(word + "_0", scope):
        symbol = find_symbol(word, scope)
        if symbol and symbol.shape[0] == symbol.shape[1] and word != "M":
            message = f"{word}^0 is ambiguous: write {word}_0 for the name, or ({word})^0."
            raise NotationError(message, source, end)
        pieces, end = split_word(word + "_0", scope), zero.end()  # the centring matrix M^0
    is_call = source[end : end + 1]
    if (word, is_call) == ("V", "["):
        pieces = [(0, "V")]
    elif (word, is_call) == ("t", "(") and "t" not in scope.symbols:
        pieces = [(0, "transpose")]
    if not (pieces := pieces or split_word(word, scope)):
        raise make_undeclared_error(word, scope, source, start)
    tokens = []
    for offset, meaning in pieces:
        tokens.append(_make_word_token(word[offset:], start + offset, meaning, scope))
    last = tokens[-1]
    if len(tokens) == len(word) and _WORD_BEFORE_OPERAND.match(source, start):
        message = f"{word} is not a function or an operator: write {' '.join(word)} for a product."
        raise NotationError(message, source, start)
    if last.kind == "NAME" and (problem := _find_name_error(last, source, end, scope)):
        raise NotationError(problem, source, last.position)
    is_uncalled = last.kind == "FUNCTION" and not re.match(rf"\s*[(\[]|(?:{PRIME})\(", source[end:])
    for token in tokens:
        if token.kind == "FUNCTION" and _UNCALLED_V.match(source, token.position):
            message = "V is not declared. For a variance, write V[…]."
            error = NotationError(message, source, token.position)
            error.undeclared_name = Name("V")
            raise error
    if is_uncalled and last.text == "beta_hat" and (ols := resolve_name("b_OLS", scope)):
        tokens[-1] = Token("NAME", word, last.position, ols)  # beside a function beta_hat(lam)
    return tokens, end


def _is_matrix_entry(prefix: str, subscript: str, scope: Scope) -> bool:
    """Return whether `subscript` selects an entry of a matrix whose name ends `prefix`."""
    indices = read_script(subscript)
    names = split_symbols(prefix[-MAX_NAME_LENGTH:])
    word = re.findall(WORD, prefix[-MAX_NAME_LENGTH:])[-1:]
    if not names or not re.fullmatch(r"[a-z\d]{2}|(?:[a-z]|\d+),(?:[a-z]|\d+)", indices):
        return False
    symbol = find_symbol("".join(word), scope) or find_symbol(names[-1], scope)
    is_partitioned = symbol and all(size in scope.partitions for size in symbol.shape)
    if is_partitioned and not re.search("[a-z]", indices):  # two digits select a block
        return False
    if not (symbol and symbol.shape[1] != ONE) and not names[-1].stem[0].isupper():
        return False
    reference = resolve_name(f"{symbol.name if symbol else names[-1]}_{{{indices}}}", scope)
    return reference.kind == "entry" if reference else set(indices) <= set("ij,")


def _normalize_symbols(source: str, scope: Scope) -> str:
    """Put each subscript before its superscript, and tell Σ the sum from Σ the matrix."""
    if "Σ" in source:
        has_indices = re.search(r"_[{(]?[0-9]?[ijt]|[ᵢⱼₜ]|[xye]i\b", source)
        is_sum = has_indices and "Sigma" not in scope.symbols
        pattern = r"Σ(?![\^⁻'ᵀ]|\s*$)" if is_sum else r"Σ(?=_\{[a-z][=≠]|_\{?[a-z]\}?[\s(^]|ᵢ)"
        source = re.sub(
            rf"{pattern}(?P<below>{SUBSCRIPT})?",
            lambda match: (
                match[0] if match["below"] and find_symbol(match[0], scope) else "∑" + match[0][1:]
            ),
            source,
        )

    source = re.sub(rf"(?<=∑)(\^(?:{BRACES}|[^\W_]))(_{BRACES})", r"\2\1", source)

    def swap_scripts(match: re.Match[str]) -> str:
        if _is_matrix_entry(source[: match.start()], match["below"], scope):
            raise NotationError(
                "The superscript may apply to the matrix or to its entry: write [H^2]_ij or "
                "(H_ij)^2.",
                source,
                match.start(),
            )
        return match["below"] + match["above"]

    return _SUPERSCRIPT_FIRST.sub(swap_scripts, source)


def _iter_symbol_tokens(match: re.Match[str], scope: Scope) -> Iterator[tuple[str, str, Any]]:
    """Yield the kind, text and value of the tokens in a lexeme that is not a word."""
    kind, lexeme = str(match.lastgroup), match[0]
    match kind:
        case "SUM":
            yield kind, match["sum"], (read_script(match["lower"]), read_script(match["upper"]))
        case "LIMIT" if lexeme.startswith("p ") and "p" in scope.symbols:
            message = "p is a symbol here: write plim(a) for the limit, or p * lim(a)."
            raise NotationError(message, match.string, match.start())
        case "LIMIT":
            yield "FUNCTION", "plim", None
        case "ACCENTED":
            word = f"{match['accented']}_{match['accent']}{match['accent_subscript'] or ''}"
            if not (reference := resolve_name(word, scope)):
                raise make_undeclared_error(lexeme, scope, match.string, match.start())
            yield "NAME", lexeme, reference
        case "SIZED" if lexeme[0] == "1":
            yield "NAME", lexeme, Reference("ones", read_script(lexeme[1:]))
        case "SIZED":
            yield "NUMBER", "0", read_script(lexeme[1:])
        case "INVERSE_PRIME":
            yield from [("POWER", "-1", None), ("PRIME", lexeme, None)]
        case "POWER" if scope.partitions and re.fullmatch(r"\^\{[12]{2}\}", lexeme):
            message = f"{lexeme} may be a block of the inverse: write [A^-1]_{lexeme[2:4]} for one."
            raise NotationError(message, match.string, match.start())
        case "POWER":
            yield kind, _normalize_exponent(lexeme), None
        case "ROOT_POWER":
            yield "POWER", "-1/2" if re.search("[-⁻]", lexeme) else "1/2", None
        case "RELATION":
            yield kind, _RELATIONS.get(lexeme, lexeme), None
        case "BAR" if lexeme in "‖∥":
            yield from [(kind, "|", None)] * 2
        case _:
            yield kind, lexeme, None


def tokenize(source: str, scope: Scope) -> list[Token]:
    """Return the tokens of `source`, which is in the plain notation."""
    source = _normalize_symbols(source, scope)
    tokens: list[Token] = []
    position = 0
    while match := _TOKEN.search(source, position):
        start, spaced = match.start(), match.start() > position
        if match.lastgroup == "WORD":
            (first, *others), position = _tokenize_word(source, start, match.end(), scope)
            tokens += [Token(first.kind, first.text, start, first.value, spaced), *others]
            continue
        if problem := _find_token_error(str(match.lastgroup), match[0]):
            raise NotationError(problem, source, start)
        position = match.end()
        for kind, text, value in _iter_symbol_tokens(match, scope):
            tokens.append(Token(kind, text, start, value, spaced))
            spaced = False
    _validate_size_suffixes(tokens, source, scope)
    return tokens


def _normalize_exponent(lexeme: str) -> str:
    return re.sub("[^-0-9]", "", lexeme.translate(_SUPERSCRIPTS))


def _find_token_error(kind: str, lexeme: str) -> str | None:
    if kind == "NUMBER" and re.fullmatch("0[0-9]+", lexeme):
        return "Write a number without spaces, commas or leading zeros."
    if kind == "LABEL":
        return f"{lexeme} may be a label or a power: write a_2 for a label, or a^2 for a power."
    if kind == "SUBSCRIPT" and lexeme.startswith("_("):
        return f"{lexeme} may mark an order statistic or a deleted row: write [x]_i for an entry."
    if kind == "PLUS_OR_MINUS":
        return f"{lexeme} may mean both signs: state each case, or write a + (-c)."
    if kind == "INDEXED_ROOT":
        return f"{lexeme} may be a higher root: only sqrt(c) is part of the notation."
    if kind == "DISTRIBUTION_ARROW":
        return f"{lexeme} is convergence in distribution: only ->p is part of the notation."
    if kind == "SCIENTIFIC":
        return f"{lexeme} is ambiguous: write a power of 10, or a space before e."
    if kind in ("NUMBER", "DECIMAL") and len(lexeme) > MAX_DIGITS:
        return f"A number may have at most {MAX_DIGITS} digits."
    if kind == "POWER" and abs(int(_normalize_exponent(lexeme))) > MAX_EXPONENT:
        return f"An exponent may be at most {MAX_EXPONENT}."
    if kind == "COMMAND":
        return f"{lexeme} is not part of the notation."
    return f"{lexeme!r} is not part of the notation." if kind == "OTHER" else None
