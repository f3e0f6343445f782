"""The book's chapters and back matter, as Typst sources and images."""

import re
from importlib.metadata import version

from publish.book import back_matter
from publish.book.formulas import FormulaConverter
from publish.book.listings import extract_listing, wrap_code
from publish.book.typst_writer import (
    TypstWriter,
    escape_markup,
    format_array,
    format_call,
    format_content,
    format_string,
    list_heading_ids,
)
from publish.common.course import Course, Lesson
from publish.common.glossary import read_glossary
from publish.common.notebooks import STATEMENT_PATTERN, Cell, Figure, Json, Output

_IMPORT = '#import "elements.typ": *\n\n'
_CAPTION_PATTERN = re.compile(r"\*\*(Figure \w+\.\d+)\.\*\* *(.*)", flags=re.S)


def _get_exercise_number(spec: Json) -> str:
    return str(spec["title"].split()[0])


def _list_link_targets(lesson: Lesson) -> set[str]:
    statements = [statement for cell in lesson.cells for statement in cell.statements]
    return {
        lesson.path.name,
        *(f"{lesson.path.name}#{anchor}" for anchor in list_heading_ids(lesson)),
        *(f"{statement.kind} {statement.number}" for statement in statements),
        *(
            match[1]
            for figure in lesson.figures
            if (match := _CAPTION_PATTERN.match(figure.caption))
        ),
        *(f"Exercise {_get_exercise_number(spec)}" for spec in lesson.exercises),
    }


class Manuscript:
    def __init__(self, course: Course) -> None:
        self.course, self.formulas = course, FormulaConverter()
        self.targets = {name for lesson in course.lessons for name in _list_link_targets(lesson)}
        self.images: dict[str, bytes] = {}

    def render_files(self) -> dict[str, bytes]:
        """Return the sources and images by file name. The entry point is main.typ."""
        sources, body, hints, solutions = {}, "", "", ""
        glossary = read_glossary(self.course)
        for lesson in self.course.lessons:
            writer = TypstWriter(
                lesson.path.name, self.targets, self.formulas, list_heading_ids(lesson), glossary
            )
            if lesson.part and lesson is self.course.parts[lesson.part][0]:
                names = format_array(
                    [format_string(member.path.name) for member in self.course.parts[lesson.part]]
                )
                title = format_content(escape_markup(lesson.part.title))
                body += format_call("part", format_string(lesson.part.numeral), title, names) + "\n"
            # A file each, so that Typst's messages name the lesson.
            sources[f"{lesson.name}.typ"] = _IMPORT + self._render_chapter(lesson, writer)
            body += f"#include {format_string(f'{lesson.name}.typ')}\n"
            heading = (
                format_call(
                    "answers-heading",
                    format_content(escape_markup(f"{lesson.label}. {lesson.title}")),
                )
                + "\n\n"
            )
            for spec in lesson.exercises:
                number = format_string(_get_exercise_number(spec))
                start = heading if spec is lesson.exercises[0] else ""
                hints += (
                    start
                    + format_call("hint", number, writer.convert_argument(spec["hint"]))
                    + "\n\n"
                )
                solutions += (
                    start
                    + format_call(
                        "solution", number, writer.convert_argument(_format_solution(spec))
                    )
                    + "\n\n"
                )
        reference = back_matter.render_reference(self.course, glossary, self.targets, self.formulas)
        settings = self.course.settings
        parts = [
            format_string(version("hatmatrix")),
            *map(format_string, (settings.name, settings.title, settings.instructor)),
            *map(format_content, (body, hints, solutions, reference)),
            back_matter.format_index(glossary, self.targets),
        ]
        sources["main.typ"] = f'{_IMPORT}#import "book.typ": *\n\n{format_call("book", *parts)}'
        sources = self.formulas.substitute_formulas(sources)
        return {name: source.encode() for name, source in sources.items()} | self.images

    def _render_chapter(self, lesson: Lesson, writer: TypstWriter) -> str:
        title = format_content(escape_markup(lesson.title))
        blocks = [
            format_call(
                "chapter", format_string(lesson.label), format_string(lesson.path.name), title
            )
        ]
        for cell in lesson.cells:
            if cell.kind == "markdown":
                blocks += _render_prose(cell, writer, has_title=cell is lesson.cells[0])
            elif "answer" not in cell.tags:
                # The opening lesson teaches the checker's notation, so its proof calls are kept.
                if code := extract_listing(cell, keep_proofs=lesson is self.course.all_lessons[0]):
                    blocks.append(format_call("listing", format_string(code)))
                blocks += [self._render_output(output, writer) for output in cell.outputs]
        return "\n\n".join(blocks)

    def _render_output(self, output: Output, writer: TypstWriter) -> str:
        if output.figure:
            return self._render_figure(output.figure, writer)
        if output.exercise:
            return _render_exercise(output.exercise, writer)
        if output.markdown:
            return _render_markdown_output(output.markdown, writer)
        if "text/html" in output.data:
            return format_call(
                "html-output", format_content(writer.convert_html(output.data["text/html"]))
            )
        return format_call("text-output", format_string(output.data["text/plain"].rstrip()))

    def _render_figure(self, figure: Figure, writer: TypstWriter) -> str:
        filename = f"figure-{len(self.images)}.png"
        self.images[filename] = figure.png
        match = _CAPTION_PATTERN.match(figure.caption)
        name, caption = match.groups() if match else ("", figure.caption)
        caption += _describe_slider_values(figure)
        arguments = map(format_string, (name, filename, figure.description))
        return format_call(
            "captioned-figure", *arguments, str(figure.width), writer.convert_argument(caption)
        )


