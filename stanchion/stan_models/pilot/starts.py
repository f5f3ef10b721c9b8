"""Points from which the pilot sets out. `theta` is the system's `b`, with any bounded coefficient unconstrained."""

from dataclasses import dataclass, replace

import numpy as np

from stanchion.arrays import Array
from stanchion.model.derivatives import row_log_likelihood
from stanchion.model.distributions import Prior
from stanchion.model.parameters.bounds import constrain, derivative, unconstrain
from stanchion.model.system import System
from stanchion.stan_models.pilot.covariance import Covariance, first_guess, nearest


@dataclass(frozen=True)
class Start:
    theta: Array
    u: list[Array]
    covariances: list[Covariance]
    # In so many first steps the covariances are those of the groups' effects, as in EM. That can follow a narrow
    # valley, such as a slope over calendar years makes, along which one sd at a time cannot move.
    moment_steps: int = 0


def pooled_start(system: System) -> Start:
    """Every row at the response's typical value, with no slopes and little variation between groups."""
    return Start(first_theta(system)[0], [np.zeros(shape) for shape in system.shapes], first_covariances(system))


def unpooled_start(system: System, start: Start) -> Start:
    """This start with groups that may differ as much as the response does, and far wider priors on their sds."""
    covariances = []
    for grouping, group, dpars in zip(system.model.groupings, system.groups, system.effect_dpars, strict=True):
        sizes = np.sqrt(np.mean(group.Z**2, axis=0) + 1e-300)
        Z, spreads = group.Z / sizes, system.typical[1][dpars] / sizes
        gram = Z.T @ Z / len(Z) * np.equal.outer(dpars, dpars)
        wide = np.linalg.pinv(gram, rtol=1e-12, hermitian=True) * np.outer(spreads, spreads)
        effects = tuple(
            e
            if e.prior.is_constant
            else replace(e, prior=Prior("student_t", (3, 0, 10 * sd), e.prior.lower, e.prior.upper))
            for e, sd in zip(grouping.effects, np.maximum(np.sqrt(np.diag(wide)), spreads), strict=True)
        )
        covariances.append(nearest(replace(grouping, effects=effects), wide))
    return replace(start, covariances=covariances, moment_steps=1)


def random_start(system: System, rng: np.random.Generator) -> Start:
    """Anywhere in the range of the response, as far as every row stays possible. A parameter that has a given
    prior is in the middle of that instead."""
    pooled, (theta, spread) = pooled_start(system), first_theta(system)
    columns = np.concatenate([np.full(X.shape[1], X.shape[1]) for X in system.X])
    move = 1.5 * spread / np.sqrt(columns) * rng.standard_normal(len(theta))
    for p, part in enumerate(system.free):
        if part.prior.given and getattr(part, "dpar", "") not in system.threshold_below:
            move[p] = unconstrain(part.prior.quantile(np.array(0.5)), part.prior) - theta[p]
    for _ in range(20):
        eta = system.offset + system.times(coefficients(system, theta + move)[0], pooled.u)
        if np.isfinite(row_log_likelihood(system, eta)).all():
            break
        move /= 2
    covariances = [first_guess(c.grouping, c.sd * np.exp(rng.uniform(-2, 2, len(c.sd)))) for c in pooled.covariances]
    return Start(theta + move, pooled.u, covariances)


def first_theta(system: System) -> tuple[Array, Array]:
    """A theta at which the rows should have a positive density, and a wide spread for each element."""
    theta, spread = system.start(), system.spreads.copy()
    for p in _bounded(system):
        prior = system.free[p].prior
        lower, upper = prior.bounds
        margin = min(spread[p] / 100, (upper - lower) / 4)
        theta[p], spread[p] = unconstrain(np.clip(theta[p], lower + margin, upper - margin), prior), 1
    return theta, spread


def first_covariances(system: System) -> list[Covariance]:
    parts = zip(system.model.groupings, system.groups, system.effect_dpars, strict=True)
    return [
        first_guess(grouping, system.typical[1][dpars] / np.sqrt(np.mean(group.Z**2, axis=0) + 1e-300) / 5)
        for grouping, group, dpars in parts
    ]


def coefficients(system: System, theta: Array) -> tuple[Array, Array]:
    """The system's b, and its slope in theta."""
    b, slopes = theta.copy(), np.ones(len(theta))
    for p in _bounded(system):
        b[p], slopes[p] = constrain(theta[p], system.free[p].prior), derivative(theta[p], system.free[p].prior)
    return b, slopes


def _bounded(system: System) -> list[int]:
    return [p for p in range(len(system.free) - len(system.scalars)) if system.free[p].prior.is_bounded]
