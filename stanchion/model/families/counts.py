"""What a family of counts adds, so that its zeros can be inflated or set apart."""

from abc import abstractmethod

import numpy as np

from stanchion.arrays import Array
from stanchion.model.families.base import TINY, Family, Parameter, Values
from stanchion.model.families.stan import StanValues
from stanchion.model.families.support import COUNTS
from stanchion.model.links import COUNT_LINKS

COUNT_MEAN = Parameter("mu", COUNT_LINKS, lower=0, main=True)


def draw_poisson(rng: np.random.Generator, mean: Array) -> Array:
    """NumPy refuses the huge means that wide priors give; beside them the noise is lost in rounding."""
    return np.where(mean < 1e18, rng.poisson(np.fmin(mean, 1e18)), mean)


class CountFamily(Family):
    """The count of a process that runs for one unit of time, with independent increments."""

    support = COUNTS

    def mean(self, p: Values) -> Array:
        return p["mu"]

    def draw(self, rng: np.random.Generator, p: Values) -> Array:
        return self.draw_during(rng, p, np.ones(p.shape))

    def draw_positive(self, rng: np.random.Generator, p: Values) -> Array:
        """Given that it is not 0: the process's first step, and what it adds in the time that is then left."""
        log_zero = np.minimum(self.log_zero(p), -TINY)
        first = np.log1p(rng.random(p.shape) * np.expm1(log_zero)) / log_zero
        return self.draw_step(rng, p) + self.draw_during(rng, p, np.maximum(1 - first, 0))

    def draw_step(self, rng: np.random.Generator, p: Values) -> Array:
        return np.ones(p.shape)

    @abstractmethod
    def draw_during(self, rng: np.random.Generator, p: Values, time: Array) -> Array: ...

    @abstractmethod
    def log_zero(self, p: Values) -> Array:
        """log P(Y = 0)"""

    @abstractmethod
    def stan_zero(self, p: StanValues) -> str:
        """`log_zero` in Stan, elementwise."""
