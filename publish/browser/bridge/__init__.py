"""Handles the web page's requests. This package runs in the browser, and in the tests.

A request and its response are JSON. Only "function mark" executes what the reader typed.
"""

import json
from collections.abc import Callable
from typing import Any

from hatmatrix.exercises import Feedback, mark
from hatmatrix.exercises.derivations.goals import Goal
from hatmatrix.proof import from_json

from . import functions, scratchpad
from .rendering import Json, parse_markdown, preview_lines


def _mark_answer(spec: Json, answer: str) -> Json:
    return _serialize_feedback(mark(spec, answer))


def _mark_function(name: str, case_json: str, source: str) -> Json:
    # The case stays a string in the page, since JavaScript would turn 2.0 into 2.
    return _serialize_feedback(functions.mark_function(name, json.loads(case_json), source))


def _import_numpy() -> None:
    functions.create_namespace()


def _serialize_feedback(feedback: Feedback) -> Json:
    message = parse_markdown(feedback.to_mime_bundle()["text/markdown"])
    lines: dict[str, str] = {str(feedback.line): feedback.status} if feedback.line else {}
    lines |= {str(line): verdict for line, verdict in feedback.line_verdicts.items()}
    return {"status": feedback.status, "message": message, "lines": lines}


def _preview_answer(spec: Json, answer: str) -> Json:
    # Typesetting needs the symbols alone, and not the proofs of what is known.
    model = from_json(spec["model"] | {"known": {}})
    return {"rows": preview_lines(model, answer, Goal.parse(spec["goal"], model.scope).step)}


_HANDLERS: dict[str, Callable[..., Any]] = {
    "mark": _mark_answer,
    "function mark": _mark_function,
    "function prepare": _import_numpy,
    "preview": _preview_answer,
    "scratchpad check": scratchpad.check_contents,
    "scratchpad preview": scratchpad.preview_contents,
    "scratchpad facts": scratchpad.list_facts,
}


def handle_request(request: str) -> str:
    name, *arguments = json.loads(request)
    return json.dumps(_HANDLERS[name](*arguments))
