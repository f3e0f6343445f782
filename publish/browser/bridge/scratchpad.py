"""The scratchpad: its models, the links that fill it in, and its requests.

Its contents are five strings: `model`, `lesson`, `givens`, `known` and `text`.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlencode

from hatmatrix._formatting import escape_markdown
from hatmatrix.exercises.marking import MAX_ANSWER_LENGTH
from hatmatrix.proof import (
    Model,
    NotationError,
    ProofFailed,
    anova_model,
    data_model,
    likelihood_model,
    linear_model,
    simple_model,
)

from .rendering import Json, parse_markdown, preview_lines
from .verdicts import judge_text

PAGE_URL = "scratchpad.html"
LINK_VERSION = 1
_NAMED_RESULT = re.compile(r"(.*)\|([^|\[\]()=<>]+)")  # not the bar of E[b | X]

# Saved links refer to these keys, so a name must keep its meaning.
MODELS: dict[str, tuple[str, Callable[..., Model]]] = {
    "linear": ("Linear model, A1 to A4", linear_model),
    "intercept": ("Linear model with an intercept", partial(linear_model, intercept=True)),
    "normal": ("Normal errors, A1 to A5", partial(linear_model, normal=True)),
    "normal-intercept": (
        "Normal errors and an intercept",
        partial(linear_model, normal=True, intercept=True),
    ),
    "random-design": ("Random design: given X", partial(linear_model, random_design=True)),
    "normal-random-design": (
        "Random design and normal errors",
        partial(linear_model, normal=True, random_design=True),
    ),
    "simple": ("Simple regression, in sums", simple_model),
    "normal-simple": ("Simple regression with normal errors", partial(simple_model, normal=True)),
    "anova": ("One-way ANOVA", anova_model),
    "normal-anova": ("One-way ANOVA with normal errors", partial(anova_model, normal=True)),
    "data": ("Least squares: y is data", data_model),
    "data-intercept": ("Least squares with an intercept", partial(data_model, intercept=True)),
    "any-rank": ("Least squares, X of any rank", partial(data_model, full_rank=False)),
    "likelihood": ("Normal likelihood", likelihood_model),
    "empty": ("No model: only your givens", Model),
}


def list_declarations(name: str) -> list[str]:
    return list(MODELS[name][1]().to_json()["givens"])


def make_link(text: str, model: str = "linear", **other_fields: str) -> str:
    """Return the URL of the scratchpad with these contents."""
    fields = {"v": str(LINK_VERSION), "model": model, **other_fields, "text": text}
    return f"{PAGE_URL}#{urlencode({name: value for name, value in fields.items() if value})}"


def make_edit_link(derivation: Json) -> str:
    """Return the URL that reopens the `derivation` of a check's record."""
    givens = derivation["givens"].splitlines()
    declarations = {name: list_declarations(name) for name in MODELS}
    candidates = [name for name, own in declarations.items() if givens[: len(own)] == own]
    model = max(candidates, key=lambda name: len(declarations[name]))
    known = [" | ".join(filter(None, pair)) for pair in derivation["known"].items()]
    return make_link(
        derivation["source"],
        model,
        lesson="" if derivation["lesson"] is None else str(derivation["lesson"]),
        givens="\n".join(givens[len(declarations[model]) :]),
        known="\n".join(known),
    )


@dataclass
class _FieldError(Exception):
    """Invalid input in a form field. `message` is Markdown."""

    field: str
    message: str
    line: int | None = None

    @classmethod
    def from_error(
        cls, error: ValueError, field: str, prefix: str, line: int | None
    ) -> _FieldError:
        problem, _, pointer = str(error).partition("\n")
        return cls(field, f"{prefix}{escape_markdown(problem)}\n\n{pointer}", line)


def _enumerate_lines(source: str) -> Iterator[tuple[int, str]]:
    numbered = enumerate(source.lstrip().splitlines(), 1)
    return ((number, line.strip()) for number, line in numbered if line.strip())


def _create_model(contents: Json) -> Model:
    for field in ("givens", "known", "text"):
        if len(contents[field]) > MAX_ANSWER_LENGTH:
            raise _FieldError(
                field,
                f"A box takes at most {MAX_ANSWER_LENGTH:,} characters, "
                f"not {len(contents[field]):,}.",
            )
    model = MODELS[contents["model"]][1](
        lesson=int(contents["lesson"]) if contents["lesson"] else None
    )
    for number, line in _enumerate_lines(contents["givens"]):
        try:
            model = model.given(line)
        except ValueError as error:
            raise _FieldError.from_error(error, "givens", f"Given {number}: ", number) from None
    return model


def _create_model_with_results(contents: Json) -> Model:
    model = _create_model(contents)
    for number, line in _enumerate_lines(contents["known"]):
        named = _NAMED_RESULT.fullmatch(line)
        equation, name = named.groups() if named else (line, "")
        prefix = f"Earlier result {number}: "
        try:
            model.learn(equation, name.strip() or None)
        except ProofFailed as error:
            raise _FieldError("known", prefix + error.markdown.removeprefix("✗ "), number) from None
        except ValueError as error:
            raise _FieldError.from_error(error, "known", prefix, number) from None
    return model


def preview_contents(contents: Json) -> Json:
    try:
        return {"rows": preview_lines(_create_model(contents), contents["text"])}
    except _FieldError as error:
        return {"rows": [], "error": parse_markdown(error.message)}


def list_facts(contents: Json) -> Json:
    try:
        facts = _create_model_with_results(contents).facts
        return {"facts": [[fact.text, parse_markdown(fact.statement)] for fact in facts]}
    except _FieldError as error:
        return {"facts": [], "error": parse_markdown(error.message)}


def check_contents(contents: Json) -> Json:
    """Return a verdict on each line, and an overall verdict."""
    try:
        model = _create_model_with_results(contents)
        try:
            verdict, markdown, lines = judge_text(model, contents["text"])
        except NotationError as error:
            raise _FieldError.from_error(error, "text", "", error.line) from None
    except _FieldError as error:
        message = parse_markdown(f"**Cannot use that.** {error.message}")
        lines = {str(error.line): "unreadable"} if error.line else {}
        return {"status": "unreadable", "message": message, "field": error.field, "lines": lines}
    return {"status": verdict, "message": parse_markdown(markdown), "field": "text", "lines": lines}
