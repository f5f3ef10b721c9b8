"""Draws as densities and histograms."""

import numpy as np

from stanchion.arrays import Array
from stanchion.numerics.kernel_density import bandwidth, smoothed_counts

MOST_CASES = 100_000  # more would make the kernel narrower than a picture shows


def bulk(values: Array, tail: float = 0.001, weights: Array | None = None) -> tuple[float, float]:
    """The range of all but the outermost values, so that a heavy tail does not squeeze the rest. It is never empty."""
    low, high = quantiles(values, [tail, 1 - tail], weights).tolist()
    room = 0 if high - low > 1e-12 * abs(low) else max(abs(low) * 0.01, 0.01)  # less is rounding, and has no bins
    return float(low - room), float(high + room)


def quantiles(values: Array, shares: list[float], weights: Array | None = None) -> Array:
    """The quantiles of the finite values, or zeros if there are none."""
    if not (finite := np.isfinite(values)).any():
        return np.zeros(len(shares))
    kept = None if weights is None else np.broadcast_to(weights, values.shape)[finite]
    return np.quantile(values[finite], shares, weights=kept, method="inverted_cdf")


def density(
    values: Array, low: float, high: float, points: int = 100, weights: Array | None = None
) -> tuple[Array, Array]:
    """A kernel density estimate at evenly spaced points. It is reflected at the ends, which may be hard bounds."""
    known, bins = ~np.isnan(values), 4 * points
    values, weights = values[known], None if weights is None else weights[known]
    total = len(values) if weights is None else float(weights.sum())
    x, step = np.linspace(low, high, points), (high - low) / bins
    if not total:
        return x, np.zeros(points)
    near = np.clip(values, 2 * low - high, 2 * high - low)
    width = bandwidth(near, weights, max(min(total, MOST_CASES), len(values)))
    counts = smoothed_counts(values, weights, (low, high), bins, np.clip(width, 3 * step, high - low))
    return x, np.interp(x, low + step * (np.arange(bins) + 0.5), counts / total / step)


def histogram(values: Array, bins: int = 30) -> tuple[Array, Array]:
    """Edges, and the share of the values between each two. Values on a lattice get bins of whole steps."""
    low, high = bulk(values, 0.002)
    seen = np.unique(values[(values >= low) & (values <= high)])
    edges = np.linspace(low, high, bins + 1)
    if 1 < len(seen) < len(values) / 4:
        step = np.diff(seen).min()
        width = step * np.ceil((high - low) / step / bins)
        edges = np.arange(low - step / 2, high + width, width)
    return edges, np.histogram(values, edges)[0] / len(values)
