"""Each row's derivatives of the log-likelihood in its linear predictors, by central differences.

A family therefore needs only its log density and its random draws. Shapes are those of `model.system`.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from stanchion.arrays import Array
from stanchion.model.families.gaussian import total_sd
from stanchion.model.response import Censoring, Response
from stanchion.model.system import System

STEP = 1e-4  # of a dpar's spread: near the fourth root of the machine's precision, as suits a second difference


def row_log_likelihood(system: System, eta: Array) -> Array:
    return system.model.log_likelihood(system.design.response, system.values(eta))


def observed(
    system: System, eta: Array, *, cross: bool = True, step: Array | float = STEP
) -> tuple[Array, Array, Array]:
    """The log-likelihood (rows,), the score (dpars, rows) and the observed information (dpars, dpars, rows).

    Without `cross`, the information is left 0 off its diagonal.
    """
    return differences(lambda at: row_log_likelihood(system, at), eta, step * system.typical[1], cross)


@np.errstate(all="ignore")
def expected_information(system: System, eta: Array, replicates: int, rng: np.random.Generator) -> Array:
    """The mean outer product of the scores of simulated responses, which is positive semi-definite in each row.

    A mean of second derivatives would have to be clipped to be so. That overstates the information along a ridge, such
    as that of a shift and a scale, as much as twofold.
    """
    model, response, values = system.model, system.design.response, system.values(eta)
    normal = None if response.parts or response.lb is not None or response.ub is not None else model.family.normal_scale
    if normal:  # quadrature then gives it without noise
        nodes, shares = np.polynomial.hermite_e.hermegauss(3)
        drawn = [normal.inverse.numpy(values["mu"] + total_sd(values.given(response)) * nodes[:, None])]
    else:
        tiled = {name: np.broadcast_to(values.linear[name], (replicates, eta.shape[1])) for name in values.links}
        drawn, shares = (
            model.simulate(response, replace(values, linear={**values.linear, **tiled}), rng),
            np.ones(replicates),
        )
    # A censored row holds less information than a new response would, so it stays as it is.
    each = [
        replace(
            own,
            y=y if own.censoring is None else np.where(own.censoring == Censoring.NONE, y, own.y),
            weights=None,
            log_jacobian=None,
        )
        for own, y in zip(response.each, drawn, strict=True)
    ]
    simulated, h = Response.joined(each), _exact(STEP**1.5 * system.typical[1])
    scores = np.array([model.log_likelihood(simulated, system.values(eta + step)) for step in np.diag(h)[:, :, None]])
    scores -= model.log_likelihood(simulated, values)
    scores *= (np.sqrt(shares / shares.sum()) / h[:, None])[:, :, None]
    scores[~np.isfinite(scores)] = 0
    information: Array = np.einsum("drn,ern->den", scores, scores)
    return information if response.weights is None else information * response.weights


def _exact(h: Array) -> Array:
    """Steps of about this size, such that eta + h is exact however large eta is."""
    steps: Array = 2.0 ** np.round(np.log2(h))
    return steps


@np.errstate(all="ignore")
def differences(f: Callable[[Array], Array], eta: Array, h: Array, cross: bool) -> tuple[Array, Array, Array]:
    """Derivatives are 0 in a row that lies within a step of an impossible value."""
    h = _exact(h)
    steps = np.diag(h)[:, :, None]
    middle = f(eta)
    up, down = (np.array([f(eta + sign * step) for step in steps]) for sign in (1, -1))
    score, bend = (up - down) / (2 * h[:, None]), 2 * middle - up - down
    information = np.zeros((len(h), *eta.shape))
    for i in range(len(h)):
        information[i, i] = bend[i] / h[i] ** 2
        for j in range(i if cross else 0):
            both = 2 * middle - f(eta + steps[i] + steps[j]) - f(eta - steps[i] - steps[j])
            information[i, j] = information[j, i] = (both - bend[i] - bend[j]) / (2 * h[i] * h[j])
    return middle, np.where(np.isfinite(score), score, 0), np.where(np.isfinite(information), information, 0)
