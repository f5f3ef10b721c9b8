import numpy as np
import pytest

from stanchion.classical import resampling
from stanchion.classical.bootstrap import bootstrap
from stanchion.classical.maximum import maximise
from tests.classical.simulated import build, codes, grouped, maximum, one_way


def run(fit, resamples, seed=1, cluster=None):
    return bootstrap(fit, resamples, seed, cluster, lambda share: None)


def within_monte_carlo_error(sd, resamples):
    return pytest.approx(sd, rel=3.5 / np.sqrt(2 * resamples))


def test_the_spread_of_a_mean_is_the_plug_in_standard_error():
    y = np.random.default_rng(1).exponential(size=50)
    assert run(maximum("y ~ 1", {"y": y}), 1000).draws[0].std() == within_monte_carlo_error(y.std() / np.sqrt(50), 1000)


def test_clusters_are_resampled_whole():
    y, data = one_way(1, levels=20, sd=3)
    result = run(maximum("y ~ 1 + (1 | g)", data), 100)
    assert codes(result) == ["cluster_bootstrap"]
    assert result.draws[0].std() == within_monte_carlo_error(y.mean(axis=1).std() / np.sqrt(20), 100)


def test_each_draw_is_the_maximum_for_its_resample_even_from_a_boundary():
    y, data = one_way(3, sd=0)
    means = y.mean(axis=1, keepdims=True)
    just_short = 0.95 * np.sqrt(y.var(axis=1, ddof=1).mean() / 6) / means.std()  # of a spread that would give an sd
    fit = maximum("y ~ 1 + (1 | g)", data | {"y": (y - means + just_short * means).ravel()})
    resample, rng = (
        resampling.by_cluster(fit.parameters.model, fit.parameters.system.design, "g"),
        np.random.default_rng(1),
    )
    afresh = np.array([maximise(*resample(rng)).estimate.values for _ in range(20)]).T
    assert fit.estimate.values[1] == 0 < afresh[1].max()
    assert run(fit, 20).draws == pytest.approx(afresh, abs=0.02)


def test_copies_of_a_cluster_and_of_its_children_are_new_groups():
    rows = np.arange(60)
    model, design = build("y ~ 1 + (1 | a/b)", {"y": np.sin(rows), "a": rows // 12, "b": rows // 4})
    assert resampling.outermost(design) == "a"
    _, taken = resampling.by_cluster(model, design, "a")(np.random.default_rng(1))
    assert len(set(taken.response.y)) < 60
    assert np.bincount(taken.groups["a"].index).tolist() == [12] * 5
    assert np.bincount(taken.groups["a:b"].index).tolist() == [4] * 15


def test_crossed_factors_are_simulated_unless_a_cluster_is_named():
    fit = maximum("y ~ x + (1 | g) + (1 | h)", grouped(1))
    result = run(fit, 80)
    assert codes(result) == ["parametric_bootstrap"]
    assert result.draws[:2].std(axis=1) == within_monte_carlo_error(fit.estimate.se[:2], 80)
    assert "not nested" in run(fit, 2, cluster="g").notices[0].message


@pytest.mark.parametrize("term", ["weights(n)", "cens(c)"])
def test_crossed_factors_are_simulated_with_counts_or_censoring_too(term):
    data = grouped(1) | {"n": 1 + np.arange(96) % 3 * 30}
    data |= {"y": np.minimum(data["y"], 3), "c": data["y"] > 3}
    fit = maximum(f"y | {term} ~ x + (1 | g) + (1 | h)", data)
    result = run(fit, 25)
    assert codes(result) == ["parametric_bootstrap"]
    assert result.draws[[0, 1, -1]].std(axis=1) == within_monte_carlo_error(fit.estimate.se[[0, 1, -1]], 25)


def test_fractional_weights_that_average_one_go_with_their_rows():
    rng = np.random.default_rng(1)
    y, w = rng.normal(size=200), rng.lognormal(size=200)
    sandwich = np.linalg.norm(w * (y - np.average(y, weights=w))) / w.sum()
    result = run(maximum("y | weights(w, scale = TRUE) ~ 1", {"y": y, "w": w}), 400)
    assert result.draws[0].std() == within_monte_carlo_error(sandwich, 400)


def test_resamples_that_lack_a_category_are_counted():
    result = run(maximum("y ~ rare", {"y": np.sin(np.arange(30)), "rare": (np.arange(30) == 0) * 1}), 400)
    assert codes(result) == ["resamples_failed"]
    assert np.isnan(result.draws[1]).mean() == pytest.approx((29 / 30) ** 30, abs=3.5 * 0.024)


def test_the_seed_fixes_the_draws():
    fit = maximum("y ~ x", grouped(1))
    assert np.array_equal(run(fit, 5).draws, run(fit, 5).draws)
    assert not np.array_equal(run(fit, 5).draws, run(fit, 5, seed=2).draws)
