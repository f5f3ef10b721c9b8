"""Bridge sampling (Bennett 1976; Meng and Wong 1996): the ratio of two densities' normalising constants."""

import numpy as np
from scipy import optimize

from stanchion.arrays import Array
from stanchion.numerics.logarithms import log_expit, log_mean_exp


def bridge(from_first: Array, from_second: Array) -> tuple[float, float]:
    """log Z2 / Z1 and its error, from log q2 / q1 in draws of each of two unnormalised densities."""
    both = np.concatenate([from_first, from_second])
    if not len(finite := both[np.abs(both) < 1e12]):
        return np.nan, np.inf

    def sides(value: float) -> tuple[Array, Array]:
        return log_expit(from_first - value), log_expit(value - from_second)

    def imbalance(value: float) -> float:
        return float(np.subtract(*map(log_mean_exp, sides(value))))

    low, high = finite.min() - 50, finite.max() + 50
    if not imbalance(low) > 0 > imbalance(high):
        return np.nan, np.inf
    value = optimize.brentq(imbalance, low, high, xtol=1e-6, maxiter=500)
    # Successive draws are correlated: each is counted as half of an independent one.
    variance = sum(2 * np.exp(side - log_mean_exp(side)).var() / len(side) for side in sides(value))
    return value, float(np.sqrt(variance))
