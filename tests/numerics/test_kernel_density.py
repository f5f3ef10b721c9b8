import numpy as np
import pytest
from scipy import stats

from stanchion.numerics.kernel_density import bandwidth, smoothed_counts


def test_the_bandwidth_follows_the_lesser_of_the_sd_and_the_interquartile_range():
    assert bandwidth(np.array([0.0, 1]), np.array([50.0, 50]), 100) == pytest.approx(0.9 * (25 / 99) ** 0.5 / 100**0.2)
    assert bandwidth(np.array([-99.0, 1, 2, 3, 99]), None, 5) == pytest.approx(0.9 * 2 / 1.34 / 5**0.2)


def test_one_value_is_spread_as_a_normal_density():
    counts = smoothed_counts(np.zeros(1), None, (-10.05, 10.05), bins=201, width=2)
    assert counts / 0.1 == pytest.approx(stats.norm.pdf(np.linspace(-10, 10, 201), scale=2), abs=1e-4)
