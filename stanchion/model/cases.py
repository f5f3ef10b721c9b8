"""The cases that weighted rows stand for.

A row of weight 3 is three independent cases, and one of weight 2.5 is two and a third that counts half. Fractional
weights that average about 1 or less, as scaled survey weights do, add no cases to the rows. Each row is then one case
that counts by its weight.
"""

from dataclasses import dataclass

import numpy as np

from stanchion.arrays import Array, Indices
from stanchion.model.design import Design
from stanchion.model.response import Response

NEAR_ONE = 1.5  # the factor within which a mean weight is about 1
MOST_COUNTED = 2.0**53  # whole numbers are exact up to here


@dataclass(frozen=True)
class Cases:
    """Each row has some `whole` cases of weight 1, and one more of weight `rest` unless that is 0."""

    whole: Array
    rest: Array

    @staticmethod
    def of(response: Response) -> "Cases":
        weights = np.ones(len(response.y)) if response.weights is None else response.weights
        whole = np.floor(weights)
        if (whole != weights).any() and weights[weights > 0].mean() < NEAR_ONE:
            whole = np.zeros(len(weights))
        whole = np.minimum(whole, MOST_COUNTED / len(weights) // 1)
        return Cases(whole, weights - whole)

    @property
    def weights(self) -> Array:
        return self.whole + self.rest

    @property
    def squares(self) -> Array:
        """The sum of each row's cases' squared weights."""
        return self.whole + self.rest**2

    @property
    def size(self) -> float:
        """Kish's effective number of cases, which for whole weights is their sum."""
        return float(self.weights.sum() ** 2 / self.squares.sum())

    def take(self, rows: Indices | slice) -> "Cases":
        return Cases(self.whole[rows], self.rest[rows])

    def resampled(self, rng: np.random.Generator) -> Array:
        """The rows' weights after as many cases have been drawn from them, with replacement."""
        counts = np.concatenate([self.whole, self.rest > 0])
        whole, rest = rng.multinomial(int(counts.sum()), counts / counts.sum()).reshape(2, -1)
        weights: Array = whole + rest * self.rest
        return weights


def counted_rows(response: Response) -> Indices:
    """The rows that have any weight."""
    return np.arange(len(response.y)) if response.weights is None else np.flatnonzero(response.weights)


def counted(design: Design) -> Design:
    """Without the rows of weight 0."""
    rows = counted_rows(design.response)
    return design if len(rows) == design.rows else design.take(rows)


def spread_rows(weights: Array, most: int) -> tuple[Indices, Array]:
    """At most so many rows that stand for all, evenly spaced among the cases, and the weight that each then has."""
    if np.count_nonzero(weights) <= most:
        return np.flatnonzero(weights), weights[weights > 0]
    step = weights.sum() / most
    rows, counts = np.unique(np.searchsorted(np.cumsum(weights), (np.arange(most) + 0.5) * step), return_counts=True)
    return rows, counts * step


def sample_rows(weights: Array, most: int) -> tuple[Indices, Array]:
    """As `spread_rows`, but in an order that no pattern in the rows can fall in with."""
    if len(weights) <= most:
        return spread_rows(weights, most)
    order = np.random.default_rng(0).permutation(len(weights))
    rows, kept = spread_rows(weights[order], most)
    return np.sort(order[rows]), kept[np.argsort(order[rows])]
