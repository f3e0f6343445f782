"""Storing, exporting and importing answers, in a browser."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.publish.browser_helpers import (
    click_button,
    expect_feedback,
    export_answers,
    find_exercise,
    find_lesson_with_kinds,
    import_answers,
    locate_exercise,
)

pytestmark = pytest.mark.published
VERSION_1_FILE = Path(__file__).with_name("answers-version-1.json")


def test_version_1_file_round_trips_and_invalid_file_changes_nothing(site_url, open_page, course):
    page = open_page(f"{site_url}index.html")
    version_1 = json.loads(VERSION_1_FILE.read_bytes())
    with_bom = b"\xef\xbb\xbf" + VERSION_1_FILE.read_bytes()  # as Notepad saves it
    with page.expect_file_chooser() as chooser:
        click_button(page, "Import")
    chooser.value.set_files({"name": "a.json", "mimeType": "text/plain", "buffer": with_bom})
    expect(page.locator(".answers [role=status]")).to_have_text("Imported 4 answers.")
    expect(page.locator(".answers .total")).to_contain_text("1 of")
    assert page.evaluate("localStorage['hatmatrix-answers/1/ols-by-hand']") == (
        '{"answer":"7/5","status":"correct","done":true}'
    )

    other = {"ols-by-hand": {"answer": "2", "status": "wrong", "done": False}}
    for content, expected_message in [
        (VERSION_1_FILE.read_bytes()[:200], "not a whole file"),
        (version_1 | {"version": 2}, "newer version"),
        (b"null", "not a whole file"),
        (version_1 | {"answers": other | {"x": {"answer": 1}}}, "damaged"),
        (b" " * 10_000_001, "over 10 MB"),
        (version_1 | {"answers": other}, "kept 1 of yours"),  # Playwright cancels the question
    ]:
        content = json.dumps(content).encode() if isinstance(content, dict) else content
        expect(import_answers(page, content)).to_contain_text(expected_message)
    click_button(page, "Clear")
    assert json.loads(export_answers(page).read_bytes()) == version_1

    page.once("dialog", lambda dialog: dialog.accept())
    replaced = import_answers(page, json.dumps(version_1 | {"answers": other}).encode())
    expect(replaced).to_have_text("Imported 1 answer.")
    entry = json.loads(export_answers(page).read_bytes())["answers"]["ols-by-hand"]
    assert (entry["answer"], entry["done"]) == ("2", True)

    lesson, spec = find_exercise(course, "rank-any-inverse")
    page.goto(f"{site_url}{lesson.name}.html")
    saved_answer = version_1["answers"][spec["id"]]["answer"]
    expect(locate_exercise(page, spec).get_by_role("textbox")).to_have_value(saved_answer)
    page.goto(f"{site_url}scratchpad.html")
    expect(page.get_by_label("Identity or derivation")).to_have_value("a'M X = 0")


FILL_STORAGE = """for (let size = 2 ** 23; size >= 1; size /= 2) {
  try { localStorage.filler = (localStorage.filler ?? "") + "x".repeat(size); } catch {}
}"""
DISABLE_STORAGE = """Object.defineProperty(window, "localStorage", {
  get() { throw new DOMException("Access is denied", "SecurityError"); },
})"""


@pytest.mark.parametrize("init_script", [FILL_STORAGE, DISABLE_STORAGE], ids=["full", "disabled"])
def test_answer_can_be_exported_without_storage(site_url, open_page, course, init_script):
    lesson, spec = find_lesson_with_kinds(course, "explanation")
    page = open_page(f"{site_url}teach.html")
    page.add_init_script(init_script)
    page.route("**/sizes.json", lambda route: None)  # Python is not needed, so let it wait
    page.goto(f"{site_url}{lesson.name}.html")
    exercise = locate_exercise(page, spec)
    exercise.get_by_role("textbox").fill("My own words")
    expect(exercise.get_by_role("alert")).to_contain_text("storage is full or disabled")
    exported = json.loads(export_answers(page, "Export your answers").read_bytes())
    assert exported["answers"][spec["id"]]["answer"] == "My own words"
    is_unload_blocked = "!dispatchEvent(new Event('beforeunload', { cancelable: true }))"
    assert page.evaluate(is_unload_blocked)


def test_blank_imported_answer_never_replaces_stored_one(site_url, open_page):
    page = open_page(f"{site_url}index.html")
    page.on("dialog", lambda dialog: dialog.accept())
    version_1 = json.loads(VERSION_1_FILE.read_bytes())
    expect(import_answers(page, VERSION_1_FILE.read_bytes())).to_have_text("Imported 4 answers.")
    blanks = {"ols-by-hand": "", "rank-any-inverse": " \n", "scratchpad": "v=1&model=linear"}
    entries = {id: {"answer": text, "status": None, "done": False} for id, text in blanks.items()}
    status = import_answers(page, json.dumps(version_1 | {"answers": entries}).encode())
    expect(status).to_have_text("Imported 3 answers.")
    assert json.loads(export_answers(page).read_bytes()) == version_1


def test_two_tabs_share_answers_and_reload_restores_model_answer(site_url, open_page, course):
    lesson, explanation, number = find_lesson_with_kinds(course, "explanation", "number")
    first_tab = open_page(f"{site_url}{lesson.name}.html")
    first_tab.route("**/sizes.json", lambda route: None)  # only the second tab needs Python
    second_tab = first_tab.context.new_page()
    second_tab.goto(first_tab.url)
    for tab, other_tab, spec, text in [
        (first_tab, second_tab, number, "12"),
        (second_tab, first_tab, explanation, "Because it is so."),
    ]:
        locate_exercise(tab, spec).get_by_role("textbox").fill(text)
        expect(locate_exercise(other_tab, spec).get_by_role("textbox")).to_have_value(text)
    expect(locate_exercise(first_tab, number).get_by_role("textbox")).to_have_value("12")
    first_tab.close()

    exercise = locate_exercise(second_tab, explanation)
    click_button(exercise, "Compare")
    model_answer = expect_feedback(exercise, "compare").text_content()
    second_tab.reload()
    exercise.scroll_into_view_if_needed()
    assert expect_feedback(exercise, "compare").text_content() == model_answer
