"""Counts whose variance is their mean."""

import numpy as np
from scipy import special

from stanchion.arrays import Array
from stanchion.model.families.base import Family, Parameter, Values
from stanchion.model.families.scales import Scale, positive_mean
from stanchion.model.families.stan import StanValues, Term
from stanchion.model.families.support import COUNTS
from stanchion.model.links import IDENTITY, LOG, SOFTPLUS, SQRT
from stanchion.model.response import Response


class Poisson(Family):
    name = "poisson"
    support = COUNTS
    parameters = (Parameter("mu", (LOG, IDENTITY, SQRT, SOFTPLUS), lower=0, main=True),)

    def scales(self, response: Response) -> dict[str, Scale]:
        return {"mu": positive_mean(response.y)}

    def log_density(self, y: Array, p: Values) -> Array:
        result: Array = np.where(y > 0, y * p.log("mu"), 0) - p["mu"] - special.gammaln(y + 1)
        return result

    def mean(self, p: Values) -> Array:
        return p["mu"]

    def draw(self, rng: np.random.Generator, p: Values) -> Array:
        return rng.poisson(p["mu"], p.shape).astype(float)

    def stan_density(self, p: StanValues) -> list[Term]:
        if p.link("mu") is LOG:
            return [Term(lambda p: p.density("poisson_log", p.log("mu")))]
        return [Term(lambda p: p.density("poisson", p["mu"]))]
