"""Markdown with TeX to HTML.

`render_markdown` leaves each formula as `<span class="math">TeX</span>`, or `"math display"`, so
that a page stays small while it is transformed. `typeset_pages` renders all in one run of KaTeX.
"""

import html
import json
import re
import subprocess
from collections.abc import Mapping
from typing import Any

import pygments
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments.formatters import HtmlFormatter
from pygments.lexers import find_lexer_class_by_alias

from publish import BuildError
from publish.common import assets

_FORMULA_PATTERN = re.compile(r'<span class="math( display)?">([^<]*)</span>')


def highlight_code(code: str, language: str = "python") -> str:
    """Return `code` as the contents of a `<pre>`, in spans with Pygments' short class names."""
    lexer_class = find_lexer_class_by_alias(language)
    if lexer_class is None:
        return html.escape(code)
    return str(pygments.highlight(code, lexer_class(), HtmlFormatter(nowrap=True))).rstrip("\n")


def wrap_formula(tex: str, display: bool = False) -> str:
    """Return the placeholder element that `typeset_pages` renders."""
    class_name = "math display" if display else "math"
    return f'<span class="{class_name}">{html.escape(tex.strip())}</span>'


def _create_parser() -> MarkdownIt:
    def make_math_rule(display: bool) -> Any:
        return lambda _, tokens, index, *rest: wrap_formula(tokens[index].content, display)

    options = {"highlight": lambda code, language, _: highlight_code(code, language)}
    parser = MarkdownIt("commonmark", options).enable(["table", "strikethrough"])
    parser.use(dollarmath_plugin, allow_labels=False, double_inline=True)
    parser.add_render_rule("math_inline", make_math_rule(False))
    parser.add_render_rule("math_inline_double", make_math_rule(True))
    parser.add_render_rule("math_block", make_math_rule(True))
    return parser


_PARSER = _create_parser()


def render_markdown(markdown: str) -> str:
    return str(_PARSER.render(markdown))


def render_inline_markdown(markdown: str) -> str:
    """Render one line of Markdown, without an enclosing paragraph."""
    return str(_PARSER.renderInline(markdown))


def smarten_quotes(text: str, *, is_continuation: bool = False) -> str:
    """Typeset quotation marks and apostrophes. A prime, as in X'X or a'y, is left alone.

    With `is_continuation`, `text` follows a formula or a link, so a leading mark is a closing one.
    """
    prefix = "xx" if is_continuation else " "
    text = re.sub(r'(?<=[\s(\[])"', "“", prefix + text).replace('"', "”")
    return re.sub(r"(?<=\w\w)'(?=[st]\b)|(?<=\w\ws)'(?![^\s.,;:!?)”])", "’", text)[len(prefix) :]


def make_heading_id(markdown: str) -> str:
    """Return the anchor that JupyterLab gives a heading, which the lessons' links use."""
    return markdown.strip().replace(" ", "-")


def typeset_pages(pages: Mapping[str, str]) -> dict[str, str]:
    """Render the formulas in `pages`. A TeX error is reported with its page's name."""
    formulas_by_page = {
        name: dict.fromkeys(_FORMULA_PATTERN.findall(page)) for name, page in pages.items()
    }
    formulas = list({key: None for keys in formulas_by_page.values() for key in keys})
    results = dict(zip(formulas, _run_katex(formulas), strict=True))
    errors = [
        f"{name}: {results[key]['error']}\n    in ${html.unescape(key[1])}$"
        for name, keys in formulas_by_page.items()
        for key in keys
        if "error" in results[key]
    ]
    if errors:
        raise BuildError("\n".join(errors))

    def substitute_formula(match: re.Match[str]) -> str:
        display, tex = match.groups("")
        return f'<span class="math{display}">{results[display, tex]["html"]}</span>'

    return {name: _FORMULA_PATTERN.sub(substitute_formula, page) for name, page in pages.items()}


def _stretch_matrix_rows(tex: str) -> str:
    """Increase the row spacing of a matrix of fractions, which would otherwise touch."""
    return rf"\def\arraystretch{{1.5}}{tex}" if "matrix}" in tex and r"\frac" in tex else tex


def _run_katex(formulas: list[tuple[str, str]]) -> list[dict[str, str]]:
    command = [
        assets.find_node_executable(),
        str(assets.PUBLISH_DIRECTORY / "common" / "typeset.js"),
    ]
    assets.resolve_package("katex")
    request = json.dumps(
        [[_stretch_matrix_rows(html.unescape(tex)), bool(display)] for display, tex in formulas]
    )
    process = subprocess.run(command, input=request, capture_output=True, encoding="utf-8")
    if process.returncode:
        raise BuildError(f"KaTeX could not run. It needs Node.js 26 or later.\n{process.stderr}")
    return list(json.loads(process.stdout))
