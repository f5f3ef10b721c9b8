"""Independent draws straight from the priors, with no sampler."""

import numpy as np

from stanchion.model.draws import Draws
from stanchion.model.parameters.correlation import correlation_matrix
from stanchion.model.prior_scale import reported_draws
from stanchion.model.spec import Model
from stanchion.numerics.cholesky import cholesky


def prior_draws(model: Model, chains: int, draws: int, seed: int) -> Draws:
    rng, count = np.random.default_rng(seed), chains * draws
    values, effects = {block.key: block.draw(rng, count) for block in model.blocks}, {}
    for own in model.normal_effects:
        sd = values[own.sds.key]
        z = effects[own.grouping.name] = rng.standard_normal((len(sd), len(own.grouping.levels), count))
        for block, correlations in zip(own.grouping.blocks, own.correlations, strict=True):
            L = cholesky(correlation_matrix(values[correlations.key]))
            z[list(block.members)] = np.einsum("abs,bjs->ajs", L, z[list(block.members)])
        z *= sd[:, None]
    return reported_draws(model, chains, values, effects, {})
