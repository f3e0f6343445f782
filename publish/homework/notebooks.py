"""A problem set as an nbgrader source notebook, and the cells that personalize a copy of it."""

import ast
import json
import re
import textwrap
from string import ascii_lowercase
from typing import Any

import numpy as np
from nbformat import NotebookNode, v4

from hatmatrix._formatting import escape_markdown
from hatmatrix.homework import CELL_TIMEOUT, REPS, build_inputs
from publish.homework.datasets import Dataset
from publish.homework.problem_sets import FORMAT_VERSION, Problem, ProblemSet, add_error_context

# The distributions that every sandbox provides, beside hatmatrix.
STANDARD_PACKAGES = ("numpy", "scipy", "pandas", "matplotlib", "sympy", "plotly", "formulaic")
MAX_TRIAL_LENGTH = 50_000  # characters

SETUP_CODE = """\
import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

import hatmatrix as hm
from hatmatrix import homework
from hatmatrix.teaching import use_style

use_style()
homework.time_cells()
rng = np.random.default_rng(0)"""

_INSTRUCTIONS = """\
**How to answer.** Run the cells in order. Replace each `...` with your work, and add cells if you \
need them. The locked cell after an answer tells you whether it can be read. For a derivation it \
also checks every step, so you can go on until it passes.

- Compute numbers from `data`, with NumPy or the library, and leave them unrounded. A typed number \
needs four significant digits.
- A function or simulation is tried on inputs that you have not seen, so it must use its arguments \
and not `data`.
- The marker has Python's standard library, `hatmatrix` and these packages: {packages}. Import no \
others. It has no internet connection, and none of your files.
- Before you hand in this file, restart the kernel, run all the cells and save. It will be run \
again from the top, and a cell is stopped after {timeout} seconds."""

_SAMPLE_NOTICE = "*This is a sample copy. Your own has your name here, and other data.*"
# The marker reads the prompt, to recognize a sentence that assumes the goal.
_PUBLIC_KEYS = ("prompt", "model", "goal", "facts", "most_facts", "require_reasons", "starter")
_KERNELSPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}
_DATA_STATEMENT = re.compile(
    r'''data = (pd\.read_csv\(io\.StringIO\(""".*?"""\)\)'''
    r'''|homework\.read_data\(""".*?\n""", [^\n]*'''
    r"""|homework\.select_data\([^\n]*)""",
    flags=re.S,
)
_OWNER_STATEMENT = re.compile(r"\*\*For (?:.* \((\S+)\)|(\S+))\.\*\* The data in this copy")


def format_marks(points: float) -> str:
    return "1 mark" if points == 1 else f"{points:g} marks"


def get_cell_id(cell: NotebookNode) -> str | None:
    """Return the nbgrader id of one of the set's cells, or None for a cell that was added."""
    return cell.metadata.get("nbgrader", {}).get("grade_id")


def _create_cell(
    cell_type: str, cell_id: str, source: str, is_answer: bool = False, points: float | None = None
) -> NotebookNode:
    grading: dict[str, Any] = {"schema_version": 3, "grade_id": cell_id, "task": False}
    grading |= {"solution": is_answer, "locked": not is_answer, "grade": points is not None}
    if points is not None:
        grading["points"] = points
    create = v4.new_code_cell if cell_type == "code" else v4.new_markdown_cell
    return create(source, id=cell_id[-64:], metadata={"nbgrader": grading})


def _collapse_source(cell: NotebookNode) -> NotebookNode:
    cell.metadata.jupyter = {"source_hidden": True}
    return cell


