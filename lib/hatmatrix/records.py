"""The JSON record that a passing check adds to its output, from which the ledger is built."""

from collections.abc import Iterable
from typing import Any, Literal

from hatmatrix._display import MimeBundle

RECORD_MIME = "application/vnd.hatmatrix.check+json"

type CheckKind = Literal["proof", "scalar", "theorem", "simulation", "data", "counterexample"]


class CheckFailed(AssertionError):
    """The outcome of a check differs from the claimed one."""


def make_record(
    kind: CheckKind, statement: str, assumptions: Iterable[str], outcome: str, **extra_fields: Any
) -> MimeBundle:
    """Build the ledger entry of a passing check. Its strings are Markdown with `$TeX$`."""
    entry = {"kind": kind, "statement": statement, "assumptions": list(assumptions)}
    return {RECORD_MIME: entry | {"outcome": outcome} | extra_fields}
