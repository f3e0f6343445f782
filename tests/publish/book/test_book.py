"""The book, read back from its PDF. `publish.book` needs groups that plain `pytest` lacks."""

import ast
import ctypes
import re
from collections import defaultdict
from dataclasses import replace

import pytest

from publish import BuildError
from publish.common.course import Course
from publish.common.notebooks import Cell, Output

pytestmark = pytest.mark.published
MM = 72 / 25.4
# The margins, less the 5pt by which the background of a listing extends into them.
INSIDE, OUTSIDE, TOP, BOTTOM = 27 * MM - 6, 23.5 * MM - 6, 12 * MM, 10 * MM
RAW_TEX = re.compile(r"\\[A-Za-z]{2,}|\$[^$\s][^$\n]*\$|\^\{|\*\*[A-Z][a-z]+ ")


class Book:
    def __init__(self, course, path):
        import pypdfium2

        from publish import book

        book.build_book(course, path)
        self.pdf = pypdfium2.PdfDocument(path.read_bytes())
        self.pages = list(self.pdf)
        self.text_pages = [page.get_textpage() for page in self.pages]
        self.texts = [" ".join(text_page.get_text_range().split()) for text_page in self.text_pages]
        self.text = "\n".join(self.texts)

    def iterate_links(self):
        """Yield each link's page number, text and target page number, counting from 1."""
        import pypdfium2.raw as raw

        for number, (page, text_page) in enumerate(
            zip(self.pages, self.text_pages, strict=True), 1
        ):
            index, link, box = ctypes.c_int(), raw.FPDF_LINK(), raw.FS_RECTF()
            while raw.FPDFLink_Enumerate(page, index, link):
                raw.FPDFLink_GetAnnotRect(link, box)
                text = text_page.get_text_bounded(box.left, box.bottom, box.right, box.top)
                target = raw.FPDFDest_GetDestPageIndex(
                    self.pdf, raw.FPDFLink_GetDest(self.pdf, link)
                )
                yield number, " ".join(text.split()), target + 1

    def find_pages_outside_margins(self):
        """Return the pages, after the cover, on which any object crosses a margin."""
        page_numbers = set()
        for number, page in enumerate(self.pages[1:], 2):
            width, height = page.get_size()
            start, end = (INSIDE, OUTSIDE) if number % 2 else (OUTSIDE, INSIDE)
            for page_object in page.get_objects(max_depth=1):
                left, bottom, right, top = page_object.get_bounds()
                if left < start or right > width - end or bottom < BOTTOM or top > height - TOP:
                    page_numbers.add(number)
        return sorted(page_numbers)


@pytest.fixture(scope="module")
def book(course, tmp_path_factory):
    return Book(course, tmp_path_factory.mktemp("book") / "hatmatrix.pdf")


@pytest.fixture
def build_trial_book(course, tmp_path):
    """Build the book of one synthetic lesson. Its cells are Markdown, or `Cell`s."""

    def build_trial_book(*cells):
        cells = [
            Cell("markdown", cell) if isinstance(cell, str) else cell
            for cell in ("# 1. Trial", *cells)
        ]
        lesson = replace(course["1"], title="Trial", cells=tuple(cells))
        return Book(Course((lesson,)), tmp_path / "trial.pdf")

    return build_trial_book


def make_code_cell(source, *outputs):
    return Cell("code", source, tuple(Output(data) for data in outputs))


def test_no_object_crosses_margins(book):
    assert book.find_pages_outside_margins() == []


def test_no_raw_tex_or_markdown_is_printed(book):
    matches = [
        (number, raw) for number, text in enumerate(book.texts, 1) for raw in RAW_TEX.findall(text)
    ]
    assert matches == []


def test_no_plotting_code_or_answer_cell_is_printed(book):
    assert re.findall(r"\bplt\.|\bax\.(?:plot|set)|use_style|Not answered yet", book.text) == []
    assert 'hm.load("wages")' in book.text


