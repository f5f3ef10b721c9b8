"""Waiting times with mean mu and a constant hazard."""

import numpy as np

from stanchion.arrays import Array
from stanchion.model.families.base import TINY, Family, Values
from stanchion.model.families.gamma import POSITIVE_MEAN
from stanchion.model.families.scales import Scale, positive_mean
from stanchion.model.families.stan import DensityTerm, StanValues
from stanchion.model.families.support import POSITIVE
from stanchion.model.response import Response
from stanchion.numerics.logarithms import log1m_exp


class Exponential(Family):
    name = "exponential"
    meaning = "a waiting time with mean `mu` and a constant hazard"
    support = POSITIVE
    vectorised_tails = True
    parameters = (POSITIVE_MEAN,)

    def scales(self, response: Response) -> dict[str, Scale]:
        return {"mu": positive_mean(response)}

    def log_density(self, y: Array, p: Values) -> Array:
        return -p.log("mu") - y / p["mu"]

    def mean(self, p: Values) -> Array:
        return p["mu"]

    def variance(self, p: Values) -> Array:
        return p["mu"] ** 2

    def draw(self, rng: np.random.Generator, p: Values) -> Array:
        return np.maximum(p["mu"] * rng.standard_exponential(p.shape), TINY)

    def log_cdf(self, y: Array, p: Values) -> Array:
        return log1m_exp(self.log_survival(y, p))

    def log_survival(self, y: Array, p: Values) -> Array:
        return -np.maximum(y, 0) / p["mu"]

    def partial_mean(self, y: Array, p: Values) -> Array:
        return (np.maximum(y, 0) + p["mu"]) * np.exp(self.log_survival(y, p))

    def stan_density(self, p: StanValues) -> list[DensityTerm]:
        return [DensityTerm(lambda p: f"-{p.log('mu')} - {p['y']} ./ {p['mu']}")]

    def stan_cdf(self, y: str, p: StanValues) -> str:
        return f"log1m_exp({self.stan_survival(y, p)})"

    def stan_survival(self, y: str, p: StanValues) -> str:
        # Through the logarithm, which refuses a negative mean.
        return f"(-({y}) .* exp(-{p.log('mu')}))"
