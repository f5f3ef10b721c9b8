"""The pilot's idea of a grouping's covariance: where each sd and correlation lies, and how sure that is."""

from dataclasses import dataclass, replace

import numpy as np

from stanchion.arrays import Array
from stanchion.model.distributions import log_kernels
from stanchion.model.grouping import Block, Grouping
from stanchion.model.parameters.bounds import constrain, log_derivative, unconstrain
from stanchion.model.parameters.correlation import cholesky_factor, lkj_shapes, partial_correlations
from stanchion.model.spec import NormalEffects
from stanchion.stan_models.pilot.quadratic import inverse
from stanchion.stan_models.programs.warp import PROBABILITIES

# Steps from an unconstrained value: fine enough near it for 20,000 levels, and reaching a factor of 20,000 in an sd.
_GRID = 0.005 * np.sinh(np.linspace(-8.3, 8.3, 121))
_LOW, _MEDIAN, _HIGH = np.searchsorted(PROBABILITIES, [0.15, 0.49, 0.84])


@dataclass(frozen=True)
class Covariance:
    """Quantiles are on the unconstrained scale, at the warp's probabilities."""

    effects: NormalEffects
    sd: Array  # (effects,)
    partials: list[Array]  # for each block: arctanh of its partial correlations
    sd_quantiles: dict[int, Array]  # for each effect whose sd is free
    partial_quantiles: list[Array]  # for each block: (partial correlations, probabilities)
    signal: Array  # (effects,): the levels' worth of prior variance that the data remove

    @property
    def grouping(self) -> Grouping:
        return self.effects.grouping

    @property
    def correlation(self) -> Array:
        correlation = np.eye(len(self.sd))
        for block, partials in zip(self.grouping.blocks, self.partials, strict=True):
            L = cholesky_factor(np.tanh(partials))
            correlation[np.ix_(block.members, block.members)] = L @ L.T
        return correlation

    @property
    def precision(self) -> Array:
        if not self.partials:
            return np.diag(self.sd**-2.0)
        precision: Array = np.linalg.inv(self.correlation) / np.outer(self.sd, self.sd)
        return precision

    @property
    def point(self) -> dict[str, float]:
        """The free sds and the correlations, by name."""
        correlation, pairs = self.correlation, ((b.names, b.pairs) for b in self.grouping.blocks)
        sds = {self.grouping.effects[k].sd_name: float(self.sd[k]) for k in self.sd_quantiles}
        return sds | {name: float(correlation[pair]) for both in pairs for name, pair in zip(*both, strict=True)}

    @property
    def log_prior_mass(self) -> float:
        """The prior's density here, times the volume that the posterior covers."""
        total = sum(np.log(np.sqrt(2 * np.pi) * (q[_HIGH] - q[_LOW]) / 2) for q in self._quantiles)
        blocks = [
            (self.effects.sds, self._unconstrained(self)),
            *zip(self.effects.correlations, self.partials, strict=True),
        ]
        total += sum(block.log_priors(x[:, None]).sum() for block, x in blocks)
        return float(total)

    def distance_to(self, other: "Covariance") -> float:
        """The most by which an sd or correlation of the other differs, in this one's posterior sds on that side."""
        pairs = zip(np.concatenate([self._unconstrained(other), *other.partials]), self._quantiles, strict=True)
        return max(
            ((x - q[_MEDIAN]) / (q[_HIGH if x > q[_MEDIAN] else _LOW] - q[_MEDIAN]) for x, q in pairs), default=0
        )

    def _unconstrained(self, other: "Covariance") -> Array:
        return np.array([unconstrain(other.sd[k], self.effects.sds.priors[k]) for k in self.sd_quantiles])

    @property
    def _quantiles(self) -> list[Array]:
        return [*self.sd_quantiles.values(), *(row for block in self.partial_quantiles for row in block)]


def first_guess(effects: NormalEffects, sd: Array) -> Covariance:
    for k, prior in enumerate(effects.sds.priors):
        if prior.is_constant:
            sd[k] = prior.arguments[0]
        elif not prior.bounds[0] < sd[k] < prior.bounds[1]:
            sd[k] = prior.quantile(np.array(0.5))
    partials: list[Array] = [np.zeros(block.size) for block in effects.correlations]
    return Covariance(effects, sd, partials, {}, [], np.zeros(len(sd)))


def nearest(effects: NormalEffects, matrix: Array) -> Covariance:
    """With the sds of this covariance matrix, and those of its correlations that the grouping has."""
    sd = np.sqrt(np.maximum(np.diag(matrix), 1e-300))
    correlation = matrix / np.outer(sd, sd) * (1 - 1e-10)
    np.fill_diagonal(correlation, 1)
    roots = (np.linalg.cholesky(correlation[np.ix_(block.members, block.members)]) for block in effects.grouping.blocks)
    return replace(first_guess(effects, sd), partials=[np.arctanh(partial_correlations(L)) for L in roots])


