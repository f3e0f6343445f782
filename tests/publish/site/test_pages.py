"""The built site, served under a base path and opened in a browser."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from hatmatrix.records import RECORD_MIME
from publish import ROOT
from publish.common import assets
from publish.site import downloads
from tests.publish.browser_helpers import AUDIT_SCRIPT, set_color_scheme

pytestmark = pytest.mark.published
LESSON_PAGES = [path.stem for path in sorted((ROOT / "notebooks").glob("*.ipynb"))]
LEDGER_PAGES = [
    f"ledger-{name.partition('-')[0].removeprefix('0')}"
    for name in LESSON_PAGES
    if RECORD_MIME in (ROOT / "notebooks" / f"{name}.ipynb").read_text("utf-8")
]
MANUAL_PAGES = [f"manual-{path.stem}" for path in sorted((ROOT / "docs").glob("*.md"))]
SAMPLE_PAGES = [f"homework-{p.stem}" for p in sorted(ROOT.glob("publish/homework/sets/*.toml"))]
OTHER_PAGES = [
    "index",
    "ledger",
    "notation",
    "glossary",
    "formula-sheet",
    "further-reading",
    "data",
    "reference",
    "teach",
    "download",
    "search",
    "scratchpad",
]


def test_audit_covers_every_page(site_directory):
    assert {path.stem for path in site_directory.glob("*.html")} == {
        *LESSON_PAGES,
        *LEDGER_PAGES,
        *MANUAL_PAGES,
        *SAMPLE_PAGES,
        *OTHER_PAGES,
    }


@pytest.mark.parametrize(
    "name", [*OTHER_PAGES, *LESSON_PAGES, *LEDGER_PAGES, *MANUAL_PAGES, *SAMPLE_PAGES]
)
def test_page_has_no_raw_tex_overflow_or_axe_violation(site_url, open_page, name):
    """With <details> open and sliders loaded: on a phone in the dark, then on a desktop."""
    query = "?q=variance" if name == "search" else ""
    page = open_page(f"{site_url}{name}.html{query}", width=360)
    set_color_scheme(page, "dark")
    page.evaluate(AUDIT_SCRIPT)
    page.evaluate("audit.expandAll()")
    expect(page.locator("[data-interaction=slider]:not(.interactive)")).to_have_count(0)
    assert page.evaluate("audit.findRawTeX()") == []
    assert page.evaluate("audit.findCoveredTitles()") == []
    assert page.evaluate("audit.measureOverflow()") == 0
    page.set_viewport_size({"width": 1280, "height": 800})
    assert page.evaluate("audit.measureOverflow()") == 0

    page.set_viewport_size({"width": 360, "height": 800})
    page.add_script_tag(path=assets.resolve_package("axe-core") / "axe.min.js")
    page.evaluate("audit.simplifyPage()")
    assert page.evaluate("audit.findViolations()") == []
    set_color_scheme(page, "light")
    page.set_viewport_size({"width": 1280, "height": 800})
    assert page.evaluate("audit.findViolations(['color-contrast', 'link-in-text-block'])") == []


def test_audit_detects_injected_errors(site_url, open_page):
    page = open_page(f"{site_url}notation.html", width=360)
    invalid_html = r'<p style="width:500px; color:#ccc">Raw $\beta$</p><img src="static/icon.svg">'
    page.locator("h1").evaluate(
        "(h1, html) => h1.insertAdjacentHTML('afterend', html)", invalid_html
    )
    page.locator("main .katex").first.evaluate("formula => formula.style.color = '#ddd'")
    page.evaluate(AUDIT_SCRIPT)
    assert page.evaluate("audit.findRawTeX()") == [r"Raw $\beta$"]
    assert page.evaluate("audit.measureOverflow()") > 100
    page.add_script_tag(path=assets.resolve_package("axe-core") / "axe.min.js")
    page.evaluate("audit.simplifyPage()")
    rule_ids = [
        violation.partition(":")[0] for violation in page.evaluate("audit.findViolations()")
    ]
    assert rule_ids == ["color-contrast", "color-contrast", "image-alt"]


def test_lesson_and_solution_are_readable_without_javascript(site_url, open_page, course):
    lesson = course["8"]
    page = open_page(f"{site_url}{lesson.name}.html", java_script_enabled=False)
    expect(page.locator(".statement .katex").first).to_be_visible()
    expect(page.locator("figure img")).to_have_count(len(lesson.figures))
    for details in (
        page.locator("details.solution").first,
        page.locator("details.collapsed-code").first,
    ):
        expect(details.locator("> :not(summary)").first).to_be_hidden()
        details.locator("summary").press("Enter")
        expect(details.locator("> :not(summary)").first).to_be_visible()


def test_exercise_element_has_id_and_spec(site_directory, course):
    for lesson in course.lessons:
        html = (site_directory / f"{lesson.name}.html").read_text("utf-8")
        specs = re.findall(r'<script class="spec" type="application/json">(.*?)</script>', html)
        assert list(map(json.loads, specs)) == lesson.exercises
        assert re.findall(r'data-exercise="(.*?)"', html) == [
            spec["id"] for spec in lesson.exercises
        ]


def test_ledger_links_to_every_check(site_directory, course):
    html = "".join((site_directory / f"{name}.html").read_text("utf-8") for name in LEDGER_PAGES)
    assert set(re.findall(r'<li data-kind="\w+">\s*<a href="(.*?)"', html)) == {
        f"{lesson.name}.html#cell-{cell.id}"
        for lesson in course.lessons
        for cell in lesson.cells
        if cell.records
    }


def test_ledger_overview_has_no_statement_and_passes_filter_to_lesson(site_url, open_page):
    page = open_page(f"{site_url}ledger.html#Theorem-8.2")
    expect(page.locator(":target")).to_contain_text("Gauss-Markov")
    expect(page.locator(".checks, .math.display")).to_have_count(0)
    page.locator("select").select_option("counterexample")
    page.locator(".entry:visible h3 a").first.click()
    expect(page.locator(":target .checks > li:visible").first).to_be_visible()
    visible_kinds = page.locator(".checks > li:not([hidden])").evaluate_all(
        "s => s.map(c => c.dataset.kind)"
    )
    assert set(visible_kinds) == {"counterexample"}


def test_lesson_links_to_notebook_deck_library_and_next_lesson(site_url, open_page, course):
    lesson = course["8"]
    page = open_page(f"{site_url}{lesson.name}.html")
    with page.expect_download() as download:
        page.locator(".page-links a[download]").click()
    cells = json.loads(Path(download.value.path()).read_bytes())["cells"]
    assert "".join(cells[0]["source"]).startswith("# 8. ")
    page.locator('.dependencies a[href$="#ols"]').click()
    page.locator(":target > .uses").get_by_role("link", name="8", exact=True).click()
    expect(page.locator(":target")).to_contain_text("hm.ols")
    page.locator("a[rel=next]").click()
    expect(page).to_have_url(f"{site_url}{course['9'].name}.html")
    page.locator(".page-links").get_by_text("Slides").click()
    expect(page.locator(".reveal.ready")).to_be_visible()


def test_teach_page_links_to_book_decks_and_guide(site_url, open_page):
    page = open_page(f"{site_url}teach.html")
    book = page.get_by_role("link", name="Open the book").evaluate("link => link.href")
    assert page.request.get(book).body().startswith(b"%PDF")
    decks = page.locator(".decks a").evaluate_all("links => links.map(link => link.href)")
    assert len(decks) >= 27
    assert all(page.request.head(deck).ok for deck in decks)
    page.locator("#guide + p a").click()
    expect(page).to_have_url(f"{site_url}manual-teaching.html")


def test_theme_persists_across_reload(site_url, open_page):
    page = open_page(f"{site_url}teach.html", color_scheme="light")
    page.get_by_role("button", name="Dark theme").click()
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_ledger_filter_is_applied_after_back(site_url, open_page):
    page = open_page(f"{site_url}ledger.html")
    page.locator("select").select_option("data")
    page.get_by_role("link", name="Notation").first.click()
    page.go_back()
    expect(page.locator("select")).to_have_value("data")
    expect(page.locator(".entry:not([hidden], [data-kinds~=data])")).to_have_count(0)
    expect(page.locator(".entry").filter(visible=True).first).to_be_attached()


def test_phone_shows_whole_theorems_and_output_and_legible_figures(site_url, open_page, course):
    page = open_page(f"{site_url}{course['15'].name}.html", width=375)
    find_clipped = "all => all.filter(e => e.scrollWidth > e.clientWidth).map(e => e.textContent)"
    assert page.locator(".statement .display, pre.output").evaluate_all(find_clipped) == []
    get_scales = "all => all.map(image => image.clientWidth / image.getAttribute('width'))"
    assert min(page.locator("figure img").evaluate_all(get_scales)) > 0.79


def test_copy_button_copies_commands_with_absolute_urls(site_url, open_page):
    permissions = ["clipboard-read", "clipboard-write"]
    page = open_page(f"{site_url}download.html", permissions=permissions)
    page.get_by_role("button", name="Copy").first.click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    commands = page.evaluate("navigator.clipboard.readText()").splitlines()
    assert commands[0] == f"curl -fLO {site_url}{downloads.ARCHIVE_URL}"
    assert commands[-1] == "python3 run.py start"
