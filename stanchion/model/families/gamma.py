"""Positive values with mean mu and variance mu^2 / shape."""

import numpy as np

from stanchion.arrays import Array
from stanchion.model.families.base import TINY, Family, Parameter, Values
from stanchion.model.families.scales import Scale, concentration, positive_mean, squared_variation
from stanchion.model.families.special import special
from stanchion.model.families.stan import LOG_JACOBIAN, DensityTerm, StanValues
from stanchion.model.families.support import POSITIVE
from stanchion.model.links import POSITIVE_LINKS, POSITIVE_MEAN_LINKS
from stanchion.model.response import Response

POSITIVE_MEAN = Parameter("mu", POSITIVE_MEAN_LINKS, lower=0, main=True)
SHAPE = Parameter("shape", POSITIVE_LINKS, lower=0)


def draw_gamma(rng: np.random.Generator, mean: Array, shape: Array) -> Array:
    shape = np.clip(shape, TINY, 1 / TINY)
    return mean * (rng.standard_gamma(shape, np.broadcast_shapes(mean.shape, shape.shape)) / shape)


def _standardised(y: Array, p: Values) -> Array:
    return np.maximum(y, 0) * p["shape"] / p["mu"]


class Gamma(Family):
    name = "gamma"
    meaning = "positive, with mean `mu`, and less variable the greater `shape` is"
    support = POSITIVE
    parameters = (POSITIVE_MEAN, SHAPE)

    def scales(self, response: Response) -> dict[str, Scale]:
        return {"mu": positive_mean(response), "shape": concentration(1 / squared_variation(response))}

    def log_density(self, y: Array, p: Values) -> Array:
        shape, log_y = p["shape"], np.log(y)
        constant = shape * p.log("shape") - special.gammaln(shape)
        return shape * (log_y - p.log("mu") - y / p["mu"]) + constant - log_y

    def mean(self, p: Values) -> Array:
        return p["mu"]

    def variance(self, p: Values) -> Array:
        return p["mu"] ** 2 / p["shape"]

    def draw(self, rng: np.random.Generator, p: Values) -> Array:
        return np.maximum(draw_gamma(rng, np.broadcast_to(p["mu"], p.shape), p["shape"]), TINY)

    def log_cdf(self, y: Array, p: Values) -> Array:
        return np.log(special.gammainc(p["shape"], _standardised(y, p)))

    def log_survival(self, y: Array, p: Values) -> Array:
        return np.log(special.gammaincc(p["shape"], _standardised(y, p)))

    def partial_mean(self, y: Array, p: Values) -> Array:
        return p["mu"] * special.gammaincc(p["shape"] + 1, _standardised(y, p))

    def stan_density(self, p: StanValues) -> list[DensityTerm]:
        # Twice as quick as Stan's own.
        return [
            DensityTerm(lambda p: f"{p['shape']} .* (log({p['y']}) - {p.log('mu')} - {p['y']} ./ {p['mu']})"),
            DensityTerm(lambda p: f"{p['shape']} .* {p.log('shape')} - lgamma({p['shape']})"),
            *p.constants(LOG_JACOBIAN),
        ]

    def stan_cdf(self, y: str, p: StanValues) -> str:
        return f"gamma_lcdf({y} | {p['shape']}, {p['shape']} ./ {p['mu']})"

    def stan_survival(self, y: str, p: StanValues) -> str:
        # gamma_lccdf serves only the far tail: near the mean its gradient is wrong for shapes from about 100.
        cdf, far = self.stan_cdf(y, p), f"gamma_lccdf({y} | {p['shape']}, {p['shape']} ./ {p['mu']})"
        return f"({cdf} < -1e-9 ? log1m_exp({cdf}) : {far})"
