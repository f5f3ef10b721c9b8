"""Merge rows of counts that are equal in everything but their counts. The posterior is unchanged."""

from dataclasses import replace

import numpy as np

from stanchion.model.derivatives import row_log_likelihood
from stanchion.model.design import Design
from stanchion.model.families import FAMILIES
from stanchion.model.families.additions.trials import TRIALS
from stanchion.model.response import Response
from stanchion.model.system import System
from stanchion.stan_models.programs.predictors import equal_rows

WORTHWHILE = 0.5  # the share of rows left; a binomial row costs about twice a Bernoulli one


def aggregate(system: System) -> System:
    """The system on merged rows, or the same one if that is not exact or not worthwhile."""
    model, design, response = system.model, system.design, system.design.response
    if len(model.responses) > 1:
        return system
    if (name := model.family.family_of_sums) is None or response.extras:
        return system
    if any(term is not None for term in (response.weights, response.censoring, response.lb, response.ub)):
        return system
    groups = design.groups.values()
    levels = [np.column_stack([group.index, group.Z]) for group in groups]
    first, cell = equal_rows([design.X["mu"], *design.offsets.values(), *levels])
    y, short = np.bincount(cell, response.y), design.take(first)
    trials = np.bincount(cell, response.trials).astype(float)
    if len(first) > WORTHWHILE * design.rows or max(y.max(), trials.max()) >= 2**31:
        return system
    if TRIALS in FAMILIES[name].additions:
        return System(
            replace(model, responses=(replace(model.response, family_name=name),)),
            replace(short, response=Response(y, trials)),
        )
    offset = short.offsets.get("mu", 0.0) + np.log(trials)
    return System(model, Design(Response(y), short.X, {"mu": offset}, short.groups))


def lost_constant(system: System, short: System) -> float:
    """The log-likelihood of the rows less that of the merged ones, which is the same at all parameter values."""
    if short is system:
        return 0.0
    b, u = system.start(), [np.zeros(shape) for shape in system.shapes]
    whole, merged = (row_log_likelihood(s, s.offset + s.times(b, u)).sum() for s in (system, short))
    return float(whole - merged)
