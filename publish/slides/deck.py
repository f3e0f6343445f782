"""Converts a lesson's slide metadata into a deck: each slide's body and speaker notes."""

import io
import re
from dataclasses import dataclass, field

from PIL import Image, ImageOps

from publish import BuildError
from publish.common.course import Lesson
from publish.common.notebooks import Cell, Json, Output
from publish.slides import blocks

_OVERLINES = {"simulation": "Simulation", "data": "On the data", "counterexample": "Counterexample"}


@dataclass
class Slide:
    kind: str
    overline: str  # the small line above the title
    blocks: list[str]  # HTML. The browser may move a whole block to a further slide.
    title: str = ""
    notes: str = ""


@dataclass
class Deck:
    lesson: Lesson
    title_notes: str = ""  # the speaker notes of the title slide
    slides: list[Slide] = field(default_factory=list)
    images: dict[str, bytes] = field(default_factory=dict)
    has_interactive_figures: bool = False


def create_deck(lesson: Lesson) -> Deck:
    cells = lesson.cells
    slide_indices = [index for index, cell in enumerate(cells) if cell.slide is not None]
    deck = Deck(lesson, title_notes=blocks.render_prose(_extract_notes(cells[: slide_indices[0]])))
    for index, end in zip(slide_indices, [*slide_indices[1:], len(cells)], strict=True):
        cell, location = cells[index], f"{lesson.path.name}, cell {index + 1}"
        title, text = _parse_slide_metadata(cell.slide, location)
        slides = _create_slides(cell, text, deck)
        if not slides:
            raise BuildError(
                f'{location} has slide metadata, but no theorem or output to show. Add a "text".'
            )
        lead_in = _extract_notes(cells[:index]).rpartition("\n\n")[2]
        notes = blocks.render_lead_in(lead_in) + blocks.render_prose(
            _extract_notes(cells[index:end])
        )
        for slide in slides:
            slide.title, slide.notes = blocks.render_inline(title), slide.notes or notes
        deck.slides += slides
    return deck


def _parse_slide_metadata(metadata: object, location: str) -> tuple[str, str]:
    match metadata:
        case {"title": str(title), **rest} if title.strip() and set(rest) <= {"text"}:
            if isinstance(text := rest.get("text", ""), str):
                return title, text
    raise BuildError(
        f'{location}: slide metadata must be {{"title": "…"}}, with an optional "text", '
        f"not {metadata!r}."
    )


def _extract_notes(cells: tuple[Cell, ...]) -> str:
    """Return the cells' prose and verdicts, as Markdown without headings."""
    parts = []
    for cell in cells:
        if cell.kind == "markdown":
            parts.append(re.sub(r"(?m)^#+ .*", "", cell.source).strip())
        elif cell.slide:
            parts += [blocks.get_verdict_line(output) for output in cell.outputs if output.record]
    return "\n\n".join(filter(None, parts))


def _create_slides(cell: Cell, text: str, deck: Deck) -> list[Slide]:
    if cell.kind == "markdown":
        if text:
            return [Slide("points", "", blocks.render_points(text))]
        return [
            Slide("statement", "", [blocks.render_theorem(statement)])
            for statement in cell.statements
        ]
    if cell.exercises:
        slides = [slide for spec in cell.exercises for slide in _create_exercise_slides(spec)]
    elif cell.figures:
        return _create_figure_slides(cell, text, deck)
    else:
        slides = _create_output_slides(cell, text, deck.lesson)
    if text and not slides:
        return [Slide("points", "", blocks.render_points(text))]
    if text:
        above, below = blocks.render_remarks(text)
        slides[0].blocks = above + slides[0].blocks + below
    return slides


def _create_figure_slides(cell: Cell, text: str, deck: Deck) -> list[Slide]:
    """Return a slide for each figure, with `text` on the first, and add the images to `deck`."""
    slides = []
    for index, figure in enumerate(cell.figures):
        image_url = f"assets/figures/{deck.lesson.name}-{len(deck.images) + 1}.png"
        deck.images[image_url] = _crop_margins(figure.png)
        deck.has_interactive_figures |= bool(figure.plotly)
        block = blocks.render_figure(figure, image_url, "" if index else text)
        slides.append(Slide("figure-slide", "", [block]))
    return slides


def _crop_margins(png: bytes) -> bytes:
    """Remove the white margins of `png`, which are wide around 3D and equal-aspect axes."""
    image = Image.open(io.BytesIO(png))
    bounding_box = ImageOps.invert(image.convert("L")).getbbox()
    buffer = io.BytesIO()
    image.crop(bounding_box).save(buffer, "PNG")
    return buffer.getvalue()


def _is_redundant(output: Output, text: str) -> bool:
    """Return whether `text` already contains every number in a table or a printed line."""
    output_numbers, text_numbers = (
        set(re.findall(r"\d+\.?\d+", source)) for source in (output.data["text/plain"], text)
    )
    return bool(output_numbers) and output_numbers <= text_numbers


def _create_output_slides(cell: Cell, text: str, lesson: Lesson) -> list[Slide]:
    """Return one slide on which the cell's outputs appear in turn."""
    overline = _OVERLINES.get(cell.records[0].kind, "Proof") if cell.records else ""
    statement_cells = [
        other
        for other in lesson.cells
        if set(other.get_tag_ids("result")) & set(cell.get_tag_ids("proof"))
    ]
    statements = [statement for other in statement_cells for statement in other.statements]
    # A theorem's number appears only in its box, which a slide's "text" replaces.
    is_stated = any(
        other.statements and isinstance(other.slide, dict) and not other.slide.get("text")
        for other in statement_cells
    )
    if overline == "Proof" and len(statements) == 1 and is_stated:
        overline = f"Proving {statements[0].kind} {statements[0].number}"
    outputs = [
        output for output in cell.outputs if output.markdown or not _is_redundant(output, text)
    ]
    body = [
        blocks.render_output(output, is_fragment=index > 0) for index, output in enumerate(outputs)
    ]
    return [Slide("results", overline, body)] if body else []


def _create_exercise_slides(spec: Json) -> list[Slide]:
    """Return a slide for the question, and one for its answer."""
    prompt, notes = spec["prompt"], f"**Hint.** {spec['hint']}"
    if spec["kind"] not in ("choice", "flaw"):
        question, answer = [blocks.render_prose(prompt)], []
        solution = spec["solution"]
    else:
        # The prompt ends with its options as a list, and the solution begins with the right one.
        is_choice = spec["kind"] == "choice"
        options = spec["options" if is_choice else "lines"]
        labels = [
            chr(ord("a") + index) if is_choice else str(index + 1) for index in range(len(options))
        ]
        answer_index = labels.index(str(spec["answer"]))
        rows = [(label, text) for label, (text, _) in zip(labels, options, strict=True)]
        question = [blocks.render_prose(prompt.rpartition("\n\n")[0]), blocks.render_options(rows)]
        answer = [blocks.render_options([rows[answer_index]], "correct" if is_choice else "flawed")]
        solution = re.sub(r"^\*\*[^*]+\*\* ", "", spec["solution"])
        for label, (_, reason) in zip(labels, options, strict=True):
            notes += f"\n\n**{label}.** {reason}"
    notes_html = blocks.render_prose(notes)
    return [
        Slide(
            "question", "A question for the room", [blocks.group_blocks(question)], notes=notes_html
        ),
        Slide(
            "answer",
            "The flaw" if spec["kind"] == "flaw" else "The answer",
            answer + blocks.render_points(solution, incremental=False),
            notes=notes_html,
        ),
    ]
