"""The scale on which a model's blocks have their priors, and the ways between it and the parameters that are reported.

An intercept's prior is for the columns' means. Coefficients that share a joint prior are a linear function of standard
normals. The priors of a block of group effects may be for its columns made orthogonal. The sampler works on this scale.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from stanchion.arrays import Array
from stanchion.model.design import Design
from stanchion.model.draws import Draws
from stanchion.model.parameters.correlation import correlation_matrix
from stanchion.model.spec import Model

_LEVELS = 64  # whose effects are worked on together, since a copy of them all may take gigabytes


def reported_draws(
    model: Model,
    chains: int,
    values: Mapping[str, Array],
    effects: Mapping[str, Array],
    statistics: Mapping[str, Array],
) -> Draws:
    """From the values of the blocks, by their keys, and the normal effects, which are changed in place."""
    named = {name: row for block in model.blocks for name, row in zip(block.names, values[block.key], strict=True)}
    for predictor in (predictor for predictor in model.predictors if predictor.joint):
        block, (centre, root) = model.coefficient_blocks[predictor.dpar], predictor.from_standard
        named |= zip(block.names, centre[:, None] + root @ values[block.key], strict=True)
    named = _change_bases(model, model.uncentred(named), back=False)
    for grouping in model.groupings:
        for own in (own for own in grouping.blocks if own.basis):
            for first in range(0, len(grouping.levels), _LEVELS):
                some = list(own.members), slice(first, first + _LEVELS)
                effects[grouping.name][some] = np.tensordot(own.basis, effects[grouping.name][some], 1)
    return Draws(model, chains, np.array([named[name] for name in model.parameter_names]), effects, statistics)


def on_prior_scale(draws: Draws) -> dict[str, Array]:
    """The draws of what each parameter's prior in its block is for."""
    model = draws.model
    named = model.uncentred(dict(zip(model.parameter_names, draws.population, strict=True)), back=True)
    for predictor in (predictor for predictor in model.predictors if predictor.joint):
        names, (centre, root) = model.coefficient_blocks[predictor.dpar].names, predictor.from_standard
        named |= zip(names, np.linalg.solve(root, [named[name] for name in names] - centre[:, None]), strict=True)
    return _change_bases(model, named, back=True)


def orthogonal_groups(model: Model, design: Design) -> Design:
    """With the columns of group effects that the priors are for."""
    groups = dict(design.groups)
    for grouping in model.groupings:
        for block in (block for block in grouping.blocks if block.basis):
            group = groups[grouping.name]
            Z = group.Z.copy(order="F")
            for k, shares in zip(block.members, zip(*block.basis, strict=True), strict=True):
                # Column by column, so that rows that were equal stay so to the last digit.
                Z[:, k] = sum(share * group.Z[:, m] for m, share in zip(block.members, shares, strict=True) if share)
            groups[grouping.name] = replace(group, Z=Z)
    return replace(design, groups=groups)


def independent(model: Model) -> Model:
    """With every prior taken to be of a reported parameter alone. The likelihood is the same."""
    return replace(
        model,
        predictors=tuple(replace(predictor, joint=None) for predictor in model.predictors),
        groupings=tuple(replace(g, blocks=tuple(replace(b, basis=()) for b in g.blocks)) for g in model.groupings),
    )


def _change_bases(model: Model, named: dict[str, Array], *, back: bool) -> dict[str, Array]:
    """The sds and correlations of the effects as the formula has them, from those of orthogonal columns; or back."""
    for grouping in model.groupings:
        for block in (block for block in grouping.blocks if block.basis):
            T = np.linalg.inv(block.basis) if back else np.array(block.basis)
            names = [grouping.effects[k].sd_name for k in block.members]
            sd, correlations = (np.array([named[name] for name in own]) for own in (names, block.names))
            covariance = T @ np.moveaxis(correlation_matrix(correlations) * sd * sd[:, None], -1, 0) @ T.T
            sd, (a, b) = np.sqrt(np.maximum(np.einsum("skk->ks", covariance), 1e-300)), np.tril_indices(len(T), -1)
            correlations = np.clip(covariance[:, a, b].T / sd[a] / sd[b], -1, 1)
            named = named | dict(zip([*names, *block.names], [*sd, *correlations], strict=True))
    return named
