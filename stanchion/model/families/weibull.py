"""Waiting times with mean mu, whose hazard rises if shape is above 1 and falls if it is below."""

from dataclasses import replace

import numpy as np

from stanchion.arrays import Array
from stanchion.model.families.base import TINY, Family, Values
from stanchion.model.families.gamma import POSITIVE_MEAN, SHAPE
from stanchion.model.families.scales import Scale, concentration, positive_mean, spread
from stanchion.model.families.special import special
from stanchion.model.families.stan import LOG_JACOBIAN, DensityTerm, StanValues
from stanchion.model.families.support import POSITIVE
from stanchion.model.response import Response
from stanchion.numerics.logarithms import log1m_exp


def _log_scale(p: Values) -> Array:
    return p.log("mu") - special.gammaln(1 + 1 / p["shape"])


def _log_hazard(y: Array, p: Values) -> Array:
    """The log of the cumulative hazard."""
    return p["shape"] * (np.log(np.maximum(y, 0)) - _log_scale(p))


def _stan_log_hazard(y: str, p: StanValues) -> str:
    return f"{p['shape']} .* (log({y}) - {p.log('mu')} + lgamma(1 + exp(-{p.log('shape')})))"


class Weibull(Family):
    name = "weibull"
    meaning = "a waiting time with mean `mu`, whose hazard rises if `shape` is above 1"
    support = POSITIVE
    vectorised_tails = True
    parameters = (POSITIVE_MEAN, SHAPE)

    def scales(self, response: Response) -> dict[str, Scale]:
        # The sd of log(y) is pi / (shape * sqrt(6)).
        shape = np.pi / np.sqrt(6) / spread(replace(response, y=np.log(response.y)))
        return {"mu": positive_mean(response), "shape": concentration(shape)}

    def log_density(self, y: Array, p: Values) -> Array:
        hazard = _log_hazard(y, p)
        result: Array = p.log("shape") - np.log(y) + hazard - np.exp(hazard)
        return result

    def mean(self, p: Values) -> Array:
        return p["mu"]

    def variance(self, p: Values) -> Array:
        return p["mu"] ** 2 * np.expm1(special.gammaln(1 + 2 / p["shape"]) - 2 * special.gammaln(1 + 1 / p["shape"]))

    def draw(self, rng: np.random.Generator, p: Values) -> Array:
        return np.fmax(np.exp(_log_scale(p) + np.log(rng.standard_exponential(p.shape)) / p["shape"]), TINY)

    def log_cdf(self, y: Array, p: Values) -> Array:
        return log1m_exp(self.log_survival(y, p))

    def log_survival(self, y: Array, p: Values) -> Array:
        return -np.exp(_log_hazard(y, p))

    def partial_mean(self, y: Array, p: Values) -> Array:
        return p["mu"] * special.gammaincc(1 + 1 / p["shape"], np.exp(_log_hazard(y, p)))

    def stan_density(self, p: StanValues) -> list[DensityTerm]:
        # Several times as quick as Stan's own.
        return [
            DensityTerm(lambda p: f"{_stan_log_hazard(p['y'], p)} + {self.stan_survival(p['y'], p)}"),
            DensityTerm(lambda p: p.log("shape")),
            *p.constants(LOG_JACOBIAN),
        ]

    def stan_cdf(self, y: str, p: StanValues) -> str:
        return f"log1m_exp({self.stan_survival(y, p)})"

    def stan_survival(self, y: str, p: StanValues) -> str:
        return f"(-exp({_stan_log_hazard(y, p)}))"
