"""The pilot: a rough fit by penalised Fisher scoring, from which the sampler's coordinates are made.

Its errors cost speed, never correctness. `theta` is the system's `b`, with any bounded coefficient unconstrained.
"""

from dataclasses import dataclass

import numpy as np

from stanchion.arrays import Array
from stanchion.model.coordinates import constrain, log_slope, slope, unconstrain
from stanchion.model.derivatives import clipped_root, expected_information, observed, row_log_likelihood
from stanchion.model.distributions import log_kernels
from stanchion.model.system import System
from stanchion.stan_models.covariance import Covariance, first_guess, update
from stanchion.stan_models.nesting import Chain, find_chains
from stanchion.stan_models.quadratic import Quadratic

MAX_STEPS = 40
OWN_SHARE = 0.25  # of a row's information that comes from its own score: only that can tell of a wall nearby
SUFFICIENT = 0.35  # of the rise that its slope promises: a step that gains less has overshot, as on a curved ridge


class PilotFailed(Exception):
    pass


@dataclass(frozen=True)
class Pilot:
    system: System
    chains: list[Chain]
    theta: Array
    u: list[Array]
    covariances: list[Covariance]
    quadratic: Quadratic
    least_likely: float  # the least log-likelihood of a row


def run_pilot(system: System) -> Pilot:
    try:
        with np.errstate(all="ignore"):
            pilot = _Scoring(system).run()
    except np.linalg.LinAlgError as error:
        raise PilotFailed(str(error)) from error
    if not all(np.isfinite(a).all() for a in (pilot.theta, pilot.quadratic.B, *pilot.u, *pilot.quadratic.precisions)):
        raise PilotFailed("its estimates are not finite")
    return pilot


def first_theta(system: System) -> tuple[Array, Array]:
    """A theta at which the rows should have a positive density, and a wide spread for each element."""
    theta = system.start()
    spreads = zip(system.X, system.typical[1], strict=True)
    spread = np.concatenate([wide / np.sqrt(np.mean(X**2, axis=0) + 1e-300) for X, wide in spreads])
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
        b[p], slopes[p] = constrain(theta[p], system.free[p].prior), slope(theta[p], system.free[p].prior)
    return b, slopes


def _bounded(system: System) -> list[int]:
    return [p for p in range(len(system.free) - len(system.scalars)) if system.free[p].prior.is_bounded]


