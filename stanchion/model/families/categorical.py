"""Unordered categories. Each but the first has a parameter, mu<label>: its log odds against the first."""

from functools import partial

import numpy as np

from stanchion.arrays import Array
from stanchion.model.families.base import Options, Parameter, Values
from stanchion.model.families.categories import CategoryFamily, category_rows, pick
from stanchion.model.families.scales import Scale, latent
from stanchion.model.families.special import special
from stanchion.model.families.stan import DensityTerm, StanValues
from stanchion.model.links import IDENTITY, LOGIT, Link
from stanchion.model.response import Response
from stanchion.model.response_types.unordered import Unordered
from stanchion.wording import quote


class Categorical(CategoryFamily):
    name = "categorical"
    meaning = "a category, with log odds against the first one for each of the others"
    response_type = Unordered()
    response_links = (LOGIT,)

    def __init__(self, link: Link, options: Options) -> None:
        super().__init__(link, options)
        reference, *others = self.categories
        odds = f"a category's odds against {quote(reference)}"
        self.parameters = tuple(Parameter(f"mu{label}", (IDENTITY,), main=True, logarithm_of=odds) for label in others)

    def scales(self, response: Response) -> dict[str, Scale]:
        first, *others = self.shares(response)
        return {
            mu.name: latent(float(np.log(share / first))) for mu, share in zip(self.parameters, others, strict=True)
        }

    def log_density(self, y: Array, p: Values) -> Array:
        odds = self._log_odds(p)
        top = np.max(odds, axis=0)
        result: Array = pick(y, odds) - top - np.log(sum(np.exp(each - top) for each in odds))
        return result

    def mean(self, p: Values) -> Array:
        return special.softmax(np.stack(self._log_odds(p), axis=-1), axis=-1)

    def residual_variance(self, p: Values) -> Array:
        return np.full(p.shape, self.link.latent_variance)

    def _log_odds(self, p: Values) -> list[Array]:
        return [np.zeros(p.shape), *(np.broadcast_to(p[mu.name], p.shape) for mu in self.parameters)]

    def stan_density(self, p: StanValues) -> list[DensityTerm]:
        return [DensityTerm(partial(self._stan_category, k), category_rows(k)) for k in range(len(self.categories))]

    def _stan_category(self, k: int, p: StanValues) -> str:
        """Against the row's own category, an exponential overflows only where the probability is 0."""
        odds = ["0", *(p[mu.name] for mu in self.parameters)]
        own = odds.pop(k)
        return f"-log1p({' + '.join(f'exp({other} - {own})' for other in odds)})"
