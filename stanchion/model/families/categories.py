"""What the families of ordered and unordered categories share."""

from collections.abc import Sequence

import numpy as np

from stanchion.arrays import Array
from stanchion.model.families.additions.weights import WEIGHTS
from stanchion.model.families.base import Family, Values
from stanchion.model.families.stan import Rows
from stanchion.model.families.support import COUNTS
from stanchion.model.response import Response


def pick(position: Array, options: Sequence[Array]) -> Array:
    """Element by element, the option at a position. The options are broadcast only against each other."""
    table, index = np.stack(np.broadcast_arrays(*options), axis=-1), position.astype(int)[..., None]
    axes = max(table.ndim, index.ndim)
    return np.take_along_axis(np.array(table, ndmin=axes, copy=None), np.array(index, ndmin=axes), axis=-1)[..., 0]


def category_rows(position: int) -> Rows:
    return Rows(f"category{position + 1}", lambda response: response.y == position)


class CategoryFamily(Family):
    """The response is the position of a label in `categories`."""

    support = COUNTS
    additions = (WEIGHTS,)

    def shares(self, response: Response) -> Array:
        """Of the categories, kept off 0 for one that has no rows."""
        counts: Array = np.bincount(response.y.astype(int), response.weights, minlength=len(self.categories)) + 0.5
        return counts / counts.sum()

    def draw(self, rng: np.random.Generator, p: Values) -> Array:
        below = np.cumsum(self.mean(p)[..., :-1], axis=-1)
        return np.sum(rng.random((*p.shape, 1)) >= below, axis=-1, dtype=float)
