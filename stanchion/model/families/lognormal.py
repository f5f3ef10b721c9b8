"""Positive values whose logarithm is normal, with mean mu and sd sigma."""

from dataclasses import replace

import numpy as np

from stanchion.arrays import Array
from stanchion.model.families.base import TINY, Family, Parameter, Values
from stanchion.model.families.gaussian import LOG_ROOT_TWO_PI, SIGMA
from stanchion.model.families.scales import Scale, deviation, location
from stanchion.model.families.special import special
from stanchion.model.families.stan import LOG_JACOBIAN, DensityTerm, StanValues
from stanchion.model.families.support import POSITIVE
from stanchion.model.links import IDENTITY, INVERSE, LOG
from stanchion.model.response import Response


def _z(y: Array, p: Values) -> Array:
    return (np.log(np.maximum(y, 0)) - p["mu"]) / p["sigma"]


class Lognormal(Family):
    name = "lognormal"
    meaning = "its logarithm is normal, with mean `mu` and standard deviation `sigma`"
    support = POSITIVE
    vectorised_tails = True
    normal_scale = LOG
    parameters = (
        Parameter("mu", (IDENTITY, INVERSE), main=True, logarithm_of="geometric means of the lognormal part"),
        SIGMA,
    )

    def scales(self, response: Response) -> dict[str, Scale]:
        logs = replace(response, y=np.log(response.y))
        return {"mu": location(logs, self.link), "sigma": deviation(logs)}

    def log_density(self, y: Array, p: Values) -> Array:
        log_y = np.log(y)
        return -0.5 * np.square((log_y - p["mu"]) / p["sigma"]) - (p.log("sigma") + LOG_ROOT_TWO_PI) - log_y

    def mean(self, p: Values) -> Array:
        return np.exp(p["mu"] + p["sigma"] ** 2 / 2)

    def residual_variance(self, p: Values) -> Array:
        return np.square(p["sigma"] * self.link.derivative(p["mu"]))

    def draw(self, rng: np.random.Generator, p: Values) -> Array:
        return np.maximum(np.exp(p["mu"] + p["sigma"] * rng.standard_normal(p.shape)), TINY)

    def log_cdf(self, y: Array, p: Values) -> Array:
        return special.log_ndtr(_z(y, p))

    def log_survival(self, y: Array, p: Values) -> Array:
        return special.log_ndtr(-_z(y, p))

    def partial_mean(self, y: Array, p: Values) -> Array:
        return self.mean(p) * special.ndtr(p["sigma"] - _z(y, p))

    def stan_density(self, p: StanValues) -> list[DensityTerm]:
        # The logarithm of data is taken once, which halves the cost of Stan's own.
        normal = DensityTerm(lambda p: p.density("normal", p["mu"], p["sigma"], of=f"log({p['y']})"))
        return [normal, *p.constants(LOG_JACOBIAN)]

    def stan_cdf(self, y: str, p: StanValues) -> str:
        return f"normal_lcdf(log({y}) | {p['mu']}, {p['sigma']})"

    def stan_survival(self, y: str, p: StanValues) -> str:
        return f"normal_lcdf({p['mu']} | log({y}), {p['sigma']})"
