"""The scale on which a model's priors are independent, and the ways between it and the parameters that are reported.

An intercept's prior is for the columns' means. Coefficients that share a joint prior are a linear function of standard
normals. The priors of a block of group effects may be for its columns made orthogonal. The sampler works on this scale.
"""

from dataclasses import replace

import numpy as np

from stanchion.arrays import Array
from stanchion.model.design import Design
from stanchion.model.distributions import Prior
from stanchion.model.draws import Draws
from stanchion.model.spec import Model, Predictor

STANDARD_NORMAL = Prior("normal", (0.0, 1.0))


def standard_priors(predictor: Predictor) -> list[Prior]:
    """The independent priors of z, in which a member of the joint prior is a standard normal."""
    members = set(predictor.joint.members if predictor.joint else ())
    return [STANDARD_NORMAL if j in members else b.prior for j, b in enumerate(predictor.coefficients)]


def from_standard(predictor: Predictor) -> tuple[Array, Array]:
    """The centre and the upper triangular root with which the centred coefficients are `centre + root @ z`."""
    centre, root = np.zeros(len(predictor.coefficients)), np.eye(len(predictor.coefficients))
    if predictor.joint:
        members = list(predictor.joint.members)
        for n, (j, row) in enumerate(zip(members, predictor.joint.root, strict=True)):
            centre[j], sd = predictor.coefficients[j].prior.arguments
            root[j, members[n:]] = sd * np.array(row)
    return centre, root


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


def on_prior_scale(draws: Draws) -> dict[str, tuple[Array, Prior]]:
    """For each parameter but the group effects, the draws of what its prior is for, and that prior."""
    model, priors = draws.model, dict(draws.model.priors)
    values = dict(zip(model.parameter_names, draws.population, strict=True))
    for predictor in model.predictors:
        names = [b.name for b in predictor.coefficients]
        if predictor.means:
            at_means = np.array(predictor.means) @ draws.coefficients(predictor)
            values |= {name: values[name] + sign * at_means for name, sign in model.intercepts(predictor).items()}
        if predictor.joint:
            centre, root = from_standard(predictor)
            z = np.linalg.solve(root, np.array([values[name] for name in names]) - centre[:, None])
            values |= dict(zip(names, z, strict=True))
            priors |= dict(zip(names, standard_priors(predictor), strict=True))
    for grouping in model.groupings:
        for block in (block for block in grouping.blocks if block.basis):
            inverse, own = np.linalg.inv(block.basis), np.ix_(block.members, block.members)
            covariance = inverse @ np.moveaxis(draws.covariance(grouping)[own], -1, 0) @ inverse.T
            sd = np.sqrt(np.maximum(np.einsum("skk->ks", covariance), 1e-300))
            values |= {grouping.effects[k].sd_name: row for k, row in zip(block.members, sd, strict=True)}
            pairs = zip(block.names, *np.tril_indices(len(sd), -1), strict=True)
            values |= {name: np.clip(covariance[:, a, b] / sd[a] / sd[b], -1, 1) for name, a, b in pairs}
    return {name: (values[name], priors[name]) for name in model.parameter_names}
