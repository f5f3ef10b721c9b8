"""Shares that sum to 1, under a Dirichlet prior.

x has the logit of the part that each share takes of what the earlier ones leave. Those parts are independent betas.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from stanchion.arrays import Array
from stanchion.model.parameters.block import ParameterBlock
from stanchion.model.stan_writer import TRANSFORMED, Span, StanWriter


@dataclass(frozen=True, kw_only=True)
class Simplex(ParameterBlock):
    @property
    def free(self) -> list[int]:
        return list(range(len(self.names) - 1))

    def constrain(self, x: Array) -> Array:
        whole = np.ones_like(x[:1])
        left = np.cumprod(np.concatenate([whole, special.expit(-x)]), axis=0)
        shares: Array = left * np.concatenate([special.expit(x), whole])
        return shares

    def start(self, guess: Array) -> Array:
        shares = guess if (guess > 0).all() else self._concentrations
        return np.log(shares[:-1] / _later(shares))

    def log_priors(self, x: Array) -> Array:
        a, b = (shape[:, None] for shape in self._shapes)
        terms: Array = a * special.log_expit(x) + b * special.log_expit(-x) - special.betaln(a, b)
        return terms

    def log_density(self, values: Array) -> Array:
        total: Array = (self._concentrations - 1) @ np.log(np.maximum(values, 1e-300))
        return total

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        return rng.dirichlet(self._concentrations, count).T

    def declare(self, stan: StanWriter) -> None:
        stan.add("parameters", f"simplex[{len(self.names)}] {self.key};  // {self.meaning}")
        concentrations = stan.data(f"prior_{self.key}", self._concentrations, note="the Dirichlet's concentrations")
        stan.add("model", f"target += dirichlet{stan.suffix()}({self.key} | {concentrations});")

    def transform(self, stan: StanWriter, x: Span) -> None:
        taken, left = f"taken_{self.key}", f"left_{self.key}"
        a, b = (stan.data(f"prior_{self.key}_{n}", shape) for n, shape in enumerate(self._shapes, 1))
        stan.constant -= special.betaln(*self._shapes).sum()
        logs = f"append_row({taken}, 0) + append_row(0, cumulative_sum({left}))"
        stan.add(
            TRANSFORMED,
            f"vector[{self.size}] {taken} = log_inv_logit({x});",
            f"vector[{self.size}] {left} = log1m_inv_logit({x});",
            f"vector[{self.size + 1}] {self.key} = exp({logs});",
            f"log_weight += dot_product({a}, {taken}) + dot_product({b}, {left});",
        )

    @property
    def _concentrations(self) -> Array:
        return np.broadcast_to(self.priors[0].arguments, len(self.names)).astype(float)

    @property
    def _shapes(self) -> tuple[Array, Array]:
        return self._concentrations[:-1], _later(self._concentrations)


def _later(values: Array) -> Array:
    """For each but the last, the sum of those after it."""
    return np.cumsum(values[::-1])[-2::-1]
