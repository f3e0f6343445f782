"""Answer forms, in a browser. Starting Python is slow, so each test covers several steps."""

import inspect
import json
from copy import deepcopy
from string import ascii_lowercase

import numpy as np
import pytest
from playwright.sync_api import expect

from publish.browser import function_cases
from publish.browser.bridge import functions, handle_request
from publish.browser.bridge.rendering import parse_markdown
from tests.notebooks.execution import pose_function_exercise
from tests.publish.browser_helpers import (
    MARKUP,
    TIMEOUT_MS,
    assert_accessible,
    click_button,
    expect_feedback,
    export_answers,
    find_exercise,
    find_lesson_with_kinds,
    go_offline,
    import_answers,
    locate_exercise,
)

pytestmark = pytest.mark.published


def list_mistakes(spec):
    if spec["kind"] == "number":
        return [value for value, _ in spec["mistakes"]]
    if spec["kind"] == "derivation":
        return [f"{spec['goal'].partition('=')[0]} = {wrong}" for wrong, _ in spec["mistakes"]]
    names = ascii_lowercase if "options" in spec else range(1, 99)
    choices = names[: len(spec.get("options") or spec["lines"])]
    return [name for name in choices if name != spec["answer"]]


def list_function_requests(course):
    """Return a request for each solution and known mistake, and the notebook's feedback on it."""
    cases, requests, expected = function_cases.record_cases(course), [], []
    for lesson in course.lessons:
        for cell in lesson.cells:
            for spec in (spec for spec in cell.exercises if spec["kind"] == "function"):
                exercise = pose_function_exercise(lesson, cell)
                solution, *mistakes = exercise.known_answers
                sources = [inspect.getsource(solution)]
                # A mistake may call pandas or hatmatrix, so the page is sent its results.
                inputs = functions.decode_value(json.loads(cases[spec["id"]])["inputs"])
                for mistake in mistakes:
                    results = [np.asarray(mistake(*deepcopy(given))).tolist() for given in inputs]
                    replay = f"{spec['name']} = lambda *_: next(results)"
                    sources.append(f"results = iter({results})\n{replay}")
                for source, answer in zip(sources, exercise.known_answers, strict=True):
                    requests.append(["function mark", spec["name"], cases[spec["id"]], source])
                    feedback = exercise.mark(answer)
                    markdown = feedback.to_mime_bundle()["text/markdown"]
                    expected.append((feedback.status, parse_markdown(markdown)))
    return requests, expected


def test_every_exercise_gets_same_feedback_as_in_cpython(site_url, open_page, course):
    cases = []
    for spec in (spec for lesson in course.lessons for spec in lesson.exercises):
        if spec["kind"] == "explanation":
            cases.append((["mark", spec, MARKUP], "compare"))
        elif spec["kind"] != "function":
            cases.append((["mark", spec, str(spec["answer"])], "correct"))
            cases += [(["mark", spec, str(wrong)], "wrong") for wrong in list_mistakes(spec)]
    # These reach further into SymPy, and into the stack, than any exercise does.
    blank = {"model": "likelihood", "lesson": "", "givens": "d: positive\nd^2 = n - 1", "known": ""}
    for text, status in [
        ("log(d sigma) = log(d) + sigma", "refuted"),
        ("diff(ell(beta, sigma^2), beta) = X'(y - X beta)/sigma^2", "proved"),
        ("V[y'M y] = sigma^4", "refuted"),
        ("X" + "'" * 90 + " = X", "proved"),
        ("(" * 900 + "X" + ")'" * 400 + " = X", "unreadable"),
    ]:
        cases.append((["scratchpad check", blank | {"text": text}], status))

    page = open_page(f"{site_url}scratchpad.html")
    requests = json.dumps([request for request, _ in cases])
    send_requests = """(json) => {
        window.responses = Promise.all(JSON.parse(json).map(hatmatrix.checker.request));
    }"""
    page.evaluate(send_requests, requests)
    expected = [json.loads(handle_request(json.dumps(request))) for request, _ in cases]
    responses = json.loads(page.evaluate("responses.then(JSON.stringify)"))
    for (request, status), in_cpython, in_browser in zip(cases, expected, responses, strict=True):
        assert (in_browser["status"], in_browser) == (status, in_cpython), (
            request[1].get("id"),
            request[-1],
        )
    count_unrendered = """async () => {
        const nodes = (await responses).flatMap((response) => response.message);
        const container = hatmatrix.createElement("div", {}, ...hatmatrix.renderNodes(nodes));
        return container.querySelectorAll(".katex-error, img").length;
    }"""
    assert page.evaluate(count_unrendered) == 0


