"""Builds the site, the book, the slides and the homework from the notebooks."""

import sys
from pathlib import Path

# jsonschema, which nbformat imports, loads this optional package for IRIs, a format that no
# notebook has. Compiling its grammar would add over a second to every command.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]

ROOT = Path(__file__).parents[1]
BUILD = ROOT / "build"


class BuildError(Exception):
    """An error in the sources, or a missing tool. The message says how to fix it."""
