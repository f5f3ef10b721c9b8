"""The distribution of a group's effects in each draw, and of what they add to a row's linear predictors."""

import numpy as np

from stanchion.arrays import Array


def root(covariance: Array) -> Array:
    """Lower triangular L with L L' = covariance, for matrices on the first two axes. They may be singular."""
    L = np.zeros_like(covariance)
    for j in range(len(L)):
        column = covariance[j:, j] - np.einsum("ik...,k...->i...", L[j:, :j], L[j, :j])
        has_room = column[0] > 1e-12 * covariance[j, j]
        L[j:, j] = column * has_room / np.sqrt(np.where(has_room, column[0], 1))
    return L


def solve(L: Array, b: Array, *, transposed: bool = False) -> Array:
    """x with L x = b, or L' x = b, for each lower triangular L. Where a diagonal entry is 0, so is that of x."""
    if transposed:
        return solve(L.swapaxes(0, 1)[::-1, ::-1], b[::-1])[::-1]
    x = np.zeros_like(b)
    for i in range(len(L)):
        np.divide(b[i] - np.einsum("k...,k...->...", L[i, :i], x[:i]), L[i, i], out=x[i], where=L[i, i] > 0)
    return x
