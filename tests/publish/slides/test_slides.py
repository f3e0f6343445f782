"""The decks, opened from disk in Chromium. `publish.slides` needs the site group."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from publish import ROOT, BuildError
from publish.common.course import Course
from publish.common.notebooks import Cell, Output, Record

pytestmark = pytest.mark.published
DECK_NAMES = [
    path.stem
    for path in sorted(ROOT.glob("notebooks/*.ipynb"))
    if not path.name.startswith(("00", "28", "A"))
]
# TeX, or Markdown's bold. A term such as I(educ ** 2) is neither.
RAW_MARKUP = re.compile(r"\\[a-z]{2,}|\$\S.*\$|\*\*\S|\S\*\*")
# Shows each slide in full, and measures the boxes of what is drawn, independently of layout.js.
MEASURE_SLIDES = """() => Reveal.getSlides().slice(1).map((slide, index) => {
  Reveal.slide(index + 1, 0, 99);
  const body = slide.querySelector(".body");
  const box = (element) => element.getBoundingClientRect();
  const inside = (a, b) =>
    a.left > b.left - 2 && a.right < b.right + 2 && a.top > b.top - 2 && a.bottom < b.bottom + 2;
  const shown = [...body.querySelectorAll("div, p, li, table, pre, img, .derivation, .math")]
    .filter((element) => !element.closest(".plot"));
  const screen = { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
  const sizes = shown.filter((e) =>
    e.matches(".body > div, figcaption p, .derivation, .formula > .math"));
  const copy = slide.cloneNode(true);
  copy.querySelectorAll(".math, pre, code, .plot").forEach((element) => element.remove());
  return {
    title: slide.querySelector("h2").textContent,
    fits: [...slide.querySelectorAll("h2, .body, footer")].every((e) => inside(box(e), screen))
      && shown.every((element) => inside(box(element), box(body)))
      && [...body.querySelectorAll("pre")].every((pre) => pre.scrollWidth <= pre.clientWidth),
    smallest: Math.min(99, ...sizes.map((e) => parseFloat(getComputedStyle(e).fontSize))),
    text: copy.textContent,
    notes: slide.querySelector(".notes").textContent.trim(),
  };
})"""


@pytest.fixture(scope="module")
def slides_directory(course, tmp_path_factory):
    from publish import slides

    slides_directory = tmp_path_factory.mktemp("slides")
    slides.build_slides(course, slides_directory)
    return slides_directory


@pytest.fixture
def open_deck(open_page):
    def open_deck(path):
        page = open_page(path.as_uri(), width=1280, height=720, offline=True)
        page.wait_for_selector(".reveal.ready", timeout=120_000)
        return page

    return open_deck


@pytest.fixture
def build_trial_deck(course, tmp_path):
    """Build the deck of one synthetic lesson."""
    from publish import slides

    def build_trial_deck(*cells):
        lesson = replace(course["1"], cells=(make_markdown_cell("# 1. Trial"), *cells))
        return slides.build_slides(Course((lesson,)), tmp_path)[0]

    return build_trial_deck


def make_markdown_cell(source, slide=None):
    return Cell("markdown", source, metadata={"slide": slide})


def make_code_cell(slide, *outputs):
    return Cell("code", "", outputs, {"slide": slide})


def make_proof_output(*rows):
    chain = r"\begin{aligned}" + r" \\ ".join(rows) + r"\end{aligned}"
    shown = {"text/markdown": f"$$\n{chain}\n$$\n\n✓ Proved."}
    return Output(shown, record=Record("proof", "", [], "proved"))


def get_figure_cell(course, number, text=""):
    """Return the cell that draws Figure `number`, with `text` as its slide's text."""
    (cell,) = [
        cell
        for cell in course[number.partition(".")[0]].cells
        if any(figure.caption.startswith(f"**Figure {number}.") for figure in cell.figures)
    ]
    return replace(cell, metadata={"slide": {"title": number, "text": text}})


def go_to_slide(page, selector):
    page.locator(selector).first.evaluate(
        "(e) => Reveal.slide(Reveal.getIndices(e.closest('section')).h, 0, -1)"
    )


def test_every_full_lesson_has_a_deck(slides_directory):
    assert len(DECK_NAMES) == 36
    assert sorted(path.name for path in slides_directory.iterdir()) == [
        *(f"{name}.html" for name in DECK_NAMES),
        "assets",
    ]


@pytest.mark.parametrize("name", DECK_NAMES)
def test_every_slide_fits_in_large_font_and_works_offline(slides_directory, open_deck, name):
    page = open_deck(slides_directory / f"{name}.html")
    slides = page.evaluate(MEASURE_SLIDES)
    assert len(slides) >= 9
    assert [slide["title"] for slide in slides if not slide["fits"]] == []
    assert [(entry["title"], entry["smallest"]) for entry in slides if entry["smallest"] < 22] == []
    assert [slide["title"] for slide in slides if not slide["notes"]] == []
    assert RAW_MARKUP.findall(" ".join(entry["text"] for entry in slides)) == []
    assert page.locator(".question + .answer").count() >= 1
    page.wait_for_function(
        "!document.querySelector('figure:has(input):not(.interactive)')",
        timeout=120_000,
    )
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth)")
    assert [
        url for url in page.requests if not url.startswith((slides_directory.as_uri(), "blob:"))
    ] == []


