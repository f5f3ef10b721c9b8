"""The successes in a number of trials, where mu is the probability of each."""

import numpy as np
from scipy import special

from stanchion.arrays import Array
from stanchion.model.families.base import Family, Parameter, Values
from stanchion.model.families.scales import Scale, probability
from stanchion.model.families.stan import StanValues, Term
from stanchion.model.families.support import COUNTS
from stanchion.model.links import PROBABILITY_LINKS
from stanchion.model.response import Response

STAN_LOG_CHOOSE = Term(lambda p: f"lchoose({p['trials_real']}, {p['y_real']})")


def log_choose(n: Array, k: Array) -> Array:
    result: Array = -np.log1p(n) - special.betaln(n - k + 1, k + 1)
    return result


def success_rate(response: Response) -> Scale:
    assert response.trials is not None
    return probability(response.y.sum(), response.trials.sum())


class Binomial(Family):
    name = "binomial"
    support = COUNTS
    additions = Family.additions | {"trials"}
    parameters = (Parameter("mu", PROBABILITY_LINKS, lower=0, upper=1, main=True),)

    def scales(self, response: Response) -> dict[str, Scale]:
        return {"mu": success_rate(response)}

    def log_density(self, y: Array, p: Values) -> Array:
        n = p["trials"]
        return log_choose(n, y) + np.where(y > 0, y * p.log("mu"), 0) + np.where(y < n, (n - y) * p.log1m("mu"), 0)

    def mean(self, p: Values) -> Array:
        return p["trials"] * p["mu"]

    def draw(self, rng: np.random.Generator, p: Values) -> Array:
        return rng.binomial(p["trials"].astype(int), p["mu"], p.shape).astype(float)

    def stan_density(self, p: StanValues) -> list[Term]:
        return [
            Term(lambda p: f"{p['y_real']} .* {p.log('mu')} + ({p['trials_real']} - {p['y_real']}) .* {p.log1m('mu')}"),
            *p.constants(STAN_LOG_CHOOSE),
        ]
