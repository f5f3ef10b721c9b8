from dataclasses import replace

import numpy as np
import pytest

from stanchion.posterior.summaries.convergence import convergence
from stanchion.schemas.sampling import Sampler
from stanchion.stan_models.prior_draws import prior_draws
from stanchion.stan_models.sampling.health import judge
from stanchion.stan_models.sampling.schedule import first_run
from tests.stan_models.examples import example


@pytest.mark.parametrize(("correlation", "codes"), [(0.5, []), (0.95, ["low_bfmi"])])
def test_the_bfmi_of_autoregressive_energies_is_the_closed_form(correlation, codes):
    model, energy = example("regression").model, np.random.default_rng(1).normal(size=(4, 4000))
    for n in range(1, 4000):
        energy[:, n] += correlation * energy[:, n - 1]
    draws = replace(prior_draws(model, 4, 4000, 1), sample_stats={"energy": energy.ravel()})
    attempt = judge(
        draws, convergence(draws.population, 4), first_run(Sampler(seed=1), model, "plain"), "plain", "stanli"
    )
    assert attempt.min_bfmi == pytest.approx(2 * (1 - correlation), abs=8 * np.sqrt((1 - correlation**2) / 4000))
    assert [problem.code for problem in attempt.problems] == codes