def test_theorem_slide_moves_surrounding_prose_to_notes(build_trial_deck, open_deck):
    source = "Why care?\n\n> **Theorem 1.1 (Name).** It is $x$.\n\nSo we see."
    page = open_deck(
        build_trial_deck(
            make_markdown_cell(source, {"title": "n < k & c"}), make_markdown_cell("And later.")
        )
    )
    go_to_slide(page, ".theorem")
    shown = page.locator(".present .body").inner_text()
    assert "Theorem 1.1" in shown
    assert not re.search("Why care|So we see", shown)
    assert page.locator(".present h2").inner_text() == "n < k & c"
    assert re.search("(?s)Why care.*So we see.*And later", page.evaluate("Reveal.getSlideNotes()"))


def test_derivation_appears_one_step_at_a_time(build_trial_deck, open_deck):
    rows = [rf"&= x_{index} && \quad \text{{reason{index}}}" for index in range(3)]
    page = open_deck(build_trial_deck(make_code_cell({"title": "Why"}, make_proof_output(*rows))))
    for count in range(1, 4):
        page.keyboard.press("Space")
        visible = page.locator(".present .reason:visible").all_text_contents()
        assert [re.search(r"\d", reason)[0] for reason in visible] == list("012"[:count])
        assert page.locator(".proved").is_hidden()
    page.keyboard.press("Space")
    assert page.locator(".proved").is_visible()


def test_slide_text_surrounds_or_replaces_output(build_trial_deck, open_deck):
    def make_printing_cell(line):
        metadata = {"title": "Slopes", "text": "The slope is 0.64. Why?"}
        return make_code_cell(metadata, Output({"text/plain": line}))

    page = open_deck(
        build_trial_deck(make_printing_cell("other 0.57"), make_printing_cell("slope 0.64"))
    )
    assert page.locator(".body > div").all_text_contents() == [
        *("The slope is 0.64.", "other 0.57", "Why?"),
        *("The slope is 0.64.", "Why?"),
    ]


def test_bullet_list_above_output_is_left_aligned(build_trial_deck, open_deck):
    metadata = {"title": "List", "text": "Two facts.\n\n- One\n- Two"}
    page = open_deck(build_trial_deck(make_code_cell(metadata, Output({"text/plain": "Output"}))))
    get_alignments = "remarks => remarks.map((e) => getComputedStyle(e).textAlign)"
    assert page.locator(".remark").evaluate_all(get_alignments) == ["left"] * 3


