import numpy as np
import pytest
from scipy import stats

from stanchion.plots.smoothing import bulk, density, histogram

EVEN = (np.arange(20_000) + 0.5) / 20_000


@pytest.mark.parametrize("distribution", [stats.norm(3e6, 2), stats.halfnorm(), stats.uniform(-1, 2)])
def test_density_is_right_up_to_a_hard_bound(distribution):
    values = distribution.ppf(EVEN)
    x, y = density(values, *bulk(values))
    assert y == pytest.approx(distribution.pdf(x), abs=0.02 * y.max())  # the kernel's bias is about 1%


def test_a_constant_and_gaps_can_be_drawn():
    rounded = 0.3 + np.arange(99.0) / 70 - np.arange(99.0) / 70  # a constant, but for its last digit
    for values in (np.full(9, 2.0), rounded, np.array([1, np.nan, np.inf]), np.full(3, np.nan)):
        low, high = bulk(values)
        assert low < high
        assert np.isfinite(density(values, low, high)[1]).all()
        assert np.isfinite(histogram(values)[1]).all()


def test_whole_numbers_get_bins_of_equally_many():
    edges, shares = histogram(np.repeat(np.arange(46.0), 10))
    assert edges[:2].tolist() == [-0.5, 1.5]
    assert shares == pytest.approx(np.full(23, 1 / 23))
