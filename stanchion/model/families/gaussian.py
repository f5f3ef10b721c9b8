"""The normal distribution. With `se()`, a row's variance is sigma^2 + se^2."""

import numpy as np

from stanchion.arrays import Array
from stanchion.model.families.additions.standard_errors import SE
from stanchion.model.families.base import Family, Parameter, Values
from stanchion.model.families.scales import Scale, deviation, location
from stanchion.model.families.special import special
from stanchion.model.families.stan import DensityTerm, StanValues
from stanchion.model.families.support import REALS
from stanchion.model.links import CDF_LINKS, IDENTITY, POSITIVE_LINKS, REAL_LINKS
from stanchion.model.response import Response

LOG_ROOT_TWO_PI = np.log(2 * np.pi) / 2
MU = Parameter("mu", REAL_LINKS + CDF_LINKS, main=True)
SIGMA = Parameter("sigma", POSITIVE_LINKS, lower=0)


def total_sd(p: Values) -> Array:
    return np.hypot(p["sigma"], p["se"]) if "se" in p else p["sigma"]


def stan_total_sd(p: StanValues) -> str:
    return f"sqrt(square({p['sigma']}) + square({p['se']}))" if "se" in p else p["sigma"]


def _stan_normal(p: StanValues) -> str:
    if p.regression and p.link("mu") is IDENTITY:
        return p.density("normal_id_glm", p.regression, stan_total_sd(p))
    return p.density("normal", p["mu"], stan_total_sd(p))


class Gaussian(Family):
    name = "gaussian"
    meaning = "normal, with mean `mu` and standard deviation `sigma`"
    support = REALS
    additions = (SE, *Family.additions)
    vectorised_tails = True
    normal_scale = IDENTITY
    parameters = (MU, SIGMA)

    def scales(self, response: Response) -> dict[str, Scale]:
        return {"mu": location(response, self.link), "sigma": deviation(response)}

    def log_density(self, y: Array, p: Values) -> Array:
        sd = total_sd(p)
        return -0.5 * np.square((y - p["mu"]) / sd) - (np.log(sd) + LOG_ROOT_TWO_PI)

    def mean(self, p: Values) -> Array:
        return p["mu"]

    def variance(self, p: Values) -> Array:
        return total_sd(p) ** 2

    def draw(self, rng: np.random.Generator, p: Values) -> Array:
        return p["mu"] + total_sd(p) * rng.standard_normal(p.shape)

    def log_cdf(self, y: Array, p: Values) -> Array:
        return special.log_ndtr((y - p["mu"]) / total_sd(p))

    def log_survival(self, y: Array, p: Values) -> Array:
        return special.log_ndtr((p["mu"] - y) / total_sd(p))

    def partial_mean(self, y: Array, p: Values) -> Array:
        result: Array = p["mu"] * np.exp(self.log_survival(y, p)) + total_sd(p) ** 2 * np.exp(self.log_density(y, p))
        return result

    def stan_density(self, p: StanValues) -> list[DensityTerm]:
        checks = self.stan_checks(p, "sigma") if "se" in p else []
        return [DensityTerm(_stan_normal), *checks]

    def stan_cdf(self, y: str, p: StanValues) -> str:
        return f"normal_lcdf({y} | {p['mu']}, {stan_total_sd(p)})"

    def stan_survival(self, y: str, p: StanValues) -> str:
        # By symmetry: Stan's normal_lccdf is -inf from 8.25 sds on.
        return f"normal_lcdf({p['mu']} | {y}, {stan_total_sd(p)})"
