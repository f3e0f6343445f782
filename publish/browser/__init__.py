"""Marking in the web page, and the scratchpad.

`bridge` is the Python that runs in the reader's browser, `runtime` bundles it with Pyodide and
SymPy, and `static` holds the forms that call it.
"""

from pathlib import Path

PACKAGE_DIRECTORY = Path(__file__).parent
