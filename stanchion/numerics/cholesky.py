"""Cholesky factors of many small matrices at once.

The matrices lie on the first two axes, and the batch on the others. Unlike LAPACK's routines, these accept singular
matrices, such as the covariance of group effects of which one has an sd of 0.
"""

import numpy as np

from stanchion.arrays import Array


def cholesky(A: Array) -> Array:
    """The lower triangular L with L L' = A, for positive semi-definite A. A pivot of 0 gives a column of zeros."""
    L = np.zeros_like(A)
    for j in range(len(L)):
        column = A[j:, j] - np.einsum("ik...,k...->i...", L[j:, :j], L[j, :j])
        has_pivot = column[0] > 1e-12 * A[j, j]
        L[j:, j] = column * has_pivot / np.sqrt(np.where(has_pivot, column[0], 1))
    return L


def solve_triangular(L: Array, b: Array, *, transposed: bool = False) -> Array:
    """Solve L x = b, or L' x = b, for each lower triangular L. Where a diagonal entry is 0, so is that entry of x."""
    if transposed:
        return solve_triangular(L.swapaxes(0, 1)[::-1, ::-1], b[::-1])[::-1]
    x = np.zeros_like(b)
    for i in range(len(L)):
        np.divide(b[i] - np.einsum("k...,k...->...", L[i, :i], x[:i]), L[i, i], out=x[i], where=L[i, i] > 0)
    return x


def clipped_cholesky(A: Array) -> Array:
    """A modified Cholesky factor of symmetric matrices that may be indefinite.

    Entries below the diagonal are clipped so that L L' keeps the diagonal of A, with 0 in place of a negative entry.
    """
    L, remaining = np.zeros_like(A), np.maximum(np.einsum("ii...->i...", A), 0)
    for j in range(len(A)):
        L[j, j] = np.sqrt(remaining[j])
        for i in range(j + 1, len(A)):
            entry = (A[i, j] - np.einsum("k...,k...->...", L[i, :j], L[j, :j])) / (L[j, j] + 1e-150)
            L[i, j] = np.sign(entry) * np.minimum(np.abs(entry), np.sqrt(remaining[i])) * (L[j, j] > 0)
            remaining[i] = np.maximum(remaining[i] - L[i, j] ** 2, 0)
    return L


def semi_definite(A: Array) -> Array:
    """Each matrix itself if it is positive semi-definite, and otherwise one that is, from its clipped factor."""
    L = clipped_cholesky(A)
    result: Array = np.einsum("ik...,jk...->ij...", L, L)
    return result
