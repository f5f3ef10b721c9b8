"""Arithmetic on the log scale that neither overflows nor loses the tails."""

import numpy as np

from stanchion.arrays import Array

# This stands for an infinite log density. It is far beyond any finite one, and still safe to add and subtract.
EXTREME = 1e100


def log_mean_exp(x: Array) -> Array:
    """log(mean(exp(x))) along the last axis, with infinite values taken as `EXTREME`."""
    x = np.clip(x, -EXTREME, EXTREME)
    peak = x.max(axis=-1)
    result: Array = np.log(np.exp(x - peak[..., None]).mean(axis=-1)) + peak
    return result


def log1m_exp(x: Array) -> Array:
    """log(1 - exp(x)) for x <= 0."""
    return np.where(x > -np.log(2), np.log(-np.expm1(x)), np.log1p(-np.exp(x)))


def log_expit(x: Array) -> Array:
    """log(1 / (1 + exp(-x))), several times as quickly as SciPy's function of this name."""
    result: Array = np.minimum(x, 0) - np.log1p(np.exp(-np.abs(x)))
    return result
