"""Independent draws straight from the priors, with no sampler."""

from collections.abc import Sequence

import numpy as np

from stanchion.arrays import Array
from stanchion.errors import SamplingError
from stanchion.model.distributions import Prior
from stanchion.model.draws import Draws
from stanchion.model.spec import Model
from stanchion.stan_models.collect import assemble
from stanchion.stan_models.correlation import cholesky_factor, lkj_shapes
from stanchion.stan_models.source import stan_name

MOST_ROUNDS = 2000  # of rejection, for thresholds whose priors differ


def prior_draws(model: Model, chains: int, draws: int, seed: int) -> Draws:
    rng, count = np.random.default_rng(seed), chains * draws
    variables = {
        f"b_{stan_name(model, predictor.dpar)}": _independent(rng, [b.prior for b in predictor.coefficients], count)
        for predictor in model.predictors
    }
    variables |= {scalar.dpar: _independent(rng, [scalar.prior], count)[0] for scalar in model.scalars}
    if thresholds := {s.dpar: s.prior for s in model.scalars if model.family.parameter(s.dpar).threshold}:
        variables |= dict(zip(thresholds, _ordered(rng, list(thresholds.values()), count), strict=True))
    for g, grouping in enumerate(model.groupings, 1):
        sd = variables[f"sd_{g}"] = _independent(rng, [effect.prior for effect in grouping.effects], count)
        z = rng.standard_normal((len(sd), len(grouping.levels), count))
        for n, block in enumerate(grouping.blocks, 1):
            L = variables[f"L_{g}_{n}"] = _lkj(rng, len(block.members), block.prior.arguments[0], count)
            z[list(block.members)] = np.einsum("abs,bjs->ajs", L, z[list(block.members)])
        z *= sd[:, None]
        variables |= {f"r_{g}_{k}": effect for k, effect in enumerate(z, 1)}
    return assemble(model, variables.__getitem__, chains, count, {})


def _independent(rng: np.random.Generator, priors: Sequence[Prior], count: int) -> Array:
    rows = [np.full(count, float(p.arguments[0])) if p.is_constant else p.quantile(rng.random(count)) for p in priors]
    return np.array(rows).reshape(len(priors), count)


def _ordered(rng: np.random.Generator, priors: Sequence[Prior], count: int) -> Array:
    """Independent draws, given that they rise."""
    if len({(prior.distribution, prior.arguments) for prior in priors}) == 1:
        return np.sort(_independent(rng, priors, count), axis=0)
    kept = np.empty((len(priors), 0))
    for _ in range(MOST_ROUNDS):
        values = _independent(rng, priors, count)
        kept = np.hstack([kept, values[:, (np.diff(values, axis=0) > 0).all(axis=0)]])
        if kept.shape[1] >= count:
            return kept[:, :count]
    raise SamplingError("The thresholds' priors almost never put them in rising order. Give them all one prior.")


def _lkj(rng: np.random.Generator, size: int, eta: float, count: int) -> Array:
    """Cholesky factors, (size, size, count)."""
    shapes = lkj_shapes(size, eta)
    return np.moveaxis(cholesky_factor(2 * rng.beta(shapes, shapes, (count, len(shapes))) - 1), 0, -1)
