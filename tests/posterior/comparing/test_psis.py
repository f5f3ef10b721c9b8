import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import signal, stats

from stanchion.posterior.comparing.psis import average, leave_out
from stanchion.posterior.summaries.convergence import relative_efficiency


def chains_of(draws, autocorrelation):
    """Four stationary normal chains for each of these autocorrelations."""
    noise = np.random.default_rng(1).normal(size=(len(autocorrelation), 4, draws // 4 + 200))
    series = [signal.lfilter([np.sqrt(1 - r**2)], [1, -r], own) for r, own in zip(autocorrelation, noise, strict=True)]
    return np.array(series)[:, :, 200:]


@pytest.mark.parametrize("draws", [100, 4000])
def test_estimates_and_k_are_arviz_s_with_each_row_s_relative_efficiency(draws):
    mu = chains_of(draws, np.tile([0, 0.5, 0.95, -0.4], 3)) * np.linspace(0.1, 2, 12)[:, None, None]
    log_density = stats.norm.logpdf(1.5, mu)
    r_eff = array_stats.ess(np.exp(log_density), method="mean") / draws
    assert r_eff.min() < 0.15 and r_eff.max() > 1
    rows = log_density.reshape(12, -1)
    np.testing.assert_allclose(relative_efficiency(np.exp(rows), 4), r_eff, rtol=1e-8)
    elpd, k, p_loo = np.array([array_stats.loo(row, r_eff=own) for row, own in zip(log_density, r_eff, strict=True)]).T
    assert k.min() < 0.5 < 1 < k.max()
    np.testing.assert_allclose(leave_out(rows, 4), [elpd, k, elpd + p_loo], rtol=1e-8)


def test_a_constant_row_is_exact_and_needs_no_repair():
    for estimate in (leave_out, average):
        elpd, k, *_ = estimate(np.full((1, 1000), -2.0), 4)
        assert elpd == pytest.approx(-2) and k < 0


def test_one_impossible_draw_marks_a_row_as_unreliable():
    log_density = np.random.default_rng(1).normal(size=(1, 1000))
    log_density[0, 3] = -np.inf
    assert leave_out(log_density, 4)[1] == np.inf
    assert average(log_density, 4)[1] < 0.7
    assert average(np.full((1, 1000), -np.inf), 4)[1] == np.inf
