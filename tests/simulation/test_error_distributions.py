import pytest
from numpy.testing import assert_allclose
from scipy import stats

import hatmatrix as hm
from hatmatrix.simulation import expect, student_t
from tests.simulation.samples import BETA, X


@pytest.mark.parametrize(
    ("errors", "law"),
    [
        ("normal", stats.norm()),
        ("uniform", stats.uniform(-(3**0.5), 12**0.5)),
        ("laplace", stats.laplace(scale=0.5**0.5)),
        ("skewed", stats.expon(-1)),
        (student_t(5), stats.t(5, scale=0.6**0.5)),
    ],
)
def test_error_distributions_have_mean_zero_and_variance_sigma_squared(errors, law):
    assert_allclose(law.stats("mv"), [0, 1], atol=1e-12)
    draws = hm.simulate(X, BETA, 3, reps=20_000, errors=errors).errors.ravel()
    assert expect.distribution("law", draws / 3, law).agrees
