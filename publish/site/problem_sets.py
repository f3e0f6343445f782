"""A sample copy of each problem set, without solutions, and the links in the teaching plans."""

import re
from dataclasses import dataclass

from bs4 import Tag

from publish.common import html_passes
from publish.common.course import Course
from publish.homework.datasets import draw_sample_data
from publish.homework.notebooks import build_source_notebook
from publish.homework.problem_sets import read_problem_sets


@dataclass(frozen=True)
class SampleSet:
    name: str
    title: str
    markdown: str
    csv: str

    @property
    def url(self) -> str:
        return f"homework-{self.name}.html"

    @property
    def data_url(self) -> str:
        return f"data/homework-{self.name}.csv"


def read_sample_sets() -> list[SampleSet]:
    """Return what a student's handout shows of each set: its prompts, hints and starter code."""
    samples = []
    for problem_set in read_problem_sets():
        dataset = draw_sample_data(problem_set)
        csv = dataset.csv_text
        blocks = [problem_set.introduction]
        for cell in build_source_notebook(problem_set, dataset).cells:
            grading = cell.metadata.nbgrader
            if grading["grade_id"].endswith("_prompt") and not grading["solution"]:
                blocks.append(cell.source)
            elif grading["solution"] and cell.cell_type == "code":
                starter = cell.source[: cell.source.index("### BEGIN SOLUTION")]
                blocks.append(f"```python\n{starter}```")
        samples.append(SampleSet(problem_set.name, problem_set.title, "\n\n".join(blocks), csv))
    return samples


def link_plans(
    soup: Tag, course: Course, deck_urls: dict[str, str], samples: list[SampleSet]
) -> None:
    """In each table headed "Week", link the lessons, their decks and the problem sets."""
    lesson_urls = {lesson.label: f"{lesson.name}.html" for lesson in course.lessons}
    set_urls = {m[1]: s.url for s in samples if (m := re.match(r"Set (\d+)", s.title))}
    for table in soup.find_all("table"):
        headers = [header.get_text() for header in table.select("thead th")]
        if headers[:1] != ["Week"]:
            continue
        for row in table.select("tbody tr"):
            for header, cell in zip(headers, row.find_all("td"), strict=True):
                _link_matches(cell, r"\b[Ss]et (\d+)", set_urls)
                if header == "Lessons" or header.endswith("session"):
                    taught_labels = re.findall(r"\d+", re.sub(r"\d+ to \d+", "", cell.get_text()))
                    _link_matches(cell, r"\b(\d+)\b", lesson_urls)
                    links = [
                        f'<a href="{deck_urls[lesson.name]}">Slides&nbsp;{lesson.label}</a>'
                        for lesson in course.lessons
                        if lesson.label in taught_labels and lesson.name in deck_urls
                    ]
                    if links:
                        html = f'<div class="secondary">{", ".join(links)}</div>'
                        cell.append(html_passes.parse_element(html))


def _link_matches(cell: Tag, pattern: str, urls: dict[str, str]) -> None:
    """Link each match of `pattern` whose first group is a key of `urls`."""
    for node in html_passes.find_prose_nodes(cell, pattern):
        if html_passes.has_ancestor(node, "a"):
            continue
        html = re.sub(
            pattern,
            lambda m: f'<a href="{urls[m[1]]}">{m[0]}</a>' if m[1] in urls else m[0],
            node.output_ready(),
        )
        node.replace_with(html_passes.parse_html(html))
