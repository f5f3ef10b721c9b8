"""Gaussian kernel density estimates on an even grid."""

import numpy as np
from scipy import ndimage

from stanchion.arrays import Array
from stanchion.numerics import weighted


def bandwidth(values: Array, weights: Array | None, size: float) -> float:
    """Silverman's rule of thumb, as in R's `density`, for values that stand for `size` cases. One case gives 0."""
    if size < 1.5:
        return 0
    sd = float(np.sqrt(weighted.variance(values, weights, size)))
    lower, upper = weighted.quantiles(values, weights, size, [0.25, 0.75])
    return float(0.9 * (min(sd, float(upper - lower) / 1.34) or sd) * size**-0.2)


def smoothed_counts(values: Array, weights: Array | None, span: tuple[float, float], bins: int, width: float) -> Array:
    """The weight in each of some equal bins, once it is spread by a kernel whose sd is `width`.

    The kernel is reflected at the ends of the span, which may therefore be hard bounds. Values beyond it are left out.
    """
    counts = np.histogram(values, bins, span, weights=weights)[0].astype(float)
    smoothed: Array = ndimage.gaussian_filter1d(counts, width * bins / (span[1] - span[0]))
    return smoothed
