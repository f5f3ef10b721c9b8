"""The pilot: a rough fit by penalised Fisher scoring, from which the sampler's coordinates are made.

Its errors cost speed, never correctness.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stanchion.arrays import Array
from stanchion.model.derivatives import expected_information, observed, row_log_likelihood
from stanchion.model.system import System
from stanchion.numerics.cholesky import clipped_cholesky
from stanchion.numerics.line_search import step_length
from stanchion.stan_models.pilot.covariance import Covariance, nearest, update
from stanchion.stan_models.pilot.nesting import Hierarchy, find_hierarchies
from stanchion.stan_models.pilot.quadratic import Quadratic
from stanchion.stan_models.pilot.starts import Start, first_theta, has_units

NEAR = 4  # posterior sds, within which two pilots are taken to be in one mode
MAX_STEPS = 40
OWN_SHARE = 0.25  # of a row's information that comes from its own score: only that can tell of a wall nearby


class PilotFailed(Exception):
    pass


@dataclass(frozen=True)
class Pilot:
    system: System
    hierarchies: list[Hierarchy]
    theta: Array
    u: list[Array]
    covariances: list[Covariance]
    quadratic: Quadratic

    @cached_property
    def eta(self) -> Array:
        return self.system.eta(self.theta, self.u)

    @cached_property
    def errors(self) -> Array:
        """A root of theta's covariance, allowing for the doubt about the effects."""
        identity = np.eye(len(self.theta))
        widening = sum(
            (np.linalg.inv(identity - sweep.overlap) - identity for sweep in self.quadratic.sweeps), identity
        )
        variances, axes = np.linalg.eigh(widening)
        root: Array = self.quadratic.B @ axes * np.sqrt(np.abs(variances))
        return root

    @cached_property
    def log_likelihood(self) -> float:
        """With the effects integrated out by Laplace's method."""
        total = float(row_log_likelihood(self.system, self.eta).sum())
        for u, Q in zip(self.u, self.quadratic.precisions, strict=True):
            total += (len(u) * np.linalg.slogdet(Q)[1] - np.vdot(u @ Q, u)) / 2
        variances = (variance for sweep in self.quadratic.sweeps for variance in sweep.solver.variance.values())
        return total + sum(float(np.linalg.slogdet(variance)[1].sum()) for variance in variances) / 2

    @cached_property
    def log_mass(self) -> float:
        """Of the posterior about this mode, by Laplace's method, and so only roughly."""
        priors = _log_priors(self.system, self.theta[:, None]).sum()
        volume = len(self.theta) * np.log(2 * np.pi) / 2 + np.linalg.slogdet(self.errors)[1]
        total = (
            self.log_likelihood + priors + volume + sum(covariance.log_prior_mass for covariance in self.covariances)
        )
        return float(np.nan_to_num(total, nan=-np.inf))

    @property
    def point(self) -> dict[str, float]:
        """Each free parameter's value on the priors' scale."""
        point: dict[str, float] = {}
        for block in self.system.blocks:
            values = block.constrain(self.theta[self.system.places[block.key]])
            point |= {block.names[k]: float(values[k]) for k in block.free}
        return point | {name: value for covariance in self.covariances for name, value in covariance.point.items()}

    def as_start(self) -> Start:
        """Under the model's own priors."""
        pairs = zip(self.covariances, self.system.model.normal_effects, strict=True)
        return Start(self.system, self.theta, self.u, [replace(covariance, effects=own) for covariance, own in pairs])

    def is_near(self, other: "Pilot") -> bool:
        """By the other's posterior sds."""
        near = np.abs(self.theta - other.theta) < NEAR * np.linalg.norm(other.errors, axis=1)
        pairs = zip(self.covariances, other.covariances, strict=True)
        return bool(near.all()) and all(theirs.distance_to(own) < NEAR for own, theirs in pairs)


def run_pilot(
    system: System, start: Start, *, known: Sequence[Pilot] = (), flat: Sequence[int] = (), tolerance: float = 0.5
) -> Pilot:
    """It stops when its steps are under `tolerance` posterior sds, or when it comes near a pilot that is `known`.

    The entries `flat` of theta lose their priors, if they are coefficients without bounds.
    """
    try:
        with np.errstate(all="ignore"):
            pilot = _Scoring(system, start, flat).run(known, tolerance)
    except np.linalg.LinAlgError as error:
        raise PilotFailed(str(error)) from error
    if not all(np.isfinite(a).all() for a in (pilot.theta, pilot.quadratic.B, *pilot.u, *pilot.quadratic.precisions)):
        raise PilotFailed("its estimates are not finite")
    return pilot


