"""A scale on which the posterior of a group-level sd or correlation is nearly a standard normal.

When the data say little about an sd, its log has a long tail towards 0 and a wall above, and no one step size suits
both. So we sample x, and put the unconstrained value at `shift + slope x - bend softplus(KNEE (knee - x)) / KNEE`: a
line whose slope is `slope` above the knee and `slope + bend` below it.
"""

import numpy as np
from scipy import special

from stanchion.arrays import Array
from stanchion.model.stan_writer import StanWriter

KNEE = 1.5  # how sharply the slope changes
SCORES = np.linspace(-3, 3, 25)
PROBABILITIES: Array = special.ndtr(SCORES)

_KNEES = np.linspace(-2.5, 2.5, 11)
_WEIGHTS = np.exp(-(SCORES**2) / 8)
_BASES = np.stack(
    np.broadcast_arrays(1.0, SCORES, -np.logaddexp(0, KNEE * (_KNEES[:, None] - SCORES)) / KNEE), axis=2
)  # (knees, scores, 3)
_PROJECTIONS = np.linalg.pinv(_BASES * _WEIGHTS[:, None]) * _WEIGHTS


def fit_warp(quantiles: Array) -> tuple[float, float, float, float]:
    """The shift, slope, bend and knee that best take `SCORES` to these quantiles, with both slopes positive."""
    fits = _PROJECTIONS @ quantiles
    best = np.argmin(np.square((np.einsum("ksc,kc->ks", _BASES, fits) - quantiles) * _WEIGHTS).sum(axis=1))
    shift, slope, bend = fits[best]
    least = np.diff(quantiles).min() / (SCORES[1] - SCORES[0]) / 2 + 1e-12
    slope = max(slope, least)
    return shift, slope, max(bend, least - slope), _KNEES[best]


def stan_warp(stan: StanWriter, name: str, x: str, warps: Array) -> tuple[str, str]:
    """Stan expressions for the vector x under these warps, (elements, 4), and for the log-Jacobian."""
    parts = zip(("shift", "slope", "bend", "knee"), warps.T, strict=True)
    shift, slope, bend, knee = (stan.data(f"{name}_{part}", values) for part, values in parts)
    turn = f"{KNEE} * ({knee} - {x})"
    return (
        f"{shift} + {slope} .* {x} - ({bend} / {KNEE}) .* log1p_exp({turn})",
        f"sum(log({slope} + {bend} .* inv_logit({turn})))",
    )
