import numpy as np
import pytest

import hatmatrix as hm
from hatmatrix.regression.linalg import basis, extended_precision


@pytest.mark.parametrize(("t_is_tiny", "expected_count"), [(False, 0), (True, 1)])
def test_moderate_collinearity_is_refined_only_for_a_tiny_t(monkeypatch, t_is_tiny, expected_count):
    iterations = []
    residuals = basis.ExtendedPrecisionBasis._compute_residuals
    monkeypatch.setattr(
        basis.ExtendedPrecisionBasis,
        "_compute_residuals",
        lambda *given: iterations.append(1) or residuals(*given),
    )
    rng = np.random.default_rng(0)
    Z = rng.normal(size=(50, 1)) + rng.normal(size=(50, 3)) / 1000
    y = rng.normal(size=50)
    if t_is_tiny:
        y -= (1 - 1e-4) * Z[:, 1] * np.linalg.lstsq(np.c_[np.ones(50), Z], y)[0][2]
    hm.ols_arrays(Z * [1e-9, 1, 1e9], y)
    assert len(iterations) == expected_count


def test_basis_rejects_a_singular_gram_matrix():
    with pytest.raises(
        ValueError, match=r"^The columns of X are too nearly dependent to fit\. Centre"
    ):
        basis.ExtendedPrecisionBasis.from_preconditioner(
            extended_precision.DoubleDoubleMatrix(np.ones((16, 2))), np.full(2, 1 / 4), np.eye(2)
        )
