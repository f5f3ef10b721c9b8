import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter

from stanchion.posterior.summaries.convergence import convergence, split_rhat


def chains_of_many_kinds(chains, draws):
    """(parameters, chains, draws): sticky, antithetic, skewed, with ties, apart, and of unequal spread."""
    noise = np.random.default_rng(3).normal(size=(8, chains, draws))
    x = np.array(
        [lfilter([1], [1, -rho], e) for rho, e in zip([0, 0.5, 0.98, -0.7, 0.3, 0.3, 0, 0], noise, strict=True)]
    )
    x[4], x[5] = np.exp(x[4]), np.round(x[5], 1)
    x[6, 0] += 2
    x[7, 0] *= 3
    return x


@pytest.mark.parametrize(("chains", "draws"), [(4, 1000), (2, 101), (3, 12)])
def test_agrees_with_arviz(chains, draws):
    x = chains_of_many_kinds(chains, draws)
    ours = convergence(x.reshape(len(x), -1), chains)
    np.testing.assert_allclose(ours.rhat, array_stats.rhat(x), rtol=1e-9)
    np.testing.assert_allclose(ours.ess_bulk, array_stats.ess(x, method="bulk"), rtol=1e-9)
    np.testing.assert_allclose(ours.ess_tail, array_stats.ess(x, method="tail", prob=(0.05, 0.95)), rtol=1e-9)
    np.testing.assert_allclose(ours.mcse, array_stats.mcse(x, method="mean"), rtol=1e-9)
    np.testing.assert_allclose(split_rhat(x.reshape(len(x), -1), chains), array_stats.rhat(x, method="split"))


def test_one_chain_is_compared_with_itself():
    drifting = np.linspace(0, 5, 400) + np.random.default_rng(0).normal(size=400)
    assert convergence(drifting[None], 1).rhat[0] > 1.2


def test_a_constant_has_no_diagnostics():
    result = convergence(np.vstack([np.full(400, 0.1), np.random.default_rng(0).normal(size=400)]), 4)
    assert [np.isnan(figure).tolist() for figure in vars(result).values()] == [[True, False]] * 4
