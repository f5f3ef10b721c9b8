"""A correlation matrix as angles (Pinheiro and Bates 1996, the spherical form).

Row n of its Cholesky factor is the unit vector with n angles. Any angles will do, so a correlation of 1 or -1 is an
ordinary point at which the likelihood is smooth. The first angle's cosine is the first two members' correlation.
"""

import numpy as np

from stanchion.arrays import Array


def factor(angles: Array, size: int) -> tuple[Array, Array]:
    """The Cholesky factor, and its derivative by each angle: (angles, size, size)."""
    rows, columns = np.nonzero(np.tri(size, k=-1))
    each = np.arange(len(angles))
    turned = np.zeros((len(angles) + 1, size, size))
    turned[:, rows, columns] = angles
    turned[each + 1, rows, columns] += np.pi / 2  # a quarter turn differentiates both sine and cosine
    factors = np.cos(turned)
    factors[:, :, 1:] *= np.cumprod(np.sin(turned[:, :, :-1]), axis=2)
    depends = (np.arange(size)[:, None] == rows[:, None, None]) & (np.arange(size) >= columns[:, None, None])
    return factors[0], factors[1:] * depends


def of_factor(root: Array) -> Array:
    """The angles of the correlations in `root @ root.T`, which may be singular."""
    triangle = np.linalg.qr(root.T, mode="r").T
    triangle *= np.where(triangle.diagonal() < 0, -1, 1)
    rows, columns = np.nonzero(np.tri(len(root), k=-1))
    beyond = np.sqrt(np.cumsum(triangle[:, ::-1] ** 2, axis=1)[:, ::-1])
    angles: Array = np.arctan2(beyond[rows, columns + 1], triangle[rows, columns])
    return angles
