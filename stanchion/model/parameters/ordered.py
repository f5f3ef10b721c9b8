"""Parameters in rising order that share one prior, as thresholds do. x has the first, and the logs of the gaps."""

from dataclasses import dataclass
from math import lgamma

import numpy as np

from stanchion.arrays import Array
from stanchion.model.distributions import log_kernels
from stanchion.model.parameters.block import ParameterBlock
from stanchion.model.parameters.interval import add_priors
from stanchion.model.stan_writer import TRANSFORMED, Span, StanWriter

LEAST_GAP = 0.01  # of a start


@dataclass(frozen=True, kw_only=True)
class Rising(ParameterBlock):
    def constrain(self, x: Array) -> Array:
        return np.cumsum(np.concatenate([x[:1], np.exp(x[1:])]), axis=0)

    def start(self, guess: Array) -> Array:
        guess = np.nan_to_num(guess)
        return np.concatenate([guess[:1], np.log(np.maximum(np.diff(guess), LEAST_GAP))])

    def log_priors(self, x: Array) -> Array:
        values = np.concatenate([x[:1], self.constrain(x[:, :1])[:-1] + np.exp(x[1:])])
        terms = log_kernels(self.priors, values.T).T
        terms[0] += self._log_orders
        terms[1:] += x[1:]
        return terms

    def log_density(self, values: Array) -> Array:
        total: Array = log_kernels(self.priors, values.T).sum(axis=1)
        return total

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        return np.sort(self.priors[0].quantile(rng.random((self.size, count))), axis=0)

    def declare(self, stan: StanWriter) -> None:
        stan.add("parameters", f"ordered[{self.size}] {self.key};  // {self.meaning}")
        self._add_prior(stan)

    def transform(self, stan: StanWriter, x: Span) -> None:
        value, gaps = str(x), Span(x.vector, x.start + 1, x.size - 1)
        if gaps.size:
            value = f"cumulative_sum(append_row({x.element(0)}, exp({gaps})))"
            stan.add(TRANSFORMED, f"log_weight += sum({gaps});")
        stan.add(TRANSFORMED, f"vector[{self.size}] {self.key} = {value};")
        self._add_prior(stan)

    @property
    def _log_orders(self) -> float:
        """k independent draws of the prior are in order once in k! times."""
        return lgamma(1 + self.size)

    def _add_prior(self, stan: StanWriter) -> None:
        add_priors(stan, self.key, self.priors)
        stan.constant += self._log_orders
