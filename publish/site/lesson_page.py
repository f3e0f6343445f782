"""Renders a lesson's cells as the body of its page, and writes its figures."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from bs4 import Tag
from jinja2 import Environment

from publish import BuildError
from publish.common import html_passes, markup
from publish.common.course import Course, Lesson
from publish.common.notebooks import Figure
from publish.site import postprocess
from publish.site.ledger import Ledger

_ASIDE_CLASSES = {"Make a guess.": "guess", "A pitfall.": "pitfall"}
# The dark theme inverts a figure's lightness, unless its caption or a label refers to lightness.
_CAPTION_SHADE_PATTERN = re.compile(r"\b(black|white|dark(er|est)?|pale(r|st)?|lighter)\b", re.I)
_LABEL_SHADE_PATTERN = re.compile(r"\b(darker|darkest|paler|palest)\b", re.I)


@dataclass(frozen=True)
class LessonBody:
    soup: Tag
    sections: list[tuple[str, str]]  # each heading's id and HTML


@dataclass(frozen=True)
class SiteFigure:
    """A figure, with its number parsed out of the caption."""

    figure: Figure
    number: str
    caption: str

    @classmethod
    def from_figure(cls, figure: Figure) -> SiteFigure:
        label = re.match(r"\*\*Figure (\S+)\.\*\* *", figure.caption)
        if not label:
            raise BuildError(f"A caption must begin like '**Figure 8.1.**': {figure.caption}")
        return cls(figure, label[1], figure.caption[label.end() :])

    @property
    def stem(self) -> str:
        return f"figures/{self.number.replace('.', '-')}"

    def refers_to_shades(self, code: str) -> bool:
        return bool(
            _CAPTION_SHADE_PATTERN.search(self.caption) or _LABEL_SHADE_PATTERN.search(code)
        )

    @property
    def interaction(self) -> str | None:
        if spec := self.figure.plotly:
            return "rotation" if "scene" in spec["layout"] else "slider"
        return None

    def write_files(self, output_directory: Path) -> None:
        (output_directory / "figures").mkdir(exist_ok=True)
        (output_directory / f"{self.stem}.png").write_bytes(self.figure.png)
        if self.figure.plotly:
            # A script, since a page at a file: URL may not fetch JSON.
            spec = json.dumps(self.figure.plotly, separators=(",", ":"))
            script = f"hatmatrix.figures[{json.dumps(self.stem)}]={spec};"
            (output_directory / f"{self.stem}.js").write_text(script, encoding="utf-8")


def render_lesson_body(
    lesson: Lesson, course: Course, ledger: Ledger, templates: Environment
) -> LessonBody:
    soup = html_passes.parse_html(templates.get_template("cells.html").render(lesson=lesson))
    soup.select("h1")[0].decompose()
    _render_statements(soup, lesson, ledger, templates)
    for lead in soup.select(".prose > p > strong:first-child"):
        if lead.parent and not lead.previous_sibling and lead.get_text() in _ASIDE_CLASSES:
            lead.parent["class"] = f"aside {_ASIDE_CLASSES[lead.get_text()]}"
    sections = postprocess.add_heading_ids(soup, markup.make_heading_id)
    postprocess_notebook_html(soup, course, ledger)
    return LessonBody(soup, sections)


def postprocess_notebook_html(soup: Tag, course: Course, ledger: Ledger) -> None:
    """Resolve the links and cross-references in HTML from a notebook, and apply typography."""
    names_by_label = {lesson.label: lesson.name for lesson in course.all_lessons}

    def get_url(kind: str, number: str) -> str:
        label = number.partition(".")[0]
        return f"{names_by_label.get(label, label)}.html#{kind}-{number}"

    titles = {entry.anchor: entry.statement.name for entry in ledger.entries}
    postprocess.rewrite_notebook_links(soup)
    postprocess.link_references(soup, get_url, titles)
    postprocess.apply_typography(soup)


def _render_statements(soup: Tag, lesson: Lesson, ledger: Ledger, templates: Environment) -> None:
    entries = {entry.anchor: entry for entry in ledger.get_entries(lesson)}
    for label in soup.select("blockquote > p:first-child > strong:first-child"):
        entry = entries.get("-".join(label.get_text().split()[:2]).rstrip("."))
        blockquote = label.find_parent("blockquote")
        if entry and blockquote:
            label.decompose()
            body = blockquote.decode_contents()
            html = templates.get_template("statement.html").render(entry=entry, body=body)
            blockquote.replace_with(html_passes.parse_element(html))
