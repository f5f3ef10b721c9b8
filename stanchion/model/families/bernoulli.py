"""A response with two outcomes, where mu is the probability of the second."""

import numpy as np

from stanchion.arrays import Array
from stanchion.model.families.additions.weights import WEIGHTS
from stanchion.model.families.base import Family, Parameter, Values
from stanchion.model.families.scales import Scale, cases, probability, total
from stanchion.model.families.stan import NONZERO, ZERO, DensityTerm, StanValues
from stanchion.model.families.support import COUNTS
from stanchion.model.links import LOGIT, PROBABILITY_LINKS
from stanchion.model.response import Response
from stanchion.model.response_types.binary import Binary


def trial_variance(p: Values) -> Array:
    """Of one trial on the link scale: the latent variable's, or by the delta method for a link that is no cdf."""
    link = p.link("mu")
    if link.upper == 1:
        return np.full(p.shape, link.latent_variance)
    return p["mu"] * (1 - p["mu"]) * link.derivative(p["mu"]) ** 2


def _stan_logit(p: StanValues) -> str:
    return (
        p.density("bernoulli_logit_glm", p.regression) if p.regression else p.density("bernoulli_logit", p.linear["mu"])
    )


class Bernoulli(Family):
    name = "bernoulli"
    meaning = "a success with probability `mu`"
    support = COUNTS
    response_type = Binary()
    additions = (WEIGHTS,)
    counts_successes = True
    family_of_sums = "binomial"
    parameters = (Parameter("mu", PROBABILITY_LINKS, lower=0, upper=1, main=True),)

    def scales(self, response: Response) -> dict[str, Scale]:
        return {"mu": probability(total(response.y, response), cases(response))}

    def log_density(self, y: Array, p: Values) -> Array:
        return np.where(y > 0, p.log("mu"), p.log1m("mu"))

    def mean(self, p: Values) -> Array:
        return p["mu"]

    def residual_variance(self, p: Values) -> Array:
        return trial_variance(p)

    def draw(self, rng: np.random.Generator, p: Values) -> Array:
        return (rng.random(p.shape) < p["mu"]).astype(float)

    def stan_density(self, p: StanValues) -> list[DensityTerm]:
        if p.link("mu") is LOGIT:
            return [
                DensityTerm(_stan_logit, chance=lambda p: f"inv_logit((2 * {p['y_real']} - 1) .* ({p.linear['mu']}))")
            ]
        return [
            DensityTerm(lambda p: p.log1m("mu"), ZERO),
            DensityTerm(lambda p: p.log("mu"), NONZERO),
            *self.stan_checks(p, "mu"),
        ]
