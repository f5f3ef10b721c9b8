"""Points from which the pilot sets out."""

from dataclasses import dataclass, replace

import numpy as np

from stanchion.arrays import Array
from stanchion.model.derivatives import row_log_likelihood
from stanchion.model.distributions import Prior
from stanchion.model.parameters.interval import Interval
from stanchion.model.system import System
from stanchion.stan_models.pilot.covariance import Covariance, first_guess, nearest


@dataclass(frozen=True)
class Start:
    system: System  # in whose rotations the effects are
    theta: Array
    u: list[Array]
    covariances: list[Covariance]
    # In so many first steps the covariances are those of the groups' effects, as in EM. That can follow a narrow
    # valley, such as a slope over calendar years makes, along which one sd at a time cannot move.
    moment_steps: int = 0


def pooled_start(system: System) -> Start:
    """Every row at the response's typical value, with no slopes and little variation between groups."""
    return Start(
        system, first_theta(system)[0], [np.zeros(shape) for shape in system.shapes], first_covariances(system)
    )


def unpooled_start(system: System, start: Start) -> Start:
    """This start with groups that may differ as much as the response does, and far wider priors on their sds."""
    covariances = []
    for own, group, dpars in zip(system.model.normal_effects, system.groups, system.effect_dpars, strict=True):
        Z, spreads = group.Z / np.sqrt(np.mean(group.Z**2, axis=0) + 1e-300), system.typical[1][dpars] / group.sizes
        gram = Z.T @ Z / len(Z) * np.equal.outer(dpars, dpars)
        wide = np.linalg.pinv(gram, rtol=1e-12, hermitian=True) * np.outer(spreads, spreads)
        priors = tuple(
            prior if prior.is_constant else Prior("student_t", (3, 0, 10 * sd), prior.lower, prior.upper)
            for prior, sd in zip(own.sds.priors, np.maximum(np.sqrt(np.diag(wide)), spreads), strict=True)
        )
        covariances.append(nearest(replace(own, sds=replace(own.sds, priors=priors)), wide))
    return replace(start, covariances=covariances, moment_steps=1)


def random_start(system: System, rng: np.random.Generator) -> Start:
    """Anywhere in the range of the response, as far as every row stays possible. A parameter that has a given prior of
    its own is in the middle of that instead."""
    pooled, (theta, spread) = pooled_start(system), first_theta(system)
    move = 1.5 * spread * rng.standard_normal(len(theta))
    for block in system.blocks:
        place = system.places[block.key]
        move[place] /= np.sqrt(block.size or 1)
        if isinstance(block, Interval) and any(given := [block.priors[k].given for k in block.free]):
            move[place] = np.where(given, block.start(np.full(len(block.names), np.nan)) - theta[place], move[place])
    for _ in range(20):
        if np.isfinite(row_log_likelihood(system, system.eta(theta + move, pooled.u))).all():
            break
        move /= 2
    covariances = [first_guess(c.effects, c.sd * np.exp(rng.uniform(-2, 2, len(c.sd)))) for c in pooled.covariances]
    return replace(pooled, theta=theta + move, covariances=covariances)


def first_theta(system: System) -> tuple[Array, Array]:
    """A theta at which the rows should have a positive density, and a wide spread for each element."""
    b, scalars, theta = system.start(), len(system.scalars), list[float]()
    for predictor, span in zip(system.model.predictors, system.spans, strict=False):
        if block := system.model.coefficient_blocks.get(predictor.dpar):
            guess, lower, upper = (
                np.zeros(len(block.names)),
                *np.array([block.priors[k].bounds for k in block.free]).reshape(-1, 2).T,
            )
            margin = np.minimum(system.spreads[span][: block.size] / 100, (upper - lower) / 4)
            guess[block.free] = np.clip(b[span][: block.size], lower + margin, upper - margin)
            theta += list(block.start(guess))
        theta += [x for term in predictor.terms for own in term.blocks for x in own.start(np.zeros(len(own.names)))]
    start = np.concatenate([theta, b[len(b) - scalars :]])
    spread = 1 / (np.linalg.norm(system.jacobian(start) / system.spreads[:, None], axis=0) + 1e-300)
    return start, np.where(has_units(system), spread, 1.0)


def has_units(system: System) -> list[bool]:
    """For each entry of theta, whether it is a parameter itself, and not a logarithm or a logit."""
    return [
        isinstance(block, Interval) and not block.priors[k].is_bounded for block in system.blocks for k in block.free
    ]


def first_covariances(system: System) -> list[Covariance]:
    parts = zip(system.model.normal_effects, system.groups, system.effect_dpars, strict=True)
    return [first_guess(own, system.typical[1][dpars] / group.sizes / 5) for own, group, dpars in parts]
