"""The distribution of censored values with no model: Kaplan and Meier's estimate, and Turnbull's for any censoring."""

import numpy as np

from stanchion.arrays import Array, Mask
from stanchion.model.response import Censoring, Response

MOST_LIMITS = 400  # to which Turnbull's estimate rounds the data
MOST_STEPS = 5000


def product_limit(times: Array, events: Mask, weights: Array) -> tuple[Array, Array]:
    """The distinct times, and the share that is left after each. A case that is no event lies above its time."""
    distinct, index = np.unique(times, return_inverse=True)
    at_risk = np.cumsum(np.bincount(index, weights)[::-1])[::-1]
    return distinct, np.cumprod(1 - np.bincount(index, weights * events) / at_risk)


def distribution(response: Response, weights: Array) -> tuple[Array, Array]:
    """Rising values and the share at each. What lies beyond the data's limits is at an infinite value."""
    y, kinds = response.y, np.zeros(len(weights)) if response.censoring is None else response.censoring
    exact = kinds == Censoring.NONE
    if (exact | (kinds == Censoring.RIGHT)).all():
        times, left = product_limit(y, exact, weights)
        return np.append(times, np.inf), -np.diff(left, prepend=1, append=0)
    if (exact | (kinds == Censoring.LEFT)).all():  # the mirror image, but such a case may also lie at its limit
        times, left = product_limit(np.where(exact, -y, np.nextafter(-y, -np.inf)), exact, weights)
        return -np.append(times, np.inf)[::-1], -np.diff(left, prepend=1, append=0)[::-1]
    start = np.where(kinds == Censoring.LEFT, -np.inf, y)
    end = np.where(kinds == Censoring.RIGHT, np.inf, y if response.y2 is None else response.y2)
    return _turnbull(start, end, weights)


def share_above(values: Array, shares: Array, times: Array) -> Array:
    """The survival function of a `distribution`."""
    result: Array = np.append(np.cumsum(shares[::-1])[::-1], 0)[np.searchsorted(values, times, side="right")]
    return result


def _turnbull(start: Array, end: Array, weights: Array) -> tuple[Array, Array]:
    """Of cases with start < Y <= end, or Y = end where the two are equal, by the EM algorithm.

    The data cannot say where between two limits a share lies, and it is put at the upper one.
    """
    limits = np.unique(np.concatenate([start, end]))
    if len(limits) > MOST_LIMITS:
        limits = limits[np.linspace(0, len(limits) - 1, MOST_LIMITS).round().astype(int)]
    last = np.searchsorted(limits, end)
    first = np.minimum(np.searchsorted(limits, start, side="right"), last)
    spans, index = np.unique(first * len(limits) + last, return_inverse=True)
    (first, last), cases = np.divmod(spans, len(limits)), np.bincount(index, weights) / weights.sum()
    shares = np.full(len(limits), 1 / len(limits))
    for _ in range(MOST_STEPS):
        below = np.append(0, np.cumsum(shares))
        pulls = cases / np.maximum(below[last + 1] - below[first], 1e-300)
        gains = np.cumsum(np.bincount(first, pulls, len(below)) - np.bincount(last + 1, pulls, len(below)))[:-1]
        shares *= np.maximum(gains, 0)
        if gains.max() < 1 + 1e-4:  # a case's log-likelihood is then within that much of the maximum
            break
    return limits, shares


def restricted_moments(response: Response, weights: Array) -> tuple[float, float]:
    """The mean and variance, with what lies beyond the data's limits put at them.

    A share that is only known to lie between two limits is put halfway.
    """
    values, shares = distribution(response, weights)
    finite = values[np.isfinite(values)]
    exact = np.isin(values, response.y[response.censoring == Censoring.NONE])
    values = np.clip(values, finite[0], finite[-1])
    values = np.where(exact, values, (values + np.append(values[0], values[:-1])) / 2)
    mean = float(shares @ values)
    return mean, float(shares @ np.square(values - mean))
