"""Splitting a run of letters, such as `Xb`, into the names that a model declares."""

import re
from dataclasses import replace

from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.names import (
    LETTER,
    SUBSCRIPT_CHARACTERS,
    Name,
    Reference,
    find_symbol,
    normalize_name,
    resolve_name,
    split_name,
)
from hatmatrix.proof.syntax.parsing.tokens import BRACES, FUNCTIONS, MAX_NAME_LENGTH, RESERVED
from hatmatrix.proof.syntax.printer import GREEK
from hatmatrix.proof.syntax.scope import Scope
from hatmatrix.proof.syntax.terms import ONE

_MAX_WORD_LENGTH = 120
# Names that a word is never split inside, even where each part is declared. xi may be x_i.
_INDIVISIBLE_NAME = re.compile(
    "|".join(sorted((name for name in GREEK if name[1:] != "i"), key=len, reverse=True))
    + "|ln|det|inv|exp|sin|cos|max|min|vec|sum|var|cov|rank|sqrt|diag|mean"
    + r"|(?<=[sSrσρao]_)[a-gu-z]{2}(?!\w)"  # the subscript of s_xy
)
_UNDECLARED_PIECE = re.compile(
    rf"(?:(?:var)?epsilon|{'|'.join(sorted(GREEK, key=len, reverse=True))}|[{LETTER}])"
    rf"(?:hat|bar|tilde)?(?:[0-9{SUBSCRIPT_CHARACTERS}\u0300-\u036f]|\^\{{?\*\}}?"
    rf"|\^\{{[A-Za-z]{{2,}}\}}|[-^](?:hat|bar|tilde)"
    rf"|_(?:{BRACES}|\([^()]*\)|[0-9]+|[a-z]+|[A-Z]+|[Α-ω]|(?=[.·]))[.·]*)*"
)


def _resolve_piece(piece: str, scope: Scope, is_whole_word: bool) -> Reference | str | None:
    """Return what `piece` of a word refers to, or the name of the function that it is."""
    if piece in FUNCTIONS and piece not in scope.symbols:
        return FUNCTIONS[piece] if is_whole_word or piece in ("V", "Var", *RESERVED) else None
    last_symbol = scope.symbols.get(piece[-1]) if re.search(r"(_\d|[₀-₉])[a-z]$", piece) else None
    if last_symbol and last_symbol.shape[0] != ONE and piece not in scope.symbols:
        return None  # the y of M_2y is a factor, since a column cannot be an index
    reference = resolve_name(piece, scope)
    if reference and not is_whole_word and reference.kind != "symbol" and piece.isalpha():
        # Otherwise an English word could be read as a product of conventional names.
        return reference if len(piece) > 1 or not piece.isascii() or piece.isupper() else None
    return reference


def split_word(word: str, scope: Scope) -> list[tuple[int, Reference | str]] | None:
    """Split `word` into (offset, meaning) pairs, preferring longer names, or return None."""
    if whole := _resolve_piece(word, scope, is_whole_word=True):
        return [(0, whole)]
    if len(word) > _MAX_WORD_LENGTH:
        return None
    suffix_splits: dict[int, list[tuple[int, Reference | str]]] = {len(word): []}
    is_greek = normalize_name(word) in GREEK  # nu is not n u
    interior = {i for m in _INDIVISIBLE_NAME.finditer(word) for i in range(m.start() + 1, m.end())}
    for start in () if is_greek else sorted(set(range(len(word))) - interior, reverse=True):
        for end in range(min(len(word), start + MAX_NAME_LENGTH), start, -1):
            if end in suffix_splits and (found := _resolve_piece(word[start:end], scope, False)):
                suffix_splits[start] = [(start, found), *suffix_splits[end]]
                break
    if 0 not in suffix_splits and (match := re.fullmatch(r"(?!pi$)(.+?)(i[ij]?|jj?)", word)):
        entry = resolve_name(f"{match[1]}_{match[2]}", scope)  # yi and hij, with no underscore
        return [(0, entry)] if entry else None
    return suffix_splits.get(0)


def _find_undeclared_name(word: str, scope: Scope) -> Name | None:
    """Return the first undeclared symbol in `word`, unless `word` may be English or an acronym."""
    if re.fullmatch("[QS][uwxyz]{2}", word):  # a matrix of moments, such as Qzx
        return split_name(word)
    pieces = _UNDECLARED_PIECE.findall(word)
    undeclared = [piece for piece in pieces if not _resolve_piece(piece, scope, True)]
    letters = sum(len(piece) == 1 and piece.isascii() for piece in undeclared)
    lowercase = sum(len(piece) == 1 and "a" <= piece <= "z" for piece in pieces)
    if "".join(pieces) != word or not undeclared or letters > 2 or lowercase > 1:
        return None
    return split_name(undeclared[0])


def split_symbols(source: str) -> list[Name]:
    """Return the names in `source`, reading each run of letters as a product of single letters."""
    return [name for piece in _UNDECLARED_PIECE.findall(source) if (name := split_name(piece))]


def is_single_name(word: str, scope: Scope) -> bool:
    """Return whether the undeclared `word` is one name, such as Sxx, and not a product like AX."""
    pieces = _UNDECLARED_PIECE.findall(word)
    if pieces == [word] or re.fullmatch(r"(s|R|sigma)2(_\w+)*|[A-Za-z]+_sq(_\w+)*", word):
        return True
    is_acronym = re.match(r"[A-Za-z]{3}|[MS]S_|b[A-Z]$", word) and not any(
        p in GREEK for p in pieces
    )
    return bool(is_acronym) and split_word(word, scope) is None


def make_undeclared_error(word: str, scope: Scope, source: str, position: int) -> NotationError:
    declared_names = " ".join(name for name in scope.symbols if name != "pi")
    hint = ""
    name = split_name(word)
    matrix = name and name.subscripts and find_symbol(Name(name.stem.upper()), scope)
    if matrix and matrix.name == "X" and name and len(name.subscripts[0]) == 1:
        hint = ' Row i of X is x_i, and the given "X = [X1 X2]" names its blocks.'
    if name and name.subscripts == ("0",) and resolve_name(replace(name, subscripts=("1",)), scope):
        hint = " Entries are numbered from 1."
    error = NotationError(
        f"{word} is not declared.{hint} Declared: {declared_names}", source, position
    )
    error.undeclared_name = _find_undeclared_name(word, scope)
    if name and name.stem in ("I", "ones", "iota") and len(name.subscripts) == 1:
        error.undeclared_name, error.undeclared_size = None, name.subscripts[0]
    return error
