"""Search, in a browser."""

import re
import tomllib
from pathlib import Path

import pytest

from publish.common.glossary import read_glossary
from tests.publish.browser_helpers import expect

pytestmark = pytest.mark.published
QUERIES = tomllib.loads(Path(__file__).with_name("search_queries.toml").read_text("utf-8"))


def test_search_finds_theorem_and_ledger_links_to_its_check(site_url, open_page):
    page = open_page(f"{site_url}index.html")
    page.get_by_role("searchbox").fill("gauss markov")
    page.keyboard.press("Enter")
    page.wait_for_url("**/search.html?*")
    page.evaluate("document.fonts.ready.then(() => null)")  # loading a font moves the results
    page.get_by_role("link", name="Theorem 8.2 Gauss-Markov").click()
    theorem = page.locator(":target")
    expect(theorem).to_be_in_viewport()
    theorem.locator(".check-summary a").click()
    page.locator(":target [data-kind=proof] > a").first.click()
    expect(page.locator(":target")).to_contain_text("Proved for all")


def test_search_normalizes_spelling_and_escapes_query(site_url, open_page):
    page = open_page(f"{site_url}search.html")
    for query, expected_url in [
        ("Theorem 8.2", "#Theorem-8.2"),
        ("cramer rao", "11-the-cramer-rao-bound.html"),
        ("standardised", "13-standardized-coefficients.html"),
        ("adjusted R2", "19-r-squared.html"),
        ("levrage", "25-leverage"),
        ("conf_int", "reference.html#Fit.conf_int"),
        ("penguins", "data.html#penguins"),
    ]:
        page.get_by_role("searchbox").fill(query)
        top_urls = page.locator(".search-results a").evaluate_all(
            "links => links.slice(0, 3).map(a => a.href)"
        )
        assert any(expected_url in link for link in top_urls), (query, top_urls)
    page.get_by_role("searchbox").fill("<zzzz>")
    expect(page.get_by_role("status")).to_contain_text("Nothing matches “<zzzz>”")


@pytest.mark.parametrize("group", QUERIES)
def test_search_ranks_teaching_lesson_in_first_three(site_url, open_page, course, group):
    page = open_page(f"{site_url}search.html")
    misses = {}
    for query, labels in QUERIES[group].items():
        page.get_by_role("searchbox").fill(query)
        links = page.locator(".search-results a")
        urls = links.evaluate_all("all => all.slice(0, 3).map(a => a.getAttribute('href'))")
        if not any(url.startswith(course[label].name) for url in urls for label in labels):
            misses[query] = urls
    assert misses == {}


def test_search_ranks_main_section_first_for_every_glossary_name(site_url, open_page, course):
    page = open_page(f"{site_url}search.html")
    expected_urls = {
        name: entry.locations[0].target.replace(".ipynb", ".html")
        for entry in read_glossary(course)
        for name in entry.names
    }
    search_all = """names => {
        const index = new hatmatrix.SearchIndex(hatmatrix.passages, hatmatrix.glossary);
        return Object.fromEntries(names.map(name => [name, index.search(name).results[0]?.url]));
    }"""
    assert page.evaluate(search_all, list(expected_urls)) == expected_urls


def test_search_shows_definition_that_links_to_glossary(site_url, open_page):
    page = open_page(f"{site_url}search.html?q=vif")
    page.locator(".search-definition").get_by_role("link", name="variance inflation factor").click()
    expect(page.locator("dt:target")).to_contain_text("VIF")
    page.locator("dt:target + dd").get_by_role("link").click()
    expect(page.locator(":target")).to_contain_text("variance inflation factors")


def test_search_lists_theorem_and_reports_partial_match(site_url, open_page):
    page = open_page(f"{site_url}search.html")
    links = page.locator(".search-results a")
    page.get_by_role("searchbox").fill("R-squared")
    expect(links.first).to_have_attribute("href", re.compile("^19-"))
    page.get_by_role("searchbox").fill("adjusted R squared")
    expect(links.filter(has_text="Theorem 19.4")).to_have_count(1)
    page.get_by_role("searchbox").fill("leverage zzzz")
    expect(page.get_by_role("status")).to_contain_text("with part of")
