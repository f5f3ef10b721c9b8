"""Draws as densities and histograms."""

import numpy as np
from scipy import ndimage

from stanchion.arrays import Array


def bulk(values: Array, tail: float = 0.001) -> tuple[float, float]:
    """The range of all but the outermost values, so that a heavy tail does not squeeze the rest. It is never empty."""
    finite = values[np.isfinite(values)]
    low, high = np.quantile(finite, [tail, 1 - tail], method="nearest") if len(finite) else (0.0, 0.0)
    room = 0 if high - low > 1e-12 * abs(low) else max(abs(low) * 0.01, 0.01)  # less is rounding, and has no bins
    return float(low - room), float(high + room)


def density(values: Array, low: float, high: float, points: int = 100) -> tuple[Array, Array]:
    """A Gaussian kernel estimate with Silverman's bandwidth, reflected at the ends, which may be hard bounds."""
    values, fine = values[~np.isnan(values)], 4 * points
    counts, edges = np.histogram(values, fine, (low, high))
    step, finite = (high - low) / fine, values[np.isfinite(values)]
    lower, upper = np.quantile(finite, [0.25, 0.75]) if len(finite) else (0, 0)
    sd = np.std(np.clip(finite, 2 * low - high, 2 * high - low)) if len(finite) else 0
    bandwidth = 1.06 * (min(sd, (upper - lower) / 1.34) or sd) * max(len(values), 1) ** -0.2
    smooth = ndimage.gaussian_filter1d(counts / max(len(values), 1) / step, np.clip(bandwidth / step, 3, fine))
    x = np.linspace(low, high, points)
    return x, np.interp(x, edges[:-1] + step / 2, smooth)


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
