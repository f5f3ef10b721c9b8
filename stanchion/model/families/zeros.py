"""Families that give a share of the rows an exact 0, and take the rest from another family."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from stanchion.arrays import Array, Mask
from stanchion.model.distributions import Prior
from stanchion.model.families.base import Family, Options, Parameter, Values
from stanchion.model.families.counts import CountFamily
from stanchion.model.families.scales import Scale, cases, probability
from stanchion.model.families.stan import NONZERO, ZERO, DensityTerm, StanValues
from stanchion.model.families.support import COUNTS, NON_NEGATIVE
from stanchion.model.links import IDENTITY, LOGIT, Link
from stanchion.model.response import Response
from stanchion.numerics.logarithms import log1m_exp

ZI = Parameter("zi", (LOGIT, IDENTITY), lower=0, upper=1)
HU = replace(ZI, name="hu")


class _WithZeros[Base: Family](Family):
    """Above 0, the density is the base family's times a weight. The last parameter is the share of extra zeros."""

    base_family: type[Base]
    rest: ClassVar[str] = ""
    share_width: ClassVar[float] = 2.5

    def __init__(self, link: Link, options: Options) -> None:
        super().__init__(link, options)
        self.base = self.base_family(link, options)
        self.stan_functions = (*self.base.stan_functions, *self.stan_functions)
        self.share = self.parameters[-1].name
        self.meaning = f"0 with probability `{self.share}`, and otherwise {self.rest}{self.base.meaning}"

    def log_weight(self, p: Values) -> Array:
        return p.log1m(self.share)

    def stan_weight(self, p: StanValues) -> str:
        return p.log1m(self.share)

    def log_zero(self, p: Values) -> Array:
        return p.log(self.share)

    def stan_zero(self, p: StanValues) -> str:
        return p.log(self.share)

    def draw_rest(self, rng: np.random.Generator, p: Values) -> Array:
        return self.base.draw(rng, p)

    def extra_zeros(self, zeros: float, rows: float, typical: Values) -> float:
        """About how many of the zeros the base family does not account for, at `typical` values of it."""
        return zeros

    def scales(self, response: Response) -> dict[str, Scale]:
        positive, rows = response.take(response.y > 0), cases(response)
        stand_in = Response.of(np.ones(1), dict.fromkeys(response.known, np.ones(1)))  # for data that are all zeros
        rest = positive if cases(positive) else stand_in
        base = self.base.scales(rest)
        typical = Values({name: np.array(scale.centre) for name, scale in base.items()}, {}).given(rest)
        share = probability(self.extra_zeros(rows - cases(positive), rows, typical), rows, Prior("beta", (1, 1)))
        return {**base, self.share: replace(share, width=self.share_width)}

    def log_density(self, y: Array, p: Values) -> Array:
        return np.where(y == 0, self.log_zero(p), self.log_weight(p) + self.base.log_density(np.where(y == 0, 1, y), p))

    def mean(self, p: Values) -> Array:
        return np.exp(self.log_weight(p)) * self.base.mean(p)

    def residual_variance(self, p: Values) -> Array:
        return self.base.residual_variance(p)

    def draw(self, rng: np.random.Generator, p: Values) -> Array:
        return np.where(rng.random(p.shape) < p[self.share], 0.0, self.draw_rest(rng, p))

    def log_cdf(self, y: Array, p: Values) -> Array:
        return log1m_exp(self.log_survival(y, p))

    def log_survival(self, y: Array, p: Values) -> Array:
        return np.where(y < 0, 0.0, np.minimum(self.log_weight(p) + self.base.log_survival(y, p), 0))

    def partial_mean(self, y: Array, p: Values) -> Array:
        return np.exp(self.log_weight(p)) * self.base.partial_mean(y, p)

    def stan_density(self, p: StanValues) -> list[DensityTerm]:
        positive = [term.within(NONZERO) for term in (DensityTerm(self.stan_weight), *self.base.stan_density(p))]
        return [
            DensityTerm(self.stan_zero, ZERO),
            *positive,
            *self.stan_checks(p, *(each.name for each in self.parameters)),
        ]

    def stan_cdf(self, y: str, p: StanValues) -> str:
        return f"log1m_exp({self.stan_survival(y, p)})"

    def stan_survival(self, y: str, p: StanValues) -> str:
        return f"({y} > 0 ? {self.stan_weight(p)} + {self.base.stan_survival(y, p)} : log1m_exp({self.stan_zero(p)}))"


class Hurdle(_WithZeros[Family]):
    """0 with probability hu, and otherwise a draw from a positive family."""

    support = NON_NEGATIVE

    def is_mass(self, y: Array) -> Mask:
        return np.equal(y, 0)


class CountHurdle(_WithZeros[CountFamily]):
    """0 with probability hu, and otherwise a count that is given not to be 0."""

    support = COUNTS
    rest = "the part above 0 of "

    def log_weight(self, p: Values) -> Array:
        return p.log1m("hu") - log1m_exp(self.base.log_zero(p))

    def stan_weight(self, p: StanValues) -> str:
        return f"{p.log1m('hu')} - log1m_exp({self.base.stan_zero(p)})"

    def draw_rest(self, rng: np.random.Generator, p: Values) -> Array:
        return self.base.draw_positive(rng, p)


class ZeroInflated(_WithZeros[CountFamily]):
    """0 with probability zi, and otherwise a count, which may be 0 too."""

    support = COUNTS
    discounts_rows = True
    # About as wide as brms's logistic(0, 1). More would mostly cover the plateau where zi is as good as 0.
    share_width = 1.0

    def log_zero(self, p: Values) -> Array:
        return np.logaddexp(p.log("zi"), p.log1m("zi") + self.base.log_zero(p))

    def stan_zero(self, p: StanValues) -> str:
        return f"log_sum_exp({p.log('zi')}, {p.log1m('zi')} + {self.base.stan_zero(p)})"

    def extra_zeros(self, zeros: float, rows: float, typical: Values) -> float:
        log_zero = np.mean(self.base.log_zero(typical))
        return max(zeros - (rows - zeros) / float(np.expm1(np.minimum(-log_zero, 50))), zeros / 10)
