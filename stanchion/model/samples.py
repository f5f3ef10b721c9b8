"""Several data sets side by side, and the statistics of each, in which a weight counts a value that many times."""

from dataclasses import dataclass, replace

import numpy as np

from stanchion.arrays import Array, Indices, Mask
from stanchion.numerics import weighted


@dataclass(frozen=True)
class Sample:
    """Each statistic is that of the values written out one by one, where the weights are whole."""

    y: Array  # (entries, data sets)
    rows: Indices  # (entries,) the row that each entry belongs to
    weights: Array | None = None  # (entries, data sets or 1); an entry of weight 0 repeats the value of another

    def take(self, entries: Indices | Mask) -> "Sample":
        return Sample(self.y[entries], self.rows[entries], None if self.weights is None else self.weights[entries])

    def data_sets(self, which: slice) -> "Sample":
        weights = None if self.weights is None else np.broadcast_to(self.weights, self.y.shape)[:, which]
        return Sample(self.y[:, which], self.rows, weights)

    def with_values(self, y: Array) -> "Sample":
        return replace(self, y=y)

    def column(self, k: int) -> tuple[Array, Array]:
        """One data set's values and their weights."""
        weights = np.ones(len(self.y)) if self.weights is None else np.broadcast_to(self.weights, self.y.shape)[:, k]
        return self.y[weights > 0, k], weights[weights > 0]

    def total(self, values: Array | Mask) -> Array:
        return weighted.total(values, self.weights)

    def mean(self, values: Array | Mask) -> Array:
        return weighted.mean(values, self.weights)

    def centred(self, values: Array) -> Array:
        return values - self.mean(values)

    def variance(self, size: float) -> Array:
        return weighted.variance(self.y, self.weights, size)

    def quantile(self, probability: float, size: float) -> Array:
        return weighted.quantiles(self.y, self.weights, size, [probability])[0]
