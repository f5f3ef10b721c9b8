"""Where the search for a mixed model's maximum begins."""

from dataclasses import replace

import numpy as np
from scipy import linalg

from stanchion.arrays import Array
from stanchion.classical.laplace import Laplace
from stanchion.classical.parameters import ParameterVector
from stanchion.errors import DataError
from stanchion.model.derivatives import observed
from stanchion.model.design import Design
from stanchion.model.spec import Model
from stanchion.model.system import System
from stanchion.numerics.cholesky import semi_definite
from stanchion.numerics.qr import independent_columns

FAR = 5  # A scalar this far from its typical value, on its unconstrained scale, may be on a plateau.


def mixed_start(laplace: Laplace, b: Array, eta: Array) -> Array:
    """A starting x with a finite likelihood, from the b and eta of the fit without group effects."""
    p = laplace.parameters
    start = p.point(b, np.eye(len(p.effects)))
    start[p.sds] = _rough_sds(_transformed(p), eta)
    for _ in range(10):
        if np.isfinite(laplace(start)[0]):
            return start
        start[p.sds] /= [1 if effect.prior.is_constant else 3 for effect in p.effects]
    raise DataError(
        "This model's likelihood has no maximum that can be found, so only the `bayes` method applies to it.",
        code="no_maximum",
    )


def off_plateau(laplace: Laplace, x: Array) -> Array | None:
    """A better point than x, if a search has ended there only because the likelihood is flat in a scalar.

    Group effects can hide heavy tails from the fit without them, whose `nu` then runs off to where it has no gradient.
    """
    system, trials = laplace.system, []
    for d, scalar in enumerate(system.scalars, len(system.model.predictors)):
        j, typical = system.spans[d].start, system.typical[0][d]
        if scalar.prior.is_bounded and abs(x[j] - typical) > FAR:
            trials.append(np.where(np.arange(len(x)) == j, typical + np.sign(x[j] - typical) * FAR / 2, x))
    return next((trial for trial in trials if laplace(trial)[0] < laplace(x)[0] - 1e-3), None)


def orthogonalising_transform(model: Model, design: Design) -> Array:
    """The matrix that turns effects with orthogonal columns into the model's, where those are nearly parallel.

    A slope over calendar years puts the maximum in a thin, curved valley, which this straightens.
    """
    transforms = []
    for grouping in model.groupings:
        group, transform = design.groups[grouping.name], np.eye(len(grouping.effects))
        for block in grouping.blocks:
            if any(grouping.effects[k].prior.is_constant for k in block.members):
                continue
            for dpar in model.predictors:
                members = [k for k in block.members if grouping.effects[k].dpar == dpar.dpar]
                Z = group.Z[:, members]
                if members and independent_columns(Z).all() and np.linalg.cond(Z / np.linalg.norm(Z, axis=0)) > 10:
                    transform[np.ix_(members, members)] = np.linalg.inv(np.linalg.qr(Z, mode="r")) * np.sqrt(len(Z))
        transforms.append(transform)
    result: Array = linalg.block_diag(*transforms)
    return result


def _transformed(parameters: ParameterVector) -> System:
    """The system with the columns of the orthogonalised effects."""
    system, groups, first = parameters.system, {}, 0
    if not parameters.is_transformed(range(len(parameters.effects))):
        return system
    for grouping in system.model.groupings:
        group = system.design.groups[grouping.name]
        own = slice(first, first := first + len(grouping.effects))
        groups[grouping.name] = replace(group, Z=group.Z @ parameters.transform[own, own])
    return System(system.model, replace(system.design, groups=groups))


def _rough_sds(system: System, eta: Array) -> Array:
    """Estimate each sd from the Newton steps that the levels would take, one by one, from the fit without effects."""
    _, score, W = observed(system, eta)
    W, sds = semi_definite(W), []
    for g, (grouping, scores) in enumerate(zip(system.model.groupings, system.transposed_times(score)[1], strict=True)):
        information = system.ZWZ(g, g, W).diagonal(axis1=1, axis2=2)
        information = information + information.mean(axis=0) / 10 + 1e-300
        rough = np.sqrt((scores**2 / information + 0.1).sum(axis=0) / information.sum(axis=0))
        for effect, sd, z, d in zip(grouping.effects, rough, system.groups[g].Z.T, system.effect_dpars[g], strict=True):
            widest = 2 * system.typical[1][d] / (np.sqrt(np.mean(z**2)) or 1)
            sds.append(effect.prior.arguments[0] if effect.prior.is_constant else min(sd, widest))
    return np.array(sds)
