"""Simulate a response for every case that the rows stand for, in a time that does not grow with the weights."""

from dataclasses import dataclass, replace

import numpy as np

from stanchion.arrays import Array, Indices
from stanchion.model.cases import Cases
from stanchion.model.discretise import discretise
from stanchion.model.families.base import Family, Values
from stanchion.model.likelihood import simulate
from stanchion.model.response import Response
from stanchion.model.samples import Sample

ENTRIES = 3000  # that the rows of a small table share
LEAST_PER_ROW, MOST_PER_ROW = 48, 512
SHARING_WORK = 4  # a value with its count takes about as long as so many simulated responses


@dataclass(frozen=True)
class Replicator:
    """A row with up to `most` cases has each simulated. A heavier row has them shared out among `most` values."""

    family: Family
    response: Response
    cases: Cases
    most: int

    @staticmethod
    def of(family: Family, response: Response) -> "Replicator":
        cases = Cases.of(response)
        share = ENTRIES // max(int(np.sum(cases.whole > LEAST_PER_ROW)), 1)
        most = len(family.categories) or int(np.clip(share, LEAST_PER_ROW, MOST_PER_ROW))
        return Replicator(family, response, cases, most)

    def take(self, rows: Indices | slice) -> "Replicator":
        return replace(self, response=self.response.take(rows), cases=self.cases.take(rows))

    @property
    def entries(self) -> int:
        """In each data set."""
        return int(np.minimum(self.cases.whole, self.most).sum()) + int(np.count_nonzero(self.cases.rest))

    @property
    def work(self) -> int:
        """For each data set, in responses that are simulated one by one."""
        return self.entries + (SHARING_WORK - 1) * self.most * int(np.sum(self.cases.whole > self.most))

    def simulate(self, values: Values, rng: np.random.Generator) -> Sample:
        """An uncensored data set for each draw, from parameters that broadcast to (rows, draws)."""
        whole, rest = self.cases.whole, self.cases.rest
        if self.response.weights is None:
            response = self.response.map(lambda array: array[:, None])
            return Sample(simulate(self.family, response, values, rng), np.arange(len(whole)))
        heavy = np.flatnonzero(whole > self.most)
        copies = np.repeat(np.arange(len(whole)), np.where(whole > self.most, 0, whole).astype(int))
        rows = np.concatenate([copies, np.flatnonzero(rest)])
        y = simulate(self.family, *self._rows(rows, values), rng) if len(rows) else np.empty((0, values.shape[1]))
        weights = np.concatenate([np.ones(len(copies)), rest[rest > 0]])[:, None]
        if not len(heavy):
            return Sample(y, rows, weights)
        shared, counts = self._share_out(heavy, values, rng)
        weights = np.vstack([np.broadcast_to(weights, y.shape), counts])
        return Sample(np.vstack([y, shared]), np.concatenate([rows, np.repeat(heavy, self.most)]), weights)

    def _rows(self, rows: Indices, values: Values) -> tuple[Response, Values]:
        shape = len(self.response.y), values.shape[1]
        linear = {name: np.broadcast_to(array, shape)[rows] for name, array in values.linear.items()}
        return self.response.map(lambda array: array[rows, None]), replace(values, linear=linear)

    def _share_out(self, rows: Indices, values: Values, rng: np.random.Generator) -> tuple[Array, Array]:
        """Values and their counts, each (rows * most, draws)."""
        y, shares = discretise(self.family, *self._rows(rows, values), self.most, rng)
        undefined = np.isnan(shares).any(axis=0)
        shares = np.moveaxis(np.where(undefined, 1 / self.most, shares), 0, -1)
        counts = np.moveaxis(rng.multinomial(self.cases.whole[rows, None].astype(int), shares), -1, 0)
        commonest = np.take_along_axis(y, counts.argmax(axis=0)[None], 0)
        y = np.where(undefined, np.nan, np.where(counts > 0, y, commonest))
        return y.swapaxes(0, 1).reshape(-1, y.shape[2]), counts.swapaxes(0, 1).reshape(-1, y.shape[2]).astype(float)
