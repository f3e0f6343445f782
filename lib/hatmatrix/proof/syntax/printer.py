"""Formatting of terms as plain text and as TeX, preserving the written order."""

import re
import string
from collections.abc import Callable
from dataclasses import replace

from hatmatrix.proof.syntax.terms import MOMENTS, ONE, Shape, Size, Term, get_factors, make_identity

_GREEK_NAMES = """alpha beta gamma delta eps zeta eta theta iota kappa lambda lam mu nu xi pi rho
    sigma tau phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega ell"""
GREEK = dict(zip(_GREEK_NAMES.split(), "αβγδεζηθικλλμνξπρστφχψωΓΔΘΛΞΠΣΦΨΩℓ", strict=True))
ACCENTS = {"hat": "\u0302", "bar": "\u0304", "tilde": "\u0303"}
_TEX_COMMANDS = {"eps": "varepsilon", "lam": "lambda"}
SQUARED_NAMES = ("s2", "R2", "sigma2")
_PRECEDENCE = {
    "add": 0,
    "sub": 0,
    "neg": 1,
    "sum": 2,
    "mul": 3,
    "div": 3,
    "transpose": 4,
    "power": 4,
    "size_power": 4,
}
_ATOM_PRECEDENCE = 5
_SQUARE_BRACKETED = (*MOMENTS, "Corr")


def _format_word_tex(word: str) -> str:
    if word in GREEK:
        return "\\" + _TEX_COMMANDS.get(word, word)
    return word if len(word) == 1 or word.isdigit() else rf"\mathrm{{{word}}}"


def format_name_tex(name: str) -> str:
    r"""Format a name such as `b_r`, `x0`, `y_hat` or `s2` in textbook style.

    >>> print(*map(format_name_tex, ["beta_hat_1", "s2", "S_jj", "b_out"]))
    \hat{\beta}_{1} s^{2} S_{jj} b_{\mathrm{out}}
    """
    if match := re.fullmatch(r"S_?([xyz]{2}|[XYZ]{2})", name):
        return f"S_{{{match[1]}}}"
    stem, *parts = name.split("_")
    letters = stem.rstrip(string.digits)
    superscripts = ["2"] if stem in SQUARED_NAMES else []
    subscripts = [] if superscripts or letters == stem else [stem[len(letters) :]]
    result = _format_word_tex(letters)
    for part in parts:
        if part in ACCENTS:
            result = rf"\{part}{{{result}}}"
        elif part == "star":
            superscripts.append(r"\ast")
        elif part == "sq":
            superscripts.insert(0, "2")
        else:
            is_word = part.isalnum() and not set(part) <= set("ij")
            subscripts.append(_format_word_tex(part) if is_word else part.replace(".", r"\cdot "))
    result += f"_{{{','.join(subscripts)}}}" if subscripts else ""
    return result + (f"^{{{' '.join(superscripts)}}}" if superscripts else "")


def format_size(size: Size) -> str:
    parts = sorted(map(str, size.as_ordered_terms()), key=lambda part: part.startswith("-"))
    return parts[0] if len(parts) == 1 else f"({'+'.join(parts).replace('+-', '-')})"


def format_shape(shape: Shape) -> str:
    return "×".join("?" if size is None else format_size(size) for size in shape)


def _format_script(size: Size, printer: Callable[[Term], str]) -> str:
    """Format `size` as a subscript or an exponent."""
    content = format_size(size).removeprefix("(").removesuffix(")").replace("*", " ")
    if printer is text:
        return content if len(content) == 1 else f"{{{content}}}"
    return "{" + re.sub(r"[A-Za-z]\w*", lambda name: format_name_tex(name[0]), content) + "}"


def _get_displayed(term: Term) -> Term:
    """Return the term that is printed for `term`."""
    if term.display:
        return term.display
    if term.op == "sqrt" and not term.is_scalar:
        return replace(term, op="power", value="1/2")
    if term.op == "index":
        identity = replace(make_identity(term.shape[0]), value="I_")
        return Term("entry", (identity, term), term.shape)
    if term.op == "sum" and (index := term.args[1]).value.copy:
        used = {part.value.name for part in term.walk() if part.op == "index"}
        letter = next((c for c in "jlmstrpq" if c not in used), index.value.name)
        renamed = replace(index, value=replace(index.value, name=letter, copy=0))
        return replace(term, args=(term.args[0].substitute({index.value: renamed}), renamed))
    return term


