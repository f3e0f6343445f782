"""The error that invalid notation raises."""

import re
from copy import copy

from hatmatrix.proof.syntax.names import (
    Name,
)
from hatmatrix.proof.syntax.terms import Size


class NotationError(ValueError):
    """Input is invalid in the model's notation. `problem` is the message without the caret."""

    def __init__(self, problem: str, source: str = "", position: int = 0) -> None:
        super().__init__(problem)
        self.problem, self.source, self.position = problem, source, position
        self.line: int | None = None
        # What shape inference needs to repair the error.
        self.undeclared_name: Name | None = None
        self.undeclared_size = ""
        self.size_conflicts: tuple[tuple[Size, Size], ...] = ()

    def __str__(self) -> str:
        message = self.problem if self.line is None else f"Line {self.line}: {self.problem}"
        if not self.source.strip():
            return message
        start = max(0, self.position - 50)
        excerpt = re.sub(r"\s", " ", self.source[start : self.position + 30])
        return f"{message}\n    {excerpt}\n    {' ' * (self.position - start)}^"

    def with_line(self, line: int) -> NotationError:
        error = copy(self)
        error.line = line
        return error

    def with_source(self, source: str, position: int) -> NotationError:
        error = copy(self)
        error.source, error.position = source, position
        return error
