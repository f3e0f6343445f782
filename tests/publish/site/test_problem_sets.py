"""Sample problem sets, and the links in the teaching plans."""

from publish.common import html_passes, markup
from publish.homework.problem_sets import read_problem_sets
from publish.site.problem_sets import SampleSet, link_plans, read_sample_sets


def test_sample_has_every_problem_and_no_solution_or_mark_scheme():
    for problem_set, sample in zip(read_problem_sets(), read_sample_sets(), strict=True):
        for problem in problem_set.problems:
            assert f"## {problem.number}. {problem.title}" in sample.markdown
            last_line = problem.solution.strip().splitlines()[-1].strip()
            secrets = [last_line, *(criteria for *_, criteria in problem.rubric)]
            assert [text for text in secrets if text in sample.markdown] == []


def test_link_plans_links_lessons_decks_and_sets(course):
    table = (
        "| Week | Lessons | Homework |\n|-|-|-|\n| 2 | 3, a test on 1 to 99 | Set 1, problem 2 |"
    )
    soup = html_passes.parse_html(markup.render_markdown(table))
    deck_urls = {course[label].name: f"deck-{label}" for label in "123"}
    link_plans(soup, course, deck_urls, [SampleSet("one", "Set 1. One", "", "")])
    assert [link["href"] for link in soup("a")] == [
        *(f"{course[label].name}.html" for label in "31"),
        *("deck-3", "homework-one.html"),
    ]
