"""Verdict latency and download size in the browser: `python -m benchmarks.marking [SITE]`.

For a first verdict, a new browser with an empty cache opens a lesson on localhost, types a proof
over ten seconds and presses Check. The later verdicts run from the request to typeset feedback,
for every exercise in turn. A proof is the solution without its reasons, so the checker has to find
the facts, and has not seen that text while it warmed up.
"""

import argparse
import gzip
import re
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page

from publish import site
from publish.common import assets, serving
from publish.common.course import Course, read_course
from publish.common.notebooks import Json

COLD_RUN_COUNT = 8
TYPING_SECONDS = 10
REASON_PATTERN = re.compile(r" +\| (?![^\[\n]*\]).*")  # not the bar of E[b | X]
SUBMIT_FORM_SCRIPT = """async (form) => {
  const feedback = form.querySelector(".feedback");
  const start = performance.now();
  form.requestSubmit();
  await new Promise((resolve) => {
    new MutationObserver(resolve).observe(feedback, { childList: true });
  });
  return [feedback.dataset.status, (performance.now() - start) / 1000];
}"""
REQUEST_VERDICT_SCRIPT = """async ([spec, answer]) => {
  const start = performance.now();
  const { status, message } = await hatmatrix.checker.request(["mark", spec, answer]);
  hatmatrix.renderNodes(message);
  return [status, (performance.now() - start) / 1000];
}"""


def get_answer(spec: Json) -> str:
    return REASON_PATTERN.sub("", str(spec["answer"])).strip()


def validate_status(spec: Json, status: str) -> None:
    if status != "correct":
        raise SystemExit(f"{spec['id']} was marked {status!r}, expected 'correct'.")


def time_first_verdict(page: Page, spec: Json) -> float:
    form = page.locator(f'[data-exercise="{spec["id"]}"] form')
    form.get_by_role("textbox").select_text()
    answer, start = get_answer(spec), time.perf_counter()
    for index, character in enumerate(answer):
        time.sleep(max(0, start + TYPING_SECONDS * index / (len(answer) - 1) - time.perf_counter()))
        page.keyboard.insert_text(character)
    status, seconds = form.evaluate(SUBMIT_FORM_SCRIPT)
    validate_status(spec, status)
    return float(seconds)


def time_later_verdict(page: Page, spec: Json) -> float:
    status, seconds = page.evaluate(REQUEST_VERDICT_SCRIPT, [spec, get_answer(spec)])
    validate_status(spec, status)
    return float(seconds)


def print_latencies(course: Course, site_directory: Path) -> None:
    exercises = [
        (lesson, spec) for lesson in course.lessons for spec in lesson.exercises if "answer" in spec
    ]
    derivations = [(lesson, spec) for lesson, spec in exercises if spec["kind"] == "derivation"]
    first_times: list[float] = []
    derivation_times: list[float] = []
    other_times: list[float] = []
    with serving.serve_directory(site_directory) as base_url:
        for run_index in range(COLD_RUN_COUNT):
            lesson, derivation = derivations[run_index * len(derivations) // COLD_RUN_COUNT]
            with assets.launch_browser() as browser, browser.new_page() as page:
                page.goto(f"{base_url}{lesson.name}.html")
                first_times.append(time_first_verdict(page, derivation))
                for _, spec in exercises if run_index == 0 else ():
                    times = derivation_times if spec["kind"] == "derivation" else other_times
                    times.append(time_later_verdict(page, spec))
    print("| Verdict | Count | Median | Worst |\n|---|--:|--:|--:|")
    for label, times in [
        (f"The first, after {TYPING_SECONDS} s of typing a derivation", first_times),
        ("Later, on a derivation", derivation_times),
        ("Later, on other kinds", other_times),
    ]:
        print(f"| {label} | {len(times)} | {statistics.median(times):.3f} s | {max(times):.3f} s |")


def print_download_sizes(site_directory: Path) -> None:
    static_directory = site_directory / "static" / "marking"
    katex = static_directory / "katex.min.js"
    checker_bytes = sum(p.stat().st_size for p in [*static_directory.glob("python/*.gzip"), katex])
    numpy_bytes = sum(path.stat().st_size for path in static_directory.glob("numpy/*.gzip"))
    form_files = [path for path in static_directory.glob("*.*") if path != katex]
    form_bytes = sum(len(gzip.compress(path.read_bytes())) for path in form_files)
    print("\n| Download | Size |\n|---|--:|")
    print(f"| The forms, with each lesson | {form_bytes / 1e3:.0f} kB |")
    print(f"| The checker, at the first answer | {checker_bytes / 1e6:.1f} MB |")
    print(f"| NumPy, at the first function | {numpy_bytes / 1e6:.1f} MB |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.marking", description=__doc__)
    parser.add_argument("site", nargs="?", type=Path, help="a built site; by default, a new build")
    site_directory, course = parser.parse_args().site, read_course()
    with tempfile.TemporaryDirectory() as temporary_directory:
        if site_directory is None:
            site_directory = Path(temporary_directory, "site")
            site.build_site(course, site_directory, pages_only=True)
        print_latencies(course, site_directory)
        print_download_sizes(site_directory)


if __name__ == "__main__":
    main()
