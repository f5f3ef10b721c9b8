"""Counts with mean mu and variance mu + mu^2 / shape."""

from dataclasses import replace

import numpy as np

from stanchion.arrays import Array
from stanchion.model.distributions import Prior
from stanchion.model.families.base import Values
from stanchion.model.families.counts import COUNT_MEAN, CountFamily, draw_poisson
from stanchion.model.families.gamma import SHAPE, draw_gamma
from stanchion.model.families.scales import Scale, concentration, positive_mean, squared_variation
from stanchion.model.families.special import special
from stanchion.model.families.stan import DensityTerm, StanValues, log_sum
from stanchion.model.response import Response

# In the shape, the gradient of Stan's incomplete beta function can take 0.1 s and be wrong, so short tails are summed.
LONGEST_SUM = 1000


def _chance(p: Values) -> Array:
    """mu / (mu + shape)"""
    return special.expit(p.log("mu") - p.log("shape"))


def _more_than(k: Array, shape: Array, p: Values) -> Array:
    return np.where(k < 0, 1.0, special.betainc(np.floor(k) + 1, shape, _chance(p)))


def _stan_log_odds(p: StanValues) -> str:
    return f"({p.log('mu')} - {p.log('shape')})"


class NegativeBinomial(CountFamily):
    name = "negbinomial"
    meaning = "a count with mean `mu`, more variable the smaller `shape` is"
    parameters = (COUNT_MEAN, replace(SHAPE, may_be_infinite=True))

    def scales(self, response: Response) -> dict[str, Scale]:
        mu = positive_mean(response)
        excess = max(squared_variation(response) - 1 / mu.centre, 0.05 / max(mu.centre, 1))
        shape = concentration(1 / excess)
        # brms's inv_gamma(0.4, 0.3) rules out the shapes of strongly clumped counts, so it moves down for them.
        return {"mu": mu, "shape": replace(shape, prior=Prior("inv_gamma", (0.4, 0.3 * min(shape.centre, 1))))}

    def log_density(self, y: Array, p: Values) -> Array:
        shape = p["shape"]
        # The beta function keeps its digits at the huge shapes of data that are nearly Poisson.
        ways = -np.log(y + shape) - special.betaln(shape, y + 1)
        log_chance = -np.log1p(shape / p["mu"])
        result: Array = ways + np.where(y > 0, y * log_chance, 0) + self.log_zero(p)
        return result

    def log_zero(self, p: Values) -> Array:
        return -p["shape"] * np.log1p(p["mu"] / p["shape"])

    def variance(self, p: Values) -> Array:
        return p["mu"] + p["mu"] ** 2 / p["shape"]

    def draw_during(self, rng: np.random.Generator, p: Values, time: Array) -> Array:
        return draw_poisson(rng, draw_gamma(rng, p["mu"] * time, p["shape"] * time))

    def draw_step(self, rng: np.random.Generator, p: Values) -> Array:
        return rng.logseries(np.fmin(_chance(p), np.nextafter(1, 0)), p.shape).astype(float)

    def log_cdf(self, y: Array, p: Values) -> Array:
        return np.where(y < 0, -np.inf, np.log(special.betaincc(np.floor(y) + 1, p["shape"], _chance(p))))

    def log_survival(self, y: Array, p: Values) -> Array:
        return np.log(_more_than(y, p["shape"], p))

    def partial_mean(self, y: Array, p: Values) -> Array:
        return p["mu"] * _more_than(y - 1, p["shape"] + 1, p)

    def stan_density(self, p: StanValues) -> list[DensityTerm]:
        if "shape" in p.links or "weights" in p:
            return [DensityTerm(lambda p: p.density("neg_binomial_2_log", p.log("mu"), p["shape"]))]
        # Over twice as quick as Stan's own, since the last term is worked out once for each distinct count.
        return [
            DensityTerm(lambda p: f"{p['y_real']} .* {_stan_log_odds(p)}"),
            DensityTerm(lambda p: f"-({p['y_real']} + {p['shape']}) .* log1p(exp({_stan_log_odds(p)}))"),
            DensityTerm(lambda p: f"-log({p['y_real']} + {p['shape']}) - lbeta({p['shape']}, {p['y_real']} + 1)"),
        ]

    def stan_zero(self, p: StanValues) -> str:
        return f"(-{p['shape']} .* log1p_exp({_stan_log_odds(p)}))"

    def stan_cdf(self, y: str, p: StanValues) -> str:
        whole = f"beta_lcdf(inv_logit(-{_stan_log_odds(p)}) | {p['shape']}, {y} + 1)"
        return f"({y} > {LONGEST_SUM} ? {whole} : {self._stan_sum('0', y, p)})"

    def stan_survival(self, y: str, p: StanValues) -> str:
        whole = f"beta_lcdf(inv_logit({_stan_log_odds(p)}) | {y} + 1, {p['shape']})"
        # The near part of the tail is summed. The rest is what the cdf leaves, unless that is only rounding.
        far = f"2 * {y} + 30"
        near, rest = self._stan_sum(f"{y} + 1", far, p), f"fmax(-expm1({self._stan_sum('0', far, p)}) - 1e-12, 0)"
        summed = f"({y} == 0 ? log1m_exp({self.stan_zero(p)}) : log(exp({near}) + {rest}))"
        return f"({y} > {LONGEST_SUM} ? {whole} : {summed})"

    def _stan_sum(self, first: str, last: str, p: StanValues) -> str:
        shape, log_chance = p["shape"], f"log_inv_logit({_stan_log_odds(p)})"
        ways = log_sum(first, last, lambda k: f"{k} * {log_chance} - log({k} + {shape}) - lbeta({shape}, {k} + 1)")
        return f"({ways} + {self.stan_zero(p)})"
