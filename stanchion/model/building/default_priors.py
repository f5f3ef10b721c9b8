"""Proper priors that follow the data, so that the units of a column change no conclusion."""

import math
from dataclasses import dataclass, replace

import numpy as np

from stanchion.arrays import Array
from stanchion.errors import DataError
from stanchion.model.building.columns import DesignColumn
from stanchion.model.distributions import Prior
from stanchion.model.families.scales import Scale
from stanchion.model.links import Link

LKJ = Prior("lkj", (1.0,))


@dataclass(frozen=True)
class Defaults:
    """For one linear predictor."""

    centre: float
    spread: float
    slope_width: float

    @staticmethod
    def of(scale: Scale, link: Link, offset: float) -> "Defaults":
        centre, spread = scale.on_link(link)
        return Defaults(centre - offset, spread, scale.slope_width(link))

    def coefficients(self, columns: list[DesignColumn], X: Array, centred: bool) -> list[Prior]:
        sds = [_sd(x) for x in X.T]
        # An intercept that is not centred is the level where all numbers are 0, which may be far from the data. It
        # gets the room that the slopes need to reach there, or shifting a column would pull its slope towards 0.
        distances = [
            np.mean(x) / sd for column, x, sd in zip(columns, X.T, sds, strict=True) if column.has_numbers and sd
        ]
        room = self.spread if centred else math.hypot(self.spread, *(self.slope_width * d for d in distances))
        priors = []
        for column, x, sd in zip(columns, X.T, sds, strict=True):
            if column.is_level or not sd:
                unit = 1.0 if column.is_level else float(x[0]) or 1.0
                priors.append(Prior("student_t", (3.0, self.centre / unit, room / abs(unit))))
            else:
                priors.append(Prior("normal", (0.0, self.slope_width / sd)))
        return priors

    def sd(self, column: DesignColumn, z: Array) -> Prior:
        unit = 1.0 if column.is_level else _sd(z) or abs(float(z[0])) or 1.0
        return Prior("student_t", (3.0, 0.0, self.spread / unit))


def tidied(prior: Prior) -> Prior:
    """With six digits of its scale, so that it reads well and does not depend on the order of a sum."""
    if prior.distribution not in ("normal", "student_t"):
        return replace(prior, arguments=tuple(map(float, prior.arguments)))
    *shape, location, scale = map(float, prior.arguments)
    if not (math.isfinite(location) and 1e-150 < scale < 1e150):
        raise DataError("The data's values are too large or too small to compute with. Change their units.")
    digits = 5 - math.floor(math.log10(scale))
    return replace(prior, arguments=(*shape, round(location, digits) + 0.0, round(scale, digits)))


def _sd(x: Array) -> float:
    return float(np.std(x, ddof=1)) if x.min() < x.max() else 0.0
