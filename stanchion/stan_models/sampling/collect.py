"""From the variables of any of our Stan programs to the model's draws."""

from collections.abc import Callable, Mapping

import numpy as np

from stanchion.arrays import Array
from stanchion.model.draws import Draws
from stanchion.model.prior_scale import from_standard
from stanchion.model.spec import Model
from stanchion.model.stan_writer import sampled_name
from stanchion.stan_models.engines.base import Sample

_LEVELS = 64  # whose effects are worked on together, since a copy of them all may take gigabytes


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
    """`variable` gives a Stan variable's draws along its last axis. They are on the scale of the priors."""
    named: dict[str, Array] = {
        s.name: np.full(count, float(s.prior.arguments[0])) if s.prior.is_constant else variable(s.dpar)
        for s in model.scalars
    }
    for predictor in (predictor for predictor in model.predictors if predictor.coefficients):
        b = variable(sampled_name(model, predictor))
        if predictor.joint:
            centre, root = from_standard(predictor)
            b = centre[:, None] + root @ b
        named |= {coefficient.name: row for coefficient, row in zip(predictor.coefficients, b, strict=True)}
        if predictor.means is not None:
            shift = np.array(predictor.means) @ b
            named |= {name: named[name] - sign * shift for name, sign in model.intercepts(predictor).items()}
    effects = {}
    for g, grouping in enumerate(model.groupings, 1):
        sd = np.array(variable(f"sd_{g}"))
        r = effects[grouping.name] = np.empty((len(grouping.effects), len(grouping.levels), count))
        for k in range(len(grouping.effects)):
            r[k] = variable(f"r_{g}_{k + 1}")
        for n, block in enumerate(grouping.blocks, 1):
            L, members = variable(f"L_{g}_{n}"), list(block.members)
            if block.basis:
                root = np.tensordot(block.basis, sd[members, None] * L, 1)
                sd[members] = np.linalg.norm(root, axis=1)
                L = root / sd[members, None]
                for first in range(0, len(grouping.levels), _LEVELS):
                    own = members, slice(first, first + _LEVELS)
                    r[own] = np.tensordot(block.basis, r[own], 1)
            correlations = (np.clip((L[a] * L[b]).sum(axis=0), -1, 1) for a in range(len(L)) for b in range(a))
            named |= zip(block.names, correlations, strict=True)
        named |= {effect.sd_name: row for effect, row in zip(grouping.effects, sd, strict=True)}
    population = np.array([named[name] for name in model.parameter_names]).reshape(-1, count)
    return Draws(model, chains, population, effects, statistics)