def _log_priors(system: System, theta: Array) -> Array:
    """A term for each entry of some points, (entries, points), given the first point's other entries."""
    terms = (block.log_priors(theta[system.places[block.key]]) for block in system.blocks if block.size)
    return np.concatenate([theta[:0], *terms])


class _Scoring:
    def __init__(self, system: System, start: Start, flat: Sequence[int]) -> None:
        self.system, self.hierarchies = system, find_hierarchies(system)
        self.theta, self.u, self.covariances = (
            start.theta,
            system.adopted(start.u, start.system),
            list(start.covariances),
        )
        self.mode = self.u  # of the quadratic stand-in, which a step that is cut short does not reach
        self.spread = first_theta(system)[1]
        self.posterior_sd = self.spread / 100
        self.sigma_points: Array = np.zeros(
            (1, *system.offset.shape)
        )  # shifts of eta, over which the likelihood is averaged
        self.logarithms = ~np.array(has_units(system), dtype=bool)
        self.flat = [p for p in flat if not self.logarithms[p] and p < len(system.free) - len(system.scalars)]
        self.moment_steps = start.moment_steps

    def run(self, known: Sequence[Pilot], tolerance: float) -> Pilot:
        if not np.isfinite(row_log_likelihood(self.system, self.system.eta(self.theta, self.u))).all():
            raise PilotFailed("it found no starting point")
        damping, before, is_start = 1.0, np.inf, tolerance > 1  # so rough a pilot only serves to start another
        for _ in range(MAX_STEPS):
            quadratic, change = self._step(replicates=self._replicates(10_000 if known or is_start else 100_000))
            if change < np.inf or not self.sigma_points.any():
                distance = self._update_covariances(quadratic, damping)
                # Without its priors it may only be passing by, unless its steps have become short.
                if (change < 1 or not self.flat) and any(self._pilot(quadratic).is_near(other) for other in known):
                    return self._pilot(quadratic)
                if change < tolerance and (is_start or distance < 0.5):
                    break
                if distance > before:  # factors that trade off against each other can overshoot in turn
                    damping = max(damping / 2, 0.25)
                before = distance
        return self._pilot(quadratic if is_start else self._step(replicates=self._replicates(4_000_000))[0])

    def _pilot(self, quadratic: Quadratic) -> Pilot:
        return Pilot(self.system, self.hierarchies, self.theta, self.u, list(self.covariances), quadratic)

    def _replicates(self, densities: int) -> int:
        """How many responses to simulate for each row, if the expected information may take about so many densities."""
        return int(np.clip(densities // (self.system.design.rows * len(self.system.dpars)), 6, 64))

    def _step(self, replicates: int) -> tuple[Quadratic, float]:
        """One Newton step, and its length in posterior sds; that is infinite if the step had to be cut short."""
        eta = self.system.eta(self.theta, self.u)
        log_likelihood, score, W = self._averaged_derivatives(eta)
        concave = len(W) == 1 and W.min() >= -1e-3 * W.mean()
        W = np.maximum(W, 0) if concave else self._information(eta, score, replicates)
        system = self.system.rotated(W)
        self.system, self.u, jacobian = system, system.adopted(self.u, self.system), system.jacobian(self.theta)
        prior_score, prior_precision = self._prior_derivatives()
        precisions = [covariance.precision for covariance in self.covariances]
        quadratic = Quadratic(system, self.hierarchies, W, jacobian, prior_precision, precisions)
        b_score, u_scores = system.transposed_times(score)
        u_scores = [part - u @ Q for part, u, Q in zip(u_scores, self.u, precisions, strict=True)]
        theta_score = b_score @ jacobian + prior_score
        d_theta, d_u = quadratic.newton_step(theta_score, u_scores)
        self.mode = [part + d for part, d in zip(self.u, d_u, strict=True)]
        rise = d_theta @ theta_score + sum(np.vdot(*pair) for pair in zip(d_u, u_scores, strict=True))
        self.posterior_sd = np.linalg.norm(quadratic.B, axis=1)

        def penalty(u: list[Array]) -> float:
            return sum(float(np.vdot(part @ Q, part)) for part, Q in zip(u, precisions, strict=True)) / 2

        before = log_likelihood.sum() - penalty(self.u)

        def moved(length: float) -> tuple[Array, list[Array]]:
            return self.theta + length * d_theta, [part + length * d for part, d in zip(self.u, d_u, strict=True)]

        def gain(length: float) -> float:
            (theta, u), move = moved(length), length * d_theta
            prior = move @ (prior_score - prior_precision * move / 2)
            return float(prior + self._averaged(self.system.eta(theta, u)).sum() - penalty(u) - before)

        length = step_length(gain, rise, longest=2 / float(np.abs(d_theta[self.logarithms]).max(initial=2e-3)))
        self.theta, self.u = moved(length) if length else (self.theta, self.u)
        size = float(np.abs(d_theta / self.posterior_sd).max(initial=0)) * max(length, 1)
        return quadratic, size if length >= 0.5 or size * length < 0.25 else np.inf

    def _information(self, eta: Array, score: Array, replicates: int) -> Array:
        W = expected_information(self.system, eta, replicates, np.random.default_rng(0))
        if all(response.family.normal_scale for response in self.system.model.responses):
            return W
        weights = self.system.design.response.weights
        own = score[:, None] * score / (1 if weights is None else np.maximum(weights, 1e-300))
        return W + OWN_SHARE * (own - W)

    def _averaged(self, eta: Array) -> Array:
        mean: Array = np.mean([row_log_likelihood(self.system, eta + shift) for shift in self.sigma_points], axis=0)
        return mean

    def _averaged_derivatives(self, eta: Array) -> tuple[Array, ...]:
        """Averaged over the doubt about the effects. At the mode alone, a sigma would shrink as they fit the noise."""
        if self.sigma_points.any():
            self.sigma_points[:, :, ~np.isfinite(self._averaged(eta))] = 0
        points = [observed(self.system, eta + shift, cross=False) for shift in self.sigma_points]
        return tuple(np.mean(parts, axis=0) for parts in zip(*points, strict=True))

    def _prior_derivatives(self) -> tuple[Array, Array]:
        """By differences over about a posterior sd, which smooths a kink. In a heavy tail the curvature has the wrong
        sign, and its size is the weight that iteratively reweighted least squares would use."""
        h = np.minimum(self.posterior_sd, self.spread) / 2
        middle, below, above = _log_priors(self.system, (self.theta + h * np.array([[0], [-1], [1]])).T).T
        score, precision = (above - below) / (2 * h), np.abs(2 * middle - above - below) / h**2 + 1e-11 / self.spread**2
        score[self.flat], precision[self.flat] = 0, 1e-12 / self.spread[self.flat] ** 2
        return score, precision

    def _update_covariances(self, quadratic: Quadratic, damping: float) -> float:
        """Returns the largest distance that an sd or correlation had to go, in its posterior sds."""
        system, distances = self.system, [0.0]
        variance = np.zeros_like(quadratic.W)  # of eta, given theta
        for sweep in quadratic.sweeps:
            blocks = sweep.solver.covariances()
            through_theta = np.linalg.inv(np.eye(len(self.theta)) - sweep.overlap)
            for g, solved in sweep.solved.items():
                marginal = blocks[g, g] + solved @ through_theta @ solved.mT
                if self.moment_steps:
                    moments = self.mode[g].T @ self.mode[g] / len(marginal) + marginal.mean(axis=0)
                    self.covariances[g], distance = nearest(self.covariances[g].effects, moments), np.inf
                else:
                    self.covariances[g], distance = update(self.covariances[g], self.mode[g], marginal, damping)
                distances.append(distance)
            for (g, a), block in blocks.items():
                part = system.ZVZ(g, a, block)
                variance += part if g == a else part + part.swapaxes(0, 1)
        self.moment_steps = max(self.moment_steps - 1, 0)
        if varying := sorted({d for dpars in system.effect_dpars for d in dpars}):
            axes = np.sqrt(len(varying)) * clipped_cholesky(variance).swapaxes(0, 1)[varying]
            self.sigma_points = np.concatenate([axes, -axes])
        return max(distances)
