"""Proportions with mean mu and variance mu (1 - mu) / (1 + phi)."""

import numpy as np

from stanchion.arrays import Array
from stanchion.model.families.base import TINY, Family, Parameter, Values
from stanchion.model.families.scales import Scale, average, concentration, spread, squared_variation
from stanchion.model.families.special import special
from stanchion.model.families.stan import DensityTerm, StanValues
from stanchion.model.families.support import PROPORTIONS
from stanchion.model.links import LOGIT, POSITIVE_LINKS, PROBABILITY_LINKS
from stanchion.model.response import Response

PHI = Parameter("phi", POSITIVE_LINKS, lower=0)


def shapes(p: Values) -> tuple[Array, Array]:
    return p["mu"] * p["phi"], np.exp(p.log1m("mu")) * p["phi"]


def stan_shapes(p: StanValues) -> tuple[str, str]:
    rest = f"inv_logit(-{p.linear['mu']})" if p.link("mu") is LOGIT else f"exp({p.log1m('mu')})"
    return f"{p['mu']} .* {p['phi']}", f"{rest} .* {p['phi']}"


def draw_beta(rng: np.random.Generator, p: Values) -> Array:
    a, b = (np.fmin(np.fmax(shape, TINY), 1 / TINY) for shape in shapes(p))
    return np.clip(rng.beta(a, b, p.shape), TINY, np.nextafter(1, 0))


class Beta(Family):
    name = "beta"
    meaning = "a proportion with mean `mu`, less variable the greater `phi` is"
    support = PROPORTIONS
    vectorised_tails = True
    parameters = (Parameter("mu", PROBABILITY_LINKS, lower=0, upper=1, main=True), PHI)

    def scales(self, response: Response) -> dict[str, Scale]:
        mu = average(response.y, response)
        phi = (1 - mu) / mu / squared_variation(response) - 1
        return {"mu": Scale(mu, spread(response)), "phi": concentration(phi)}

    def log_density(self, y: Array, p: Values) -> Array:
        a, b = shapes(p)
        result: Array = (a - 1) * np.log(y) + (b - 1) * np.log1p(-y) - special.betaln(a, b)
        return result

    def mean(self, p: Values) -> Array:
        return p["mu"]

    def variance(self, p: Values) -> Array:
        return p["mu"] * (1 - p["mu"]) / (1 + p["phi"])

    def draw(self, rng: np.random.Generator, p: Values) -> Array:
        return draw_beta(rng, p)

    def log_cdf(self, y: Array, p: Values) -> Array:
        return np.log(special.betainc(*shapes(p), np.clip(y, 0, 1)))

    def log_survival(self, y: Array, p: Values) -> Array:
        return np.log(special.betaincc(*shapes(p), np.clip(y, 0, 1)))

    def partial_mean(self, y: Array, p: Values) -> Array:
        a, b = shapes(p)
        return p["mu"] * special.betaincc(a + 1, b, np.clip(y, 0, 1))

    def stan_density(self, p: StanValues) -> list[DensityTerm]:
        return [DensityTerm(lambda p: p.density("beta", *stan_shapes(p)))]

    def stan_cdf(self, y: str, p: StanValues) -> str:
        a, b = stan_shapes(p)
        return f"beta_lcdf({y} | {a}, {b})"

    def stan_survival(self, y: str, p: StanValues) -> str:
        # By symmetry: Stan's beta_lccdf subtracts from 1.
        a, b = stan_shapes(p)
        return f"beta_lcdf(1 - {y} | {b}, {a})"
