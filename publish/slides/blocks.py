"""Renders the blocks of a slide's body, as HTML whose formulas are not yet typeset."""

import json
import re
from html import escape

from bs4 import BeautifulSoup, Tag

from publish.common import html_passes, markup, tex_layout
from publish.common.html_passes import wrap_breakable_formula
from publish.common.notebooks import Figure, Output, Record, Statement

_VERDICT_PATTERN = re.compile(r"^([✓✗]) (.*)", flags=re.M)
# A full stop before a capital or a formula, a semicolon, or the colon before a clause (i).
_SENTENCE_END_PATTERN = re.compile(r"(?<=[.?!])\s+(?=[A-Z]|$)|(?<=;)\s+|(?<=:)\s+(?=\(i\) )")


def _postprocess_html(html: str) -> BeautifulSoup:
    """Parse `html`, remove its links (which lead to notebooks) and make its displays breakable."""
    soup = html_passes.parse_html(html)
    for link in soup.select("a"):
        link.unwrap()
    html_passes.remove_styles(soup)
    for node in html_passes.find_prose_nodes(soup, "-"):
        node.replace_with(tex_layout.replace_minus_signs(node))
    html_passes.smarten_quotes(soup)
    for display in soup.select(".math.display"):
        display.replace_with(html_passes.parse_html(_render_display(display.get_text())))
    return soup


def _render_step(step: tex_layout.Step, *, is_fragment: bool) -> str:
    class_name = "step fragment" if is_fragment else "step"
    left = wrap_breakable_formula(step.left) if step.left else ""
    reason = markup.wrap_formula(step.reason) if step.reason else ""
    return (
        f'<span class="{class_name}"><span class="left">{left}</span>'
        f'<span class="right">{wrap_breakable_formula("{}" + step.right)}</span>'
        f'<span class="reason">{reason}</span></span>'
    )


def _render_display(tex: str) -> str:
    if steps := tex_layout.parse_steps(tex):
        rows = [_render_step(step, is_fragment=index > 0) for index, step in enumerate(steps)]
        return f'<span class="derivation">{"".join(rows)}</span>'
    if r"\tag" in tex:
        return markup.wrap_formula(tex, display=True)
    formulas = map(wrap_breakable_formula, tex_layout.split_formulas(tex))
    return f'<span class="formula">{"".join(formulas)}</span>'


def render_inline(markdown: str) -> str:
    return str(_postprocess_html(markup.render_inline_markdown(markdown)))


def render_prose(markdown: str) -> str:
    return str(_postprocess_html(markup.render_markdown(markdown)))


def render_lead_in(markdown: str) -> str:
    """Render the paragraph that precedes a slide, for the speaker notes."""
    return f'<div style="color: #555">{render_prose(markdown)}</div><hr>' if markdown else ""


def group_blocks(blocks: list[str], class_name: str = "", *, is_fragment: bool = False) -> str:
    """Combine `blocks` into one, which is never split across slides.

    A reveal.js fragment is hidden until the speaker advances to it.
    """
    if is_fragment:
        class_name = f"{class_name} fragment".lstrip()
    return f'<div class="{class_name}">{"".join(blocks)}</div>'


def _split_sentences(markdown: str) -> list[tuple[str, str]]:
    """Return the class name and HTML of each sentence, list item or other block."""
    lines = []
    for block in _postprocess_html(markup.render_markdown(markdown)).find_all(recursive=False):
        items = [item.decode_contents() for item in block.find_all("li", recursive=False)]
        if block.name == "ul":
            lines += [("item", item) for item in items]
        elif block.name == "ol":
            rows = [(str(number), item) for number, item in enumerate(items, 1)]
            lines.append(("sentence", _render_cards(rows)))
        elif block.name == "p":
            sentences = [""]
            for node in block.children:
                if isinstance(node, Tag):
                    sentences[-1] += str(node)
                else:
                    first, *rest = _SENTENCE_END_PATTERN.split(escape(str(node), quote=False))
                    sentences[-1:] = [sentences[-1] + first, *rest]
            lines += [
                ("prompt" if sentence.endswith("?") else "sentence", sentence)
                for sentence in sentences
                if sentence.strip()
            ]
        else:
            lines.append(("sentence", str(block)))
    return lines


def render_points(markdown: str, *, incremental: bool = True) -> list[str]:
    """Render one sentence per line. They appear one at a time, unless any is a question."""
    lines = _split_sentences(markdown)
    incremental &= all(class_name != "prompt" for class_name, _ in lines)
    return [
        group_blocks([line], class_name, is_fragment=incremental and index > 0)
        for index, (class_name, line) in enumerate(lines)
    ]


