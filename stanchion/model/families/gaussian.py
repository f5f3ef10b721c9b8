"""The normal distribution. With `se()`, a row's variance is sigma^2 + se^2."""

import numpy as np
from scipy import special

from stanchion.arrays import Array
from stanchion.model.families.base import Family, Parameter, Values
from stanchion.model.families.scales import Scale, deviation, location, positive_mean
from stanchion.model.families.stan import StanValues, Term
from stanchion.model.families.support import REALS
from stanchion.model.links import IDENTITY, INVERSE, LOG, SOFTPLUS
from stanchion.model.response import Response

LOG_ROOT_TWO_PI = np.log(2 * np.pi) / 2


def total_sd(p: Values) -> Array:
    return np.hypot(p["sigma"], p["se"]) if "se" in p else p["sigma"]


def stan_total_sd(p: StanValues) -> str:
    return f"sqrt(square({p['sigma']}) + square({p['se']}))" if "se" in p else p["sigma"]


class Gaussian(Family):
    name = "gaussian"
    support = REALS
    additions = Family.additions | {"se"}
    vectorised_tails = True
    parameters = (
        Parameter("mu", (IDENTITY, LOG, INVERSE, SOFTPLUS), main=True),
        Parameter("sigma", (LOG, IDENTITY, SOFTPLUS), lower=0),
    )

    def scales(self, response: Response) -> dict[str, Scale]:
        y = response.y
        return {"mu": location(y) if self.link is IDENTITY else positive_mean(np.abs(y)), "sigma": deviation(y)}

    def log_density(self, y: Array, p: Values) -> Array:
        sd = total_sd(p)
        return -0.5 * np.square((y - p["mu"]) / sd) - (np.log(sd) + LOG_ROOT_TWO_PI)

    def mean(self, p: Values) -> Array:
        return p["mu"]

    def draw(self, rng: np.random.Generator, p: Values) -> Array:
        return p["mu"] + total_sd(p) * rng.standard_normal(p.shape)

    def log_cdf(self, y: Array, p: Values) -> Array:
        return special.log_ndtr((y - p["mu"]) / total_sd(p))

    def log_survival(self, y: Array, p: Values) -> Array:
        return special.log_ndtr((p["mu"] - y) / total_sd(p))

    def partial_mean(self, y: Array, p: Values) -> Array:
        return p["mu"] * np.exp(self.log_survival(y, p)) + total_sd(p) ** 2 * np.exp(self.log_density(y, p))

    def stan_density(self, p: StanValues) -> list[Term]:
        return [Term(lambda p: p.density("normal", p["mu"], stan_total_sd(p)))]

    def stan_cdf(self, y: str, p: StanValues) -> str:
        return f"normal_lcdf({y} | {p['mu']}, {stan_total_sd(p)})"

    def stan_survival(self, y: str, p: StanValues) -> str:
        # By symmetry: Stan's normal_lccdf is -inf from 8.25 sds on.
        return f"normal_lcdf({p['mu']} | {y}, {stan_total_sd(p)})"