def _describe_slider_values(figure: Figure) -> str:
    """Return a sentence that gives the value at which each slider's still image was drawn."""
    values = [
        slider["currentvalue"]["prefix"] + slider["steps"][slider["active"]]["label"]
        for slider in (figure.plotly or {}).get("layout", {}).get("sliders", [])
    ]
    description = " and ".join(values).replace(" = ", "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}")
    return f" *Drawn for {description}.*" if values else ""


def _render_prose(cell: Cell, writer: TypstWriter, *, has_title: bool) -> list[str]:
    source = cell.source.partition("\n")[2] if has_title else cell.source
    segments = STATEMENT_PATTERN.split(source)[:: STATEMENT_PATTERN.groups + 1]
    blocks = [writer.convert_markdown(segments[0])]
    for statement, after in zip(cell.statements, segments[1:], strict=True):
        name = format_string(f"{statement.kind} {statement.number}")
        theorem = format_call(
            "theorem",
            name,
            writer.convert_argument(statement.name),
            writer.convert_argument(statement.body),
        )
        blocks += [theorem, writer.convert_markdown(after)]
    return blocks


def _render_markdown_output(markdown: str, writer: TypstWriter) -> str:
    """Convert an output's Markdown, in which a tick or a cross begins the verdict."""
    match = re.search(r"^([✓✗]) (.*)", markdown, flags=re.M | re.S)
    if not match:
        return writer.convert_markdown(markdown)
    verdict = re.sub(r"^(\*\*[^*]+\*\* )?\$(?=[^$]*\\frac)", r"\g<0>\\displaystyle ", match[2])
    check = format_call("verdict", str(match[1] == "✓").lower(), writer.convert_argument(verdict))
    return writer.convert_markdown(markdown[: match.start()]) + check


def _render_exercise(spec: Json, writer: TypstWriter) -> str:
    body = writer.convert_markdown(spec["prompt"])
    if spec["kind"] == "function":
        body += format_call("listing", format_string(wrap_code(spec["starter"])))
    elif "\n" in spec["starter"]:
        body += format_call("text-output", format_string(spec["starter"]))
    facts = re.findall(r"(?m)^\| `(.*?)` \| (.*) \|$", spec.get("facts_table", ""))
    if facts:
        # A fact that is cited by its equation needs no name.
        fact_texts = [
            statement if "=" in name or ">" in name else f"`{name}`: {statement}"
            for name, statement in facts
        ]
        body += format_call("facts", *map(writer.convert_argument, fact_texts))
    level = format_content(escape_markup(spec["title"].partition(" ")[2]))
    return format_call(
        "exercise", format_string(_get_exercise_number(spec)), level, format_content(body)
    )


def _format_solution(spec: Json) -> str:
    """Return the solution, with the feedback that the notebook shows only after an answer."""
    reasons = [
        f"- **{letter}.** {reason}"
        for letter, (_, reason) in zip("abcdefghij", spec.get("options", []), strict=False)
    ]
    points = [f"- {point}" for point in spec.get("points", [])]
    parts = [spec["solution"], "A full answer makes these points." if points else ""]
    return "\n\n".join([*parts, "\n".join(reasons + points)])