def test_bookmarks_list_parts_and_lessons_in_order(book, course):
    bookmarks = [bookmark.get_title() for bookmark in book.pdf.get_toc() if bookmark.level < 2]
    expected = []
    for lesson in course.lessons:
        if lesson.part and lesson is course.parts[lesson.part][0]:
            expected.append(f"{lesson.part.numeral} {lesson.part.title}")
        expected.append(f"{lesson.label} {lesson.title}")
    plain = [bookmark.replace("“", '"').replace("”", '"') for bookmark in bookmarks]
    assert [bookmark for bookmark in plain if bookmark in expected] == expected


def test_running_heads_name_lesson_and_page(book):
    starts = {
        bookmark.get_title(): bookmark.get_dest().get_index() + 1 for bookmark in book.pdf.get_toc()
    }
    first, end = starts["8 Gauss-Markov"], starts["9 Maximum likelihood"]
    assert end - first > 4
    for number in range(first + 1, end):
        head = " ".join(book.text_pages[number - 1].get_text_bounded(bottom=720 - 22 * MM).split())
        assert re.fullmatch(
            rf"8\.\d+ .+ {number}" if number % 2 else f"{number} 8 Gauss-Markov", head
        )


def test_every_figure_is_printed_with_caption(book, course):
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    image_counts = [len(list(page.get_objects([FPDF_PAGEOBJ_IMAGE]))) for page in book.pages]
    figures = [figure for lesson in course.lessons for figure in lesson.figures]
    assert sum(image_counts) == len(figures)
    illustrated = " ".join(
        text for text, count in zip(book.texts, image_counts, strict=True) if count
    )
    for figure in figures:
        assert re.match(r"\*\*(.*?)\.\*\*", figure.caption)[1] + " " in illustrated


def test_theorem_reference_links_to_its_page(book):
    references = [
        link for link in book.iterate_links() if re.fullmatch(r"Theorem \w+\.\d+", link[1])
    ]
    assert len(references) > 200
    for _, name, target in references:
        assert re.search(rf"{name} [^\d]", book.texts[target - 1]), name


def test_exercises_hints_and_solutions_link_to_each_other(book, course):
    link_texts = defaultdict(str)  # a link is stored as one box for each change of type
    for page, text, target in book.iterate_links():
        link_texts[page, target] += text.replace(" ", "")
    backlinks = defaultdict(list)
    for (page, target), text in link_texts.items():
        for number in re.findall(rf"(\w+\.\d+)\(p\.{target}\)", text):
            backlinks[number].append((page, target))
    for spec in (spec for lesson in course.lessons for spec in lesson.exercises):
        number = spec["title"].split()[0]
        (hint, exercise_page), (solution, solution_backlink) = backlinks[number]
        assert exercise_page == solution_backlink < hint < solution
        assert f"Exercise {number} " in book.texts[exercise_page - 1]
        assert f"Hint,p.{hint}" in link_texts[exercise_page, hint]
        assert f"Solution,p.{solution}" in link_texts[exercise_page, solution]


def test_index_gives_page_that_names_the_term(book):
    starts = {item.get_title(): item.get_dest().get_index() for item in book.pdf.get_toc()}
    index = " ".join(book.texts[starts["Index"] :])
    for heading in ("Gauss-Markov theorem", "F test", "confidence interval", "Cook’s distance"):
        page_number = int(re.search(rf"\d {heading}, (\d+)", index)[1])
        assert heading.split()[-1] in book.texts[page_number - 1].lower()
    assert re.search(r"R² \(coefficient of determination\), \d+", index)
    assert "large survey" not in index


def test_formula_sheet_has_two_pages_in_book_and_alone(book, course, tmp_path):
    import pypdfium2

    from publish.book import build_formula_sheet

    starts = {item.get_title(): item.get_dest().get_index() for item in book.pdf.get_toc()}
    assert starts["Further reading"] - starts["Formula sheet"] == 2
    build_formula_sheet(course, tmp_path / "sheet.pdf")
    assert len(pypdfium2.PdfDocument((tmp_path / "sheet.pdf").read_bytes())) == 2


def test_caption_gives_slider_value(book):
    assert re.search(r"Drawn for correlation = 0\.\d+\.", book.text)


