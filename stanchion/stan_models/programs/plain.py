"""The textbook non-centred program: the one that users read, and the fallback when the pilot fails."""

import numpy as np

from stanchion.model.design import Design
from stanchion.model.spec import Model, NormalEffects
from stanchion.model.stan_writer import TRANSFORMED, Point, Program, StanWriter
from stanchion.model.system import System
from stanchion.stan_models.pilot.starts import first_covariances, first_theta
from stanchion.stan_models.programs.likelihood import add_likelihood, levels
from stanchion.stan_models.programs.noncentred import add_effects


def plain_program(model: Model, design: Design, *, normalised: bool = False) -> Program:
    stan = StanWriter(normalised=normalised, readable=True)
    stan.add("model", "// priors")
    for block in model.blocks:
        block.declare(stan)
    for g, own in enumerate(model.normal_effects, 1):
        size = str(own.penalty.count) if own.penalty else levels(stan, model, g)
        for z in (standard := _standard_names(g, own)):
            meaning = "penalised coefficients" if own.penalty else f"effects of grouping factor {g}"
            stan.add("parameters", f"vector[{size}] {z};  // standardised {meaning}")
            stan.add("model", f"target += std_normal{stan.suffix()}({z});")
        if own.penalty:
            stan.add(TRANSFORMED, f"vector[{size}] {own.penalty.key} = {own.sds.element(0)} * {standard[0]};")
        else:
            add_effects(stan, g, own, size, standard)
    if not model.prior_only:
        add_likelihood(stan, model, design)
    return stan.program()


def plain_start(system: System, rng: np.random.Generator, scatter: float) -> Point:
    """A point near the response's typical values, with small group effects."""
    theta, spread = first_theta(system)
    theta += scatter * spread / 20 * rng.uniform(-1, 1, len(theta))
    points = [block.point(theta[system.places[block.key]]) for block in system.blocks]
    for g, covariance in enumerate(first_covariances(system), 1):
        own, size = covariance.effects, len(covariance.grouping.levels)
        points.append(own.sds.point(own.sds.start(covariance.sd)))
        points += [block.point(np.zeros(block.size)) for block in own.correlations]
        points.append({z: scatter * rng.uniform(-0.2, 0.2, size) for z in _standard_names(g, own)})
    return {name: value for point in points for name, value in point.items()}


def _standard_names(g: int, own: NormalEffects) -> list[str]:
    return [f"z{own.penalty.key}"] if own.penalty else [f"z_{g}_{k + 1}" for k in range(len(own.grouping.effects))]