class _Scoring:
    def __init__(self, system: System) -> None:
        self.system, self.chains = system, find_chains(system)
        self.theta, self.spread = first_theta(system)
        self.u: list[Array] = [np.zeros(shape) for shape in system.shapes]
        self.mode = self.u  # of the quadratic stand-in, which a step that is cut short does not reach
        self.covariances = first_covariances(system)
        self.posterior_sd = self.spread / 100
        self.blur: Array = np.zeros((1, *system.offset.shape))  # shifts of eta, over which the likelihood is averaged
        self.transformed = [p for p, part in enumerate(system.free) if part.prior.is_bounded]
        first_scalar = len(system.free) - len(system.scalars)
        self.gaps = [first_scalar + n for n, s in enumerate(system.scalars) if s.dpar in system.threshold_below]

    def run(self) -> Pilot:
        if not np.isfinite(row_log_likelihood(self.system, self._eta(self.theta, self.u))).all():
            raise PilotFailed("it found no starting point")
        pace, before = 1.0, np.inf
        for _ in range(MAX_STEPS):
            quadratic, change = self._step(replicates=self._replicates(100_000))
            if change < np.inf or not self.blur.any():
                distance = self._update_covariances(quadratic, pace)
                if max(change, distance) < 0.5:
                    break
                if distance > before:  # factors that trade off against each other can overshoot in turn
                    pace = max(pace / 2, 0.25)
                before = distance
        quadratic, _ = self._step(replicates=self._replicates(4_000_000))
        least = float(row_log_likelihood(self.system, self._eta(self.theta, self.u)).min())
        return Pilot(self.system, self.chains, self.theta, self.u, self.covariances, quadratic, least)

    def _replicates(self, densities: int) -> int:
        """How many responses to simulate for each row, if the expected information may take about so many densities."""
        return int(np.clip(densities // (self.system.design.rows * len(self.system.dpars)), 6, 64))

    def _eta(self, theta: Array, u: list[Array]) -> Array:
        return self.system.offset + self.system.times(coefficients(self.system, theta)[0], u)

    def _step(self, replicates: int) -> tuple[Quadratic, float]:
        """One Newton step, and its length in posterior sds; that is infinite if the step had to be cut short."""
        system, eta = self.system, self._eta(self.theta, self.u)
        log_likelihood, score, W = self._blurred_derivatives(eta)
        concave = len(W) == 1 and W.min() >= -1e-3 * W.mean()
        W = np.maximum(W, 0) if concave else self._information(eta, score, replicates)
        slopes = coefficients(system, self.theta)[1]
        prior_score, prior_precision = self._prior_derivatives()
        precisions = [covariance.precision for covariance in self.covariances]
        quadratic = Quadratic(system, self.chains, W, slopes, prior_precision, precisions)
        b_score, u_scores = system.transposed_times(score)
        u_scores = [part - u @ Q for part, u, Q in zip(u_scores, self.u, precisions, strict=True)]
        theta_score = slopes * b_score + prior_score
        d_theta, d_u = quadratic.newton_step(theta_score, u_scores)
        self.mode = [part + d for part, d in zip(self.u, d_u, strict=True)]
        rise = d_theta @ theta_score + sum(np.vdot(*pair) for pair in zip(d_u, u_scores, strict=True))
        self.posterior_sd = np.linalg.norm(quadratic.B, axis=1)

        def penalty(u: list[Array]) -> float:
            return sum(float(np.vdot(part @ Q, part)) for part, Q in zip(u, precisions, strict=True)) / 2

        before = log_likelihood.sum() - penalty(self.u)
        length = 2 / float(np.abs(d_theta[self.transformed + self.gaps]).max(initial=2))
        for _ in range(30):
            move = length * d_theta
            u: list[Array] = [part + length * d for part, d in zip(self.u, d_u, strict=True)]
            gain = move @ (prior_score - prior_precision * move / 2)
            gain += self._blurred(self._eta(self.theta + move, u)).sum() - penalty(u) - before
            if gain >= SUFFICIENT * length * rise - 1e-3:
                self.theta, self.u = self.theta + move, u
                break
            length /= 2
        size = float(np.abs(d_theta / self.posterior_sd).max(initial=0))
        return quadratic, size if length >= 0.5 or size * length < 0.25 else np.inf

    def _information(self, eta: Array, score: Array, replicates: int) -> Array:
        W = expected_information(self.system, eta, replicates, np.random.default_rng(0))
        if self.system.model.family.normal_scale:
            return W
        weights = self.system.design.response.weights
        own = score[:, None] * score / (1 if weights is None else np.maximum(weights, 1e-300))
        return W + OWN_SHARE * (own - W)

    def _blurred(self, eta: Array) -> Array:
        mean: Array = np.mean([row_log_likelihood(self.system, eta + shift) for shift in self.blur], axis=0)
        return mean

    def _blurred_derivatives(self, eta: Array) -> tuple[Array, ...]:
        """Averaged over the doubt about the effects. At the mode alone, a sigma would shrink as they fit the noise."""
        if self.blur.any():
            self.blur[:, :, ~np.isfinite(self._blurred(eta))] = 0
        points = [observed(self.system, eta + shift, cross=False) for shift in self.blur]
        return tuple(np.mean(parts, axis=0) for parts in zip(*points, strict=True))

    def _prior_derivatives(self) -> tuple[Array, Array]:
        """By differences over about a posterior sd, which smooths a kink. In a heavy tail the curvature has the wrong
        sign, and its size is the weight that iteratively reweighted least squares would use."""
        priors, h = [part.prior for part in self.system.free], np.minimum(self.posterior_sd, self.spread) / 2
        x = self.theta + h * np.array([[-1], [0], [1]])
        value, log_jacobian = x.copy(), np.zeros_like(x)
        for p in self.transformed:
            value[:, p], log_jacobian[:, p] = constrain(x[:, p], priors[p]), log_slope(x[:, p], priors[p])
        for p in self.gaps:
            value[:, p], log_jacobian[:, p] = value[1, p - 1] + np.exp(x[:, p]), x[:, p]
        below, middle, above = log_kernels(priors, value) + log_jacobian
        return (above - below) / (2 * h), np.abs(2 * middle - above - below) / h**2 + 1e-6 / self.spread**2

    def _update_covariances(self, quadratic: Quadratic, pace: float) -> float:
        """Returns the largest distance that an sd or correlation had to go, in its posterior sds."""
        system, distances = self.system, [0.0]
        variance = np.zeros_like(quadratic.W)  # of eta, given theta
        for sweep in quadratic.sweeps:
            blocks = sweep.solver.covariances()
            through_theta = np.linalg.inv(np.eye(len(self.theta)) - sweep.overlap)
            for g, solved in sweep.solved.items():
                marginal = blocks[g, g] + solved @ through_theta @ solved.mT
                self.covariances[g], distance = update(self.covariances[g], self.mode[g], marginal, pace)
                distances.append(distance)
            for (g, a), block in blocks.items():
                part = system.ZVZ(g, a, block)
                variance += part if g == a else part + part.swapaxes(0, 1)
        if varying := sorted({d for dpars in system.effect_dpars for d in dpars}):
            axes = np.sqrt(len(varying)) * clipped_root(variance).swapaxes(0, 1)[varying]
            self.blur = np.concatenate([axes, -axes])
        return max(distances)