def _get_precedence(term: Term) -> int:
    term = _get_displayed(term)
    if term.op == "mul" and term.args[1].op == "sum" and not term.args[1].bracketed:
        return _PRECEDENCE["sum"]  # the sum would extend over whatever follows
    return _PRECEDENCE.get(term.op, _ATOM_PRECEDENCE)


def _format_operands(
    term: Term, printer: Callable[[Term], str], wrap: Callable[[str], str]
) -> list[str]:
    """Format the arguments, bracketed where they were typed so or precedence requires it."""
    precedence = _PRECEDENCE.get(term.op, -1)
    printed = []
    for position, arg in enumerate(term.args):
        arg_op = _get_displayed(arg).op
        needs_brackets = (
            _get_precedence(arg) < precedence + position
            or term.op == arg_op == "neg"
            or (term.op == "transpose" and arg_op == "number")  # 1' is a row of ones
            or term.op == arg_op == "norm"  # adjacent bars are one double bar
            or (term.op == "power" and term.value == -1 and arg_op in ("tr", "rank", "log"))
            or (term.op.endswith("power") and arg_op.endswith("power"))
        ) and (term.op, position, arg_op) != ("mul", 1, "sum")
        printed.append(wrap(printer(arg)) if arg.bracketed or needs_brackets else printer(arg))
    return printed


def is_scalar_formula(term: Term) -> bool:
    """Return whether `term` is made of scalar symbols, so that a prime reads as its derivative."""
    parts = list(term.walk())
    return all(part.is_scalar for part in parts) and any(part.op == "name" for part in parts[1:])


def _is_matrix_entry(term: Term) -> bool:
    """Return whether `term` has two free indices, so that (a_ij) and ‖a_ij‖ read as a matrix."""
    return term.op in ("entry", "call") and len(term.free_indices) > 1


def _needs_operator(product: Term, left: str, right: str) -> bool:
    """Return whether juxtaposition is misread: (0 X), 1 x', (a_ij) x or diff(f, t) (c)."""
    rows, columns = product.args[1].shape
    last_factor = get_factors(product.args[0])[-1]
    is_derivative = any(part.op == "diff" for part in (last_factor, *last_factor.args[:1]))
    is_evaluation = is_derivative and right.startswith(("(", "[", r"\left", r"\begin"))
    has_entry = any(x.bracketed and _is_matrix_entry(x) for x in (last_factor, product.args[1]))
    return left == "0" or (left == "1" and rows == ONE != columns) or is_evaluation or has_entry


def _join_indices(indices: tuple[Term, ...]) -> str:
    names = [index.value.name for index in indices]
    return ("" if all(len(name) == 1 for name in names) else ",").join(names)


def _format_indexed(term: Term, printer: Callable[[Term], str]) -> str:
    """Format an entry, or a call whose arguments are indices."""
    if term.op == "call":
        name, indices = term.value, _join_indices(term.args)
    else:
        matrix, indices = term.args[0], _join_indices(term.args[1:])
        is_row = len(term.args) == 2 and matrix.shape[1] != ONE
        if matrix.op != "name" or matrix.display or is_row or not indices.isalpha():
            subscript = indices if printer is text and len(indices) == 1 else f"{{{indices}}}"
            return f"[{printer(term.args[0])}]_{subscript}"
        name = matrix.value
    stem, _, suffix = name.rpartition("_")
    patterns = {"()": f"{stem}_({indices})", ".": f"{stem}_{indices}."}
    if term.op == "call":
        patterns |= dict.fromkeys(["i", "ij"], f"{stem}_{indices}")
    name = patterns.get(suffix, f"{name}_{indices}")
    if printer is text:
        return re.sub(r"_(\w+,\w+)$", r"_{\1}", name)
    return format_name_tex(name)


