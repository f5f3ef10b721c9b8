"""A row's distribution as a few values with probabilities, among which any number of cases can be shared out at once.

The values are an even grid, at a random offset, on a scale that has no bounds and whose tails are drawn in by an
arcsinh. The probabilities follow the density. That is the trapezoid rule, whose error in a moment falls exponentially
with the number of values. Counts get each whole number for as far as the grid is that fine.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from stanchion.arrays import Array
from stanchion.model.families.base import Family, Values
from stanchion.model.likelihood import expected, log_likelihood, simulate, truncation
from stanchion.model.response import Response

PILOT = 8  # simulated responses, from which the grid takes its spread
GOLDEN = (5**0.5 - 1) / 2


def spread_uniforms(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """(entries, draws). Each is uniform, and any run of entries covers the range more evenly than chance would."""
    return (rng.random(shape[1]) + GOLDEN * np.arange(shape[0])[:, None]) % 1


@dataclass(frozen=True)
class _Range:
    """A map between the numbers within two limits, either of which may be infinite, and all numbers."""

    lower: Array
    upper: Array

    def unbounded(self, y: Array) -> Array:
        above, below = np.isfinite(self.lower), np.isfinite(self.upper)
        logs = np.where(above, np.log(y - self.lower), 0) - np.where(below, np.log(self.upper - y), 0)
        return np.where(above | below, logs, y)

    def bounded(self, t: Array) -> tuple[Array, Array]:
        """With the derivative."""
        above, below = np.isfinite(self.lower), np.isfinite(self.upper)
        y, slope = t, np.ones(())
        if (where := above ^ below).any():
            distance = np.exp(np.where(above, t, -t))
            y = np.where(where, np.where(above, self.lower + distance, self.upper - distance), y)
            slope = np.where(where, distance, slope)
        if (where := above & below).any():
            share, width = special.expit(t), self.upper - self.lower
            y = np.where(where, self.lower + width * share, y)
            slope = np.where(where, width * share * (1 - share), slope)
        return y, slope


@np.errstate(all="ignore")
def discretise(
    family: Family, response: Response, values: Values, size: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Values and their probabilities, each (size, rows, draws), from parameters that are all (rows, draws).

    A family with categories has one value for each. The probabilities are NaN where a parameter is out of range.
    """
    response = replace(response, censoring=None, y2=None, weights=None)

    def density(y: Array) -> Array:
        return np.exp(log_likelihood(family, replace(response, y=y), values))

    if family.categories:
        y = np.broadcast_to(np.arange(float(size))[:, None, None], (size, *values.shape))
        masses = np.array([density(np.full(values.shape, k)) for k in range(size)])
        return y, masses / masses.sum(axis=0)

    lower, upper = truncation(family, response)
    origin = np.zeros(values.shape)
    # A mass at 0 may lie far from all the rest, so it is a value of its own.
    zero = np.where(lower < 0, density(origin), 0) if family.is_mass(np.zeros(1))[0] else origin
    upper = np.minimum(upper, family.support.upper if response.trials is None else response.trials)
    within = _Range(np.maximum(lower, family.support.lower), upper)
    centre, spread = _place(family, response, values, within, zero, rng)
    reach = np.log(5 * size)
    s = reach * (2 * (np.arange(size - 1)[:, None, None] + spread_uniforms(values.shape, rng)) / (size - 1) - 1)
    y, slope = within.bounded(centre + spread * np.sinh(s))
    y, widths = _whole_numbers(y, within) if family.support.discrete else (y, slope * np.cosh(s))
    masses = np.nan_to_num(np.where(y > within.lower, density(y) * widths, 0), posinf=0)
    total = masses.sum(axis=0)
    masses = np.concatenate([zero[None], np.where(total > 0, masses / total, 0) * (1 - zero)])
    return np.concatenate([origin[None], y]), masses / masses.sum(axis=0)


def _place(
    family: Family, response: Response, values: Values, within: _Range, zero: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Roughly the centre and spread, on the unbounded scale, of all but any mass at 0."""
    half = 0.5 * family.support.discrete  # a count k stands for the numbers from k - 1 to k
    pilot = np.array([simulate(family, response, values, rng) for _ in range(PILOT)])
    t = within.unbounded(pilot - 2 * half * rng.random(pilot.shape))
    seen = np.isfinite(t)
    count, mean = seen.sum(axis=0), within.unbounded(expected(family, response, values) / (1 - zero) - half)
    centre = np.where(np.isfinite(mean), mean, np.where(seen, t, 0).sum(axis=0) / np.maximum(count, 1))
    spread = np.where(seen, np.abs(t - centre), 0).sum(axis=0) / count
    return centre, np.where(count > 2, spread, 0.5)


def _whole_numbers(grid: Array, within: _Range) -> tuple[Array, Array]:
    """The middle of each run of whole numbers between two points of the grid, and the run's length."""
    steps = np.arange(len(grid))[:, None, None]
    ends = np.minimum(np.maximum.accumulate(np.ceil(grid) - steps, axis=0) + steps, within.upper)
    widths = np.diff(ends, axis=0, prepend=np.maximum(ends[:1] - 1, within.lower))
    # Rounding a half to the even number errs as often upwards as downwards.
    return np.round(ends - np.maximum(widths - 1, 0) / 2), widths
