"""Selects the part of a cell's code that the book prints."""

import ast
import io
import re
import tokenize

from publish.common.notebooks import Cell

MAX_COLUMNS = 88  # the page's width in characters
_PROOF_METHODS = {
    *("derive", "prove", "refute", "nonnegative"),
    *("normal", "chi_squared", "independent", "t_ratio", "f_ratio"),
}
_STRING_PATTERN = re.compile(r'''[rf]{0,2}(?:""".*?"""|"(?:[^"\\\n]|\\.)*")''', flags=re.S)


def extract_listing(cell: Cell, *, keep_proofs: bool) -> str:
    """Return the cell's code without plotting, setup, or proofs that are typeset below it.

    With `keep_proofs`, the calls to the checker are kept.
    """
    if cell.is_input_hidden or cell.figures:
        return ""
    try:
        statements = ast.parse(cell.source).body
    except SyntaxError:  # IPython's own syntax
        return cell.source
    lines = cell.source.split("\n")
    for statement in reversed(statements):
        line_range = slice(statement.lineno - 1, statement.end_lineno)
        if _is_setup(statement):
            lines[line_range] = []
        elif cell.records and not keep_proofs and (model := _get_proof_model(statement)):
            # Hypotheses are kept, as in `m.given(...).derive(...)`.
            hypotheses = ast.get_source_segment(cell.source, model) or ""
            lines[line_range] = [] if isinstance(model, ast.Name) else hypotheses.split("\n")
    code = _STRING_PATTERN.sub(_strip_tex, "\n".join(lines))
    code = "\n".join(map(_move_long_comment, code.split("\n")))
    return wrap_code(re.sub(r"\n{3,}", "\n\n", code).strip())


def wrap_code(code: str) -> str:
    """Break the lines longer than `MAX_COLUMNS` between tokens, so that they stay valid Python.

    A single token that is too long stays whole, and the book's style scales that listing down.
    """
    break_points: dict[int, list[tuple[int, int]]] = {}  # (column, bracket depth) by line number
    depth = string_depth = 0
    previous = None
    try:
        for token in tokenize.generate_tokens(io.StringIO(code).readline):
            line_number, column = token.start
            if previous and previous.end[0] == line_number and previous.string.strip():
                is_separated = previous.end[1] < column or previous.string in ("(", "[")
                is_code = token.string.strip() and token.type != tokenize.COMMENT
                if is_separated and is_code and not string_depth:
                    break_points.setdefault(line_number, []).append((column, depth))
            kind = tokenize.tok_name[token.type]
            string_depth += kind.endswith("STRING_START") - kind.endswith("STRING_END")
            if token.type == tokenize.OP:
                depth += (token.string in "([{") - (token.string in ")]}")
            previous = token
    except tokenize.TokenError:  # IPython's own syntax
        return code
    lines = enumerate(code.split("\n"), 1)
    return "\n".join(_wrap_line(line, break_points.get(number, [])) for number, line in lines)


def _wrap_line(line: str, break_points: list[tuple[int, int]]) -> str:
    continuation_indent = " " * (len(line) - len(line.lstrip()) + 4)
    rows, indent, start = [], "", 0
    while len(indent) + len(line) - start > MAX_COLUMNS:
        end = start + MAX_COLUMNS - len(indent) - 2  # leaves room for a backslash
        candidates = [(column, depth) for column, depth in break_points if start < column <= end]
        if not candidates:
            break
        # Prefer the outermost brackets, which need no backslash, and then the longest row.
        column, depth = min(candidates, key=lambda point: (not point[1], point[1], -point[0]))
        rows.append(indent + line[start:column].rstrip() + ("" if depth else " \\"))
        indent, start = continuation_indent, column
    return "\n".join([*rows, indent + line[start:]])


def _strip_tex(string: re.Match[str]) -> str:
    """Elide a claim in TeX, which the verdict typesets, and reduce a TeX symbol to its name."""
    if re.search(r"\$.+\$", string[0]):
        return '"…"'
    backslash = r"\\" if string[0].startswith("r") else r"\\\\"
    return re.sub(rf"{backslash}(?:[a-z]+\{{(\w+)\}}|([A-Za-z]{{2,}}))", r"\1\2", string[0])


def _is_setup(statement: ast.stmt) -> bool:
    source = ast.unparse(statement)
    common_setup = (
        r"import (numpy|pandas|sympy|hatmatrix)\b.*|from (hatmatrix|scipy)\b.*|use_style\(\)"
    )
    return bool(re.fullmatch(rf"{common_setup}|(import|from) matplotlib.*|SEED = \d+", source))


def _get_proof_model(statement: ast.stmt) -> ast.expr | None:
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(model, method))) if method in _PROOF_METHODS:
            return model
    return None


def _move_long_comment(line: str) -> str:
    match = re.fullmatch(r"( *)(\S.*)  (# [^\"]*)", line)
    return match.expand(r"\1\3\n\1\2") if match and len(line) > MAX_COLUMNS else line