def test_every_exercise_has_form_and_reading_fetches_no_python(site_url, open_page, course):
    page = open_page(f"{site_url}index.html")
    # Laying out every lesson would take a minute, and only their elements matter here.
    page.add_init_script("""const sheet = new CSSStyleSheet();
        sheet.replaceSync("body { display: none }");
        document.adoptedStyleSheets = [sheet];""")
    describe_exercises = """boxes => boxes.map((box) => [
        box.querySelectorAll("form.answer").length,
        box.querySelectorAll("[type=radio]").length,
        box.querySelectorAll(".facts button").length,
        box.querySelector(".notebook-link a")?.getAttribute("href") ?? null])"""
    for lesson in course.lessons:
        page.goto(f"{site_url}{lesson.name}.html", wait_until="domcontentloaded")
        assert page.locator(".exercise").evaluate_all(describe_exercises) == [
            [
                1,
                len(spec.get("options") or spec.get("lines", ())),
                spec.get("facts_table", "").count("\n| `"),
                None,
            ]
            for spec in lesson.exercises
        ], lesson.name
        derivations = [record for record in lesson.records if record.derivation]
        assert page.locator("a.edit").count() == len(derivations)
    assert [url for url in page.requests if "/python/" in url or "katex.min.js" in url] == []


def test_lesson_is_answered_by_keyboard_on_phone_and_restored(site_url, open_page, course):
    lesson, number, choice, flaw, proof = find_lesson_with_kinds(
        course, "number", "choice", "flaw", "derivation"
    )
    page = open_page(f"{site_url}{lesson.name}.html", width=360)
    keyboard = page.keyboard

    exercise = locate_exercise(page, number)
    exercise.get_by_role("textbox").focus()
    assert [url for url in page.requests if "/python/" in url] == []
    keyboard.type(f"({number['answer']}) * 3²/9")
    expect(exercise.get_by_role("progressbar")).to_be_visible()
    keyboard.press("Enter")
    expect(expect_feedback(exercise, "correct")).to_have_role("status")
    expect(exercise.locator(".done")).to_be_visible()
    go_offline(page)

    for spec, index in [(choice, ord(choice["answer"]) - ord("a")), (flaw, flaw["answer"] - 1)]:
        locate_exercise(page, spec).get_by_role("radio").first.focus()
        for key in ["Space", *["ArrowDown"] * index, "Tab", "Enter"]:
            keyboard.press(key)
        expect_feedback(locate_exercise(page, spec), "correct")

    exercise = locate_exercise(page, proof)
    textarea, start = exercise.get_by_role("textbox"), proof["goal"].partition("=")[0].strip()
    textarea.fill(f"\n{start} = {start}\n = {proof['mistakes'][0][0]}")
    expect(exercise.locator(".preview .row").nth(1).locator(".katex")).to_have_count(2)
    keyboard.press("Control+Enter")
    expect(expect_feedback(exercise, "wrong")).to_contain_text("Line 2")
    expect(exercise.locator(".feedback")).to_contain_text("Take")
    expect(exercise.locator(".mirror [data-verdict=wrong]")).to_have_text(
        f" = {proof['mistakes'][0][0]}"
    )
    expect(exercise.get_by_role("img", name="Line 2 needs attention")).to_be_visible()

    fact = exercise.locator(".facts button").nth(1)
    exercise.locator(".facts button").first.focus()
    keyboard.press("ArrowDown")
    keyboard.press("Enter")
    expect(textarea).to_be_focused()
    assert textarea.input_value().endswith(f"    | {fact.locator('code').first.inner_text()}")

    textarea.fill(f"{start} = {start} | {MARKUP}")
    keyboard.press("Control+Enter")
    expect_feedback(exercise, "wrong")
    expect(exercise.locator(".preview .reason")).to_contain_text(
        "<img src=x onerror=alert(1)> [a](b.ipynb)"
    )
    expect(exercise.locator("form img, .feedback a")).to_have_count(0)
    page.locator("main .cell:not(:has(.exercise))").evaluate_all("c => c.forEach(x => x.remove())")
    assert_accessible(page)

    textarea.fill(proof["answer"])
    keyboard.press("Control+Enter")
    expect_feedback(exercise, "correct")
    page.context.set_offline(False)
    page.requests.clear()
    page.reload()
    expect(textarea).to_have_value(proof["answer"])
    expect(expect_feedback(exercise, "saved")).to_contain_text("You answered this correctly")
    expect(locate_exercise(page, flaw).get_by_role("radio").nth(flaw["answer"] - 1)).to_be_checked()
    exercise.scroll_into_view_if_needed()
    expect(exercise.locator(".preview .katex").first).to_be_visible(timeout=TIMEOUT_MS)
    assert [url for url in page.requests if "/numpy/" in url] == []

    exported = export_answers(page).read_bytes()
    page.once("dialog", lambda dialog: dialog.accept())
    click_button(page, "Clear")
    expect(textarea).to_have_value(proof["starter"])
    expect(page.locator(".done:visible")).to_have_count(0)
    expect(import_answers(page, exported)).to_have_text("Imported 4 answers.")
    expect(textarea).to_have_value(proof["answer"])
    page.goto(f"{site_url}index.html")
    expect(page.locator(f'[data-lesson="{lesson.name}"] .done-count')).to_contain_text("4 of")


