"""Positive values with mean mu and variance mu^3 / shape. The shape is in the units of the response."""

import numpy as np

from stanchion.arrays import Array
from stanchion.model.families.base import TINY, Family, Parameter, Values
from stanchion.model.families.gamma import SHAPE
from stanchion.model.families.gaussian import LOG_ROOT_TWO_PI
from stanchion.model.families.scales import Scale, positive_mean, squared_variation, vaguely
from stanchion.model.families.special import special
from stanchion.model.families.stan import DensityTerm, StanValues
from stanchion.model.families.support import POSITIVE
from stanchion.model.links import INVERSE_SQUARE, POSITIVE_MEAN_LINKS
from stanchion.model.response import Response
from stanchion.numerics.logarithms import log1m_exp


def _parts(y: Array, p: Values) -> tuple[Array, Array]:
    """z and log(c), where P(Y <= y) = Phi(z) + c."""
    y = np.maximum(y, TINY)
    root, ratio = np.sqrt(p["shape"]) / np.sqrt(y), y / p["mu"]
    z = root * (ratio - 1)
    return z, np.log(special.erfcx(root * (ratio + 1) / np.sqrt(2)) / 2) - z**2 / 2


def _stan_parts(y: str, p: StanValues) -> tuple[str, str]:
    root, ratio = f"sqrt({p['shape']} / {y})", f"{y} * exp(-{p.log('mu')})"
    return f"{root} * ({ratio} - 1)", f"2 * {p['shape']} / {p['mu']} + std_normal_lcdf(-{root} * ({ratio} + 1) |)"


class InverseGaussian(Family):
    name = "inverse_gaussian"
    meaning = "positive and skewed, with mean `mu`, and less variable the greater `shape` is"
    support = POSITIVE
    parameters = (Parameter("mu", (INVERSE_SQUARE, *POSITIVE_MEAN_LINKS), lower=0, main=True), SHAPE)

    def scales(self, response: Response) -> dict[str, Scale]:
        mu = positive_mean(response)
        return {"mu": mu, "shape": vaguely(mu.centre / squared_variation(response))}

    def log_density(self, y: Array, p: Values) -> Array:
        misfit = p["shape"] * np.square(y / p["mu"] - 1) / y
        result: Array = (p.log("shape") - misfit) / 2 - (1.5 * np.log(y) + LOG_ROOT_TWO_PI)
        return result

    def mean(self, p: Values) -> Array:
        return p["mu"]

    def variance(self, p: Values) -> Array:
        return p["mu"] ** 3 / p["shape"]

    def draw(self, rng: np.random.Generator, p: Values) -> Array:
        # Michael, Schucany and Haas (1976), arranged so that a small shape cancels no digits.
        w = np.square(rng.standard_normal(p.shape)) * p["mu"] / (2 * p["shape"])
        ratio = 1 + w + np.sqrt(w) * np.sqrt(w + 2)
        result: Array = np.fmax(p["mu"] * np.where(rng.random(p.shape) * (1 + ratio) < 1, ratio, 1 / ratio), TINY)
        return result

    def log_cdf(self, y: Array, p: Values) -> Array:
        z, log_c = _parts(y, p)
        return np.where(y > 0, np.logaddexp(special.log_ndtr(z), log_c), -np.inf)

    def log_survival(self, y: Array, p: Values) -> Array:
        z, log_c = _parts(y, p)
        above = special.log_ndtr(-z)
        return above + log1m_exp(np.fmin(log_c - above, 0))

    def partial_mean(self, y: Array, p: Values) -> Array:
        z, log_c = _parts(y, p)
        result: Array = p["mu"] * (special.ndtr(-z) + np.exp(log_c))
        return result

    def stan_density(self, p: StanValues) -> list[DensityTerm]:
        return [
            DensityTerm(lambda p: f"-0.5 * {p['shape']} .* square({p['y']} ./ {p['mu']} - 1) ./ {p['y']}"),
            DensityTerm(lambda p: f"0.5 * {p.log('shape')}"),
            *p.constants(DensityTerm(lambda p: f"-1.5 * log({p['y']}) - 0.5 * log(2 * pi())")),
            *self.stan_checks(p, "mu"),
        ]

    def stan_cdf(self, y: str, p: StanValues) -> str:
        z, log_c = _stan_parts(y, p)
        return f"log_sum_exp(std_normal_lcdf({z} |), {log_c})"

    def stan_survival(self, y: str, p: StanValues) -> str:
        z, log_c = _stan_parts(y, p)
        return f"log_diff_exp(std_normal_lcdf(-{z} |), {log_c})"
