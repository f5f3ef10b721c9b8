"""Several data sets side by side, and the statistics of each, in which a weight counts a value that many times."""

from dataclasses import dataclass, replace

import numpy as np

from stanchion.arrays import Array, Indices, Mask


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
        return np.asarray((values if self.weights is None else values * self.weights).sum(axis=0), dtype=float)

    def mean(self, values: Array | Mask) -> Array:
        return self.total(values) / (len(self.y) if self.weights is None else self.weights.sum(axis=0))

    def centred(self, values: Array) -> Array:
        return values - self.mean(values)

    def variance(self, size: float) -> Array:
        """With n - 1, for `size` cases."""
        return self.mean(np.square(self.centred(self.y))) * size / np.float64(size - 1)

    def quantile(self, probability: float, size: float) -> Array:
        """R's default, for `size` cases: the mean of the values within a window that is one case wide.

        Put in that way, it holds for fractional weights too.
        """
        if self.weights is None:
            return np.quantile(self.y, probability, axis=0)
        order = np.argsort(self.y, axis=0)
        y, weights = (np.take_along_axis(np.broadcast_to(a, order.shape), order, 0) for a in (self.y, self.weights))
        below = np.cumsum(weights, axis=0)
        within = np.clip(below / below[-1] * size - probability * (size - 1), 0, 1)
        shares = np.diff(within, axis=0, prepend=0)
        # About a value within the window, so that equal values give themselves exactly.
        middle = np.take_along_axis(y, shares.argmax(axis=0)[None], 0)
        result: Array = middle[0] + np.where(shares > 0, shares * (y - middle), 0).sum(axis=0)
        return result
