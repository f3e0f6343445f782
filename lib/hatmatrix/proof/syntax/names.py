"""The spellings of a name, and what a name refers to in a scope."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from hatmatrix.proof.syntax.printer import ACCENTS, GREEK, SQUARED_NAMES
from hatmatrix.proof.syntax.scope import Scope, Symbol
from hatmatrix.proof.syntax.spellings import (
    OLS_LABELS,
    QUESTIONS,
    format_stale_message,
    get_aliases,
    get_fallbacks,
    get_original_name,
    is_least_squares,
    is_predefined,
    is_simple_regression,
)
from hatmatrix.proof.syntax.terms import ONE, SCALAR

LETTER = "A-Za-zÀ-ÖØ-öø-ɏΑ-ωϵϕℓµḀ-ỿ𝟙"
SUBSCRIPT_CHARACTERS = "₀-₉ᵢⱼₖₗₘₙₛₜₓᵧ"
DELETED = "()"  # the subscript of b_(i), without its index
_SUBSCRIPT_RUN = re.compile(f"([{SUBSCRIPT_CHARACTERS}]+)")
_SPELLED_OUT = str.maketrans(
    {letter: name for name, letter in reversed(GREEK.items())}
    | {mark: "_" + name for name, mark in ACCENTS.items()}
    | {"\u0305": "_bar"}
)
_MODIFIERS = (*ACCENTS, "star", "sq")
_MODIFIER = "(hat|bar|tilde|star)?"
_NAME = re.compile(
    rf"([A-Za-z]+?){_MODIFIER}([0-9]*){_MODIFIER}((?:_(?:\{{[^{{}}]+\}}|\(\w*\)|[A-Za-z0-9.]+))*)"
)


@lru_cache(maxsize=4096)
def normalize_name(word: str) -> str:
    """Return the canonical ASCII spelling of a name.

    >>> normalize_name("β̂₁"), normalize_name("epsilon")
    ('beta_hat_1', 'eps')
    """
    word = _SUBSCRIPT_RUN.sub(r"_\1", word).replace("ℓ", "ell").replace("𝟙", "ones")
    word = unicodedata.normalize("NFKD", word.replace("ᵧ", "y")).translate(_SPELLED_OUT)
    return re.sub("^(var)?epsilon", "eps", word.replace("lambda", "lam"))


@dataclass(frozen=True)
class Name:
    """A name apart from its spelling: beta_hat_1, beta1_hat and β̂₁ are equal."""

    stem: str
    modifiers: tuple[str, ...] = ()
    subscripts: tuple[str, ...] = ()

    def __str__(self) -> str:
        stem, modifiers = self.stem, self.modifiers
        if "sq" in modifiers and stem + "2" in SQUARED_NAMES:
            stem, modifiers = stem + "2", self.remove_modifier("sq").modifiers
        return "_".join([stem, *modifiers, *self.subscripts])

    def add_modifier(self, modifier: str) -> Name:
        return replace(self, modifiers=tuple(sorted([*self.modifiers, modifier])))

    def remove_modifier(self, modifier: str) -> Name:
        """Return this name without one occurrence of `modifier`."""
        index = self.modifiers.index(modifier)
        return replace(self, modifiers=self.modifiers[:index] + self.modifiers[index + 1 :])


@lru_cache(maxsize=4096)
def split_name(word: str) -> Name | None:
    """Return the parts of `word`, or None if it is not spelled like a name.

    >>> str(split_name("β̂_{1,OLS}")), str(split_name("xbar")), str(split_name("y^*"))
    ('beta_hat_1_OLS', 'x_bar', 'y_star')
    """
    word = re.sub(r"\^(\*|\{\*\})", "_star", normalize_name(word)).replace("·", ".")
    word = re.sub(r"[-^](?=hat|bar|tilde)|\^(?=\{[A-Za-z]{2})", "_", word)
    if not (match := _NAME.fullmatch(word)):
        return None
    stem, first_modifier, digits, second_modifier, scripts = match.groups()
    modifiers, subscripts = [m for m in (first_modifier, second_modifier) if m], []
    if stem + digits in SQUARED_NAMES:
        modifiers.append("sq")
    elif digits:
        subscripts.append(digits)
    for script in re.findall(r"_(\{[^{}]+\}|[^_]+)", scripts):
        script = script.strip("{}").replace(" ", "")
        script = re.sub(r"^\(?[-−]([a-z])\)?$|^\[([a-z])\]$", r"(\1\2)", script)
        script = re.sub(r"^(\d+)\.(\d+)$", r"\1,given,\2", script)  # X_{2.1} is X_2 given X_1
        if re.fullmatch(r"[a-z.],[a-z.]", script):
            script = script.replace(",", "")
        for part in [script] if re.fullmatch(r"\d+,\d+", script) else script.split(","):
            part = {"squared": "sq"}.get(part, part)
            (modifiers if part in _MODIFIERS else subscripts).append(part)
    return Name(stem, tuple(sorted(modifiers)), tuple(subscripts))


@dataclass(frozen=True)
class Reference:
    """What a name refers to. `text` is a declared name, an expression, a size or a message."""

    kind: Literal[
        "symbol", "fallback", "question", "identity", "ones", "ones matrix", "mean", "entry",
        "deleted", "group size", "group mean", "group total",
    ]  # fmt: skip
    text: str = ""
    base: Reference | None = None
    indices: tuple[str, ...] = ()
    spelling: str = ""  # as typed, without the indices

    @property
    def index_letters(self) -> frozenset[str]:
        return frozenset(index for index in self.indices if index.isalpha())


@lru_cache(maxsize=256)
def _get_declared_names(scope: Scope) -> dict[Name | str, str]:
    """Map each spelling to its declared name. `x0` is accepted for `x_0` unless both exist."""
    spellings: dict[Name | str, str] = {}
    for declared in scope.symbols:
        if declared not in SQUARED_NAMES:
            spellings[re.sub(r"(?<=[A-Za-z])(\d+)$", r"_\1", declared)] = declared
        if name := split_name(declared):
            spellings[name] = declared
            has_label = len(name.subscripts) == 1 and len(name.subscripts[0]) > 1
            joined = name.stem + "".join(name.subscripts)
            if has_label and not name.modifiers and joined not in GREEK:
                spellings.setdefault(joined, declared)
    return spellings | {declared: declared for declared in scope.symbols}


def find_symbol(word: str | Name, scope: Scope) -> Symbol | None:
    """Return the declared symbol that `word` spells."""
    spellings = _get_declared_names(scope)
    name = split_name(word) if isinstance(word, str) else word
    keys: list[Name | str | None] = [normalize_name(word) if isinstance(word, str) else None]
    if name:
        keys += [str(name), name]
        joined = name.stem + "_".join(name.subscripts)
        if len(joined) > 2 and joined not in (*GREEK, *SQUARED_NAMES) and not name.modifiers:
            keys.append(joined)  # S_xx is Sxx
    return next((scope.symbols[spellings[key]] for key in keys if key in spellings), None)


def iter_index_splits(name: Name) -> Iterator[tuple[Name, tuple[str, ...]]]:
    """Yield each way to read the end of `name` as indices, with the name that remains."""
    if not name.subscripts:
        return
    *others, last = name.subscripts
    base = replace(name, subscripts=tuple(others))
    if match := re.fullmatch(r"\(([a-z])\)", last):
        yield replace(name, subscripts=(*others, DELETED)), (match[1],)
    elif re.fullmatch(r"[a-z]|[h-t]{2}", last):
        yield base, tuple(last)
    elif re.fullmatch(r"[1-9][0-9]{0,3}(,[0-9]{1,4})?", last):
        yield base, tuple(last.split(","))
        if others and re.fullmatch("[a-z]", others[-1]):
            yield from iter_index_splits(
                replace(name, subscripts=(*others[:-1], others[-1] + last))
            )
    elif match := re.fullmatch(r"([0-9]+)([a-z])|([a-z])([0-9]+)", last):
        number, letter = match[1] or match[4], match[2] or match[3]
        yield replace(name, subscripts=(*others, number)), (letter,)  # x_1i of the column x_1
        yield base, (number, letter) if match[1] else (letter, number)


def _resolve_constant(name: Name, scope: Scope) -> Reference | None:
    """Resolve I and the ones, whose subscript is a size."""
    kind = {"I": "identity", "ones": "ones", "iota": "ones", "J": "ones matrix"}.get(name.stem)
    size = "_".join(name.subscripts)
    is_size = all(find_symbol(word, scope) for word in re.findall(r"[A-Za-z]\w*", size))
    symbol = scope.symbols.get(name.stem)
    is_shadowed = symbol and symbol.shape != SCALAR and not symbol.body and symbol.kind != "ones"
    if not kind or name.modifiers or not is_size or is_shadowed:
        return None
    return Reference(kind, size)  # type: ignore[arg-type]


def _resolve_entry(base: Name, indices: tuple[str, ...], scope: Scope) -> Reference | None:
    symbol = find_symbol(base, scope)
    # Beside another symbol k, the indexed k_i is declared under that full name.
    suffixed = scope.symbols.get(f"{base}_{'ij'[: len(indices)]}")
    for indexed in (suffixed, symbol):
        if indexed and indexed.is_indexed:
            return Reference("entry", base=Reference("symbol", indexed.name), indices=indices)
    if scope.group_indicators and len(indices) == 1:
        if base == Name("n"):
            return Reference("group size", indices=indices)
        if "bar" in base.modifiers and (column := _resolve(base.remove_modifier("bar"), scope)):
            return None if column.indices else Reference("group mean", base=column, indices=indices)
    if base.subscripts[-1:] == (DELETED,) and indices[0] not in "it":
        return Reference("question", "X_(j) may omit a row or a column: write X_(i) for a row.")
    if base.subscripts[-1:] == (DELETED,) and str(base) not in get_fallbacks(scope):
        whole = find_symbol(replace(base, subscripts=base.subscripts[:-1]), scope)
        if whole and whole.name in ("X", "y"):
            return Reference("deleted", whole.name, indices=indices)
        return None
    target = None if symbol and symbol.shape == SCALAR else _resolve_whole(base, scope)
    is_number = len(indices) == 1 and indices[0].isdecimal()
    if symbol and target and symbol.shape[1] != ONE and len(indices) == 1:
        is_pair = is_number and len(indices[0]) == 2
        target = target if is_pair else None  # X_1 may be a row, a column or a block
    elif target and target.kind == "fallback" and is_number and base.stem.isupper():
        target = None
    elif not target and base.stem.islower() and not (is_number and len(indices[0]) == 1):
        matrix = find_symbol(replace(base, stem=base.stem.capitalize()), scope)
        if matrix and matrix.shape[1] != ONE and not matrix.parameters:
            target = Reference("symbol", matrix.name)
            if len(indices) == 1 and not is_number and matrix.shape[0] == matrix.shape[1]:
                if matrix.name not in ("H", "P", "M", "W", "D"):
                    return None  # a_i may be a row, a column or a diagonal entry
                indices *= 2
        elif base == Name("p") and len(indices) == 2 and "P" in get_fallbacks(scope):
            target = _resolve_whole(Name("P"), scope)
    if not target or target.kind in ("question", "identity", "ones", "ones matrix"):
        return None
    return Reference("entry", base=target, indices=indices)


def _resolve_whole(name: Name, scope: Scope) -> Reference | None:
    """Resolve `name` with none of its subscripts read as an index."""
    symbol = find_symbol(name, scope)
    if symbol and not (
        symbol.is_indexed and ("bar" in name.modifiers or name.subscripts[-1:] in [("i",), ("ij",)])
    ):
        return Reference("symbol", symbol.name)
    fallbacks = get_fallbacks(scope)
    if str(name) in scope.stale_names and not symbol:
        return Reference("question", format_stale_message(str(name), scope))
    if str(name) in fallbacks:
        return Reference("fallback", fallbacks[str(name)])
    if str(name) in QUESTIONS and fallbacks:
        return Reference("question", QUESTIONS[str(name)])
    if "bar" in name.modifiers:
        base = name.remove_modifier("bar")
        column = _resolve_whole(base, scope)
        if column and column.kind == "mean" and scope.group_indicators:
            return column  # two bars mark the grand mean
        if not column and base.stem.islower():
            matrix = find_symbol(replace(base, stem=base.stem.upper()), scope)
            # For a square H, h_bar may be the mean of its diagonal.
            if matrix and matrix.shape[0] != matrix.shape[1]:
                column = Reference("symbol", matrix.name)
        if column and column.kind in ("symbol", "fallback"):
            return Reference("mean", base=column)
    return _resolve_constant(name, scope)


def _has_columns(reference: Reference | None, scope: Scope) -> bool:
    """Return whether `reference` is a declared symbol with more than one column."""
    symbol = scope.symbols[reference.text] if reference and reference.kind == "symbol" else None
    return bool(symbol and symbol.shape[1] != ONE)


def _resolve_dotted(name: Name, scope: Scope) -> Reference | None:
    """Resolve a subscript such as `i.` or `..`, in which a dot marks an index summed over."""
    *others, last = name.subscripts
    letters = last.rstrip(".")
    undotted = replace(name, subscripts=(*others, *filter(None, [letters])))
    if "." in letters or len(letters) > 1:
        return None
    if not scope.group_indicators or "bar" in name.modifiers or name.stem == "n":
        reference = _resolve(undotted, scope)
        if not reference or reference.kind in ("group mean", "group size"):
            return reference
        has_columns = _has_columns(reference.base, scope)
        is_row = reference.kind == "entry" and has_columns and len(reference.indices) == 1
        return reference if is_row or (reference.kind == "mean" and not has_columns) else None
    column = _resolve_whole(replace(name, subscripts=tuple(others)), scope)
    if column and letters and column.kind == "symbol":
        assert scope.group_indicators
        if scope.symbols[column.text].shape[0] != scope.group_indicators.shape[0]:
            return _resolve(undotted, scope)  # a full stop after mu_i
    spelling = str(replace(name, subscripts=(*others, "." if letters else "..")))
    return column and Reference("group total", "", column, tuple(letters), spelling)


def _is_new_coefficient(reference: Reference, scope: Scope) -> bool:
    """Return whether a given defines the b_1 of `reference`, so that beta_hat_1 may differ."""
    if reference.kind != "symbol" or not re.fullmatch(r"b_?\d", reference.text):
        return False
    body = scope.symbols[reference.text].body
    is_predefined_slope = is_simple_regression(scope) and is_predefined(reference.text, scope)
    return not is_predefined_slope and not (body and body.op == "part")


def _resolve(name: Name, scope: Scope) -> Reference | None:
    if name.subscripts and "." in name.subscripts[-1]:
        return _resolve_dotted(name, scope)
    if reference := _resolve_whole(name, scope):
        return replace(reference, spelling=str(name))
    for base, indices in iter_index_splits(name):
        if reference := _resolve_entry(base, indices, scope):
            return replace(reference, spelling=str(base))
    stem = str(replace(name, subscripts=()))
    is_labeled = not set(OLS_LABELS).isdisjoint(name.subscripts)
    ols_labels = OLS_LABELS if is_labeled and is_least_squares(scope) else ()
    if target := get_aliases(scope).get(stem):
        labels = ols_labels if "hat" in name.modifiers else ()  # u_OLS is not the error term
        subscripts = tuple(s for s in name.subscripts if s not in labels)
        alias = split_name(target)
        assert alias
        reference = _resolve(replace(alias, subscripts=alias.subscripts + subscripts), scope)
        if reference and not _is_new_coefficient(reference, scope):
            return replace(reference, spelling=stem + reference.spelling.removeprefix(target))
    is_ols = stem in ("b", "beta_hat") and name.subscripts and name.subscripts[-1] in ols_labels
    if is_ols and (ols := split_name(get_original_name("b", scope))):
        return _resolve(replace(ols, subscripts=ols.subscripts + name.subscripts[:-1]), scope)
    return None


@lru_cache(maxsize=16384)
def resolve_name(word: str | Name, scope: Scope) -> Reference | None:
    """Return what `word` refers to: a declared symbol if there is one, or else a convention."""
    symbol = find_symbol(word, scope)
    if symbol and not symbol.is_indexed:
        return Reference("symbol", symbol.name, spelling=symbol.name)
    name = split_name(word) if isinstance(word, str) else word
    if isinstance(word, str) and (match := re.match(r"([A-Za-z]+)([0-9]+)(?=_)", word)):
        spellings = {match[0], f"{match[1]}_{match[2]}"}
        if spellings <= scope.symbols.keys() and match[0] not in SQUARED_NAMES:
            return None  # x1_i would be an entry of x_1
    return _resolve(name, scope) if name else None