def _format_sum_limits(index: Term, printer: Callable[[Term], str]) -> str:
    letter, size = index.value.name, _format_script(index.shape[0], printer)
    if not index.args:
        return f"_{{{letter}=1}}^{size}"
    other = index.args[0].args[-1].value.name
    if index.args[0].op == "group":
        return f"_{{{letter}=1}}^{{n_{other}}}"
    return (
        f"_{{{letter}!={other}}}^{size}"
        if printer is text
        else rf"_{{{letter} \ne {other}}}^{size}"
    )


def _split_rows(block: Term, cells: list[str]) -> list[list[str]]:
    width = len(block.value[1])
    return [cells[start : start + width] for start in range(0, len(cells), width)]


def _format_part_position(part: Term) -> str:
    rows, columns, row, column = part.value
    axes = ((rows, row), (columns, column))
    return ", ".join(str(index + 1) if len(sizes) > 1 else ":" for sizes, index in axes)


def text(term: Term) -> str:
    """Format `term` in the input notation. Parsing the result gives the same term."""
    term = _get_displayed(term)
    if term.op == "entry" or (term.op == "call" and term.args[0].op == "index"):
        return _format_indexed(term, text)
    operands = replace(term, args=term.args[:1]) if term.op == "sum" else term
    args = _format_operands(operands, text, "({})".format)
    match term.op:
        case "name" | "number" | "verbatim":
            return str(term.value)
        case "zero":
            return "0"
        case "identity":
            return f"I_{_format_script(term.shape[0], text)}" if term.value else "I"
        case "ones":
            return f"1_{_format_script(term.shape[0], text)}"
        case "add" | "sub":
            return (" + " if term.op == "add" else " - ").join(args)
        case "neg":
            return "-" + args[0]
        case "mul":
            after_division = _get_displayed(term.args[0]).op == "div" and not term.args[0].bracketed
            if after_division or _needs_operator(term, *args) or re.match(r"\d(?!_)", args[1]):
                return " * ".join(args)
            right = term.args[1]
            is_atom = right.is_scalar and right.op not in ("add", "sub", "mul", "div")
            is_spaced = (is_atom and right.bracketed) or args[1][:4] == "sum_"  # x'(t) is a call
            return ("" if args[0].endswith("'") and not is_spaced else " ").join(args)
        case "div":
            return "/".join(args)
        case "transpose":
            return args[0] + ("ᵀ" if is_scalar_formula(term.args[0]) else "'")
        case "power":
            return f"{args[0]}^" + (
                f"({term.value})" if "/" in str(term.value) else f"{term.value}"
            )
        case "size_power":
            return f"{args[0]}^{_format_script(term.value, text)}"
        case "sum":
            return f"sum{_format_sum_limits(term.args[1], text)} {args[0]}"
        case "norm" if term.args[0].is_scalar and _is_matrix_entry(term.args[0]):
            return f"abs({args[0]})"
        case "norm" if "‖" not in args[0]:
            return f"‖{args[0]}‖"
        case "block":
            # Spaces could be read as separating the cells of a row.
            is_column = len(term.value[1]) == 1
            cells = [
                f"({cell})" if " " in cell and is_column and not arg.bracketed else cell
                for cell, arg in zip(args, term.args, strict=True)
            ]
            return "[" + "; ".join(", ".join(row) for row in _split_rows(term, cells)) + "]"
        case "part":
            return f"block({args[0]}, {_format_part_position(term)})"
    if term.op in _SQUARE_BRACKETED:
        condition = f" | {', '.join(term.value)}" if term.value else ""
        return f"{term.op}[{', '.join(args)}{condition}]"
    return f"{term.value or term.op}({', '.join(args)})"


def _wrap_in_brackets(content: str, pair: str = "()") -> str:
    if re.search(r"\\(frac|sum|begin)", content):
        return rf"\left{pair[0]}{content}\right{pair[1]}"
    return pair[0] + content + pair[1]


