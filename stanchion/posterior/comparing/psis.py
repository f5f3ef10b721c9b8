"""Pareto smoothed importance sampling (Vehtari, Simpson, Gelman, Yao and Gabry 2024), for many rows at once.

ArviZ takes one row at a time, which is several times as slow, and raises on a constant row. The tests hold the two
together.
"""

from math import prod

import numpy as np

from stanchion.arrays import Array, Indices
from stanchion.numerics.logarithms import EXTREME
from stanchion.posterior.summaries.convergence import relative_efficiency


def k_limit(draws: int) -> float:
    return float(min(1 - 1 / np.log10(draws), 0.7))


@np.errstate(all="ignore")
def leave_out(log_density: Array, chains: int) -> tuple[Array, Array, Array]:
    """Return log p(y | the other data), its Pareto k, and log p(y | all data).

    `log_density` is log p(y | draw), of shape (rows, draws), in a fit that saw y.
    """
    log_density = np.clip(log_density, -EXTREME, EXTREME)
    lpd, sizes = _mean_and_tail_sizes(log_density, chains)
    ratios, peak = _ratios(-log_density, longest := int(sizes.max()))
    tail, cutoff = ratios[:, -longest:], _cutoff(ratios, sizes)
    k, smoothed = _fit_tail(np.maximum(tail - cutoff, 0), sizes)
    smoothed = np.where(np.arange(longest, 0, -1) <= sizes[:, None], np.minimum(smoothed + cutoff, 1), tail)
    # Below the tail, each weight times its density is the same constant.
    densities = ratios.shape[1] - longest + np.where(tail > 0, smoothed / tail, 1).sum(axis=1)
    return np.log(densities / (ratios[:, :-longest].sum(axis=1) + smoothed.sum(axis=1))) - peak, k, lpd


@np.errstate(all="ignore")
def average(log_density: Array, chains: int) -> tuple[Array, Array]:
    """As `leave_out`, for a fit that did not see y. The Pareto k tells whether a few draws dominate the mean."""
    log_density = np.clip(log_density, -EXTREME, EXTREME)
    mean, sizes = _mean_and_tail_sizes(log_density, chains)
    ratios, peak = _ratios(log_density, longest := int(sizes.max()))
    k, _ = _fit_tail(np.maximum(ratios[:, -longest:] - _cutoff(ratios, sizes), 0), sizes)
    return mean, np.where(peak > -EXTREME, k, np.inf)


def _mean_and_tail_sizes(log_density: Array, chains: int) -> tuple[Array, Indices]:
    """The log of each row's mean density, and the length of its tail, which grows as loo's `r_eff` falls."""
    count, peak = log_density.shape[1], log_density.max(axis=1, keepdims=True)
    density = np.exp(log_density - peak)
    sizes = np.minimum(count / 5, 3 * np.sqrt(count / relative_efficiency(density, chains)))
    return np.log(density.mean(axis=1)) + peak[:, 0], np.maximum(sizes.astype(int), 5)


def _ratios(log_ratios: Array, size: int) -> tuple[Array, Array]:
    """The importance ratios divided by the largest, and the log of the largest.

    Each row ends with its tail in ascending order, preceded by the value just below the tail.
    """
    ordered = np.partition(log_ratios, log_ratios.shape[1] - size - 1)
    ordered[:, -size:].sort()
    peak = ordered[:, -1].copy()
    ordered -= peak[:, None]
    return np.exp(ordered, out=ordered), peak


def _cutoff(ratios: Array, sizes: Indices) -> Array:
    return np.take_along_axis(ratios, -sizes[:, None] - 1, axis=1)


def _fit_tail(excess: Array, sizes: Indices) -> tuple[Array, Array]:
    """The shape of a generalised Pareto distribution for each sorted row (Zhang and Stephens 2009), and its quantiles.

    A row's tail is its last `size` values, and zeros come before them, which add nothing to any sum. A tail that cannot
    be fitted is left as it is. Its k is -inf if it is flat, and inf if the largest ratios dwarf it.
    """
    longest, size = excess.shape[1], sizes[:, None]
    points = 30 + np.sqrt(size).astype(int)
    steps = np.arange(points.max())
    quartile, largest = np.take_along_axis(excess, (size / 4 + 0.5).astype(int) - 1 - size, axis=1), excess[:, -1:]
    grid = 1 / largest + (1 - np.sqrt(points / (np.minimum(steps, points - 1) + 0.5))) / (3 * quartile)
    # The mean of log(1 - grid * excess), with one logarithm for each six factors, since those take most of the time.
    sixths = np.pad(excess, [(0, 0), (0, -longest % 6)]).reshape(len(excess), 6, -1, 1).swapaxes(0, 1)
    shapes = np.log(prod(1 - sixth * grid[:, None] for sixth in sixths)).sum(axis=1) / size
    profile = size * (np.log(-grid / shapes) - shapes - 1)
    weights = np.exp(profile - profile.max(axis=1, keepdims=True)) * (steps < points)
    theta = np.sum(grid * weights, axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
    shape = np.log1p(-theta * excess).sum(axis=1, keepdims=True) / size
    k = (size * shape + 5) / (size + 10)  # drawn towards 0.5 by a prior that is worth ten draws
    quantiles = -shape / theta * np.expm1(-k * np.log((np.arange(longest, 0, -1) - 0.5) / size)) / k
    fitted = np.isfinite(k) & (largest > 1e-9)
    return np.where(fitted, k, np.where(largest > 0.5, np.inf, -np.inf))[:, 0], np.where(fitted, quantiles, excess)
