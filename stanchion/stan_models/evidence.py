"""The marginal likelihood, from the draws of a tuned program that keeps every constant."""

from dataclasses import dataclass

import numpy as np

from stanchion.errors import SamplingError
from stanchion.model.design import Design
from stanchion.model.spec import Model
from stanchion.model.system import System
from stanchion.schemas.sampling import Sampler
from stanchion.stan_models.engines.base import EngineError
from stanchion.stan_models.fit import Fitting, Machine
from stanchion.stan_models.pilot.scoring import PilotFailed
from stanchion.stan_models.sampling.mass import log_mass


@dataclass(frozen=True)
class Evidence:
    value: float
    error: float  # the Monte Carlo standard error of the value
    healthy: bool  # whether the draws behind it were


def log_marginal_likelihood(model: Model, design: Design, sampler: Sampler, machine: Machine) -> Evidence:
    system = System(model, design)
    fitting = Fitting(sampler.model_copy(update={"engine": "stanli"}), machine)
    try:
        target = fitting.tune(system, normalised=True)
        chains = fitting.prepare(target)
        if not target.program.coordinates:
            return Evidence(chains.engine.log_density({})[0], 0.0, healthy=True)
        fit, sample = fitting.sample(system, chains)
    except (PilotFailed, EngineError) as error:
        raise SamplingError(f"The marginal likelihood needs the tuned program, which failed here: {error}") from error
    value, mcse = log_mass(target.program, chains.engine, sample, sampler.seed)
    if not np.isfinite(value):
        raise SamplingError("The marginal likelihood could not be found: the posterior is too far from a normal.")
    return Evidence(value, mcse, fit.diagnostics.healthy)
