"""From the variables of any of our Stan programs to the model's draws."""

from collections.abc import Callable, Mapping

import numpy as np

from stanchion.arrays import Array
from stanchion.model.draws import Draws
from stanchion.model.prior_scale import reported_draws
from stanchion.model.spec import Model
from stanchion.stan_models.engines.base import Sample


def collect(model: Model, sample: Sample) -> Draws:
    chains, draws = sample.statistics["lp"].shape

    def variable(name: str) -> Array:
        values = sample.variable(name)
        return np.moveaxis(values.reshape(chains * draws, *values.shape[2:]), 0, -1)

    statistics = {name: values.ravel() for name, values in sample.statistics.items()}
    return assemble(model, variable, chains, chains * draws, statistics)


def assemble(
    model: Model, variable: Callable[[str], Array], chains: int, count: int, statistics: Mapping[str, Array]
) -> Draws:
    """`variable` gives a Stan variable's draws along its last axis."""
    values = {
        block.key: block.read(variable(block.key)) if block.size else block.constrain(np.empty((0, count)))
        for block in model.blocks
    }
    effects = {}
    for g, own in enumerate(model.normal_effects, 1):
        r = effects[own.grouping.name] = np.empty((len(own.grouping.effects), len(own.grouping.levels), count))
        for k in range(len(r)):
            r[k] = variable(own.penalty.key if own.penalty else f"r_{g}_{k + 1}")
    return reported_draws(model, chains, values, effects, statistics)