def render_remarks(markdown: str) -> tuple[list[str], list[str]]:
    """Return the blocks for above and below an output, split at the first question."""
    lines = _split_sentences(markdown)
    class_names = [class_name for class_name, _ in lines]
    split_index = class_names.index("prompt") if "prompt" in class_names else len(lines)
    kind = "remark left-aligned" if "item" in class_names else "remark"
    remarks = [group_blocks([line], f"{kind} {class_name}") for class_name, line in lines]
    return remarks[:split_index], remarks[split_index:]


def render_theorem(statement: Statement) -> str:
    heading = f"<h3><b>{statement.kind} {statement.number}</b> {render_inline(statement.name)}</h3>"
    return group_blocks([heading, *render_points(statement.body, incremental=False)], "theorem")


def render_options(rows: list[tuple[str, str]], class_name: str = "") -> str:
    return _render_cards([(label, render_inline(text)) for label, text in rows], class_name)


def _render_cards(rows: list[tuple[str, str]], class_name: str = "") -> str:
    items = [f"<li><b>{label}</b><span>{html}</span></li>" for label, html in rows]
    return f'<ul class="options {class_name}">{"".join(items)}</ul>'


def render_figure(figure: Figure, image_url: str, text: str) -> str:
    """Render `figure` and the slide's `text` as one block, which layout.js arranges."""
    spec = f' data-plotly="{escape(json.dumps(figure.plotly))}"' if figure.plotly else ""
    above, below = render_remarks(text)
    return (
        f'<figure data-width="{figure.width}"{spec}>{group_blocks(above, "lead-in")}'
        f'<div class="canvas"><img src="{escape(image_url)}" '
        f'alt="{escape(figure.description)}"></div>{group_blocks(below, "follow-up")}'
        f"<figcaption><p>{render_inline(figure.caption)}</p></figcaption></figure>"
    )


def get_verdict_line(output: Output) -> str:
    match = _VERDICT_PATTERN.search(output.markdown or "")
    return match[0] if match else ""


def render_output(output: Output, *, is_fragment: bool) -> str:
    match = _VERDICT_PATTERN.search(output.markdown or "")
    class_name = ""
    if output.markdown is None and "text/html" in output.data:
        blocks, class_name = [str(_postprocess_html(output.data["text/html"]))], "report"
    elif output.markdown is None:
        blocks = [f"<pre>{escape(output.data['text/plain'].rstrip())}</pre>"]
    elif not (match and output.record):
        blocks = [render_prose(output.markdown)]
    else:
        outcome = "passed" if match[1] == "✓" else "failed"
        if derivation := output.markdown[: match.start()]:
            verdict = f'<p class="proved {outcome} fragment">{render_inline(match[2])}</p>'
            blocks = [render_prose(derivation), verdict]
        else:
            card = _render_verdict_card(match[2], output.record)
            blocks = [card, render_prose(output.markdown[match.end() :])]
            class_name = f"verdict {outcome}"
    return group_blocks(blocks, class_name, is_fragment=is_fragment)


def _render_verdict_card(verdict: str, record: Record) -> str:
    """Split the Markdown of a verdict into its label, claim and evidence."""
    label, claim, rest = verdict.partition(record.statement)
    if not claim:
        label, claim, rest = "", label, ""
    # The conditions go with the claim. The smallest detectable gap is left to the speaker notes.
    conditions, rest = re.split(r"(?:\.|,(?= since))(?: |$)", f"{rest}. ", maxsplit=1)
    if not conditions.startswith(" ("):
        claim, conditions = claim + conditions, ""
    evidence = re.sub(r"(A \w+ of \S+ or more[\w ]* would have shown\.|Checked: .*)", "", rest[:-2])
    # An entry's position means nothing without the lesson's code.
    evidence = re.sub(
        r"Of (\d+) entries, entry \d+ is furthest off\. The claim is",
        r"In the worst of \1 comparisons, theory gives",
        evidence,
    )
    claim = re.sub(r"^\$", r"$\\displaystyle ", claim)
    lines = []
    if label and record.kind != "data":  # the slide's overline already says "On the data"
        lines.append(f'<p class="label">{render_inline(label.strip("*: "))}</p>')
    lines.append(
        f'<p class="claim">{render_inline(claim)}'
        f'<span class="conditions">{render_inline(conditions)}</span></p>'
    )
    if evidence.strip():
        evidence = evidence[:1].upper() + evidence[1:]
        lines.append(f'<p class="evidence">{render_inline(evidence)}</p>')
    return group_blocks(lines)
