"""Display of results in a notebook, without importing IPython."""

import sys
from typing import Any, Self

type MimeBundle = dict[str, Any]


def get_ipython_shell() -> Any:
    """The running IPython shell, or None."""
    # Looked up, never imported: the checker also runs in a browser, without IPython.
    ipython = sys.modules.get("IPython")
    return ipython.get_ipython() if ipython else None


class Displayable:
    """A result that is displayed when it is created, so that one cell can hold several checks.

    Subclasses implement `to_mime_bundle`, which maps MIME types to content.
    """

    _displayed_execution_count: int | None = None

    def to_mime_bundle(self) -> MimeBundle:
        raise NotImplementedError

    def show(self) -> Self:
        """Display this result if a notebook is running, and return it."""
        if shell := get_ipython_shell():
            shell.display_pub.publish(self.to_mime_bundle())
            object.__setattr__(self, "_displayed_execution_count", shell.execution_count)
        return self

    def _ipython_display_(self) -> None:
        # As a cell's last value it has just been shown; in a later cell it has not.
        if self._displayed_execution_count != get_ipython_shell().execution_count:
            self.show()

    def __repr__(self) -> str:
        return str(self.to_mime_bundle()["text/plain"])
