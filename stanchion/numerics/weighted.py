"""Statistics along the first axis, in which a weight counts its value that many times.

With whole weights, each statistic equals that of the values written out one by one. Weights broadcast against the
values, and None gives each value a weight of 1. `size` is the number of cases that the values stand for.
"""

from collections.abc import Sequence

import numpy as np

from stanchion.arrays import Array, Mask


def total(values: Array | Mask, weights: Array | None) -> Array:
    return np.asarray((values if weights is None else values * weights).sum(axis=0), dtype=float)


def mean(values: Array | Mask, weights: Array | None) -> Array:
    return total(values, weights) / (len(values) if weights is None else weights.sum(axis=0))


def variance(values: Array, weights: Array | None, size: float) -> Array:
    """The sample variance, which divides by `size` - 1."""
    return mean(np.square(values - mean(values, weights)), weights) * size / np.float64(size - 1)


def median(values: Array, weights: Array | None) -> float:
    """The mean of the lower and the upper median of a vector. It does not depend on the scale of the weights."""
    if weights is None:
        return float(np.median(values))
    lower, negated_upper = np.quantile([values, -values], 0.5, axis=1, weights=weights, method="inverted_cdf")
    return float(lower - negated_upper) / 2


def quantiles(values: Array, weights: Array | None, size: float, probabilities: Sequence[float]) -> list[Array]:
    """R's default quantiles (type 7).

    Each is the mean of the sorted values within a window that is one case wide, which suits fractional weights too.
    """
    if weights is None:
        return list(np.quantile(values, probabilities, axis=0))
    order = np.argsort(values, axis=0)
    values, weights = (np.take_along_axis(np.broadcast_to(a, order.shape), order, 0) for a in (values, weights))
    below = np.cumsum(weights, axis=0)
    cases_below = below / below[-1] * size

    def window_mean(start: float) -> Array:
        shares = np.diff(np.clip(cases_below - start, 0, 1), axis=0, prepend=0)
        # The mean is taken about a value within the window, so that equal values give themselves exactly.
        middle = np.take_along_axis(values, shares.argmax(axis=0)[None], 0)
        result: Array = middle[0] + np.where(shares > 0, shares * (values - middle), 0).sum(axis=0)
        return result

    return [window_mean(probability * (size - 1)) for probability in probabilities]
