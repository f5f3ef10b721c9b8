"""A response as numbers, with the addition terms that travel with its rows."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

from stanchion.arrays import Array, Indices, Mask


class Censoring(IntEnum):
    """brms's codes. A row says Y <= y (left), Y = y, Y > y (right) or y < Y <= y2 (interval)."""

    LEFT = -1
    NONE = 0
    RIGHT = 1
    INTERVAL = 2


@dataclass(frozen=True)
class Response:
    """One value a row in each array; a term that the formula lacks is None."""

    y: Array  # after any transform; the position of the label for categories; NaN in new rows that have no response
    trials: Array | None = None
    weights: Array | None = None
    se: Array | None = None
    censoring: Array | None = None
    y2: Array | None = None  # the end of the interval in a row censored by one, and y in other rows
    lb: Array | None = None  # truncation, with both ends included; may be infinite in some rows
    ub: Array | None = None
    log_jacobian: Array | None = None  # log |dy / d(column)| of a transformed response, 0 where a row has a probability

    @property
    def is_censored(self) -> bool:
        return self.censoring is not None and bool(self.censoring.any())

    def map(self, function: Callable[[Array], Array]) -> "Response":
        return Response(**{name: function(array) for name, array in vars(self).items() if array is not None})

    def take(self, rows: Indices | Mask | slice) -> "Response":
        return self.map(lambda array: array[rows])
