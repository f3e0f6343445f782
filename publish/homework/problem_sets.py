"""Reading and checking a problem set's TOML file."""

import ast
import base64
import keyword
import mimetypes
import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from string import ascii_lowercase
from typing import Any
from urllib.parse import unquote

from hatmatrix import exercises as ex
from hatmatrix.exercises.derivations.goals import Goal
from hatmatrix.proof import from_json
from publish.homework import HomeworkError

BUILTIN_SETS = Path(__file__).parent / "sets"
FORMAT_VERSION = 1
MAX_POINTS = 1000
MAX_IMAGE_BYTES = 5_000_000
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")

_NAME_PATTERN = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_IMAGE_PATTERNS = (
    re.compile(r'(!\[[^\]]*\]\()\s*<?([^()<>"\n]+?)>?(\s+"[^"]*"\s*\)|\s*\))'),
    re.compile(r"""(<img\s[^>]*?src=["'])([^"']+)(["'])"""),
)
_NUMBER = (int, float)
_TYPE_BY_KEY: dict[str, Any] = {
    "version": int,
    "most_facts": int,
    "require_reasons": bool,
    "points": _NUMBER,
    "tolerance": _NUMBER,
    "model": dict,
    **dict.fromkeys(
        ["problem", "packages", "answers", "options", "facts", "mistakes", "rubric"], list
    ),
}
# The required and the optional keys of each kind, beside id, kind, title and prompt.
_KEYS_BY_KIND = {
    "number": ("solution points answers", "hint comment mistakes tolerance"),
    "choice": ("points options", "solution answer answers hint comment mistakes"),
    "derivation": (
        "solution points model goal",
        "hint comment mistakes facts most_facts require_reasons",
    ),
    "function": ("solution points inputs", "hint comment mistakes then"),
    "simulation": ("solution points inputs", "hint comment mistakes then"),
    "written": ("solution rubric", "hint points"),
}
_RESERVED_NAMES = {"data", "np", "pd", "plt", "stats", "hm", "homework", "rng", "student_id"}


@contextmanager
def add_error_context(location: str) -> Iterator[None]:
    """Convert any error from an author's text or code to a HomeworkError that names `location`."""
    try:
        yield
    except HomeworkError as error:
        raise HomeworkError(f"{location}: {error}") from None
    except Exception as error:
        raise HomeworkError(f"{location}: {type(error).__name__}: {error}") from error


@dataclass(frozen=True)
class Problem:
    """The fields are the keys of a [[problem]] table. With 0 `points`, a problem is void."""

    number: int
    id: str
    kind: str
    title: str
    prompt: str
    solution: str
    points: float
    hint: str = ""
    comment: str = ""
    mistakes: list[list[str]] = field(default_factory=list)
    answers: list[str] = field(default_factory=list)
    options: list[str] = field(default_factory=list)
    tolerance: float | None = None
    model: dict[str, Any] = field(default_factory=dict)
    goal: str = ""
    facts: list[str] | None = None
    most_facts: int = 1
    require_reasons: bool = False
    inputs: str = ""
    then: str = ""
    rubric: list[list[Any]] = field(default_factory=list)

    @property
    def answer_cell_id(self) -> str:
        return f"{self.id}_answer"

    @property
    def graded_cell_id(self) -> str:
        return self.answer_cell_id if self.kind == "written" else f"{self.id}_check"

    @property
    def variable_names(self) -> list[str]:
        """The variables in which the student answers."""
        if self.kind == "derivation":
            return [f"proof_{self.id.replace('-', '_')}"]
        return [self.function_definition.name] if self.inputs else self.answers

    @cached_property
    def function_definition(self) -> ast.FunctionDef:
        """The function to be written: the last that the solution defines."""
        body = ast.parse(self.solution).body
        definitions = [node for node in body if isinstance(node, ast.FunctionDef)]
        if not definitions:
            raise HomeworkError("`solution` must define a function.")
        return definitions[-1]

    @cached_property
    def spec(self) -> dict[str, Any]:
        """A derivation's exercise spec, as in the lessons but without the proof."""
        model = from_json(self.model)
        left_side = Goal.parse(self.goal, model.scope).step.typed_sides[0]
        return ex.derivation(
            self.id,
            self.title,
            prompt=self.prompt,
            model=model,
            goal=self.goal,
            proof=f"{left_side} = {left_side}",
            hint=self.hint or "None.",
            solution=self.comment,
            facts=self.facts,
            most_facts=self.most_facts,
            require_reasons=self.require_reasons,
            mistakes={mistake[0]: mistake[1] for mistake in self.mistakes},
        ).spec