@pytest.mark.parametrize(
    ("metadata", "expected"),
    [
        ({"title": "Box"}, "Proving Theorem 1.1"),
        ({"title": "Paraphrase", "text": "It is so."}, "Proof"),
        (None, "Proof"),
    ],
)
def test_proof_overline_names_theorem_only_if_deck_states_it(course, metadata, expected):
    from publish.slides.deck import create_deck

    source = "> **Theorem 1.1 (Name).** It is $x$."
    statement = Cell("markdown", source, metadata={"slide": metadata, "tags": ["result:x"]})
    outputs = (make_proof_output("y &= x"),)
    proof = Cell("code", "", outputs, {"slide": {"title": "Why"}, "tags": ["proof:x"]})
    deck = create_deck(replace(course["1"], cells=(statement, proof)))
    assert deck.slides[-1].overline == expected


def test_figure_text_moves_beside_image_only_if_that_enlarges_it(
    build_trial_deck, open_deck, course
):
    text = "This sentence introduces the figure at some length. " * 4 + "What do you see?"
    cells = [
        get_figure_cell(course, "8.1"),  # tall
        get_figure_cell(course, "19.3", text),  # with a slider
        get_figure_cell(course, "36.1"),  # wide
    ]
    page = open_deck(build_trial_deck(*cells))
    slides = page.evaluate(MEASURE_SLIDES)
    assert [(slide["title"], slide["fits"]) for slide in slides] == [
        (number, True) for number in ("8.1", "19.3", "36.1")
    ]
    sizes = page.locator(".canvas").evaluate_all(
        "canvases => canvases.map(({dataset}) => [+dataset.width, +dataset.height])"
    )
    for cell, (width, height) in zip(cells[:2], sizes, strict=False):
        assert width > cell.figures[0].width  # no smaller than in the notebook
        assert height > 520  # the whole height of the body
    assert sizes[2][0] > 1100


def test_slider_value_shares_line_with_end_of_long_name(build_trial_deck, open_deck, course):
    page = open_deck(build_trial_deck(get_figure_cell(course, "13.2")))
    go_to_slide(page, "input")
    assert re.fullmatch(r"r = [\d.]+", page.locator(".slider .nowrap").inner_text())
    boxes = []
    for key in ("Home", "End"):
        page.locator(".slider input").press(key)
        boxes.append(page.locator(".slider input").bounding_box())
    assert boxes[0] == boxes[1]


def test_question_slide_precedes_answer_slide(slides_directory, open_deck, course):
    (spec,) = [entry for cell in course["8"].cells if cell.slide for entry in cell.exercises]
    page = open_deck(slides_directory / "08-gauss-markov.html")
    go_to_slide(page, ".question .body")
    assert page.locator(".present .options li").count() == len(spec["options"])
    assert page.locator(".present .correct").count() == 0
    page.keyboard.press("Space")
    assert page.locator(".present .options.correct li > b").inner_text() == spec["answer"]


def test_slider_updates_figure_and_releases_focus(slides_directory, open_deck):
    page = open_deck(slides_directory / "08-gauss-markov.html")
    go_to_slide(page, "input")
    page.wait_for_selector(".present .interactive")
    traces = "JSON.stringify(document.querySelector('.present .plot').data)"
    before, index = page.evaluate(traces), page.evaluate("Reveal.getIndices().h")
    page.locator(".present input").click(position={"x": 5, "y": 5})
    assert page.evaluate(traces) != before
    page.keyboard.press("ArrowRight")
    assert page.evaluate("Reveal.getIndices().h") == index + 1


def test_3d_figure_is_static_until_activated(slides_directory, open_deck):
    page = open_deck(slides_directory / "05-the-hat-matrix.html")
    go_to_slide(page, "figure button")
    assert page.locator(".present .plot").count() == 0
    page.get_by_role("button", name="Turn it by hand").click()
    page.wait_for_selector(".present .interactive canvas")


