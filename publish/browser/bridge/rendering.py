"""Converts feedback and incomplete derivations to JSON trees, which the page renders."""

import re
from contextlib import suppress
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.dollarmath import dollarmath_plugin

from hatmatrix.proof import Model, NotationError, Step, tex
from hatmatrix.proof.checking.chains import GAP_PATTERN, Side, read_chains
from hatmatrix.proof.checking.derivations import MAX_STEPS, RELATION_TEX
from hatmatrix.proof.checking.fragments import iter_fragments
from hatmatrix.proof.checking.written_proofs import read_proof_chains, substitute_side_names
from hatmatrix.proof.syntax import parser
from hatmatrix.proof.syntax.scope import Scope

Json = dict[str, Any]
Node = str | list[Any]  # text, or a tag followed by its children

_PARSER = MarkdownIt("commonmark", {"html": False})
_PARSER.use(dollarmath_plugin, allow_labels=False, double_inline=True)
_LEAF_TAGS = {
    "math_inline": "math",
    "code_inline": "code",
    "code_block": "pre",
    "fence": "pre",
}
_CONTAINER_TAGS = ("p", "strong", "em", "ul", "ol", "li")


def parse_markdown(markdown: str) -> list[Node]:
    """Parse Markdown into a tree, never HTML. Only links to a lesson are kept.

    >>> parse_markdown("**No:** $H' = H$ <b>")
    [['p', ['strong', 'No:'], ' ', ['math', "H' = H"], ' <b>']]
    """
    return _convert_node(SyntaxTreeNode(_PARSER.parse(markdown)))


def _convert_node(node: SyntaxTreeNode) -> list[Node]:
    children = [part for child in node.children for part in _convert_node(child)]
    if node.is_root or node.type == "inline":
        return children
    if node.type in ("math_block", "math_inline_double"):
        return [["display", *_split_values(node.content.strip())]]
    if node.type in _LEAF_TAGS:
        return [[_LEAF_TAGS[node.type], node.content.strip("\n")]]
    if node.type == "text":
        return [node.content] if node.content else []
    if lesson := re.fullmatch(r"([\w-]+)\.ipynb(#.*)?", str(node.attrs.get("href", ""))):
        return [["a", f"{lesson[1]}.html{lesson[2] or ''}", *children]]
    return [[node.tag, *children]] if node.tag in _CONTAINER_TAGS else children or [" "]


def _split_values(tex: str) -> list[str]:
    """Split the values of a counterexample, so that a narrow screen can stack them."""
    segments = re.split(r"(?<=,)\\quad ", tex)
    pairs = (("{", "}"), (r"\left", r"\right"), (r"\begin", r"\end"))
    is_balanced = all(
        segment.count(opening) == segment.count(closing)
        for segment in segments
        for opening, closing in pairs
    )
    return segments if is_balanced else [tex]


def preview_lines(model: Model, source: str, goal: Step | None = None) -> list[Json]:
    """Parse each side independently, so an error affects no other. Numbering is the marker's."""
    scope = model.scope
    rows: dict[int, Json] = {}
    chains = read_chains(source, scope)
    with suppress(NotationError):
        chains, scope = read_proof_chains(source, scope, goal)
    first_sides = {(chain.line, chain.sides[0].text) for chain in chains}
    for chain in chains[: 2 * MAX_STEPS]:
        if goal:
            substitute_side_names(chain, goal.typed_sides)
        if not chain.sides[0].text and chain.sides[1:] and chain.sides[1].relation != "=":
            rows[chain.line] = _create_row(chain.line, ["code", chain.typed_line])
            rows[chain.line]["error"] = "Expected an expression before the first inequality."
            continue
        for side in chain.sides[: MAX_STEPS + 1]:
            row = rows.setdefault(side.line, _create_row(side.line))
            if side is chain.sides[0]:
                separator = "; " if row["parts"] else ""
                introduction = chain.introduction.rpartition(",")[2].strip()
                row["parts"] += filter(None, [f"{separator}{introduction} ".lstrip()])
            _add_side(row, side, scope)
        # One that begins the next chain is shown there.
        for side in chain.continuations if goal else ():
            if (side.line, side.text) not in first_sides:
                row = rows.setdefault(side.line, _create_row(side.line))
                row["parts"].append(f"{'; ' if row['parts'] else ''}… ")
                _add_side(row, side, scope, reports_error=False)
    lines = source.lstrip().split("\n")
    for fragment in iter_fragments(source, scope):
        if fragment.kind == "prose" and fragment.line not in rows and fragment.line <= len(lines):
            rows[fragment.line] = _create_row(fragment.line, lines[fragment.line - 1].strip())
    return [rows[line] for line in sorted(rows)[: 2 * MAX_STEPS]]


def _create_row(line: int, *parts: Node) -> Json:
    return {"line": line, "parts": list(parts), "reason": "", "error": ""}


def _add_side(row: Json, side: Side, scope: Scope, reports_error: bool = True) -> None:
    if side.relation:
        row["parts"].append(["math", f"{{}}{RELATION_TEX[side.relation]}{{}}"])
    row["reason"] = side.reason or row["reason"]
    if not side.text:
        return
    try:
        row["parts"].append(["math", _convert_to_tex(scope, side.text)])
    except NotationError as error:
        row["parts"].append(["code", side.text])
        if reports_error and not (row["error"] or GAP_PATTERN.search(side.text)):
            row["error"] = error.problem.partition(" Declared:")[0]


def _convert_to_tex(scope: Scope, side: str) -> str:
    """Convert an expression in which whole terms may still be gaps."""
    if not GAP_PATTERN.search(side):
        return r"\displaystyle " + tex(parser.parse_unsized_expression(side, scope))
    # The last term is where a gap most often stands: "X beta + ?".
    if trailing_gap := re.fullmatch(rf"([^?.…]*[-+])?\s*(?:{GAP_PATTERN.pattern})\s*", side):
        prefix = (trailing_gap[1] or "").strip()
        return (
            (_convert_to_tex(scope, prefix[:-1]) if prefix[:-1] else "")
            + prefix[-1:]
            + r"\boxed{?}"
        )
    raise NotationError("The expression has a gap before its last term.")