@dataclass(frozen=True)
class ProblemSet:
    """Relative paths in `data` start at `directory`. `images` maps a link to its data URI."""

    name: str
    title: str
    introduction: str
    data: str
    problems: tuple[Problem, ...]
    packages: tuple[str, ...]
    path: Path
    directory: Path
    images: dict[str, str]

    @property
    def total_points(self) -> float:
        return sum(problem.points for problem in self.problems)

    def locate(self, problem: Problem) -> str:
        """Return the location of `problem`, for error messages."""
        return f"{self.path}: problem {problem.number}"

    def embed_images(self, markdown: str) -> str:
        """Replace links to the set's image files with data URIs, so that a notebook is one file."""
        for pattern in _IMAGE_PATTERNS:
            markdown = pattern.sub(
                lambda match: match[1] + (self.images.get(match[2]) or match[2]) + match[3],
                markdown,
            )
        return markdown


def _validate_keys(table: dict[str, Any], required: str, optional: str = "") -> None:
    allowed = [*required.split(), *optional.split()]
    if unknown := [key for key in table if key not in allowed]:
        raise HomeworkError(f"`{unknown[0]}` is not a key here. Use {', '.join(allowed)}.")
    if missing := [key for key in required.split() if table.get(key, "") in ("", [], {})]:
        raise HomeworkError(f"`{missing[0]}` is missing or empty.")
    for key, value in table.items():
        expected_type = _TYPE_BY_KEY.get(key, str)
        if not isinstance(value, expected_type) or isinstance(value, bool) != (
            expected_type is bool
        ):
            raise HomeworkError(f"`{key}` cannot be {value!r}.")
    for key in "packages", "answers", "options":
        if not all(isinstance(item, str) for item in table.get(key, [])):
            raise HomeworkError(f"`{key}` must be a list of strings, not {table[key]!r}.")


def _validate_rows(key: str, rows: list[Any], *types: Any) -> None:
    for row in rows:
        has_length = isinstance(row, list) and len(row) == len(types)
        if not has_length or not all(map(isinstance, row, types, strict=False)):
            raise HomeworkError(
                f"each entry of `{key}` is a list of {len(types)} items, unlike {row!r}."
            )


def _normalize_choice(table: dict[str, Any]) -> None:
    """Express a fixed `answer` as solution code, like an answer that depends on the data."""
    if not 2 <= len(table["options"]) <= len(ascii_lowercase):
        raise HomeworkError(f"`options` needs 2 to 26 entries, but has {len(table['options'])}.")
    names = table.setdefault("answers", [f"choice_{table['id'].replace('-', '_')}"])
    if len(names) != 1:
        raise HomeworkError(f"`answers` of a choice has one name, not {names!r}.")
    if "answer" in table:
        table["solution"] = f"{names[0]} = {table.pop('answer')!r}"
    elif "solution" not in table:
        raise HomeworkError(f"give the correct `answer`, or a `solution` that sets `{names[0]}`.")


