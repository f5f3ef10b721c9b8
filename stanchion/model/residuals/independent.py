"""Each response of each row is independent of all others, given the parameters."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from stanchion.arrays import Array
from stanchion.model.likelihood import log_likelihood, simulate
from stanchion.model.residuals.base import Observations, Residuals, StanObservations


class Independent(Residuals):
    name = "independent"

    def log_likelihood(self, parts: Sequence[Observations], own: Sequence[Array]) -> Array:
        return reduce(np.add, (log_likelihood(part.family, part.response, part.values) for part in parts))

    def simulate(self, parts: Sequence[Observations], own: Sequence[Array], rng: np.random.Generator) -> list[Array]:
        return [simulate(part.family, part.response, part.values, rng) for part in parts]

    def stan(self, parts: Sequence[StanObservations], own: str, *, normalised: bool) -> list[str]:
        return [statement for part in parts for statement in part.statements()]
