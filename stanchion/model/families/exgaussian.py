"""The sum of a normal value with sd sigma and an exponential one with mean beta. Its mean is mu."""

import numpy as np

from stanchion.arrays import Array
from stanchion.model.distributions import Prior
from stanchion.model.families.base import Family, Parameter, Values
from stanchion.model.families.gaussian import LOG_ROOT_TWO_PI, SIGMA
from stanchion.model.families.scales import Scale, location, spread
from stanchion.model.families.special import special
from stanchion.model.families.stan import DensityTerm, StanValues
from stanchion.model.families.support import REALS
from stanchion.model.links import POSITIVE_LINKS, REAL_LINKS
from stanchion.model.response import Response
from stanchion.numerics.logarithms import log1m_exp

FAR = 30.0  # in sds: erfc has not yet underflowed, and four terms of the fraction are right to ten digits


def _parts(y: Array, p: Values) -> tuple[Array, Array]:
    """z and log(c), where P(Y <= y) = Phi(z) - c and the density is c / beta."""
    z, v = (y - p["mu"] + p["beta"]) / p["sigma"], p["sigma"] / p["beta"]
    # Two forms of one quantity, each free of cancellation on its own side.
    left = np.log(special.erfcx(np.maximum(v - z, 0) / np.sqrt(2)) / 2) - z**2 / 2
    return z, np.where(z < v, left, v * (v / 2 - z) + special.log_ndtr(z - v))


def _stan_parts(y: str, p: StanValues) -> tuple[str, str]:
    """The same in Stan, which lacks erfcx. That is pieced together from erfc up to `FAR`, and a continued fraction.

    Where beta is far below sigma, exp_mod_normal is -inf, and the rough gradient of std_normal_lcdf stalls the sampler.
    """
    z, v = f"(({y} - {p['mu']} + {p['beta']}) ./ {p['sigma']})", f"exp({p.log('sigma')} - {p.log('beta')})"
    near, far = f"fmin({v} - {z}, {FAR})", f"fmax({v} - {z}, {FAR})"
    tail = f"log(({far} + inv({far} + 2 * inv({far} + 3 * inv({far})))) / {FAR + 1 / (FAR + 2 / (FAR + 3 / FAR))})"
    return z, f"0.5 * (square({near}) - square({z})) + log(0.5 * erfc({near} / sqrt(2))) - {tail}"


class ExGaussian(Family):
    name = "exgaussian"
    meaning = (
        "normal with standard deviation `sigma`, plus an exponential tail with mean `beta`, and with mean `mu` in all"
    )
    support = REALS
    parameters = (Parameter("mu", REAL_LINKS, main=True), SIGMA, Parameter("beta", POSITIVE_LINKS, lower=0))

    def scales(self, response: Response) -> dict[str, Scale]:
        s = spread(response)
        return {
            "mu": location(response, self.link),
            "sigma": Scale(s * 0.7, s),
            # brms's gamma(1, 0.1) goes with a spread of 2.5, and here keeps that proportion in any units.
            "beta": Scale(s * 0.7, s, Prior("gamma", (1, 0.25 / s)), width=1.3),
        }

    def log_density(self, y: Array, p: Values) -> Array:
        return _parts(y, p)[1] - p.log("beta")

    def mean(self, p: Values) -> Array:
        return p["mu"]

    def variance(self, p: Values) -> Array:
        return p["sigma"] ** 2 + p["beta"] ** 2

    def draw(self, rng: np.random.Generator, p: Values) -> Array:
        return p["mu"] + p["sigma"] * rng.standard_normal(p.shape) + p["beta"] * (rng.standard_exponential(p.shape) - 1)

    def log_cdf(self, y: Array, p: Values) -> Array:
        z, log_c = _parts(y, p)
        below = special.log_ndtr(z)
        return below + log1m_exp(np.fmin(log_c - below, 0))

    def log_survival(self, y: Array, p: Values) -> Array:
        z, log_c = _parts(y, p)
        return np.logaddexp(special.log_ndtr(-z), log_c)

    def partial_mean(self, y: Array, p: Values) -> Array:
        z, log_c = _parts(y, p)
        normal = p["mu"] * special.ndtr(-z) + p["sigma"] * np.exp(-(z**2) / 2 - LOG_ROOT_TWO_PI)
        result: Array = normal + (y + p["beta"]) * np.exp(log_c)
        return result

    def stan_density(self, p: StanValues) -> list[DensityTerm]:
        density = DensityTerm(lambda p: f"{_stan_parts(p['y'], p)[1]} - {p.log('beta')}")
        return [density, *self.stan_checks(p, "sigma")]

    def stan_cdf(self, y: str, p: StanValues) -> str:
        z, log_c = _stan_parts(y, p)
        return f"log_diff_exp(std_normal_lcdf({z} |), {log_c})"

    def stan_survival(self, y: str, p: StanValues) -> str:
        z, log_c = _stan_parts(y, p)
        return f"log_sum_exp(std_normal_lcdf(-{z} |), {log_c})"
