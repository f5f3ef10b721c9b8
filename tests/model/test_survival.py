import numpy as np
import pytest
from scipy import optimize, stats

from stanchion.model.response import Response
from stanchion.model.survival import distribution, restricted_moments, share_above

RNG = np.random.default_rng(1)
TIMES, LIMITS, COUNTS = np.ceil(RNG.exponential(5, 60)), np.ceil(RNG.uniform(0, 12, 60)), RNG.integers(1, 5, 60)


def test_kaplan_meier_with_ties_and_counts_is_scipy_s():
    y, censored = np.minimum(TIMES, LIMITS), LIMITS < TIMES
    long = stats.CensoredData.right_censored(np.repeat(y, COUNTS), np.repeat(censored, COUNTS))
    found = distribution(Response(y, censoring=censored * 1.0), COUNTS * 1.0)
    assert share_above(*found, np.arange(13.0)) == pytest.approx(stats.ecdf(long).sf.evaluate(np.arange(13.0)))


def test_values_under_one_limit_of_detection_keep_the_shares_above_it():
    found = distribution(Response(np.maximum(TIMES, 3), censoring=(TIMES <= 3) * -1.0), np.ones(60))
    assert share_above(*found, np.arange(3.0, 20)) == pytest.approx((np.arange(3, 20)[:, None] < TIMES).mean(axis=1))


def test_turnbull_s_estimate_from_one_look_at_each_case_is_the_isotonic_regression():
    found = distribution(Response(LIMITS, censoring=np.where(LIMITS < TIMES, 1.0, -1.0)), COUNTS * 1.0)
    looks, index = np.unique(LIMITS, return_inverse=True)
    seen = np.bincount(index, COUNTS)
    shares = np.bincount(index, COUNTS * (LIMITS < TIMES)) / seen
    expected = optimize.isotonic_regression(shares, weights=seen, increasing=False).x
    assert share_above(*found, looks) == pytest.approx(expected, abs=0.005)


def test_the_restricted_mean_is_the_area_under_the_curve():
    response = Response(np.array([1.0, 2, 3, 5]), censoring=np.array([0.0, 1, 0, 1]))
    assert restricted_moments(response, np.ones(4))[0] == pytest.approx(1 + 2 * 0.75 + 2 * 0.375)
