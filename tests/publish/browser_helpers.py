"""Playwright helpers for the tests of the site and its answer forms."""

from pathlib import Path

from playwright.sync_api import expect

from publish.common import assets

expect.set_options(timeout=60_000)
TIMEOUT_MS = 240_000
MARKUP = "<img src=x onerror=alert(1)> [a](b.ipynb) $x$ __import__('os')"
AUDIT_SCRIPT = Path(__file__).with_name("page_audit.js").read_text("utf-8")


def expect_feedback(container, status):
    feedback = container.locator(".feedback")
    expect(feedback).to_have_attribute("data-status", status, timeout=TIMEOUT_MS)
    return feedback


def click_button(container, name):
    container.get_by_role("button", name=name, exact=True).click()


def locate_exercise(page, spec):
    return page.locator(f'[data-exercise="{spec["id"]}"]')


def find_exercise(course, id):
    return next(
        (lesson, spec) for lesson in course.lessons for spec in lesson.exercises if spec["id"] == id
    )


def find_lesson_with_kinds(course, *kinds):
    """Return a lesson that has an exercise of each of `kinds`, and those exercises."""
    for lesson in course.lessons:
        specs = {spec["kind"]: spec for spec in lesson.exercises}
        if set(kinds) <= set(specs):
            return lesson, *(specs[kind] for kind in kinds)
    raise AssertionError(f"No lesson has all of {kinds}.")


def is_firefox(page):
    return page.context.browser.browser_type.name == "firefox"


def set_color_scheme(page, scheme):
    """Firefox cannot emulate the media feature, so there this sets the site's own theme."""
    if is_firefox(page):
        page.evaluate("scheme => document.documentElement.dataset.theme = scheme", scheme)
    else:
        page.emulate_media(color_scheme=scheme)


def assert_accessible(page):
    """On a phone in the dark, then on a desktop. This destroys the page's formulas."""
    page.evaluate(AUDIT_SCRIPT)
    page.set_viewport_size({"width": 360, "height": 800})
    set_color_scheme(page, "dark")
    assert page.evaluate("audit.measureOverflow()") == 0
    page.evaluate((assets.resolve_package("axe-core") / "axe.min.js").read_text("utf-8") + ";0")
    page.evaluate("audit.simplifyPage()")
    assert page.evaluate("audit.findViolations()") == []
    set_color_scheme(page, "light")
    page.set_viewport_size({"width": 1280, "height": 800})
    assert page.evaluate("audit.findViolations(['color-contrast'])") == []


def go_offline(page):
    """After this, only images may fail to load."""

    def ignore_offline_message(message):
        if "ERR_INTERNET_DISCONNECTED" in message.text:
            page.errors.remove(message.text)

    def report_failed_request(request):
        if not request.url.endswith((".png", "icon.svg")):
            page.errors.append(f"needed offline: {request.url}")

    page.on("console", ignore_offline_message)
    page.on("requestfailed", report_failed_request)
    page.context.set_offline(True)


def export_answers(page, name="Export"):
    button = page.get_by_role("button", name=name, exact=True).first
    if not is_firefox(page):
        with page.expect_download() as download:
            button.click()
        return Path(download.value.path())
    # Firefox saves a blob without a download event, so this polls its directory.
    directory = page.context.browser.download_directory
    earlier_paths = set(directory.glob("*.json"))
    button.click()
    for _ in range(TIMEOUT_MS // 100):
        page.wait_for_timeout(100)
        for path in set(directory.glob("*.json")) - earlier_paths:
            if path.stat().st_size:
                return path
    raise TimeoutError(f"No file was saved in {directory} within {TIMEOUT_MS} ms.")


def import_answers(page, content):
    file = {"name": "a.json", "mimeType": "application/json", "buffer": content}
    page.locator(".answers [type=file]").set_input_files(file)
    return page.locator(".answers [role=status]")
