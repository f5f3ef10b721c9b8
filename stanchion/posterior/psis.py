"""Pareto smoothed importance sampling (Vehtari, Simpson, Gelman, Yao and Gabry 2024), for many rows at once.

ArviZ takes one row at a time, which is several times as slow, and raises on a constant row. The tests hold the two
together.
"""

from math import prod

import numpy as np

from stanchion.arrays import Array

# Stands for an infinite log density: far beyond any finite one, and still safe to add and subtract.
EXTREME = 1e100


def k_limit(draws: int) -> float:
    return float(min(1 - 1 / np.log10(draws), 0.7))


def log_mean_exp(x: Array) -> Array:
    """Along the last axis."""
    x = np.clip(x, -EXTREME, EXTREME)
    peak = x.max(axis=-1)
    result: Array = np.log(np.exp(x - peak[..., None]).mean(axis=-1)) + peak
    return result


@np.errstate(all="ignore")
def leave_out(log_density: Array) -> tuple[Array, Array]:
    """log p(y | the other data) and its Pareto k, from log p(y | draw) of shape (rows, draws) in a fit that saw y."""
    ratios, peak, size = _ratios(-log_density)
    cutoff, tail = ratios[:, -size - 1, None], ratios[:, -size:]
    k, smoothed = _fit_tail(tail - cutoff)
    smoothed = np.minimum(smoothed + cutoff, 1)
    # Below the tail, each weight times its density is the same constant.
    densities = ratios.shape[1] - size + np.where(tail > 0, smoothed / tail, 1).sum(axis=1)
    return np.log(densities / (ratios[:, :-size].sum(axis=1) + smoothed.sum(axis=1))) - peak, k


@np.errstate(all="ignore")
def average(log_density: Array) -> tuple[Array, Array]:
    """The same from a fit that did not see y: a plain average, whose Pareto k says if a few draws carry it all."""
    ratios, peak, size = _ratios(log_density)
    k, _ = _fit_tail(ratios[:, -size:] - ratios[:, -size - 1, None])
    return np.log(ratios.mean(axis=1)) + peak, np.where(peak > -EXTREME, k, np.inf)


def _ratios(log_ratios: Array) -> tuple[Array, Array, int]:
    """Ratios to the largest, with the tail and the value below it in order at the end; its log; the tail's size."""
    count = log_ratios.shape[1]
    size = max(int(min(count / 5, 3 * np.sqrt(count))), 5)
    ordered = np.partition(np.clip(log_ratios, -EXTREME, EXTREME), count - size - 1)
    ordered[:, -size:].sort()
    peak = ordered[:, -1].copy()
    ordered -= peak[:, None]
    return np.exp(ordered, out=ordered), peak, size


def _fit_tail(excess: Array) -> tuple[Array, Array]:
    """The shape of a generalised Pareto distribution for each sorted row (Zhang and Stephens 2009), and its quantiles.

    A tail that cannot be fitted is left as it is. Its k is -inf if it is flat, and inf if the largest ratios dwarf it.
    """
    size = excess.shape[1]
    points = 30 + int(np.sqrt(size))
    quartile, largest = excess[:, int(size / 4 + 0.5) - 1, None], excess[:, -1:]
    grid = 1 / largest + (1 - np.sqrt(points / (np.arange(points) + 0.5))) / (3 * quartile)
    # The mean of log(1 - grid * excess), with one logarithm for each six factors, since those take most of the time.
    sixths = np.pad(excess, [(0, 0), (0, -size % 6)]).reshape(len(excess), 6, -1, 1).swapaxes(0, 1)
    shapes = np.log(prod(1 - sixth * grid[:, None] for sixth in sixths)).sum(axis=1) / size
    profile = size * (np.log(-grid / shapes) - shapes - 1)
    weights = np.exp(profile - profile.max(axis=1, keepdims=True))
    theta = np.sum(grid * weights, axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
    shape = np.log1p(-theta * excess).mean(axis=1, keepdims=True)
    k = (size * shape + 5) / (size + 10)  # drawn towards 0.5 by a prior that is worth ten draws
    quantiles = -shape / theta * np.expm1(-k * np.log1p(-(np.arange(size) + 0.5) / size)) / k
    fitted = np.isfinite(k) & (largest > 1e-9)
    return np.where(fitted, k, np.where(largest > 0.5, np.inf, -np.inf))[:, 0], np.where(fitted, quantiles, excess)
