import numpy as np
import pytest


@pytest.fixture(scope="session")
def make_problem():
    """A function that draws regressors of a given condition number, and a response."""

    def make(seed, condition=1.0):
        rng = np.random.default_rng(seed)
        n, p = rng.integers(10, 30), rng.integers(2, 5)
        rotation = np.linalg.qr(rng.normal(size=(p, p))).Q
        Z = rng.normal(size=(n, p)) * np.geomspace(1, 1 / condition, p) @ rotation
        Z += rng.normal(size=p)
        return rng, Z, Z @ rng.normal(size=p) + rng.normal(size=n) * 10.0 ** rng.integers(-6, 2)

    return make