def tex(term: Term) -> str:
    """Format `term` as TeX. Parsing the result gives the same term."""
    term = _get_displayed(term)
    match term.op:
        case "entry":
            return _format_indexed(term, tex)
        case "call" if term.args[0].op == "index":
            return _format_indexed(term, tex)
        case "div":
            numerator, denominator = (_format_fraction_part(part) for part in term.args)
            return rf"\frac{{{numerator}}}{{{denominator}}}"
        case "diff":
            return _format_derivative(term)
    operands = replace(term, args=term.args[:1]) if term.op == "sum" else term
    args = _format_operands(operands, tex, _wrap_in_brackets)
    match term.op:
        case "name":
            return format_name_tex(term.value)
        case "verbatim":
            return r"\mathrm{" + term.value.replace("_", r"\_") + "}"
        case "identity":
            return f"I_{_format_script(term.shape[0], tex)}" if term.value else "I"
        case "ones":
            return rf"\mathbf{{1}}_{_format_script(term.shape[0], tex)}"
        case "number" | "zero":
            return text(term)
        case "add" | "sub":
            right = _wrap_in_brackets(args[1]) if args[1].startswith("-") else args[1]
            return f"{args[0]} {'+' if term.op == 'add' else '-'} {right}"
        case "neg":
            return "-" + args[0]
        case "mul" if args[1][0].isdigit() or _needs_operator(term, *args):
            return r" \cdot ".join(args)
        case "mul":
            needs_space = re.search(r"\\mathrm\{\w+\}$", args[0]) or args[1].startswith(r"\mathrm")
            return (r"\," if needs_space else " ").join(args)
        case "transpose" | "power" | "size_power":
            return _format_superscript(term, args[0])
        case "call":
            return format_name_tex(term.value) + _wrap_in_brackets(", ".join(args))
        case "sum":
            return rf"\sum{_format_sum_limits(term.args[1], tex)} {args[0]}"
        case "sqrt":
            return rf"\sqrt{{{tex(term.args[0])}}}"
        case "norm":
            bar = "vert" if term.args[0].is_scalar else "Vert"
            return rf"\l{bar} {args[0]}\r{bar}"
        case "block":
            rows = r" \\ ".join(" & ".join(row) for row in _split_rows(term, args))
            return rf"\begin{{bmatrix}} {rows} \end{{bmatrix}}"
        case "part":
            return rf"\operatorname{{block}}({args[0]}, {_format_part_position(term)})"
    content = ", ".join(args)
    if term.value:
        content += rf" \mid {', '.join(map(format_name_tex, term.value))}"
    pair = "[]" if term.op in _SQUARE_BRACKETED else "()"
    return rf"\operatorname{{{term.op}}}" + _wrap_in_brackets(content, pair)


def _format_superscript(term: Term, body: str) -> str:
    base = _get_displayed(term.args[0])
    has_superscript = base.op in ("transpose", "power", "size_power", "diff") or (
        base.op in ("name", "call", "entry") and re.search(r"\^\{[^{}]*\}$", body)
    )
    is_bracketed = term.args[0].bracketed or (term.op.endswith("power") and "power" in base.op)
    body = _wrap_in_brackets(body) if has_superscript and not is_bracketed else body
    if term.op == "size_power":
        return f"{body}^{_format_script(term.value, tex)}"
    prime = r"^{\top}" if is_scalar_formula(term.args[0]) else "'"
    return body + (prime if term.op == "transpose" else f"^{{{term.value}}}")


def _format_fraction_part(term: Term) -> str:
    """Format a numerator or denominator. A nested fraction is inline, to stay legible."""
    term = _get_displayed(term)
    return (
        "/".join(_format_operands(term, tex, _wrap_in_brackets)) if term.op == "div" else tex(term)
    )


def _format_derivative(term: Term) -> str:
    function, variable = term.args
    prime = "" if function.is_scalar or variable.is_scalar else "'"
    numerator, denominator = r"\partial", rf"\partial {tex(variable)}{prime}"
    if function.op == "diff":
        function, first = function.args
        numerator, denominator = r"\partial^{2}", rf"\partial {tex(first)}\,{denominator}"
    if function.op in ("name", "call"):
        return rf"\frac{{{numerator} {tex(function)}}}{{{denominator}}}"
    return rf"\frac{{{numerator}}}{{{denominator}}}" + _wrap_in_brackets(tex(function), "[]")


def format_equation_text(*sides: Term) -> str:
    return " = ".join(map(text, sides))


def format_equation_tex(*sides: Term) -> str:
    return " = ".join(map(tex, sides))
