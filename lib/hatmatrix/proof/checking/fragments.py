"""Splits a written proof, in plain text or LaTeX, into mathematics, reasons and prose."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from hatmatrix.proof.syntax.scope import Scope

type Kind = Literal["math", "reason", "prose", "row end", "sentence end"]

RELATION = (
    r"(?:<=|>=|(?<![!:])=+|[<>≤≥⩽⩾≼≽⪯⪰≡]"
    r"|\\(?:[lg]eq?(?:slant)?|[lg]t|(?:succ|prec)(?:eq)?|equiv)(?![A-Za-z]))"
)
OPERATOR = r"(?:[-+−–*/·⋅×]|\\(?:times|cdot)(?![A-Za-z]))"
REASON_WORDS = "since|by|because|as|using|from|due to|via|for|where|with|when|if|given|recall"
CONSEQUENCE_WORDS = "so|hence|thus|therefore|then|we|gives|giving|yields|implies|whence"
# Words before the next form of an expression, as in "which simplifies to a + c".
CONTINUATION_WORDS = (
    r"(?:this|that|it|which|answer|result|whose \w+) (?:is(?: just| exactly)?|equals)"
    r"|becomes|gives|giving|yields|leaves|leaving|(?:reduces|simplifies|equal) to|(?:this|it) into"
    r"|makes it|so the \w+ is|left with|get|obtain|have"
)

_NEW_CLAUSE_WORDS = f"and|where|{CONSEQUENCE_WORDS}"
_ROW_END, _MATRIX_NEWLINE = "\x1e", "\x1f"
_BRACED = r"\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}"
# The label of an underbrace is its subscript, and that of an overbrace is its superscript.
_LABELED_BRACE = re.compile(rf"\\(?:(under)|over)brace{_BRACED}(?:(?(1)_|\^)(?:{_BRACED}|(\w)))?")
_MATRIX = r"\\begin\{\w?matrix\}(?:(?!\\begin\{\w?matrix).)*?\\end\{\w?matrix\}"
_MODE_LABEL = r"\{(?:\\\w+[ {])?(?:[dDpa]|a\.s\.)\}"  # equal in distribution, in probability, etc.
_TEXT_COMMAND = r"\\(?:text(?:rm|it|bf|normal)?|mbox|tag\*?|(?:short)?intertext|emph)\s*"
# In a Python string without the r prefix, these commands arrive as control characters.
_ESCAPED_COMMAND = re.compile(
    r"[\a\b\f\v]|\t(?=ext|op\b|ilde|imes|ag\b|frac|heta|au\b|herefore)|\r(?=[a-zV])"
    r"|\n(?=onumber|otag)"
)
_ESCAPE_LETTERS = dict(zip("\a\b\f\v\t\r\n", "abfvtrn", strict=True))
_LAYOUT = re.compile(
    rf"(?P<matrix>(?s:{_MATRIX}))"
    r"|(?P<row_end>\\\\\*?(?:\[[-\d.]+\w\w\])?|\\(?=[ \t]*(?:$|&))|\\newline)"
    r"|(?P<delimiter>\$+|`+|\\[\[\]()]|\\begin\{(?:array|alignat\*?)\}\{[\w|]*\}"
    r"|\\(?:begin|end)\{(?:align|eqnarray|equation|gather|split|multline|flalign|displaymath"
    r"|math|array|proof)\w*\*?\})"
    r"|(?P<ignored>\\(?:label|hspace\*?)\{[^{}]*\}|[∎□■◻▪✓✔]|\bQ\.?E\.?D\b|\bq\.?e\.?d\b"
    r"|\\(?:nonumber|notag|qed(?:here)?|(?:black)?square|Box|checkmark|displaystyle|noindent"
    r"|hfill|item)(?![A-Za-z])|(?<!\S)\*\*(?=[A-Za-z]{3})|(?<=[A-Za-z.:])\*\*(?=\s*$|\s+[^\d\s(-]))",
    re.MULTILINE,
)
_LINE_LABEL = re.compile(r"\s*(?:(?:Step )?\d{1,2}[.):]|\(\d{1,2}\)|•)(?=\s+[^-+=\s])")
_TOKEN_PATTERNS = {
    "matrix": _MATRIX,
    "row_end": _ROW_END,
    "comment": r"[#%]|(?<!\S)(?:--+|//|<-+|←|—)(?=\s)|\\leftarrow",
    "text": _TEXT_COMMAND + r"(?=\{)",
    "arrow": r"<?=+>|-+>|[⇒⟹⇔⟺∴→]|\\(?:implies|iff|(?:Long|long)?[Rr]ightarrow|therefore|to"
    r"|(?:Long)?[Ll]eftrightarrow)(?![A-Za-z])",
    # Words that introduce another form of an equation, as in "a = b, which is c = d".
    "restatement": r"\b(?:(?:[Tt]his|[Tt]hat|which) (?:is|means|says|reads|becomes|shows|proves)\b"
    rf"|i\.e\.|[Ii]n other words|(?:or )?[Ee]quivalently)(?=[^.|{_ROW_END}]*?{RELATION})",
    "continuation": rf"\b(?:(?:this|which|it) (?:\w+ )?)?(?:{CONTINUATION_WORDS})\b"
    r"(?!\s+[a-z]{2,}(?:[ ,.]|$))",
    "because": r"∵|\\because",
    "column": r"(?<=\S) {3,}(?=[\w(\[])",
    "gap": r"&+|\\q?quad",
    "command": r"\\(?:left|right|[bB]igg?[lr]?)\s*[.|]|\\[A-Za-z]+|\\[^{}]|\|\|",
    "bar": r"\|",
    "delimiter": r"\$",
    "period": r"(?<!\.)\.(?![.\d])",
    "comma": r"[,;]|:(?!=)",
    "group": r"[(\[{]",
    "word": r"(?<![^\W\d])(?<![_^'’])[A-Za-z][A-Za-z0-9]*(?:-[a-z]{3,})*",
}
_TOKEN = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _TOKEN_PATTERNS.items()))
_REASON_END = re.compile(
    rf"{_ROW_END}|\.(?=\s+[A-Z])|\b(?:so|hence|thus|therefore)\b|,\s*(?:and|we|while|then)\b"
    rf"|{_TOKEN_PATTERNS['continuation']}|{_TOKEN_PATTERNS['arrow']}"
)
# Each of these could also be read as a product of names.
_ENGLISH_WORD = re.compile(
    "an|as|at|be|by|do|if|in|is|it|no|of|on|or|so|to|up|us|we|ie|add|and|are|but|can|due|end|fact"
    "|for|get|had|has|her|key|let|may|not|now|our|out|put|see|set|that|the|true|try|two|use|was"
    "|what|yet"
)
_MATH_WORDS = (
    *("lambda", "varepsilon", "epsilon", "trace", "sqrt", "rank", "diag", "diff", "plim", "mean"),
    *("tilde", "sum", "log", "det", "inv", "var", "Var", "cov", "Cov", "hat", "bar", "tr", "Tr"),
)


@dataclass(frozen=True)
class Fragment:
    """`indent` is the column of a fragment that begins its line, and otherwise None."""

    kind: Kind
    text: str
    line: int
    indent: int | None = None


def _replace_layout(match: re.Match[str]) -> str:
    if match.lastgroup == "matrix":
        return match[0].replace("\n", _MATRIX_NEWLINE)
    return {"row_end": _ROW_END, "delimiter": "$", "ignored": " "}[str(match.lastgroup)]


def _unbox(match: re.Match[str]) -> str:
    """Keep a box around a sum as brackets, since a factor may stand beside it."""
    is_sum = re.search(r"[-+−]", match[1]) and not re.search(RELATION, match[1])
    return f"{{({match[1]})}}" if is_sum else f" {match[1]} "


def iter_brace_labels(source: str) -> Iterator[tuple[int, str]]:
    """Yield the line and label of each brace. A label such as "= 0" is given its left side."""
    for match in _LABELED_BRACE.finditer(source):
        if label := _clean_reason(match[3] or match[4] or ""):
            line = source.count("\n", 0, match.start()) + 1
            yield line, f"{match[2]} {label}" if re.match(RELATION, label) else label


def _normalize_source(source: str) -> str:
    """Reduce LaTeX layout to `$` and a row separator. Line numbers are preserved."""
    source = source.replace("\r\n", "\n").lstrip(" \n")
    source = _ESCAPED_COMMAND.sub(lambda match: "\\" + _ESCAPE_LETTERS[match[0]], source)
    source = re.sub(r"\b([LR])\.H\.S\b\.?", r"\1HS", source.lstrip())
    source = re.sub(
        r"(?i)(?:\bthe )?\b(left|right)(?:[- ]hand)? side(?=\s*=)",
        lambda match: f"{match[1][0].upper()}HS",
        source,
    )
    source = re.sub(r"(?:\.{3,}|…|-{2,}|\\[lc]?dots) *(?=\([\d*]{1,2}\))", " ", source)
    source = re.sub(rf"\\boxed{_BRACED}", _unbox, source)
    source = _LABELED_BRACE.sub(r"(\2)", source)
    source = re.sub(
        rf"\\(?:overset|underset|stackrel)(?!{_MODE_LABEL}){_BRACED}\s*\{{\s*({RELATION})\s*\}}",
        r"\2\\tag{\1}",
        source,
    )
    return _LAYOUT.sub(_replace_layout, source)


@lru_cache(maxsize=256)
def _compile_product_pattern(scope: Scope) -> re.Pattern[str]:
    names = sorted([*scope.symbols, *_MATH_WORDS, "I"], key=len, reverse=True)
    return re.compile(f"(?>{'|'.join(map(re.escape, names))})+")


def _is_english(word: str, scope: Scope) -> bool:
    """Return whether `word` is English, or a label such as A1, and not a product of names."""
    if "-" in word:  # "t-test" is English, and "b-beta" is a difference
        return any(_is_english(part, scope) for part in word.split("-") if part)
    if word in scope.symbols or (
        word[0].isupper() and set(word) <= scope.symbols.keys() and len(word) == 2
    ):
        return False
    if _ENGLISH_WORD.fullmatch(word.lower()) or re.fullmatch(r"A\d", word):
        return True
    if not re.fullmatch(r"[A-Z]?[a-z]{2,}", word):
        return False
    if not _compile_product_pattern(scope).fullmatch(word):
        return True
    # "Hence" is a product in a model that declares c.
    return len(word) > 3 and not any(
        len(name) > 1 and name in word for name in (*scope.symbols, *_MATH_WORDS)
    )


def match_brackets(text: str) -> dict[int, int]:
    """Map the index of each opening bracket that is closed to the index after its closing one."""
    ends, stack = {}, []
    for match in re.finditer(r"[()\[\]{}]", text):
        if match[0] in "([{":
            stack.append(match.start())
        elif stack:
            ends[stack.pop()] = match.end()
    return ends


def _clean_reason(text: str) -> str:
    """Remove the LaTeX markup and the brackets around a reason."""
    text = re.sub(_TEXT_COMMAND + _BRACED, r" \1 ", text)
    text = " ".join(re.sub(r"[$&]|\\q?quad|\\[,; ]|\\(?:left|right)\b", " ", text).split())
    text = text.rstrip(",;. ")
    return text[1:-1].strip() if match_brackets(text).get(0) == len(text) else text


class _LineScanner:
    """Splits one line. Mathematics accumulates in `_buffer` until something else begins."""

    def __init__(self, text: str, line: int, scope: Scope) -> None:
        if label := _LINE_LABEL.match(text):
            text = " " * label.end() + text[label.end() :]
        self._text, self._line, self._scope = text, line, scope
        self._group_ends = match_brackets(text)
        self._fragments: list[Fragment] = []
        self._buffer = ""
        self._position = 0
        self._is_in_modulus = False
        self._is_in_leading_clause = False  # as in "Since a = b", until its comma
        self._has_step = False  # whether this clause has mathematics that a reason could follow

    def scan(self) -> list[Fragment]:
        text = self._text
        while token := _TOKEN.search(text, self._position):
            self._buffer += text[self._position : token.start()]
            self._position = token.end()
            self._scan_token(str(token.lastgroup), token)
        self._buffer += text[self._position :]
        self._flush_math()
        return self._fragments

    def _peek(self, pattern: str, position: int | None = None) -> bool:
        start = self._position if position is None else position
        return bool(re.compile(rf"[\s&]*(?:{pattern})").match(self._text, start))

    def _expects_operand(self) -> bool:
        return bool(re.search(rf"(?:{OPERATOR}|{RELATION}|[_^])$", self._buffer.rstrip()[-12:]))

    def _is_side_complete(self) -> bool:
        return not self._expects_operand() and self._buffer.count("(") == self._buffer.count(")")

    def _follows_step(self) -> bool:
        """Return whether a reason can begin here: after a complete side of a step."""
        if not self._buffer.strip():
            return self._has_step
        is_step = re.search(rf"{RELATION}|^\s*{OPERATOR}", self._buffer)
        is_run_on = not self._fragments and self._buffer[0].isspace()
        return bool(is_step or is_run_on or self._has_step) and not self._expects_operand()

    def _flush_math(self) -> None:
        math = re.sub(r"^(?:\s|\\[,;:! ]|~)+|(?:\\[,;:! ])+\s*$", "", self._buffer).strip()
        if math:
            begins_line = all(fragment.kind == "row end" for fragment in self._fragments)
            indent = len(self._buffer) - len(self._buffer.lstrip()) if begins_line else None
            self._fragments.append(Fragment("math", math, self._line, indent))
            self._has_step |= bool(re.search(rf"{RELATION}|^{OPERATOR}", math))
        self._buffer, self._is_in_modulus = "", False

    def _emit(self, kind: Kind, text: str = "") -> None:
        self._flush_math()
        self._fragments.append(Fragment(kind, text, self._line))
        if kind != "prose":
            self._is_in_leading_clause = False
        elif text.lower() in ("since", "because", "as", "using"):
            self._is_in_leading_clause = True
        if kind in ("row end", "sentence end") or re.search(
            rf"(?i)\b(?:{CONSEQUENCE_WORDS})\b", text
        ):
            self._has_step = False

    def _emit_reason(self, start: int, end: int) -> None:
        self._emit("reason", _clean_reason(self._text[start:end]))
        self._position = end

    def _emit_clause_as_reason(self, start: int) -> None:
        """Emit the text from `start` to the end of its clause, skipping bracketed groups."""
        end = _REASON_END.search(self._text, self._position)
        while end:
            enclosing = [b for a, b in self._group_ends.items() if start <= a < end.start() < b]
            if not enclosing:
                break
            end = _REASON_END.search(self._text, max(enclosing))
        self._emit_reason(start, end.start() if end else len(self._text))

    def _scan_token(self, kind: str, token: re.Match[str]) -> None:
        match kind:
            case "row_end":
                self._emit("row end")
            case "period":
                self._emit("sentence end")
            case "arrow":
                self._emit("prose", "so")
            case "restatement" | "continuation":
                self._emit("prose", token[0])
                self._has_step = False
            case "comma" if self._is_in_leading_clause and self._precedes_main_equation():
                self._flush_math()
                # In "Since a = b, the sum is c = d", the main clause is not a reason.
                self._is_in_leading_clause &= not self._has_step
                self._has_step = False
            case "comma" | "delimiter":
                self._flush_math()
            case "bar" if self._is_modulus_bar():
                self._is_in_modulus = not self._is_in_modulus
                self._buffer += "|"
            case "bar" | "comment" | "because":
                row_end = -1 if token[0] == "%" else self._text.find(_ROW_END, token.end())
                self._emit_reason(token.end(), len(self._text) if row_end < 0 else row_end)
            case "column" if re.search(RELATION, self._buffer) and self._is_side_complete():
                self._emit_clause_as_reason(token.end())
            case "gap":
                self._scan_gap()
            case "text":
                self._scan_text(token)
            case "group":
                self._scan_group(token.start())
            case "word":
                self._scan_word(token)
            case _:
                self._buffer += token[0]

    def _precedes_main_equation(self) -> bool:
        return self._peek(rf".*?{RELATION}") and not self._peek(rf"(?:{REASON_WORDS})\b")

    def _is_modulus_bar(self) -> bool:
        if self._is_in_modulus:
            return True
        rest = self._text[self._position :]
        if self._expects_operand() or not self._buffer.strip():
            return "|" in rest
        return bool(re.match(r"[^\s|](?:[^|]*[^\s|])?\|", rest))

    def _scan_gap(self) -> None:
        """An `&` or a `\\quad` aligns mathematics, or precedes a reason or the next claim."""
        precedes_math = self._peek(
            rf"{RELATION}|{OPERATOR}|{_TOKEN_PATTERNS['arrow']}|\\q?quad|{_TEXT_COMMAND}|\||\$|$"
        )
        is_list = not self._buffer.strip() and not self._peek(r"[(\[]")
        if precedes_math or is_list or not self._follows_step():
            self._buffer += " "
            if self._peek(_TEXT_COMMAND + r"\{\s*trace") and self._follows_step():
                self._emit_clause_as_reason(self._position)
        else:
            self._emit_clause_as_reason(self._position)

    def _scan_text(self, token: re.Match[str]) -> None:
        end = self._group_ends.get(token.end(), len(self._text))
        content = self._text[token.end() + 1 : end - 1].strip()
        is_tag = token[0].startswith(r"\tag")
        self._position = end
        if not is_tag and content.isalnum() and not _is_english(content, self._scope):
            self._buffer += self._text[token.start() : end]
        elif is_tag:
            self._emit_reason(token.end(), end)
        elif "intertext" in token[0] or re.match(rf"(?i)\W*(?:{_NEW_CLAUSE_WORDS})\b", content):
            self._emit("prose", content)
            self._has_step = False
        elif self._peek(RELATION):
            self._emit_reason(token.start(), end)
        elif self._follows_step() or self._peek(rf"{_ROW_END}|\$|$"):
            self._emit_clause_as_reason(token.start())
        else:
            self._emit("prose", content)

    def _scan_group(self, start: int) -> None:
        end = self._group_ends.get(start, start + 1)
        group, self._position = self._text[start:end], end
        is_detached = not self._buffer[-1:].strip() and group[0] != "{"
        if is_detached and not self._expects_operand() and self._is_annotation(group):
            self._emit_reason(start, end)
        else:
            self._buffer += group

    def _is_annotation(self, group: str) -> bool:
        """Return whether a bracketed `group` is a reason or a label, and not a factor."""
        if re.fullmatch(r"\((?:\d{1,2}(?:\.\d+)?|\*+)\)", group):
            return self._peek(rf"[.,$]|{_ROW_END}|$")
        outside_subscripts = re.sub(r"[_^](?:\{[^{}]*\}|\([^()]*\))", "", group)
        if re.search(RELATION, outside_subscripts):
            return True
        words = re.findall(
            r"(?:^.|(?<=[\w,;$] )|(?<=\\text\{))([A-Za-z][A-Za-z0-9-]*)(?=[,.;:)\]}]| [^-+=])",
            group,
        )
        return any(_is_english(word, self._scope) for word in words)

    def _scan_word(self, token: re.Match[str]) -> None:
        word = token[0]
        contraction = re.compile(r"['’](?:s|t|ll|ve|re)\b").match(self._text, token.end())
        is_attached = self._text[token.end() : token.end() + 1] in tuple("_^(['’")
        is_operand = self._expects_operand() or self._peek(RELATION)
        is_keyword = _ENGLISH_WORD.fullmatch(word.lower())
        # In a model that declares B, "By" is a product unless it begins a sentence.
        begins_sentence = is_keyword and not self._buffer.strip() and self._peek(r"[\w$]")
        if (
            not (begins_sentence or _is_english(word, self._scope))
            or (is_attached and not contraction)
            or (is_operand and not is_keyword)
        ):
            self._buffer += word
        elif self._follows_step() and not re.fullmatch(rf"(?i){_NEW_CLAUSE_WORDS}", word):
            self._emit_clause_as_reason(token.start())
        else:
            self._emit("prose", word)
            self._has_step = False
            self._position = contraction.end() if contraction else token.end()


def iter_fragments(source: str, scope: Scope) -> Iterator[Fragment]:
    """Yield the fragments of `source`. Leading blank lines are not counted."""
    line_number = 1
    for line in _normalize_source(source).split("\n"):
        yield from _LineScanner(line.expandtabs(4), line_number, scope).scan()
        line_number += 1 + line.count(_MATRIX_NEWLINE)