def _format_string_literal(text: str) -> str:
    """Return a triple-quoted Python literal that keeps the lines of `text` readable."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    escaped = re.sub(r"[^\S \n]|\0", lambda match: ascii(match[0])[1:-1], escaped)
    return f'"""\\\n{escaped}"""'


def format_data_cell(dataset: Dataset) -> str:
    """Return the code that sets `data`, for the student and the marker alike."""
    literal = _format_string_literal(dataset.csv_text)
    if dataset.schema:
        return f"# Your data\ndata = homework.read_data({literal}, {dataset.schema!r})\ndata.head()"
    return f"# Your data\ndata = pd.read_csv(io.StringIO({literal}))\ndata.head()"


def format_pool_cell(pool: str) -> str:
    """Return the code that sets `data` in the class file."""
    return f'# Your data\ndata = homework.select_data(student_id, "{pool}")\ndata.head()'


def strip_dataset(source: str) -> str:
    """Return a cell's `source` without the statement that embeds the data."""
    return _DATA_STATEMENT.sub("", source).strip()


def _format_details(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def _format_prompt(problem: Problem) -> str:
    worth = format_marks(problem.points) if problem.points else "not marked"
    parts = [f"## {problem.number}. {problem.title} ({worth})"]
    if problem.kind == "derivation":
        facts = _format_details("Facts to cite", problem.spec["facts_table"])
        parts += [problem.spec["prompt"], facts]
    else:
        parts.append(problem.prompt)
    if problem.kind == "simulation":
        parts.append(
            f"Return an array with one number for each of the `reps` replications, drawn with "
            f"`rng`. The marker compares the distribution of {REPS:,} of yours with its own."
        )
    if problem.options:
        pairs = zip(ascii_lowercase, problem.options, strict=False)
        parts.append("\n".join(f"- **{letter}.** {option}" for letter, option in pairs))
        parts.append(f'Set `{problem.answers[0]}` to one letter in quotes, such as `"a"`.')
    if problem.rubric and problem.points:
        rows = (f"- {label} ({format_marks(points)})" for points, label, _ in problem.rubric)
        parts.append("\n".join(rows))
    if problem.hint:
        parts.append(_format_details("Hint", problem.hint))
    return "\n\n".join(parts)


def format_mark_scheme(problem: Problem) -> str:
    return "\n".join(
        f"- **{label}** ({format_marks(points)}). {criterion}"
        for points, label, criterion in problem.rubric
    )


def _format_proof(problem: Problem, proof: str) -> str:
    return f'{problem.variable_names[0]} = r"""\n{textwrap.indent(proof, "    ")}\n"""'


def format_starter(problem: Problem) -> str:
    """Return the code that the student finds in an answer cell."""
    if problem.kind in ("number", "choice"):
        return "\n".join(f"{name} = ..." for name in problem.variable_names)
    if problem.kind == "derivation":
        return _format_proof(problem, problem.spec["starter"])
    definition = problem.function_definition
    summary = ast.get_docstring(definition)
    docstring = f'    """{summary}"""\n' if summary else ""
    return f"def {definition.name}({ast.unparse(definition.args)}):\n{docstring}    ..."


def format_solution(problem: Problem) -> str:
    """Return the solution as a student would enter it."""
    if problem.kind == "derivation":
        return _format_proof(problem, problem.solution)
    return problem.solution


def _format_literal(value: Any) -> str:
    """Return code for `value`. Raise ValueError unless it is made of arrays and literals."""
    if isinstance(value, np.ndarray):
        return f"np.array({_format_literal(value.tolist())})"
    if isinstance(value, list | tuple):
        items = "".join(f"{_format_literal(item)}, " for item in value)
        return f"[{items.removesuffix(', ')}]" if isinstance(value, list) else f"({items.strip()})"
    text = repr(value.item() if isinstance(value, np.generic) else value)
    ast.literal_eval(text)
    return text


def _format_trial(problem: Problem) -> str:
    """Return the arguments on which the check cell times a simulation.

    They are the first hidden input, drawn with another seed.
    """
    inputs = build_inputs(problem.inputs, input_seed=1)
    try:
        trial = _format_literal(inputs[0])
    except ValueError, SyntaxError:
        return ""
    return f", trial={trial}, call_count={len(inputs)}" if len(trial) <= MAX_TRIAL_LENGTH else ""


def _format_check(problem: Problem) -> str:
    names = ", ".join(map(json.dumps, problem.variable_names))
    if problem.kind == "number":
        return f"homework.numbers(globals(), {names})"
    if problem.kind == "choice":
        return f"homework.choice(globals(), {names}, {problem.options!r})"
    if problem.kind == "derivation":
        spec = "".join(
            f"\n    {key}={problem.spec[key]!r}," for key in _PUBLIC_KEYS if key in problem.spec
        )
        return f"homework.derivation(\n    globals(),\n    {names},{spec}\n)"
    trial = reps = ""
    if problem.kind == "simulation":
        trial, reps = _format_trial(problem), f", reps={REPS}"
    return (
        f"homework.function(globals(), {names}{trial})\n### BEGIN HIDDEN TESTS\n"
        f"homework.calls(globals(), {names}, {_format_string_literal(problem.inputs)}{reps})\n"
        "### END HIDDEN TESTS"
    )


def _create_problem_cells(problem: Problem) -> list[NotebookNode]:
    prompt = _create_cell("markdown", f"{problem.id}_prompt", _format_prompt(problem))
    if problem.kind == "written":
        text = f"{problem.solution}\n\n{format_mark_scheme(problem)}"
        return [
            prompt,
            _create_cell("markdown", problem.answer_cell_id, text, True, problem.points),
        ]
    solution = f"### BEGIN SOLUTION\n{format_solution(problem)}\n### END SOLUTION"
    check = f"# Check problem {problem.number}\n{_format_check(problem)}"
    cells = [
        prompt,
        _create_cell(
            "code", problem.answer_cell_id, f"{format_starter(problem)}\n{solution}", True
        ),
        _collapse_source(
            _create_cell("code", problem.graded_cell_id, check, False, problem.points)
        ),
    ]
    if problem.then:
        body = textwrap.indent(problem.then, "    ")
        code = f"if homework.is_written({problem.variable_names[0]}):\n{body}"
        cells.append(_create_cell("code", f"{problem.id}_then", code))
    return cells


def build_source_notebook(problem_set: ProblemSet, dataset: Dataset) -> NotebookNode:
    packages = ", ".join(f"`{name}`" for name in (*STANDARD_PACKAGES, *problem_set.packages))
    introduction = [
        problem_set.introduction,
        f"There are {format_marks(problem_set.total_points)}.",
        _INSTRUCTIONS.format(packages=packages, timeout=CELL_TIMEOUT),
    ]
    cells = [
        _create_cell("markdown", "title", f"# {problem_set.title}"),
        _create_cell("markdown", "student", _SAMPLE_NOTICE),
        _create_cell("markdown", "introduction", "\n\n".join(introduction)),
        _create_cell("code", "setup", SETUP_CODE),
        _collapse_source(_create_cell("code", "data", format_data_cell(dataset))),
    ]
    for problem in problem_set.problems:
        with add_error_context(problem_set.locate(problem)):
            cells += _create_problem_cells(problem)
    for cell in cells:
        if cell.cell_type == "markdown":
            cell.source = problem_set.embed_images(cell.source)
    metadata = {"version": FORMAT_VERSION, "set": problem_set.name}
    return v4.new_notebook(cells=cells, metadata={"kernelspec": _KERNELSPEC, "hatmatrix": metadata})


def replace_sources(notebook: NotebookNode, **source_by_id: str) -> None:
    for cell in notebook.cells:
        cell.source = source_by_id.get(get_cell_id(cell) or "", cell.source)


def personalize_notebook(
    notebook: NotebookNode, student_id: str, name: str, dataset: Dataset
) -> None:
    """Put a student's name, id and data in `notebook`."""
    owner = escape_markdown(f"{name} ({student_id})" if name else student_id)
    replace_sources(
        notebook,
        student=f"**For {owner}.** The data in this copy are yours alone.",
        data=format_data_cell(dataset),
    )
    notebook.metadata.hatmatrix["student"] = student_id


def parse_owner_id(source: str) -> str | None:
    """Return the id that `personalize_notebook` wrote, if `source` is that cell's."""
    match = _OWNER_STATEMENT.match(source[:1000])
    return (match[1] or match[2]).replace("\\", "") if match else None
