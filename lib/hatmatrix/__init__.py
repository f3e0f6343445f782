"""hatmatrix: a course on multiple linear regression, and the small library behind it.

Names load on first use, so that `hatmatrix.proof` runs where NumPy is not installed. This
module also runs in the browser, on Python 3.14, which has no `lazy import`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hatmatrix.datasets import about, load
    from hatmatrix.regression import Fit, compare, ols, ols_arrays, tabulate_models
    from hatmatrix.regression.design.table_reading import read_table
    from hatmatrix.simulation import simulate

__all__ = [
    "Fit",
    "about",
    "compare",
    "load",
    "ols",
    "ols_arrays",
    "read_table",
    "simulate",
    "tabulate_models",
]

_MODULE_BY_NAME = {
    "about": "datasets",
    "load": "datasets",
    "read_table": "regression.design.table_reading",
    "simulate": "simulation",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'hatmatrix' has no attribute {name!r}")
    module_name = _MODULE_BY_NAME.get(name, "regression")
    value = getattr(import_module(f".{module_name}", __name__), name)
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    return __all__
