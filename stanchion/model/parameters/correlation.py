"""A correlation matrix from its canonical partial correlations, listed row by row below the diagonal.

Under lkj(eta) these are independent, each a beta(shape, shape) on (-1, 1) (Lewandowski, Kurowicka and Joe 2009). The
arctanh y of one then has the density cosh(y)^(-2 shape) / B(shape, 1/2).
"""

from math import isqrt

import numpy as np

from stanchion.arrays import Array


def lkj_shapes(size: int, eta: float) -> Array:
    return np.array([eta + (size - 2 - column) / 2 for row in range(size) for column in range(row)])


def cholesky_factor(partials: Array) -> Array:
    """(..., size, size) from (..., pairs). Each partial correlation takes its share of what is left of its row."""
    size = (1 + isqrt(1 + 8 * partials.shape[-1])) // 2
    L = np.zeros((*partials.shape[:-1], size, size))
    L[..., np.tri(size, k=-1, dtype=bool)] = partials
    left = np.cumprod(np.sqrt(1 - L**2), axis=-1)
    L += np.eye(size)
    L[..., 1:] *= left[..., :-1]
    return L


def partial_correlations(L: Array) -> Array:
    """Of one Cholesky factor, as `cholesky_factor` takes them."""
    left = np.sqrt(np.cumsum(L[:, ::-1] ** 2, axis=1)[:, ::-1])
    below = np.tri(len(L), k=-1, dtype=bool)
    partials: Array = L[below] / left[below]
    return partials
