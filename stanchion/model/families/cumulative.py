"""Ordered categories, where P(Y <= k) = F(disc * (threshold_k - mu)) and F is the inverse of the link."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from stanchion.arrays import Array
from stanchion.model.distributions import Prior
from stanchion.model.families.base import Options, Parameter, Values
from stanchion.model.families.categories import CategoryFamily, category_rows, pick
from stanchion.model.families.scales import Scale, latent
from stanchion.model.families.stan import DensityTerm, StanValues
from stanchion.model.links import CDF_LINKS, IDENTITY, LOGIT, POSITIVE_LINKS, Link
from stanchion.model.parameters.ordered import Rising
from stanchion.model.response import Response
from stanchion.model.response_types.ordered import Ordered


class Cumulative(CategoryFamily):
    """Between two thresholds, F(b) - F(a) is taken as F(b) (1 - F(a)) - F(a) (1 - F(b)), which keeps both tails."""

    name = "cumulative"
    meaning = "an ordered category, set by where a latent value around `mu` falls among thresholds"
    response_type = Ordered()
    response_links = CDF_LINKS

    def __init__(self, link: Link, options: Options) -> None:
        super().__init__(link, options)
        self.thresholds = [f"threshold{k}" for k in range(1, len(self.categories))]
        self.parameters = (
            Parameter("mu", (IDENTITY,), main=True, logarithm_of="the odds of a higher category"),
            *(Parameter(name, (IDENTITY,), threshold=True, block=Rising) for name in self.thresholds),
            Parameter("disc", POSITIVE_LINKS, lower=0),
        )

    def logarithm_factor(self, constants: Mapping[str, float]) -> float | None:
        return constants.get("disc") if self.link is LOGIT else None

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

    def stan_density(self, p: StanValues) -> list[DensityTerm]:
        cuts, terms = self.thresholds, []
        for k, (a, b) in enumerate(zip([None, *cuts], [*cuts, None], strict=True)):
            if self.link is not LOGIT:
                terms.append(DensityTerm(partial(self._stan_between, a, b), category_rows(k)))
                continue
            # The logistic F(b) - F(a) is F(b) (1 - F(a)) (1 - exp(a - b)).
            terms.append(
                DensityTerm(partial(self._stan_outer, a, b), category_rows(k), partial(_stan_outer_chance, a, b))
            )
            terms += [DensityTerm(partial(_stan_gap, a, b), category_rows(k))] if a and b else []
        return terms + self.stan_checks(p, "disc")

    def _stan_outer(self, a: str | None, b: str | None, p: StanValues) -> str:
        """log F(b) (1 - F(a)), where an end that is None is infinite."""
        cdf = StanValues(
            {end: _stan_end(end, p) for end in (a, b) if end}, dict.fromkeys(self.thresholds, self.link), ""
        )
        return " + ".join(log(end) for log, end in [(cdf.log, b), (cdf.log1m, a)] if end)

    def _stan_between(self, a: str | None, b: str | None, p: StanValues) -> str:
        outer = self._stan_outer(a, b, p)
        return f"log_diff_exp({outer}, {self._stan_outer(b, a, p)})" if a and b else outer


def _stan_end(threshold: str, p: StanValues) -> str:
    return f"({p['disc']} .* ({p[threshold]} - {p['mu']}))"


def _stan_outer_chance(a: str | None, b: str | None, p: StanValues) -> str:
    return " .* ".join(f"inv_logit({sign}{_stan_end(end, p)})" for sign, end in [("", b), ("-", a)] if end)


def _stan_gap(a: str, b: str, p: StanValues) -> str:
    return f"log1m_exp({p['disc']} .* ({p[a]} - {p[b]}))"
