"""The integral of a tuned program's density about its draws, by bridge sampling (Meng and Wong 1996).

In the program's coordinates the posterior is close to a normal, which makes the bridge short however many group effects
there are.
"""

import numpy as np

from stanchion.arrays import Array
from stanchion.model.stan_writer import Program
from stanchion.posterior.comparing.bridge import bridge
from stanchion.stan_models.engines.base import Engine, Sample
from stanchion.stan_models.engines.interpreted import Stanli

DRAWS_A_COVARIANCE = 20  # with fewer draws a dimension than this, the proposal's covariance is diagonal


def log_mass(program: Program, engine: Engine, sample: Sample, seed: int | None) -> tuple[float, float]:
    """With its Monte Carlo standard error."""
    assert isinstance(engine, Stanli)
    x: Array = np.concatenate([sample.variable(name) for name in program.coordinates], axis=2)
    # One half of each chain shapes the proposal and the other is scored, or the result would be biased.
    shaping, scored = (part.reshape(-1, x.shape[2]) for part in np.split(x, [x.shape[1] // 2], axis=1))
    proposal = _Normal(shaping)
    proposed = proposal.draw(np.random.default_rng(seed), 2 * len(scored))

    def log_ratios(points: Array) -> Array:
        log_density = np.array([engine.unconstrained_log_density(point)[0] for point in points])
        return np.where(np.isnan(log_density), -np.inf, log_density) - proposal.log_density(points)

    return bridge(log_ratios(proposed), log_ratios(scored))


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
