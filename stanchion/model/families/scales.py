"""Where a family's parameters roughly lie, judged from the response alone."""

from dataclasses import dataclass

import numpy as np

from stanchion.arrays import Array
from stanchion.model.distributions import Prior
from stanchion.model.links import IDENTITY, INVERSE, Link

VAGUE_GAMMA = Prior("gamma", (0.01, 0.01))


@dataclass(frozen=True)
class Scale:
    """`centre` and `spread` are in the parameter's own units, and `width` is the spread on a unitless link's scale.

    `prior` is the default when the parameter has no formula; None stands for student_t(3, 0, spread). A `latent`
    parameter has the identity link but no units, as in an ordinal model.
    """

    centre: float
    spread: float
    prior: Prior | None = None
    width: float = 2.5
    latent: bool = False

    def on_link(self, link: Link) -> tuple[float, float]:
        """The centre and spread of a linear predictor with this link."""
        centre = np.array(float(self.centre))
        if link.unitless:
            return float(link.apply(centre)), self.width
        return float(link.apply(centre)), float(f"{abs(link.slope(centre)):.6g}") * self.spread

    def slope_width(self, link: Link) -> float:
        """The default prior's sd for the effect of one sd of a column."""
        return self.width if link.unitless or self.latent else 2.5 * self.on_link(link)[1]


def latent(centre: float) -> Scale:
    return Scale(centre, 2.5, latent=True)


def spread(y: Array) -> float:
    """The scaled median absolute deviation, or the sd where half of the values nearly tie and make that tiny."""
    robust, sd = 1.4826 * float(np.median(np.abs(y - np.median(y)))), float(np.std(y))
    return robust if robust > sd / 10 else sd or abs(float(y[0])) or 1.0


def location(y: Array, link: Link) -> Scale:
    """Of a mean that may have either sign, moved to where its link has a value."""
    if link is IDENTITY:
        return Scale(float(np.median(y)), spread(y))
    if link.upper == 1:
        return Scale(float(np.clip(np.mean(y), 0.01, 0.99)), spread(y))
    size = positive_mean(np.abs(y))
    return Scale(-size.centre if link is INVERSE and np.median(y) < 0 else size.centre, spread(y))


def positive_mean(y: Array) -> Scale:
    """Kept off 0, where a log link has no value, when every count is 0."""
    return Scale(float(np.mean(y)) or 0.5 / len(y), spread(y))


def deviation(y: Array) -> Scale:
    """Of a parameter such as sigma."""
    return Scale(spread(y), spread(y))


def concentration(estimate: float, prior: Prior = VAGUE_GAMMA) -> Scale:
    """Of a shape or precision without units, from an estimate that may be infinite or negative."""
    centre = float(np.clip(estimate, 0.05, 1e6))
    return Scale(centre, centre, prior)


def squared_variation(y: Array) -> float:
    """The variance over the squared mean, or 1 where the values cannot tell."""
    return float(np.var(y / np.mean(y))) if np.ptp(y) > 0 else 1.0


def probability(successes: float, trials: float, prior: Prior | None = None) -> Scale:
    return Scale((successes + 0.5) / (trials + 1), 0.5, prior)
