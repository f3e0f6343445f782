"""The build time and download sizes of the site: `python -m benchmarks.site [SITE]`."""

import argparse
import gzip
import statistics
import tempfile
import time
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import Browser

from publish import site
from publish.common import assets, serving
from publish.common.course import Course, read_course

# Loads every static image and font of a page, without scrolling to an interactive figure.
LOAD_STATIC_ASSETS_SCRIPT = """async () => {
  document.querySelectorAll("details").forEach((details) => (details.open = true));
  for (const image of document.images) image.loading = "eager";
  await Promise.all([...document.images].map((image) => image.decode()));
  document.body.offsetHeight; // forces layout, which requests the fonts
  await document.fonts.ready;
}"""


@cache
def measure_file_kilobytes(path: Path) -> float:
    """The transfer size: gzipped, unless the file is already compressed."""
    data = path.read_bytes()
    return min(len(data), len(gzip.compress(data, 6))) / 1000


def measure_page_kilobytes(
    browser: Browser, base_url: str, site_directory: Path, name: str
) -> float:
    """Kilobytes for one page with an empty cache, before its interactive figures."""
    requested_paths: set[str] = set()
    with browser.new_page(viewport={"width": 1280, "height": 800}) as page:
        page.on("request", lambda request: requested_paths.add(urlsplit(request.url).path))
        page.goto(f"{base_url}{name}.html")
        page.evaluate(LOAD_STATIC_ASSETS_SCRIPT)
    return sum(
        measure_file_kilobytes(site_directory / path.removeprefix(serving.BASE_PATH))
        for path in requested_paths
    )


def measure_site_kilobytes(course: Course, site_directory: Path) -> dict[str, float]:
    with serving.serve_directory(site_directory) as base_url, assets.launch_browser() as browser:
        sizes = {
            lesson.name: measure_page_kilobytes(browser, base_url, site_directory, lesson.name)
            for lesson in course.lessons
        }
        largest = max(sizes, key=sizes.__getitem__)
        rows = {"Median lesson": statistics.median(sizes.values())}
        rows[f"Largest lesson ({largest})"] = sizes[largest]
        for name in ("index", "ledger", "search"):
            rows[f"{name}.html"] = measure_page_kilobytes(browser, base_url, site_directory, name)
    for bundle, kind in [("basic", "slider"), ("gl3d", "3D figure")]:
        path = site_directory / "static" / "plotly" / f"plotly-{bundle}.min.js"
        rows[f"Plotly, at the first {kind}"] = measure_file_kilobytes(path)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.site", description=__doc__)
    parser.add_argument("site", nargs="?", type=Path, help="a built site; by default, a new build")
    site_directory, course = parser.parse_args().site, read_course()
    print("| Measure | Result |\n|---|--:|")
    with tempfile.TemporaryDirectory() as temporary_directory:
        if site_directory is None:
            start, site_directory = time.perf_counter(), Path(temporary_directory, "site")
            site.build_site(course, site_directory)
            print(f"| Build the pages, book and slides | {time.perf_counter() - start:.0f} s |")
        for name, size in measure_site_kilobytes(course, site_directory).items():
            print(f"| {name} | {size:,.0f} kB |")


if __name__ == "__main__":
    main()