def update(old: Covariance, u: Array, variance: Array, damping: float) -> tuple[Covariance, float]:
    """Move each sd and correlation, in turn, this share of the way to its posterior median given the others.

    `u` (levels, effects) and `variance` (levels, effects, effects) are each level's posterior under `old`. Dividing out
    the prior leaves what the data say of it, whatever the population effects and the factors above it may be. Also
    returns the largest distance from a median, in posterior sds.
    """
    new = Covariance(old.effects, old.sd.copy(), [y.copy() for y in old.partials], {}, [], old.signal.copy())
    precision = inverse(variance)
    information = precision - old.precision
    levels = _Levels(new, information, np.einsum("jab,jb->ja", precision, u))
    distances = [0.0]

    def moved(x: float, quantiles: Array) -> float:
        distances.append(2 * abs(quantiles[_MEDIAN] - x) / (quantiles[_HIGH] - quantiles[_LOW]))
        return float(x + damping * (quantiles[_MEDIAN] - x))

    for k, prior in enumerate(old.effects.sds.priors):
        if not prior.is_constant:
            x = float(unconstrain(new.sd[k], prior))
            new.sd_quantiles[k] = levels.sd_quantiles(k, x + _GRID)
            new.sd[k] = constrain(np.array(moved(x, new.sd_quantiles[k])), prior)
    for block, partials in zip(old.grouping.blocks, new.partials, strict=True):
        new.partial_quantiles.append(np.empty((len(partials), len(PROBABILITIES))))
        for n, y in enumerate(partials):
            new.partial_quantiles[-1][n] = levels.partial_quantiles(block, partials, n)
            partials[n] = moved(y, new.partial_quantiles[-1][n])
    new.signal[:] = np.maximum(1 - np.einsum("jkk->jk", inverse(information + new.precision)) / new.sd**2, 0).sum(0)
    return new, max(distances)


class _Levels:
    """The likelihood of a covariance, with the effects of each level integrated out of the quadratic stand-in."""

    def __init__(self, covariance: Covariance, information: Array, score: Array) -> None:
        self.covariance, self.information, self.score = covariance, information, score

    def sd_quantiles(self, k: int, x: Array) -> Array:
        sd, prior = self.covariance.sd, self.covariance.effects.sds.priors[k]
        tried = constrain(x, prior)
        change = np.outer(tried - sd[k], self.covariance.correlation[k] * sd)
        change[:, k] = (tried**2 - sd[k] ** 2) / 2
        log_prior = log_kernels([prior], tried[:, None])[:, 0] + log_derivative(x, prior)
        return _quantiles(x, self._log_likelihood(k, change) + log_prior)

    def partial_quantiles(self, block: Block, partials: Array, n: int) -> Array:
        sd, members = self.covariance.sd, list(block.members)
        row = np.tril_indices(len(members), -1)[0][n]
        tried = np.tile(partials, (len(_GRID), 1))
        tried[:, n] += _GRID
        L = cholesky_factor(np.tanh(tried))
        correlations = np.einsum("gab,gb->ga", L, L[:, row])
        change = np.zeros((len(_GRID), len(sd)))
        change[:, members] = (correlations - correlations[len(_GRID) // 2]) * sd[members] * sd[members[row]]
        log_prior = -2 * lkj_shapes(len(members), block.prior.arguments[0])[n] * np.log(np.cosh(tried[:, n]))
        return _quantiles(tried[:, n], self._log_likelihood(members[row], change) + log_prior)

    def _log_likelihood(self, k: int, change: Array) -> Array:
        """Relative to now, if each row d of `change` is added to row k and to column k of the covariance.

        That is of rank two, so Woodbury's identity gives a whole grid at once, from the precision P of each level's
        unpooled estimate and the product a of the two.
        """
        Q = self.covariance.precision
        gain = Q @ inverse(self.information + Q)
        P, a = gain @ self.information, np.einsum("jab,jb->ja", gain, self.score)
        dPe, da = 1 + change @ P[:, k].T, change @ a.T  # (grid, levels)
        dPd = np.einsum("ga,gb->gab", change, change).reshape(len(change), -1) @ P.reshape(len(P), -1).T
        determinant = dPe**2 - dPd * P[:, k, k]
        fit = (2 * dPe * da * a[:, k] - dPd * a[:, k] ** 2 - P[:, k, k] * da**2) / determinant
        result: Array = (fit - np.log(determinant)).sum(axis=1) / 2
        return result


def _quantiles(x: Array, log_density: Array) -> Array:
    """The log density is interpolated on a finer grid over the range that holds the mass."""
    log_density = np.where(np.isfinite(log_density), log_density, -1e300)
    relative = np.maximum(log_density - log_density.max(), -1e6)
    held = np.flatnonzero(relative > -12).tolist()
    fine = np.linspace(x[max(held[0] - 1, 0)], x[min(held[-1] + 1, len(x) - 1)], 400)
    density = np.exp(np.interp(fine, x, relative))
    quantiles: Array = np.interp(PROBABILITIES, (np.cumsum(density) - density / 2) / density.sum(), fine)
    return quantiles
