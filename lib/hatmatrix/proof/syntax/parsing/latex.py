"""Translation of LaTeX into the plain notation, so that one grammar serves both."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from hatmatrix.proof.syntax.printer import ACCENTS, GREEK

_MAX_DEPTH = 100
# A label over = or in \tag that only cites: any other may qualify the relation, as "d" does.
_CITATION = re.compile(r"\(?(?:[?!*]|[\d.]+[a-z]?|A\d(?:[ ,]+A\d)*)\)?")
_TOKEN = re.compile(
    r"\\(?:begin|end)\s*\{[A-Za-z*]+\}(?:(?<=ed\})\[[tbc]\])?"  # with the position of aligned
    r"|\\\\\[-?[\d.]+ ?(?:pt|mm|cm|em|ex|in)\]"  # a line break with its height
    r"|\{\s*\\(?:bf|rm|it|sf)(?![A-Za-z])|\\[A-Za-z]+\*?|\\.|.",
    re.DOTALL,
)
_MATRIX_ENVIRONMENT = re.compile(r"[pbBv]?(?:small)?matrix|array")
_DISPLAY_ENVIRONMENT = re.compile(r"(?:equation|eqnarray|align|aligned|gather|gathered|split)\*?")
_STATEMENT = re.compile(r"[=<>≤≥≠~→]|\b(?:is|are|has)\b")
_BLOCKS = r"(?:\s*[Xxβ](?:_?\d|_\{\d\}|[₀-₉])\s*,?)+"
# SSE(F) and SSR(X_2 | X_1) are names, whose brackets say which model is fitted.
_LABELED_SUM = re.compile(
    rf"\b(SS[ER]?|RSS)\s*\((\s*(?:[FR]|[Ff]ull|[Rr]educed)\s*|{_BLOCKS}\|{_BLOCKS}|(?=\s*X){_BLOCKS})\)"
)
_NEEDS_TRANSLATION = re.compile(r"[\\${&\U0001d400-\U0001d7ff]|_\*|[SER]\(")
_SYMBOLS = {
    **{name: " " + letter for name, letter in GREEK.items()},
    "subset": " ⊂ ",
    "subseteq": " ⊆ ",
    "epsilon": " ε",
    "varepsilon": " ε",
    "varphi": " φ",
    "vartheta": " θ",
    "varSigma": " Σ",
    **dict.fromkeys(["top", "intercal", "T", "transpose"], "⊤"),
    **dict.fromkeys(["le", "leq", "leqslant", "preceq", "preccurlyeq"], "≤"),
    **dict.fromkeys(["ge", "geq", "geqslant", "succeq", "succcurlyeq"], "≥"),
    "lt": "<",
    "prec": "<",
    "gt": ">",
    "succ": ">",
    "ne": "≠",
    "neq": "≠",
    "equiv": "=",
    "coloneqq": ":=",
    "triangleq": ":=",
    "colon": ":",
    "sim": "~",
    "in": " in ",
    "perp": "⊥",
    "cdot": "·",
    "bullet": "·",
    "times": "×",
    "ast": "*",
    "star": "*",
    "prime": "′",
    **dict.fromkeys(["dots", "ldots", "cdots", "dotsc"], "…"),
    **dict.fromkeys(["to", "rightarrow", "longrightarrow"], "→"),
    "sum": " ∑",
    "partial": " ∂",
    "infty": "∞",
    "forall": " for all ",
    "vdots": ":",
    "mid": " | ",
    "vert": "|",
    "|": "‖",
    "Vert": "‖",
    "{": "(",
    "}": ")",
    "_": "_",
    "lVert": " norm(",
    "rVert": ")",
    "lvert": " lvert(",
    "rvert": ")",
    "lbrack": "[",
    "rbrack": "]",
    "lbrace": "(",
    "rbrace": ")",
    **{name: f" {name} " for name in ("log", "ln", "det", "lim", "plim", "rank", "diag")},
    **{name: f" {name} " for name in ("tr", "Tr", "trace", "E", "Var", "var", "Cov", "cov")},
    **dict.fromkeys([",", ";", ":", " ", "\n", "(", "["], " "),
    **dict.fromkeys(["quad", "qquad", ")", "]"], "\n"),  # which may separate two relations
    **dict.fromkeys(["!", "limits", "nolimits", "displaystyle", "textstyle", "nonumber"], ""),
    **dict.fromkeys(["bf", "rm", "it", "sf", "notag"], ""),
}
_DELIMITER_SIZES = re.compile(r"left|right|middle|[bB]igg?[lrm]?")
_BOLD_FONTS = ("mathbf", "boldsymbol", "bm", "pmb", "mathbb", "mathbbm", "mathds", "vec", "textbf")
_FONTS = re.compile(
    r"math(?:rm|it|sf|tt|normal|op)|text(?:rm|it|sf|tt|up|normal)?|operatorname\*?|mbox|emph"
)
# In these fonts another letter is another object: a column space, an information matrix.
_DECORATIVE_FONTS = ("mathcal", "mathscr", "mathbb", "mathbbm", "mathds")
_DECORATED_NAMES = re.compile(r"[1EFNRTV]|Var|Cov")
_DECORATIVE_CHARACTER = re.compile("SCRIPT|FRAKTUR|DOUBLE-STRUCK")
_POWER_SCRIPT = re.compile(r"\^(?!\{?(?:[*T⊤′]|[A-Za-z]{2}))")  # not a label or a transpose
_DISPERSION_END = r"\b(?:[sσ]|sigma)(?:\^2|\^\{2\}|²)?"
_FUNCTION_END = re.compile(rf"(?:(?:sqrt|\b[EV]|[Vv]ar) *|MSE|{_DISPERSION_END})$")
_SQUARE_SCRIPT = re.compile(r"\^(?:2|\{2\})")
_BAR_DELIMITERS = {"|": "vert", r"\vert": "vert", r"\|": "Vert", r"\Vert": "Vert"}
_CELL_SEPARATOR = re.compile(r"\\q?quad|&|\\\\")
_OPERAND_START = re.compile(r"[\w(\[{⟦\\∑√∂‖]|\.\d|\|\S")
_OPERAND_END = re.compile(r"(?:[\w)\]}⟧'′⊤‖\u0300-\u036f]|\S\||\^\*)\s*$")
_ACCENT_COMMANDS = {"widehat": "hat", "widetilde": "tilde", "overline": "bar"}
_ACCENTED = re.compile(r"([^\W\d_][\u0300-\u036f]*)((?:[_^](?:\w|\*|\{[^{}]*\}))*)")

type _Pieces = list[tuple[str, int]]  # text, with its position in the source


@dataclass(frozen=True)
class Translation:
    text: str
    positions: tuple[int, ...] = ()  # in the source, of each character and of the end

    def locate(self, position: int) -> int:
        """Return the position in the source of character `position` of the translation."""
        return self.positions[min(position, len(self.text))] if self.positions else position


def _join(pieces: _Pieces) -> str:
    return "".join(piece for piece, _ in pieces)


def _pair_bars(tokens: _Pieces) -> _Pieces:
    r"""Return `tokens` with each \left| … \right| as \lvert … \rvert, so that bars may nest."""
    tokens, openings = list(tokens), []
    for index, (token, _) in enumerate(tokens[:-1], 1):
        if token == r"\left":
            openings.append(index)
        elif token == r"\right" and openings:
            start = openings.pop()
            if tokens[start][0] == tokens[index][0] and (
                bar := _BAR_DELIMITERS.get(tokens[index][0])
            ):
                tokens[start] = rf"\l{bar}", tokens[start][1]
                tokens[index] = rf"\r{bar}", tokens[index][1]
    return tokens


def _separate_cells(pieces: _Pieces, source: str) -> _Pieces:
    r"""Read a \quad between two operands in brackets as a comma, and keep an & or a \\ there."""
    pieces, depth = list(pieces), 0
    for index, (piece, position) in enumerate(pieces):
        depth += sum(map(piece.count, "([{⟦")) - sum(map(piece.count, ")]}⟧"))
        if depth > 0 and piece == "\n" and (separator := _CELL_SEPARATOR.match(source, position)):
            previous, following = _join(pieces[:index]), _join(pieces[index:]).lstrip()
            is_quad = "quad" in separator[0]
            # After a line break, a sign continues the previous line.
            is_signed = (
                is_quad and re.match(r"-\S", following) and not re.search(r"\n\s*$", previous)
            )
            if _OPERAND_END.search(previous) and (is_signed or _OPERAND_START.match(following)):
                pieces[index] = "," if is_quad else separator[0], position
    return pieces


def _mark_sets(pieces: _Pieces, source: str) -> _Pieces:
    r"""Restore the braces of the set \{a, c\} and the variance σ²\{b\}. Others only group."""
    pieces = list(pieces)
    openings: list[int] = []
    separated: set[int] = set()
    for index, (piece, position) in enumerate(pieces):
        for character in piece:
            if character in "([{⟦":
                openings.append(index)
            elif character in ",;:" and openings:
                separated.add(openings[-1])
            elif character in ")]}⟧" and openings:
                start = openings.pop()
                is_brace = source.startswith((r"\{", r"\lbrace"), pieces[start][1])
                if not is_brace or piece != ")":
                    continue
                prefix, content = _join(pieces[:start]).rstrip(), _join(pieces[start:index])
                is_set = start in separated and not re.search(r"…|\.\.", content)
                if (is_set and not prefix.endswith("N")) or re.search(
                    f"{_DISPERSION_END}$", prefix
                ):
                    pieces[start], pieces[index] = ("{", pieces[start][1]), ("}", position)
    return pieces


class _Translator:
    def __init__(self, source: str) -> None:
        self.source = source
        self.tokens = _pair_bars([(m[0], m.start()) for m in _TOKEN.finditer(source)])[::-1]
        self.depth = self.matrix_depth = 0

    def read_sequence(self, inside_braces: bool) -> _Pieces:
        pieces: _Pieces = []
        while self.tokens and not (inside_braces and self.tokens[-1][0] == "}"):
            if self.tokens[-1][0] in "_^":
                while pieces and not pieces[-1][0].strip():
                    pieces.pop()
            if self.tokens[-1][0][0] == "{" and _FUNCTION_END.search(_join(pieces[-8:])):
                position = self.tokens[-1][1]  # the braces of E{b} delimit its argument
                item = self.read_item()
                is_stripped = item and item[0][0] != "{"
                pieces += [("{", position), *item, ("}", position)] if is_stripped else item
            else:
                pieces += self.read_item()
        return pieces

    def skip_spaces(self) -> None:
        while self.tokens and self.tokens[-1][0].isspace():
            self.tokens.pop()

    def read_group(self, position: int) -> _Pieces:
        """Read up to the closing brace. Without one, the opening brace is left for the parser."""
        pieces = self.read_sequence(inside_braces=True)
        if not self.tokens:
            return [("{", position), *pieces]
        self.tokens.pop()
        return pieces

    def read_argument(self) -> _Pieces:
        self.skip_spaces()
        if not self.tokens:
            return []
        if self.tokens[-1][0] == "{":
            return self.read_group(self.tokens.pop()[1])
        return self.read_item()

    def is_followed_by(self, pattern: str) -> bool:
        """Return whether the unread source matches `pattern`, after any white space."""
        remaining = self.source[self.tokens[-1][1] :] if self.tokens else ""
        return bool(re.match(pattern, remaining.lstrip()))

    def is_subspace(self, letter: str) -> bool:
        """Return whether the decorated `letter` just read begins a range R(A) or a kernel N(A)."""
        is_called = self.is_followed_by(r"(?:\\left)?\(")
        return is_called and (
            letter == "R" or (letter == "N" and not self.is_followed_by("[^,]*,"))
        )

    def read_item(self) -> _Pieces:
        token, position = self.tokens.pop()
        if self.depth > _MAX_DEPTH:  # left untranslated, for the lexer to refuse
            return [("\\", position)]
        self.depth += 1
        pieces = self.translate_token(token, position)
        self.depth -= 1
        return [(piece, position) if isinstance(piece, str) else piece for piece in pieces]

    def translate_token(self, token: str, position: int) -> list[str | tuple[str, int]]:
        if token == "{":
            content = self.read_group(position)
            is_name = _ACCENTED.fullmatch(_join(content).strip())
            if is_name and is_name[2] and self.source[:position].rstrip().endswith("="):
                is_name = None if self.is_followed_by(r"$|[$,;.]") else is_name  # x = {x_i}
            return [" ", *content] if is_name or not content else ["{", *content, "}"]
        if token[0] == "{":  # the braces of {\bf AB} delimit a font, and do not group
            font = "mathbf" if token.endswith("bf") else "mathrm"
            return _apply_font(font, self.read_group(position))
        if token in "_^":
            self.skip_spaces()
            if not self.tokens or self.tokens[-1][0][0] not in ("{\\*" if token == "_" else "{\\"):
                return [token]
            script = re.sub(r"\s", "", _join(self.read_argument()))
            starred = {"^2*": "^{*}^{2}", "_*": "^{*}"}
            return [starred.get(token + script, f"{token}{{{script}}}")]
        if token == "&" or token.startswith("\\\\"):
            separators = ",;" if self.matrix_depth else "\n\n"
            return [separators[token != "&"]]
        if token == "$":
            return ["\n"]
        if "\U0001d400" <= token <= "\U0001d7ff":
            plain = unicodedata.normalize("NFKC", token)
            is_decorative = _DECORATIVE_CHARACTER.search(unicodedata.name(token, ""))
            is_known = token == "𝕀" or _DECORATED_NAMES.fullmatch(plain)
            if is_decorative and (not is_known or self.is_subspace(plain)):
                return [token]  # left for the lexer to refuse
            return [plain.replace("1", " 𝟙")]
        if len(token) > 1:
            return self.translate_command(token[1:])
        return [token]

    def translate_command(self, command: str) -> list[str | tuple[str, int]]:
        if command == "bf" and self.is_followed_by(r"1(?![\d.])|\{1\}"):
            command = "mathbf"
        if command in _SYMBOLS:
            return [_SYMBOLS[command]]
        if command.endswith("*") and command[:-1] in _SYMBOLS:
            return [_SYMBOLS[command[:-1]] + "*"]
        if _DELIMITER_SIZES.fullmatch(command):
            if self.tokens and self.tokens[-1][0] == ".":
                self.tokens.pop()
            return []
        if command in (*_BOLD_FONTS, *_DECORATIVE_FONTS) or _FONTS.fullmatch(command):
            content = self.read_argument()
            plain = _join(content).strip()
            is_call = (command, plain) == ("vec", "(")  # the operator that stacks columns
            if is_call or (command in _DECORATIVE_FONTS and self.is_subspace(plain)):
                return [f"\\{command}{{", *content, "}"]  # left for the lexer to refuse
            return _apply_font(command, content)
        if command in ("boxed", "underline"):
            content = self.read_argument()
            plain = _join(content).strip()
            if _STATEMENT.search(plain) or _ACCENTED.fullmatch(plain) or plain == "1":
                return _apply_font("mathbf" if command == "underline" else "mathrm", content)
            return [" {", *content, "}"]
        if (accent := _ACCENT_COMMANDS.get(command, command)) in ACCENTS:
            return [_add_accent(accent, _join(self.read_argument()).strip())]
        if command in ("frac", "dfrac", "tfrac"):
            return [r" \frac{", *self.read_argument(), "}{", *self.read_argument(), "}"]
        if command == "sqrt":
            if self.is_followed_by(r"\d[\d.]|(?:[A-Za-z]|\\[A-Za-z]+)_"):
                return [" √"]  # the radicand of \sqrt 25 or \sqrt W_{ii} is the whole operand
            return [" sqrt{", *self.read_argument(), "}"]
        if command in ("xrightarrow", "overset", "stackrel"):
            label = _join(self.read_argument()).strip()
            relation = "→" if command == "xrightarrow" else _join(self.read_argument()).strip()
            is_cited = relation == "=" and (label == "def" or _CITATION.fullmatch(label))
            if not is_cited and relation not in ("~", "→"):
                return [f"\\{command}{{{label}}}{{{relation}}}"]  # left for the lexer to refuse
            if relation == "=":
                return [" := " if label == "def" else " = "]
            return [f" ~ {label} " if relation == "~" else f" {relation}^{{{label}}} "]
        if command in ("label", "tag", "hspace"):
            label = _join(self.read_argument()).strip()
            is_qualifier = command == "tag" and not _CITATION.fullmatch(label)
            return [f"\\tag{{{label}}}" if is_qualifier else " "]
        if match := re.fullmatch(r"(begin|end)\s*\{(.+)\}(?:\[.\])?", command):
            return [self.translate_environment(match[2], opens=match[1] == "begin")]
        return ["\\" + command + " "]

    def translate_environment(self, name: str, opens: bool) -> str:
        if not _MATRIX_ENVIRONMENT.fullmatch(name):
            return " " if _DISPLAY_ENVIRONMENT.fullmatch(name) else f"\\{name} "
        if opens and name == "array":
            self.read_argument()
        self.matrix_depth += 1 if opens else -1
        opening, closing = (" det(⟦", "⟧)") if name[0] == "v" else (" ⟦", "⟧")
        return opening if opens else closing


def _apply_font(command: str, content: _Pieces) -> list[str | tuple[str, int]]:
    plain = _join(content).strip()
    is_known = _DECORATED_NAMES.fullmatch(plain) or (command, plain) == ("mathbb", "I")
    if command in _DECORATIVE_FONTS and not is_known:
        return [f"\\{command}{{{plain}}}"]
    if command in _BOLD_FONTS and plain == "1":
        return [" 𝟙"]
    return [" ℝ"] if (command, plain) == ("mathbb", "R") else [" ", *content]


def _add_accent(accent: str, content: str) -> str:
    match = _ACCENTED.fullmatch(content)
    # An accent over x^2 marks the mean or an estimate of the square, unless that square is a name.
    has_power = "^" in content if accent == "bar" else _POWER_SCRIPT.search(content)
    if match and not has_power:
        return f" {match[1]}{ACCENTS[accent]}{match[2]}"
    if match and _SQUARE_SCRIPT.search(content):
        if accent != "bar" and match[1] in "Rsσ":
            return f" {match[1]}{ACCENTS[accent]}{match[2]}"
        if match[1] == "R":
            return f" R2{ACCENTS[accent]}{_SQUARE_SCRIPT.sub('', match[2], count=1)}"
    return f" {accent}({content})"


@lru_cache(maxsize=1024)
def translate(source: str) -> Translation:
    r"""Return `source` in the plain notation. Of LaTeX, only `\frac` and braces remain.

    >>> translate(r"$\mathbf{X}^\top y$").text.strip()
    'X^{⊤} y'
    """
    if not _NEEDS_TRANSLATION.search(source):
        return Translation(source)
    pieces = _separate_cells(_Translator(source).read_sequence(inside_braces=False), source)
    pieces = _mark_sets(pieces, source)
    characters = [(character, position) for piece, position in pieces for character in piece]
    for match in reversed([*_LABELED_SUM.finditer(_join(characters))]):
        label = re.sub(r"[\s_{}]", "", unicodedata.normalize("NFKC", match[2]))
        name = "_".join([match[1], *re.findall(r"\w+", label.replace("|", ",given,"))])
        characters[slice(*match.span())] = [(c, characters[match.start()][1]) for c in f"{name} "]
    return Translation(_join(characters), (*(position for _, position in characters), len(source)))
