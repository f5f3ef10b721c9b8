"""Posteriors against those of brms, on simulated data. benchmarks/brms_families.R wrote the data and the figures."""

import json
from pathlib import Path

import numpy as np
import pytest

from stanchion.model.build import build_model
from stanchion.schemas.model import ModelRequest
from stanchion.schemas.sampling import Sampler
from stanchion.stan_models.fit import Machine, fit_model
from stanchion.tables.read import read_table

FOLDER = Path(__file__).parent / "brms"
CASES = json.loads((FOLDER / "figures.json").read_text())["cases"]
ERRORS = 4.5  # Monte Carlo standard errors; there are some 170 comparisons


@pytest.mark.parametrize("name", CASES)
def test_posterior_agrees_with_brms(name, tmp_path):
    built = build_model(ModelRequest(**CASES[name]["request"]), read_table(FOLDER / "data.csv"))
    fit = fit_model(built.model, built.design, Sampler(seed=1), Machine(tmp_path))
    theirs, ours = CASES[name]["parameters"], built.model.parameter_names
    assert set(theirs) == {parameter for parameter in ours if not built.model.priors[parameter].is_constant}
    for parameter, figures in theirs.items():
        k = ours.index(parameter)
        draws, convergence = fit.draws.population[k], fit.convergence
        error = np.hypot(convergence.mcse[k], figures["mcse_mean"])
        assert draws.mean() == pytest.approx(figures["mean"], abs=ERRORS * error), parameter
        # Squares mix more slowly than the draws; their effective sample size is nearer that of the tails.
        squares = np.square(draws - draws.mean())
        error = np.hypot(squares.std() / (2 * draws.std() * np.sqrt(convergence.ess_tail[k] / 2)), figures["mcse_sd"])
        assert draws.std() == pytest.approx(figures["sd"], abs=ERRORS * error), parameter
