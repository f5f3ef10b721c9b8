"""The textbook non-centred program: the one that users read, and the fallback when the pilot fails."""

from collections.abc import Sequence

import numpy as np

from stanchion.arrays import Array
from stanchion.model.design import Design
from stanchion.model.distributions import Prior
from stanchion.model.spec import Grouping, Model
from stanchion.model.stan_writer import Point, Program, StanWriter, sampled_name, vector
from stanchion.model.system import System
from stanchion.stan_models.pilot.starts import coefficients, first_covariances, first_theta
from stanchion.stan_models.programs.likelihood import add_likelihood, levels
from stanchion.stan_models.programs.priors import add_priors, bounds, constant


def plain_program(model: Model, design: Design, *, normalised: bool = False) -> Program:
    stan = StanWriter(normalised=normalised)
    for predictor in model.predictors:
        _declare_vector(stan, sampled_name(model, predictor), [b.prior for b in predictor.coefficients])
    below = None
    for scalar in model.scalars:
        threshold = model.family.parameter(scalar.dpar).threshold
        if threshold and below:
            stan.add("parameters", f"real<lower={below}> {scalar.dpar};")
        elif scalar.prior.is_constant:
            stan.data(scalar.dpar, float(scalar.prior.arguments[0]))
        else:
            _declare(stan, scalar.dpar, scalar.prior)
        below = scalar.dpar if threshold else below
    add_priors(stan, model)
    for g, grouping in enumerate(model.groupings, 1):
        _group_effects(stan, g, grouping, levels(stan, model, g))
    if not model.prior_only:
        add_likelihood(stan, model, design)
    return stan.program()


def plain_start(system: System, rng: np.random.Generator, scatter: float) -> Point:
    """A point near the response's typical values, with small group effects."""
    model = system.model
    theta, spread = first_theta(system)
    b = coefficients(system, theta + scatter * spread / 20 * rng.uniform(-1, 1, len(theta)))[0]
    values = system.values(system.times(b, [np.zeros(shape) for shape in system.shapes]))
    point = {scalar.dpar: values[scalar.dpar].squeeze() for scalar in system.scalars}
    for predictor, span in zip(model.predictors, system.spans, strict=False):
        point |= _free_values(sampled_name(model, predictor), [c.prior for c in predictor.coefficients], b[span])
    for g, (grouping, covariance) in enumerate(zip(model.groupings, first_covariances(system), strict=True), 1):
        priors = [effect.prior for effect in grouping.effects]
        point |= _free_values(f"sd_{g}", priors, covariance.sd[[not prior.is_constant for prior in priors]])
        point |= {f"z_{g}_{k + 1}": scatter * rng.uniform(-0.2, 0.2, len(grouping.levels)) for k in range(len(priors))}
        point |= {f"L_{g}_{n}": np.eye(len(block.members)) for n, block in enumerate(grouping.blocks, 1)}
    return point


def _free_values(name: str, priors: Sequence[Prior], values: Array) -> Point:
    if _is_uniform(priors):
        return {name: values}
    return dict(zip((f"{name}_{k}" for k, prior in enumerate(priors, 1) if not prior.is_constant), values, strict=True))


def _is_uniform(priors: Sequence[Prior]) -> bool:
    """Whether one declaration serves a whole vector. If not, element k is the parameter `<name>_<k>`."""
    return len({prior.bounds for prior in priors}) == 1 and not any(prior.is_constant for prior in priors)


def _limits(stan: StanWriter, name: str, prior: Prior) -> str:
    limits = ", ".join(f"{side}={limit}" for side, limit in bounds(stan, name, prior).items())
    return limits and f"<{limits}>"


def _declare(stan: StanWriter, name: str, prior: Prior) -> str:
    if prior.is_constant:
        return constant(stan, name, prior)
    stan.add("parameters", f"real{_limits(stan, name, prior)} {name};")
    return name


def _declare_vector(stan: StanWriter, name: str, priors: Sequence[Prior]) -> None:
    if _is_uniform(priors):
        stan.add("parameters", f"vector{_limits(stan, name, priors[0])}[{len(priors)}] {name};")
    elif priors:
        elements = [_declare(stan, f"{name}_{k}", prior) for k, prior in enumerate(priors, 1)]
        stan.add("transformed parameters", f"vector[{len(priors)}] {name} = {vector(elements)};")


def _group_effects(stan: StanWriter, g: int, grouping: Grouping, J: str) -> None:
    _declare_vector(stan, f"sd_{g}", [effect.prior for effect in grouping.effects])
    standard = {k: f"z_{g}_{k + 1}" for k in range(len(grouping.effects))}
    for name in standard.values():
        stan.add("parameters", f"vector[{J}] {name};")
        stan.add("model", f"target += std_normal{stan.suffix()}({name});")
    correlated = {}
    for n, block in enumerate(grouping.blocks, 1):
        L = f"L_{g}_{n}"
        eta = stan.data(f"prior_{L}", float(block.prior.arguments[0]))
        stan.add("parameters", f"cholesky_factor_corr[{len(block.members)}] {L};")
        stan.add("model", f"target += lkj_corr_cholesky{stan.suffix()}({L} | {eta});")
        for row, k in enumerate(block.members[1:], 2):
            parts = [f"{L}[{row}, {column}] * {standard[j]}" for column, j in enumerate(block.members[:row], 1)]
            correlated[k] = f"({' + '.join(parts)})"
    for k, z in (standard | correlated).items():
        stan.add("transformed parameters", f"vector[{J}] r_{g}_{k + 1} = sd_{g}[{k + 1}] * {z};")
