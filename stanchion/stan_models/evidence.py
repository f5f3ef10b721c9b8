"""The marginal likelihood, by bridge sampling (Meng and Wong 1996) in the tuned program's coordinates.

There the posterior is close to a normal, which makes the bridge short however many group effects there are.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from stanchion.arrays import Array
from stanchion.errors import SamplingError
from stanchion.model.design import Design
from stanchion.model.spec import Model
from stanchion.model.system import System
from stanchion.posterior.convergence import convergence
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

    return Evidence(*_bridge(log_ratios(scored), log_ratios(proposed), len(x)), fit.diagnostics.healthy)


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


def _bridge(posterior: Array, proposal: Array, chains: int) -> tuple[float, float]:
    """The optimal bridge by iteration, from log(posterior / proposal) at the draws of each, and its error
    (Fruhwirth-Schnatter 2004), which allows for the autocorrelation of the posterior's draws."""
    odds, value = np.log(len(posterior) / len(proposal)), float(np.median(posterior))
    for _ in range(1000):
        up, down = special.log_expit(proposal - value + odds), special.log_expit(value - posterior - odds)
        step = float(special.logsumexp(up) - special.logsumexp(down))
        value += step
        if abs(step) < 1e-9:
            break
    up, down = np.exp(up - up.max()), np.exp(down - down.max())
    mcse = np.nan_to_num(convergence(down[None], chains).mcse[0])
    return value, float(np.hypot(up.std() / up.mean() / np.sqrt(len(up)), mcse / down.mean()))
