"""Multiple linear regression: y = Xβ + ε by least squares, and the inference that follows.

Start with `inference` (the lessons' formulas), `estimates` (the numbers of one fit) and `fit` (the
public interface). `Fit` delegates to modules that take an `Estimates`:

- tests and intervals: `hypotheses`, `restrictions`, `restricted`, `anova`, `intervals`,
  `contrasts`;
- robust standard errors: `covariance`;
- checking the model: `diagnostics`, `specification`, `plots`;
- output: `summary`, and `tables` for several fits.

The subpackage `design` builds X and y from the user's data, and `linalg` solves least squares.
"""

from hatmatrix.regression.fit import Fit, PrecisionWarning, compare, ols, ols_arrays
from hatmatrix.regression.hypotheses import HypothesisTest
from hatmatrix.regression.intervals import Region
from hatmatrix.regression.restricted import RestrictedFit
from hatmatrix.regression.tables import ModelTable, tabulate_models

__all__ = [
    "Fit",
    "HypothesisTest",
    "ModelTable",
    "PrecisionWarning",
    "Region",
    "RestrictedFit",
    "compare",
    "ols",
    "ols_arrays",
    "tabulate_models",
]
