import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import stats

from stanchion.posterior.psis import average, leave_out


@pytest.mark.parametrize("draws", [100, 4000])
def test_estimates_and_k_are_arviz_s(draws):
    mu = np.random.default_rng(1).normal(size=(1, draws)) * np.linspace(0.1, 2, 12)[:, None]
    log_density = stats.norm.logpdf(1.5, mu)
    elpd, k, _ = array_stats.loo(log_density[:, None])
    assert k.min() < 0.5 < 1 < k.max()
    np.testing.assert_allclose(leave_out(log_density), [elpd, k], rtol=1e-8)


def test_a_constant_row_is_exact_and_needs_no_repair():
    for estimate in (leave_out, average):
        elpd, k = estimate(np.full((1, 1000), -2.0))
        assert elpd == pytest.approx(-2) and k < 0


def test_one_impossible_draw_marks_a_row_as_unreliable():
    log_density = np.random.default_rng(1).normal(size=(1, 1000))
    log_density[0, 3] = -np.inf
    assert leave_out(log_density)[1] == np.inf
    assert average(log_density)[1] < 0.7
    assert average(np.full((1, 1000), -np.inf))[1] == np.inf
