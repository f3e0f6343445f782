"""Arguments and markers that several test modules share."""

import json

from hatmatrix import exercises as ex

PROOF = """
    e'e = (M y)'(M y)    | e = M y
        = y'M M y        | M symmetric
        = y'M y          | M idempotent
"""
TEXTS = {"prompt": "Ask.", "hint": "Nudge.", "solution": "Explain."}


def make_json_marker(exercise):
    spec = json.loads(json.dumps(exercise.spec))
    return lambda answer: ex.mark(spec, answer)