def test_exercise_is_readable_without_javascript(site_url, open_page, course):
    lesson, spec = find_lesson_with_kinds(course, "derivation")
    page = open_page(f"{site_url}{lesson.name}.html", java_script_enabled=False)
    expect(page.locator("main :is(form, .answers, a.edit):visible")).to_have_count(0)
    expect(locate_exercise(page, spec).locator("summary")).to_have_text(
        ["Facts that you may cite", "Hint", "Solution"]
    )


def test_check_at_file_url_explains_how_to_serve(site_directory, open_page):
    page = open_page((site_directory / "scratchpad.html").as_uri())
    click_button(page, "Check")
    expect(expect_feedback(page, "error")).to_contain_text("http.server")


def test_every_function_gets_same_feedback_as_in_notebook(site_url, open_page, course):
    requests, expected = list_function_requests(course)
    page = open_page(f"{site_url}scratchpad.html")
    send_requests = "requests => Promise.all(requests.map(hatmatrix.checker.request))"
    responses = page.evaluate(send_requests, requests)
    for request, feedback, response in zip(requests, expected, responses, strict=True):
        assert (response["status"], response["message"]) == feedback, request[1]


def test_function_runs_only_on_check_and_can_be_stopped(site_url, open_page, course):
    lesson, spec = find_exercise(course, "consistency-miss-chance")
    page = open_page(f"{site_url}{lesson.name}.html")
    endless = {"answer": "while True:\n    pass", "status": "compare", "done": False}
    file = {"format": "hatmatrix-answers", "version": 1, "answers": {spec["id"]: endless}}
    expect(import_answers(page, json.dumps(file).encode())).to_have_text("Imported 1 answer.")
    exercise = locate_exercise(page, spec)
    textarea = exercise.get_by_role("textbox")
    textarea.click()
    expect(textarea).to_have_value(endless["answer"])
    assert [url for url in page.requests if "/python/" in url or "/numpy/" in url] == []

    # This is queued behind any request that typing made, so the loop has not run if it returns.
    textarea.press_sequentially(" ")
    page.evaluate("hatmatrix.checker.requestLatest('test', ['function prepare'])")
    click_button(exercise, "Check")
    expect(exercise.locator(".activity")).to_have_text("Checking…")
    click_button(exercise, "Stop")
    expect(expect_feedback(exercise, "error")).to_contain_text("Stopped")

    textarea.fill("from scipy.stats import norm\ndef miss_chance(x, sigma, delta):")
    textarea.press("Enter")
    textarea.press_sequentially("return 2 * norm.cdf(-delta * np.linalg.norm(x) / sigma)")
    click_button(exercise, "Check")
    expect_feedback(exercise, "correct")
    expect(page.locator(".answers .total")).to_contain_text(f"1 of {len(lesson.exercises)} ")
