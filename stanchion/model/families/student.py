"""Student's t with nu degrees of freedom, location mu and scale sigma. `se()` acts as in the Gaussian."""

import numpy as np

from stanchion.arrays import Array
from stanchion.model.distributions import Prior
from stanchion.model.families.additions.standard_errors import SE
from stanchion.model.families.base import TINY, Family, Parameter, Values
from stanchion.model.families.gaussian import MU, SIGMA, stan_total_sd, total_sd
from stanchion.model.families.scales import Scale, deviation, location
from stanchion.model.families.special import special
from stanchion.model.families.stan import DensityTerm, StanValues
from stanchion.model.families.support import REALS
from stanchion.model.links import IDENTITY, LOGM1
from stanchion.model.response import Response


class Student(Family):
    name = "student"
    meaning = "centred on `mu` with scale `sigma`, and with tails that are heavier the smaller `nu` is"
    support = REALS
    additions = (SE, *Family.additions)
    vectorised_tails = True
    discounts_rows = True
    parameters = (MU, SIGMA, Parameter("nu", (LOGM1, IDENTITY), lower=1, may_be_infinite=True))

    def scales(self, response: Response) -> dict[str, Scale]:
        nu = Scale(16, 14, Prior("gamma", (2, 0.1)), width=0.8)  # the middle and spread of that prior
        return {"mu": location(response, self.link), "sigma": deviation(response), "nu": nu}

    def log_density(self, y: Array, p: Values) -> Array:
        nu, sd = p["nu"], total_sd(p)
        constant = np.log(sd * np.sqrt(nu)) + special.betaln(nu / 2, 0.5)
        result: Array = -(nu + 1) / 2 * np.log1p(np.square((y - p["mu"]) / sd) / nu) - constant
        return result

    def mean(self, p: Values) -> Array:
        return p["mu"]

    def variance(self, p: Values) -> Array:
        return np.where(p["nu"] > 2, total_sd(p) ** 2 * p["nu"] / (p["nu"] - 2), np.inf)

    def draw(self, rng: np.random.Generator, p: Values) -> Array:
        return p["mu"] + total_sd(p) * rng.standard_t(np.fmin(p["nu"], 1 / TINY), p.shape)

    def log_cdf(self, y: Array, p: Values) -> Array:
        return np.log(special.stdtr(p["nu"], (y - p["mu"]) / total_sd(p)))

    def log_survival(self, y: Array, p: Values) -> Array:
        return np.log(special.stdtr(p["nu"], (p["mu"] - y) / total_sd(p)))

    def partial_mean(self, y: Array, p: Values) -> Array:
        excess = (p["nu"] * total_sd(p) ** 2 + np.square(y - p["mu"])) / (p["nu"] - 1)
        result: Array = p["mu"] * np.exp(self.log_survival(y, p)) + excess * np.exp(self.log_density(y, p))
        return result

    def stan_density(self, p: StanValues) -> list[DensityTerm]:
        checks = self.stan_checks(p, "nu", "sigma") if "se" in p else self.stan_checks(p, "nu")
        return [DensityTerm(lambda p: p.density("student_t", p["nu"], p["mu"], stan_total_sd(p))), *checks]

    def stan_cdf(self, y: str, p: StanValues) -> str:
        return f"student_t_lcdf({y} | {p['nu']}, {p['mu']}, {stan_total_sd(p)})"

    def stan_survival(self, y: str, p: StanValues) -> str:
        return f"student_t_lccdf({y} | {p['nu']}, {p['mu']}, {stan_total_sd(p)})"