def test_wide_content_wraps_or_scales(build_trial_book):
    total = " + ".join(f"x_{{{index}}}" for index in range(40))
    chain = rf"\begin{{aligned}} y &= {total} && \quad \text{{a last reason}} \end{{aligned}}"
    table = "\n".join("|" + f" {cell} |" * 20 for cell in ["head", "--:", "123456.789"])
    book = build_trial_book(
        f"$${total}$$",
        f"$${chain}$$",
        table,
        make_code_cell(
            f"total = {' + '.join(['a_long_name'] * 30)}", {"text/plain": "0123456789" * 30}
        ),
    )
    assert book.find_pages_outside_margins() == []
    assert book.text.count("123456.789") == 20
    assert book.text.count("a_long_name") == 30
    assert "a last reason" in book.text


def test_long_fraction_in_matrix_has_full_size_digits(build_trial_book):
    import pypdfium2.raw as raw

    book = build_trial_book(r"$$\begin{bmatrix}\frac{12345678}{7} & 98765\end{bmatrix}$$")
    (text_page,) = [page for page in book.text_pages if "98765" in page.get_text_range()]
    fraction_size, integer_size = (
        raw.FPDFText_GetFontSize(text_page, text_page.search(digits).get_next()[0])
        for digits in ("12345678", "98765")
    )
    assert fraction_size == integer_size


def test_typst_syntax_in_text_is_escaped(build_trial_book):
    text = "#let x @name <b [1] // a ~ 5$ + 1_000 = *"
    book = build_trial_book(
        "Take " + re.sub(r"[^\w ]", r"\\\g<0>", text), make_code_cell('print("\\\\ ] #x")')
    )
    assert text in book.text
    assert 'print("\\\\ ] #x")' in book.text


@pytest.mark.parametrize(
    ("source", "message"),
    [(r"$\nonsense{x}$", r"01-.*ipynb.*\\nonsense"), ("Some 漢字.", "(?s)漢.*01-what")],
)
def test_unsupported_tex_or_character_error_names_lesson(
    build_trial_book, tmp_path, source, message
):
    (tmp_path / "trial.pdf").write_text("an earlier book")
    with pytest.raises(BuildError, match=message):
        build_trial_book(source)
    assert (tmp_path / "trial.pdf").read_text() == "an earlier book"


def test_extract_listing_keeps_hypotheses_and_drops_typeset_proofs():
    from publish.book.listings import extract_listing
    from publish.common.notebooks import Record

    source = (
        'import numpy as np\nSEED = 1\nm.given("a: n x 1").derive("""\n  a = a\n""")\n'
        'm.prove("M X = 0")\nexpect.mean("$\\\\beta$ is hit", b, beta)'
    )
    proof_output = Output({}, record=Record("proof", "", [], "proved"))
    cell = replace(make_code_cell(source), outputs=(proof_output,))
    assert (
        extract_listing(cell, keep_proofs=False) == 'm.given("a: n x 1")\nexpect.mean("…", b, beta)'
    )
    assert 'm.prove("M X = 0")' in extract_listing(cell, keep_proofs=True)


def test_wrap_code_keeps_syntax_tree_of_every_cell(course):
    from publish.book.listings import MAX_COLUMNS, wrap_code

    unbracketed = "total = " + " + ".join(["a_long_name"] * 30)
    sources = [cell.source for lesson in course.lessons for cell in lesson.code_cells]
    for source in [unbracketed, *sources]:
        assert ast.dump(ast.parse(wrap_code(source))) == ast.dump(ast.parse(source))
    assert max(map(len, wrap_code(unbracketed).splitlines())) <= MAX_COLUMNS


def test_no_listing_is_wide_enough_for_typst_to_wrap(course):
    from publish.book.listings import extract_listing

    cells = [cell for lesson in course.lessons for cell in lesson.code_cells]
    listings = [extract_listing(cell, keep_proofs=True) for cell in cells if not cell.tags]
    assert [line for code in listings for line in code.splitlines() if len(line) > 100] == []
