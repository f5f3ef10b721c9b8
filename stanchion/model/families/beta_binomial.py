"""The successes in a number of trials, whose probability is drawn for each row from the beta family."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from stanchion.arrays import Array, Mask
from stanchion.model.distributions import Prior
from stanchion.model.families.additions.trials import TRIALS
from stanchion.model.families.base import Family, Options, Parameter, Values
from stanchion.model.families.bernoulli import trial_variance
from stanchion.model.families.beta import PHI, Beta, draw_beta, shapes, stan_shapes
from stanchion.model.families.binomial import log_choose, success_rate
from stanchion.model.families.scales import Scale, average, concentration, total
from stanchion.model.families.special import special
from stanchion.model.families.stan import DensityTerm, StanValues, log_sum
from stanchion.model.families.support import COUNTS
from stanchion.model.links import CDF_LINKS, IDENTITY
from stanchion.model.response import Response

# Beyond this the distribution is the binomial, but rounding in the beta functions would make a false mode of it.
MOST_PHI = 1e10


def _shapes(p: Values) -> tuple[Array, Array]:
    return shapes(Values({**p.linear, "phi": np.minimum(p["phi"], MOST_PHI)}, {"mu": p.link("mu")}))


def _stan_shapes(p: StanValues) -> tuple[str, str]:
    capped = {**p.linear, "phi": f"fmin({p['phi']}, {MOST_PHI:g})"}
    return stan_shapes(replace(p, linear=capped, links={"mu": p.link("mu")}))


def _stan_sum(first: str, last: str, p: StanValues) -> str:
    """Stan's own tails take minutes."""
    n, (a, b) = p["trials"], _stan_shapes(p)
    total = log_sum(first, last, lambda k: f"lchoose({n}, {k}) + lbeta({k} + {a}, {n} - {k} + {b})")
    return f"{total} - lbeta({a}, {b})"


class BetaBinomial(Family):
    name = "beta_binomial"
    meaning = "a count of successes whose probability varies about `mu`, less so the greater `phi` is"
    support = COUNTS
    additions = (TRIALS, *Family.additions)
    parameters = (
        Parameter("mu", (*CDF_LINKS, IDENTITY), lower=0, upper=1, main=True),
        replace(PHI, may_be_infinite=True),
    )

    def scales(self, response: Response) -> dict[str, Scale]:
        assert response.trials is not None
        mu, n = success_rate(response), response.trials
        # A row's variance is n mu (1 - mu) (1 + (n - 1) rho), with rho = 1 / (1 + phi).
        excess = total(np.square(response.y - n * mu.centre) / (mu.centre * (1 - mu.centre)) - n, response)
        rho = float(np.clip(excess / max(total(n * (n - 1), response), 1), 0.02, 0.8))
        # Beyond ten times the trials, phi leaves the counts as good as binomial. The prior ends about there.
        prior = Prior("gamma", (0.01, 0.1 / max(average(n, response), 10)))
        return {"mu": mu, "phi": replace(concentration(1 / rho - 1), prior=prior)}

    def log_density(self, y: Array, p: Values) -> Array:
        n, (a, b) = p["trials"], _shapes(p)
        return log_choose(n, y) + special.betaln(y + a, n - y + b) - special.betaln(a, b)

    def mean(self, p: Values) -> Array:
        return p["trials"] * p["mu"]

    def residual_variance(self, p: Values) -> Array:
        return trial_variance(p) + Beta(self.link, Options()).residual_variance(p)

    def draw(self, rng: np.random.Generator, p: Values) -> Array:
        return rng.binomial(p["trials"].astype(int), draw_beta(rng, p)).astype(float)

    def log_cdf(self, y: Array, p: Values) -> Array:
        return np.log(self._expect(lambda k: k <= y, p))

    def log_survival(self, y: Array, p: Values) -> Array:
        return np.log(self._expect(lambda k: k > y, p))

    def partial_mean(self, y: Array, p: Values) -> Array:
        return self._expect(lambda k: k * (k > y), p)

    def _expect(self, function: Callable[[Array], Array | Mask], p: Values) -> Array:
        total, n = np.zeros(p.shape), p["trials"]
        for k in np.arange(n.max(initial=0) + 1.0):
            total = total + function(k) * (k <= n) * np.exp(self.log_density(np.minimum(k, n), p))
        return total

    def stan_density(self, p: StanValues) -> list[DensityTerm]:
        return [DensityTerm(lambda p: p.density("beta_binomial", p["trials"], *_stan_shapes(p)))]

    def stan_cdf(self, y: str, p: StanValues) -> str:
        return f"({y} >= {p['trials']} ? 0 : {_stan_sum('0', y, p)})"

    def stan_survival(self, y: str, p: StanValues) -> str:
        return f"({y} >= {p['trials']} ? negative_infinity() : {_stan_sum(f'{y} + 1', p['trials'], p)})"
