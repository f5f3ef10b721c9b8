"""Where a family's parameters roughly lie, judged from the response alone. A weight counts its row that many times."""

from dataclasses import dataclass

import numpy as np

from stanchion.arrays import Array
from stanchion.model.distributions import Prior
from stanchion.model.links import IDENTITY, INVERSE, Link
from stanchion.model.response import Response
from stanchion.numerics import weighted

# A response's spread is itself uncertain when it comes from few rows or groups. With priors this many spreads wide,
# intervals keep their coverage down to three groups.
SPREADS = 4


@dataclass(frozen=True)
class Scale:
    """`centre` and `spread` are in the parameter's own units, and `width` is the spread on a unitless link's scale.

    `prior` is the default when the parameter has no formula; None stands for student_t(3, 0, 2.5 spread). A `latent`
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
        return float(link.apply(centre)), float(f"{abs(link.derivative(centre)):.6g}") * self.spread

    def prior_width(self, link: Link) -> float:
        """The scale of the default priors in a linear predictor with this link."""
        return self.width if link.unitless or self.latent else SPREADS * self.on_link(link)[1]


def latent(centre: float) -> Scale:
    return Scale(centre, 2.5, latent=True)


def total(values: Array, response: Response) -> float:
    return float(np.sum(values) if response.weights is None else values @ response.weights)


def cases(response: Response) -> float:
    return total(np.ones(len(response.y)), response)


def average(values: Array, response: Response) -> float:
    return total(values, response) / cases(response)


def median(response: Response) -> float:
    return weighted.median(response.y, response.weights)


def spread(response: Response) -> float:
    """The sd, widened by any known standard errors: studies that happen to agree are no less noisy for it."""
    y = response.y
    variance = average(np.square(y - average(y, response)), response) if np.ptp(y) else 0.0
    noise = 0.0 if response.se is None else average(np.square(response.se), response)
    return float(np.sqrt(variance + noise)) or abs(float(y[0])) or 1.0


def location(response: Response, link: Link) -> Scale:
    """Of a mean that may have either sign, moved to where its link has a value."""
    if link is IDENTITY:
        return Scale(median(response), spread(response))
    if link.upper == 1:
        return Scale(float(np.clip(average(response.y, response), 0.01, 0.99)), spread(response))
    size = positive_mean(response).centre
    return Scale(-size if link is INVERSE and median(response) < 0 else size, spread(response))


def positive_mean(response: Response) -> Scale:
    """Kept off 0, where a log link has no value, when every count is 0."""
    return Scale(average(np.abs(response.y), response) or 0.5 / max(cases(response), 1), spread(response))


def deviation(response: Response) -> Scale:
    """Of a parameter such as sigma."""
    size = spread(response)
    return Scale(size, size)


def concentration(estimate: float) -> Scale:
    """Of a shape or precision without units, from an estimate that may be infinite or negative."""
    return vaguely(float(np.clip(estimate, 0.01, 1e6)))


def vaguely(estimate: float) -> Scale:
    """Of a positive parameter that may be a thousand times this estimate, which takes all variation for noise."""
    return Scale(estimate, estimate, Prior("lognormal", (float(np.log(estimate)), 3)))


def squared_variation(response: Response) -> float:
    """The variance over the squared mean, or 1 where the values cannot tell."""
    return (spread(response) / average(response.y, response)) ** 2 if np.ptp(response.y) > 0 else 1.0


def probability(successes: float, trials: float, prior: Prior | None = None) -> Scale:
    return Scale((successes + 0.5) / (trials + 1), 0.5, prior)
