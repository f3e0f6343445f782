"""A server and a browser for the tests of the published formats.

`publish.site` is imported inside its fixture, since plain `pytest` runs without the site group.
"""

from contextlib import ExitStack
from importlib.util import find_spec

import nbformat
import pytest
from nbformat.v4 import new_markdown_cell, new_notebook

from publish.common import assets, serving
from publish.common.course import read_course
from publish.common.settings import Settings

# Without these groups, `-m published` still fails in book/ and slides/, which import late.
if not (find_spec("playwright") and find_spec("typst")):
    collect_ignore = ["site", "browser/static", "browser/bridge", "browser_helpers.py"]
    collect_ignore += ["common/test_markup.py", "common/test_html_passes.py"]


@pytest.fixture(scope="session")
def course():
    """Every lesson, whatever course.toml selects."""
    return read_course(settings=Settings())


@pytest.fixture(scope="session")
def serve():
    """`serve(directory)` returns the directory's URL, under a base path of localhost."""
    with ExitStack() as servers:
        yield lambda directory: servers.enter_context(serving.serve_directory(directory))


@pytest.fixture(scope="session")
def site_directory(course, tmp_path_factory, pytestconfig):
    """The whole site, with the book and the slides."""
    from publish.site import build_site

    if directory := pytestconfig.getoption("site"):
        return directory.resolve()
    directory = tmp_path_factory.mktemp("site")
    build_site(course, directory)
    return directory


@pytest.fixture(scope="session")
def site_url(site_directory, serve):
    """The site's URL."""
    return serve(site_directory)


@pytest.fixture(scope="session")
def browser(pytestconfig, tmp_path_factory):
    download_directory = tmp_path_factory.mktemp("downloads")
    with assets.launch_browser(pytestconfig.getoption("browser"), download_directory) as browser:
        browser.download_directory = download_directory
        yield browser


@pytest.fixture
def open_page(browser):
    """`open_page(url, width=360, color_scheme="dark")` returns a loaded Playwright page.

    `page.requests` lists the URLs that it requested. `page.errors` lists its console errors, failed
    requests and (blocked) requests to other hosts, and the test fails if any is left at the end.
    """
    pages = []

    def open_page(url, width=1280, height=800, **options):
        has_javascript = options.get("java_script_enabled", True)
        if not has_javascript and browser.browser_type.name == "firefox":
            pytest.skip("Playwright ignores java_script_enabled over WebDriver BiDi.")
        context = browser.new_context(viewport={"width": width, "height": height}, **options)
        context.set_default_timeout(120_000)  # the tests are not timed, and CI may be slow
        page = context.new_page()
        pages.append(page)
        page.errors, page.requests = errors, requests = [], []
        origin = "/".join(url.split("/")[:3]) + "/"

        def block_request(route):
            errors.append(f"outside request: {route.request.url}")
            route.abort()

        context.route(
            lambda request_url: not request_url.startswith((origin, "blob:", "data:")),
            block_request,
        )
        context.on("request", lambda request: requests.append(request.url))
        context.on(
            "response",
            lambda response: (
                response.status >= 400 and errors.append(f"{response.status} {response.url}")
            ),
        )

        def record_console_error(message):
            # Firefox reports this for valid MathML that it lays out while still parsing the page.
            if message.type == "error" and not message.text.startswith("Incorrect number of child"):
                errors.append(message.text)

        page.on("console", record_console_error)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.goto(url)
        if has_javascript:
            page.evaluate("document.fonts.ready.then(() => null)")
        return page

    yield open_page
    for page in pages:
        page.context.close()
    assert [error for page in pages for error in page.errors] == []


@pytest.fixture
def add_lesson(tmp_path):
    """`add_lesson(*cells)` writes a notebook into a temporary course, and returns the course."""

    def add_lesson(*cells, name="01-one", title="# 1. One"):
        notebook = new_notebook(cells=[new_markdown_cell(title), *cells])
        nbformat.write(notebook, tmp_path / f"{name}.ipynb")
        return read_course(tmp_path, Settings())

    return add_lesson
