import numpy as np
import pytest
from scipy import stats

from stanchion.model.build import build_model
from stanchion.posterior.summaries.sensitivity import _sensitivity, log_prior
from stanchion.schemas.model import ModelRequest
from stanchion.stan_models.prior_draws import prior_draws
from stanchion.tables.read import from_records
from tests.posterior.asking import DATA, column


def test_the_prior_of_thresholds_is_at_the_means_and_that_of_correlations_is_lkj():
    priors = [{"prior": "normal(0, 1)", "class": name} for name in ("b", "Intercept", "sd")]
    request = ModelRequest(
        formula="site ~ hours + (x + n | g)", family="cumulative", priors=[*priors, {"prior": "lkj(3)", "class": "cor"}]
    )
    draws = prior_draws(build_model(request, from_records(DATA)).model, 1, 50, 1)
    names = draws.model.parameter_names
    b, (p, q, r) = draws.named(["b_hours"]), draws.named(name for name in names if name.startswith("cor_"))
    thresholds = draws.named(["b_Intercept[1]", "b_Intercept[2]"]) - b * column(DATA, "hours").mean()
    normal = np.vstack([b, thresholds, draws.named(name for name in names if name.startswith("sd_"))])
    wanted = stats.norm.logpdf(normal).sum(axis=0) + 2 * np.log(1 + 2 * p * q * r - p**2 - q**2 - r**2)
    assert np.ptp(log_prior(draws) - wanted) < 1e-8


def test_a_chain_that_is_stuck_in_a_tail_has_the_sensitivity_of_one_that_barely_moves():
    rng = np.random.default_rng(1)
    stuck = np.append(rng.normal(size=3000), np.full(1000, 5.0))
    moving = stuck + rng.normal(0, 1e-3, 4000)
    assert _sensitivity(stuck[None], -(stuck**2)) == pytest.approx(_sensitivity(moving[None], -(moving**2)), rel=0.02)
