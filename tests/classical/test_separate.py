import numpy as np
import pytest
from scipy import special, stats

from stanchion.classical.separate import separate_fits
from tests.classical.simulated import grouped, maximum, named


def separate(formula, data, **request):
    fit = maximum(formula, data, **request)
    model, pooled = fit.parameters.model, named(fit.estimate)
    return separate_fits(model, fit.parameters.system.design, model.groupings[0], pooled, lambda share: None), pooled


@pytest.mark.parametrize("formula", ["y ~ x + (x | g)", "y ~ 1 + (x || g)"])
def test_each_group_gets_its_own_line(formula):
    data = grouped(1)
    fits, _ = separate(formula, data)
    for level in range(12):
        line = stats.linregress(data["x"][data["g"] == level], data["y"][data["g"] == level])
        assert fits.values[level] == pytest.approx([line.intercept, line.slope])
        assert fits.limits(0.9)[:, level, 1] == pytest.approx(stats.t.interval(0.9, 6, line.slope, line.stderr))


def test_a_predictor_of_whole_groups_is_held_at_its_pooled_estimate():
    data = grouped(2)
    fits, pooled = separate("y ~ w + (1 | g)", data | {"w": data["g"] % 4})
    assert fits.values[:, 0] == pytest.approx(
        data["y"].reshape(12, 8).mean(axis=1) - pooled["b_w"] * (np.arange(12) % 4)
    )


def test_a_group_of_one_row_has_no_slope_and_one_of_two_no_error():
    data = grouped(3)
    data["g"][:3] = [20, 21, 21]
    fits, _ = separate("y ~ x + (x | g)", data)
    assert np.isnan(fits.values[-2, 1])
    assert fits.values[-1, 1] == pytest.approx(np.diff(data["y"][1:3]) / np.diff(data["x"][1:3]))
    assert np.isnan(fits.se[-2:]).all()


def test_a_group_with_only_successes_has_no_estimate():
    data = {"y": np.array([3, 10, 6, 0]), "n": np.full(4, 10), "g": np.arange(4)}
    fits, _ = separate("y | trials(n) ~ 1 + (1 | g)", data, family="binomial")
    expected = [special.logit(0.3), np.nan, special.logit(0.6), np.nan]
    assert fits.values[:, 0] == pytest.approx(expected, nan_ok=True, rel=1e-5)


def test_ordinal_groups_share_the_thresholds():
    data = grouped(4, each=40)
    data["y"] = np.digitize(data["y"], [1, 3]) + 1
    fits, pooled = separate("y ~ 1 + (1 | g)", data, family="cumulative")
    cuts, counts = (
        np.array([-np.inf, pooled["b_Intercept[1]"], pooled["b_Intercept[2]"], np.inf]),
        np.bincount(data["y"][:40])[1:],
    )
    grid = np.linspace(-5, 5, 10001)
    best = grid[np.argmax(np.log(np.diff(special.expit(cuts - grid[:, None]))) @ counts)]
    assert fits.values[0, 0] == pytest.approx(best, abs=1e-3)


@pytest.mark.parametrize("effect", [-0.017, 1e-4, 0])
def test_a_study_s_estimate_is_its_own_effect_however_small(effect):
    data = {"y": np.array([-0.9, 0.4, effect]), "se": np.array([0.5, 0.7, 0.267]), "g": np.arange(3)}
    fits, _ = separate("y | se(se) ~ 1 + (1 | g)", data)
    assert fits.values[:, 0] == pytest.approx(data["y"], abs=1e-6)
    assert fits.se[:, 0] == pytest.approx(data["se"], rel=1e-3)


@pytest.mark.parametrize("family", ["lognormal", "gamma", "weibull", "negbinomial"])
def test_a_group_of_one_row_or_of_equal_rows_has_an_estimate(family):
    data = grouped(5)
    data["y"] = np.ceil(np.exp(data["y"] / 2))
    data["g"][:3], data["y"][:3] = [20, 21, 21], [4, 7, 7]
    fits, _ = separate("y ~ 1 + (1 | g)", data, family=family)
    # A Weibull's mean is a little below the value at which a single row is likeliest.
    assert fits.values[-2:, 0] == pytest.approx(np.log([4, 7]), abs=0.13 if family == "weibull" else 1e-3)
    assert (fits.se[-2:] > 0.2).all()
