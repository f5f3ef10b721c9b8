"""Make censored data and simulated data comparable: by censoring the one, or by filling in the other."""

from dataclasses import dataclass, replace

import numpy as np

from stanchion.arrays import Array, Mask
from stanchion.model.discretise import spread_uniforms
from stanchion.model.families.base import Values
from stanchion.model.likelihood import censored_range
from stanchion.model.replicates import Replicator
from stanchion.model.response import Censoring, Response
from stanchion.model.samples import Sample
from stanchion.model.survival import product_limit


def is_inspected(response: Response) -> bool:
    """Whether cases were looked at on some occasions, as opposed to being measured exactly within limits."""
    if response.censoring is None:
        return False
    left, right = (response.y[response.censoring == kind] for kind in (Censoring.LEFT, Censoring.RIGHT))
    crossed = left.max(initial=-np.inf) >= right.min(initial=np.inf)
    return bool(crossed or (response.censoring == Censoring.INTERVAL).any())


def _filling(replicator: Replicator) -> Replicator:
    """Of censored rows: what simulates each within its limits."""
    family, response = replicator.family, replicator.response
    start, end = censored_range(family, response)
    lb = start + 1 if family.support.discrete else np.nextafter(start, np.inf)
    return replace(replicator, response=replace(response, lb=lb, ub=end))


def completed(replicator: Replicator, values: Values, rng: np.random.Generator) -> Sample:
    """The data in each draw, with every censored case drawn from within its limits."""
    response = replicator.response
    if response.censoring is None or not (censored := np.flatnonzero(response.censoring)).size:
        return recorded(response)
    exact, draws = np.flatnonzero(response.censoring == Censoring.NONE), values.shape[1]
    linear = {name: np.broadcast_to(a, (len(response.y), draws))[censored] for name, a in values.linear.items()}
    filled = _filling(replicator.take(censored)).simulate(replace(values, linear=linear), rng)

    def stacked(known: Array, drawn: Array) -> Array:
        return np.vstack([np.broadcast_to(known[exact, None], (len(exact), drawn.shape[1])), drawn])

    weights = None if response.weights is None or filled.weights is None else stacked(response.weights, filled.weights)
    return Sample(stacked(response.y, filled.y), np.concatenate([exact, censored[filled.rows]]), weights)


def recorded(response: Response) -> Sample:
    """The data as they stand: a censored row at its limit, or in the middle of its interval."""
    y = response.y if response.y2 is None else response.y + (response.y2 - response.y) / 2
    return Sample(y[:, None], np.arange(len(y)), None if response.weights is None else response.weights[:, None])


@dataclass(frozen=True)
class _UpperLimits:
    """Where each row would have been censored: at its own limit if it was, and else somewhere from its value on."""

    own: Array  # NaN in a row that was not censored
    times: Array
    left: Array  # the share of limits above each time, by Kaplan and Meier with censoring as the event
    reached: Array  # that share at each row's value

    @staticmethod
    def of(y: Array, censored: Mask, weights: Array) -> "_UpperLimits":
        times, left = product_limit(y, censored, weights)
        return _UpperLimits(np.where(censored, y, np.nan), times, left, left[np.searchsorted(times, y)])

    def draw(self, sample: Sample, rng: np.random.Generator) -> Array:
        own, drops = self.own[sample.rows, None], np.diff(self.left, prepend=1) < 0
        shares = spread_uniforms(sample.y.shape, rng) * self.reached[sample.rows, None]
        drawn = np.append(self.times[drops], np.inf)[np.searchsorted(-self.left[drops], -shares, side="right")]
        return np.where(np.isnan(own), drawn, own)


class Censor:
    """Censors simulated data as the rows were, by the conditional bootstrap of survival analysis.

    Nothing says when an inspected case would have been looked at. Such data have one pair of limits for all rows: the
    first and the last that occur.
    """

    def __init__(self, response: Response) -> None:
        y, kinds = response.y, np.zeros(len(response.y)) if response.censoring is None else response.censoring
        weights = np.ones(len(y)) if response.weights is None else response.weights
        left, right = kinds == Censoring.LEFT, kinds == Censoring.RIGHT
        last = y.max() if response.y2 is None else response.y2.max()
        self._common = (y.min() if left.any() else -np.inf, last if right.any() else np.inf)
        self.inspected = is_inspected(response)
        # A value may equal its upper limit, but not its lower one.
        before = np.where(right, y, np.nextafter(y, -np.inf))
        self._upper = _UpperLimits.of(before, right, weights) if right.any() and not self.inspected else None
        self._lower = _UpperLimits.of(-y, left, weights) if left.any() and not self.inspected else None

    def __call__(self, sample: Sample, rng: np.random.Generator) -> tuple[Sample, Array]:
        """The values as they would have been recorded, and how each is censored."""
        lower = self._common[0] if self._lower is None else -self._lower.draw(sample, rng)
        upper = self._common[1] if self._upper is None else self._upper.draw(sample, rng)
        return sample.with_values(np.clip(sample.y, lower, upper)), (sample.y > upper) * 1.0 - (sample.y <= lower)
