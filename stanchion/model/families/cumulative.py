"""Ordered categories, where P(Y <= k) = F(disc * (threshold_k - mu)) and F is the inverse of the link."""

from functools import partial

import numpy as np

from stanchion.arrays import Array
from stanchion.model.distributions import Prior
from stanchion.model.families.base import Parameter, Values
from stanchion.model.families.categories import CategoryFamily, category_rows, pick
from stanchion.model.families.scales import Scale, latent
from stanchion.model.families.stan import StanValues, Term
from stanchion.model.links import CDF_LINKS, IDENTITY, LOGIT, POSITIVE_LINKS, Link
from stanchion.model.response import Response


class Cumulative(CategoryFamily):
    """Between two thresholds, F(b) - F(a) is taken as F(b) (1 - F(a)) - F(a) (1 - F(b)), which keeps both tails."""

    name = "cumulative"
    meaning = "an ordered category, set by where a latent value around `mu` falls among thresholds"
    kind = "ordinal"
    response_links = CDF_LINKS

    def __init__(self, link: Link, categories: tuple[str, ...] = ()) -> None:
        super().__init__(link, categories)
        self.thresholds = [f"threshold{k}" for k in range(1, len(categories))]
        self.parameters = (
            Parameter("mu", (IDENTITY,), main=True),
            *(Parameter(name, (IDENTITY,), threshold=True) for name in self.thresholds),
            Parameter("disc", POSITIVE_LINKS, lower=0),
        )

    def scales(self, response: Response) -> dict[str, Scale]:
        cuts = self.link.apply(np.cumsum(self.shares(response))[:-1])
        return {
            "mu": latent(0),
            **{name: latent(float(cut)) for name, cut in zip(self.thresholds, cuts, strict=True)},
            "disc": Scale(1, 1, Prior("constant", (1,)), width=1),
        }

    def log_density(self, y: Array, p: Values) -> Array:
        cuts, last = [p[name] for name in self.thresholds], len(self.thresholds)
        a, b = (p["disc"] * (pick(y, ends) - p["mu"]) for ends in ([cuts[0], *cuts], [*cuts, cuts[-1]]))
        cdf = Values({"a": a, "b": b}, {"a": self.link, "b": self.link})
        outer = np.where(y < last, cdf.log("b"), 0) + np.where(y > 0, cdf.log1m("a"), 0)
        inner = np.where((y > 0) & (y < last), cdf.log("a") + cdf.log1m("b"), -np.inf)
        result: Array = outer + np.log(-np.expm1(inner - outer))
        return result

    def mean(self, p: Values) -> Array:
        cdf = [self.link.inverse.numpy(p["disc"] * (p[name] - p["mu"])) for name in self.thresholds]
        return np.diff(np.stack(np.broadcast_arrays(*cdf), axis=-1), prepend=0, append=1)

    def residual_variance(self, p: Values) -> Array:
        return self.link.latent_variance / p["disc"] ** 2

    def stan_density(self, p: StanValues) -> list[Term]:
        terms = [Term(partial(self._stan_category, k), category_rows(k)) for k in range(len(self.categories))]
        return terms + self.stan_checks(p, "disc")

    def _stan_category(self, k: int, p: StanValues) -> str:
        ends = {"a": self.thresholds[max(k - 1, 0)], "b": self.thresholds[min(k, len(self.thresholds) - 1)]}
        cdf = StanValues(
            {end: f"({p['disc']} .* ({p[name]} - {p['mu']}))" for end, name in ends.items()},
            dict.fromkeys(ends, self.link),
            p.suffix,
        )
        if k in (0, len(self.thresholds)):
            return cdf.log1m("a") if k else cdf.log("b")
        outer = f"{cdf.log('b')} + {cdf.log1m('a')}"
        if self.link is LOGIT:
            return f"{outer} + log1m_exp({p['disc']} .* ({p[ends['a']]} - {p[ends['b']]}))"
        return f"log_diff_exp({outer}, {cdf.log('a')} + {cdf.log1m('b')})"
