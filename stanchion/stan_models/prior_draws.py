"""Independent draws straight from the priors, with no sampler."""

from collections.abc import Sequence

import numpy as np

from stanchion.arrays import Array
from stanchion.model.distributions import Prior
from stanchion.model.draws import Draws
from stanchion.model.parameters.correlation import cholesky_factor, lkj_shapes
from stanchion.model.prior_scale import standard_priors
from stanchion.model.spec import Model
from stanchion.model.stan_writer import sampled_name
from stanchion.stan_models.sampling.collect import assemble


def prior_draws(model: Model, chains: int, draws: int, seed: int) -> Draws:
    rng, count = np.random.default_rng(seed), chains * draws
    variables = {
        sampled_name(model, predictor): _independent(rng, standard_priors(predictor), count)
        for predictor in model.predictors
    }
    variables |= {scalar.dpar: _independent(rng, [scalar.prior], count)[0] for scalar in model.scalars}
    if thresholds := [parameter.name for parameter in model.family.parameters if parameter.threshold]:
        variables |= dict(zip(thresholds, np.sort([variables[name] for name in thresholds], axis=0), strict=True))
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


def _lkj(rng: np.random.Generator, size: int, eta: float, count: int) -> Array:
    """Cholesky factors, (size, size, count)."""
    shapes = lkj_shapes(size, eta)
    return np.moveaxis(cholesky_factor(2 * rng.beta(shapes, shapes, (count, len(shapes))) - 1), 0, -1)
