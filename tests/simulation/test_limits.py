import tracemalloc

import numpy as np
import pytest

import hatmatrix as hm
from hatmatrix.simulation import expect

X = np.random.default_rng(0).normal(size=(64, 60))


@pytest.fixture(scope="module")
def sim():
    return hm.simulate(X, np.zeros(60), 1)


@pytest.fixture
def get_peak_bytes():
    tracemalloc.start()
    yield lambda: tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()


OVERSIZED_RESULTS = {
    "cov": lambda sim: sim.cov,
    "robust": lambda sim: sim.robust(),
    "predict": lambda sim: sim.predict(np.ones((501, 60))),
    "new_response": lambda sim: sim.new_response(np.ones((2501, 60))),
    "int8 statistic": lambda sim: sim.statistic(lambda batch: np.ones((batch.reps, 2501), "i1")),
    "random design": lambda sim: hm.simulate(
        lambda rng, reps: rng.normal(size=(reps, 64, 60)), np.zeros(60), 1
    ),
}


@pytest.mark.parametrize("name", OVERSIZED_RESULTS)
def test_oversized_result_is_refused_before_allocation(sim, get_peak_bytes, name):
    with pytest.raises(ValueError, match="GB for 100,000 replications, and the limit is 2 GB"):
        OVERSIZED_RESULTS[name](sim)
    assert get_peak_bytes() < 10e6


def test_conf_int_counts_both_limits(sim, monkeypatch):
    monkeypatch.setattr("hatmatrix.simulation.limits.MAX_RESULT_BYTES", 2 * sim.coef.nbytes - 1)
    with pytest.raises(ValueError, match=r"^conf_int\(\) would take"):
        sim.conf_int()


def test_robust_predict_memory_is_proportional_to_the_result(get_peak_bytes):
    sim = hm.simulate(X[:, :40], np.zeros(40), 1, reps=200).robust()
    tracemalloc.reset_peak()
    result = sim.predict(np.ones((2000, 40)))
    assert get_peak_bytes() < 10 * result.fit.nbytes


def test_verdict_on_too_many_column_pairs_is_refused():
    values = np.zeros((200, 1500))
    with pytest.raises(ValueError, match="1,125,750 pairs"):
        expect.covariance("claim", values, np.eye(1500))
    with pytest.raises(ValueError, match="2,250,000 pairs"):
        expect.independence("claim", values, values)
