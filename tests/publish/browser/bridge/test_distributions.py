"""The page's stand-in for `scipy.stats` agrees with SciPy."""

import numpy as np
import pytest
from scipy import stats

from publish.browser.bridge import distributions

SHAPES = [("norm", ()), ("t", (1,)), ("t", (40,)), ("chi2", (7,)), ("f", (3, 26))]


@pytest.mark.parametrize(("name", "shapes"), [*SHAPES, ("ncf", (2, 5, 0.4)), ("ncf", (3, 9, 60))])
@pytest.mark.parametrize("method", ["sf", "cdf"])
def test_tail_probabilities_match_scipy(name, shapes, method):
    x = [-np.inf, -2.5, 0, 0.3, 4, 30, np.inf, np.nan]
    expected = getattr(getattr(stats, name), method)(x, *shapes)
    actual = getattr(getattr(distributions, name), method)(x, *shapes)
    np.testing.assert_allclose(actual, expected, rtol=1e-9)


@pytest.mark.parametrize(("name", "shapes"), SHAPES)
@pytest.mark.parametrize("method", ["isf", "ppf"])
def test_quantiles_match_scipy(name, shapes, method):
    probabilities = [0, 1e-6, 0.025, 0.975, 1, 2]
    expected = getattr(getattr(stats, name), method)(probabilities, *shapes)
    actual = getattr(getattr(distributions, name), method)(probabilities, *shapes)
    np.testing.assert_allclose(actual, expected, rtol=1e-9)


def test_keywords_and_frozen_form_match_scipy():
    assert distributions.t(df=5, loc=1, scale=2).ppf(0.9) == pytest.approx(
        stats.t(5, 1, 2).ppf(0.9)
    )
    with pytest.raises(TypeError, match="dfn, dfd"):
        distributions.f.sf(1, 2)
