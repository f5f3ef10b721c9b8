"""The values that a family's response can take."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stanchion.arrays import Array, Mask


@dataclass(frozen=True)
class Support:
    description: str  # completes "The response must be ..."
    contains: Callable[[Array], Mask]
    lower: float = -np.inf
    upper: float = np.inf
    discrete: bool = False


REALS = Support("a finite number", np.isfinite)
POSITIVE = Support("above 0", lambda y: y > 0, lower=0)
NON_NEGATIVE = Support("0 or more", lambda y: y >= 0, lower=0)
PROPORTIONS = Support("above 0 and below 1", lambda y: (y > 0) & (y < 1), lower=0, upper=1)
COUNTS = Support(
    "a whole number from 0 to 2,147,483,647",  # Stan's integers have 32 bits
    lambda y: (y >= 0) & (y < 2**31) & (y == np.floor(y)),
    lower=0,
    discrete=True,
)
