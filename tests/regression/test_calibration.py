"""Simulated sizes and coverages. Exact methods must be within four Monte Carlo standard errors."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import hatmatrix as hm
from hatmatrix.regression.contrasts import adjust_for_multiplicity

REPS = 10_000


def assert_rate(events, expected, bias=0.0):
    """`bias` is the error allowed to a large-sample approximation."""
    tolerance = 4 * np.sqrt(expected * (1 - expected) / len(events)) + bias
    assert_allclose(np.mean(events, axis=0), expected, rtol=0, atol=tolerance)


def make_design(n):
    return np.column_stack(
        [np.ones(n), np.random.default_rng(0).uniform(size=(n // 2, 2)).repeat(2, 0)]
    )


SPECIFICATION_TESTS = {
    "breusch-pagan": (
        lambda fit: fit.test_heteroskedasticity(),
        {"sigma": lambda X: 0.2 + X[:, 1]},
    ),
    "white": (lambda fit: fit.test_heteroskedasticity("white"), {"sigma": lambda X: 0.2 + X[:, 1]}),
    "breusch-godfrey": (lambda fit: fit.test_autocorrelation(2), {"correlation": 0.4}),
    "reset": (lambda fit: fit.test_functional_form(), {"extra_mean": lambda X: 9 * X[:, 1] ** 3}),
    "lack-of-fit": (lambda fit: fit.test_lack_of_fit(), {"extra_mean": lambda X: 9 * X[:, 1] ** 3}),
}


@pytest.mark.parametrize("name", SPECIFICATION_TESTS)
def test_specification_test_has_its_size_and_power(name):
    (run_test, violation), X = SPECIFICATION_TESTS[name], make_design(200)
    simulation = hm.simulate(X, [1, 2, 1], 1, reps=REPS)
    result = run_test(simulation)
    assert_rate(result.rejected, 0.05, bias=0 if isinstance(result.df, tuple) else 0.005)
    single = run_test(hm.ols_arrays(X, simulation.y[7]))
    assert (result.pvalue[7], result.df) == (pytest.approx(single.pvalue), single.df)
    violated = hm.simulate(X, [1, 2, 1], reps=200, **{"sigma": 1} | violation)
    assert run_test(violated).rejected.mean() > 0.9


def simulate_panel(cluster_count, cluster_size):
    n, rng = cluster_count * cluster_size, np.random.default_rng(0)
    clusters = np.arange(n) // cluster_size
    X = np.column_stack([np.ones(n), rng.normal(size=(cluster_count, 2))[clusters]])
    X[:, 1:] += rng.normal(size=(n, 2)) / 2

    def draw_errors(rng, shape):
        return rng.normal(size=shape) + rng.normal(size=(shape[0], cluster_count))[:, clusters]

    return hm.simulate(X, [1, 0, 0], 1, reps=REPS, errors=draw_errors), X, clusters


@pytest.mark.parametrize(("kind", "cluster_count"), [("CR1", 150), ("CR2", 15)])
def test_clustered_intervals_and_joint_tests_hold_their_level(kind, cluster_count):
    simulation, _, clusters = simulate_panel(cluster_count, 4)
    robust = simulation.robust(kind, cluster=clusters)
    assert simulation.conf_int().covers([1, 0, 0]).mean() < 0.85
    assert_rate(robust.conf_int().covers([1, 0, 0]), 0.95, bias=0.01)
    assert_rate(robust.estimate_contrast("x2 + 6 x3").interval.covers(0), 0.95, bias=0.01)
    assert_rate(robust.test("x2 = x3 = 0").rejected, 0.05, bias=0.01)


def test_hac_intervals_approach_their_level():
    X = np.column_stack([np.ones(1000), np.sin(np.arange(1000) / 20)])
    simulation = hm.simulate(X, [1, 2], 1, reps=4000, correlation=0.3)
    assert simulation.conf_int().covers([1, 2]).mean() < 0.87
    # Bartlett weights shrink the autocovariances, so the intervals are somewhat too narrow.
    assert_rate(simulation.robust("HAC").conf_int().covers([1, 2]), 0.95, bias=0.015)


@pytest.mark.parametrize("kind", ["HC3", "CR1", "CR2", "HAC"])
def test_replications_agree_with_a_single_fit(kind):
    simulation, X, clusters = simulate_panel(8, 3)
    options = {"cluster": clusters} if kind.startswith("CR") else {}
    simulation, fit = (
        source.robust(kind, **options) for source in (simulation, hm.ols_arrays(X, simulation.y[5]))
    )
    for name in "se", "p", "cov", "bic", "press", "durbin_watson":
        assert_allclose(getattr(simulation, name)[5], getattr(fit, name))
    for hypothesis, alternative in ("x2 = x3 = 0", "two-sided"), ("x2 = 1", "less"):
        many, one = (each.test(hypothesis, alternative=alternative) for each in (simulation, fit))
        assert_allclose(np.hstack([many.pvalue[5], many.df]), np.hstack([one.pvalue, one.df]))
    assert_allclose(simulation.predict(X[:2]).mean_interval.upper[5], fit.predict(X[:2]).mean_upper)
    assert_allclose(
        simulation.estimate_contrast("x2 - x3").p[5], fit.estimate_contrast("x2 - x3").p
    )


def test_weighted_intervals_cover_the_coefficients_and_a_new_response():
    rng, x = np.random.default_rng(0), np.arange(1.0, 13)
    events = []
    for errors in rng.normal(size=(1000, 13)):
        fit = hm.ols_arrays(x, 1 + 2 * x + x * errors[:12], weights=x**-2)
        row, y0 = fit.predict([10], weights=0.01).iloc[0], 21 + 10 * errors[12]
        events.append([abs(fit.coef[1] - 2) < 2.228139 * fit.se[1], row.lower < y0 < row.upper])
    assert_rate(events, 0.95)


def test_contrast_interval_has_its_coverage():
    simulation = hm.simulate(make_design(10), [1, 2, 3], 1, reps=REPS)
    assert_rate(simulation.estimate_contrast("x2 + 6 x3", 0.9).interval.covers(20), 0.9)


@pytest.mark.parametrize("method", ["tukey", "bonferroni", "holm", "scheffe"])
def test_multiple_comparisons_control_the_familywise_error_rate(method):
    first, second = np.triu_indices(4, 1)
    simulation = hm.simulate(np.eye(4).repeat(5, 0), np.ones(4), 1, reps=REPS)
    t = simulation.estimate_contrast(R=np.eye(4)[second] - np.eye(4)[first]).t
    p, critical_value = adjust_for_multiplicity(t[:30], 16, 4, method, 0.05)
    rejected = np.abs(t).max(axis=1) > critical_value
    assert ((p < 0.05).any(axis=1) == rejected[:30]).all()
    if method == "tukey":  # exact for equal group sizes
        assert_rate(rejected, 0.05)
    else:
        assert 0.02 < rejected.mean() < 0.05


def test_type_2_and_3_tests_have_their_size_in_an_unbalanced_design():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"a": [*"pppppppqqqqq"], "b": [*"uuuuuvvuuvvv"]})
    effect = 5 * (data.b == "v")  # b matters, and a and a:b do not
    rejected = []
    for errors in rng.normal(size=(200, 12)):
        fit = hm.ols("y ~ a * b", data.assign(y=effect + errors))
        rejected.append([fit.anova(type=sum_type).p["a"] < 0.25 for sum_type in (2, 3)])
    assert_rate(rejected, 0.25)
