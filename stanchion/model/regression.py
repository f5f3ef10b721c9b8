"""The likelihood of a model without group effects, and its maximum."""

import numpy as np

from stanchion.arrays import Array
from stanchion.model.derivatives import observed, row_log_likelihood
from stanchion.model.system import System

STEP = 5e-4  # of differences, as a share of a dpar's spread: long enough to keep rounding out of the information


class Regression:
    """Call it with b for minus the log-likelihood and its gradient. The system must have no grouping."""

    def __init__(self, system: System) -> None:
        self.system = system

    def __call__(self, x: Array) -> tuple[float, Array]:
        rows, score, _ = observed(self.system, self.eta(x), cross=False, step=STEP)
        return -float(rows.sum()), -self.system.transposed_times(score)[0]

    def curvature(self, x: Array, basis: Array) -> Array:
        curvature: Array = basis.T @ self.system.XWX(observed(self.system, self.eta(x), step=STEP)[2]) @ basis
        return curvature

    def eta(self, x: Array) -> Array:
        return self.system.offset + self.system.times(x, [])

    def maximise(self, x: Array, units: Array) -> tuple[Array, bool]:
        """By Newton's method, within a radius that widens; and whether that converged."""
        system, risen = self.system, np.inf
        for iteration in range(200):
            rows, score, W = observed(system, self.eta(x), step=STEP)
            if not np.isfinite(before := rows.sum()):
                break
            values, vectors = np.linalg.eigh(units.T @ system.XWX(W) @ units)
            directions = units @ vectors
            slopes = system.transposed_times(score)[0] @ directions
            lengths = slopes / np.maximum(np.abs(values), np.abs(slopes) / 1.3**iteration + 1e-8)
            step, gain = directions @ lengths, slopes @ lengths
            if gain < 1e-7:
                return (x + step if np.abs(lengths).max(initial=0) < 0.01 else x), True
            for halvings in range(30):
                if (after := row_log_likelihood(system, self.eta(trial := x + step / 2**halvings)).sum()) > before:
                    x, risen = trial, float(after - before)
                    break
            else:  # rounding hides any further rise, as it does when a parameter runs off to infinity
                return x, bool(min(gain, risen) < 1e-3)
        return x, bool(risen < 1e-4)
