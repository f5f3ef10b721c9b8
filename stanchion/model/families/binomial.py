"""The successes in a number of trials, where mu is the probability of each."""

import numpy as np

from stanchion.arrays import Array
from stanchion.model.families.additions.trials import TRIALS
from stanchion.model.families.base import Family, Parameter, Values
from stanchion.model.families.bernoulli import trial_variance
from stanchion.model.families.scales import Scale, probability, total
from stanchion.model.families.special import special
from stanchion.model.families.stan import NONZERO, DensityTerm, Rows, StanValues
from stanchion.model.families.support import COUNTS
from stanchion.model.links import LOGIT, PROBABILITY_LINKS
from stanchion.model.response import Response

WITH_FAILURES = Rows("failing", lambda response: response.y != response.trials)


def log_choose(n: Array, k: Array) -> Array:
    return -np.log1p(n) - special.betaln(n - k + 1, k + 1)


def success_rate(response: Response) -> Scale:
    assert response.trials is not None
    return probability(total(response.y, response), total(response.trials, response))


def _more_than(k: Array, n: Array, chance: Array) -> Array:
    return np.where(k < 0, 1.0, np.where(k >= n, 0.0, special.betainc(k + 1, n - k, chance)))


class Binomial(Family):
    name = "binomial"
    meaning = "a count of trials that each succeed with probability `mu`"
    support = COUNTS
    additions = (TRIALS, *Family.additions)
    family_of_sums = "binomial"
    parameters = (Parameter("mu", PROBABILITY_LINKS, lower=0, upper=1, main=True),)

    def scales(self, response: Response) -> dict[str, Scale]:
        return {"mu": success_rate(response)}

    def log_density(self, y: Array, p: Values) -> Array:
        n = p["trials"]
        result: Array = (
            log_choose(n, y) + np.where(y > 0, y * p.log("mu"), 0) + np.where(y < n, (n - y) * p.log1m("mu"), 0)
        )
        return result

    def mean(self, p: Values) -> Array:
        return p["trials"] * p["mu"]

    def residual_variance(self, p: Values) -> Array:
        return trial_variance(p)

    def draw(self, rng: np.random.Generator, p: Values) -> Array:
        return rng.binomial(p["trials"].astype(int), p["mu"], p.shape).astype(float)

    def log_cdf(self, y: Array, p: Values) -> Array:
        return np.log(_more_than(p["trials"] - np.floor(y) - 1, p["trials"], np.exp(p.log1m("mu"))))

    def log_survival(self, y: Array, p: Values) -> Array:
        return np.log(_more_than(np.floor(y), p["trials"], p["mu"]))

    def partial_mean(self, y: Array, p: Values) -> Array:
        return self.mean(p) * _more_than(np.floor(y) - 1, p["trials"] - 1, p["mu"])

    def stan_density(self, p: StanValues) -> list[DensityTerm]:
        constants = p.constants(DensityTerm(lambda p: f"lchoose({p['trials_real']}, {p['y_real']})"))
        if p.link("mu") is LOGIT:
            return [
                DensityTerm(
                    lambda p: f"{p['y_real']} .* {p.linear['mu']} - {p['trials_real']} .* log1p_exp({p.linear['mu']})"
                ),
                *constants,
            ]
        return [
            DensityTerm(lambda p: f"{p['y_real']} .* {p.log('mu')}", NONZERO),
            DensityTerm(lambda p: f"({p['trials_real']} - {p['y_real']}) .* {p.log1m('mu')}", WITH_FAILURES),
            *constants,
            *self.stan_checks(p, "mu"),
        ]

    def stan_cdf(self, y: str, p: StanValues) -> str:
        return f"binomial_lcdf({y} | {p['trials']}, {p['mu']})"

    def stan_survival(self, y: str, p: StanValues) -> str:
        # As the cdf of the failures: Stan's binomial_lccdf subtracts from 1.
        return f"binomial_lcdf({p['trials']} - ({y}) - 1 | {p['trials']}, exp({p.log1m('mu')}))"
