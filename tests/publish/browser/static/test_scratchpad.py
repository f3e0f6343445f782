"""The scratchpad, in a browser. Starting Python is slow, so each test covers several steps."""

import pytest
from playwright.sync_api import expect

from hatmatrix.proof import linear_model
from publish.browser.bridge import scratchpad
from tests.publish.browser_helpers import (
    MARKUP,
    TIMEOUT_MS,
    assert_accessible,
    click_button,
    expect_feedback,
    go_offline,
)

pytestmark = pytest.mark.published
# Each line has a large expansion, and together they take minutes.
SLOW_DERIVATION = "\n".join(
    f"(H + e y' + {n} y e')^12 = ({n} y e' + e y' + I - M)^12" for n in range(12)
)


def test_scratchpad_recovers_from_failed_download_and_timeout(site_url, open_page):
    page = open_page(f"{site_url}scratchpad.html")
    page.clock.install()
    text = page.get_by_label("Identity or derivation")
    page.route("**/libraries.zip.gzip", lambda route: route.fulfill(body="cut short"))
    page.get_by_label("Model", exact=True).select_option("normal")
    page.get_by_label("Your givens").fill("a: n x 1")
    text.fill("a'M X = 0")
    expect(expect_feedback(page, "error")).to_contain_text("could not be downloaded")
    page.unroute("**/libraries.zip.gzip")
    click_button(page, "Try again")
    expect(expect_feedback(page, "proved")).to_contain_text("using A3")
    expect(page.locator(".facts button", has_text="A5")).to_be_visible(timeout=TIMEOUT_MS)
    # Firefox logs the invalid gzip stream, and any that is aborted because of it.
    stream_errors = ("“TypeError: The input data is corrupted", "“Error: The checker could not be")
    page.errors[:] = [error for error in page.errors if not error.startswith(stream_errors)]

    go_offline(page)
    (worker,) = page.workers
    text.fill(SLOW_DERIVATION)
    expect(page.locator(".preview .row")).to_have_count(12, timeout=TIMEOUT_MS)
    click_button(page, "Check")
    expect(page.locator(".activity")).to_have_text("Checking…")
    with worker.expect_event("close"):
        page.clock.fast_forward("02:01")
    expect(expect_feedback(page, "error")).to_contain_text("stopped after 2 minutes")
    expect(text).to_have_value(SLOW_DERIVATION)
    click_button(page, "Check")
    click_button(page, "Stop")
    expect(expect_feedback(page, "error")).to_contain_text("Stopped, with no verdict")
    expect(page.get_by_role("button", name="Check")).to_be_focused()

    text.fill("a'M X = 0\nV[e] = sigma^2 I")
    click_button(page, "Check")
    expect(expect_feedback(page, "refuted")).to_contain_text("Line 2")
    expect(page.locator(".preview .row[data-verdict=proved]")).to_have_count(1)
    assert_accessible(page)

    click_button(page, "Copy a link")
    link = scratchpad.make_link(text.input_value(), "normal", givens="a: n x 1")
    assert page.url == site_url + link


def test_link_fills_scratchpad_as_plain_text(site_url, open_page):
    model = linear_model(lesson=3).given("a: n x 1")
    model.learn("M X = 0", name="kills X")
    source = "a'M X = 0 | kills X"
    page = open_page(site_url + scratchpad.make_edit_link(model.derive(source).derivation))
    expect_feedback(page, "proved")
    expect(page.get_by_label("Identity or derivation")).to_have_value(source)
    expect(page.get_by_label("Lemmas that may be cited")).to_have_value("3")

    for name, status in [
        ("a false one", "refuted"),
        ("an identity", "proved"),
        ("a false one", "refuted"),
        ("a derivation", "proved"),
        ("a false one", "refuted"),
        ("givens of your own", "proved"),
    ]:
        page.get_by_role("link", name=name).click()
        expect_feedback(page, status)

    page.goto(site_url + scratchpad.make_link(MARKUP))
    expect(expect_feedback(page, "unreadable")).to_contain_text("<img src=x")
    expect(page.locator(".preview")).to_contain_text("<img src")
    expect(page.locator("main img")).to_have_count(0)
    for fragment in ("v=2&model=linear&text=H", "v=1&model=constructor&text=H"):
        page.goto(f"{site_url}scratchpad.html#{fragment}")
        expect(expect_feedback(page, "error")).to_contain_text("Nothing was changed")
        expect(page.get_by_label("Identity or derivation")).to_have_value(MARKUP)


def test_editing_link_or_second_tab_keeps_other_draft(site_url, open_page):
    first_tab = open_page(f"{site_url}scratchpad.html")
    first_tab.context.route("**/sizes.json", lambda route: None)  # Python is not needed
    second_tab = first_tab.context.new_page()
    label = "Identity or derivation"
    first_tab.get_by_label(label).fill("my draft")
    second_tab.goto(site_url + scratchpad.make_link("tr(H) = k"))
    for tab, text in [(second_tab, "ab"), (first_tab, "cd"), (second_tab, "ef")]:
        tab.get_by_label(label).press("End")
        tab.get_by_label(label).press_sequentially(text)
        other_tab = second_tab if tab is first_tab else first_tab
        expect(other_tab.locator(".drafts a")).to_have_text([tab.get_by_label(label).input_value()])
    first_tab.close()
    second_tab.goto(f"{site_url}scratchpad.html")
    expect(second_tab.get_by_label(label)).to_have_value("tr(H) = kabef")
    second_tab.get_by_role("link", name="my draftcd").click()
    expect(second_tab.get_by_label(label)).to_have_value("my draftcd")
    second_tab.once("dialog", lambda dialog: dialog.accept())
    click_button(second_tab, "Delete")
    expect(second_tab.locator(".drafts")).to_be_hidden()
