"""Counts whose variance is their mean."""

import numpy as np

from stanchion.arrays import Array
from stanchion.model.families.base import Values
from stanchion.model.families.counts import COUNT_MEAN, CountFamily, draw_poisson
from stanchion.model.families.scales import Scale, positive_mean
from stanchion.model.families.special import special
from stanchion.model.families.stan import DensityTerm, StanValues
from stanchion.model.links import LOG
from stanchion.model.response import Response


class Poisson(CountFamily):
    name = "poisson"
    meaning = "a count with mean `mu`"
    vectorised_tails = True
    parameters = (COUNT_MEAN,)

    @property
    def family_of_sums(self) -> str | None:
        return self.name if self.link is LOG else None

    def scales(self, response: Response) -> dict[str, Scale]:
        return {"mu": positive_mean(response)}

    def log_density(self, y: Array, p: Values) -> Array:
        return np.where(y > 0, y * p.log("mu"), 0) - p["mu"] - special.gammaln(y + 1)

    def log_zero(self, p: Values) -> Array:
        return -p["mu"]

    def variance(self, p: Values) -> Array:
        return p["mu"]

    def draw_during(self, rng: np.random.Generator, p: Values, time: Array) -> Array:
        return draw_poisson(rng, p["mu"] * time)

    def log_cdf(self, y: Array, p: Values) -> Array:
        return np.where(y < 0, -np.inf, np.log(special.pdtr(np.floor(y), p["mu"])))

    def log_survival(self, y: Array, p: Values) -> Array:
        return np.where(y < 0, 0.0, np.log(special.pdtrc(np.floor(y), p["mu"])))

    def partial_mean(self, y: Array, p: Values) -> Array:
        return p["mu"] * np.exp(self.log_survival(y - 1, p))

    def stan_density(self, p: StanValues) -> list[DensityTerm]:
        if p.link("mu") is LOG:
            return [DensityTerm(lambda p: p.density("poisson_log", p.log("mu")))]
        return [DensityTerm(lambda p: p.density("poisson", p["mu"]))]

    def stan_zero(self, p: StanValues) -> str:
        return f"(-{p['mu']})"

    def stan_cdf(self, y: str, p: StanValues) -> str:
        return f"poisson_lcdf({y} | {p['mu']})"

    def stan_survival(self, y: str, p: StanValues) -> str:
        return f"poisson_lccdf({y} | {p['mu']})"
