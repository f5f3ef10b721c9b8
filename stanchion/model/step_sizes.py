"""The steps of the finite differences by which a likelihood is maximised.

A step is a share of its dpar's spread, which is judged from the response alone. A close fit may have a far finer scale,
as when sigma is a thousandth of the response's sd, and the steps must then be shortened to suit it.
"""

import numpy as np

from stanchion.arrays import Array
from stanchion.model.derivatives import observed
from stanchion.model.families.scales import cases
from stanchion.model.system import System

STEP = 5e-4  # This is long enough to keep rounding out of the information.
SHORTEST = 1e-12
# A step is short enough if it is within the first share of the standard error that one case would give, or if halving
# it changes the information by less than the second.
FINE, ACCURATE = 1e-2, 1e-4


def first_steps(system: System) -> Array:
    return np.full(len(system.dpars), STEP)


@np.errstate(all="ignore")
def shortened(system: System, eta: Array, steps: Array, W: Array) -> Array:
    """Halve each dpar's step until it suits the likelihood at eta. W is the information that these steps gave."""
    information = np.einsum("ddn->dn", W)
    while True:
        total = np.abs(information).sum(axis=1)
        lengths = steps * system.typical[1] * np.sqrt(total / cases(system.design.response))
        too_long = (lengths > FINE) & (steps > SHORTEST)
        if too_long.any():
            finer = np.einsum("ddn->dn", observed(system, eta, cross=False, step=steps / 2)[2])
            too_long &= np.abs(finer - information).sum(axis=1) > ACCURATE * total
        if not too_long.any():
            return steps
        steps, information = np.where(too_long, steps / 2, steps), np.where(too_long[:, None], finer, information)
