"""From the variables of any of our Stan programs to the model's draws."""

from collections.abc import Callable, Mapping

import numpy as np

from stanchion.arrays import Array
from stanchion.model.draws import Draws
from stanchion.model.spec import Model
from stanchion.stan_models.engines.base import Sample
from stanchion.stan_models.source import stan_name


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
    """`variable` gives a Stan variable's draws along its last axis. Intercepts are moved back to 0 from the means."""
    named: dict[str, Array] = {
        s.name: np.full(count, float(s.prior.arguments[0])) if s.prior.is_constant else variable(s.dpar)
        for s in model.scalars
    }
    for predictor in (predictor for predictor in model.predictors if predictor.coefficients):
        b = variable(f"b_{stan_name(model, predictor.dpar)}")
        named |= {coefficient.name: row for coefficient, row in zip(predictor.coefficients, b, strict=True)}
        if predictor.means is not None:
            shift = np.array(predictor.means) @ b
            named |= {name: named[name] - sign * shift for name, sign in model.intercepts(predictor).items()}
    effects = {}
    for g, grouping in enumerate(model.groupings, 1):
        named |= {effect.sd_name: row for effect, row in zip(grouping.effects, variable(f"sd_{g}"), strict=True)}
        for n, block in enumerate(grouping.blocks, 1):
            L = dict(zip(block.members, variable(f"L_{g}_{n}"), strict=True))
            named |= {name: (L[a] * L[b]).sum(axis=0) for name, (a, b) in zip(block.names, block.pairs, strict=True)}
        effects[grouping.name] = np.empty((len(grouping.effects), len(grouping.levels), count))
        for k in range(len(grouping.effects)):
            effects[grouping.name][k] = variable(f"r_{g}_{k + 1}")
    population = np.array([named[name] for name in model.parameter_names]).reshape(-1, count)
    return Draws(model, chains, population, effects, statistics)
