"""The likelihood of a model without group effects, and its maximum."""

import numpy as np

from stanchion.arrays import Array
from stanchion.model.derivatives import observed, row_log_likelihood
from stanchion.model.step_sizes import first_steps, shortened
from stanchion.model.system import System
from stanchion.numerics.line_search import backtrack
from stanchion.numerics.newton import bounded_step


class Regression:
    """Call it with b for minus the log-likelihood and its gradient. The system must have no grouping."""

    def __init__(self, system: System) -> None:
        self.system, self.steps = system, first_steps(system)

    def __call__(self, x: Array) -> tuple[float, Array]:
        rows, score, _ = observed(self.system, self.eta(x), cross=False, step=self.steps)
        return -float(rows.sum()), -self.system.transposed_times(score)[0]

    def curvature(self, x: Array, basis: Array) -> Array:
        curvature: Array = basis.T @ self.system.XWX(observed(self.system, self.eta(x), step=self.steps)[2]) @ basis
        return curvature

    def adapt_steps(self, x: Array) -> None:
        self._derivatives(x)

    def eta(self, x: Array) -> Array:
        return self.system.offset + self.system.times(x, [])

    def maximise(self, x: Array, units: Array) -> tuple[Array, bool]:
        """Take Newton steps within a radius that widens. Return where they end, and whether they converged."""
        system, risen = self.system, np.inf
        for iteration in range(200):
            rows, score, W = self._derivatives(x)
            if not np.isfinite(before := float(rows.sum())):
                break
            gradient = system.transposed_times(score)[0] @ units
            in_units = bounded_step(gradient, units.T @ system.XWX(W) @ units, radius=1.3**iteration)
            step, gain = units @ in_units, gradient @ in_units
            if gain < 1e-7:
                return (x + step if np.linalg.norm(in_units) < 0.01 else x), True
            if (found := self._climb(x, step, before)) is None:
                # Rounding hides any further rise, as it does when a parameter runs off to infinity.
                return x, bool(min(gain, risen) < 1e-3)
            length, after = found
            x, risen = x + length * step, after - before
        return x, bool(risen < 1e-4)

    def _derivatives(self, x: Array) -> tuple[Array, Array, Array]:
        """As `observed`, after shortening any steps that are too long at x."""
        eta, steps = self.eta(x), self.steps
        derivatives = observed(self.system, eta, step=steps)
        self.steps = shortened(self.system, eta, steps, derivatives[2])
        return derivatives if np.array_equal(self.steps, steps) else observed(self.system, eta, step=self.steps)

    def _climb(self, x: Array, step: Array, before: float) -> tuple[float, float] | None:
        """A length of the step at which the log-likelihood is above `before`, and its value there."""
        return backtrack(
            lambda length: float(row_log_likelihood(self.system, self.eta(x + length * step)).sum()),
            lambda _, after: after > before,
        )
