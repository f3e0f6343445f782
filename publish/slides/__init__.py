"""A reveal.js deck for each lesson that has slide metadata. See docs/book-and-slides.md."""

import argparse
import shutil
from pathlib import Path

import jinja2

from publish import BUILD
from publish.common import assets, html_passes, markup
from publish.common.course import Course, Lesson, read_course
from publish.slides.deck import create_deck

_PACKAGE_DIRECTORY = Path(__file__).parent


def has_deck(lesson: Lesson) -> bool:
    return any(cell.slide is not None for cell in lesson.cells)


def build_slides(course: Course, output_directory: Path) -> list[Path]:
    """Write `<notebook's name>.html` for each deck, and one `assets` directory that all share."""
    source = (_PACKAGE_DIRECTORY / "deck.html").read_text("utf-8")
    template = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined)
    decks = [create_deck(lesson) for lesson in course.lessons if has_deck(lesson)]
    pages = {}
    for deck in decks:
        title = markup.smarten_quotes(deck.lesson.title)
        page = template.render(deck=deck, title=title, settings=course.settings)
        pages[deck.lesson.name] = html_passes.attach_punctuation(page)
    pages = markup.typeset_pages(pages)

    _copy_assets(output_directory / "assets")
    for deck in decks:
        for url, png in deck.images.items():
            (output_directory / url).write_bytes(png)
    for name, page in pages.items():
        (output_directory / f"{name}.html").write_text(page, "utf-8")
    return [output_directory / f"{name}.html" for name in pages]


def _copy_assets(directory: Path) -> None:
    shutil.copytree(_PACKAGE_DIRECTORY / "static", directory, dirs_exist_ok=True)
    reveal_files = ("dist/reveal.js", "dist/reveal.css", "dist/plugin/notes.js")
    assets.copy_package_files("reveal.js", directory, *reveal_files)
    # The gl3d bundle includes the 2D scatter trace.
    assets.copy_package_files("plotly.js-gl3d-dist-min", directory, "plotly-gl3d.min.js")
    assets.copy_shared_scripts(directory)
    assets.copy_katex(directory)
    assets.copy_fonts(directory)
    (directory / "figures").mkdir(exist_ok=True)


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m publish slides", description="Build the decks."
    )
    parser.add_argument("--output", type=Path, default=BUILD / "slides", metavar="DIRECTORY")
    output_directory = parser.parse_args(arguments).output
    print(f"Wrote {len(build_slides(read_course(), output_directory))} decks to {output_directory}")
