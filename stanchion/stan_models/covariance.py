"""The pilot's idea of a grouping's covariance: where each sd and correlation lies, and how sure that is."""

from dataclasses import dataclass

import numpy as np

from stanchion.arrays import Array
from stanchion.model.coordinates import constrain, log_slope, unconstrain
from stanchion.model.distributions import Prior
from stanchion.model.spec import Grouping
from stanchion.stan_models.quadratic import inverse
from stanchion.stan_models.warp import PROBABILITIES

# Steps from an unconstrained sd: fine enough near it for 20,000 levels, and reaching a factor of 20,000 either way.
_GRID = 0.005 * np.sinh(np.linspace(-8.3, 8.3, 141))


@dataclass(frozen=True)
class Covariance:
    sd: Array  # (effects,)
    correlation: Array  # (effects, effects)
    quantiles: dict[int, Array]  # of each free sd, unconstrained, at the warp's probabilities
    signal: Array  # (levels, effects): the share of each effect's prior variance that the data remove

    @property
    def precision(self) -> Array:
        return _precision(self.sd, self.correlation)


def _precision(sd: Array, correlation: Array) -> Array:
    precision: Array = np.linalg.inv(correlation) / np.outer(sd, sd)
    return precision


def first_guess(grouping: Grouping, sd: Array) -> Covariance:
    for k, prior in enumerate(effect.prior for effect in grouping.effects):
        if prior.is_constant:
            sd[k] = prior.arguments[0]
        elif not prior.bounds[0] < sd[k] < prior.bounds[1]:
            sd[k] = prior.quantile(np.array(0.5))
    return Covariance(sd, np.eye(len(sd)), {}, np.zeros((len(grouping.levels), len(sd))))


def update(grouping: Grouping, old: Covariance, information: Array, u: Array, spent: Array) -> Covariance:
    """Move each sd to its posterior median given the others, and the correlations by a few steps of EM.

    `u` (levels, effects) is the mode under `old`, `information` is Z'WZ by level, and `spent` counts for each effect
    the levels' worth of information that population effects and coarser factors take up, as in REML.
    """
    score = np.einsum("jab,jb->ja", information + old.precision, u)
    sd, correlation, quantiles = old.sd.copy(), old.correlation.copy(), {}
    for k, prior in enumerate(effect.prior for effect in grouping.effects):
        if not prior.is_constant:
            precision = _precision(sd, correlation)
            quantiles[k] = _sd_quantiles(k, prior, sd[k], precision, information, score, spent[k])
            sd[k] = constrain(quantiles[k][len(PROBABILITIES) // 2], prior)
    for _ in range(4 if grouping.blocks else 1):
        variance = inverse(information + _precision(sd, correlation))
        mean = np.einsum("jab,jb->ja", variance, score)
        moments = (mean.T @ mean + variance.sum(axis=0)) / np.outer(sd, sd)
        for block in grouping.blocks:
            members = np.ix_(block.members, block.members)
            shrunk = moments[members] + block.prior.arguments[0] * np.diag(np.diag(moments[members])) / len(u)
            correlation[members] = shrunk / np.sqrt(np.outer(np.diag(shrunk), np.diag(shrunk)))
    return Covariance(sd, correlation, quantiles, np.clip(1 - np.einsum("jkk->jk", variance) / sd**2, 0, 1))


def _sd_quantiles(k: int, prior: Prior, sd: float, Q: Array, M: Array, score: Array, spent: float) -> Array:
    """Dividing sd k by f multiplies row and column k of Q by f. With the other effects integrated out, effect k of a
    level then has a precision that is quadratic in f and a score that is linear in it, so a whole grid is cheap."""
    others = np.arange(len(Q)) != k
    rest = inverse((M + Q)[:, others][:, :, others])
    m, q, s = M[:, k, others], Q[k, others], score[:, others]
    rest_m, rest_q = np.einsum("jab,jb->ja", rest, m), rest @ q
    x = unconstrain(np.array(sd), prior) + _GRID
    f = (sd / constrain(x, prior))[:, None]
    precision = np.maximum(M[:, k, k] - np.vecdot(m, rest_m), 0) - 2 * f * (rest_m @ q) + f**2 * (Q[k, k] - rest_q @ q)
    pull = score[:, k] - np.vecdot(rest_m, s) - f * np.vecdot(rest_q, s)
    kept = max(1 - spent / len(M), 0.5 / len(M))
    log_density = 0.5 * (pull**2 / precision - kept * np.log(precision / f**2)).sum(axis=1)
    log_density += prior.log_density(constrain(x, prior)) + log_slope(x, prior)
    return _quantiles(x, np.nan_to_num(log_density, nan=-np.inf, neginf=-np.inf))


def _quantiles(x: Array, log_density: Array) -> Array:
    """The log density is interpolated on a finer grid over the range that holds the mass."""
    relative = np.maximum(log_density - log_density.max(), -1e6)
    held = np.flatnonzero(relative > -12).tolist()
    fine = np.linspace(x[max(held[0] - 1, 0)], x[min(held[-1] + 1, len(x) - 1)], 400)
    density = np.exp(np.interp(fine, x, relative))
    cdf = np.cumsum(density) - density / 2
    quantiles: Array = np.interp(PROBABILITIES, cdf / density.sum(), fine)
    return quantiles
