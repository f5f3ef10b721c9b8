"""The marginal likelihood, by bridge sampling (Meng and Wong 1996) in the tuned program's coordinates.

There the posterior is close to a normal, which makes the bridge short however many group effects there are.
"""

from dataclasses import dataclass

import numpy as np

from stanchion.arrays import Array
from stanchion.errors import SamplingError
from stanchion.model.design import Design
from stanchion.model.spec import Model
from stanchion.model.system import System
from stanchion.posterior.bridge import bridge
from stanchion.schemas.sampling import Sampler
from stanchion.stan_models.engines.base import EngineError
from stanchion.stan_models.engines.interpreted import Stanli
from stanchion.stan_models.fit import Fitting, Machine
from stanchion.stan_models.pilot import PilotFailed
from stanchion.stan_models.target import tuned_target

DRAWS_A_COVARIANCE = 20  # with fewer draws a dimension than this, the proposal's covariance is diagonal


@dataclass(frozen=True)
class Evidence:
    value: float
    error: float  # the Monte Carlo standard error of the value
    healthy: bool  # whether the draws behind it were


def log_marginal_likelihood(model: Model, design: Design, sampler: Sampler, machine: Machine) -> Evidence:
    system = System(model, design)
    fitting = Fitting(sampler.model_copy(update={"engine": "stanli"}), machine)
    try:
        target = tuned_target(system, normalised=True)
        chains = fitting.prepare(target)
        if not target.program.coordinates:
            return Evidence(chains.engine.log_density({})[0], 0.0, healthy=True)
        fit, sample = fitting.sample(system, chains)
    except (PilotFailed, EngineError) as error:
        raise SamplingError(f"The marginal likelihood needs the tuned program, which failed here: {error}") from error
    engine = chains.engine
    assert isinstance(engine, Stanli)
    x: Array = np.concatenate([sample.variable(name) for name in target.program.coordinates], axis=2)
    half = (
        x.shape[1] // 2
    )  # one half of each chain shapes the proposal and the other is scored, or the result is biased
    shaping, scored = (part.reshape(-1, x.shape[2]) for part in (x[:, :half], x[:, half:]))
    proposal = _Normal(shaping)
    proposed = proposal.draw(np.random.default_rng(sampler.seed), 2 * len(scored))

    def log_ratios(points: Array) -> Array:
        log_density = np.array([engine.unconstrained_log_density(point)[0] for point in points])
        return np.where(np.isnan(log_density), -np.inf, log_density) - proposal.log_density(points)

    value, mcse = bridge(log_ratios(proposed), log_ratios(scored))
    if not np.isfinite(value):
        raise SamplingError("The marginal likelihood could not be found: the posterior is too far from a normal.")
    return Evidence(value, mcse, fit.diagnostics.healthy)


class _Normal:
    def __init__(self, points: Array) -> None:
        self.mean, self.sd = points.mean(axis=0), points.std(axis=0)
        dense = len(points) >= DRAWS_A_COVARIANCE * len(self.mean) > DRAWS_A_COVARIANCE
        self.root = np.linalg.cholesky(np.corrcoef(points.T)) if dense else None

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        z = rng.standard_normal((count, len(self.mean)))
        return self.mean + self.sd * (z if self.root is None else z @ self.root.T)

    def log_density(self, points: Array) -> Array:
        z, log_scale = (points - self.mean) / self.sd, np.log(self.sd * np.sqrt(2 * np.pi)).sum()
        if self.root is not None:
            z, log_scale = np.linalg.solve(self.root, z.T).T, log_scale + np.log(np.diag(self.root)).sum()
        result: Array = -0.5 * np.vecdot(z, z) - log_scale
        return result