def _parse_problem(number: int, table: dict[str, Any]) -> Problem:
    if (kind := table.get("kind")) not in _KEYS_BY_KIND:
        raise HomeworkError(f"`kind` must be one of {', '.join(_KEYS_BY_KIND)}, not {kind!r}.")
    if kind == "choice" and "options" not in table:
        raise HomeworkError(
            'a choice needs `options`, such as options = ["Higher", "Lower"] with answer = "a". '
            'For a computed value, use kind = "number".'
        )
    required, optional = _KEYS_BY_KIND[kind]
    _validate_keys(table, f"id kind title prompt {required}", optional)
    mistake_length = 2 if kind in ("derivation", "choice") else 3
    _validate_rows("mistakes", table.get("mistakes", []), *[str] * mistake_length)
    _validate_rows("rubric", table.get("rubric", []), _NUMBER, str, str)
    table = {
        key: value.strip("\n") if isinstance(value, str) else value for key, value in table.items()
    }
    if kind == "choice":
        _normalize_choice(table)
    if kind == "written":
        rubric_points = sum(row[0] for row in table["rubric"])
        if table.setdefault("points", rubric_points) not in (0, rubric_points):
            raise HomeworkError(
                f"`points` is {table['points']}, but `rubric` adds up to {rubric_points}."
            )
    problem = Problem(number, **table)
    if not _NAME_PATTERN.fullmatch(problem.id):
        raise HomeworkError(f"`id` is lower-case words joined by hyphens, not {problem.id!r}.")
    if not 0 <= problem.points <= MAX_POINTS:
        raise HomeworkError(f"`points` must be from 0 to {MAX_POINTS}, not {problem.points}.")
    for name in problem.variable_names:
        if not name.isidentifier() or keyword.iskeyword(name) or name in _RESERVED_NAMES:
            raise HomeworkError(f"an answer cannot be called `{name}`.")
    for target, *_ in problem.mistakes:
        if kind == "number" and target not in problem.answers:
            raise HomeworkError(f"a mistake names `{target}`, which is not in `answers`.")
        if problem.inputs and target not in problem.solution:
            raise HomeworkError(f"a mistake replaces `{target}`, which is not in the solution.")
    return problem


def _iterate_strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _iterate_strings(item)


def _read_image(path: Path) -> str:
    """Return the data URI of `path`, or "" if there is no such file."""
    if not path.is_file():
        return ""
    media_type = mimetypes.guess_file_type(path)[0]
    if media_type not in IMAGE_TYPES or path.stat().st_size > MAX_IMAGE_BYTES:
        raise HomeworkError(
            f"the image {path.name} must be a PNG, JPEG, GIF or WebP file of at most "
            f"{MAX_IMAGE_BYTES // 10**6} MB. Convert it."
        )
    return f"data:{media_type};base64,{base64.b64encode(path.read_bytes()).decode()}"


def _read_images(table: dict[str, Any], directory: Path) -> dict[str, str]:
    links = [
        match[2]
        for text in _iterate_strings(table)
        for pattern in _IMAGE_PATTERNS
        for match in pattern.finditer(text)
        if not re.match(r"\w{2,}:", match[2])  # a URL, and not a Windows drive
    ]
    return {link: _read_image(directory / unquote(link)) for link in links}


def read_problem_set(
    path: Path, directory: str | None = None, images: dict[str, str] | None = None
) -> ProblemSet:
    """Read the set that is named after `path`.

    For a course's copy of the file, `directory` and `images` are those of the original.
    """
    with add_error_context(str(path)):
        if not _NAME_PATTERN.fullmatch(path.stem):
            raise HomeworkError("name the file in lower-case words joined by hyphens.")
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if table.get("version") != FORMAT_VERSION:
            raise HomeworkError(f"the file must begin with `version = {FORMAT_VERSION}`.")
        _validate_keys(table, "version title introduction data problem", "packages")
        problems = []
        for number, entry in enumerate(table["problem"], 1):
            with add_error_context(f"problem {number}"):
                problems.append(_parse_problem(number, entry))
        ids = [problem.id for problem in problems]
        variable_names = [name for problem in problems for name in problem.variable_names]
        for names in ids, variable_names:
            if duplicates := [name for name, count in Counter(names).items() if count > 1]:
                raise HomeworkError(
                    f"`{duplicates[0]}` is used twice. Ids and answers' names must be unique."
                )
        return ProblemSet(
            name=path.stem,
            title=table["title"],
            introduction=table["introduction"].strip(),
            data=table["data"],
            problems=tuple(problems),
            packages=tuple(table.get("packages", ())),
            path=path,
            directory=Path(directory or path.parent).resolve(),
            images=_read_images(table, path.parent) if images is None else images,
        )


def read_problem_sets(directory: Path = BUILTIN_SETS) -> list[ProblemSet]:
    if not (paths := sorted(directory.glob("[!.]*.toml"))):
        raise HomeworkError(f"{directory} holds no problem set. Each is a .toml file.")
    return [read_problem_set(path) for path in paths]