def test_speaker_window_shows_notes(slides_directory, open_deck):
    page = open_deck(slides_directory / "08-gauss-markov.html")
    with page.expect_popup() as popup:
        page.keyboard.press("s")
    popup.value.get_by_text("Why prefer least squares?").wait_for(timeout=120_000)
    assert popup.value.locator(".speaker-controls-notes math").count() > 0


def test_oversized_content_splits_or_scales(build_trial_deck, open_deck):
    total = " + ".join(f"x_{{{index}}}" for index in range(40))
    table = "\n".join("|" + f" {cell} |" * 20 for cell in ["head", "--:", "123456.789"])
    outputs = (
        make_proof_output(*[rf"y &= {total} && \quad \text{{why}}"] * 3),
        make_proof_output(*["y &= x"] * 30),
        Output({"text/markdown": table}),
        Output({"text/plain": "0123456789" * 30}),
    )
    long_list = "\n".join(f"- Point {index}" for index in range(25))
    page = open_deck(
        build_trial_deck(
            make_code_cell({"title": "A long title, " * 9}, *outputs),
            make_markdown_cell("", {"title": "Wide", "text": f"So ${total}$.\n\n$${total}$$"}),
            make_markdown_cell("", {"title": "Many", "text": long_list}),
        )
    )
    slides = page.evaluate(MEASURE_SLIDES)
    assert all(slide["fits"] for slide in slides)
    list_slides = [slide for slide in slides if slide["title"] == "Many"]
    assert min(slide["smallest"] for slide in list_slides) >= 26
    assert re.findall(r"\d+", "".join(page.locator(".item").all_text_contents())) == [
        str(index) for index in range(25)
    ]


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        ({"title": "Bare prose"}, "no theorem or output"),
        ({"titel": "Misspelt"}, "slide metadata must be"),
        ({"title": "Listed", "text": ["a"]}, "slide metadata must be"),
        ("A title alone", "slide metadata must be"),
    ],
)
def test_invalid_slide_metadata_error_names_cell(build_trial_deck, tmp_path, metadata, message):
    with pytest.raises(BuildError, match=f"01-what.*cell 2.*{message}"):
        build_trial_deck(make_markdown_cell("Some prose.", metadata))
    assert list(Path(tmp_path).iterdir()) == []


def test_space_and_page_down_advance_while_slider_has_focus(slides_directory, open_deck):
    page = open_deck(slides_directory / "08-gauss-markov.html")
    for key in ("Space", "PageDown"):
        go_to_slide(page, "input")
        index = page.evaluate("Reveal.getIndices().h")
        page.locator(".present input").press(key)
        assert page.evaluate("Reveal.getIndices().h") == index + 1


def test_slider_in_speaker_window_moves_projected_figure(slides_directory, open_deck):
    page = open_deck(slides_directory / "08-gauss-markov.html")
    go_to_slide(page, "input")
    page.wait_for_selector(".present .interactive")
    get_traces = "JSON.stringify(document.querySelector('.present .plot').data)"
    traces = page.evaluate(get_traces)
    with page.expect_popup() as popup:
        page.keyboard.press("s")
    frame = popup.value.frame_locator("#current-slide iframe")
    frame.locator(".present .interactive input").press("Home")
    page.wait_for_function(f"before => {get_traces} !== before", arg=traces)
    assert page.locator(".present input").input_value() == "0"


def test_printing_and_handout_give_one_whole_slide_per_page(slides_directory, open_deck):
    import pypdfium2

    page = open_deck(slides_directory / "08-gauss-markov.html")
    footers = page.locator(".page-number").all_text_contents()
    printed = page.pdf(prefer_css_page_size=True)
    page.get_by_role("link", name="Handout").click()
    page.wait_for_selector(".pdf-page")
    for pdf in (printed, page.pdf(prefer_css_page_size=True)):
        texts = [sheet.get_textpage().get_text_range() for sheet in pypdfium2.PdfDocument(pdf)]
        assert [re.findall(r"Gauss-Markov (\d+)", text) for text in texts[1:]] == [
            [footer] for footer in footers
        ]
        assert "Proved for all" in " ".join(texts)
