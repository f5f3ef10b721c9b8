"""Damped Newton steps towards a maximum."""

from collections.abc import Callable

import numpy as np

from stanchion.arrays import Array, Indices
from stanchion.numerics.cholesky import cholesky, solve_triangular

# Given points (dimensions, problems) and the problems that they belong to, it returns the objectives' values, their
# gradients, and their negative Hessians (dimensions, dimensions, problems), which must be positive definite.
type Expansion = Callable[[Array, Indices], tuple[Array, Array, Array]]


def bounded_step(gradient: Array, curvature: Array, radius: float) -> Array:
    """Newton's step, cut to at most `radius` along each eigenvector of the curvature, which is the negative Hessian.

    The eigenvalues count by their size, so the step goes uphill even where the objective is not concave.
    """
    values, vectors = np.linalg.eigh(curvature)
    slopes = gradient @ vectors
    step: Array = vectors @ (slopes / np.maximum(np.abs(values), np.abs(slopes) / radius + 1e-8))
    return step


def maximise_each(expansion: Expansion, start: Array, most_steps: int, tolerance: float) -> tuple[Array, Array]:
    """The maxima of many independent problems, and the Cholesky factors of their curvatures.

    A problem is solved once its squared Newton decrement is below `tolerance`. A step that does not rise is cut to a
    third. A problem that never had a finite value has a factor of zeros.
    """
    best, step, factors = start.copy(), np.zeros_like(start), np.zeros((len(start), *start.shape))
    values, active = np.full(start.shape[1], -np.inf), np.arange(start.shape[1])
    for _ in range(most_steps):
        trial = best[:, active] + step[:, active]
        reached, gradient, curvature = expansion(trial, active)
        rose = reached > values[active]
        step[:, active[~rose]] /= 3
        risen, L = active[rose], cholesky(curvature[:, :, rose])
        whitened = solve_triangular(L, gradient[:, rose])
        best[:, risen], values[risen], factors[:, :, risen] = trial[:, rose], reached[rose], L
        step[:, risen] = solve_triangular(L, whitened, transposed=True)
        solved = risen[(whitened**2).sum(axis=0) < tolerance]
        best[:, solved] += step[:, solved]
        if not len(active := np.setdiff1d(active, solved, assume_unique=True)):
            break
    return best, factors
