"""Renders the site's pages, and writes the files that they link to.

Every page is at the top level of the output directory, so each link is a plain relative name.
"""

import shutil
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from publish import ROOT, browser
from publish.browser import function_cases, runtime
from publish.browser.bridge import scratchpad
from publish.common import assets, glossary, html_passes, markup, supplements
from publish.common.clauses import STATUSES
from publish.common.course import Course, Lesson
from publish.site import downloads, front_page, postprocess, problem_sets, search_index
from publish.site.datasets import read_datasets
from publish.site.ledger import CHECK_KINDS, classify_record, read_ledger
from publish.site.lesson_page import SiteFigure, postprocess_notebook_html, render_lesson_body
from publish.site.manual import read_manual
from publish.site.reference import find_items_used_by, read_reference, render_docstring

_PACKAGE_DIRECTORY = Path(__file__).parent
# Search gets the glossary's entries as data, so its page is not indexed.
_UNINDEXED_PAGES = (
    *("index.html", "ledger.html", "search.html", "glossary.html"),
    scratchpad.PAGE_URL,
)
_MAX_NOWRAP_TEX_LENGTH = 35  # a longer formula may not fit one line of a phone


class SiteBuilder:
    def __init__(
        self,
        course: Course,
        output_directory: Path,
        book_url: str | None,
        deck_urls: dict[str, str],
    ) -> None:
        """`deck_urls` maps a lesson's name to the URL of its deck."""
        self.course, self.output_directory = course, output_directory
        self.ledger = read_ledger(course)
        self.glossary = glossary.read_glossary(course)
        self.supplements = supplements.read_supplements(course)
        self.manual = read_manual()
        self.reference = read_reference(course)
        self.datasets = read_datasets(course)
        self.sample_sets = problem_sets.read_sample_sets()
        for page in self.manual:
            problem_sets.link_plans(page.soup, course, deck_urls, self.sample_sets)
        directories = (_PACKAGE_DIRECTORY, browser.PACKAGE_DIRECTORY)
        self.templates = Environment(
            loader=FileSystemLoader([directory / "templates" for directory in directories]),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self.templates.filters |= {
            "markdown": lambda text: Markup(markup.render_markdown(text)),
            "inline_markdown": lambda text: Markup(markup.render_inline_markdown(text)),
            "highlight": lambda code: Markup(markup.highlight_code(code)),
            "docstring": lambda text: Markup(render_docstring(text)),
            "site_figure": SiteFigure.from_figure,
            "check_kind": classify_record,
            "smart_quotes": markup.smarten_quotes,
        }
        self.templates.globals |= {
            "course": course,
            "settings": course.settings,
            "downloads": downloads,
            "sample_sets": self.sample_sets,
            "function_cases": function_cases.record_cases(course),
            "ledger": self.ledger,
            "supplements": self.supplements,
            "manual": self.manual,
            "datasets": self.datasets,
            "check_kinds": CHECK_KINDS,
            "clause_statuses": STATUSES,
            "book_url": book_url,
            "deck_urls": deck_urls,
            "scratchpad": scratchpad,
        }

    def render_pages(self) -> dict[str, str]:
        """Return each page's HTML by its file name, with the formulas not yet typeset."""
        pages = {
            f"{lesson.name}.html": self._render_lesson(lesson) for lesson in self.course.lessons
        }
        for page in self.manual:
            pages[page.url] = self._render_template("manual.html", page.url, page=page)
        for sample in self.sample_sets:
            body = html_passes.parse_html(markup.render_markdown(sample.markdown))
            sections = postprocess.add_heading_ids(body, markup.make_heading_id)
            postprocess_notebook_html(body, self.course, self.ledger)
            pages[sample.url] = self._render_template(
                "problem_set.html", sample.url, sample=sample, body=body, sections=sections
            )
        notation_markdown = front_page.extract_notation(self.course)
        notation = html_passes.parse_html(markup.render_markdown(notation_markdown))
        sections = postprocess.add_heading_ids(notation, markup.make_heading_id)
        contexts: dict[str, dict[str, Any]] = {
            "index.html": {"example": front_page.find_example(self.ledger)},
            "ledger.html": {},
            "notation.html": {"title": "Notation", "body": notation, "sections": sections},
            "glossary.html": {
                "title": "Glossary",
                "introduction": glossary.read_introduction(self.course),
                "groups": glossary.group_by_initial(self.glossary),
            },
            "data.html": {},
            "reference.html": {"modules": self.reference},
            "teach.html": {},
            "download.html": {},
            "search.html": {},
            scratchpad.PAGE_URL: {},
        }
        for supplement in self.supplements:
            body = html_passes.parse_html(markup.render_markdown(supplement.markdown))
            sections = postprocess.add_heading_ids(body, markup.make_heading_id)
            contexts[supplement.url] = {
                "title": supplement.title,
                "body": body,
                "sections": sections,
            }
        for lesson in self.ledger.lessons:
            contexts[self.ledger.get_url(lesson)] = {
                "template": "ledger_lesson.html",
                "lesson": lesson,
            }
        for name, context in contexts.items():
            template = context.pop("template", "supplement.html" if "body" in context else name)
            soup = html_passes.parse_html(self._render_template(template, name, **context))
            postprocess_notebook_html(soup.select("main")[0], self.course, self.ledger)
            pages[name] = str(soup)
        excluded_urls = {f"{lesson.name}.html" for lesson in self.course.excluded_lessons}
        for name, html in pages.items():
            html = postprocess.remove_links(html, excluded_urls)
            pages[name] = html_passes.attach_punctuation(html, _MAX_NOWRAP_TEX_LENGTH)
        return pages

    def write_files(self, pages: dict[str, str]) -> None:
        self._write_static_files(pages)
        downloads.write_downloads(self.course, self.output_directory)
        for name, page in markup.typeset_pages(pages).items():
            (self.output_directory / name).write_text(page, encoding="utf-8")

        files = {"LICENSE.txt": ROOT / "LICENSE"}
        files |= {f"notebooks/{lesson.path.name}": lesson.path for lesson in self.course.lessons}
        files |= {f"data/{d.name}.csv": ROOT / "data" / f"{d.name}.csv" for d in self.datasets}
        files |= {url: path for page in self.manual for url, path in page.linked_files.items()}
        for url, path in files.items():
            (self.output_directory / url).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, self.output_directory / url)
        for sample in self.sample_sets:
            (self.output_directory / sample.data_url).write_text(sample.csv, encoding="utf-8")
        for lesson in self.course.lessons:
            for figure in lesson.figures:
                SiteFigure.from_figure(figure).write_files(self.output_directory)

    def _write_static_files(self, pages: dict[str, str]) -> None:
        static = self.output_directory / "static"
        shutil.copytree(_PACKAGE_DIRECTORY / "static", static)
        unindexed = {*_UNINDEXED_PAGES, *(sample.url for sample in self.sample_sets)}
        unindexed |= set(map(self.ledger.get_url, self.ledger.lessons))
        indexed_pages = {name: page for name, page in pages.items() if name not in unindexed}
        script = search_index.render_script(indexed_pages, self.glossary)
        (static / "passages.js").write_text(script, "utf-8")
        runtime.write_runtime(static / "marking")
        assets.copy_shared_scripts(static)
        assets.copy_katex(static / "katex")
        assets.copy_fonts(static / "fonts")
        assets.copy_package_files("minisearch", static / "minisearch", "dist/umd/index.js")
        for bundle in ("basic", "gl3d"):
            assets.copy_package_files(f"plotly.js-{bundle}-dist-min", static / "plotly", "*.min.js")

    def _render_template(self, template: str, current_url: str, **context: Any) -> str:
        return self.templates.get_template(template).render(current_url=current_url, **context)

    def _render_lesson(self, lesson: Lesson) -> str:
        padded_lessons = (None, *self.course.lessons, None)
        index = [other.label for other in self.course.lessons].index(lesson.label)
        return self._render_template(
            "lesson.html",
            f"{lesson.name}.html",
            lesson=lesson,
            body=render_lesson_body(lesson, self.course, self.ledger, self.templates),
            previous_lesson=padded_lessons[index],
            next_lesson=padded_lessons[index + 2],
            library_items=find_items_used_by(lesson, self.reference),
        )
