"""Interactive figures, in a browser."""

import pytest

from tests.publish.browser_helpers import expect, is_firefox
from tests.teaching.specs import decode_coordinates

pytestmark = pytest.mark.published


def find_figures(course, layout_key):
    """Return the lesson, number and spec of each figure whose layout has `layout_key`."""
    return [
        (lesson, figure.caption.split()[1].rstrip(".*"), figure.plotly)
        for lesson in course.lessons
        for figure in lesson.figures
        if figure.plotly and layout_key in figure.plotly["layout"]
    ]


def require_webgl(page):
    has_webgl = page.evaluate("Boolean(document.createElement('canvas').getContext('webgl'))")
    if not has_webgl and is_firefox(page):
        pytest.skip("Headless Firefox has no software WebGL.")


def test_slider_loads_lazily_and_responds_to_keyboard(site_url, open_page, course):
    lesson, number, spec = find_figures(course, "sliders")[-1]
    page = open_page(f"{site_url}{lesson.name}.html")
    assert [url for url in page.requests if "plotly" in url] == []
    figure = page.locator(f'[id="Figure-{number}"]')
    figure.scroll_into_view_if_needed()
    slider, steps = figure.get_by_role("slider"), spec["layout"]["sliders"][0]["steps"]
    screenshots = []
    for key, step in [("Home", steps[0]), ("ArrowRight", steps[1]), ("End", steps[-1])]:
        slider.press(key)
        expect(slider).to_have_attribute("aria-valuetext", step["label"].replace("-", "−"))
        traces, _, trace_indices = step["args"]
        plotted = figure.locator(".plot").evaluate("plot => plot.data.map(trace => trace.y)")
        plotted = [decode_coordinates(plotted[index]) for index in trace_indices]
        assert plotted == list(map(decode_coordinates, traces["y"]))
        screenshots.append(figure.locator(".plot").screenshot())
    assert screenshots[0] != screenshots[-1]


def test_3d_figure_rotates_from_keyboard(site_url, open_page, course):
    lesson, number, _ = find_figures(course, "scene")[0]
    page = open_page(f"{site_url}{lesson.name}.html#Figure-{number}")
    require_webgl(page)
    figure = page.locator(f'[id="Figure-{number}"]')
    assert [url for url in page.requests if "gl3d" in url] == []
    figure.get_by_role("button").press("Enter")
    expect(figure.get_by_role("slider", name="Turn")).to_be_focused()
    before = figure.locator(".plot").screenshot()
    page.keyboard.press("PageUp")
    assert figure.locator(".plot").screenshot() != before


def test_3d_figure_keeps_image_without_webgl(site_url, open_page, course):
    lesson, number, _ = find_figures(course, "scene")[0]
    page = open_page(f"{site_url}{lesson.name}.html#Figure-{number}")
    page.evaluate("() => { HTMLCanvasElement.prototype.getContext = () => null; }")
    figure = page.locator(f'[id="Figure-{number}"]')
    figure.get_by_role("button").click()
    expect(figure.get_by_role("status")).to_contain_text("needs WebGL")
    expect(figure.locator("img")).to_be_visible()


def test_figure_load_failure_keeps_image_and_allows_retry(site_url, open_page, course):
    lesson, number, _ = find_figures(course, "sliders")[-1]
    page = open_page(f"{site_url}{lesson.name}.html")
    page.route("**/plotly-basic.min.js", lambda route: route.abort())
    figure = page.locator(f'[id="Figure-{number}"]')
    figure.scroll_into_view_if_needed()
    expect(figure.get_by_role("status")).to_contain_text("did not load")
    expect(figure.locator("img")).to_be_visible()
    page.unroute("**/plotly-basic.min.js")
    figure.get_by_role("button").click()
    expect(figure.get_by_role("slider")).to_be_visible()
    page.errors[:] = [error for error in page.errors if "ERR_FAILED" not in error]


def test_slider_works_at_file_url(site_directory, open_page, course):
    lesson, number, _ = find_figures(course, "sliders")[0]
    page = open_page(f"{(site_directory / lesson.name).as_uri()}.html#Figure-{number}")
    expect(page.locator(f'[id="Figure-{number}"]').get_by_role("slider")).to_be_visible()


def test_3d_figure_sliders_follow_drag_and_wheel_scrolls_page(site_url, open_page, course):
    page = open_page(f"{site_url}{course['5'].name}.html#Figure-5.2")
    require_webgl(page)
    figure = page.locator('[id="Figure-5.2"]')
    figure.get_by_role("button").click()
    slider = figure.get_by_role("slider", name="Turn")
    expect(slider).to_have_attribute("aria-valuetext", "0°")
    expect(figure.locator(".annotation-text", has_text="ŷ")).to_be_visible()
    figure.locator(".plot").hover()
    box = figure.locator(".plot").bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.8, box["y"] + box["height"] / 2, steps=4)
    page.mouse.up()
    expect(slider).not_to_have_attribute("aria-valuetext", "0°")
    scroll_y = page.evaluate("scrollY")
    page.mouse.wheel(0, 200)
    page.wait_for_function("before => scrollY > before", arg=scroll_y)
