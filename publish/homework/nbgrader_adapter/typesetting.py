"""Formulas in the feedback and in Formgrader, rendered by a copy of KaTeX embedded in the page."""

import base64
import re
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import pass_context
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

from publish.common import assets, markup

TEMPLATE = Path(__file__).parent / "page.html.j2"


class _Renderer(IPythonRenderer):
    """Wraps each formula in a span, so that no script must guess whether a dollar sign is money."""

    def inline_math(self, body: str) -> str:
        return markup.wrap_formula(body)

    def block_math(self, body: str) -> str:
        return markup.wrap_formula(body, display=True)

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(rf"\begin{{{name}}}{body}\end{{{name}}}")


@pass_context
def _render_markdown(context: Any, source: str) -> str:
    attachments = context.get("cell", {}).get("attachments", {})
    renderer = _Renderer(escape=False, attachments=attachments)
    return str(MarkdownWithMath(renderer=renderer).render(source))


@cache
def read_katex(suffix: str) -> str:
    """Return KaTeX's script for the `suffix` "js", or for "css" its stylesheet and fonts."""
    directory = assets.resolve_package("katex") / "dist"

    def embed_font(font: re.Match[str]) -> str:
        data = base64.b64encode((directory / font[1]).read_bytes()).decode()
        return f"src:url(data:font/woff2;base64,{data})"

    text = (directory / f"katex.min.{suffix}").read_text(encoding="utf-8")
    licence = (directory.parent / "LICENSE").read_text(encoding="utf-8")
    return f"/* {licence} */\n" + re.sub(
        r"src:url\((fonts/[\w-]+\.woff2)\)[^;}]*", embed_font, text
    )


FILTERS = {"markdown2html": _render_markdown, "katex": read_katex}
