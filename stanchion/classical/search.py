"""Minimise a negative log-likelihood, in coordinates where its Hessian is near the identity.

`units` are columns of large steps in x, which set the scale until a Hessian is known. A `basis` has steps of about one
standard error.
"""

from collections.abc import Callable, Sequence
from typing import Literal, Protocol

import numpy as np
from scipy import optimize

from stanchion.arrays import Array

type Constraint = tuple[Literal["eq", "ineq"], Callable[[Array], float]]  # a function of x that is 0, or at least 0


class Objective(Protocol):
    steps: Array  # of the finite differences in each dpar

    def __call__(self, x: Array) -> tuple[float, Array]:
        """Minus the log-likelihood, which is infinite where the data are impossible, and its gradient."""

    def curvature(self, x: Array, basis: Array) -> Array:
        """The Hessian along the columns of `basis`."""

    def adapt_steps(self, x: Array) -> None:
        """Shorten the steps as far as the likelihood at x needs."""


def whiten(curvature: Array, units: Array) -> Array:
    """Turn the Hessian along `units` into a basis of steps of one standard error, but none longer than a unit."""
    values, vectors = np.linalg.eigh(curvature)
    basis: Array = units @ vectors / np.sqrt(np.maximum(np.abs(values), 1))
    return basis


def _in_units(curvature: Array, basis: Array, units: Array) -> Array:
    """Express along `units` a Hessian that was measured along `basis`, whose steps suit finite differences."""
    norms = np.linalg.norm(units, axis=1, keepdims=True) + 1e-300
    change = np.linalg.lstsq(basis / norms, units / norms)[0]
    result: Array = change.T @ curvature @ change
    return result


def descend(
    objective: Objective, start: Array, basis: Array, tolerance: float, constraints: Sequence[Constraint] = ()
) -> tuple[Array, float, bool]:
    """One quasi-Newton run within start + span(basis): its end, the cost there, and whether it converged."""

    def cost(z: Array) -> tuple[float, Array]:
        value, gradient = objective(start + basis @ z)
        return value, gradient @ basis

    result = optimize.minimize(
        cost,
        np.zeros(basis.shape[1]),
        jac=True,
        method="SLSQP",
        constraints=[{"type": kind, "fun": lambda z, f=f: f(start + basis @ z)} for kind, f in constraints],
        options={"ftol": tolerance, "maxiter": 100 + 5 * len(start), "eps": 1e-5},
    )
    return start + basis @ result.x, float(result.fun), bool(result.success and np.isfinite(result.fun))


def minimise(objective: Objective, x: Array, units: Array) -> tuple[Array, Array, bool]:
    """The minimum, the curvature there along `units`, and whether it was reached.

    Each run starts from a fresh curvature, which also shows whether the last one stopped short or on a saddle.
    """
    curvature = objective.curvature(x, units / 10) * 100
    cost = objective(x)[0]
    for run in range(8):
        basis = whiten(curvature, units)
        end, lowered, _ = descend(objective, x, basis, 1e-7)
        stuck = run > 1 and not lowered < cost - 1e-6
        if lowered <= cost:
            x = end
        objective.adapt_steps(x)
        curvature = _in_units(measured := objective.curvature(x, basis), basis, units)
        # Steps of many standard errors would have measured the curvature badly.
        trusted = np.abs(np.linalg.eigvalsh(measured)).max() < 30
        basis, (cost, gradient) = whiten(curvature, units), objective(x)
        whitened, downhill = gradient @ basis, basis[:, 0] / 2
        if np.linalg.eigvalsh(curvature)[0] < -0.01 and objective(x + downhill)[0] < cost - 1e-4:
            x = x + downhill
        elif trusted and whitened @ whitened < 1e-4 and np.isfinite(cost):
            polished = x - basis @ whitened
            return (polished if objective(polished)[0] < cost + 1e-6 else x), curvature, True
        elif stuck:
            break
    return x, curvature, False
